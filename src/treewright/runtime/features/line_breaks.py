"""Classify line breaks by line lengths, which distinguish headings and list items from hard wrapping."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.normalization import normalize_nfc

# The width at a line break is the greatest length of the lines within this distance, in lines.
_WINDOW_RADIUS = 3
_WRAP_WIDTHS = range(20, 200)
# A class combines a bucket of the width with a bucket of the fraction of that width which the line would
# fill with the first word of the next line. These values are part of the model format.
_WIDTH_THRESHOLDS = (24, 45, 130)
_FILL_THRESHOLDS = (0.5, 0.8, 1.0)
NO_LINE_BREAK = 0
LINE_BREAK_CLASS_COUNT = 1 + (len(_WIDTH_THRESHOLDS) + 1) * (len(_FILL_THRESHOLDS) + 1)

# A bullet, a dash, or an enumerator such as "2.", "3.1" or "b)".
_LIST_MARKER_PATTERN = re.compile(r"\W+|\(?(?:\d{1,2}|[^\W\d_]|[ivx]{2,4}|[IVX]{2,4})[.)]|(?:\d{1,2}\.)+\d*")
_CLAUSE_END_CHARACTERS = ".!?…;:"


class _Line(NamedTuple):
    """A non-blank line. `end` is the offset after its last character that is not whitespace."""

    end: int
    length: int
    first_word: str
    last_character: str
    has_several_words: bool


def classify_line_breaks(
    texts: Sequence[str], start_columns: Sequence[int], text_starts: Array, pretoken_ends: Array
) -> Array:
    """Return the class of the line break after each pre-token [pre-tokens].

    `start_columns` has the number of characters that precede each text on its first line. `text_starts` and
    `pretoken_ends` are offsets in the joined texts. A break that is clearly due to hard wrapping has the
    class `NO_LINE_BREAK`, so that the network receives the same input as for the unwrapped text.
    """
    class_by_offset = {
        text_start + offset: break_class
        for text, start_column, text_start in zip(texts, start_columns, text_starts.tolist(), strict=False)
        for offset, break_class in _iter_line_breaks(text, start_column)
    }
    classes = np.full(len(pretoken_ends), NO_LINE_BREAK)
    classes[pretoken_ends.searchsorted(list(class_by_offset))] = list(class_by_offset.values())
    return classes


def _iter_line_breaks(text: str, start_column: int) -> Iterator[tuple[int, int]]:
    """Yield the end offset and the class of each line but the last, unless it is clearly hard-wrapped."""
    if len(text.rstrip().splitlines()) < 2:
        return
    lines = list(_iter_lines(text, start_column))
    # A single word, such as a URL, may exceed the width at which a text was wrapped.
    lengths = [line.length if line.has_several_words else 0 for line in lines]
    windows = [
        slice(max(index - _WINDOW_RADIUS, 0), index + _WINDOW_RADIUS + 1) for index in range(len(lines))
    ]
    widths, fill_ratios, can_be_wrapped, continues_clause = [], [], [], []
    for line, next_line, window in zip(lines, lines[1:], windows, strict=False):
        width, next_word = max(lengths[window]), next_line.first_word
        fill_ratio = (line.length + 1 + len(next_word)) / (width + 1)
        is_full = fill_ratio >= 1 and width in _WRAP_WIDTHS and not _LIST_MARKER_PATTERN.fullmatch(next_word)
        widths.append(width)
        fill_ratios.append(fill_ratio)
        can_be_wrapped.append(is_full)
        continues_clause.append(
            is_full and next_word[0].islower() and line.last_character not in _CLAUSE_END_CHARACTERS
        )
    for index, (width, fill_ratio) in enumerate(zip(widths, fill_ratios, strict=True)):
        if not (can_be_wrapped[index] and any(continues_clause[windows[index]])):
            width_bucket = bisect_right(_WIDTH_THRESHOLDS, width)
            fill_bucket = bisect_right(_FILL_THRESHOLDS, fill_ratio)
            yield lines[index].end, 1 + width_bucket * (len(_FILL_THRESHOLDS) + 1) + fill_bucket


def _iter_lines(text: str, start_column: int) -> Iterator[_Line]:
    offset = 0
    for raw_line in text.splitlines(keepends=True):
        if content := raw_line.rstrip():
            normalized = normalize_nfc(content)
            first_word, *other_words = normalized.split(maxsplit=1)
            length = len(normalized) + (0 if offset else start_column)
            yield _Line(offset + len(content), length, first_word, content[-1], bool(other_words))
        offset += len(raw_line)
