"""Maximum spanning tree decoding, compared with brute force."""

from itertools import product

import numpy as np
import pytest

from treewright.runtime.parsing.mst import MASKED_SCORE, compute_tree_mask, decode_mst, decode_trees


def is_tree(heads):
    def can_reach_root(word_id):
        for _ in heads:
            word_id = heads[word_id]
        return word_id == 0

    return heads[1:].count(0) == 1 and all(map(can_reach_root, range(len(heads))))


def list_head_assignments(word_count):
    return [[0, *heads] for heads in product(range(word_count + 1), repeat=word_count)]


@pytest.mark.parametrize("word_count", range(1, 7))
def test_decode_trees_matches_brute_force(word_count):
    trees = np.array(list(filter(is_tree, list_head_assignments(word_count))))
    word_ids = np.arange(1, word_count + 1)
    rng = np.random.default_rng(word_count)
    scores = rng.normal(size=(300, word_count + 1, word_count + 1))
    scores[50:100, :, 0] += 5  # every word prefers the root
    scores[100:200] = scores[100:200].round()  # ties
    scores[200:][rng.random(scores[200:].shape) < 0.5] = MASKED_SCORE
    for matrix, heads in zip(scores, decode_trees(scores), strict=True):
        for decoded_heads in (heads.tolist(), decode_mst(matrix)):
            assert is_tree(decoded_heads)
            best_score = matrix[word_ids, trees[:, 1:]].sum(axis=1).max()
            assert matrix[word_ids, decoded_heads[1:]].sum() == pytest.approx(best_score, abs=1e-6)


def test_compute_tree_mask_matches_reference():
    assignments = list_head_assignments(5)
    assert compute_tree_mask(np.array(assignments)).tolist() == list(map(is_tree, assignments))


def test_decode_mst_deeply_nested_cycles_do_not_overflow_stack():
    positions = np.arange(1501)
    scores = -np.abs(positions[:, None] - positions[None, :]).astype(np.float32)
    assert decode_mst(scores) == [0, *range(1500)]
