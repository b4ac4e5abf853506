"""Traversal of head lists."""

import pytest

from treewright.document.tree import build_child_lists, list_ancestors, list_descendants


@pytest.mark.parametrize(
    ("heads", "expected"),
    [([2, 3, 0], [1, 2, 3]), ([2, None, 0], [1, 2]), ([2, 3, 2, 0], [1, 2, 3])],
    ids=["chain", "missing head", "cycle"],
)
def test_list_ancestors_lists_each_word_once(heads, expected):
    assert list_ancestors(1, heads) == expected


def test_list_descendants_cycle_terminates():
    assert list_descendants(build_child_lists([2, 1, 1]), 1) == [1, 2, 3]
