"""Empty nodes for elided predicates: "Ann drinks tea, and Bo [drinks] coffee"."""

from functools import partial

from treewright.rules.enhanced.graph_builder import SUBJECT_RELATIONS, EnhancedGraph
from treewright.rules.enhanced.markers import find_phrase_case
from treewright.rules.enhanced.profile import Profile

_ARGUMENT_RELATIONS = SUBJECT_RELATIONS | {"obj", "iobj", "obl", "advmod", "xcomp", "ccomp", "advcl"}
_CLAUSE_LEVEL_RELATIONS = frozenset({"cc", "mark", "punct", "parataxis", "discourse", "vocative"})
_PHRASE_EXTERNAL_RELATIONS = _CLAUSE_LEVEL_RELATIONS | {"conj"}
_NOMINAL_TAGS = frozenset({"NOUN", "PROPN", "PRON", "NUM", "SYM", "DET", "X"})
_DASHES = frozenset({"-", "--", "–", "—"})
_QUOTATION_MARKS = frozenset('"«»“”„')
_DEFAULT_LABEL_BY_CASE = {"dat": "iobj", "ins": "obl"}
_DEFAULT_LABEL_BY_PHRASE_TYPE = {
    "ADP": "obl",
    "ADV": "advmod",
    "PART": "advmod",
    "ADJ": "xcomp",
    "VERB": "xcomp",
    "AUX": "aux",
}


def restore_gaps(graph: EnhancedGraph, profile: Profile) -> None:
    """Add an empty node for each word that has `orphan` children, and attach the remnants to it."""
    predicate_by_node: dict[int, int] = {}
    for promoted_word in sorted({graph.heads[orphan] for orphan in graph.find_nodes(("orphan",))}):
        orphans = graph.find_children(promoted_word, ("orphan",))
        remnants = sorted([promoted_word, *orphans], key=graph.get_position)
        head = graph.heads[promoted_word]
        predicate = predicate_by_node.get(head, head)
        # The basic tree may attach the remnant to its counterpart instead of the counterpart's predicate.
        if not _is_predicate(graph, predicate) and graph.relations[predicate] in _ARGUMENT_RELATIONS:
            head = predicate = graph.heads[predicate]
        remnant_labels = _infer_remnant_labels(graph, remnants, predicate)
        empty_node = graph.add_empty_node(
            head,
            graph.deprels[promoted_word],
            preceding_word_id=_find_gap_position(graph, remnants, remnant_labels),
            source_word_id=graph.empty_nodes[predicate][1] if predicate in graph.empty_nodes else predicate,
        )
        predicate_by_node[promoted_word] = predicate_by_node[empty_node] = predicate
        label_by_child = dict(zip(remnants, remnant_labels, strict=True))
        for child in graph.children[promoted_word]:
            if graph.relations[child] == "punct":
                is_moved = profile.gapping.punctuation and _is_clause_delimiter(graph, child, remnants)
            else:
                is_moved = graph.relations[child] in _CLAUSE_LEVEL_RELATIONS or _is_gapped_conjunct(
                    graph, child
                )
            if is_moved:
                label_by_child[child] = graph.deprels[child]
        for child, label in label_by_child.items():
            graph.reattach_node(child, empty_node, label)


def _is_predicate(graph: EnhancedGraph, node: int) -> bool:
    return graph.upos[node] == "VERB" or bool(graph.find_children(node, SUBJECT_RELATIONS | {"cop"}))


def _is_gapped_conjunct(graph: EnhancedGraph, node: int) -> bool:
    return graph.relations[node] == "conj" and bool(graph.find_children(node, ("orphan",)))


def _is_clause_delimiter(graph: EnhancedGraph, punctuation: int, remnants: list[int]) -> bool:
    """Return whether `punctuation` is outside the sorted `remnants`, and is not a quotation mark."""
    is_inside = graph.get_position(remnants[0]) < punctuation < graph.get_position(remnants[-1])
    return not is_inside and graph.forms[punctuation] not in _QUOTATION_MARKS


def _find_gap_position(graph: EnhancedGraph, remnants: list[int], remnant_labels: list[str]) -> int:
    """Return the id of the word that the empty node follows.

    The node follows the phrase of the first remnant if that is a subject or is followed by a dash, and
    otherwise precedes it.
    """
    phrase_nodes = [remnants[0]]
    for node in phrase_nodes:
        phrase_nodes += [
            child
            for child in graph.children[node]
            if child not in remnants and graph.relations[child] not in _PHRASE_EXTERNAL_RELATIONS
        ]
    positions = [int(graph.get_position(node)) for node in phrase_nodes]
    first_id, last_id = max(min(positions), 1), max(positions)
    precedes_dash = not _DASHES.isdisjoint(graph.forms[last_id + 1 : last_id + 2])
    return last_id if remnant_labels[0].startswith("nsubj") or precedes_dash else first_id - 1


def _infer_remnant_labels(graph: EnhancedGraph, remnants: list[int], predicate: int) -> list[str]:
    """Return for each remnant the label of the most similar argument of the overt `predicate`."""
    arguments = graph.find_children(predicate, _ARGUMENT_RELATIONS) if predicate else []
    labels: list[str] = []
    for remnant in remnants:
        candidates = [
            argument
            for argument in arguments
            if argument != remnant and _are_parallel_phrases(graph, argument, remnant)
        ]
        if candidates:
            counterpart = max(candidates, key=partial(_score_counterpart, graph, remnant))
            arguments.remove(counterpart)
            labels.append(graph.deprels[counterpart])
        else:
            labels.append(_select_default_label(graph, remnant, labels))
    return labels


def _are_parallel_phrases(graph: EnhancedGraph, argument: int, remnant: int) -> bool:
    """Return whether both phrases have the same type, and the same case if both have one."""
    argument_type, argument_case = _classify_phrase(graph, argument)
    remnant_type, remnant_case = _classify_phrase(graph, remnant)
    return argument_type == remnant_type and (
        argument_case == remnant_case or not (argument_case and remnant_case)
    )


def _score_counterpart(graph: EnhancedGraph, remnant: int, argument: int) -> tuple[bool, bool]:
    return (
        graph.get_lemma(argument) == graph.get_lemma(remnant),
        _classify_phrase(graph, argument) == _classify_phrase(graph, remnant),
    )


def _classify_phrase(graph: EnhancedGraph, node: int) -> tuple[str, str]:
    """Return the phrase type of `node` as a UPOS tag, and its lowercase case if it is a nominal, or ""."""
    if graph.find_children(node, ("case",)):
        return "ADP", ""
    upos, case = graph.upos[node], find_phrase_case(graph, node)
    # An adjective in the case of a core argument stands for an elided noun.
    if upos in _NOMINAL_TAGS or (upos == "ADJ" and case in ("nom", "acc")):
        return "NOUN", case
    return upos, ""


def _select_default_label(graph: EnhancedGraph, remnant: int, used_labels: list[str]) -> str:
    """Return a label for a remnant without a counterpart, based on its phrase type and case."""
    phrase_type, case = _classify_phrase(graph, remnant)
    if phrase_type == "NOUN":
        is_subject = case in ("", "nom") and not any(label.startswith("nsubj") for label in used_labels)
        return "nsubj" if is_subject else _DEFAULT_LABEL_BY_CASE.get(case, "obj")
    return _DEFAULT_LABEL_BY_PHRASE_TYPE.get(phrase_type, "dep")
