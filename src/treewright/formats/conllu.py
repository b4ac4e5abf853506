"""Read and write CoNLL-U files losslessly, as streams."""

import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, count, repeat
from typing import NamedTuple

from treewright.document.hints import ROOT_LABEL, normalize_root_label
from treewright.document.sentence import BLANK, Document, EmptyNode, MultiwordToken, Sentence
from treewright.errors import InputError
from treewright.filesystem.file_objects import PathOrFile, get_file_path, open_readable, open_writable
from treewright.filesystem.line_reader import read_lines
from treewright.filesystem.text_files import (
    DEFAULT_ENCODING,
    get_base_name,
    get_display_name,
)
from treewright.formats.concatenation import concatenate_documents
from treewright.formats.conllu_plus import (
    CONLLU_HEADER,
    CUPT_HEADER,
    DECLARATION_KEY,
    DECLARATION_PATTERN,
    ColumnNames,
    is_row,
    parse_declaration,
    split_row,
    store_extra_cells,
)
from treewright.formats.conllu_writer import (
    ensure_declaration,
    format_conllu,
    format_id,
    format_validated_conllu,
    iter_conllu,
)
from treewright.formats.sentence_ids import get_path_id_stem

__all__ = [
    "format_conllu",
    "format_items",
    "format_validated_conllu",
    "parse_conllu",
    "parse_conllu_string",
    "read",
    "write",
]

_COLUMN_COUNT = len(CONLLU_HEADER)
_COLUMN_SLICES = [slice(index, None, _COLUMN_COUNT) for index in range(1, _COLUMN_COUNT)]  # FORM to MISC
_WORD_ID_PATTERN = re.compile(r"[0-9]{1,9}")
_RANGE_ID_PATTERN = re.compile(r"([0-9]{1,9})-([0-9]{1,9})")
_EMPTY_NODE_ID_PATTERN = re.compile(r"([0-9]{1,9})\.[0-9]+")
_ROOT_ARC_PATTERN = re.compile(r"(?<![^|])0:root\b", re.IGNORECASE)
_LABEL_PATTERN = re.compile(r"[^=|\d][^=|]*")


class _OtherRows(NamedTuple):
    """The lines of a sentence that are not words, in the order of the fields of `Sentence`."""

    comments: list[str]
    multiword_tokens: list[MultiwordToken]
    empty_nodes: list[EmptyNode]


def read(path: PathOrFile, *, encoding: str = DEFAULT_ENCODING) -> Iterator[Sentence]:
    """Stream the sentences of a CoNLL-U file, given as an open file or a path. The path "-" is stdin."""
    name = get_display_name(get_file_path(path))
    with open_readable(path, encoding) as stream:
        yield from parse_conllu(read_lines(stream, name), name)


def write(annotated: Sentence | Iterable[Sentence | Document], path: PathOrFile) -> None:
    """Write sentences or documents as CoNLL-U to an open file, or atomically to a path. "-" is stdout."""
    name = get_file_path(path)
    with open_writable(path) as stream:
        items = [annotated] if isinstance(annotated, Sentence) else annotated
        sentences = concatenate_documents(items, get_path_id_stem(name))
        for fragment in ensure_declaration(iter_conllu(sentences, format_validated_conllu), name):
            stream.write(fragment)


def format_items(items: Iterable[Sentence | Document]) -> str:
    """Return sentences or documents as the text of a CoNLL-U file."""
    return "".join(iter_conllu(concatenate_documents(items, "text"), format_validated_conllu))


def parse_conllu(
    lines: Iterable[str],
    name: str = "input",
    first_line_number: int = 1,
    *,
    column_names: ColumnNames | None = None,
    on_error: Callable[[InputError, int, list[str]], None] | None = None,
) -> Iterator[Sentence]:
    """Parse CoNLL-U, CoNLL-U Plus or CoNLL-X lines, tolerating empty cells and extra whitespace.

    `name` is used in error messages. `column_names` apply until a `# global.columns` comment replaces them.
    If `on_error` is given, an invalid sentence is skipped, after a call with its error, the number of its
    first line, and its lines.
    """
    if column_names is None and get_base_name(name).suffix.lower() == ".cupt":
        column_names = CUPT_HEADER
    for line_number, block in _split_blocks(lines, first_line_number):
        for line in block:
            if line[0] != "#":
                break
            if DECLARATION_KEY in line:
                column_names = parse_declaration(line, f"{name}:{line_number}") or column_names
        try:
            if column_names is None:
                yield _parse_sentence(block, name, line_number)
            elif not all(map(DECLARATION_PATTERN.match, block)):
                yield _parse_plus_sentence(block, name, line_number, column_names)
        except InputError as error:
            if on_error is None:
                raise
            on_error(error, line_number, block)


def parse_conllu_string(text: str, name: str) -> list[Sentence]:
    """Parse all sentences in `text`. `name` is used in error messages."""
    return list(parse_conllu(io.StringIO(text, newline=""), name))


def _split_blocks(lines: Iterable[str], first_line_number: int) -> Iterator[tuple[int, list[str]]]:
    """Yield each run of non-blank lines, with the number of its first line."""
    block: list[str] = []
    for line_number, line in enumerate(chain(lines, [""]), first_line_number):
        line = line.lstrip("\ufeff ")  # Concatenated files can have a byte order mark on any line.
        if line and not line.isspace():
            block.append(line)
        elif block:
            yield line_number - len(block), block
            block = []


def _parse_plus_sentence(
    lines: list[str], name: str, first_line_number: int, column_names: ColumnNames
) -> Sentence:
    rows: list[dict[str, str]] = []
    standard_lines = []
    for line_number, line in enumerate(lines, first_line_number):
        if is_row(line, column_names):
            try:
                row = dict(zip(column_names, split_row(line, column_names), strict=True))
            except InputError as error:
                raise InputError(f"{name}:{line_number}: {error}") from None
            rows.append(row)
            row.setdefault("ID", str(len(rows)))
            line = "\t".join([row.get(column_name, BLANK) for column_name in CONLLU_HEADER])
        standard_lines.append(line)
    sentence = _parse_sentence(standard_lines, name, first_line_number)
    comments = [line for line in sentence.comments if not DECLARATION_PATTERN.match(line)]
    # The line of a word is computed from the origin and the number of comments.
    sentence.source_info.origin = f"{name}:{first_line_number + len(sentence.comments) - len(comments)}"
    sentence.comments = comments
    store_extra_cells(sentence, column_names, rows)
    return sentence


def _parse_sentence(lines: list[str], name: str, first_line_number: int) -> Sentence:
    origin = f"{name}:{first_line_number}"
    other_rows = _OtherRows([], [], [])
    cells, line_numbers = _parse_rows(other_rows, lines, name, first_line_number)
    word_count = len(line_numbers)
    if not word_count:
        raise InputError(f"{origin}: the sentence has no words; a blank line cannot follow a comment")
    if other_rows.multiword_tokens and (token := other_rows.multiword_tokens[-1]).last > word_count:
        raise InputError(
            f"{origin}: the range {token.first}-{token.last} extends past the last word, {word_count}"
        )
    forms, lemmas, upos, xpos, feats, head_cells, deprels, deps, misc = map(cells.__getitem__, _COLUMN_SLICES)
    sentence = Sentence(forms, lemmas, upos, xpos, feats, [], deprels, deps, misc, *other_rows)
    sentence.source_info.origin = origin
    try:
        sentence.heads = list(map(_parse_head, head_cells))
    except ValueError:
        raise _build_head_error(sentence, head_cells, name, line_numbers) from None
    if max(filter(None, sentence.heads), default=0) > word_count:
        raise _build_head_error(sentence, head_cells, name, line_numbers)
    _normalize_dialect(sentence)
    return sentence


def _parse_rows(
    other_rows: _OtherRows, lines: list[str], name: str, first_line_number: int
) -> tuple[list[str], list[int]]:
    """Return the concatenated cells of the word rows, and their line numbers. Fill `other_rows`."""
    word_cells: list[str] = []
    line_numbers: list[int] = []
    word_ids = map(format_id, count(1))
    expected_id = next(word_ids)
    for line_number, line in enumerate(map(str.rstrip, lines, repeat("\r\n")), first_line_number):
        try:
            if line[0] == "#":
                if word_cells:
                    raise InputError("a comment follows a word; put a blank line between sentences")
                other_rows.comments.append(_strip_comment(line))
                continue
            cells = line.split("\t")
            if len(cells) != _COLUMN_COUNT or " " in line or not all(cells):
                cells = split_row(line, CONLLU_HEADER)
            if cells[0] == expected_id:
                word_cells += cells
                line_numbers.append(line_number)
                expected_id = next(word_ids)
            else:
                _add_non_word_row(other_rows, cells, len(line_numbers))
        except InputError as error:
            raise InputError(f"{name}:{line_number}: {error}") from None
    return word_cells, line_numbers


@lru_cache(maxsize=4096)
def _parse_head(cell: str) -> int | None:
    if cell == BLANK:
        return None
    if not _WORD_ID_PATTERN.fullmatch(cell):
        raise ValueError(cell)
    return int(cell)


def _build_head_error(
    sentence: Sentence, head_cells: Sequence[str], name: str, line_numbers: list[int]
) -> InputError:
    """Return the error for the first HEAD that is not a number or is out of range."""
    word_count = len(head_cells)
    index = next(
        index
        for index, cell in enumerate(head_cells)
        if cell != BLANK and not (_WORD_ID_PATTERN.fullmatch(cell) and int(cell) <= word_count)
    )
    sentence_name = f"sentence {sentence.id}" if sentence.id else "the sentence"
    return InputError(
        f"{name}:{line_numbers[index]}: HEAD is {head_cells[index]}, but {sentence_name} has "
        f"{word_count} words; set HEAD of word {index + 1} ({sentence.forms[index]!r}) "
        f"to a number from 0 to {word_count}, or _"
    )


def _strip_comment(line: str) -> str:
    comment = line.rstrip(" \t\r\n")
    if comment == line:
        return line
    # Treebanks write an empty value as "# key = ", and a round trip must preserve that trailing space.
    has_empty_value = comment.find("=") == len(comment) - 1 and line.startswith(" ", len(comment))
    return comment + " " if has_empty_value else comment


def _normalize_dialect(sentence: Sentence) -> None:
    """Convert the conventions of other tools: a label such as `ROOT`, and the last two columns of CoNLL-X."""
    deprels, deps = sentence.deprels, sentence.deps
    if ROOT_LABEL not in deprels and ROOT_LABEL in "".join(deprels).lower():
        sentence.deprels = list(map(normalize_root_label, deprels))
        sentence.deps = [_ROOT_ARC_PATTERN.sub(f"0:{ROOT_LABEL}", cell) for cell in deps]
    # PHEAD is a number and PDEPREL a label, whereas DEPS has `head:label` pairs and MISC has attributes.
    if (
        deps[0].isdigit()
        and all(map(_WORD_ID_PATTERN.fullmatch, deps))
        and all(map(_LABEL_PATTERN.fullmatch, sentence.misc))
    ):
        sentence.deps, sentence.misc = [BLANK] * len(deps), [BLANK] * len(deps)


def _add_non_word_row(other_rows: _OtherRows, cells: list[str], previous_word_id: int) -> None:
    """Add the multiword token or empty node that follows word `previous_word_id`."""
    row_id, tokens = cells[0], other_rows.multiword_tokens
    if match := _RANGE_ID_PATTERN.fullmatch(row_id):
        first_id, last_id = int(match[1]), int(match[2])
        if first_id != previous_word_id + 1 or last_id < first_id or (tokens and tokens[-1].last >= first_id):
            raise InputError(
                f"the range {row_id} must immediately precede its words and overlap no other range"
            )
        tokens.append(MultiwordToken(first_id, last_id, cells[1:]))
    elif (match := _EMPTY_NODE_ID_PATTERN.fullmatch(row_id)) and int(match[1]) == previous_word_id:
        other_rows.empty_nodes.append(EmptyNode(previous_word_id, cells))
    else:
        suggestion = "; put a blank line between sentences" if row_id == "1" else ""
        raise InputError(f"ID is {row_id!r}, but the expected ID is {previous_word_id + 1}{suggestion}")
