"""Validation of settings against msgspec schemas.

This is separate from reading TOML and parsing enum options, which must not import msgspec.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from treewright.errors import InputError

T = TypeVar("T")


class StrictSection(msgspec.Struct, kw_only=True, forbid_unknown_fields=True):
    """Base class of a TOML table that rejects unknown keys. msgspec does not inherit `kw_only`."""


def convert_settings(
    settings: object,
    schema: type[T],
    *,
    location: object = None,
    dec_hook: Callable[[type, Any], Any] | None = None,
) -> T:
    """Convert parsed TOML to `schema`, or raise `InputError` prefixed with `location`, if it is given."""
    try:
        return msgspec.convert(settings, schema, dec_hook=dec_hook)
    except msgspec.ValidationError as error:
        message = str(error).replace("`$.", "`")  # Remove the JSONPath root from the key.
        raise InputError(message if location is None else f"{location}: {message}") from None
