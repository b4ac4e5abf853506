"""Diagnostics on stderr: the logger, the progress indicator and deduplicated warnings."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Hashable, Iterable, Iterator
from datetime import timedelta
from typing import TypeVar

from treewright.errors import TreewrightWarning

T = TypeVar("T")

logger = logging.getLogger("treewright")

_LOG_INTERVAL_SECONDS = 30
_REFRESH_INTERVAL_SECONDS = 0.1


class _StderrHandler(logging.Handler):
    """Looks up `sys.stderr` for each record, because rich replaces it while a progress bar is displayed."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


def install_stderr_handler() -> None:
    """Write the messages of `logger` at level INFO and above to stderr. Repeated calls have no effect."""
    if not any(isinstance(handler, _StderrHandler) for handler in logger.handlers):
        logger.addHandler(_StderrHandler())
        logger.setLevel(logging.INFO)
        logger.propagate = False  # A library may have installed a root handler, which would repeat each line.


class WarningDeduplicator:
    """Issues at most one `TreewrightWarning` per key."""

    def __init__(self) -> None:
        self._issued_keys: set[Hashable] = set()

    def has_warned(self, key: Hashable) -> bool:
        """Return whether the warning for `key` was issued, so that the caller can skip an expensive check."""
        return key in self._issued_keys

    def warn_once(self, key: Hashable, message: str) -> None:
        """Issue `message` unless a warning for `key` was already issued."""
        if key not in self._issued_keys:
            self._issued_keys.add(key)
            warnings.warn(message, TreewrightWarning, stacklevel=2)


def track_progress(
    items: Iterable[T],
    label: str,
    *,
    total: int | None = None,
    completed_count: int = 0,
    get_size: Callable[[T], int] = lambda _: 1,
    enabled: bool = True,
) -> Iterator[T]:
    """Yield `items` and report progress, counting from `completed_count` by `get_size(item)`.

    With a `total`, `label` names the task: a terminal shows a bar, and otherwise a line is logged
    periodically. Without `total`, `label` is the unit: a terminal shows a counter, and nothing is logged.
    """
    if enabled and sys.stderr.isatty():
        yield from _display_progress(items, label, total, completed_count, get_size)
    elif enabled and total is not None:
        yield from _log_progress(items, label, total, completed_count, get_size)
    else:
        yield from items


def _display_progress(
    items: Iterable[T], label: str, total: int | None, completed_count: int, get_size: Callable[[T], int]
) -> Iterator[T]:
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    counter_columns = (SpinnerColumn(), "{task.completed:,.0f} {task.description}", TimeElapsedColumn())
    columns = counter_columns if total is None else Progress.get_default_columns()
    # auto_refresh would start a thread, which prevents the parser from forking.
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
    ) as progress:
        task_id = progress.add_task(label, total=total, completed=completed_count)
        last_refresh_time = 0.0
        for item in items:
            completed_count += get_size(item)
            yield item
            if (now := time.monotonic()) - last_refresh_time > _REFRESH_INTERVAL_SECONDS:
                progress.update(task_id, completed=completed_count, refresh=True)
                last_refresh_time = now


def _log_progress(
    items: Iterable[T], label: str, total: int, completed_count: int, get_size: Callable[[T], int]
) -> Iterator[T]:
    start_time = last_log_time = time.monotonic()
    initial_count = completed_count
    for item in items:
        completed_count += get_size(item)
        yield item
        if (now := time.monotonic()) - last_log_time > _LOG_INTERVAL_SECONDS:
            seconds_per_step = (now - start_time) / max(completed_count - initial_count, 1)
            remaining_time = timedelta(seconds=round(seconds_per_step * (total - completed_count)))
            logger.info("%s: step %d of %d, %s left", label, completed_count, total, remaining_time)
            last_log_time = now
