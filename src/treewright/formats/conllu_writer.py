"""Format sentences as CoNLL-U or CoNLL-U Plus."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from operator import itemgetter

from treewright.document.enhanced_deps import list_word_ids
from treewright.document.preformatted import PreformattedSentence
from treewright.document.sentence import BLANK, Sentence
from treewright.errors import InputError
from treewright.filesystem.text_files import PathLike, get_base_name
from treewright.formats.conllu_plus import (
    CONLLU_HEADER,
    DECLARATION_KEY,
    DECLARATION_PATTERN,
    PLUS_SUFFIXES,
    ColumnNames,
    add_standard_columns,
    extend_columns,
    find_nonblank_columns,
    format_declaration,
    get_declared_columns,
)

_SentenceFormatter = Callable[[Sentence], str]

_COLUMN_COUNT = len(CONLLU_HEADER)
_EXTRA_CELL_PATTERN = re.compile(r"[^\t\r\n]+")
_MAX_SPOOL_MEMORY_BYTES = 1 << 22

format_id = lru_cache(maxsize=4096)(str)


def format_conllu(sentence: Sentence) -> str:
    """Return the comments, the ten standard columns and the terminating blank line of `sentence`."""
    if isinstance(sentence, PreformattedSentence):
        return "\n".join([*sentence.comments, sentence.formatted_words + sentence.misc[-1], "\n"])
    rows = zip(
        list_word_ids(len(sentence.forms)),
        sentence.forms,
        sentence.lemmas,
        sentence.upos,
        sentence.xpos,
        sentence.feats,
        map(_format_head, sentence.heads),
        sentence.deprels,
        sentence.deps,
        sentence.misc,
        strict=True,
    )
    if not sentence.empty_nodes and not sentence.multiword_tokens:
        return "\n".join([*sentence.comments, *map("\t".join, rows), "\n"])
    # Item i has the row of word i + 1. Other rows are inserted from the end, so that no index shifts.
    lines = list(map("\t".join, rows))
    other_lines = [(node.after, "\t".join(node.cells)) for node in sentence.empty_nodes]
    for first, last, cells in sentence.multiword_tokens:
        other_lines.append((first - 1, "\t".join([f"{first}-{last}", *cells])))
    for index, line in reversed(sorted(other_lines, key=itemgetter(0))):  # noqa: C413 (ties keep their order)
        lines.insert(index, line)
    return "\n".join([*sentence.comments, *lines, "\n"])


@lru_cache(maxsize=4096)
def _format_head(head: int | None) -> str:
    return BLANK if head is None else str(head)


def format_validated_conllu(sentence: Sentence) -> str:
    """Format a sentence whose cells the caller may have set to values that would corrupt the file."""
    text = format_conllu(sentence)
    rows_text = text[sum(map(len, sentence.comments)) + len(sentence.comments) :]
    row_count = len(sentence) + len(sentence.empty_nodes) + len(sentence.multiword_tokens)
    if (
        text.count("\n") != len(sentence.comments) + row_count + 1
        or rows_text.count("\t") != (_COLUMN_COUNT - 1) * row_count
        or "\t\t" in rows_text
        or "\t\n" in rows_text
    ):
        raise InputError(f"{sentence.location}: {_describe_invalid_value(sentence)}")
    return text


def iter_conllu(
    sentences: Iterable[Sentence], format_sentence: _SentenceFormatter = format_conllu
) -> Iterator[str]:
    """Yield the text of one file. The first sentence determines whether it is CoNLL-U Plus."""
    sentences = iter(sentences)
    if (first_sentence := next(sentences, None)) is None:
        return
    sentences = chain([first_sentence], sentences)
    column_names = get_declared_columns(first_sentence)
    if column_names is None:
        for sentence in sentences:
            if sentence.extra_columns:
                _validate_extra_columns(sentence, CONLLU_HEADER)
            yield format_sentence(sentence)
    elif set(column_names).issuperset(CONLLU_HEADER):
        yield format_declaration(column_names)
        yield from (format_columns(sentence, column_names, format_sentence) for sentence in sentences)
    else:
        yield from _iter_spooled_lines(sentences, column_names, format_sentence)


def ensure_declaration(fragments: Iterator[str], path: PathLike) -> Iterator[str]:
    """Yield the `fragments` of a file, after `# global.columns` if the extension of `path` requires one."""
    first_fragment = next(fragments, "")
    is_plus_path = get_base_name(path).suffix.lower() in PLUS_SUFFIXES
    if is_plus_path and first_fragment and not DECLARATION_PATTERN.match(first_fragment):
        yield format_declaration(CONLLU_HEADER)
    yield first_fragment
    yield from fragments


def format_standalone_conllu(sentence: Sentence) -> str:
    """Return a file that contains only `sentence`."""
    if (column_names := get_declared_columns(sentence)) is None:
        return format_conllu(sentence)
    column_names = extend_columns(column_names, [sentence])
    return format_declaration(column_names) + format_columns(sentence, column_names)


def format_columns(
    sentence: Sentence, column_names: ColumnNames, format_sentence: _SentenceFormatter = format_conllu
) -> str:
    """Return the lines of `sentence` with `column_names`, without a declaration."""
    _validate_extra_columns(sentence, column_names)
    if column_names == CONLLU_HEADER:
        return format_sentence(sentence)
    layout = sentence.source_info.layout
    lines = format_sentence(sentence).split("\n")
    for index in range(len(sentence.comments), len(lines) - 2):
        row = dict(zip(CONLLU_HEADER, lines[index].split("\t"), strict=True))
        if row["ID"].isdigit():
            row |= {name: cells[int(row["ID"]) - 1] for name, cells in sentence.extra_columns.items()}
        elif layout:
            row |= layout.non_word_cells.get(row["ID"].partition("-")[0], {})
        lines[index] = "\t".join([row.get(name, BLANK) for name in column_names])
    return "\n".join(lines)


def _iter_spooled_lines(
    sentences: Iterable[Sentence], column_names: ColumnNames, format_sentence: _SentenceFormatter
) -> Iterator[str]:
    """Yield a file with `column_names` and all standard columns that are not blank.

    The first line depends on the last sentence, so all columns are first written to a temporary file.
    """
    spooled_names = tuple(dict.fromkeys([*CONLLU_HEADER, *column_names]))
    nonblank_names: set[str] = set()
    with tempfile.SpooledTemporaryFile(
        _MAX_SPOOL_MEMORY_BYTES, "w+", encoding="utf-8", newline="\n"
    ) as spool:
        for sentence in sentences:
            nonblank_names |= _find_required_columns(sentence)
            spool.write(format_columns(sentence, spooled_names, format_sentence))
        column_names = add_standard_columns(column_names, nonblank_names)
        indices = list(map(spooled_names.index, column_names))
        yield format_declaration(column_names)
        spool.seek(0)
        for line in spool:
            if line[0].isdigit():
                cells = line[:-1].split("\t")
                line = "\t".join([cells[index] for index in indices]) + "\n"
            yield line


def _find_required_columns(sentence: Sentence) -> set[str]:
    if not isinstance(sentence, PreformattedSentence):
        return find_nonblank_columns(sentence)
    rows = [line.split("\t") for line in format_conllu(sentence).split("\n")[len(sentence.comments) : -2]]
    columns = zip(CONLLU_HEADER, zip(*rows, strict=True), strict=True)
    names = {name for name, cells in columns if set(cells) != {BLANK}}
    return names if sentence.multiword_tokens or "HEAD" in names else names - {"ID"}


def _validate_extra_columns(sentence: Sentence, column_names: ColumnNames) -> None:
    for name, cells in sentence.extra_columns.items():
        if name.split() != [name] or name.upper() in CONLLU_HEADER:
            reason = f"an extra column is named {name!r}; use one word that is not a CoNLL-U column"
        elif name not in column_names:
            reason = (
                f"it has the column {name}, but the output's first sentence does not, and a file has only "
                f"one {DECLARATION_KEY}; put this input first, or write it to a separate file"
            )
        elif len(cells) != len(sentence):
            reason = f"the column {name} has {len(cells)} cells, but there are {len(sentence)} words"
        elif not all(map(_EXTRA_CELL_PATTERN.fullmatch, cells)):
            reason = f"a cell of the column {name} is empty or contains a tab or a line break"
        else:
            continue
        raise InputError(f"{sentence.location}: {reason}")


def _describe_invalid_value(sentence: Sentence) -> str:
    """Return an error message for the first comment or cell that cannot be written."""
    for comment in sentence.comments:
        if "\n" in comment:
            return f"the comment {comment!r:.60} contains a line break"
    rows = [
        [
            str(word.id),
            word.form,
            word.lemma,
            word.upos,
            word.xpos,
            word.feats,
            str(word.head),
            word.deprel,
            word.deps,
            word.misc,
        ]
        for word in sentence.words
    ]
    rows += [[f"{token.first}-{token.last}", *token.cells] for token in sentence.multiword_tokens]
    rows += [node.cells for node in sentence.empty_nodes]
    for row in rows:
        for column_name, cell in zip(CONLLU_HEADER, row, strict=False):
            if not cell or "\t" in cell or "\n" in cell:
                return (
                    f"{column_name} of row {row[0]} is {cell!r:.60}; "
                    "a cell cannot be empty or contain a tab or a line break"
                )
    return f"a multiword token or empty node does not have {_COLUMN_COUNT} columns"
