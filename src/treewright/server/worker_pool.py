"""Worker processes that all requests share, for the models whose time is mostly spent in Python."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property, lru_cache
from http import HTTPStatus
from queue import Empty, LifoQueue
from typing import Any

from starlette.exceptions import HTTPException

from treewright.concurrency.thread_pool import BatchMapper
from treewright.concurrency.worker_process import (
    WorkerKilledError,
    WorkerProcess,
    can_fork,
    decode_response,
    spawn_workers,
)
from treewright.pipeline import Pipeline
from treewright.runtime.annotation.block_processor import BlockProcessor
from treewright.runtime.annotation.blocks import Block
from treewright.runtime.options import Options
from treewright.server.cancellation import bind_cancellation_check

_MAX_CACHED_PROCESSOR_COUNT = 32


class _RequestHandler:
    """Runs in a worker, and processes each block with the model and the options of its request."""

    def __init__(self, processors: Iterable[BlockProcessor]) -> None:
        self.processors_by_name = {_get_model_name(processor): processor for processor in processors}

    @cached_property
    def _get_processor(self) -> Callable[[str, Options], BlockProcessor]:
        return lru_cache(_MAX_CACHED_PROCESSOR_COUNT)(
            lambda name, options: self.processors_by_name[name].with_options(options)
        )

    def __call__(self, request: tuple[str, Options, Any]) -> Any:
        name, options, block_request = request
        return self._get_processor(name, options).handle_request(block_request)


class WorkerPool:
    """Up to `process_count` workers, each with one block at a time. Create it before any thread starts."""

    def __init__(self, pipelines: Iterable[Pipeline], process_count: int) -> None:
        processors = [nlp._processor for nlp in pipelines if nlp._processor.prefers_processes]
        self._handler = _RequestHandler(processors)
        if not processors or process_count == 1:
            workers = []
        elif can_fork():
            workers = [WorkerProcess.from_fork(self._handler) for _ in range(process_count)]
        else:
            workers = spawn_workers(self._handler, process_count)
        self.process_count = len(workers)
        # None replaces a killed worker that could not be respawned. The last worker has the warmest caches.
        self._idle_workers = LifoQueue[WorkerProcess | None]()
        for worker in workers:
            self._idle_workers.put(worker)
        self._executor = ThreadPoolExecutor(process_count)

    def can_process(self, process_block: object) -> bool:
        """Return whether the workers have the model of `process_block`."""
        return (
            self.process_count > 0
            and isinstance(process_block, BlockProcessor)
            and _get_model_name(process_block) in self._handler.processors_by_name
        )

    def submit_block(self, processor: BlockProcessor, block: Block) -> Callable[[], None]:
        """Queue `block` for the current request, and return a function that waits until it is processed."""
        raise_if_cancelled = bind_cancellation_check()

        def run_block() -> bytes | None:
            raise_if_cancelled()
            return self._call_worker(self._idle_workers.get(), processor, block)

        future = self._executor.submit(run_block)
        return lambda: _finish_block(processor, block, future.result(), map)

    def process_without_waiting(
        self, processor: BlockProcessor, block: Block, map_batches: BatchMapper
    ) -> None:
        """Process `block` in an idle worker, or on the current thread if there is none."""
        try:
            response = self._call_worker(self._idle_workers.get_nowait(), processor, block)
        except Empty:
            response = None
        _finish_block(processor, block, response, map_batches)

    def close(self) -> None:
        """Drop the queued blocks, wait for the running ones, and stop the workers."""
        self._executor.shutdown(cancel_futures=True)
        with suppress(Empty):
            while True:
                if worker := self._idle_workers.get_nowait():
                    worker.close()

    def _call_worker(
        self, worker: WorkerProcess | None, processor: BlockProcessor, block: Block
    ) -> bytes | None:
        """Return the response of `worker`, and make it idle. A killed worker is replaced."""
        try:
            if worker is None:
                return None
            worker.send_request(
                (_get_model_name(processor), processor.options, processor.build_request(block))
            )
            return worker.receive_response()
        except WorkerKilledError as error:
            assert worker
            worker.close()
            worker = next(iter(spawn_workers(self._handler, 1)), None)
            raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, f"{error}; retry shortly") from None
        finally:
            self._idle_workers.put(worker)


def _finish_block(
    processor: BlockProcessor, block: Block, response: bytes | None, map_batches: BatchMapper
) -> None:
    if response is None:
        processor(block, map_batches)
    else:
        processor.apply_response(block, decode_response(response))


def _get_model_name(processor: BlockProcessor) -> str:
    return processor.model.data.manifest.name
