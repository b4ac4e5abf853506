"""Records: short documents with ids, built from the rows of a file or from Python values."""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from treewright.errors import InputError, TreewrightWarning
from treewright.formats.detection import InputFormat
from treewright.formats.token_lists import PretokenizedText

RecordId = str | int | float

DEFAULT_TEXT_FIELD = "text"
DEFAULT_ID_FIELD = "id"
# The names of the field options in error messages.
TEXT_FIELD_OPTION = "text_field (--text-field)"
ID_FIELD_OPTION = "id_field (--id-field)"
KEEP_FIELDS_OPTION = "keep_fields (--keep-field)"

_SURROGATE_PATTERN = re.compile(r"[\ud800-\udfff]")
_MAX_LISTED_FIELDS = 30
_MAX_FIELD_DEPTH = 100
_NO_FIELDS: Mapping[str, Any] = MappingProxyType({})


class OnError(StrEnum):
    """Whether an invalid record raises an error, or is yielded with its `error` set."""

    stop = "stop"
    record = "record"


OnErrorName = OnError | Literal["stop", "record"]


class _RecordTuple(NamedTuple):
    id: RecordId | None
    text: str
    error: str | None = None


class Record(_RecordTuple):
    """A text and its id. An invalid record has an `error` and an empty text.

    `fields` are copied to the output. They are not an item of the tuple, which unpacks to three values.
    """

    fields: Mapping[str, Any] = _NO_FIELDS
    text_format = InputFormat.text
    """The format that `read_inputs` declares to `Pipeline.parse_inputs`."""

    def __new__(
        cls,
        id: RecordId | None,
        text: str,
        error: str | None = None,
        *,
        fields: Mapping[str, Any] | None = None,
    ) -> "Record":
        """Create a record with a copy of `fields`."""
        record = super().__new__(cls, id, text, error)
        if fields:
            record.fields = dict(fields)
        return record

    def _replace(self, **overrides: Any) -> "Record":
        record = Record(**{**self._asdict(), "fields": self.fields, **overrides})
        record.text_format = self.text_format
        return record


class RecordFields(NamedTuple):
    """The names of the text and id fields, or None for the defaults. An explicit id field is required."""

    text: str | None = None
    id: str | None = None
    kept: tuple[str, ...] = ()
    """The names of the fields to copy to the output."""

    @classmethod
    def from_options(
        cls, text_field: str | None, id_field: str | None, keep_fields: str | Iterable[str] | None
    ) -> "RecordFields":
        """Return the fields for the options of these names. A repeated kept field counts once."""
        kept_names = [keep_fields] if isinstance(keep_fields, str) else keep_fields or ()
        return cls(text_field, id_field, tuple(dict.fromkeys(kept_names)))


class RawRecord(NamedTuple):
    """The unvalidated values of one row of a file, or the reason why the row could not be read."""

    line_number: int
    id: object = None
    text: object = None
    error: str | None = None
    kept_values: Mapping[str, Any] = _NO_FIELDS
    """The values of the kept fields that the row has."""


def make_record(record_id: RecordId | None, text: object, text_name: str) -> Record:
    """Return a record, with an error that starts with `text_name` unless `text` is null or valid Unicode."""
    if not isinstance(text, str):
        if is_null(text):
            return Record(record_id, "")
        return Record(record_id, "", f"{text_name} is of type {type(text).__name__}, not a string")
    if not text.isascii() and (match := _SURROGATE_PATTERN.search(text)):
        reason = f"has an unpaired surrogate at offset {match.start()}; it is not valid Unicode"
        return Record(record_id, "", f"{text_name} {reason}")
    return Record(record_id, text if isinstance(text, PretokenizedText) else str(text))


def is_null(value: object) -> bool:
    """Return whether `value` is None or a missing value of pandas (NaN or NA)."""
    return (
        value is None or (isinstance(value, float) and math.isnan(value)) or type(value).__name__ == "NAType"
    )


def is_valid_record_id(value: object) -> bool:
    """Return whether `value` is a non-blank Unicode string, an integer or a finite float."""
    if isinstance(value, str):
        return bool(value.strip()) and not _SURROGATE_PATTERN.search(value)
    return type(value) is int or (type(value) is float and math.isfinite(value))


def format_missing_field_error(field_name: str, option_name: str, available_fields: Iterable[str]) -> str:
    """Return the error message for a missing field, which the option `option_name` selects."""
    names = list(map(repr, available_fields))
    if len(names) > _MAX_LISTED_FIELDS:
        names[_MAX_LISTED_FIELDS:] = ["…"]
    return f"no field {field_name!r}; available fields: {', '.join(names) or 'none'}; set {option_name}"


def find_kept_field_error(values: Mapping[str, object]) -> str | None:
    """Return the reason why one of the JSON `values` cannot be written, or None."""
    for name, value in values.items():
        if not _is_serializable(value):
            return f"its field {name!r} has an unpaired surrogate, or over {_MAX_FIELD_DEPTH} nested levels"
    return None


def validate_record(record: Record, on_error: OnError) -> Record:
    """Return `record`, or raise its error as `InputError` if `on_error` is `stop`."""
    if record.error and on_error == OnError.stop:
        raise InputError(record.error)
    return record


def build_records(
    raw_records: Iterable[RawRecord], name: str, stem: str, fields: RecordFields
) -> Iterator[Record]:
    """Convert the rows of the file `name`. A record without an id gets `stem` and its 1-based number.

    If every text is empty, a warning is issued after the last record.
    """
    record_number, has_content = 0, False
    absent_names = set(fields.kept)
    for record_number, (line_number, given_id, text, error, kept_values) in enumerate(raw_records, 1):
        record_id: Any = given_id
        if not is_valid_record_id(given_id):
            record_id = f"{stem}-{record_number}"
            if fields.id or not (is_null(given_id) or given_id == ""):
                error = error or f"its id is {given_id!r:.60}; it must be a string or a number"
        if kept_values:
            absent_names.difference_update(kept_values)
            if field_error := find_kept_field_error(kept_values):
                error, kept_values = error or field_error, _NO_FIELDS
        location = f"{name}:{line_number}: record {record_id}"
        if error:
            record = Record(record_id, "", f"{location}: {error}")
        else:
            record = make_record(record_id, text, f"{location}: its text")
        has_content = has_content or bool(record.error or record.text.strip())
        if fields.kept:
            record.fields = {key: kept_values.get(key) for key in fields.kept}
        yield record
    if record_number and absent_names:
        message = f"{name}: no record has the field {min(absent_names)!r}; check {KEEP_FIELDS_OPTION}"
        warnings.warn(message, TreewrightWarning, stacklevel=1)
    if record_number and not has_content:
        warnings.warn(
            f"{name}: the field {fields.text or DEFAULT_TEXT_FIELD!r} is empty in every record; "
            f"if the text is in another field, set {TEXT_FIELD_OPTION}",
            TreewrightWarning,
            stacklevel=1,
        )


def convert_to_records(
    items: Iterable[Any], on_error: OnError, *, allow_phrases: bool = False
) -> Iterator[tuple[Record, tuple[Any, ...]]]:
    """Convert the input of `Pipeline.pipe` to records.

    Each record is paired with `(context,)` if its item was a `(text, context)` pair, and otherwise with `()`.
    `allow_phrases` is passed to `PretokenizedText.from_tokens`.
    """
    if isinstance(items, str):
        raise InputError("texts is a string, but pipe requires an iterable; call the pipeline itself")
    if hasattr(items, "columns"):  # Iterating over a data frame yields its column names.
        raise InputError('texts is a table, but pipe requires one column, such as table["text"]')
    for item_number, item in enumerate(items, 1):
        is_pair = isinstance(item, tuple) and len(item) == 2
        text, context = (item[0], (item[1],)) if is_pair else (item, ())
        record = text if isinstance(text, Record) else Record(None, text)
        if not record.error:  # An existing error was already accepted by the `on_error` of its reader.
            text_name = f"text {item_number}" if record.id is None else f"the text of record {record.id}"
            converted = _convert_text(record, text_name, allow_phrases)
            record = validate_record(
                Record(*converted, fields=record.fields) if record.fields else converted, on_error
            )
        yield record, context


def _convert_text(record: Record, text_name: str, allow_phrases: bool) -> Record:
    """Call `make_record` for a text that may also be a list or an array of tokens."""
    text: Any = record.text
    if isinstance(text, list) or getattr(text, "ndim", 0) > 0:
        try:
            text = PretokenizedText.from_tokens(
                text if isinstance(text, list) else text.tolist(), allow_phrases=allow_phrases
            )
        except InputError as error:
            return Record(record.id, "", f"{text_name} {error}")
    return make_record(record.id, text, text_name)


def _is_serializable(value: object, max_depth: int = _MAX_FIELD_DEPTH) -> bool:
    """Return whether a JSON value can be encoded as UTF-8 without exhausting the stack."""
    if isinstance(value, list | dict):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return max_depth > 0 and all(_is_serializable(item, max_depth - 1) for item in items)
    return not (isinstance(value, str) and _SURROGATE_PATTERN.search(value))
