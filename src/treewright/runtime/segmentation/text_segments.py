"""Split a text stream into segments that are segmented independently: paragraphs, their parts, or lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from enum import Enum, auto
from itertools import chain
from typing import NamedTuple

from treewright.document.sentence import Sentence
from treewright.filesystem.line_reader import split_lines

_MAX_SEGMENT_CHARACTER_COUNT = 20_000  # A longer paragraph is segmented in parts.

_LINE_END = r"(?>\r\n|\r|\n)"
# It starts with a character class instead of `_LINE_END`, because the search for a class is much faster.
_BLANK_LINE = re.compile(rf"[\r\n](?:(?<=\r)\n)?+[^\S\r\n]*+{_LINE_END}\s*+")
_LINE_BREAK_CHARACTER = re.compile(r"[\n-\r\x85\u2028\u2029]")
_LINE_BREAK = re.compile(rf"{_LINE_BREAK_CHARACTER.pattern}\s*+")
_LEADING_WHITESPACE = re.compile(r"\s*+")


class SegmentType(Enum):
    """How a `TextSegment` ends."""

    complete = auto()
    """At the end of a paragraph."""
    partial = auto()
    """Possibly inside a sentence."""
    sentence = auto()
    """The segment is exactly one sentence."""


class TextSegment(NamedTuple):
    """A part of a source. `start` is its character offset there, and `origin` its `file:line`, if known."""

    text: str
    start: int
    segment_type: SegmentType
    starts_paragraph: bool
    origin: str | None = None
    start_column: int = 0
    """The number of characters of its first line that belong to the previous segment."""


SegmentationResult = tuple[list[Sentence], int]
"""The sentences of a segment, and the number of characters that they cover."""


class _ParagraphSplitter:
    """The unconsumed text of a stream, and the state of the current paragraph."""

    def __init__(
        self, separator: re.Pattern[str], segment_text: Callable[[TextSegment], SegmentationResult]
    ) -> None:
        self._separator = separator
        self._segment_text = segment_text
        self._buffer = ""
        self._buffer_start = 0  # the offset of the buffer in the stream
        self._offset = 0  # the first unconsumed character of the buffer
        self._max_length = _MAX_SEGMENT_CHARACTER_COUNT
        self._starts_paragraph = True
        self._column = 0  # of the first unconsumed character

    def append_text(self, text: str) -> None:
        """Discard the consumed text, and append `text` to the buffer."""
        self._buffer = self._buffer[self._offset :] + text
        self._buffer_start += self._offset
        self._offset = 0

    def consume_paragraphs(self, *, is_end_of_stream: bool) -> Iterator[TextSegment | list[Sentence]]:
        """Yield everything in the buffer that later text cannot change."""
        buffer = self._buffer
        while self._offset < len(buffer):
            end = min(self._offset + self._max_length, len(buffer))
            text_start = _LEADING_WHITESPACE.match(buffer, self._offset, end).end()  # type: ignore[union-attr]
            separator_match = self._separator.search(buffer, text_start, end)
            if separator_match and separator_match.end() < end:
                yield self._consume_complete_segment(separator_match.end())
            elif end < len(buffer):
                yield self._consume_partial_segment(end)
            elif is_end_of_stream:
                yield self._consume_complete_segment(end)
            else:
                return

    def _consume_complete_segment(self, end: int) -> TextSegment:
        segment = self._build_segment(end, SegmentType.complete)
        self._offset, self._max_length, self._starts_paragraph = end, _MAX_SEGMENT_CHARACTER_COUNT, True
        self._column = 0
        return segment

    def _consume_partial_segment(self, end: int) -> list[Sentence]:
        """Segment the text up to `end`. If it has no complete sentence, double the next attempt's length."""
        segment = self._build_segment(end, SegmentType.partial)
        sentences, consumed_length = self._segment_text(segment)
        *complete_lines, last_line = _LINE_BREAK_CHARACTER.split(segment.text[:consumed_length])
        self._column = len(last_line) + (0 if complete_lines else self._column)
        self._offset += consumed_length
        self._max_length = _MAX_SEGMENT_CHARACTER_COUNT if consumed_length else 2 * self._max_length
        if sentences:
            self._starts_paragraph = False
        return sentences

    def _build_segment(self, end: int, segment_type: SegmentType) -> TextSegment:
        text = self._buffer[self._offset : end]
        start = self._buffer_start + self._offset
        return TextSegment(text, start, segment_type, self._starts_paragraph, start_column=self._column)


def iter_paragraph_segments(
    text_blocks: Iterable[str],
    segment_text: Callable[[TextSegment], SegmentationResult],
    *,
    split_lines: bool = False,
) -> Iterator[TextSegment | list[Sentence]]:
    """Yield each paragraph as a `TextSegment`, preceded for a long one by the sentences of its first parts.

    Those parts are segmented here with `segment_text`, because each starts where the sentences of the
    previous part end. The result does not depend on the boundaries between `text_blocks`.
    """
    splitter = _ParagraphSplitter(_LINE_BREAK if split_lines else _BLANK_LINE, segment_text)
    for text_block in text_blocks:
        splitter.append_text(text_block)
        yield from splitter.consume_paragraphs(is_end_of_stream=False)
    yield from splitter.consume_paragraphs(is_end_of_stream=True)


def iter_line_segments(text_blocks: Iterable[str], source_name: str) -> Iterator[TextSegment]:
    """Yield each non-blank line as one sentence, including the blank lines that follow it."""
    buffered_lines: list[str] = []
    buffered_line_number: int | None = None  # of the non-blank line in `buffered_lines`
    start = 0
    starts_paragraph = False
    # The final "" is not whitespace, so it flushes the last line.
    for line_number, line in enumerate(chain(split_lines(text_blocks, source_name), [""]), 1):
        if not line.isspace():
            if buffered_line_number is not None:
                text, origin = "".join(buffered_lines), f"{source_name}:{buffered_line_number}"
                yield TextSegment(text, start, SegmentType.sentence, starts_paragraph, origin)
                buffered_lines = []
                start += len(text)
                starts_paragraph = line_number > buffered_line_number + 1
            buffered_line_number = line_number
        buffered_lines.append(line)
