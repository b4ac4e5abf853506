"""Read and merge TOML settings, and parse enum options. Standard library only."""

import re
import tomllib
from enum import StrEnum
from pathlib import Path
from typing import Any, TypeVar

from treewright.errors import InputError
from treewright.filesystem.text_files import open_text
from treewright.normalization import normalize_nfc

_MAX_NESTING_DEPTH = 100
_MAX_EXCERPT_CHARACTERS = 80

EnumT = TypeVar("EnumT", bound=StrEnum)


def parse_enum_option(enum_type: type[EnumT], value: str, option_name: str) -> EnumT:
    """Return the member of `enum_type` with `value`, or raise `InputError` that lists the valid values."""
    try:
        return enum_type(value)
    except ValueError:
        raise InputError(f"{option_name} is {value!r}; it must be one of {', '.join(enum_type)}") from None


def read_toml(path: Path, *, normalize: bool = True) -> dict[str, Any]:
    """Read a TOML file.

    With `normalize`, strings are converted to NFC so that they match parsed text. Disable it for a file that
    contains paths, which must not be changed.
    """
    with open_text(path, None) as stream:
        text = stream.read()
    depth_error = InputError(
        f"{path}: arrays or tables are nested more than {_MAX_NESTING_DEPTH} levels deep"
    )
    try:
        settings = tomllib.loads(normalize_nfc(text) if normalize else text)
    except RecursionError:
        raise depth_error from None
    except ValueError as error:
        raise InputError(f"{path}: not valid TOML: {_format_syntax_error(error, text)}") from None
    if _exceeds_max_depth(settings):
        raise depth_error
    return settings


def merge_settings(defaults: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Return `defaults` updated with `overrides`. Tables are merged recursively, and None is ignored."""
    settings = dict(defaults)
    for key, value in overrides.items():
        if isinstance(value, dict) and isinstance(defaults.get(key, {}), dict):
            settings[key] = merge_settings(defaults.get(key, {}), value)
        elif value is not None:
            settings[key] = value
    return settings


def _format_syntax_error(error: ValueError, text: str) -> str:
    """Append the `repr` of the invalid line, which reveals invisible characters such as a no-break space."""
    match = re.search(r"\(at line (\d+), column \d+\)$", str(error))
    if match is None:
        return str(error)
    line = text.split("\n")[int(match[1]) - 1]
    return f"{error}: {line[:_MAX_EXCERPT_CHARACTERS]!r}"


def _exceeds_max_depth(settings: dict[str, Any]) -> bool:
    containers: list[Any] = [settings]
    for _ in range(_MAX_NESTING_DEPTH):
        containers = [
            value
            for container in containers
            for value in (container.values() if isinstance(container, dict) else container)
            if isinstance(value, dict | list)
        ]
    return bool(containers)
