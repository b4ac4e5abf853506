"""Fix violations of the UD guidelines in a decoded tree, with the smallest loss of log probability."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.document.tree import list_ancestors
from treewright.rules.ud_guidelines import Violation, find_violations

_HEAD_CANDIDATE_COUNT = 5
_LABEL_CANDIDATE_COUNT = 3  # for deprels and for UPOS tags
_MAX_SCORE_LOSS = 8.0  # in nats; a violation that costs more to fix is kept
_MAX_VIOLATION_COUNT = 12

_WordCells = tuple[str, int, str]
"""UPOS, HEAD and DEPREL."""
ArcScores = dict[tuple[int, str], float]
"""The log probability of each (head, deprel) candidate of one word."""


class TreeColumns(NamedTuple):
    """The columns of a tree, indexed by word id. Index 0 is the root."""

    upos: list[str]
    heads: list[int]
    deprels: list[str]


class CandidateScores(NamedTuple):
    """Log probabilities of the alternatives for the cells of each word, by word id. A given cell has none."""

    arcs: Mapping[int, ArcScores]
    tags: Mapping[int, dict[str, float]]


def select_top_labels(scores: Array, labels: Array) -> list[dict[str, float]]:
    """Return the highest-scoring `labels` with their scores, for each row of [rows, labels]."""
    top_indices = _find_top_indices(scores, _LABEL_CANDIDATE_COUNT)
    top_scores = scores[np.arange(len(top_indices))[:, None], top_indices]
    rows = zip(labels[top_indices].tolist(), top_scores.tolist(), strict=True)
    return [dict(zip(*row, strict=True)) for row in rows]


def list_candidate_heads(
    tree: TreeColumns, violations: list[Violation], head_scores: Array
) -> dict[int, set[int]]:
    """Return the current head and the top heads of each word that `repair_tree` may change.

    `head_scores` is [dependent, head]. The root is fixed.
    """
    word_ids = sorted({word_id for violation in violations[:_MAX_VIOLATION_COUNT] for word_id in violation})
    top_heads = _find_top_indices(head_scores[word_ids], _HEAD_CANDIDATE_COUNT).tolist()
    return {
        word_id: {tree.heads[word_id], *(filter(None, word_top_heads) if tree.heads[word_id] else ())}
        for word_id, word_top_heads in zip(word_ids, top_heads, strict=True)
    }


def repair_tree(
    tree: TreeColumns, violations: list[Violation], candidate_scores: CandidateScores
) -> dict[int, float]:
    """Change one word of `tree` at a time, in place, keeping each change that reduces the violation count.

    Return the log probability of the new arc of each changed word, by word id.
    """
    selected_violations = violations[:_MAX_VIOLATION_COUNT]
    arc_scores, tag_scores = candidate_scores
    changed_arc_scores = {}
    for violation in selected_violations:
        if violation not in violations:  # An earlier change has fixed it.
            continue
        changes = [
            change
            for word_id in violation
            for change in _list_changes(tree, word_id, arc_scores[word_id], tag_scores[word_id])
        ]
        for _, word_id, (upos, head, deprel) in sorted(changes):
            if word_id in list_ancestors(head, tree.heads, first_id=0):
                continue
            previous_cells = _replace_cells(tree, word_id, (upos, head, deprel))
            if len(remaining_violations := find_violations(*tree)) < len(violations):
                violations = remaining_violations
                changed_arc_scores[word_id] = arc_scores[word_id][head, deprel]
                break
            _replace_cells(tree, word_id, previous_cells)
    return changed_arc_scores


def _find_top_indices(scores: Array, top_count: int) -> Array:
    return (-scores).argsort(axis=1, kind="stable")[:, :top_count]


def _list_changes(
    tree: TreeColumns, word_id: int, arc_scores: ArcScores, tag_scores: dict[str, float]
) -> list[tuple[float, int, _WordCells]]:
    """Return (score loss, word id, new cells) for each alternative with a loss below `_MAX_SCORE_LOSS`."""
    current_cells = tree.upos[word_id], tree.heads[word_id], tree.deprels[word_id]
    current_score = tag_scores[current_cells[0]] + arc_scores[current_cells[1:]]
    return [
        (loss, word_id, cells)
        for arc, arc_score in arc_scores.items()
        for tag, tag_score in tag_scores.items()
        if (loss := current_score - arc_score - tag_score) < _MAX_SCORE_LOSS
        and (cells := (tag, *arc)) != current_cells
    ]


def _replace_cells(tree: TreeColumns, word_id: int, cells: _WordCells) -> _WordCells:
    """Set the cells of one word, and return their previous values."""
    previous_cells = tree.upos[word_id], tree.heads[word_id], tree.deprels[word_id]
    tree.upos[word_id], tree.heads[word_id], tree.deprels[word_id] = cells
    return previous_cells
