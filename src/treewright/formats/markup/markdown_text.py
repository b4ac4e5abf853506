"""Extract the prose of Markdown. pyromark parses it, and reports the source range of each event."""

import re
from collections.abc import Iterator
from typing import Any

import pyromark

from treewright.formats.markup.extracted_text import ExtractedText, TextBuilder
from treewright.formats.markup.html_text import HtmlExtractor

# CommonMark with the extensions of GitHub.
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_GFM
)
# The parser's own option also removes prose between two thematic breaks, anywhere in a document.
_FRONT_MATTER_PATTERN = re.compile(
    r"\ufeff?(?:(---|\+\+\+)[ \t]*\r?\n"
    r"(?=\s*+(?:#.*+\s++)*+[\w\"'.-]+ *[:=])"  # The first line that is not a comment has a key.
    r"(?:.*\n)*?(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z))?"
)
_INLINE_TAGS = ("Emphasis", "Strong", "Strikethrough", "Link", "Image")
_SKIPPED_TAGS = ("CodeBlock", "Image")


def extract_markdown_text(source: str) -> ExtractedText:
    """Return the text of `source`, without front matter, code blocks, images and link targets."""
    # The parser handles a carriage return without a line feed only in some blocks.
    return _MarkdownExtractor(re.sub(r"\r(?!\n)", "\n", source)).extract_text()


class _MarkdownExtractor:
    def __init__(self, source: str) -> None:
        self._source = source
        self._builder = TextBuilder()
        self._html = HtmlExtractor(self._builder)
        self._html_line_spans: list[tuple[int, int]] = []
        self._block_html_depth = 0
        self._skipped_depth = 0

    def extract_text(self) -> ExtractedText:
        for name, value, start, end in _iter_events(self._source):
            if name in ("Start", "End"):
                self._handle_tag(_split_variant(value)[0], is_start=name == "Start")
            elif self._skipped_depth:
                continue
            elif name == "Html":
                self._html_line_spans.append((start, end))
            elif name == "InlineHtml":
                self._html.add_fragment(value, start)
            elif not self._html.is_skipping:
                self._handle_content(name, value, start, end)
        return self._builder.build_text()

    def _handle_tag(self, tag: str, *, is_start: bool) -> None:
        if tag in _SKIPPED_TAGS:
            self._skipped_depth += 1 if is_start else -1
            self._builder.add_space()
        if tag in _INLINE_TAGS:
            return
        if self._html_line_spans:
            self._flush_html_block()
        # Only HTML blocks enclose other blocks. A mention of `<script>` in a sentence must not hide the rest.
        self._html.close_elements(self._block_html_depth)
        self._builder.end_block()

    def _handle_content(self, name: str, value: Any, start: int, end: int) -> None:
        if name == "Text" and self._source[start:end] == value:
            self._builder.add_text(value, start, is_code=self._html.is_in_code)
        elif name == "Text":
            self._builder.add_decoded_text(value, (start, end), is_code=self._html.is_in_code)
        elif name == "Code":
            self._add_code(value, start, end)
        elif name == "SoftBreak":
            self._builder.add_space()
        elif name == "HardBreak":
            self._builder.add_line_break()
        elif name == "Rule":
            self._builder.end_block()

    def _add_code(self, code: str, start: int, end: int) -> None:
        """Add inline code. Its source also has backticks, and may have escapes and `>` prefixes."""
        offset = end - len(self._source[start:end].lstrip("`"))
        for character in code:
            if character in " \t\n\r\ufffd":
                self._builder.add_space()
            else:
                offset = self._source.index(character, offset, end) + 1
                self._builder.add_text(character, offset - 1, is_code=True)

    def _flush_html_block(self) -> None:
        """Parse the buffered lines, with spaces in place of the `>` and indentation between them."""
        block_start = offset = self._html_line_spans[0][0]
        fragments = []
        for start, end in self._html_line_spans:
            fragments += [" " * (start - offset), self._source[start:end]]
            offset = end
        self._html.add_fragment("".join(fragments), block_start)
        self._html_line_spans, self._block_html_depth = [], self._html.depth


def _iter_events(source: str) -> Iterator[tuple[str, Any, int, int]]:
    """Yield the name, value, start and end of each event. Only a leaf event has valid offsets."""
    offset = _FRONT_MATTER_PATTERN.match(source).end()  # type: ignore[union-attr]
    body = source[offset:]
    encoded_body, byte_offset = body.encode(), 0

    def convert_offset(target: int) -> int:
        """Convert an offset in UTF-8 bytes. Leaf events are in source order, so the total time is linear."""
        nonlocal offset, byte_offset
        distance = len(encoded_body[min(byte_offset, target) : max(byte_offset, target)].decode())
        offset += distance if target > byte_offset else -distance
        byte_offset = target
        return offset

    for event, byte_range in pyromark.events_with_range(body, options=_OPTIONS):
        name, value = _split_variant(event)
        if name in ("Start", "End"):
            yield name, value, 0, 0
        else:
            yield name, value, convert_offset(byte_range["start"]), convert_offset(byte_range["end"])


def _split_variant(variant: Any) -> tuple[str, Any]:
    """Return the name and value of an enum variant, which is a string or a dictionary with one item."""
    return (variant, None) if isinstance(variant, str) else next(iter(variant.items()))
