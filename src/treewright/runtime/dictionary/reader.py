"""Read and validate dictionary files: TSV or CSV with a header."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import chain, islice
from operator import itemgetter

from treewright.document.sentence import BLANK
from treewright.document.tagsets import normalize_feats, normalize_upos
from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.line_reader import read_lines
from treewright.filesystem.text_files import STANDARD_STREAM, get_display_name, open_text
from treewright.formats.csv_reader import MAX_TITLE_ROWS, read_csv_table
from treewright.normalization import normalize_whitespace
from treewright.runtime.dictionary.entries import Dictionary, make_dictionary_key

COLUMN_NAMES = ("form", "lemma", "upos", "xpos", "feats", "words")

_MAX_FORM_CHARACTER_COUNT = 200
_CONTROL_CHARACTER_PATTERN = re.compile(r"[\0-\x1f\x7f]")
_KEY_COLUMN_PATTERN = re.compile(
    r'(?:^|[,;\t|])[\s"\ufeff]*(form|lemma)[ "\xa0]*(?=[,;\t|\r\n]|$)', re.IGNORECASE
)


def load_dictionary(paths: Sequence[str], model_upos: Sequence[str] = ()) -> Dictionary | None:
    """Return the entries of all `paths`, or None if there is no path. `model_upos` extends UD's tags."""
    if not paths:
        return None
    if STANDARD_STREAM in paths:
        raise InputError(f"dictionary (--dictionary) is {STANDARD_STREAM!r}, but it must be a file path")
    rows_by_key: dict[str, str] = {}
    contraction_keys = set()
    normalize_tags = lru_cache(maxsize=100_000)(partial(_normalize_tags, model_upos))
    for path in paths:
        name = get_display_name(path)
        with open_text(path, None) as stream:
            for line_number, (form, lemma, upos, xpos, feats, words) in _read_rows(
                read_lines(stream, name), name
            ):
                key = make_dictionary_key(form)
                if (lemma := normalize_whitespace(lemma)) == BLANK:
                    lemma = ""
                try:
                    if not 0 < len(key) <= _MAX_FORM_CHARACTER_COUNT:
                        raise InputError(
                            f"form has {len(key)} characters, "
                            f"but it must have 1 to {_MAX_FORM_CHARACTER_COUNT}"
                        )
                    if not (lemma + words).isprintable():
                        _validate_characters(lemma=lemma, words=normalize_whitespace(words))
                    if words and (words := _normalize_words(words, key, lemma)):
                        contraction_keys.add(key)
                    row = f"{lemma}\t{normalize_tags(upos, xpos, feats, words.count(' ') + 1)}\t{words}"
                except InputError as error:
                    raise InputError(f"{name}:{line_number}: {error}") from None
                rows_by_key[key] = f"{rows_by_key[key]}\n{row}" if key in rows_by_key else row
    return Dictionary(rows_by_key, contraction_keys)


def _read_rows(lines: Iterator[str], name: str) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yield the line number and the `COLUMN_NAMES` cells of each row. A missing form column is the lemma."""
    first_lines = list(islice(lines, MAX_TITLE_ROWS + 1))
    header, rows = read_csv_table(chain(first_lines, lines), name, _find_key_column(first_lines, name))
    column_names = [normalize_whitespace(cell).lower() for cell in header]
    _validate_header(column_names, name)
    column_count = len(column_names)
    index_by_name = {column_name: index for index, column_name in enumerate(column_names)}
    index_by_name.setdefault("form", index_by_name.get("lemma", 0))
    # A missing column reads the empty cell that is appended to each row.
    get_cells = itemgetter(*(index_by_name.get(column_name, column_count) for column_name in COLUMN_NAMES))
    form_index, padding = index_by_name["form"], [""] * (column_count + 1)
    for line_number, cells, error in rows:
        if not error and len(cells) > column_count and "".join(cells[column_count:]).strip():
            error = (
                f"the row has {len(cells)} cells, but the header has {column_count}; "
                "put a cell that contains the delimiter in double quotes"
            )
        if error:
            raise InputError(f"{name}:{line_number}: {error}")
        if cells != header:
            cells = cells[:column_count] + padding
            if cells[form_index].strip() or "".join(cells).strip():
                yield line_number, get_cells(cells)


def _find_key_column(first_lines: Iterable[str], name: str) -> str:
    """Return "form" if the header has that column, and otherwise "lemma"."""
    for line in first_lines:
        if column_names := [match.lower() for match in _KEY_COLUMN_PATTERN.findall(line)]:
            return min(column_names)
    raise InputError(
        f"{name}: the dictionary has no header with the column form; "
        f"start it with a line that names its columns, which can be {', '.join(COLUMN_NAMES)}"
    )


def _validate_header(column_names: list[str], name: str) -> None:
    for column_name in COLUMN_NAMES:
        if column_names.count(column_name) > 1:
            raise InputError(f"{name}: two columns are named {column_name!r}; rename one")
    if ignored_names := [repr(cell) for cell in column_names if cell and cell not in COLUMN_NAMES]:
        warnings.warn(
            f"{name}: ignored the columns {', '.join(ignored_names)}; "
            f"a dictionary has {', '.join(COLUMN_NAMES)}",
            TreewrightWarning,
            stacklevel=2,
        )


def _validate_characters(**cells: str) -> None:
    for column_name, cell in cells.items():
        if _CONTROL_CHARACTER_PATTERN.search(cell):
            raise InputError(f"{column_name} is {cell!r}, but it cannot contain a control character")


def _normalize_words(cell: str, key: str, lemma: str) -> str:
    """Return the space-separated words of a contraction, or "" if `cell` is blank or repeats the form."""
    words = normalize_whitespace(cell)
    if words in ("", BLANK) or (" " not in words and make_dictionary_key(words).lower() == key.lower()):
        return ""
    if " " not in words:
        raise InputError(f"words is {words!r}, but it must have two or more words, separated by spaces")
    if " " in key:
        raise InputError(f"form is {key!r}, but a form with words cannot contain a space")
    _split_by_word(lemma, "lemma", words.count(" ") + 1)
    return words


def _normalize_tags(model_upos: Sequence[str], upos: str, xpos: str, feats: str, word_count: int) -> str:
    """Return the three cells with tabs between them. Without a UPOS, a lone "_" is an unknown cell."""
    upos, xpos, feats = map(normalize_whitespace, (upos, xpos, feats))
    if upos in ("", BLANK):
        upos, xpos, feats = ("" if cell == BLANK else cell for cell in (upos, xpos, feats))
    elif word_count > 1:
        xpos, feats = (" ".join([BLANK] * word_count) if cell == BLANK else cell for cell in (xpos, feats))
    if word_count == 1 and " " in xpos:
        raise InputError(f"xpos is {xpos!r}, but it cannot contain a space")
    upos_tags = [
        tag if tag == BLANK else normalize_upos(tag, model_upos)
        for tag in _split_by_word(upos, "upos", word_count)
    ]
    feats_cells = map(normalize_feats, _split_by_word(feats, "feats", word_count))
    return "\t".join(map(" ".join, (upos_tags, _split_by_word(xpos, "xpos", word_count), feats_cells)))


def _split_by_word(cell: str, column_name: str, word_count: int) -> list[str]:
    values = [cell] if cell and word_count == 1 else cell.split()
    if values and len(values) != word_count:
        raise InputError(
            f"{column_name} is {cell!r}, but words has {word_count} words; "
            "give one value per word, separated by spaces, or leave the cell empty"
        )
    return values
