"""Selection of sentences by id, for `--sentence`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from treewright.cli.output import format_truncated_list
from treewright.document.sentence import Document, Sentence
from treewright.errors import InputError
from treewright.formats.sentence_ids import get_effective_id
from treewright.normalization import normalize_nfc


class SentenceSelector:
    """Selects the first sentence with each of `sentence_ids`, in input order."""

    def __init__(self, sentence_ids: Iterable[str]) -> None:
        self._pending_ids = dict.fromkeys(normalize_nfc(sentence_id.strip()) for sentence_id in sentence_ids)
        self._first_id: str | None = None
        self._current_document_id: str | None = None
        self._document_id_by_sentence_id: dict[str, str | None] = {}

    def needs_parse(self, sentence: Sentence) -> bool:
        """Return whether `sentence` is selected. Call this for every sentence of a file, before parsing."""
        if sentence.source_info.starts_input or sentence.starts_document:
            self._current_document_id = sentence.comment("newdoc id")
        if not self._is_pending(sentence):
            return False
        self._document_id_by_sentence_id.setdefault(_get_normalized_id(sentence), self._current_document_id)
        return True

    def select_sentences(self, items: Iterable[Sentence | Document]) -> Iterator[Document]:
        """Yield a document for each selected sentence, and stop reading after the last one."""
        for item in items:
            for sentence in filter(self._is_pending, item if isinstance(item, Document) else [item]):
                del self._pending_ids[_get_normalized_id(sentence)]
                if isinstance(item, Document):
                    yield replace(item, sentences=[sentence])
                else:
                    yield Document(
                        "", [sentence], self._document_id_by_sentence_id[_get_normalized_id(sentence)]
                    )
            if not self._pending_ids:
                return
        detail = f"the first sentence has the id {self._first_id}" if self._first_id else "the input is empty"
        missing_ids = format_truncated_list(list(self._pending_ids))
        raise InputError(f"--sentence is {missing_ids}, but the input has no such id; {detail}")

    def _is_pending(self, sentence: Sentence) -> bool:
        sentence_id = _get_normalized_id(sentence)
        self._first_id = self._first_id or sentence_id
        return sentence_id in self._pending_ids


def _get_normalized_id(sentence: Sentence) -> str:
    return normalize_nfc(get_effective_id(sentence) or "")
