"""The column layouts of CoNLL-U Plus: read `# global.columns`, and map rows to and from the ten columns."""

import re
from collections.abc import Collection, Iterable

from treewright.document.columns import Column, ColumnLayout
from treewright.document.sentence import BLANK, Sentence, get_column
from treewright.errors import InputError

ColumnNames = tuple[str, ...]

CONLLU_HEADER: ColumnNames = ("ID", *(column.name for column in Column))
EXPRESSION_COLUMN = "PARSEME:MWE"
CUPT_HEADER = (*CONLLU_HEADER, EXPRESSION_COLUMN)
PLUS_SUFFIXES = (".conllup", ".cupt")
DECLARATION_KEY = "global.columns"
DECLARATION_PATTERN = re.compile(r"#[ \t]*global\.columns[ \t]*=([^\r\n]*)")

# UPOSTAG and XPOSTAG are the names in UD v1.
_STANDARD_NAME_BY_ALIAS = {name: name for name in CONLLU_HEADER} | {"UPOSTAG": "UPOS", "XPOSTAG": "XPOS"}


def parse_declaration(line: str, location: str) -> ColumnNames | None:
    """Return the names in a `# global.columns` comment, or None for any other line."""
    if not (match := DECLARATION_PATTERN.match(line)):
        return None
    names = tuple(_STANDARD_NAME_BY_ALIAS.get(name.upper(), name) for name in match[1].split())
    if "FORM" not in names:
        raise InputError(f"{location}: {DECLARATION_KEY} is {match[1].strip()!r:.100}; it must include FORM")
    if len(set(names)) < len(names):
        repeated_name = next(name for name in names if names.count(name) > 1)
        raise InputError(f"{location}: {DECLARATION_KEY} lists {repeated_name} twice; rename one column")
    return names


def format_declaration(column_names: ColumnNames) -> str:
    """Return the first line of a file that has `column_names`."""
    return f"# {DECLARATION_KEY} = {' '.join(column_names)}\n"


def is_row(line: str, column_names: ColumnNames) -> bool:
    """Return whether `line` is not a comment. Unless the first column is ID, a row may start with "#"."""
    if not line.startswith("#"):
        return True
    cells = line.rstrip().split("\t")
    is_single_word = " " not in cells[0] and not DECLARATION_PATTERN.match(line)
    return column_names[0] != "ID" and len(cells) == len(column_names) and is_single_word


def split_row(line: str, column_names: ColumnNames) -> list[str]:
    """Return one cell for each of `column_names`. An empty cell becomes "_"."""
    column_count = len(column_names)
    cells = [cell.strip(" ") or BLANK for cell in line.rstrip("\r\n").split("\t")]
    if len(cells) == column_count:
        return cells
    if set(cells[column_count:]) == {BLANK}:
        return cells[:column_count]
    if len(cells) == len(CONLLU_HEADER) and column_names[: len(cells)] == CONLLU_HEADER:
        return cells + [BLANK] * (column_count - len(cells))  # Plain CoNLL-U was appended to the file.
    if line.startswith('"#'):
        raise InputError("the comment is quoted, as in a spreadsheet export; save the file without quoting")
    if len(line.split()) >= column_count > len(cells) and " " in line.strip():
        raise InputError("columns are separated by spaces; CoNLL-U requires tabs")
    raise InputError(
        f"expected {column_count} tab-separated columns, found {len(cells)}; "
        f"for columns other than {' '.join(column_names)}, list them in '# {DECLARATION_KEY} = …'"
    )


def store_extra_cells(sentence: Sentence, column_names: ColumnNames, rows: list[dict[str, str]]) -> None:
    """Record the layout and the non-standard cells of `sentence`. `rows` has its cells by column name."""
    extra_names = [name for name in column_names if name not in CONLLU_HEADER]
    word_rows = [row for row in rows if row["ID"].isdigit()]
    sentence.extra_columns = {name: [row[name] for row in word_rows] for name in extra_names}
    non_word_cells = {
        row["ID"].partition("-")[0]: {name: row[name] for name in extra_names}
        for row in rows
        if not row["ID"].isdigit()
    }
    sentence.source_info.layout = ColumnLayout(column_names, non_word_cells)


def get_declared_columns(sentence: Sentence) -> ColumnNames | None:
    """Return the columns of the sentence's file and any added extra columns, or None for plain CoNLL-U."""
    layout = sentence.source_info.layout
    if not (layout or sentence.extra_columns):
        return None
    kept_names = [
        name
        for name in (layout.names if layout else CONLLU_HEADER)
        if name in CONLLU_HEADER or name in sentence.extra_columns
    ]
    return tuple(dict.fromkeys([*kept_names, *sentence.extra_columns]))


def find_nonblank_columns(sentence: Sentence) -> set[str]:
    """Return the names of the standard columns that a file needs to store `sentence`."""
    names = {column.name for column in Column if not {BLANK, None}.issuperset(get_column(sentence, column))}
    non_word_rows = [token.cells for token in sentence.multiword_tokens]
    non_word_rows += [node.cells[1:] for node in sentence.empty_nodes]
    for cells in non_word_rows:
        names.update(column.name for column, cell in zip(Column, cells, strict=False) if cell != BLANK)
    if non_word_rows or names & {"HEAD", "DEPS"}:
        names.add("ID")
    return names


def add_standard_columns(column_names: ColumnNames, required_names: Collection[str]) -> ColumnNames:
    """Insert each missing name of `required_names` after the standard column that precedes it in CoNLL-U."""
    names = list(column_names)
    insertion_index = 0
    for name in CONLLU_HEADER:
        if name in required_names and name not in names:
            names.insert(insertion_index, name)
        if name in names:
            insertion_index = names.index(name) + 1
    return tuple(names)


def extend_columns(column_names: ColumnNames, sentences: Iterable[Sentence]) -> ColumnNames:
    """Return `column_names` extended with the columns that `sentences` require."""
    for sentence in sentences:
        column_names = add_standard_columns(column_names, find_nonblank_columns(sentence))
        column_names = tuple(dict.fromkeys([*column_names, *sentence.extra_columns]))
    return column_names
