"""Project enhanced arcs through word links, with case markers built from the target's words."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from treewright.document.enhanced_deps import REF_LABEL
from treewright.document.sentence import Sentence
from treewright.document.tagsets import strip_subtype
from treewright.document.tree import list_ancestors
from treewright.rules.enhanced.arc_types import classify_arc
from treewright.rules.enhanced.enhancer import can_add_empty_nodes
from treewright.rules.enhanced.graph_builder import SUBJECT_RELATIONS, EnhancedGraph
from treewright.rules.enhanced.label_encoding import (
    MARKER_PLACEHOLDER,
    ArcLabels,
    collapse_graph,
    expand_graph,
)
from treewright.rules.enhanced.profile import Enhancement, Profile
from treewright.transfer.projection.correspondence import Correspondence

# The relations that trigger an enhancement, and therefore must occur in both trees.
_TRIGGER_RELATIONS = frozenset({"conj", "xcomp", "acl", "orphan"})
_ENHANCEMENT_BY_ARC_TYPE = {
    "Parents": Enhancement.parents,
    "Dependents": Enhancement.dependents,
    "Control": Enhancement.control,
    "Relatives": Enhancement.relatives,
}


class _SentenceArc(NamedTuple):
    """An enhanced arc between two word ids of `sentence`."""

    sentence: Sentence
    dependent: int
    head: int


class _TreePath(NamedTuple):
    """The basic labels from each end of an enhanced arc up to their lowest common ancestor."""

    dependent_labels: list[str]
    head_labels: list[str]


class GraphProjector:
    """A projector of enhanced graphs into one target language.

    `map_subtype` strips the subtypes that the language does not use. With `is_strict`, an arc is projected
    only if the target's tree has the same construction and `profile` enables that enhancement.
    """

    def __init__(self, profile: Profile, map_subtype: Callable[[str], str], *, is_strict: bool) -> None:
        self._profile = profile
        self._map_subtype = map_subtype
        self._is_strict = is_strict

    def project_arcs(self, target: Sentence, correspondences: Sequence[Correspondence]) -> ArcLabels:
        """Return the projected enhanced-only arcs. If sources disagree on a label, the first one is used."""
        arcs: ArcLabels = {}
        for correspondence in reversed(correspondences):
            for word_id, head, label in self._iter_projected_arcs(target, correspondence):
                arcs[word_id, head] = label
        return arcs

    def build_graph(self, target: Sentence, projected_arcs: ArcLabels) -> EnhancedGraph:
        """Combine the target's tree with `projected_arcs`. A `ref` or gapping arc can replace a basic arc."""
        detached_ids = {
            word_id
            for (word_id, _), label in projected_arcs.items()
            if (label == REF_LABEL and not self._profile.relatives.keeps_tree)
            or (">" in label and strip_subtype(target.deprels[word_id - 1]) not in SUBJECT_RELATIONS)
        }
        basic_arcs = {
            (word_id, head or 0): add_marker_placeholder(deprel, self._profile)
            for word_id, (head, deprel) in enumerate(zip(target.heads, target.deprels, strict=True), 1)
            if word_id not in detached_ids
        }
        return self._expand_arcs(target, projected_arcs | basic_arcs)

    def extend_graph(
        self, graph: EnhancedGraph, target: Sentence, projected_arcs: ArcLabels
    ) -> EnhancedGraph:
        """Return the rule-based `graph` with those `projected_arcs` that it does not contain."""
        missing_arcs = {
            (word_id, head): label
            for (word_id, head), label in projected_arcs.items()
            if ">" not in label
            and all(existing_head != head for existing_head, _ in graph.list_incoming_arcs(word_id))
        }
        if not missing_arcs:
            return graph
        deps, empty_nodes = graph.to_conllu_cells()
        enhanced_target = replace(target, deps=deps, empty_nodes=empty_nodes)
        arcs = collapse_graph(enhanced_target, frozenset(target.deprels), self._profile.markers)
        for (word_id, _), label in missing_arcs.items():
            if label == REF_LABEL and not self._profile.relatives.keeps_tree:
                arcs.pop((word_id, target.heads[word_id - 1] or 0), None)
        return self._expand_arcs(target, arcs | missing_arcs)

    def _expand_arcs(self, target: Sentence, arcs: ArcLabels) -> EnhancedGraph:
        allow_empty_nodes = Enhancement.gapping in self._profile.use and can_add_empty_nodes(target)
        return expand_graph(target, arcs, self._profile.markers, allow_empty_nodes=allow_empty_nodes)

    def _iter_projected_arcs(
        self, target: Sentence, correspondence: Correspondence
    ) -> Iterator[tuple[int, int, str]]:
        """Yield the target dependent, head and collapsed label of each enhanced-only arc of one source."""
        source = correspondence.source
        if not source.empty_nodes and not any("|" in cell or REF_LABEL in cell for cell in source.deps):
            return
        source_arcs = collapse_graph(source, frozenset(source.deprels), self._profile.markers)
        for (source_id, source_head), joined_labels in source_arcs.items():
            target_id = correspondence.target_by_source.get(source_id)
            target_head = correspondence.target_by_source.get(source_head)
            if not target_id or target_head is None or target_id == target_head:
                continue
            if correspondence.source_by_target[target_id] != source_id:
                continue
            is_basic_arc = (
                source_head == source.heads[source_id - 1] or target_head == target.heads[target_id - 1]
            )
            for label in joined_labels.split("+"):
                if is_basic_arc and ">" not in label:
                    continue
                # A collapsed path through empty nodes has one label per arc.
                labels = [arc_label.removesuffix(MARKER_PLACEHOLDER) for arc_label in label.split(">")]
                if self._is_strict:
                    source_arc = _SentenceArc(source, source_id, source_head)
                    target_arc = _SentenceArc(target, target_id, target_head)
                    labels = self._adapt_labels(labels, source_arc, target_arc)
                else:
                    labels = list(map(self._map_subtype, labels))
                if labels and (target_head == 0) == (labels[0] == "root"):
                    path = ">".join(add_marker_placeholder(deprel, self._profile) for deprel in labels)
                    yield target_id, target_head, path

    def _adapt_labels(
        self, labels: list[str], source_arc: _SentenceArc, target_arc: _SentenceArc
    ) -> list[str]:
        """Adapt `labels` to the target's tree and profile. Return an empty list if they exclude the arc."""
        source_path, target_path = _find_tree_path(source_arc), _find_tree_path(target_arc)
        if _extract_trigger_pattern(source_path) != _extract_trigger_pattern(target_path):
            return []
        if len(labels) > 1:
            has_gapping = "orphan" in target_arc.sentence.deprels and Enhancement.gapping in self._profile.use
            return list(map(self._map_subtype, labels)) if has_gapping else []
        (label,) = labels
        enhancement = _ENHANCEMENT_BY_ARC_TYPE.get(classify_arc(*target_arc, label))
        if enhancement and enhancement not in self._profile.use:
            return []
        if enhancement == Enhancement.control:
            return [self._build_control_label(label)]
        target_label = self._adapt_copied_label(label, enhancement, source_path, target_path)
        return [] if target_label is None else [target_label]

    def _build_control_label(self, label: str) -> str:
        subtype = self._profile.control.labels.get("xcomp")
        if isinstance(subtype, str) and subtype:
            return f"{strip_subtype(label)}:{subtype}"
        return strip_subtype(label)

    def _adapt_copied_label(
        self, label: str, enhancement: Enhancement | None, source_path: _TreePath, target_path: _TreePath
    ) -> str | None:
        """Return the target label for `label`, or None if the arc is not projected.

        If the source copied `label` from a basic arc on the path, the target copies the corresponding arc.
        """
        relation = strip_subtype(label)
        label_pairs = zip(source_path.dependent_labels, target_path.dependent_labels, strict=True)
        for source_label, target_label in reversed(list(label_pairs)):
            if strip_subtype(source_label) != relation:
                continue
            target_relation = strip_subtype(target_label)
            if enhancement == Enhancement.parents:
                return target_label if self._can_propagate_parent(target_relation) else None
            if relation not in SUBJECT_RELATIONS:
                return target_label if target_relation == relation else None
            if target_relation not in SUBJECT_RELATIONS:
                return None
        return self._map_subtype(label)

    def _can_propagate_parent(self, relation: str) -> bool:
        settings = self._profile.parents
        return (not settings.only or relation in settings.only) and relation not in settings.never


def add_marker_placeholder(deprel: str, profile: Profile) -> str:
    """Append `MARKER_PLACEHOLDER` to `deprel` if `profile` adds a case marker to that relation."""
    if Enhancement.markers in profile.use and profile.markers.by.get(deprel):
        return deprel + MARKER_PLACEHOLDER
    return deprel


def _find_tree_path(arc: _SentenceArc) -> _TreePath:
    sentence = arc.sentence
    dependent_ancestors = list_ancestors(arc.dependent, sentence.heads)
    head_ancestors = list_ancestors(arc.head, sentence.heads)
    common_ancestors = set(dependent_ancestors).intersection(head_ancestors)
    return _TreePath(
        [sentence.deprels[word_id - 1] for word_id in dependent_ancestors if word_id not in common_ancestors],
        [sentence.deprels[word_id - 1] for word_id in head_ancestors if word_id not in common_ancestors],
    )


def _extract_trigger_pattern(path: _TreePath) -> list[list[str | None]]:
    """Return the relations of `path`, with None for each one that triggers no enhancement."""
    return [
        [relation if relation in _TRIGGER_RELATIONS else None for relation in map(strip_subtype, labels)]
        for labels in path
    ]
