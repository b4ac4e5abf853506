"""Contiguous word ranges of a sentence: phrases and chunks."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from treewright.document.attributes import restore_spacing
from treewright.document.tree import ChildLists, list_descendants
from treewright.normalization import normalize_nfc

if TYPE_CHECKING:
    from treewright.document.sentence import MultiwordToken, Sentence, Span, Word

_HYPHENS = ("-", "\u2010", "\u2011")

_restore_cached_spacing = lru_cache(maxsize=20_000)(restore_spacing)


@dataclass(slots=True, repr=False)
class Phrase:
    """The words with the ids `first` to `last`, and their `head`."""

    head: Word
    first: int
    last: int

    @classmethod
    def from_subtree(cls, head: Word, child_lists: ChildLists) -> Phrase:
        """Return the smallest phrase that contains `head` and all of its descendants."""
        word_ids = list_descendants(child_lists, head.id)
        return cls(head, min(word_ids), max(word_ids))

    @property
    def words(self) -> list[Word]:
        """The words of the phrase."""
        return [self.head.sentence.word(word_id) for word_id in range(self.first, self.last + 1)]

    @property
    def span(self) -> Span | None:
        """The start and end offsets in the input text, or None if the sentence has no spans."""
        return get_range_span(self.head.sentence, self.first, self.last)

    @property
    def text(self) -> str:
        """The text that `span` covers. This includes all of a contraction such as `do` (de + o)."""
        return get_range_text(self.head.sentence, self.first, self.last, split_contractions=False)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Phrase({self.text!r})"


@dataclass(slots=True, repr=False)
class Chunk:
    """The words with the ids `first` to `last`, and a `label` such as NP."""

    sentence: Sentence
    label: str
    first: int
    last: int

    @property
    def words(self) -> list[Word]:
        """The words of the chunk."""
        return [self.sentence.word(word_id) for word_id in range(self.first, self.last + 1)]

    @property
    def head(self) -> Word:
        """The word whose own head is outside the chunk. Without a tree, it is inferred from UPOS."""
        sentence, first_id, last_id = self.sentence, self.first, self.last
        heads = sentence.heads[first_id - 1 : last_id]
        root_ids = [
            word_id for word_id, head in enumerate(heads, first_id) if not first_id <= (head or 0) <= last_id
        ]
        if root_ids and None not in heads:
            for word_id in root_ids:
                if sentence.upos[word_id - 1] != "PUNCT":
                    return sentence.word(word_id)
            return sentence.word(root_ids[0])
        words = self.words
        if self.label == "NP" and (noun := _find_head_noun(words)):
            return noun
        return words[0] if self.label == "PP" else words[-1]

    @property
    def span(self) -> Span | None:
        """The start and end offsets in the input text, or None if the sentence has no spans."""
        return get_range_span(self.sentence, self.first, self.last)

    @property
    def text(self) -> str:
        """The original text. If the chunk splits a contraction, only the words in the chunk are included."""
        return get_range_text(self.sentence, self.first, self.last, split_contractions=True)

    def __repr__(self) -> str:
        return f"Chunk({self.label}, {self.text!r})"


def compute_subtree_ranges(heads: Sequence[int | None]) -> Iterator[tuple[int, int]]:
    """Return the first and the last word id of `Word.phrase` for each word, in linear time."""

    def find_first_descendants(word_ids: Iterable[int]) -> list[int]:
        # A word passes its id to its ancestors, up to one that has the id of an earlier descendant.
        descendants = [0] * len(heads)
        for word_id in word_ids:
            ancestor: int | None = word_id
            while ancestor and not descendants[ancestor - 1]:
                descendants[ancestor - 1], ancestor = word_id, heads[ancestor - 1]
        return descendants

    word_ids = range(1, len(heads) + 1)
    return zip(find_first_descendants(word_ids), find_first_descendants(reversed(word_ids)), strict=True)


def find_word_offsets(token_form: str, word_forms: list[str]) -> list[Span] | None:
    """Return the offsets of each word in a multiword token, or None if it is not their concatenation.

    A hyphen between two words is allowed, and belongs to neither.
    """
    offsets: list[Span] = []
    end = 0
    for form in word_forms:
        start = end
        if offsets and not token_form.startswith(form, end) and token_form.startswith(_HYPHENS, end):
            start += 1
        if not token_form.startswith(form, start):
            return None
        end = start + len(form)
        offsets.append((start, end))
    return offsets if end == len(token_form) else None


def get_range_text(sentence: Sentence, first_id: int, last_id: int, *, split_contractions: bool) -> str:
    """Return the text of words `first_id` to `last_id`, sliced from `input_text` if it is available.

    A multiword token may be partly outside the range. With `split_contractions`, only its words inside the
    range are included (`o` of `do` = de + o). Otherwise the result is the text that the range's span covers.
    """
    input_text, spans = sentence.source_info.input_text, sentence.spans
    tokens = sentence.multiword_tokens and [
        token for token in sentence.multiword_tokens if token.first <= last_id and first_id <= token.last
    ]
    is_split = tokens and (tokens[0].first < first_id or last_id < tokens[-1].last)
    if input_text is not None and spans and not (split_contractions and is_split):
        return input_text[spans[first_id - 1][0] : spans[last_id - 1][1]]
    if split_contractions and tokens:
        return "".join(_iter_word_fragments(sentence, first_id, last_id)).strip()
    start = first_id - 1
    fragments = list(
        map(_restore_cached_spacing, sentence.forms[start:last_id], sentence.misc[start:last_id])
    )
    for token in tokens:
        word_ids = range(max(token.first, first_id), min(token.last, last_id) + 1)
        fragments[word_ids.start - first_id : word_ids.stop - first_id] = _list_token_fragments(
            sentence, token, word_ids
        )
    return "".join(fragments).strip()


def _list_token_fragments(sentence: Sentence, token: MultiwordToken, word_ids: range) -> list[str]:
    """Return a fragment for each of `word_ids` in `token`. Together they are the text of their span."""
    offsets = find_word_offsets(token.form, sentence.forms[token.first - 1 : token.last])
    if not offsets:
        return [""] * (len(word_ids) - 1) + [_restore_cached_spacing(token.form, token.misc)]
    fragments: list[str] = []
    for word_id in word_ids:
        index, form = word_id - token.first, sentence.forms[word_id - 1]
        hyphen = token.form[offsets[index - 1][1] : offsets[index][0]] if fragments else ""
        fragments.append(hyphen + (restore_spacing(form, token.misc) if word_id == token.last else form))
    return fragments


def _iter_word_fragments(sentence: Sentence, first_id: int, last_id: int) -> Iterator[str]:
    """Yield the text and spacing of each token in the range, or of its words if the range splits it."""
    input_text = sentence.source_info.input_text
    token_by_first_id = {token.first: token for token in sentence.multiword_tokens if token.last <= last_id}
    misc_by_last_id = {token.last: token.misc for token in sentence.multiword_tokens}
    start_id = first_id
    while start_id <= last_id:
        if token := token_by_first_id.get(start_id):
            form, end_id = token.form, token.last
        else:
            form, end_id = sentence.forms[start_id - 1], start_id
        if input_text is not None and (span := get_range_span(sentence, start_id, end_id)):
            input_form = input_text[span[0] : span[1]]
            if normalize_nfc(input_form) == form:
                form = input_form
        yield restore_spacing(form, misc_by_last_id.get(end_id, sentence.misc[end_id - 1]))
        start_id = end_id + 1


def get_range_span(sentence: Sentence, first_id: int, last_id: int) -> Span | None:
    """Return the offsets of words `first_id` to `last_id` in the input text, or None without spans."""
    return (sentence.spans[first_id - 1][0], sentence.spans[last_id - 1][1]) if sentence.spans else None


def _find_head_noun(words: list[Word]) -> Word | None:
    """Return the last common noun in the first run of nouns, or else the first proper noun in that run."""
    nouns = [word for word in words if word.upos in ("NOUN", "PROPN")]
    if not nouns:
        return None
    first_run = [noun for index, noun in enumerate(nouns) if noun.id == nouns[0].id + index]
    common_nouns = [noun for noun in first_run if noun.upos == "NOUN"]
    return common_nouns[-1] if common_nouns else first_run[0]
