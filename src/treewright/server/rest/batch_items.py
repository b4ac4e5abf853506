"""Convert the items of a `/parse/batch` request to records."""

from typing import Any

from treewright.formats.detection import InputFormat
from treewright.formats.records import (
    DEFAULT_ID_FIELD,
    DEFAULT_TEXT_FIELD,
    Record,
    convert_to_records,
    find_kept_field_error,
    is_valid_record_id,
    validate_record,
)
from treewright.server.rest.schemas import BatchRequest


def build_batch_records(request: BatchRequest) -> list[Record]:
    """Return a record for each item, with its `error` set if it is invalid and `on_error` is `record`."""
    items = (
        validate_record(_convert_object(item, item_number, request.keep_fields), request.on_error)
        if isinstance(item, dict)
        else item
        for item_number, item in enumerate(request.texts, 1)
    )
    allow_phrases = request.input == InputFormat.tokens
    return [record for record, _ in convert_to_records(items, request.on_error, allow_phrases=allow_phrases)]


def _convert_object(item: dict[str, Any], item_number: int, field_names: list[str]) -> Record:
    record_id, fields = item.get(DEFAULT_ID_FIELD), {name: item.get(name) for name in field_names}
    if record_id is not None and not is_valid_record_id(record_id):
        return Record(
            None, "", f"text {item_number}: its id is {record_id!r:.60}; it must be a string or a number"
        )
    if error := find_kept_field_error(fields):
        return Record(record_id, "", f"text {item_number}: {error}")
    if DEFAULT_TEXT_FIELD not in item:
        return Record(
            record_id, "", f"text {item_number} is an object without the field 'text'", fields=fields
        )
    return Record(record_id, item[DEFAULT_TEXT_FIELD], fields=fields)
