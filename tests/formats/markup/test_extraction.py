"""Tests of extracting text from HTML and Markdown, and of mapping its offsets to the source."""

import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treewright.formats.detection import MARKUP_FORMATS, InputFormat
from treewright.formats.markup.extraction import extract_text

SYNTAX_FRAGMENTS = [
    *"ab é😀\n\r\t*_`>|\\&;#-[]()!<\0",
    *["\n\n", "\r\n", "> ", "- ", "    ", "```", "|a|b|\n|-|-|\n", "[^1]", "[^1]: ", "<http://a.example>"],
    *["&amp;", "&#x41;", "&#0;", "&nvlt;", "&copy", "&#32;", "<p>", "</p>", "<b>", "</b>", "<div>", "<br>"],
    *["<!--", "-->", "<![", "<script>", "</script>"],
]


def extract_blocks(source, markup_format):
    return extract_text(source, markup_format).text.removesuffix("\n").split("\n\n")


@pytest.mark.parametrize(
    ("source", "expected_blocks"),
    [
        (
            "\ufeff<!DOCTYPE html><title>Owls</title><h1>Diet</h1><p>Mice<p>Voles",
            ["Owls", "Diet", "Mice", "Voles"],
        ),
        ("<p>One\r\n\r\n   long <b>li</b>ne</p>", ["One long line"]),
        ("<ul><li>Tea<ul><li>Green</ul><li>Milk</ul>Done", ["Tea", "Green", "Milk", "Done"]),
        ("<table><tr><td>a<td>b<tr><td>c</table>", ["a", "b", "c"]),
        ("a<br>b <br/> <BR>c", ["a\nb", "c"]),
        ("a<script>if (x<y) z('<p>no</p>')</script><style>p {}</style><!-- <p>no --> b", ["a b"]),
        ("a<pre><code>x = 1</code></pre>b<p><code>y = 2</code></p>", ["a", "b"]),
        ("<a>Home</a><a>About</a>, <a>link</a>s <a>x</a>/<a>y</a>", ["Home About, links x/y"]),
        ("Call <code>run</code> now", ["Call run now"]),
        ("a<img alt='no'>b<svg><title>no</title><path/></svg>c<textarea><p>no</textarea>", ["a b c"]),
        ("<div hidden><div>no</div>no</div>a<i style='DISPLAY: none'>no</i>b", ["ab"]),
        ("<body style='display:none'><p hidden>no<p>a<ul><li hidden>no<li>b</ul>", ["a", "b"]),
        ("<ruby>a<rp>(<rt>no<rp>)</ruby>b<noscript><p>no</p></noscript>", ["ab"]),
        ("R&amp;D &eacute;&#233;&#xE9; &#150; &amp;lt; &copy2024", ["R&D ééé – &lt; ©2024"]),
        ("AT&T &unknown; &# a < b <", ["AT&T &unknown; &# a < b <"]),
        ("<p>&nbsp;</p><p>a&nbsp;b&#10;c</p>", ["a\xa0b c"]),
        ("<![if x]>a<![unknown b]></span></b> c <a href='trunc", ["a c"]),
        ("", [""]),
    ],
)
def test_extract_text_html_returns_displayed_blocks(source, expected_blocks):
    assert extract_blocks(source, InputFormat.html) == expected_blocks


@pytest.mark.parametrize(
    ("source", "expected_blocks"),
    [
        ("\ufeff# Owls\nThey *hunt*\nat **ni**ght\n\nDiet\n---", ["Owls", "They hunt at night", "Diet"]),
        ("1. Tea\n   - [x] Green\n2. Milk", ["Tea", "Green", "Milk"]),
        ("> [!NOTE]\n> One\n> two  \n> three", ["One two\nthree"]),
        ("|a|b \\| c|\n|-|-|\n|`x`|d|", ["a", "b | c", "d"]),
        ("a\n```py\nx = 1\n```\nb\n\n    y = 2\n\nc", ["a", "b", "c"]),
        ("a\r```\rx\r```\rb", ["a", "b"]),
        ("> Call `` a`b\n> c `` now", ["Call a`b c now"]),
        ('[a](http://x "t") ![no](y) [b][r] <http://z>\n\n[r]: http://w', ["a b http://z"]),
        ("a[^1] \\*b\\* R&amp;D $5-$6\n\n[^1]: c", ["a *b* R&D $5-$6", "c"]),
        ("---\r\ntitle: no\r\n---\r\na", ["a"]),
        ("+++\ntitle = 'no'\n+++\na", ["a"]),
        ("---\nA heading\n---\nb\n\n---\nNote: c\n---\n", ["A heading", "b", "Note: c"]),
        ("> <div\n> class=x>a &amp;\n> b</div>\n\n<script>\nno\n\nno\n</script>\n\nc", ["a & b", "c"]),
        ("<div hidden>\n\nno\n\n</div>\n\na <b>b</b><!-- no --><script>no</script><br>c", ["a b\nc"]),
        ("Use a <script> tag\n\nNext", ["Use a", "Next"]),
    ],
)
def test_extract_text_markdown_returns_displayed_blocks(source, expected_blocks):
    assert extract_blocks(source, InputFormat.markdown) == expected_blocks


@pytest.mark.parametrize(
    ("markup_format", "source", "expected_slices"),
    [
        (
            InputFormat.html,
            "<p>😀\r\n<i>caf&eacute;</i> un<b>like</b>ly &lt;3 &copy2024",
            ["😀", "caf&eacute;", "un<b>like</b>ly", "&lt;3", "&copy2024"],
        ),
        (
            InputFormat.markdown,
            "---\né: é\n---\n> 😀 *caf&eacute;*\r\n> un**like**ly `é` [я](é) <b>я</b>\n\n<p>é я",
            ["😀", "caf&eacute;", "un**like**ly", "é", "я", "я", "é", "я"],
        ),
    ],
)
def test_map_span_entities_and_inline_markup_cover_the_source(markup_format, source, expected_slices):
    extracted = extract_text(source, markup_format)
    spans = [extracted.map_span(match.span()) for match in re.finditer(r"\S+", extracted.text)]
    assert [source[start:end] for start, end in spans] == expected_slices


@pytest.mark.parametrize("markup_format", MARKUP_FORMATS)
@settings(deadline=None, derandomize=True)
@given(source=st.lists(st.sampled_from(SYNTAX_FRAGMENTS), max_size=30).map("".join))
def test_map_span_any_source_maps_each_character_to_itself_or_its_reference(markup_format, source):
    extracted = extract_text(source, markup_format)
    matches = list(re.finditer(r"\S", extracted.text))
    spans = [extracted.map_span(match.span()) for match in matches]
    assert spans == sorted(spans)
    for match, (start, end) in zip(matches, spans, strict=True):
        assert source[start:end] == match[0] or (
            source[start] == "&" and match[0] in html.unescape(source[start:end])
        )
