"""Scores of enhanced graphs: ELAS, EULAS and one score per enhancement type."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import count
from operator import itemgetter

from treewright.document.enhanced_deps import iter_enhanced_arcs, list_word_ids
from treewright.document.sentence import BLANK
from treewright.document.tagsets import strip_subtype
from treewright.rules.enhanced.arc_types import BASIC_ARC_TYPE, classify_arc
from treewright.scoring.passages import ROOT_INDEX, Passage
from treewright.scoring.score import Counts
from treewright.scoring.word_alignment import AlignedPairs

_ENHANCEMENT_ARC_TYPES = ("Markers", "Parents", "Dependents", "Control", "Relatives", "OtherArcs")
_GAP_ARC_TYPE = "GapArcs"

GRAPH_METRICS = ("ELAS", "EULAS")
GRAPH_DETAIL_METRICS = ("EnhancedOnly", *_ENHANCEMENT_ARC_TYPES, "EmptyNodes", _GAP_ARC_TYPE)

_Node = int | tuple[int, str]
"""The index of a word in its passage, or the index offset of a sentence and the id of its empty node."""

_NodeMapping = dict[_Node | None, _Node]


_Arc = tuple[_Node, _Node, str, str]
"""The dependent, head, label and type of an arc."""


def score_graphs(gold: Passage, system: Passage, pairs: AlignedPairs) -> Iterator[tuple[str, Counts]]:
    """Yield the graph scores if `gold` has DEPS. As in udeval, ELAS and EULAS exclude arcs of empty nodes."""
    gold_arcs = _list_arcs(gold)
    if not gold_arcs:
        return
    system_arcs = _list_arcs(system)
    gold_node_by_system_node: _NodeMapping = {system_index: gold_index for gold_index, system_index in pairs}
    gold_node_by_system_node[ROOT_INDEX] = ROOT_INDEX
    gold_counts, system_counts = _count_arcs_by_metric(gold_arcs), _count_arcs_by_metric(system_arcs)
    if _GAP_ARC_TYPE in gold_counts or _GAP_ARC_TYPE in system_counts:
        matches = _match_empty_nodes(gold_arcs, system_arcs, gold_node_by_system_node)
        gold_node_by_system_node |= matches
        score = (len(matches), _count_empty_nodes(gold), _count_empty_nodes(system), 0)
        yield "EmptyNodes", score
    correct_counts = _count_correct_arcs(gold_arcs, system_arcs, gold_node_by_system_node)
    for metric in gold_counts.keys() | system_counts.keys():
        yield metric, (correct_counts[metric], gold_counts[metric], system_counts[metric], 0)


def _count_correct_arcs(
    gold_arcs: list[_Arc], system_arcs: list[_Arc], gold_node_by_system_node: _NodeMapping
) -> dict[str, int]:
    """Return the number of correct arcs per metric. Only EULAS ignores label subtypes."""
    get_gold_node = gold_node_by_system_node.get
    system_arcs_by_gold_nodes = defaultdict(list)
    for dependent, head, label, arc_type in system_arcs:
        system_arcs_by_gold_nodes[get_gold_node(dependent), get_gold_node(head)].append((label, arc_type))
    matched_metrics = [
        _list_matched_metrics(label, arc_type, system_label, system_type)
        for dependent, head, label, arc_type in gold_arcs
        for system_label, system_type in system_arcs_by_gold_nodes.get((dependent, head), ())
    ]
    return _count_metrics(matched_metrics)


def _count_arcs_by_metric(arcs: list[_Arc]) -> dict[str, int]:
    return _count_metrics(list(map(_get_arc_metrics, map(itemgetter(3), arcs))))


def _count_metrics(metric_groups: list[tuple[str, ...]]) -> dict[str, int]:
    """Return the number of groups that contain each metric. There are only a few distinct groups."""
    counts: dict[str, int] = defaultdict(int)
    for metrics in set(metric_groups):
        group_count = metric_groups.count(metrics)
        for metric in metrics:
            counts[metric] += group_count
    return counts


@lru_cache(maxsize=4096)
def _list_matched_metrics(
    gold_label: str, gold_type: str, system_label: str, system_type: str
) -> tuple[str, ...]:
    """Return the metrics under which two arcs between the same nodes match."""
    metrics: list[str] = []
    if gold_label == system_label:
        metrics += set(_get_arc_metrics(gold_type)).intersection(_get_arc_metrics(system_type)) - {"EULAS"}
    if gold_type != _GAP_ARC_TYPE and _split_relations(gold_label) == _split_relations(system_label):
        metrics.append("EULAS")
    return tuple(metrics)


@cache
def _get_arc_metrics(arc_type: str) -> tuple[str, ...]:
    if arc_type == _GAP_ARC_TYPE:
        return (_GAP_ARC_TYPE,)
    if arc_type == BASIC_ARC_TYPE:
        return GRAPH_METRICS
    return (*GRAPH_METRICS, "EnhancedOnly", arc_type)


def _split_relations(label: str) -> list[str]:
    """Return the universal relations in `label`. Some files join a path through empty nodes with ">"."""
    return [strip_subtype(relation) for relation in label.split(">")]


def _count_empty_nodes(passage: Passage) -> int:
    return sum(len(sentence.empty_nodes) for sentence in passage.sentences)


def _list_arcs(passage: Passage) -> list[_Arc]:
    arcs: list[_Arc] = []
    start_index = 0
    for sentence in passage.sentences:
        word_ids = list_word_ids(len(sentence.forms))
        if sentence.deps.count(BLANK) < len(word_ids):
            node_by_id: dict[str, _Node] = dict(zip(word_ids, count(start_index)))
            node_by_id["0"] = ROOT_INDEX
            for node in sentence.empty_nodes:
                node_by_id[node.id] = start_index, node.id
            heads, deprels = passage.heads, sentence.deprels
            for dependent_id, head_id, label in iter_enhanced_arcs(sentence):
                dependent, head = node_by_id[dependent_id], node_by_id[head_id]
                if isinstance(dependent, tuple) or isinstance(head, tuple):
                    arc_type = _GAP_ARC_TYPE
                elif head == heads[dependent] and label == deprels[dependent - start_index]:
                    arc_type = BASIC_ARC_TYPE
                else:
                    arc_type = classify_arc(sentence, int(dependent_id), int(head_id), label)
                arcs.append((dependent, head, label, arc_type))
        start_index += len(word_ids)
    return arcs


def _match_empty_nodes(
    gold_arcs: list[_Arc], system_arcs: list[_Arc], gold_node_by_system_node: _NodeMapping
) -> _NodeMapping:
    """Greedily map system empty nodes to gold ones by shared dependents, as their position is arbitrary."""
    gold_empty_heads: dict[_Node | None, list[_Node]] = defaultdict(list)
    for dependent, head, _, _ in gold_arcs:
        if isinstance(head, tuple):
            gold_empty_heads[dependent].append(head)
    shared_dependent_counts = Counter(
        (head, gold_head)
        for dependent, head, _, _ in system_arcs
        if isinstance(head, tuple)
        for gold_head in gold_empty_heads.get(gold_node_by_system_node.get(dependent), ())
    )
    matches: _NodeMapping = {}
    for (system_node, gold_node), _ in shared_dependent_counts.most_common():
        if system_node not in matches and gold_node not in matches.values():
            matches[system_node] = gold_node
    return matches
