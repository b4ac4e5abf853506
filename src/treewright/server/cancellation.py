"""Stop the work of a request whose client has disconnected, or that a shutdown interrupts.

Cancellation is cooperative: a pipeline stops before its next batch, and a treebank save is never interrupted.
"""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from http import HTTPStatus
from typing import Any, TypeVar

from starlette.exceptions import HTTPException

from treewright.concurrency.thread_pool import BatchMapper, use_block_scheduler

T = TypeVar("T")

Cancellation = asyncio.Future[str]
"""A future that is resolved with the reason when its request is cancelled."""

_current_cancellation: ContextVar[Cancellation] = ContextVar("cancellation")


@contextmanager
def open_cancellation_scope() -> Iterator[Cancellation]:
    """Yield the cancellation of the current task, and of the threads that inherit its context."""
    cancellation: Cancellation = asyncio.get_running_loop().create_future()
    token = _current_cancellation.set(cancellation)
    try:
        with use_block_scheduler(_process_blocks_inline):
            yield cancellation
    finally:
        _current_cancellation.reset(token)


def cancel_request(cancellation: Cancellation, reason: str) -> None:
    """Cancel a request, unless it is already cancelled. `reason` is the message of its 503 response."""
    if not cancellation.done():
        cancellation.set_result(reason)


def raise_if_cancelled() -> None:
    """Raise an `HTTPException` with status 503 if the current request is cancelled."""
    _raise_if_resolved(_current_cancellation.get())


def bind_cancellation_check() -> Callable[[], None]:
    """Return `raise_if_cancelled` for the current request, as a function that any thread can call."""
    return partial(_raise_if_resolved, _current_cancellation.get())


async def wait_unless_cancelled(future: asyncio.Future[T], timeout_seconds: float | None = None) -> T:
    """Return the result of `future`. Cancel it and raise on request cancellation or on timeout."""
    futures: list[asyncio.Future[Any]] = [future, _current_cancellation.get()]
    await asyncio.wait(futures, timeout=timeout_seconds, return_when=asyncio.FIRST_COMPLETED)
    if future.cancel():
        raise_if_cancelled()
        raise TimeoutError
    return future.result()


def make_mapper_cancellable(map_batches: BatchMapper) -> BatchMapper:
    """Wrap `map_batches` so that, on any thread, no batch starts after the current request is cancelled."""
    check_cancellation = bind_cancellation_check()

    def map_unless_cancelled(function: Callable[[Any], Any], batches: Iterable[Any]) -> Iterable[Any]:
        def process_batch(batch: Any) -> Any:
            check_cancellation()
            return function(batch)

        check_cancellation()
        return map_batches(process_batch, batches)

    return map_unless_cancelled


def _process_blocks_inline(
    process_block: Callable[[T, BatchMapper], None], blocks: Iterable[T], _thread_count: int
) -> Iterator[T]:
    map_batches = make_mapper_cancellable(map)
    for block in blocks:
        raise_if_cancelled()
        process_block(block, map_batches)
        yield block


def _raise_if_resolved(cancellation: Cancellation) -> None:
    if cancellation.done():
        raise HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, cancellation.result())
