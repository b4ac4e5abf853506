"""Garbage collector thresholds for code that allocates millions of objects without reference cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RAISED_THRESHOLDS = (100_000, 50, 100)


@contextmanager
def reduce_gc_frequency() -> Iterator[None]:
    """Raise the thresholds of the cyclic garbage collector for the duration of the block."""
    previous_thresholds = gc.get_threshold()
    if previous_thresholds == _RAISED_THRESHOLDS:  # An overlapping call, in any thread, restores them.
        yield
        return
    gc.set_threshold(*_RAISED_THRESHOLDS)
    try:
        yield
    finally:
        gc.set_threshold(*previous_thresholds)
