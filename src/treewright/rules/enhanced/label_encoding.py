"""Encoding of enhanced graphs for a network: at most one label per word pair, and no lexical markers.

`obl:in` becomes `obl:*`, a path through an empty node becomes `conj>nsubj`, and parallel arcs `obj+obl`.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from treewright.document.enhanced_deps import REF_LABEL, iter_enhanced_arcs
from treewright.document.sentence import Sentence
from treewright.document.tagsets import strip_subtype
from treewright.rules.enhanced.graph_builder import EnhancedGraph
from treewright.rules.enhanced.markers import add_case_marker, find_markers
from treewright.rules.enhanced.profile import MarkerSettings

ArcLabels = dict[tuple[int, int], str]
"""The encoded label of each (dependent, head) pair."""

MARKER_PLACEHOLDER = ":*"

_MAX_PATH_LENGTH = 4
# In the basic tree, a word with one of these relations depends on the promoted remnant of a gap.
_PROMOTED_CHILD_RELATIONS = frozenset({"orphan", "cc", "mark", "punct"})


class _GapPath(NamedTuple):
    """A path from `head` through an empty node to `dependent`, with the labels of its last two arcs."""

    dependent: int
    head: int
    empty_node_label: str
    dependent_label: str


def collapse_graph(sentence: Sentence, deprels: frozenset[str], settings: MarkerSettings) -> ArcLabels:
    """Encode the DEPS of `sentence`. `deprels` are the basic labels, whose subtypes are not markers."""
    incoming_arcs = defaultdict(list)
    for dependent_id, head_id, label in iter_enhanced_arcs(sentence):
        incoming_arcs[dependent_id].append((head_id, _replace_marker(label, deprels, settings)))

    def iter_paths(node_id: str, length: int) -> Iterator[tuple[int, str]]:
        """Yield (head word, path label) for each path to `node_id` whose inner nodes are empty nodes."""
        for head_id, label in incoming_arcs.get(node_id, ()):
            if "." not in head_id:
                yield int(head_id), label
            elif length < _MAX_PATH_LENGTH:
                yield from ((head, f"{path}>{label}") for head, path in iter_paths(head_id, length + 1))

    paths_by_pair = defaultdict(set)
    for word_id in range(1, len(sentence) + 1):
        for head, path in iter_paths(str(word_id), 1):
            paths_by_pair[word_id, head].add(path)
    return {
        (word_id, head): "+".join(sorted(paths))
        for (word_id, head), paths in paths_by_pair.items()
        if word_id != head
    }


def _replace_marker(label: str, deprels: frozenset[str], settings: MarkerSettings) -> str:
    """Replace the marker in `label` with `MARKER_PLACEHOLDER`, if `settings` can regenerate it."""
    deprel = label
    while ":" in deprel and deprel not in deprels:
        deprel = deprel.rpartition(":")[0]
    return deprel + MARKER_PLACEHOLDER if deprel != label and settings.by.get(deprel) else label


def expand_graph(
    sentence: Sentence,
    arcs: ArcLabels,
    settings: MarkerSettings,
    *,
    allow_empty_nodes: bool = True,
    model_labels: Collection[str] = (),
    keeps_tree: bool = True,
) -> EnhancedGraph:
    """Decode `arcs` to a connected graph that is consistent with the basic tree and has its markers.

    A basic arc that is missing from `arcs` gets a marker if `model_labels` has its label with a placeholder.
    Without `keeps_tree`, `arcs` can contradict the tree, and a basic arc is restored only for connectivity.
    """
    graph = EnhancedGraph(sentence)
    paths = [(word_id, head, path) for (word_id, head), label in arcs.items() for path in label.split("+")]
    relative_words = {
        (antecedent, graph.heads[word_id]): word_id
        for word_id, antecedent, path in paths
        if path == REF_LABEL
    }

    def fill_placeholder(word_id: int, head: int, label: str) -> str:
        if not label.endswith(MARKER_PLACEHOLDER):
            return label
        deprel = label.removesuffix(MARKER_PLACEHOLDER)
        node = relative_words.get((word_id, head), word_id)
        while graph.relations[node] == "conj" != deprel and not find_markers(graph, node, deprel, settings):
            node = graph.heads[node]
        return add_case_marker(graph, node, deprel, settings)

    graph.replaced_nodes.update(range(1, len(sentence) + 1))
    gap_paths = []
    for word_id, head, path in paths:
        if ">" in path:
            *_, empty_node_label, dependent_label = path.split(">")
            gap_paths.append(_GapPath(word_id, head, empty_node_label, dependent_label))
        elif (
            not keeps_tree or head != graph.heads[word_id] or strip_subtype(path) != graph.relations[word_id]
        ):
            graph.add_arc(head, word_id, fill_placeholder(word_id, head, path))
        else:
            graph.replaced_nodes.discard(word_id)
            if path.startswith(f"{graph.deprels[word_id]}:"):
                graph.labels[word_id] = fill_placeholder(word_id, head, path)
    if allow_empty_nodes:
        _expand_gap_paths(graph, gap_paths, fill_placeholder)
    unpredicted_word_ids = set(graph.replaced_nodes)
    if keeps_tree:
        _restore_unreplaced_arcs(graph)
    _restore_connectivity(graph)
    for word_id in unpredicted_word_ids - graph.replaced_nodes:
        if (label := graph.deprels[word_id] + MARKER_PLACEHOLDER) in model_labels:
            graph.labels[word_id] = fill_placeholder(word_id, graph.heads[word_id], label)
    return graph


def _expand_gap_paths(
    graph: EnhancedGraph, gap_paths: list[_GapPath], fill_placeholder: Callable[[int, int, str], str]
) -> None:
    """Add the empty nodes and arcs of `gap_paths`.

    A dependent without its basic arc is a remnant, and creates an empty node. Any other dependent is shared
    with an existing empty node, so remnants are processed first.
    """
    node_by_promoted_word: dict[int, int] = {}
    node_by_incoming_arc: dict[tuple[int, str], int] = {}
    sorted_paths = sorted(gap_paths, key=lambda path: path.dependent not in graph.replaced_nodes)
    for dependent, head, empty_node_label, dependent_label in sorted_paths:
        if (head == 0) != (empty_node_label == "root"):
            continue
        is_promoted = graph.relations[dependent] not in _PROMOTED_CHILD_RELATIONS
        promoted_word = dependent if is_promoted else graph.heads[dependent]
        label = fill_placeholder(promoted_word, head, empty_node_label)
        if dependent in graph.replaced_nodes and promoted_word not in node_by_promoted_word:
            new_node = graph.add_empty_node(head, label, preceding_word_id=promoted_word, source_word_id=head)
            node_by_promoted_word[promoted_word] = new_node
        node = node_by_promoted_word.get(promoted_word) or node_by_incoming_arc.get((head, empty_node_label))
        if node:
            node_by_incoming_arc[head, empty_node_label] = node
            graph.add_arc(head, node, label)
            graph.add_arc(node, dependent, fill_placeholder(dependent, node, dependent_label))


def _restore_unreplaced_arcs(graph: EnhancedGraph) -> None:
    """Restore the basic arc of each word that has neither a `ref` arc nor an empty node as a head."""
    for word_id in list(graph.replaced_nodes):
        arcs = graph.list_incoming_arcs(word_id)
        if not any(label == REF_LABEL or head in graph.empty_nodes for head, label in arcs):
            graph.restore_basic_arc(word_id)


def _restore_connectivity(graph: EnhancedGraph) -> None:
    """Restore the basic arcs of words that are unreachable from the root, in top-down order."""
    dependents_by_head = defaultdict(list)
    for node in range(1, len(graph.heads)):
        for head, _ in graph.list_incoming_arcs(node):
            dependents_by_head[head].append(node)
    reachable_nodes: set[int] = set()
    queue = [0]
    for start_node in queue:
        queue += graph.children[start_node]
        if start_node not in reachable_nodes and start_node in graph.replaced_nodes:
            graph.restore_basic_arc(start_node)
        stack = [start_node]
        while stack:
            if (node := stack.pop()) not in reachable_nodes:
                reachable_nodes.add(node)
                stack += dependents_by_head[node]
