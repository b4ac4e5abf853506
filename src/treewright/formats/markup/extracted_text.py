"""Plain text that is assembled from ranges of a source, and the map back to that source."""

import re
from bisect import bisect_right
from typing import NamedTuple

from treewright.document.sentence import Span

_BLOCK_SEPARATOR = "\n\n"
# HTML collapses only ASCII whitespace. A run extends over single spaces, which need no replacement.
_RUN_PATTERN = re.compile(r"[^ \t\n\r\f\0]++(?: [^ \t\n\r\f\0]++)*+")


class _Run(NamedTuple):
    """A text, and the range of the source that it stands for."""

    text: str
    source_start: int
    source_end: int
    is_verbatim: bool
    """If false, as in a character reference, every character maps to the entire range."""


class ExtractedText(NamedTuple):
    """The text of a document, in which a blank line separates the blocks."""

    text: str
    runs: list[_Run]
    run_offsets: list[int]
    """The start of each run in `text`."""

    def map_span(self, span: Span) -> Span:
        """Return the range of the source from the first to the last character of the non-empty `span`."""
        return self._map_character(span[0])[0], self._map_character(span[1] - 1)[1]

    def _map_character(self, offset: int) -> Span:
        index = bisect_right(self.run_offsets, offset) - 1
        _, source_start, source_end, is_verbatim = self.runs[index]
        if not is_verbatim:
            return source_start, source_end
        source_offset = source_start + offset - self.run_offsets[index]
        return source_offset, source_offset + 1


class TextBuilder:
    """Collects the text of a source in document order, and collapses its whitespace as a browser does."""

    def __init__(self) -> None:
        self._fragments: list[str] = []
        self._runs: list[_Run] = []
        self._run_offsets: list[int] = []
        self._length = 0
        self._block_runs: list[tuple[str, _Run]] = []  # Each run has the separator that precedes it.
        self._block_has_prose = False
        self._separator = ""

    def add_text(self, text: str, source_start: int, *, is_code: bool = False) -> None:
        """Append `text`, which occurs verbatim in the source at `source_start`."""
        end = 0
        for match in _RUN_PATTERN.finditer(text):
            if match.start() > end:
                self.add_space()
            end = match.end()
            self._add_run(_Run(match[0], source_start + match.start(), source_start + end, True), is_code)
        if end < len(text):
            self.add_space()

    def add_decoded_text(self, text: str, source_span: Span, *, is_code: bool = False) -> None:
        """Append the value of the character reference at `source_span`."""
        if _RUN_PATTERN.search(text):
            self._add_run(_Run(text, *source_span, False), is_code)
        elif text:
            self.add_space()

    def add_space(self) -> None:
        """Separate the next text from the previous one, unless whitespace already does."""
        self._separator = self._separator or " "

    def add_line_break(self) -> None:
        """Start a new line. Two consecutive line breaks end the block."""
        if self._separator == "\n":
            self.end_block()
        else:
            self._separator = "\n"

    def end_block(self) -> None:
        """End the current block. It is discarded if it has only code and whitespace."""
        if self._block_has_prose:
            for separator, run in self._block_runs:
                self._fragments += (separator, run.text)
                self._runs.append(run)
                self._run_offsets.append(self._length + len(separator))
                self._length += len(separator) + len(run.text)
        self._block_runs, self._block_has_prose, self._separator = [], False, ""

    def build_text(self) -> ExtractedText:
        """End the last block, and return the result."""
        self.end_block()
        return ExtractedText("".join([*self._fragments, "\n"]), self._runs, self._run_offsets)

    def _add_run(self, run: _Run, is_code: bool) -> None:
        if not self._block_runs:
            self._separator = _BLOCK_SEPARATOR if self._runs else ""
        self._block_runs.append((self._separator, run))
        self._separator = ""
        self._block_has_prose |= not (is_code or run.text.isspace())
