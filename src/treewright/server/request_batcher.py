"""Run the work of requests on worker threads, so that no request waits for a much larger one.

Small, medium and large requests have separate queues and threads. Small and medium requests that are queued
at the same time are parsed in one batch. Large requests are interleaved block by block. The blocks of a
small network go on to the processes of a `WorkerPool`.
"""

import asyncio
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from treewright.concurrency.thread_pool import (
    BatchMapper,
    BlockScheduler,
    get_block_scheduler,
    map_ordered,
    process_blocks,
    use_block_scheduler,
)
from treewright.document.sentence import Sentence
from treewright.formats.detection import InputFormat
from treewright.pipeline import Pipeline
from treewright.runtime.annotation.block_processor import BlockProcessor
from treewright.runtime.annotation.blocks import Block
from treewright.server.cancellation import make_mapper_cancellable, raise_if_cancelled, wait_unless_cancelled
from treewright.server.sentence_limit import validate_sentence_sizes
from treewright.server.worker_pool import WorkerPool

T = TypeVar("T")
DocumentIterator = Iterator[Iterable[Sentence]]

MAX_SMALL_CHARACTER_COUNT = 2_000
# A larger request fills the model's batches without other requests, so it is parsed on all threads.
MAX_BATCH_CHARACTER_COUNT = 20_000
# Each running large request holds the sentences of a few blocks in memory.
MAX_RUNNING_LARGE_REQUEST_COUNT = 8
# With two blocks in flight, one block keeps the threads busy while the other is between two stages.
_CONCURRENT_BLOCK_COUNT = 2
# A smaller block, such as one sentence with hints, runs inline, because queueing would take longer.
_MIN_QUEUED_BLOCK_WORD_COUNT = 500


class _BatchableTexts(NamedTuple):
    nlp: Pipeline
    input_format: InputFormat
    texts: list[str]
    build_result: Callable[[DocumentIterator], Any]


@dataclass(slots=True, eq=False)
class _Job:
    function: Callable[[], Any]
    character_count: int
    batchable: _BatchableTexts | None = None
    """If set, the job can be part of a batch instead of calling `function`."""
    context: Context = field(default_factory=copy_context)
    future: Future[Any] = field(default_factory=Future)


class RequestBatcher:
    """Schedules the work of all API requests. Call its methods inside a cancellation scope."""

    def __init__(self, thread_count: int, worker_pool: WorkerPool | None = None) -> None:
        self._worker_pool = worker_pool or WorkerPool([], thread_count)
        batch_scheduler = self._prefer_idle_worker(process_blocks)
        self._small_queue = _JobQueue(thread_count, batch_scheduler)
        self._medium_queue = _JobQueue(thread_count, batch_scheduler)
        self._large_queue = _JobQueue(MAX_RUNNING_LARGE_REQUEST_COUNT, batch_scheduler)
        self._block_executor = ThreadPoolExecutor(min(thread_count, _CONCURRENT_BLOCK_COUNT))
        self._map_batches: BatchMapper = ThreadPoolExecutor(thread_count).map if thread_count > 1 else map

    async def run_in_worker(self, function: Callable[[], T], character_count: int) -> T:
        """Call `function` on a worker thread, for a request with `character_count` characters of input.

        The batcher schedules the blocks of every pipeline that `function` uses, and ignores its `threads`.
        """
        return await self._run_job(function, character_count, None)

    async def parse_texts(
        self,
        nlp: Pipeline,
        input_format: InputFormat,
        texts: list[str],
        build_result: Callable[[DocumentIterator], T],
    ) -> T:
        """Like `run_in_worker` for `build_result(documents)`, but `texts` can be batched across requests."""

        def parse_separately() -> T:
            for text in texts:
                validate_sentence_sizes(text, input_format)
            return build_result(nlp._iter_documents(texts, input_format))

        return await self._run_job(
            parse_separately,
            sum(len(text) or 1 for text in texts),
            _BatchableTexts(nlp, input_format, texts, build_result),
        )

    async def _run_job(
        self, function: Callable[[], T], character_count: int, batchable: _BatchableTexts | None
    ) -> T:
        if character_count > MAX_BATCH_CHARACTER_COUNT:
            with use_block_scheduler(self._process_shared_blocks):
                job = _Job(function, character_count)
            return await self._large_queue.run_job(job)
        queue = self._small_queue if character_count <= MAX_SMALL_CHARACTER_COUNT else self._medium_queue
        with use_block_scheduler(self._prefer_idle_worker(get_block_scheduler(process_blocks))):
            job = _Job(function, character_count, batchable)
        return await queue.run_job(job)

    def _prefer_idle_worker(self, scheduler: BlockScheduler) -> BlockScheduler:
        """Wrap `scheduler` so that a block runs in a worker process if one is idle."""

        def schedule_blocks(
            process_block: Any, blocks: Iterable[Block], thread_count: int
        ) -> Iterator[Block]:
            if self._worker_pool.can_process(process_block):
                process_block = partial(self._worker_pool.process_without_waiting, process_block)
            return scheduler(process_block, blocks, thread_count)

        return schedule_blocks

    def _process_shared_blocks(
        self, process_block: Any, blocks: Iterable[Block], _thread_count: int
    ) -> Iterator[Block]:
        """Annotate `blocks` through the FIFO queue that all large requests share, and yield them in order."""
        map_inline, map_parallel = make_mapper_cancellable(map), make_mapper_cancellable(self._map_batches)
        uses_workers = self._worker_pool.can_process(process_block)

        def submit_block(block: Block) -> Callable[[], None]:
            raise_if_cancelled()
            if _count_words(process_block, block) < _MIN_QUEUED_BLOCK_WORD_COUNT:
                return lambda: process_block(block, map_inline)
            if uses_workers:
                return self._worker_pool.submit_block(process_block, block)
            return self._block_executor.submit(process_block, block, map_parallel).result

        # More blocks are queued than the workers can run, so that none is idle while a result is written.
        pending_count = self._worker_pool.process_count + 1 if uses_workers else _CONCURRENT_BLOCK_COUNT - 1
        return (block for block, _ in map_ordered(submit_block, blocks, max_pending_count=pending_count))


class _JobQueue:
    """A FIFO queue with its own threads, which batches jobs with the same pipeline and input format."""

    def __init__(self, thread_count: int, batch_scheduler: BlockScheduler) -> None:
        self._executor = ThreadPoolExecutor(thread_count)
        self._batch_scheduler = batch_scheduler
        self._pending: deque[_Job] = deque()
        self._lock = Lock()

    async def run_job(self, job: _Job) -> Any:
        """Return the result of `job`. If its request is cancelled, remove it from the queue and raise."""
        job.future.set_running_or_notify_cancel()
        with self._lock:
            self._pending.append(job)
        # The other requests of this iteration of the event loop are queued first, and so join the batch.
        asyncio.get_running_loop().call_soon(
            self._executor.submit, lambda: _process_batch(self._dequeue_batch(), self._batch_scheduler)
        )
        try:
            return await wait_unless_cancelled(asyncio.wrap_future(job.future))
        finally:
            with self._lock, suppress(ValueError):
                self._pending.remove(job)

    def _dequeue_batch(self) -> list[_Job]:
        """Remove the oldest job and the compatible jobs that fit. The queue can already be empty."""
        batch: list[_Job] = []
        batch_character_count = 0
        with self._lock:
            for job in list(self._pending):
                is_within_limit = batch_character_count + job.character_count <= MAX_BATCH_CHARACTER_COUNT
                if not batch or (is_within_limit and _can_share_batch(batch[0].batchable, job.batchable)):
                    self._pending.remove(job)
                    batch.append(job)
                    batch_character_count += job.character_count
        return batch


def _count_words(process_block: object, block: Block) -> int:
    if isinstance(process_block, BlockProcessor):  # Its blocks can have unsegmented text.
        return process_block.count_words(block)
    return sum(map(len, block.sentences))


def _can_share_batch(first: _BatchableTexts | None, second: _BatchableTexts | None) -> bool:
    return bool(first and second and first.nlp is second.nlp and first.input_format == second.input_format)


def _process_batch(batch: list[_Job], batch_scheduler: BlockScheduler) -> None:
    if len(batch) > 1:
        # Invalid input in one request must not fail the others. Unresolved jobs are retried separately below.
        with suppress(Exception), use_block_scheduler(batch_scheduler):
            _parse_batched_texts(batch)
    for job in batch:
        if not job.future.done():
            try:
                job.future.set_result(job.context.run(job.function))
            except Exception as error:
                job.future.set_exception(error)


def _parse_batched_texts(batch: list[_Job]) -> None:
    items = [job.batchable for job in batch if job.batchable]
    texts = [text for item in items for text in item.texts]
    documents = iter(list(items[0].nlp.pipe(texts, input=items[0].input_format)))
    results = []
    try:
        for job, item in zip(batch, items, strict=True):
            job_documents = list(islice(documents, len(item.texts)))
            results.append(job.context.run(item.build_result, iter(job_documents)))
    finally:
        # Clients that get their responses together tend to send their next requests together.
        for job, result in zip(batch, results, strict=False):
            job.future.set_result(result)
