"""Ordered, bounded map over worker processes, for Python code that threads cannot run in parallel."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain
from threading import BoundedSemaphore
from typing import Any, Protocol, TypeVar

from treewright.concurrency.gc_tuning import reduce_gc_frequency
from treewright.concurrency.thread_pool import BatchMapper, map_ordered, process_blocks
from treewright.concurrency.worker_process import (
    RequestHandler,
    WorkerProcess,
    can_fork,
    decode_response,
    spawn_workers,
)
from treewright.errors import defer_input_error

T = TypeVar("T")
BlockType = TypeVar("BlockType", contravariant=True)

_MIN_FORK_WORD_COUNT = 2000  # Processing a smaller block takes less time than forking.
_MIN_SPAWN_WORD_COUNT = 50_000  # For a smaller input, spawning takes more time than it saves.
_REQUESTS_PER_WORKER = 2  # A worker starts its next request without waiting for the parent.

# Each spawned worker loads a model, so further concurrent calls use threads.
_spawned_pool_slots = BoundedSemaphore(2)


class WorkerTask(Protocol[BlockType]):
    """Processes a block in place, either directly or through a worker process that has a copy of the task."""

    def __call__(self, block: BlockType, map_batches: BatchMapper, /) -> None:
        """Process `block` in this process."""

    def count_words(self, block: BlockType, /) -> int:
        """Return the approximate word count of an unprocessed block."""

    def build_request(self, block: BlockType, /) -> Any:
        """Return the picklable data that a worker needs to process `block`."""

    def handle_request(self, request: Any, /) -> Any:
        """Process a request in a worker, and return a picklable response."""

    def apply_response(self, block: BlockType, response: Any, /) -> None:
        """Update `block` as `__call__` would."""


def process_blocks_in_workers(task: WorkerTask[T], blocks: Iterable[T], process_count: int) -> Iterator[T]:
    """Apply `task` to each block and yield it, in order. The worker processes exist only during the call.

    Workers are forked if that is safe. Otherwise they are spawned, unless the input is small or `task`
    cannot be pickled, in which case `process_count` threads are used.
    """
    with defer_input_error(blocks) as valid_blocks:
        for block in valid_blocks:
            if process_count > 1 and task.count_words(block) >= _MIN_FORK_WORD_COUNT:
                yield from _process_large_input(task, chain([block], valid_blocks), process_count)
            else:
                with reduce_gc_frequency():
                    task(block, map)
                yield block


def map_in_workers(
    handle_request: RequestHandler,
    items: Iterable[T],
    process_count: int,
    build_request: Callable[[T], Any] = lambda item: item,
    *,
    spawned_workers: Iterable[WorkerProcess] = (),
) -> Generator[tuple[T, Any], None, None]:
    """Yield each item with the result of `handle_request`, in order, and then close the workers.

    Without `spawned_workers`, workers are forked as needed, and the caller must check `can_fork` first.
    """
    workers = deque(spawned_workers)

    def submit_item(item: T) -> Callable[[], Any]:
        if not workers or (len(workers) < process_count and can_fork()):
            workers.append(WorkerProcess.from_fork(handle_request))
        else:
            workers.rotate(-1)
        worker = workers[-1]
        worker.send_request(build_request(item))
        return lambda: decode_response(worker.receive_response())

    try:
        yield from map_ordered(submit_item, items, max_pending_count=_REQUESTS_PER_WORKER * process_count - 1)
    finally:
        for worker in workers:
            worker.close()


def _process_large_input(task: WorkerTask[T], blocks: Iterator[T], process_count: int) -> Iterator[T]:
    if can_fork():
        yield from _process_in_workers(task, blocks, process_count, [])
        return
    blocks, is_large = _peek_word_count(task, blocks, _MIN_SPAWN_WORD_COUNT)
    with ExitStack() as cleanup:
        if is_large and _spawned_pool_slots.acquire(blocking=False):
            cleanup.callback(_spawned_pool_slots.release)
            if workers := spawn_workers(task.handle_request, process_count):
                yield from _process_in_workers(task, blocks, process_count, workers)
                return
    yield from process_blocks(task, blocks, process_count)


def _peek_word_count(task: WorkerTask[T], blocks: Iterator[T], word_count: int) -> tuple[Iterator[T], bool]:
    """Return an iterator over all `blocks`, and whether they have at least `word_count` words."""
    first_blocks = deque[T]()
    for block in blocks:
        first_blocks.append(block)
        if (word_count := word_count - task.count_words(block)) <= 0:
            break
    # `chain` would retain a list, and with it the results of its blocks, until it is exhausted.
    return chain((first_blocks.popleft() for _ in range(len(first_blocks))), blocks), word_count <= 0


def _process_in_workers(
    task: WorkerTask[T], blocks: Iterable[T], process_count: int, spawned_workers: list[WorkerProcess]
) -> Iterator[T]:
    results = map_in_workers(
        task.handle_request, blocks, process_count, task.build_request, spawned_workers=spawned_workers
    )
    with closing(results):
        while True:
            with reduce_gc_frequency():  # The thresholds are restored before control returns to the caller.
                if (result := next(results, None)) is None:
                    return
                task.apply_response(*result)
            yield result[0]
