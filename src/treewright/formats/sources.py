"""Open input paths: JSONL and CSV files as records, and any other file as one source."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

from treewright.config import parse_enum_option
from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.line_reader import read_text_blocks, split_lines
from treewright.filesystem.text_files import DEFAULT_ENCODING, PathLike, get_display_name, open_text
from treewright.formats.csv_reader import read_csv_records
from treewright.formats.detection import (
    MARKUP_FORMATS,
    RECORD_FORMATS,
    InputFormat,
    InputFormatName,
    detect_format,
)
from treewright.formats.directories import DirectoryFile, expand_directories
from treewright.formats.jsonl_reader import read_jsonl_records
from treewright.formats.records import (
    ID_FIELD_OPTION,
    KEEP_FIELDS_OPTION,
    TEXT_FIELD_OPTION,
    OnError,
    OnErrorName,
    Record,
    RecordFields,
    build_records,
    validate_record,
)
from treewright.formats.sentence_ids import (
    IdRegistry,
    format_duplicate_id_warning,
    get_path_id_stem,
    get_record_id_stem,
)

Paths = PathLike | Iterable[PathLike]


class InputSource(NamedTuple):
    """An input, with its `name` for messages and the `stem` of its generated ids, if any.

    The order of the fields is part of the shard digest and must not change.
    """

    text_blocks: Iterable[str]
    format: InputFormat
    name: str
    stem: str | None = None


def read_records(
    paths: Paths,
    *,
    input: InputFormatName = InputFormat.auto,
    text_field: str | None = None,
    id_field: str | None = None,
    keep_fields: str | Iterable[str] = (),
    on_error: OnErrorName = OnError.stop,
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[Record]:
    """Stream the records of JSONL or CSV files, for `Pipeline.pipe`. The options are those of `parse`."""
    if input in MARKUP_FORMATS:
        raise InputError(f"input is {input}, which is the format of the texts; pass it to Pipeline.pipe")
    fields = RecordFields.from_options(text_field, id_field, keep_fields)
    for item in read_inputs(paths, input, encoding, fields, parse_enum_option(OnError, on_error, "on_error")):
        if isinstance(item, Record):
            yield item
        elif any(block.strip() for block in item.text_blocks):
            raise InputError(f'{item.name} has no JSONL or CSV file extension; set input to "csv" or "jsonl"')


def read_inputs(
    paths: Paths,
    input: str,
    encoding: str,
    fields: RecordFields | None = None,
    on_error: OnError = OnError.stop,
) -> Iterator[InputSource | Record]:
    """Yield the records of each JSONL or CSV file in `paths`, and one `InputSource` for each other file.

    A directory stands for its files. If `input` is a markup format, it also applies to the text of records.
    """
    requested_format = parse_enum_option(InputFormat, input, "input")
    fields = fields or RecordFields()
    if any(fields) and requested_format not in (InputFormat.auto, *RECORD_FORMATS, *MARKUP_FORMATS):
        raise InputError(
            f"{KEEP_FIELDS_OPTION}, {TEXT_FIELD_OPTION} and {ID_FIELD_OPTION} are for JSONL and CSV, "
            f"but the input is {requested_format}"
        )
    stem_counts: Counter[str] = Counter()
    is_markup = requested_format in MARKUP_FORMATS
    for path in expand_directories(
        [paths] if isinstance(paths, str | os.PathLike) else paths, requested_format
    ):
        name = get_display_name(path)
        stem = path.document_id if isinstance(path, DirectoryFile) else get_path_id_stem(path)
        stem_counts[stem] += 1
        unique_stem = stem if stem_counts[stem] == 1 else f"{stem}({stem_counts[stem]})"
        input_format, text_blocks = requested_format, _read_file_blocks(path, encoding)
        if requested_format == InputFormat.auto or is_markup:
            input_format, text_blocks = detect_format(name, text_blocks)
        # CSV cannot be detected from its content, so a field option implies it.
        if input_format in RECORD_FORMATS or any(fields):
            read_raw_records = read_jsonl_records if input_format == InputFormat.jsonl else read_csv_records
            lines = split_lines(text_blocks, name, mark_overlong_lines=True)
            raw_records = read_raw_records(lines, name, fields)
            for record in build_records(raw_records, name, unique_stem, fields):
                if is_markup:
                    record.text_format = requested_format
                yield validate_record(record, on_error)
        else:
            yield InputSource(text_blocks, requested_format if is_markup else input_format, name, unique_stem)


def deduplicate_input_ids(inputs: Iterable[InputSource | Record]) -> Iterator[InputSource | Record]:
    """Rename repeated ids and stems, so that sentence ids are unique: the second `a` becomes `a(2)`.

    A warning is issued for the first duplicate.
    """
    has_warned = False  # WarningDeduplicator is in a module that depends on rich.
    with closing(IdRegistry(get_record_id_stem)) as used_ids:
        for item in inputs:
            has_output = isinstance(item, InputSource) or item.text.strip()
            input_id = str(item.stem if isinstance(item, InputSource) else item.id)
            if not has_output or (unique_id := used_ids.reserve_id(input_id)) == input_id:
                yield item
                continue
            if not has_warned:
                warnings.warn(
                    format_duplicate_id_warning(input_id, unique_id), TreewrightWarning, stacklevel=1
                )
                has_warned = True
            yield (
                item._replace(stem=unique_id)
                if isinstance(item, InputSource)
                else item._replace(id=unique_id)
            )


def _read_file_blocks(path: PathLike, encoding: str) -> Iterator[str]:
    with open_text(path, encoding) as stream:
        yield from read_text_blocks(stream, get_display_name(path))
