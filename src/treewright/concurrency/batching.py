"""Group items into blocks and batches."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import TypeVar

from treewright.errors import defer_input_error

T = TypeVar("T")

_BLOCK_GROWTH_FACTOR = 4


def batch_by_length(items: Iterable[T], get_length: Callable[[T], int], batch_rows: int) -> list[list[T]]:
    """Group items of equal length into batches, longest items first.

    No batch needs padding, so no result depends on the other items in its batch. Each call of a network has
    a fixed cost, so a group is split only into parts of about one to two times `batch_rows` rows.
    """
    items_by_length = defaultdict(list)
    for item in items:
        items_by_length[get_length(item)].append(item)
    batches = []
    for length, group in sorted(items_by_length.items(), reverse=True):
        batch_count = min(max(len(group) * length // batch_rows, 1), len(group))
        bounds = [len(group) * index // batch_count for index in range(batch_count + 1)]
        batches += [group[start:end] for start, end in pairwise(bounds)]
    return batches


def batch_by_size(items: list[T], get_length: Callable[[T], int], batch_rows: int) -> list[list[T]]:
    """Split `items` into consecutive batches, each ending as soon as it has at least `batch_rows` rows."""
    batches: list[list[T]] = []
    row_count = 0
    for item in items:
        if not batches or row_count >= batch_rows:
            batches.append([])
            row_count = 0
        batches[-1].append(item)
        row_count += get_length(item)
    return batches


def group_into_blocks(
    items: Iterable[T], get_size: Callable[[T], int], *, max_size: int, is_growth_linear: bool = False
) -> Iterator[list[T]]:
    """Yield consecutive blocks whose size limit grows to `max_size`.

    Small first blocks reduce the latency of the first output, and later large blocks fill the batches. With
    `is_growth_linear`, the last block stays a small part of the input, so that no worker finishes long after
    the others. If `items` raises a `TreewrightError`, the items before it are yielded first.
    """
    block: list[T] = []
    block_size = 0
    size_limit = first_limit = max_size // _BLOCK_GROWTH_FACTOR**2
    with defer_input_error(items) as valid_items:
        for item in valid_items:
            block.append(item)
            block_size += get_size(item)
            if block_size >= size_limit:
                yield block
                next_limit = (
                    size_limit + 2 * first_limit if is_growth_linear else _BLOCK_GROWTH_FACTOR * size_limit
                )
                block, block_size, size_limit = [], 0, min(next_limit, max_size)
        if block:
            yield block
