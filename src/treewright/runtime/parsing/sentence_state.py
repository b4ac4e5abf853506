"""Per-sentence inputs and encoder outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from treewright.arrays import Array
from treewright.document.hints import Hint, extract_hard_hints
from treewright.document.limits import validate_sentence_length
from treewright.document.sentence import BLANK, Sentence
from treewright.runtime.dictionary.entries import Entries
from treewright.runtime.features.subwords import Window


@dataclass(slots=True)
class ParseInput:
    """A sentence to annotate, with the constraints that it had before any cell was predicted."""

    sentence: Sentence
    hard_hints: Sequence[Hint]
    soft_hints: Sequence[Hint]
    given_upos: Sequence[str]
    """The UPOS column of the input, or an empty sequence if every cell of it was blank."""

    @classmethod
    def from_sentence(cls, sentence: Sentence, soft_hints: Sequence[Hint] = ()) -> Self:
        """Validate the length and the given arcs of `sentence`, and extract its constraints."""
        validate_sentence_length(sentence)
        upos = sentence.upos
        given_upos = upos[:] if upos.count(BLANK) < len(upos) else ()
        return cls(sentence, extract_hard_hints(sentence), soft_hints, given_upos)


@dataclass(slots=True)
class EncodedSentence(ParseInput):
    """A `ParseInput` with the output of the lower encoder layers, from `Encoder.encode_sentences`."""

    windows: list[Window]
    states: list[Array]
    """[1 + words, width] for each window. Row 0 is the root."""
    language_scores: Array
    """[languages], from the first window."""
    subword_states: list[Array] | None = None
    """Like `states`, from before the word-level layers. None without `keep_subword_states`."""
    language_index: int = 0
    """Index into the model's languages, which selects the label masks and lemma tables."""
    upos_scores: Array | None = None
    """[words, UPOS tags] from `Parser.predict_tags`. None for a sentence that is not tagged."""
    word_entries: Sequence[Entries] = ()
    """The dictionary entries of each word, from `Parser.predict_tags`. Empty without a dictionary."""

    def iter_word_states(self, window_states: list[Array] | None = None) -> Iterator[Array]:
        """Yield the output rows [words, width] of each window from `window_states` (default: `states`)."""
        for window, states in zip(self.windows, window_states or self.states, strict=True):
            first_row = window.output_range.start - window.start + 1
            yield states[first_row : first_row + len(window.output_range)]
