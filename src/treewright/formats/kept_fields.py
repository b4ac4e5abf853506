"""The fields of a record that are copied to the output."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from treewright.document.sentence import Document
from treewright.formats.records import is_null
from treewright.normalization import normalize_whitespace

FIELD_PREFIX = "meta::"
"""The prefix of a field whose name is reserved in the output."""

_RESERVED_KEY_PATTERN = re.compile(r"(text|status|lang)$|sent_id|newdoc|newpar|global\.|$")


def format_field_value(value: Any) -> str | None:
    """Return a string unchanged, a null as None, and any other JSON value in JSON syntax."""
    if is_null(value):
        return None
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def format_field_cells(fields: Mapping[str, Any], field_names: Iterable[str]) -> list[str | None]:
    """Return a table cell for each of `field_names`."""
    return [format_field_value(fields.get(name)) for name in field_names]


def append_user_columns(header: list[str], user_names: Iterable[str]) -> list[str]:
    """Append `user_names` to `header`, and return it. A name that is already in use gets `FIELD_PREFIX`."""
    for name in user_names:
        while name in header:
            name = FIELD_PREFIX + name
        header.append(name)
    return header


def add_field_comments(document: Document) -> None:
    """Add `# name = value` to every sentence of `document`, for each of its fields that has a value.

    `SourceInfo.fields` receives the original values, because a comment is one line of text.
    """
    comments = _format_field_comments(document.fields)
    for sentence in document:
        sentence.comments += comments
        sentence.source_info.fields = document.fields or None


def _format_field_comments(fields: Mapping[str, Any]) -> list[str]:
    comments = []
    for name, value in fields.items():
        key = normalize_whitespace(name).replace("=", "_")
        prefix = FIELD_PREFIX if _RESERVED_KEY_PATTERN.match(key) else ""
        if text := normalize_whitespace(format_field_value(value) or ""):
            comments.append(f"# {prefix}{key} = {text}")
    return comments
