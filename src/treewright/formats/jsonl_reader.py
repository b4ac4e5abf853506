"""Read JSON Lines. An invalid line yields a record with an error; a file in another format raises."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from treewright.errors import InputError
from treewright.filesystem.line_reader import OVERLONG_LINE_MESSAGE, OverlongLine
from treewright.formats.records import (
    DEFAULT_ID_FIELD,
    DEFAULT_TEXT_FIELD,
    ID_FIELD_OPTION,
    TEXT_FIELD_OPTION,
    RawRecord,
    RecordFields,
    format_missing_field_error,
)
from treewright.normalization import normalize_nfc

_MISSING = object()  # Distinguishes a missing field from a JSON null.
# Non-strict mode accepts unescaped control characters, such as a tab, inside strings.
_decode_json = json.JSONDecoder(strict=False).decode


def read_jsonl_records(lines: Iterable[str], name: str, fields: RecordFields) -> Iterator[RawRecord]:
    """Yield a raw record for each non-blank line. `name` is used in error messages."""
    is_first_record = True
    for line_number, line in enumerate(lines, 1):
        if isinstance(line, OverlongLine):
            yield RawRecord(line_number, error=OVERLONG_LINE_MESSAGE)
            continue
        line = line.lstrip("\ufeff").strip()  # Concatenated files can have a byte order mark on any line.
        if not line:
            continue
        if is_first_record and (line[0] == "[" or line == "{"):
            jq_filter = "'.[]'" if line[0] == "[" else "."
            raise InputError(
                f"{name}: JSON Lines has one object on each line; convert it with jq -c {jq_filter}"
            )
        is_first_record = False
        yield _parse_line(line, line_number, fields)


def _parse_line(line: str, line_number: int, fields: RecordFields) -> RawRecord:
    try:
        json_object = _decode_json(line)
    except (ValueError, RecursionError) as error:
        return RawRecord(line_number, error=f"not JSON ({str(error).replace('line 1 ', '')})")
    if not isinstance(json_object, dict):
        return RawRecord(line_number, error=f"{line:.40} is not a JSON object")
    text_field, id_field = fields.text or DEFAULT_TEXT_FIELD, fields.id or DEFAULT_ID_FIELD
    record_id, text = _get_field(json_object, id_field), _get_field(json_object, text_field)
    error_message = None
    if text is _MISSING:
        error_message = format_missing_field_error(
            text_field, TEXT_FIELD_OPTION, _iter_field_paths(json_object)
        )
    elif record_id is _MISSING and fields.id:
        error_message = format_missing_field_error(id_field, ID_FIELD_OPTION, _iter_field_paths(json_object))
    kept_values = {
        name: value for name in fields.kept if (value := _get_field(json_object, name)) is not _MISSING
    }
    return RawRecord(
        line_number, None if record_id is _MISSING else record_id, text, error_message, kept_values
    )


def _get_field(json_object: dict[str, Any], field_path: str) -> object:
    """Look up `field_path`, such as `review.body`, as a literal key or else as a path of nested keys."""
    if field_path in json_object:
        return json_object[field_path]
    node: Any = json_object
    for key in field_path.split("."):
        if not isinstance(node, dict):
            return _MISSING
        nfc_matches = (value for name, value in node.items() if normalize_nfc(name) == normalize_nfc(key))
        node = node[key] if key in node else next(nfc_matches, _MISSING)
    return node


def _iter_field_paths(json_object: dict[str, Any]) -> Iterator[str]:
    for key, value in json_object.items():
        if value and isinstance(value, dict):
            yield from (f"{key}.{nested_key}" for nested_key in value)
        else:
            yield key
