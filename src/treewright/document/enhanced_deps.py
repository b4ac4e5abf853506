"""Read and write the enhanced graph in DEPS cells, and check it."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from treewright.document.attributes import parse_attributes
from treewright.document.columns import Column
from treewright.document.pins import find_pinned_deps, has_pinned_empty_nodes
from treewright.document.sentence import BLANK, Sentence
from treewright.document.tagsets import strip_subtype
from treewright.errors import InputError

REF_LABEL = "ref"

ENHANCED_ARC_PATTERN = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,9})?):(\S+)")
_MAX_ID_DIGITS = 9

EnhancedArc = tuple[str, str]
"""The head id and the label of an arc in a DEPS cell."""


def split_deps(deps: str) -> list[EnhancedArc]:
    """Return the arcs of a DEPS cell, without validating them."""
    return [] if deps == BLANK else [arc.partition(":")[::2] for arc in deps.split("|")]


def join_deps(arcs: Iterable[EnhancedArc]) -> str:
    """Return the DEPS cell of `arcs`, without duplicates, sorted by head and then by label."""
    sorted_arcs = sorted(
        set(arcs), key=lambda arc: ([part.zfill(_MAX_ID_DIGITS) for part in arc[0].split(".")], arc[1])
    )
    return "|".join(map(":".join, sorted_arcs)) or BLANK


def get_deps_by_node_id(sentence: Sentence) -> dict[str, str]:
    """Return the DEPS cell of each word, and then of each empty node."""
    deps_by_node_id = dict(zip(list_word_ids(len(sentence.deps)), sentence.deps, strict=True))
    for node in sentence.empty_nodes:
        deps_by_node_id[node.id] = node.deps
    return deps_by_node_id


def find_unreachable_nodes(sentence: Sentence) -> list[str]:
    """Return the ids of the words and empty nodes to which no path of enhanced arcs leads from the root."""
    deps_by_node_id = get_deps_by_node_id(sentence)
    dependents_by_head: dict[str, list[str]] = {}
    for node_id, deps in deps_by_node_id.items():
        for head_id, _ in split_deps(deps):
            dependents_by_head.setdefault(head_id, []).append(node_id)
    reachable_ids = ["0"]
    for node_id in reachable_ids:
        deps_by_node_id.pop(node_id, None)
        reachable_ids += dependents_by_head.pop(node_id, ())
    return list(deps_by_node_id)


def connect_graph(sentence: Sentence) -> list[str]:
    """Add arcs until every node is reachable, and return the ids of their dependents. No arc is removed.

    A word gets its basic arc, so the tree must be valid. An empty node gets `dep` from the root word.
    """
    connected_ids = []
    pinned_indices = find_pinned_deps(sentence)
    while unreachable_ids := find_unreachable_nodes(sentence):
        indices = {int(node_id) - 1 for node_id in unreachable_ids if node_id.isdecimal()}
        if candidates := [index for index in indices if (sentence.heads[index] or 0) - 1 not in indices]:
            index = min(candidates, key=lambda index: (index in pinned_indices, index))
            basic_arc = str(sentence.heads[index]), sentence.deprels[index]
            sentence.deps[index] = join_deps([*split_deps(sentence.deps[index]), basic_arc])
            if index in sentence.predictions.get_indices(Column.DEPS):
                sentence.predictions.record_prediction(Column.DEPS, index, sentence.deps[index])
            connected_ids.append(str(index + 1))
        else:
            node = next(node for node in sentence.empty_nodes if node.id in unreachable_ids)
            node.deps = join_deps([*split_deps(node.deps), (str(sentence.heads.index(0) + 1), "dep")])
            connected_ids.append(node.id)
    return connected_ids


def has_complete_graph(sentence: Sentence) -> bool:
    """Return whether every word and empty node has a DEPS value."""
    return BLANK not in sentence.deps and all(node.deps != BLANK for node in sentence.empty_nodes)


@lru_cache(maxsize=256)
def list_word_ids(word_count: int) -> tuple[str, ...]:
    """Return the ID cells of `word_count` words."""
    return tuple(map(str, range(1, word_count + 1)))


def iter_enhanced_arcs(sentence: Sentence) -> Iterator[tuple[str, str, str]]:
    """Yield the dependent id, head id and label of each arc. The id of an empty node has the form `4.1`."""
    return _iter_cell_arcs(sentence, get_deps_by_node_id(sentence))


def list_enhanced_only_arcs(sentence: Sentence) -> list[tuple[str, str, str]]:
    """Return the result of `iter_enhanced_arcs`, except for the arcs that equal a basic arc."""
    basic_cells = map(_format_basic_arc, sentence.heads, sentence.deprels)
    basic_cell_by_id = dict(zip(list_word_ids(len(sentence)), basic_cells, strict=True))
    deps_by_node_id = {
        node_id: BLANK if deps == basic_cell_by_id.get(node_id) else deps
        for node_id, deps in get_deps_by_node_id(sentence).items()
    }
    return [
        (dependent_id, head_id, label)
        for dependent_id, head_id, label in _iter_cell_arcs(sentence, deps_by_node_id)
        if f"{head_id}:{label}" != basic_cell_by_id.get(dependent_id)
    ]


def _iter_cell_arcs(sentence: Sentence, deps_by_node_id: dict[str, str]) -> Iterator[tuple[str, str, str]]:
    for dependent_id, deps in deps_by_node_id.items():
        if deps == BLANK:
            continue
        for head_id, label in _parse_deps(deps):
            if head_id not in deps_by_node_id and head_id != "0":
                raise InputError(
                    f"{sentence.location}: DEPS of word {dependent_id} is {deps!r}; "
                    "it must have the form 2:nsubj|4:obj, with heads that are in the sentence"
                )
            yield dependent_id, head_id, label


@lru_cache(maxsize=20_000)
def _parse_deps(deps: str) -> tuple[EnhancedArc, ...]:
    """Return the head id and label of each arc in a cell. Both are empty for a malformed arc."""
    matches = map(ENHANCED_ARC_PATTERN.fullmatch, deps.split("|"))
    return tuple((match[1], match[2]) if match else ("", "") for match in matches)


@lru_cache(maxsize=20_000)
def _format_basic_arc(head: int | None, deprel: str) -> str | None:
    """Return the DEPS cell that has only the basic arc, or None if there is no such valid cell."""
    cell = f"{head}:{deprel}"
    return cell if _parse_deps(cell) == ((str(head), deprel),) else None


def find_copied_words(sentence: Sentence) -> dict[str, int]:
    """Map the id of each empty node to the id of the word that it copies, if there is one.

    That word is given by `CopyOf=`, or else it is the nearest preceding word with the same form.
    """
    word_id_by_node_id = {}
    for node in sentence.empty_nodes:
        copied_id = parse_attributes(node.misc).get("CopyOf", "")[:_MAX_ID_DIGITS]
        if copied_id.isdecimal() and 1 <= int(copied_id) <= len(sentence):
            word_id_by_node_id[node.id] = int(copied_id)
        elif node.form in (preceding_forms := sentence.forms[: node.after]):
            word_id_by_node_id[node.id] = len(preceding_forms) - preceding_forms[::-1].index(node.form)
    return word_id_by_node_id


def find_deps_conflict(sentence: Sentence) -> int | None:
    """Return the id of the first word whose basic arc contradicts the given graph, or None."""
    predicted_deps_indices = sentence.predictions.get_indices(Column.DEPS)
    if len(predicted_deps_indices) == len(sentence) and not sentence.empty_nodes:
        return None
    predicted_head_indices = sentence.predictions.get_indices(Column.HEAD)
    for index, (head, deprel, deps) in enumerate(
        zip(sentence.heads, sentence.deprels, sentence.deps, strict=True)
    ):
        if head is None or BLANK in (deprel, deps):
            continue
        if index in predicted_deps_indices:
            # The given empty nodes disable the gapping rule, but no word depends on them.
            if sentence.empty_nodes and deps == f"{head}:orphan" and "." not in "".join(sentence.deps):
                return index + 1
        elif deps != f"{head}:{deprel}" and not _is_consistent_with_deps(
            head,
            deprel,
            deps,
            allows_empty_head=index not in predicted_head_indices or has_pinned_empty_nodes(sentence),
        ):
            return index + 1
    return None


def _is_consistent_with_deps(head: int, deprel: str, deps: str, *, allows_empty_head: bool) -> bool:
    """Return whether `deps` has the basic arc, or replaces it with `ref` or an arc from an empty node."""
    arcs = {(head_id, strip_subtype(label)) for head_id, label in split_deps(deps)}
    return (str(head), strip_subtype(deprel)) in arcs or any(
        relation == REF_LABEL or ("." in head_id and allows_empty_head) for head_id, relation in arcs
    )
