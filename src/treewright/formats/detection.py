"""Input formats and their detection."""

import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain
from typing import Literal

from treewright.filesystem.text_files import PathLike, get_base_name
from treewright.formats.conllu_plus import DECLARATION_PATTERN, PLUS_SUFFIXES

_JSON_OBJECT_PATTERN = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
# The first row of a CoNLL-U sentence. Rows with missing columns or with spaces instead of tabs also match,
# so that they are reported as errors instead of being parsed as raw text.
_FIRST_ROW_PATTERN = re.compile(
    r"(1|1-\d+|0\.1)("
    r"(\t[^\t]*){7,}|(\t[^\t]*)+\t_(\t[^\t]*)*|( +\S+){2} +([A-Z]+|_) +\S+ +(\S+=\S+|_) +(\d+|_)( +\S+){3}"
    r")\s*"
)
# These identify CoNLL-U whose first row is damaged: an intact later row, or a comment of UD before it.
_LATER_ROW_PATTERN = re.compile(r"[\d.-]+(\t[^\t]+){2}\t([A-Z]+|_)(\t[^\t]+){2}\t(\d+|_)(\t[^\t]+){3}")
_SENTENCE_COMMENT_PATTERN = re.compile(r"(?:^|[\r\n])# *(sent_id|text) *=")
_MAX_INSPECTED_ROW_COUNT = 4
_HTML_START_PATTERN = re.compile(r"\s*+<(!doctype\s+html|html)[\s>]", re.IGNORECASE)
_COMMENT_LINES_PATTERN = re.compile(r"(?:[ \t]*(?:#[^\r\n]*)?(?:\r\n|\r|\n))*+ *")


class InputFormat(StrEnum):
    """The values of the `input` option."""

    auto = "auto"
    text = "text"
    lines = "lines"
    tokens = "tokens"
    conllu = "conllu"
    jsonl = "jsonl"
    csv = "csv"
    html = "html"
    markdown = "markdown"


InputFormatName = (
    InputFormat | Literal["auto", "text", "lines", "tokens", "conllu", "jsonl", "csv", "html", "markdown"]
)

RECORD_FORMATS = (InputFormat.jsonl, InputFormat.csv)
MARKUP_FORMATS = (InputFormat.html, InputFormat.markdown)
CONLLU_SUFFIXES = (".conllu", ".conll", ".conllx", *PLUS_SUFFIXES)
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")

FORMAT_BY_SUFFIX = (
    dict.fromkeys(CONLLU_SUFFIXES, InputFormat.conllu)
    | dict.fromkeys(JSON_SUFFIXES, InputFormat.jsonl)
    | dict.fromkeys([".csv", ".tsv"], InputFormat.csv)
    | dict.fromkeys([".html", ".htm", ".xhtml"], InputFormat.html)
    | dict.fromkeys([".md", ".markdown"], InputFormat.markdown)
)


def detect_format(path: PathLike, text_blocks: Iterator[str]) -> tuple[InputFormat, Iterator[str]]:
    """Detect the format from the file extension, or else CoNLL-U, JSONL, HTML or text from the content.

    CoNLL-U content takes precedence over the extension of CSV, which may be tab-separated, or of markup.
    This consumes the first of `text_blocks`, so it also returns an iterator over all of them.
    """
    first_block = next(text_blocks, "")
    comments_end = _COMMENT_LINES_PATTERN.match(first_block).end()  # type: ignore[union-attr]
    first_row, *later_rows = re.split(
        r"\r\n?|\n", first_block[comments_end:], maxsplit=_MAX_INSPECTED_ROW_COUNT
    )
    if _FIRST_ROW_PATTERN.fullmatch(first_row) or DECLARATION_PATTERN.search(first_block, 0, comments_end):
        content_format = InputFormat.conllu
    elif _JSON_OBJECT_PATTERN.match(first_block):
        content_format = InputFormat.jsonl
    elif _HTML_START_PATTERN.match(first_block):
        content_format = InputFormat.html
    else:
        content_format = InputFormat.text
    detected_format = FORMAT_BY_SUFFIX.get(get_base_name(path).suffix.lower(), content_format)
    if detected_format in (InputFormat.csv, *MARKUP_FORMATS) and content_format == InputFormat.conllu:
        detected_format = content_format
    if detected_format == InputFormat.text and (
        any(map(_LATER_ROW_PATTERN.fullmatch, later_rows[: _MAX_INSPECTED_ROW_COUNT - 1]))
        or (
            re.search(r"\t|^1[\s,;-].*_", first_row)
            and _SENTENCE_COMMENT_PATTERN.search(first_block, 0, comments_end)
        )
    ):
        detected_format = InputFormat.conllu
    return detected_format, chain([first_block], text_blocks)
