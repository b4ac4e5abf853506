"""Checks that prevent `-o` from overwriting a model file or reviewed annotation."""

import gzip
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from os.path import realpath
from pathlib import Path
from typing import NoReturn, TextIO

from treewright.document.columns import Column
from treewright.document.enhanced_deps import split_deps
from treewright.document.provenance import (
    COLUMN_BY_NAME,
    NULLABLE_COLUMNS,
    PINNABLE_COLUMN_BY_NAME,
    get_blank_value,
    get_pinned_columns,
    has_done_status,
)
from treewright.document.sentence import Sentence, get_column
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, is_gzip_path, is_stream_path, open_output
from treewright.formats.conllu import parse_conllu, read

_SUGGESTION = "set a different -o, or pass --force to replace it"
# Patterns that start with a literal are fast enough to scan the output of an earlier run at any size.
_REVIEW_MARKER_PATTERNS = (re.compile(rb"Pinned="), re.compile(rb"status\s*=\s*(?i:done)"))
_SCAN_CHUNK_BYTES = 1 << 20
_MODEL_FILE_PATTERN = re.compile(
    r"manifest\.json|(tokenizer|tables)\.json\.gz|.*\.onnx|(README|LICEN[CS]E).*"
)


def open_protected_output(
    output_path: str, *, force: bool = False, is_conllu: bool = False, encoding: str = DEFAULT_ENCODING
) -> AbstractContextManager[TextIO]:
    """Call `open_output`, but unless `force` is set, refuse to replace a model file or reviewed annotation.

    If the output `is_conllu`, it may replace done sentences and pinned cells that it also contains.
    `encoding` is used for an existing file that is not UTF-8.
    """
    if force or is_stream_path(output_path):
        return open_output(output_path)
    check_output_replaceable(output_path, lambda: is_conllu, encoding)
    # The comparison runs just before the rename, because the workbench may save the file during this run.
    return open_output(
        output_path, partial(_check_review_preserved, output_path, encoding) if is_conllu else None
    )


def check_output_replaceable(
    output_path: str, can_preserve_review: Callable[[], bool], encoding: str
) -> None:
    """Raise `InputError` before parsing if `output_path` is already known to be protected."""
    if is_stream_path(output_path) or not Path(output_path).exists():
        return
    for path in (Path(output_path), Path(realpath(output_path))):
        if _is_model_file(path):
            raise InputError(f"{output_path} is a file of the model {path.absolute().parent}; {_SUGGESTION}")
    if not can_preserve_review():
        _check_review_preserved(output_path, encoding, None)


def _is_model_file(path: Path) -> bool:
    if not _MODEL_FILE_PATTERN.fullmatch(path.name):
        return False
    from treewright.model_format.directory import is_model_directory

    return is_model_directory(path.parent)


def _check_review_preserved(output_path: str, encoding: str, new_path: Path | None) -> None:
    """Raise `InputError` unless the file `new_path` has all reviewed annotation of `output_path`."""
    if not _has_review_markers(output_path):
        return
    missing_keys: Counter[int] = Counter()
    location_by_key: dict[int, str] = {}
    for candidate_encoding in dict.fromkeys([DEFAULT_ENCODING, encoding]):
        try:
            missing_keys, location_by_key = _count_review_keys(read(output_path, encoding=candidate_encoding))
            break
        except InputError as error:
            if candidate_encoding == encoding:
                _raise_review_error(output_path, f"it cannot be read for comparison ({error})")
    if new_path and missing_keys:
        open_file = gzip.open if is_gzip_path(output_path) else open
        with open_file(new_path, "rt", encoding="utf-8", newline="\n") as lines:
            for sentence in parse_conllu(lines, "the output"):
                missing_keys.subtract(key for key in _iter_preserved_keys(sentence) if key in missing_keys)
    if (missing_key := next(iter(+missing_keys), None)) is not None:
        _raise_review_error(
            output_path, f"the output would not preserve them in {location_by_key[missing_key]}"
        )


def _raise_review_error(output_path: str, reason: str) -> NoReturn:
    raise InputError(f"{output_path} has done sentences or pinned cells, and {reason}; {_SUGGESTION}")


def _has_review_markers(path: str) -> bool:
    """Return whether a tab-separated file, in any encoding, may have a done sentence or a pinned cell."""
    open_file = gzip.open if is_gzip_path(path) else open
    with suppress(OSError, EOFError, zlib.error), open_file(path, "rb") as stream:
        while chunk := stream.read(_SCAN_CHUNK_BYTES) + stream.readline(_SCAN_CHUNK_BYTES):
            chunk = chunk.replace(b"\0", b"")  # The markers are ASCII, which UTF-16 pads with NULs.
            if b"\t" in chunk and any(pattern.search(chunk) for pattern in _REVIEW_MARKER_PATTERNS):
                return True
    return False


def _count_review_keys(sentences: Iterable[Sentence]) -> tuple[Counter[int], dict[int, str]]:
    """Return the count and the location of each hash of a done sentence or a pinned cell."""
    key_counts: Counter[int] = Counter()
    location_by_key = {}
    for sentence in sentences:
        for key in [_hash_sentence(sentence)] if has_done_status(sentence) else _iter_cell_keys(sentence):
            key_counts[key] += 1
            location_by_key[key] = sentence.location
    return key_counts, location_by_key


def _iter_preserved_keys(sentence: Sentence) -> Iterator[int]:
    """Yield the keys that `sentence` preserves. A done sentence also preserves pins on any of its cells."""
    if is_done := has_done_status(sentence):
        yield _hash_sentence(sentence)
    yield from _iter_cell_keys(sentence, include_unpinned=is_done)


def _hash_sentence(sentence: Sentence) -> int:
    columns = [sentence.forms, *(get_column(sentence, column) for column in COLUMN_BY_NAME.values())]
    return hash(tuple(map(tuple, columns)))


def _iter_cell_keys(sentence: Sentence, *, include_unpinned: bool = False) -> Iterator[int]:
    forms_hash = hash(tuple(sentence.forms))
    for index in range(len(sentence)):
        columns = (
            PINNABLE_COLUMN_BY_NAME.values() if include_unpinned else get_pinned_columns(sentence, index)
        )
        for column in columns:
            cell = get_column(sentence, column)[index]
            if column == Column.DEPS:  # A re-parse can add an arc, to keep the graph connected.
                yield from (hash((forms_hash, index, column, arc)) for arc in split_deps(cell))
            # In the other columns, a blank cell is unknown even if it is pinned, and the parser fills it.
            elif column in NULLABLE_COLUMNS or cell != get_blank_value(column):
                yield hash((forms_hash, index, column, cell))
