"""Ordered, bounded map over threads."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from treewright.errors import InputError, defer_input_error

T = TypeVar("T")
R = TypeVar("R")

BatchMapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""A function with the signature of `map`. Pass `Executor.map` to run batches in parallel."""

BlockScheduler = Callable[[Any, Iterable[Any], int], Iterator[Any]]
"""A function with the signature of `process_blocks`."""

_block_scheduler: ContextVar[BlockScheduler] = ContextVar("block_scheduler")

# The Python part of the work holds the GIL, so further threads add little throughput.
_MAX_DEFAULT_THREADS = 8
_CONCURRENT_BLOCK_COUNT = 2


def get_default_thread_count() -> int:
    """Return the number of usable CPU cores, up to `_MAX_DEFAULT_THREADS`."""
    core_count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(core_count or 1, _MAX_DEFAULT_THREADS)


def resolve_thread_count(threads: int | None) -> int:
    """Validate the `threads` option and return it, or the default if it is None."""
    if threads is not None and threads < 1:
        raise InputError(f"threads is {threads}; it must be 1 or more")
    return threads or get_default_thread_count()


@contextmanager
def use_block_scheduler(scheduler: BlockScheduler) -> Iterator[None]:
    """Make all pipelines in the current context run their blocks through `scheduler`."""
    token = _block_scheduler.set(scheduler)
    try:
        yield
    finally:
        _block_scheduler.reset(token)


def get_block_scheduler(default: BlockScheduler) -> BlockScheduler:
    """Return the scheduler that `use_block_scheduler` has set, or `default`."""
    return _block_scheduler.get(default)


def process_blocks(
    process_block: Callable[[T, BatchMapper], None], blocks: Iterable[T], thread_count: int
) -> Iterator[T]:
    """Call `process_block` on each block with a mapper over `thread_count` threads, and yield the block.

    Two blocks are in flight at a time, so that the threads are not idle while a block is read or written.
    The threads exist only during the call, which keeps a pipeline safe to fork and to share.
    """
    if thread_count == 1:
        for block in blocks:
            process_block(block, map)
            yield block
        return
    batch_executor, block_executor = (
        ThreadPoolExecutor(thread_count),
        ThreadPoolExecutor(_CONCURRENT_BLOCK_COUNT),
    )

    def submit_block(block: T) -> Callable[[], None]:
        return block_executor.submit(process_block, block, batch_executor.map).result

    try:
        for block, _ in map_ordered(submit_block, blocks, max_pending_count=_CONCURRENT_BLOCK_COUNT - 1):
            yield block
    finally:
        batch_executor.shutdown(wait=False, cancel_futures=True)
        block_executor.shutdown(wait=False, cancel_futures=True)


def map_ordered(
    submit: Callable[[T], Callable[[], R]], blocks: Iterable[T], *, max_pending_count: int
) -> Iterator[tuple[T, R]]:
    """Yield each block with its result, in input order, with up to `max_pending_count` more in flight.

    `submit` starts one block and returns a function that waits for its result. If `blocks` raises a
    `TreewrightError`, the results of the earlier blocks are yielded first.
    """
    pending_blocks: deque[tuple[T, Callable[[], R]]] = deque()
    with defer_input_error(blocks) as valid_blocks:
        for block in valid_blocks:
            pending_blocks.append((block, submit(block)))
            yield from _drain_results(pending_blocks, max_pending_count=max_pending_count)
        yield from _drain_results(pending_blocks, max_pending_count=0)


def _drain_results(
    pending_blocks: deque[tuple[T, Callable[[], R]]], *, max_pending_count: int
) -> Iterator[tuple[T, R]]:
    while len(pending_blocks) > max_pending_count:
        block, wait_for_result = pending_blocks.popleft()
        yield block, wait_for_result()
