"""CSV that a spreadsheet can open without evaluating any cell as a formula."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence

CsvCell = str | int | float | None

# Spreadsheets skip leading whitespace, and some of them accept the full-width variants of the operators.
_FORMULA_PATTERN = re.compile(r"[\s\x00\ufeff]*[-+=@－＋＝＠]")
_FORMULA_CELL_PATTERN = re.compile(f',"?{_FORMULA_PATTERN.pattern}')
# A signed number, a single operator and a run of hyphens contain no reference and no function call.
_SAFE_VALUE_PATTERN = re.compile(r"[-+][0-9]*(?:[.,][0-9]+)*(?:(?<=[0-9])(?:[eE][-+]?[0-9]+|%))?|-+|.")


class _IdentityWriter:
    """A file-like object that makes `csv.writer.writerow` return the formatted line."""

    def write(self, line: str) -> str:
        return line


def iter_csv_lines(rows: Iterable[Sequence[CsvCell]]) -> Iterator[str]:
    """Yield each of `rows` as a CSV record that ends in a line feed. None is an empty cell."""
    writer = csv.writer(_IdentityWriter())  # With the default terminator, CRLF, both CR and LF are quoted.
    for row in rows:
        line = writer.writerow(row)
        if _FORMULA_CELL_PATTERN.search(f",{line}"):  # Few rows have a cell that may be a formula.
            line = writer.writerow([escape_formula(cell) if isinstance(cell, str) else cell for cell in row])
        yield line.removesuffix("\r\n") + "\n"


def escape_formula(text: str) -> str:
    """Prefix `text` with an apostrophe if a spreadsheet would evaluate it as a formula."""
    is_formula = _FORMULA_PATTERN.match(text) and not _SAFE_VALUE_PATTERN.fullmatch(text)
    return f"'{text}" if is_formula else text
