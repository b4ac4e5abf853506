"""Repair of trees that violate the UD guidelines."""

import pytest
from support.helpers import build_tree

from treewright.rules.ud_guidelines import find_violations
from treewright.runtime.parsing.tree_repair import CandidateScores, TreeColumns, repair_tree


def build_tree_columns(parsed):
    return TreeColumns(["_", *parsed.upos], [0, *parsed.heads], ["_", *parsed.deprels])


@pytest.mark.parametrize(
    ("object_scores", "expected"),
    [
        ({1: -5, 3: -1}, ["nsubj", "root", "obj"]),
        ({1: -1, 3: -5}, ["obj", "root", "nsubj"]),
        ({1: -20, 3: -20}, ["nsubj", "root", "nsubj"]),
    ],
)
def test_repair_tree_applies_cheapest_change_below_loss_limit(object_scores, expected):
    tree = build_tree_columns(build_tree("dogs/NOUN/2/nsubj chase/VERB/0/root cats/NOUN/2/nsubj"))
    candidate_scores = CandidateScores(
        {word_id: {(2, "nsubj"): 0.0, (2, "obj"): score} for word_id, score in object_scores.items()},
        {word_id: {tree.upos[word_id]: 0.0} for word_id in object_scores},
    )
    repair_tree(tree, find_violations(*tree), candidate_scores)
    assert tree.deprels[1:] == expected
