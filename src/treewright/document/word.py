"""A view of one word of a sentence."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from treewright.document.attributes import parse_attributes
from treewright.document.columns import Column
from treewright.document.extraction.phrases import Phrase
from treewright.document.tree import build_child_lists

if TYPE_CHECKING:
    from collections.abc import Sequence

    from treewright.document.sentence import Sentence, Span

T = TypeVar("T")


class _CellDescriptor(Generic[T]):
    """An attribute of `Word` that reads and writes its cell in one column of the sentence."""

    def __init__(self, column: Column) -> None:
        self.column = column

    def __get__(self, word: Word, owner: type | None = None) -> T:
        if word is None:
            return self
        value: T = getattr(word.sentence, self.column)[word.index]
        return value

    def __set__(self, word: Word, value: T) -> None:
        cells = getattr(word.sentence, self.column)
        if self.column in (Column.HEAD, Column.DEPREL) and cells[word.index] != value:
            word.sentence.clear_graph()  # The graph was derived from the previous tree.
        cells[word.index] = value
        word.sentence.predictions.discard_prediction(self.column, word.index)


@dataclass(slots=True, repr=False, eq=False)
class Word:
    """A view of one row. Cells have their CoNLL-U values, and assigning to a cell marks it as given.

    Two views are equal if they have the same `index` and an identical `sentence`. Cells are not compared.
    """

    sentence: Sentence
    index: int

    form = _CellDescriptor[str](Column.FORM)
    lemma = _CellDescriptor[str](Column.LEMMA)
    upos = _CellDescriptor[str](Column.UPOS)
    xpos = _CellDescriptor[str](Column.XPOS)
    feats = _CellDescriptor[str](Column.FEATS)
    head = _CellDescriptor[int | None](Column.HEAD)
    deprel = _CellDescriptor[str](Column.DEPREL)
    deps = _CellDescriptor[str](Column.DEPS)
    misc = _CellDescriptor[str](Column.MISC)

    @property
    def id(self) -> int:
        """The 1-based index of the word in its sentence."""
        return self.index + 1

    @property
    def parent(self) -> Word | None:
        """The head as a `Word`, or None for the root."""
        return self.sentence.word(self.head) if self.head else None

    @property
    def children(self) -> list[Word]:
        """The dependents of the word."""
        return [
            Word(self.sentence, index) for index, head in enumerate(self.sentence.heads) if head == self.id
        ]

    @property
    def phrase(self) -> Phrase:
        """The smallest phrase that contains this word and all of its descendants."""
        return Phrase.from_subtree(self, build_child_lists(self.sentence.heads))

    @property
    def features(self) -> dict[str, str]:
        """FEATS as a dictionary."""
        return parse_attributes(self.feats)

    @property
    def span(self) -> Span | None:
        """The start and end offsets in the input text, in code points; None for a word read from CoNLL-U."""
        return self.sentence.spans[self.index] if self.sentence.spans else None

    @property
    def confidence(self) -> float | None:
        """The probability that head and label are both correct, from the parser or else from MISC."""
        confidences = self.sentence.confidences
        return confidences[self.index] if confidences else _parse_confidence(self.misc)

    def to_dict(self) -> dict[str, Any]:
        """Return the word as in the JSON output."""
        from treewright.render.json_output import build_word_records

        return build_word_records(self.sentence)[self.index]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Word) and self.sentence is other.sentence and self.index == other.index

    def __hash__(self) -> int:
        return hash((id(self.sentence), self.index))

    def __repr__(self) -> str:
        return f"Word({self.id}, {self.form!r}, {self.upos}, head={self.head}, deprel={self.deprel})"


def get_confidences(sentence: Sentence) -> Sequence[float | None]:
    """Return `Word.confidence` for each word of `sentence`."""
    return sentence.confidences or list(map(_parse_confidence, sentence.misc))


def _parse_confidence(misc: str) -> float | None:
    """Return `Confidence=` of a MISC cell, or None if it is missing or not a probability."""
    if "Confidence=" in misc:
        with suppress(ValueError):
            confidence = float(parse_attributes(misc).get("Confidence", ""))
            return confidence if 0 <= confidence <= 1 else None
    return None
