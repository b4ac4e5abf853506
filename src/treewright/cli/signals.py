"""Exit on a signal by unwinding the stack, so that temporary files are removed."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from treewright.concurrency.exit_signals import EXIT_SIGNALS

_SIGNAL_EXIT_STATUS_BASE = 128


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Exit with status 128 + N, and without a traceback, if the block receives SIGINT, SIGTERM or SIGHUP."""
    exit_status = None

    def raise_exit(signal_number: int, _frame: object) -> NoReturn:
        nonlocal exit_status
        exit_status = _SIGNAL_EXIT_STATUS_BASE + signal_number
        raise KeyboardInterrupt if signal_number == signal.SIGINT else SystemExit(exit_status)

    for signal_number in EXIT_SIGNALS:
        if signal.getsignal(signal_number) != signal.SIG_IGN:  # nohup ignores SIGHUP.
            signal.signal(signal_number, raise_exit)
    try:
        yield
    except (Exception, KeyboardInterrupt):
        # An extension module that is interrupted while it initializes raises ImportError instead.
        if exit_status is None:
            raise
        sys.exit(exit_status)
