"""Text and Markdown tables, and formatting of the numbers in them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from treewright.render.terminal_tree import escape_cells

MISSING_CELL = "-"

_COLUMN_SEPARATOR = "  "
_MIN_DISPLAYED_P_VALUE = 0.001


class Table(NamedTuple):
    """A table of strings. The first `label_column_count` columns are left-aligned, the others right-aligned.

    Every format appends `note` after the rows, escapes their control characters, and has no trailing
    newline.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    label_column_count: int = 1

    def format_text(self) -> str:
        """Format as plain text, with each column as wide as its longest cell."""
        rows = self._pad_cells(self._compute_column_widths())
        return self._join_lines([_COLUMN_SEPARATOR.join(cells).rstrip() for cells in rows], "\n")

    def format_fixed_width(self, widths: Sequence[int]) -> str:
        """Format as plain text with the column `widths`. A longer cell shifts only the rest of its row."""
        return self._join_lines([_COLUMN_SEPARATOR.join(cells) for cells in self._pad_cells(widths)], "\n")

    def format_markdown(self) -> str:
        """Format as Markdown with aligned columns, escaping any markup in the cells."""
        header, *rows = ([_escape_markdown(cell) for cell in cells] for cells in (self.header, *self.rows))
        escaped_table = self._replace(header=header, rows=rows)
        lines = list(
            map(_format_markdown_row, escaped_table._pad_cells(escaped_table._compute_column_widths()))
        )
        numeric_column_count = len(header) - self.label_column_count
        lines.insert(1, "|" + "---|" * self.label_column_count + "--:|" * numeric_column_count)
        return self._join_lines(lines, "\n\n")

    def format_compact_markdown(self) -> str:
        """Format as Markdown without alignment or escaping, so that cells can contain links."""
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        return self._join_lines(list(map(_format_markdown_row, rows)), "\n\n")

    def _compute_column_widths(self) -> list[int]:
        return [max(map(len, column)) for column in zip(self.header, *self.rows, strict=True)]

    def _pad_cells(self, widths: Sequence[int]) -> list[list[str]]:
        """Return the header and the rows, with each cell padded to the width of its column."""
        return [
            [
                cell.ljust(width) if column_index < self.label_column_count else cell.rjust(width)
                for column_index, (cell, width) in enumerate(zip(cells, widths, strict=True))
            ]
            for cells in (self.header, *self.rows)
        ]

    def _join_lines(self, lines: list[str], note_separator: str) -> str:
        return note_separator.join(filter(None, ["\n".join(escape_cells(lines)), self.note]))


def format_mean(scores: Sequence[float]) -> str:
    """Format the mean of `scores`, with the standard deviation if there is more than one score."""
    from statistics import fmean, stdev  # Deferred, because most users of `Table` do not need it.

    if not scores:
        return MISSING_CELL
    return f"{fmean(scores):.2f}" + (f" ± {stdev(scores):.2f}" if len(scores) > 1 else "")


def format_difference(difference: float) -> str:
    """Format `difference` with an explicit sign. A value that rounds to zero is "+0.00"."""
    return f"{difference:+z.2f}"


def format_p_value(p_value: float | None) -> str:
    """Format `p_value` with three decimals, or as an upper bound if it is smaller than that."""
    if p_value is None:
        return MISSING_CELL
    return f"<{_MIN_DISPLAYED_P_VALUE}" if p_value < _MIN_DISPLAYED_P_VALUE else f"{p_value:.3f}"


def _format_markdown_row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _escape_markdown(text: str) -> str:
    """Escape markup and collapse whitespace. Values such as <0.001 are not markup, and are unchanged."""
    return re.sub(r"[\\|*`\[]|<(?=[^\d\s])|&(?=\S)|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
