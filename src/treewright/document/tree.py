"""Ancestors, children and descendants over lists of heads."""

from collections.abc import Sequence

ChildLists = list[list[int]]
"""The ids of each word's dependents, indexed by word id. Index 0 holds the root."""


def list_ancestors(word_id: int, heads: Sequence[int | None], *, first_id: int = 1) -> list[int]:
    """Return `word_id` and its ancestors, bottom-up, without the root's 0.

    `heads[0]` is the head of word `first_id`. If the heads form a cycle, each word is listed once.
    """
    ancestors: list[int] = []
    for _ in heads:  # An acyclic path is no longer than `heads`.
        if not word_id:
            return ancestors
        ancestors.append(word_id)
        word_id = heads[word_id - first_id] or 0
    return list(dict.fromkeys(ancestors))


def build_child_lists(heads: Sequence[int | None]) -> ChildLists:
    """Return the dependents of each word. `heads[0]` is the head of word 1."""
    child_lists: ChildLists = [[] for _ in range(len(heads) + 1)]
    for word_id, head in enumerate(heads, 1):
        if head is not None:
            child_lists[head].append(word_id)
    return child_lists


def list_descendants(child_lists: ChildLists, subtree_root: int) -> list[int]:
    """Return `subtree_root` and its descendants in breadth-first order."""
    descendants = [subtree_root]
    for word_id in descendants:
        if children := child_lists[word_id]:
            if subtree_root in children:  # The heads in an input file may form a cycle.
                children = [child for child in children if child != subtree_root]
            descendants += children
    return descendants
