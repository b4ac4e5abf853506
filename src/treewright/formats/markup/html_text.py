"""Extract the prose of HTML. The standard library tokenizes it, and this module tracks the open elements."""

import html.entities
import re
from collections import Counter
from html.parser import HTMLParser

from treewright.document.tagsets import make_word_set
from treewright.formats.markup.extracted_text import ExtractedText, TextBuilder

_BLOCK_TAGS = make_word_set(
    "address article aside blockquote body button caption center dd details dialog dir div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li listing main menu "
    "nav ol p pre search section summary table tbody td tfoot th thead title tr ul xmp"
)
# These occupy space in a line, so they separate the words around them.
_EMBEDDED_TAGS = make_word_set("audio canvas embed iframe img input math object select svg textarea video")
_SKIPPED_TAGS = _EMBEDDED_TAGS | make_word_set(
    "datalist listing noembed noframes noscript pre rp rt script style template xml xmp"
)
_CODE_TAGS = make_word_set("code samp")
_VOID_TAGS = make_word_set("area base br col embed hr img input link meta param source track wbr")
# An end tag may be omitted. For each such element, these are the start tags that close it.
_CLOSING_TAGS_BY_TAG = {
    "p": _BLOCK_TAGS - {"button"},
    "li": make_word_set("li"),
    **dict.fromkeys(["dd", "dt"], make_word_set("dd dt")),
    **dict.fromkeys(["rp", "rt"], make_word_set("rb rp rt")),
    **dict.fromkeys(["td", "th"], make_word_set("td th tr tbody tfoot")),
    "tr": make_word_set("tr tbody tfoot"),
    "thead": make_word_set("tbody tfoot"),
}
_HIDDEN_STYLE_PATTERN = re.compile(r"display\s*:\s*none", re.IGNORECASE)
_REFERENCE_PATTERN = re.compile(r"&(?:#[0-9]{1,32}|#[xX][0-9a-fA-F]{1,32}|[0-9A-Za-z]{1,32});?")


def extract_html_text(source: str) -> ExtractedText:
    """Return the text that a browser displays for `source`, without code blocks and embedded content."""
    builder = TextBuilder()
    start = int(source.startswith("\ufeff"))
    HtmlExtractor(builder).add_fragment(source[start:], start)
    return builder.build_text()


class HtmlExtractor(HTMLParser):
    """Passes the text of HTML fragments to a builder. An element may extend over several fragments."""

    # A browser does not parse the content of these elements as markup.
    CDATA_CONTENT_ELEMENTS = ("script", "style", "textarea", "xmp", "noembed", "noframes")  # type: ignore[misc]

    def __init__(self, builder: TextBuilder) -> None:
        super().__init__()
        self._builder = builder
        self._open_tags: list[str] = []
        self._open_tag_counts: Counter[str] = Counter()
        self._skipped_depth: int | None = None  # the index in `_open_tags` of the outermost skipped element
        self._follows_link = False
        self._fragment = ""
        self._fragment_start = 0
        self._line_offsets = [0]

    @property
    def is_skipping(self) -> bool:
        """Whether the current position is inside an element whose content is not prose."""
        return self._skipped_depth is not None

    @property
    def is_in_code(self) -> bool:
        """Whether the current position is inside inline code."""
        return any(map(self._open_tag_counts.get, _CODE_TAGS))

    @property
    def depth(self) -> int:
        """The number of open elements."""
        return len(self._open_tags)

    def add_fragment(self, fragment: str, source_start: int) -> None:
        """Parse `fragment`, which is at `source_start`. As in a browser, a truncated tag is discarded."""
        self._fragment, self._fragment_start = fragment, source_start
        self._line_offsets = [0, *(match.end() for match in re.finditer("\n", fragment))]
        self.reset()
        # The replacements preserve offsets. Character references are decoded from `fragment` instead, and
        # `<![` starts a comment in HTML5, whereas the parser of some Python versions raises an error for it.
        # The line feed flushes a final `<`. In those versions, `close` is quadratic for truncated tags.
        self.feed(fragment.replace("&", "?").replace("<![", "<!?") + "\n")

    def close_elements(self, depth: int) -> None:
        """Close the innermost elements, until only `depth` are open."""
        while len(self._open_tags) > depth:
            self._open_tag_counts[self._open_tags.pop()] -= 1
        if self._skipped_depth is not None and self._skipped_depth >= depth:
            self._skipped_depth = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        """Open an element, after closing those whose end tag it implies."""
        while self._open_tags and tag in _CLOSING_TAGS_BY_TAG.get(self._open_tags[-1], ()):
            self.close_elements(self.depth - 1)
        # Style sheets separate the adjacent links of a menu.
        if tag == "a" and self._follows_link and not self.is_skipping:
            self._builder.add_space()
        self._follows_link = False
        # Scripts reveal a hidden root element after loading.
        is_hidden = tag not in ("html", "body") and _has_hidden_attribute(attrs)
        if not is_hidden:
            self._add_boundary(tag)
        if tag not in _VOID_TAGS:
            if not self.is_skipping and (is_hidden or tag in _SKIPPED_TAGS):
                self._skipped_depth = self.depth
            self._open_tags.append(tag)
            self._open_tag_counts[tag] += 1

    def handle_endtag(self, tag: str) -> None:
        """Close the innermost element named `tag`, and the elements inside it."""
        depth, self._follows_link = self.depth, tag == "a"
        if self._open_tag_counts[tag]:
            depth -= 1
            while self._open_tags[depth] != tag:
                depth -= 1
        closes_skipped_element = self._skipped_depth == depth
        self.close_elements(depth)
        if tag not in _VOID_TAGS and not closes_skipped_element:
            self._add_boundary(tag)

    def handle_data(self, data: str) -> None:
        """Pass the source of `data` to the builder, with its character references decoded."""
        self._follows_link = False
        if self.is_skipping:
            return
        line_number, column = self.getpos()
        offset = self._line_offsets[line_number - 1] + column
        text, start = self._fragment[offset : offset + len(data)], self._fragment_start + offset
        builder, is_code, index = self._builder, self.is_in_code, 0
        for match in _REFERENCE_PATTERN.finditer(text):
            value, length = _decode_reference(match[0])
            if length:
                builder.add_text(text[index : match.start()], start + index, is_code=is_code)
                index = match.start() + length
                builder.add_decoded_text(value, (start + match.start(), start + index), is_code=is_code)
        builder.add_text(text[index:], start + index, is_code=is_code)

    def _add_boundary(self, tag: str) -> None:
        if self.is_skipping:
            return
        if tag in _BLOCK_TAGS:
            self._builder.end_block()
        elif tag == "br":
            self._builder.add_line_break()
        elif tag in _EMBEDDED_TAGS:
            self._builder.add_space()


def _has_hidden_attribute(attributes: list[tuple[str, str | None]]) -> bool:
    return any(
        (name == "hidden" and value != "until-found")
        or (name == "style" and _HIDDEN_STYLE_PATTERN.search(value or ""))
        for name, value in attributes
    )


def _decode_reference(candidate: str) -> tuple[str, int]:
    """Return the value and the length of the reference that starts `candidate`. The length is 0 if none does.

    A legacy reference needs no semicolon, so `&copy2024` is a reference and the literal text `2024`.
    """
    value = html.unescape(candidate)
    if value == candidate:
        return "", 0
    if len(value) > 1 and candidate[1:] not in html.entities.html5:
        return value[0], len(candidate) - len(value) + 1
    return value, len(candidate)
