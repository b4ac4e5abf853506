"""Generate sentence ids, and keep them unique within a file."""

import errno
import re
import sqlite3
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import replace

from treewright.document.attributes import get_comment_key
from treewright.document.sentence import Document, Sentence
from treewright.errors import TreewrightWarning, defer_input_error
from treewright.filesystem.text_files import PathLike, get_base_name
from treewright.normalization import normalize_nfc, normalize_whitespace

LOOKAHEAD_WORDS = 20_000

_MAX_IDS_IN_MEMORY = 10_000
_INVALID_ID_CHARACTERS_PATTERN = re.compile(r"[\s/\x00-\x1f\ud800-\udfff]+")
_TEXT_COMMENT_PATTERN = re.compile(r"#\s*text\s*=")


class IdRegistry:
    """The ids in use, spilled to SQLite so that memory is bounded. Ids with the same `get_key` are equal."""

    def __init__(self, get_key: Callable[[str], str] = str) -> None:
        self._get_key = get_key
        self._cached_counts: dict[str, int] = {}
        self._database: sqlite3.Connection | None = None

    def reserve_id(self, requested_id: str) -> str:
        """Return `requested_id` on its first use, and then with the suffixes `(2)`, `(3)` and so on."""
        candidate_id = requested_id
        while True:
            key = self._get_key(candidate_id)
            use_count = self._cached_counts[key] = 1 + self._get_use_count(key)
            if len(self._cached_counts) >= _MAX_IDS_IN_MEMORY:
                self._flush_cache()
            if use_count == 1:
                return candidate_id
            candidate_id = f"{candidate_id}({use_count})"

    def close(self) -> None:
        """Close the temporary database, if there is one."""
        if self._database:
            self._database.close()

    def _get_use_count(self, key: str) -> int:
        if key in self._cached_counts or not self._database:
            return self._cached_counts.get(key, 0)
        (use_count,) = self._database.execute("SELECT count FROM ids WHERE id = ?", [key]).fetchone() or (0,)
        return use_count

    def _flush_cache(self) -> None:
        try:
            if not self._database:  # An empty path makes SQLite use a temporary file.
                self._database = sqlite3.connect("", check_same_thread=False)
                self._database.execute("CREATE TABLE ids (id TEXT PRIMARY KEY, count INTEGER) WITHOUT ROWID")
            self._database.executemany("REPLACE INTO ids VALUES (?, ?)", self._cached_counts.items())
        except sqlite3.OperationalError as error:
            raise OSError(errno.EIO, f"cannot store the sentence ids in a temporary file: {error}") from None
        self._cached_counts = {}


def get_path_id_stem(path: PathLike) -> str:
    """Return the prefix of the sentence ids that are generated for a file."""
    return _sanitize_id(get_base_name(path).stem)


def get_record_id_stem(record_id: object) -> str:
    """Return the prefix of the sentence ids that are generated for a record."""
    return _sanitize_id(str(record_id).strip())


def get_effective_id(sentence: Sentence) -> str | None:
    """Return `# sent_id`, or else the id that was generated from the sentence's position in its file."""
    return sentence.id or sentence.source_info.fallback_id


def insert_id_comment(comments: list[str], sentence_id: str) -> list[str]:
    """Return `comments` with `# sent_id` replaced, or else inserted before `# text` or at the end."""
    for index, line in enumerate(comments):
        if "sent_id" in line and get_comment_key(line) == "sent_id":
            return [*comments[:index], f"# sent_id = {sentence_id}", *comments[index + 1 :]]
    index = next(
        (index for index, line in enumerate(comments) if _TEXT_COMMENT_PATTERN.match(line)), len(comments)
    )
    return [*comments[:index], f"# sent_id = {sentence_id}", *comments[index:]]


def assign_sentence_id(sentence: Sentence, sentence_id: str) -> None:
    """Add `# sent_id` to a sentence that has no id."""
    sentence.comments = insert_id_comment(sentence.comments, sentence_id)


def add_text_comment(sentence: Sentence) -> None:
    """Add `# text` unless the sentence has it."""
    if sentence.comment("text") is None:
        sentence.comments.append(f"# text = {sentence.text}")


def assign_record_ids(document: Document) -> None:
    """Write the id of a parsed record to `# newdoc`, and derive the missing sentence ids from it."""
    if document.id is None or not document.sentences:
        return
    comments = document.sentences[0].comments
    if comments[:1] == ["# newdoc"]:
        comments[0] = f"# newdoc id = {normalize_whitespace(str(document.id))}"
    stem = get_record_id_stem(document.id)
    for sentence_number, sentence in enumerate(document.sentences, 1):
        if sentence.id is None:
            assign_sentence_id(sentence, f"{stem}-{sentence_number}")


def assign_fallback_ids(
    sentences: Iterable[Sentence], stem: str, *, needs_id: Callable[[Sentence], bool] = bool
) -> Iterator[Sentence]:
    """Set `source_info.fallback_id` from `stem` for each sentence that has no id and satisfies `needs_id`.

    If the file has ids from an earlier run, a later sentence may already use the generated id. A sentence is
    therefore buffered until the ids in the next `LOOKAHEAD_WORDS` words are known.
    """
    prefix = f"{stem}-"
    pending_sentences: deque[Sentence] = deque()
    pending_word_count = 0

    def pop_pending_sentence() -> Sentence:
        sentence = pending_sentences.popleft()
        if fallback_id := sentence.source_info.fallback_id:
            sentence.source_info.fallback_id = used_ids.reserve_id(fallback_id)
        return sentence

    with closing(IdRegistry()) as used_ids, defer_input_error(sentences) as valid_sentences:
        for sentence_number, sentence in enumerate(valid_sentences, 1):
            if (given_id := sentence.id) and given_id.startswith(f"{stem}-"):
                used_ids.reserve_id(given_id)
                prefix = f"{given_id}."  # Continuing the sequence would collide with the ids that follow.
            has_fallback = given_id is None and needs_id(sentence)
            sentence.source_info.fallback_id = f"{prefix}{sentence_number}" if has_fallback else None
            pending_sentences.append(sentence)
            pending_word_count += len(sentence)
            while pending_sentences and (
                pending_word_count > LOOKAHEAD_WORDS or not pending_sentences[0].source_info.fallback_id
            ):
                pending_word_count -= len(pending_sentences[0])
                yield pop_pending_sentence()
        while pending_sentences:
            yield pop_pending_sentence()


def assign_unique_ids(sentences: Iterable[Sentence], stem: str) -> Iterator[Sentence]:
    """Yield `sentences` for one output file, as shallow copies where the id changes.

    A parsed sentence without an id gets one from `stem`. A repeated id gets a suffix if its sentence came
    from raw text, and is kept if it was read from CoNLL-U. One warning is issued after the last sentence.
    """
    warning_message = None
    with closing(IdRegistry()) as used_ids:
        for sentence in assign_fallback_ids(sentences, stem, needs_id=_is_parsed):
            given_id = sentence.id
            if requested_id := sentence.source_info.fallback_id or given_id:
                unique_id = used_ids.reserve_id(requested_id)
                output_id = given_id if given_id and not sentence.spans else unique_id
                if unique_id != requested_id and warning_message is None:
                    warning_message = format_duplicate_id_warning(requested_id, output_id)
                if output_id != given_id:
                    sentence = replace(sentence, comments=insert_id_comment(sentence.comments, output_id))
            yield sentence
    if warning_message:
        warnings.warn(warning_message, TreewrightWarning, stacklevel=1)


def format_duplicate_id_warning(repeated_id: str, output_id: str) -> str:
    """Return the warning for `repeated_id`, which is written as `output_id`."""
    resolution = (
        "given ids are kept" if output_id == repeated_id else f"duplicates are renamed, as in {output_id}"
    )
    return f"the id {repeated_id} is repeated, which CoNLL-U forbids; {resolution}"


def _is_parsed(sentence: Sentence) -> bool:
    return bool(sentence.confidences or sentence.spans)


def _sanitize_id(text: str) -> str:
    return _INVALID_ID_CHARACTERS_PATTERN.sub("_", normalize_nfc(text))
