"""Read a text stream as blocks or lines, in bounded memory."""

import io
from collections.abc import Iterable, Iterator
from typing import TextIO

from treewright.errors import InputError

# A line must fit in memory, whereas raw text is processed block by block.
MAX_LINE_CHARACTERS = 20_000_000
OVERLONG_LINE_MESSAGE = f"this line has over {MAX_LINE_CHARACTERS:,} characters; split it"

_BLOCK_CHARACTERS = 1 << 16
# More than about one NUL in this many characters indicates binary data or UTF-16.
_MIN_CHARACTERS_PER_NUL = 20


class OverlongLine(str):
    """A placeholder for a line over `MAX_LINE_CHARACTERS`: one double quote if its quote count is odd."""

    __slots__ = ()


def read_text_blocks(stream: TextIO, name: str) -> Iterator[str]:
    """Yield fixed-size blocks of `stream`, and reject binary data. `name` is used in error messages."""
    for block in iter(lambda: stream.read(_BLOCK_CHARACTERS), ""):
        if block.count("\0") > len(block) // _MIN_CHARACTERS_PER_NUL + 1:
            raise InputError(
                f"{name}: not text, or not in this encoding; if it is UTF-16, set encoding (--encoding)"
            )
        yield block


def read_lines(stream: TextIO, name: str) -> Iterator[str]:
    """Yield the lines of `stream` with their terminators. `name` is used in error messages."""
    return split_lines(read_text_blocks(stream, name), name)


def split_lines(
    text_blocks: Iterable[str], name: str = "input", *, mark_overlong_lines: bool = False
) -> Iterator[str]:
    """Yield lines with their terminators. Unlike in `str.splitlines`, only CR, LF and CRLF end a line.

    A line over `MAX_LINE_CHARACTERS` raises `InputError`, or yields an `OverlongLine` if
    `mark_overlong_lines` is true.
    """
    line_count = 0
    overlong_quote_count: int | None = None  # Set while the rest of an overlong line is discarded.
    for text in _join_partial_lines(text_blocks):
        lines = io.StringIO(text, newline="").readlines()
        if len(text) <= MAX_LINE_CHARACTERS and overlong_quote_count is None:
            yield from lines
            line_count += len(lines)
            continue
        for line in lines:
            if overlong_quote_count is None and len(line.rstrip("\r\n")) <= MAX_LINE_CHARACTERS:
                yield line
                line_count += 1
            elif not mark_overlong_lines:
                raise InputError(f"{name}:{line_count + 1}: {OVERLONG_LINE_MESSAGE}")
            else:
                overlong_quote_count = (overlong_quote_count or 0) + line.count('"')
                if line.endswith(("\r", "\n")):
                    yield OverlongLine('"' * (overlong_quote_count % 2))
                    overlong_quote_count = None
    if overlong_quote_count is not None:
        yield OverlongLine('"' * (overlong_quote_count % 2))


def _join_partial_lines(text_blocks: Iterable[str]) -> Iterator[str]:
    """Yield texts that end at a line break, at the end of the input, or within an overlong line."""
    buffered_fragments = [""]
    buffered_length = 0
    for block in filter(None, text_blocks):
        # A final CR stays buffered, because it may be the first half of a CRLF.
        end = max(block.rfind("\n"), block.rfind("\r", 0, -1)) + 1
        if end or buffered_fragments[-1].endswith("\r") or buffered_length > MAX_LINE_CHARACTERS:
            yield "".join(buffered_fragments) + block[:end]
            buffered_fragments, buffered_length = [], 0
        buffered_fragments.append(block[end:])
        buffered_length += len(block) - end
    yield "".join(buffered_fragments)
