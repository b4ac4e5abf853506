"""Splitting of a gold and a system sentence stream into pairs of passages with the same text."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import accumulate, pairwise

from treewright.document.columns import Column
from treewright.document.sentence import Sentence, Span
from treewright.errors import InputError
from treewright.normalization import normalize_nfc

ROOT_INDEX = -1
"""The head index of a root word: id 0, converted to a zero-based index."""

# Unicode's space separators (Zs) are the only characters in which the two texts may differ.
_SPACE_PATTERN = re.compile("[ \u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")
_EXCERPT_CHARACTERS = 24


class Passage:
    """Consecutive sentences with zero-based word indices. Spans are offsets into the text without spaces.

    The lists of words and spans are computed on first use, after which no sentence may be added.
    """

    def __init__(self) -> None:
        self.sentences: list[Sentence] = []
        self.character_count = 0
        self.word_count = 0
        self.token_forms: list[str] = []
        """Without spaces."""
        self.multiword_ranges: list[range] = []
        self._sentence_lengths: list[int] = []

    def __len__(self) -> int:
        return self.word_count

    def get_column(self, column: Column) -> list[str]:
        """Return the cells of `column`, concatenated over all sentences."""
        cells: list[str] = []
        for sentence in self.sentences:
            cells += getattr(sentence, column)
        return cells

    def add_sentence(self, sentence: Sentence) -> str:
        """Append `sentence`, and return its text without spaces."""
        token_forms = sentence.forms[:]
        for token in reversed(sentence.multiword_tokens):
            token_forms[token.first - 1 : token.last] = [token.form]
        for token in sentence.multiword_tokens:
            self.multiword_ranges.append(
                range(self.word_count + token.first - 1, self.word_count + token.last)
            )
        text = "".join(token_forms)
        if _SPACE_PATTERN.search(text):
            token_forms = [_SPACE_PATTERN.sub("", form) for form in token_forms]
            text = "".join(token_forms)
        self.token_forms += token_forms
        self.sentences.append(sentence)
        self._sentence_lengths.append(len(text))
        self.character_count += len(text)
        self.word_count += len(sentence.forms)
        return text

    def has_same_words(self, other: "Passage") -> bool:
        """Return whether both passages have the same tokens, which consist of the same words."""
        return (
            self.token_forms == other.token_forms
            and self.multiword_ranges == other.multiword_ranges
            and (not self.multiword_ranges or self.get_column(Column.FORM) == other.get_column(Column.FORM))
        )

    def compute_sentence_spans(self) -> list[Span]:
        """Return the span of each sentence."""
        return list(pairwise(accumulate(self._sentence_lengths, initial=0)))

    def compute_token_spans(self) -> list[Span]:
        """Return the span of each token."""
        return list(pairwise(accumulate(map(len, self.token_forms), initial=0)))

    @cached_property
    def word_spans(self) -> list[Span]:
        """The span of each word's token."""
        spans = self.compute_token_spans()
        for indices in self.multiword_ranges:
            spans[indices.start : indices.start + 1] = [spans[indices.start]] * len(indices)
        return spans

    @cached_property
    def is_in_multiword(self) -> list[bool]:
        """Whether each word is part of a multiword token."""
        mask = [False] * self.word_count
        for indices in self.multiword_ranges:
            mask[indices.start : indices.stop] = [True] * len(indices)
        return mask

    @cached_property
    def forms(self) -> list[str]:
        """Spaces are removed, except from the words of a multiword token, which are not part of the text."""
        forms, word_forms = self.token_forms[:], self.get_column(Column.FORM)
        for indices in self.multiword_ranges:
            forms[indices.start : indices.start + 1] = word_forms[indices.start : indices.stop]
        return forms

    @cached_property
    def heads(self) -> list[int | None]:
        """The index of each word's head, `ROOT_INDEX`, or None if the head is not annotated."""
        heads: list[int | None] = []
        for sentence in self.sentences:
            offset = len(heads) - 1
            heads += [
                head + offset if head else None if head is None else ROOT_INDEX for head in sentence.heads
            ]
        return heads


class _PassageReader:
    """Accumulates a passage from a sentence stream, with one sentence of lookahead."""

    def __init__(self, name: str, sentences: Iterable[Sentence]) -> None:
        self.name = name
        self._sentences = (_normalize_sentence(sentence) for sentence in sentences if sentence.forms)
        self.next_sentence = next(self._sentences, None)
        self.last_sentence: Sentence | None = None
        self.passage = Passage()

    def read_sentence(self) -> str:
        """Append `next_sentence` to the passage, and return its text without spaces."""
        assert self.next_sentence is not None
        self.last_sentence, self.next_sentence = self.next_sentence, next(self._sentences, None)
        return self.passage.add_sentence(self.last_sentence)

    @property
    def is_before_multiword(self) -> bool:
        tokens = self.next_sentence.multiword_tokens if self.next_sentence else []
        return bool(tokens) and tokens[0].first == 1


def pair_passages(
    gold: Iterable[Sentence], system: Iterable[Sentence], system_name: str = "system"
) -> Iterator[tuple[Passage, Passage]]:
    """Yield the shortest pairs of gold and system passages that can be scored independently.

    Raises InputError at the first character, other than a space, in which the texts differ.
    """
    gold_reader, system_reader = _PassageReader("gold", gold), _PassageReader(system_name, system)
    while gold_reader.next_sentence or system_reader.next_sentence:
        _read_to_common_boundary(gold_reader, system_reader)
        if not _can_align_across_boundary(gold_reader, system_reader):
            yield gold_reader.passage, system_reader.passage
            gold_reader.passage, system_reader.passage = Passage(), Passage()


def _read_to_common_boundary(gold: _PassageReader, system: _PassageReader) -> None:
    """Read at least one sentence, and continue until both passages end at the same offset."""
    leading_reader, lagging_reader = (gold, system) if gold.next_sentence else (system, gold)
    leading_text = leading_reader.read_sentence()
    matched_length = 0
    while matched_length < len(leading_text):
        offset = lagging_reader.passage.character_count
        if lagging_reader.next_sentence is None:
            raise _build_mismatch_error(gold, system, offset)
        text = lagging_reader.read_sentence()
        expected = leading_text[matched_length : matched_length + len(text)]
        if not text.startswith(expected):
            prefix_length = next(
                index for index, character in enumerate(expected) if character != text[index]
            )
            raise _build_mismatch_error(gold, system, offset + prefix_length)
        if len(text) > len(expected):
            leading_reader, lagging_reader = lagging_reader, leading_reader
            leading_text, matched_length = text, 0
        matched_length += len(expected)


def _can_align_across_boundary(gold: _PassageReader, system: _PassageReader) -> bool:
    # As in udeval, unaligned words at the end of a sentence may be aligned with the words of a multiword
    # token that starts the next sentence.
    return (gold.is_before_multiword or system.is_before_multiword) and (
        list(map(len, gold.passage.token_forms[-1:])) != list(map(len, system.passage.token_forms[-1:]))
    )


def _normalize_sentence(sentence: Sentence) -> Sentence:
    """Return `sentence` with forms and lemmas in NFC. Parser output is in NFC, but gold files may not be."""
    cells = sentence.forms + sentence.lemmas
    for token in sentence.multiword_tokens:
        cells.append(token.form)
    if unicodedata.is_normalized("NFC", " ".join(cells)):
        return sentence
    copy = sentence.copy()
    for cells in (copy.forms, copy.lemmas, *(token.cells for token in copy.multiword_tokens)):
        cells[:] = map(normalize_nfc, cells)
    return copy


def _build_mismatch_error(gold: _PassageReader, system: _PassageReader, offset: int) -> InputError:
    return InputError(
        f"the texts differ: {_describe_offset(gold, offset)}, but {_describe_offset(system, offset)}; "
        "both must contain the same text, apart from spaces"
    )


def _describe_offset(reader: _PassageReader, offset: int) -> str:
    """Describe the text at `offset` in the passage. The offset is in the last sentence read, or after it."""
    sentence, passage = reader.last_sentence, reader.passage
    if sentence is None:
        return f"{reader.name} has no sentences"
    if offset >= passage.character_count:
        return f"{reader.name} ends with {sentence.text[-_EXCERPT_CHARACTERS:]!r} ({sentence.location})"
    tokens = sentence.tokens
    spans = passage.compute_token_spans()[-len(tokens) :]
    token_index = bisect_right(spans, offset, key=lambda span: span[1])
    form = tokens[token_index].form
    non_space_offsets = [index for index, character in enumerate(form) if not _SPACE_PATTERN.match(character)]
    form_offset = non_space_offsets[offset - spans[token_index][0]]
    # Homoglyphs and invisible characters can be distinguished only by their code points.
    code_point = "" if form[form_offset].isascii() else f", at U+{ord(form[form_offset]):04X}"
    prefix = " ".join([*(token.form for token in tokens[:token_index]), form[:form_offset]])
    suffix = " ".join([form[form_offset:], *(token.form for token in tokens[token_index + 1 :])])
    excerpt = prefix[-_EXCERPT_CHARACTERS:] + suffix[:_EXCERPT_CHARACTERS]
    return (
        f"{reader.name} has {excerpt!r} ({sentence.location}, word {tokens[token_index].first}{code_point})"
    )
