"""A CoNLL-U reader that reports an unreadable sentence as a finding, and continues with the next one."""

import re
import sys
from collections.abc import Iterable

from treewright.checking.findings import Category, Finding
from treewright.document.columns import Column
from treewright.document.sentence import Sentence, get_column, set_column
from treewright.errors import InputError
from treewright.filesystem.file_objects import PathOrFile, get_file_path, open_readable
from treewright.filesystem.line_reader import read_lines
from treewright.filesystem.text_files import get_display_name
from treewright.formats.conllu import parse_conllu

_WORD_ROW_REGEX = re.compile(r"([0-9]{1,9}) *\t([^\t\r\n]*)\t")


def read_treebank_file(path: PathOrFile, encoding: str) -> list[Sentence | Finding]:
    """Apply `parse_treebank_lines` to an open file or to a path. The path "-" is stdin."""
    name = get_display_name(get_file_path(path))
    with open_readable(path, encoding) as stream:
        return parse_treebank_lines(read_lines(stream, name), name)


def parse_treebank_lines(lines: Iterable[str], name: str) -> list[Sentence | Finding]:
    """Return each sentence, or the finding for its first syntax error.

    Raise `InputError` if there is a syntax error before the first word row, as in a file of another format.
    """
    items: list[Sentence | Finding] = []

    def record_error(error: InputError, first_line_number: int, block: list[str]) -> None:
        if not items and not any(map(_WORD_ROW_REGEX.match, block)):
            raise error
        items.append(_build_syntax_finding(error, name, dict(enumerate(block, first_line_number))))

    for sentence in parse_conllu(lines, name, on_error=record_error):
        _intern_cells(sentence)
        items.append(sentence)
    return items


def _intern_cells(sentence: Sentence) -> None:
    """Share equal strings between sentences, because the entire treebank stays in memory."""
    for column in Column:
        if column != Column.HEAD:
            set_column(sentence, column, list(map(sys.intern, get_column(sentence, column))))


def _build_syntax_finding(error: InputError, name: str, line_by_number: dict[int, str]) -> Finding:
    """Convert an error of `parse_conllu`, whose message has the form `name:line: reason`."""
    line_number, _, reason = str(error).removeprefix(f"{name}:").partition(": ")
    row = _WORD_ROW_REGEX.match(line_by_number[int(line_number)])
    header = Sentence.from_forms([])
    header.comments = list(line_by_number.values())
    return Finding(
        sentence=None,
        sent_id=header.id,
        location=f"{name}:{line_number}",
        word=int(row[1]) if row else None,
        form=row[2] if row else None,
        category=Category.syntax,
        reason=reason,
        score=1.0,
    )
