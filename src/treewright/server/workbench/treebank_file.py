"""The file of `serve --file`. Saves are atomic, and never overwrite an external modification."""

import gzip
import hashlib
from pathlib import Path
from threading import Lock

from treewright.document.sentence import Sentence
from treewright.errors import InputError, TreewrightError
from treewright.filesystem.atomic_write import fsync_file, replace_file_atomically
from treewright.filesystem.text_files import is_gzip_path, open_text
from treewright.formats.conllu import parse_conllu_string
from treewright.formats.conllu_plus import (
    CONLLU_HEADER,
    ColumnNames,
    extend_columns,
    format_declaration,
    get_declared_columns,
)
from treewright.formats.conllu_writer import format_columns

# At gzip's default level, saving each edit of a large treebank would take seconds.
_GZIP_LEVEL = 3


class ConflictError(TreewrightError):
    """The file was modified after the page last read or saved it."""


class TreebankFile:
    """A CoNLL-U or CoNLL-U Plus file with optimistic concurrency control.

    A revision is the SHA-256 digest of the text, so it remains valid after a server restart.
    """

    def __init__(self, path: Path) -> None:
        if not path.parent.is_dir():
            raise InputError(f"{path}: the directory {path.parent} does not exist")
        self.path = path
        self._lock = Lock()
        self._load_sentences()

    def read_sentences(self) -> tuple[str, list[Sentence]]:
        """Read the file again, and return its revision and its sentences."""
        with self._lock:
            sentences = self._load_sentences()
            return self._revision, sentences

    def splice_sentences(self, revision: str, start_index: int, removed_count: int, conllu: str) -> str:
        """Replace `removed_count` sentences at `start_index` with `conllu`, and return the new revision.

        Raises `ConflictError` if `revision` is not the file's current revision.
        """
        new_sentences = parse_conllu_string(conllu, "the change")
        end_index = start_index + removed_count
        with self._lock:
            if revision != self._revision:
                raise self._create_conflict_error()
            if end_index > len(self._sentence_blocks):
                raise InputError(
                    f"the change ends at sentence {end_index}, "
                    f"but {self.path.name} has only {len(self._sentence_blocks)} sentences"
                )
            column_names, old_blocks = self._column_names, self._sentence_blocks
            if old_blocks or column_names:
                column_names = _select_columns(column_names, new_sentences)
            else:
                column_names = _select_file_columns(new_sentences)
            if column_names != self._column_names:
                old_blocks = _format_blocks(parse_conllu_string(self._text, str(self.path)), column_names)
            new_blocks = _format_blocks(new_sentences, column_names)
            sentence_blocks = [*old_blocks[:start_index], *new_blocks, *old_blocks[end_index:]]
            text = "".join([format_declaration(column_names) if column_names else "", *sentence_blocks])
            text = text.replace("\n", self._newline)
            self._write_text(text)
            self._cache_content(text, column_names, sentence_blocks)
            return self._revision

    def _load_sentences(self) -> list[Sentence]:
        text = self._read_text()
        sentences = parse_conllu_string(text, str(self.path))
        self._newline = "\r\n" if 2 * text.count("\r\n") > text.count("\n") else "\n"
        column_names = _select_file_columns(sentences)
        self._cache_content(text, column_names, _format_blocks(sentences, column_names))
        return sentences

    def _cache_content(self, text: str, column_names: ColumnNames | None, sentence_blocks: list[str]) -> None:
        self._column_names = column_names
        self._text = text
        self._sentence_blocks = sentence_blocks
        self._revision = hashlib.sha256(text.encode()).hexdigest()

    def _read_text(self) -> str:
        """Return the file's text, or "" if the file does not exist yet."""
        if not self.path.exists():
            return ""
        with open_text(self.path, None) as stream:
            return stream.read()

    def _write_text(self, text: str) -> None:
        content = text.encode()
        if is_gzip_path(self.path):
            content = gzip.compress(content, _GZIP_LEVEL, mtime=0)
        with replace_file_atomically(self.path) as temporary_path:
            temporary_path.write_bytes(content)
            fsync_file(temporary_path)
            # Check immediately before the rename, to minimize the race window. Raising cancels the rename.
            if not self._is_unchanged():
                raise self._create_conflict_error()

    def _is_unchanged(self) -> bool:
        try:
            return self._read_text() == self._text
        except InputError:
            return False

    def _create_conflict_error(self) -> ConflictError:
        return ConflictError(
            f"{self.path.name} was changed by another program or tab, and was not overwritten"
        )


def _select_file_columns(sentences: list[Sentence]) -> ColumnNames | None:
    """Return the columns of a file that consists of `sentences`, or None for plain CoNLL-U."""
    return _select_columns(get_declared_columns(sentences[0]) if sentences else None, sentences)


def _select_columns(column_names: ColumnNames | None, new_sentences: list[Sentence]) -> ColumnNames | None:
    """Return the columns of a file after `new_sentences` are added. None means plain CoNLL-U."""
    if column_names or any(sentence.extra_columns for sentence in new_sentences):
        return extend_columns(column_names or CONLLU_HEADER, new_sentences)
    return None


def _format_blocks(sentences: list[Sentence], column_names: ColumnNames | None) -> list[str]:
    return [format_columns(sentence, column_names or CONLLU_HEADER) for sentence in sentences]
