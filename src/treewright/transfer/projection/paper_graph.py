"""Project an entire enhanced graph onto a target that has a basic tree, as Shishkina and Lyashevskaya do.

Each target word takes all arcs of its source word. The target's tree selects the head of each group of words
that share a source word, supplies the arcs of the other words of that group, and supplies the case markers.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator

from treewright.document.columns import Column
from treewright.document.hints import ROOT_LABEL
from treewright.document.provenance import get_pinned_columns, has_done_status
from treewright.document.sentence import BLANK, Sentence, has_complete_tree
from treewright.rules.enhanced.graph_builder import EnhancedGraph, LabelledArc
from treewright.rules.enhanced.label_encoding import MARKER_PLACEHOLDER, collapse_graph, expand_graph
from treewright.rules.enhanced.profile import Profile
from treewright.transfer.projection.correspondence import Correspondence
from treewright.transfer.projection.graph_projection import add_marker_placeholder

_ARC_COLUMNS = frozenset({Column.HEAD, Column.DEPREL})


def can_project_entire_graph(target: Sentence) -> bool:
    """Return whether `target` has a complete tree, no part of a graph, and is not done."""
    has_no_graph = target.deps.count(BLANK) == len(target) and not target.empty_nodes
    return has_complete_tree(target) and has_no_graph and not has_done_status(target)


def project_entire_graph(
    target: Sentence, correspondence: Correspondence, profile: Profile, map_subtype: Callable[[str], str]
) -> EnhancedGraph:
    """Return a connected graph for `target` from the DEPS of its source. It need not contain the tree."""
    labels_by_pair = defaultdict(set)
    for word_id, (head, deprel) in _iter_target_arcs(target, correspondence, profile, map_subtype):
        if not head:
            deprel = ROOT_LABEL
        elif target.upos[word_id - 1] == "PUNCT":
            deprel = "punct"
        labels_by_pair[word_id, head].add(add_marker_placeholder(deprel, profile))
    return expand_graph(
        target,
        {pair: "+".join(sorted(labels)) for pair, labels in labels_by_pair.items()},
        profile.markers,
        model_labels={add_marker_placeholder(deprel, profile) for deprel in target.deprels},
        keeps_tree=False,
    )


def _iter_target_arcs(
    target: Sentence, correspondence: Correspondence, profile: Profile, map_subtype: Callable[[str], str]
) -> Iterator[tuple[int, LabelledArc]]:
    """Yield each target word id with each of its incoming arcs, without case markers."""
    source = correspondence.source
    source_arcs = _collect_source_arcs(source, profile)
    # The graph must have a root, so the target's root stands for a source root that is not aligned.
    target_by_source = {
        source.heads.index(0) + 1: target.heads.index(0) + 1
    } | correspondence.target_by_source
    has_aligned_root = len(target_by_source) == len(correspondence.target_by_source)
    for word_id, (basic_head, deprel) in enumerate(zip(target.heads, target.deprels, strict=True), 1):
        source_id = correspondence.source_by_target.get(word_id)
        if (
            source_id is None
            or target_by_source[source_id] != word_id
            or (basic_head == 0 and not has_aligned_root)
            or not _ARC_COLUMNS.isdisjoint(get_pinned_columns(target, word_id - 1))
        ):
            yield word_id, (basic_head or 0, deprel)
            continue
        for source_head, label in source_arcs[source_id]:
            # Skip the ancestors that are unaligned, and those that would make the word its own head.
            while target_by_source.get(source_head, word_id) == word_id:
                source_head = source.heads[source_head - 1] or 0
            yield word_id, (target_by_source[source_head], map_subtype(label))


def _collect_source_arcs(source: Sentence, profile: Profile) -> dict[int, list[LabelledArc]]:
    """Return the incoming arcs of each source word id, without case markers.

    The paper does not annotate ellipsis, so a word that depends only on empty nodes gets its basic arc.
    """
    arcs_by_word_id = defaultdict(list)
    for (word_id, head), labels in collapse_graph(source, frozenset(source.deprels), profile.markers).items():
        for label in labels.split("+"):
            if ">" not in label and (head == 0) == (label == ROOT_LABEL):
                arcs_by_word_id[word_id].append((head, label.removesuffix(MARKER_PLACEHOLDER)))
    return {
        word_id: arcs_by_word_id[word_id] or [(head or 0, deprel)]
        for word_id, (head, deprel) in enumerate(zip(source.heads, source.deprels, strict=True), 1)
    }
