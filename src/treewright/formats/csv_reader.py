"""Read CSV and TSV. An invalid row yields a record with an error, unless it could affect other rows."""

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice, tee, zip_longest
from typing import NamedTuple

from treewright.errors import InputError
from treewright.filesystem.line_reader import MAX_LINE_CHARACTERS, OVERLONG_LINE_MESSAGE, OverlongLine
from treewright.formats.records import (
    DEFAULT_ID_FIELD,
    DEFAULT_TEXT_FIELD,
    ID_FIELD_OPTION,
    KEEP_FIELDS_OPTION,
    TEXT_FIELD_OPTION,
    RawRecord,
    RecordFields,
    format_missing_field_error,
)
from treewright.normalization import normalize_whitespace

_DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 10
_MAX_HEADER_LINES = 1000

_NumberedLines = Iterator[tuple[int, str]]


class _Header(NamedTuple):
    """The header row, and the dialect that was detected from it."""

    column_names: list[str]
    delimiter: str
    has_space_after_delimiter: bool
    line_count: int
    group_row: list[str]
    """The first row of a two-row header, or an empty list."""


def read_csv_records(lines: Iterable[str], name: str, fields: RecordFields) -> Iterator[RawRecord]:
    """Yield a raw record for each row, skipping blank rows and repeated headers. `name` is used in errors."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    header, numbered_lines = _read_header(enumerate(lines, 1), name, fields.text or DEFAULT_TEXT_FIELD)
    if header is None:
        return
    text_index, id_index = _resolve_columns(header.column_names, name, fields)
    kept_indices = {
        key: _require_column(header.column_names, name, key, KEEP_FIELDS_OPTION) for key in fields.kept
    }
    column_count = len(header.column_names)
    header_rows = [header.group_row, header.column_names]
    for row_index, (line_number, cells, error) in enumerate(_split_rows(numbered_lines, name, header)):
        if row_index == 0 and not error and _is_subheader(cells, header, [text_index, id_index]):
            header_rows.append(cells)
        is_blank = not cells or (column_count > 1 and not "".join(cells).strip())
        if not error and (is_blank or (column_count > 1 and cells in header_rows)):
            continue
        if len(cells) <= max(text_index, id_index or 0) or any(cells[column_count:]):
            error = error or (
                f"the row has {len(cells)} cells, but the header has {column_count}; "
                f"put a text that contains {header.delimiter!r} or a line break in double quotes"
            )
        record_id = cells[id_index].strip() if id_index is not None and id_index < len(cells) else None
        # The cells of an invalid row may be under the wrong columns.
        kept_values = {
            key: cells[index] if index < len(cells) and not error else None
            for key, index in kept_indices.items()
        }
        yield RawRecord(line_number, record_id, None if error else cells[text_index], error, kept_values)


def read_csv_table(
    lines: Iterable[str], name: str, required_column: str
) -> tuple[list[str], Iterator[tuple[int, list[str], str | None]]]:
    """Return the header, and the first line number, the cells and the quoting error of each row."""
    header, numbered_lines = _read_header(enumerate(lines, 1), name, required_column)
    if header is None:
        return [], iter(())
    if len(header.column_names) == 1:  # A list with one item per line need not quote its commas.
        header = header._replace(delimiter="\t")
    return header.column_names, _split_rows(numbered_lines, name, header)


def _is_subheader(cells: list[str], header: _Header, field_indices: list[int | None]) -> bool:
    """Return whether `cells` names the columns under a merged header cell, and is empty under the fields."""
    has_field_value = any(cell.strip() for index, cell in enumerate(cells) if index in field_indices)
    is_aligned = len(cells) == len(header.column_names)
    return is_aligned and not has_field_value and _is_group_row(header.column_names, cells)


def _resolve_columns(column_names: list[str], name: str, fields: RecordFields) -> tuple[int, int | None]:
    """Return the index of the text column, and the index of the id column or None."""
    text_index = _require_column(column_names, name, fields.text or DEFAULT_TEXT_FIELD, TEXT_FIELD_OPTION)
    if not fields.id and not _find_columns(column_names, DEFAULT_ID_FIELD):
        return text_index, None
    return text_index, _require_column(column_names, name, fields.id or DEFAULT_ID_FIELD, ID_FIELD_OPTION)


def _require_column(column_names: list[str], name: str, field_name: str, option_name: str) -> int:
    """Return the index of the only column that matches `field_name`, which `option_name` selects."""
    indices = _find_columns(column_names, field_name)
    if len(indices) > 1:
        raise InputError(f"{name}: two columns are named {column_names[indices[0]]!r}; rename one")
    if not indices:
        raise InputError(f"{name}: {format_missing_field_error(field_name, option_name, column_names)}")
    return indices[0]


def _find_columns(column_names: list[str], field_name: str) -> list[int]:
    """Return the indices of exact matches, or else of matches that ignore spacing, case and normalization."""
    if exact_indices := [index for index, name in enumerate(column_names) if name == field_name]:
        return exact_indices
    key = normalize_whitespace(field_name).casefold()
    return [index for index, name in enumerate(column_names) if normalize_whitespace(name).casefold() == key]


def _read_header(lines: _NumberedLines, name: str, text_field: str) -> tuple[_Header | None, _NumberedLines]:
    """Return the first row that has `text_field`, or None if the file is empty, and the lines after it.

    Only title rows, and a row that groups the columns, may precede it.
    """
    title_rows: list[list[str]] = []
    group_row: list[str] = []
    while numbered_line := next(lines, None):
        line = _require_complete_line(numbered_line[1], name, numbered_line[0])
        lines, *lookaheads = tee(lines, len(_DELIMITERS) + 1)
        candidates = [
            _parse_header_candidate(line, lookahead, delimiter)
            for delimiter, lookahead in zip(_DELIMITERS, lookaheads, strict=True)
        ]
        matches = [item for item in candidates if _find_columns(item.column_names, text_field)]
        header = matches[0] if matches else max(candidates, key=lambda item: len(item.column_names))
        deque(islice(lines, header.line_count - 1), maxlen=0)
        if matches and (not group_row or _is_group_row(group_row, header.column_names)):
            return header._replace(group_row=group_row), lines
        if not (nonblank_cells := [cell for cell in header.column_names if cell.strip()]):
            continue
        if group_row and not _is_group_row(group_row, header.column_names):
            break
        title_rows.append(nonblank_cells)
        if len(nonblank_cells) > 1 and not line.startswith("#"):
            group_row = header.column_names
        if len(title_rows) > MAX_TITLE_ROWS:
            break
    if title_rows:
        widest_row = max(title_rows, key=len)
        raise InputError(f"{name}: {format_missing_field_error(text_field, TEXT_FIELD_OPTION, widest_row)}")
    return None, lines


def _parse_header_candidate(line: str, next_lines: _NumberedLines, delimiter: str) -> _Header:
    """Parse the row that starts with `line`. It includes further lines only if its quoting is valid."""
    row_lines = chain([line], (next_line for _, next_line in islice(next_lines, _MAX_HEADER_LINES)))
    reader = csv.reader(row_lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells, line_count = next(reader), reader.line_num
    except csv.Error:
        cells, line_count = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)), 1
    has_space_after_delimiter = 0 < line.count(f"{delimiter} ") == line.count(delimiter)
    return _Header(cells, delimiter, has_space_after_delimiter, line_count, [])


def _is_group_row(upper_cells: list[str], lower_cells: list[str]) -> bool:
    """Return whether two rows are a header in which the cells of the upper row span several columns.

    A spreadsheet exports a merged cell as its value followed by empty cells, and pandas repeats the value.
    """
    if not lower_cells or lower_cells[0].strip().isdigit():  # A row number starts a record.
        return False
    group_names = [cell for cell in upper_cells if cell.strip()]
    return len(set(group_names)) < len(group_names) or any(
        lower.strip() and not upper.strip()
        for upper, lower in zip_longest(upper_cells, lower_cells, fillvalue="")
    )


def _require_complete_line(line: str, name: str, line_number: int) -> str:
    if isinstance(line, OverlongLine):
        raise InputError(f"{name}:{line_number}: {OVERLONG_LINE_MESSAGE}")
    return line


def _split_rows(
    lines: _NumberedLines, name: str, header: _Header
) -> Iterator[tuple[int, list[str], str | None]]:
    """Yield the first line number, the cells and the quoting error, if any, of each row."""
    column_names, delimiter, has_space_after_delimiter, *_ = header
    next_lines = (_require_complete_line(line, name, line_number) for line_number, line in lines)
    for line_number, line in lines:
        if isinstance(line, OverlongLine):
            if line:  # Its open quote may include the following rows.
                raise InputError(f"{name}:{line_number}: {OVERLONG_LINE_MESSAGE}")
            yield line_number, [], OVERLONG_LINE_MESSAGE
            continue
        is_plain = '"' not in line and not has_space_after_delimiter
        if is_plain and (unquoted_row := line.lstrip("\ufeff").rstrip("\r\n")):  # Fast path.
            yield line_number, unquoted_row.split(delimiter), None
            continue
        reader_lines, row_lines = tee(chain([line.lstrip("\ufeff")], next_lines))
        reader = csv.reader(
            reader_lines, delimiter=delimiter, skipinitialspace=has_space_after_delimiter, strict=True
        )
        try:
            cells = next(reader)
        except csv.Error as error:
            if "limit" in str(error):
                raise InputError(
                    f"{name}:{line_number}: a cell has over {MAX_LINE_CHARACTERS:,} characters; "
                    "check for an unclosed quote"
                ) from None
            message = 'a quoted cell is not closed properly; write a " within it as ""'
            if reader.line_num > 1:  # The cell may include the following records.
                raise InputError(f"{name}:{line_number}: {message}") from None
            # Tab-separated files often use no quoting, so a quote is literal there.
            yield line_number, line.rstrip("\r\n").split(delimiter), None if delimiter == "\t" else message
            continue
        if reader.line_num > 1 and delimiter == "\t" and len(column_names) > 1:
            tab_counts = {
                row_line.count("\t") for row_line in islice(row_lines, reader.line_num) if row_line.strip()
            }
            if tab_counts == {len(column_names) - 1}:
                raise InputError(
                    f"{name}:{line_number}: a quote opens a cell that would include the following rows; "
                    'put the cell in quotes, and write each " within it as ""'
                )
        yield line_number, cells, None
