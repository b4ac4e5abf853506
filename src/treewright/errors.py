"""Exception and warning classes. A message states the location, the invalid value and a suggested fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")


class TreewrightError(Exception):
    """Base class of all errors that the user can correct."""


class InputError(TreewrightError, ValueError):
    """An invalid file, text or option."""


class HintError(InputError):
    """Hints or given arcs that no tree can satisfy.

    The message is `location: reason; suggestion`. The parts are also attributes, so that an interface can
    format them differently. `location` and `suggestion` may be None.
    """

    def __init__(self, reason: str, *, location: str | None = None, suggestion: str | None = None) -> None:
        message = f"{location}: {reason}" if location else reason
        super().__init__(f"{message}; {suggestion}" if suggestion else message)
        self.location = location
        self.reason = reason
        self.suggestion = suggestion


class ModelError(TreewrightError):
    """A model directory that is missing, corrupt or from a newer release."""


class MissingExtraError(TreewrightError, ImportError):
    """An optional dependency that is not installed."""


class TreewrightWarning(UserWarning):
    """The operation completed, but its result may be unexpected."""


@contextmanager
def defer_input_error(
    items: Iterable[T], error_type: type[TreewrightError] = TreewrightError
) -> Iterator[Iterator[T]]:
    """Provide an iterator over `items` that stops at an `error_type`, and raise that error after the block.

    The block can then flush its buffered results, so that the preceding valid items have output.
    """
    deferred_errors: list[TreewrightError] = []

    def iter_valid_items() -> Iterator[T]:
        try:
            for item in items:  # noqa: UP028 (`yield from` would close the caller's generator)
                yield item
        except error_type as error:
            deferred_errors.append(error)

    yield iter_valid_items()
    if deferred_errors:
        raise deferred_errors.pop()
