"""The sizes of batches and blocks."""

import pytest

from treewright.concurrency.batching import batch_by_length, group_into_blocks


@pytest.mark.parametrize(
    ("item_count", "length", "expected_sizes"),
    [(1, 10, [1]), (11, 10, [11]), (21, 10, [10, 11]), (2, 500, [1, 1])],
)
def test_batch_by_length_leaves_no_small_remainder(item_count, length, expected_sizes):
    batches = batch_by_length(range(item_count), lambda _: length, 100)
    assert list(map(len, batches)) == expected_sizes
    assert [item for batch in batches for item in batch] == list(range(item_count))


def test_batch_by_length_separates_lengths_longest_first():
    assert batch_by_length(["a", "bb", "c", "dd"], len, 100) == [["bb", "dd"], ["a", "c"]]


@pytest.mark.parametrize(
    ("is_growth_linear", "expected_sizes"),
    [(False, [1, 4, *[16] * 10]), (True, [*range(1, 16, 2), *[16] * 6, 5])],
)
def test_group_into_blocks_grows_to_max_size(is_growth_linear, expected_sizes):
    blocks = group_into_blocks(range(165), lambda _: 1, max_size=16, is_growth_linear=is_growth_linear)
    assert list(map(len, blocks)) == expected_sizes
