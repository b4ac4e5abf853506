"""Keep NumPy's matrix products on the calling thread, so that `threads` bounds the cores in use."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController


class _SharedLimit:
    """The limit applies to the whole process, so the first block sets it and the last one removes it."""

    lock = Lock()
    block_count = 0
    limiter: Any = None


@contextmanager
def limit_blas_threads() -> Iterator[None]:
    """Limit BLAS to one thread while any thread is inside this block. NumPy must already be imported."""
    with _SharedLimit.lock:
        if _SharedLimit.block_count == 0:
            _SharedLimit.limiter = _get_blas_controller().limit(limits=1)
        _SharedLimit.block_count += 1
    try:
        yield
    finally:
        with _SharedLimit.lock:
            _SharedLimit.block_count -= 1
            if _SharedLimit.block_count == 0:
                _SharedLimit.limiter.restore_original_limits()


@cache
def _get_blas_controller() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
