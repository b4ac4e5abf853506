"""Find the forms of a dictionary in raw text, to correct the boundaries that the segmenter predicts."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.model_format.manifest import MultiwordTables
from treewright.runtime.dictionary.entries import Dictionary, Entries, make_dictionary_key
from treewright.runtime.features.hashed_features import WORD_CACHE_SIZE
from treewright.runtime.features.pretokenizer import Pretokens
from treewright.runtime.segmentation.lexical_evidence import LexicalEvidence
from treewright.runtime.segmentation.multiword_tokens import make_multiword_key, split_multiword_token

# These can continue a longer token, as in "1.5.2" and "e-mail-based".
_CONNECTORS = frozenset(".,-'’_")
_SENTENCE_END_MARKS = frozenset(".!?")
_MAX_DECOMPOSITION_RATIO = 3  # Combining marks and line breaks make a text longer than its key.


class TokenMatch(NamedTuple):
    """A listed form that covers the pre-tokens `first_index` to `last_index`."""

    first_index: int
    last_index: int
    is_contraction: bool
    """Whether every entry of the form has `words`."""
    can_end_sentence: bool


class _SegmentedText(NamedTuple):
    """A text and its predicted boundaries. The lists have one item per pre-token."""

    characters: str
    starts: list[int]
    ends: list[int]
    is_token_end: list[bool]
    is_segment_end: list[bool]
    lang: str | None

    def get_pretoken(self, index: int) -> str:
        return self.characters[self.starts[index] : self.ends[index]]

    def is_predicted_token(self, first_index: int, last_index: int) -> bool:
        is_start = first_index == 0 or self.is_token_end[first_index - 1]
        return (
            is_start and self.is_token_end[last_index] and not any(self.is_token_end[first_index:last_index])
        )

    def is_joined(self, index: int, step: int, is_unsplit: bool) -> bool:
        """Return whether a match that ends at pre-token `index` continues in direction `step` (1 or -1).

        It continues across a connector only if it `is_unsplit`: inside one predicted token.
        """
        neighbour = self._get_adjacent_pretoken(index, step)
        if neighbour[:1].isalnum() and self.get_pretoken(index)[0].isalnum():
            # In a script without spaces, every letter is a pre-token.
            return not (neighbour.isalpha() and self.get_pretoken(index).isalpha())
        if neighbour not in _CONNECTORS or not self._get_adjacent_pretoken(index + step, step)[:1].isalnum():
            return False
        start = index if step > 0 else index - 2
        return is_unsplit and not any(self.is_token_end[start : start + 2])

    def _get_adjacent_pretoken(self, index: int, step: int) -> str:
        """Return the pre-token at `index + step`, or "" if whitespace or the end of the text intervenes."""
        left, right = sorted((index, index + step))
        is_adjacent = left >= 0 and right < len(self.starts) and self.ends[left] == self.starts[right]
        return self.get_pretoken(index + step) if is_adjacent else ""


class DictionaryMatcher:
    """Matches the forms that have several pre-tokens, and contractions.

    Another form, such as "mail", never changes a boundary, so that a word list cannot split "e-mail".
    """

    def __init__(self, dictionary: Dictionary, lexical_evidence: LexicalEvidence) -> None:
        self._dictionary = dictionary
        self._is_function_word = lexical_evidence.is_function_word
        self._is_phrase_prefix = lru_cache(maxsize=WORD_CACHE_SIZE)(
            lambda text: make_dictionary_key(text).lower() in dictionary.phrase_prefixes
        )

    def find_matches(
        self, pretokens: Pretokens, is_token_end: Array, is_segment_end: Array, lang: str | None
    ) -> Iterator[TokenMatch]:
        """Yield the leftmost longest matches. Both arrays are [pre-tokens]; the first is the prediction."""
        can_start = ~pretokens.has_space_after | pretokens.has_placeholder_features
        can_start |= self._dictionary.find_match_candidates(pretokens.form_hashes)
        text = _SegmentedText(
            pretokens.text,
            pretokens.starts.tolist(),
            pretokens.ends.tolist(),
            is_token_end.tolist(),
            is_segment_end.tolist(),
            lang,
        )
        last_index = -1
        for first_index in np.flatnonzero(can_start).tolist():
            if first_index > last_index and (match := self._find_longest_match(text, first_index)):
                last_index = match.last_index
                yield match

    def split_token(self, split_unlisted_token: Callable[[str], list[str]], form: str) -> list[str]:
        """Return the words of a multiword token. An entry with tags but no `words` keeps it one word."""
        predicted_words = split_unlisted_token(form)
        entries = [entry for entry in self._dictionary.get_entries(form) if entry.words or any(entry.cells)]
        if not entries:
            return predicted_words
        candidates = [
            split_multiword_token(
                form, MultiwordTables(tokens={make_multiword_key(form): entry.words.split()})
            )
            if entry.is_case_folded
            else entry.words.split()
            for entry in entries
            if entry.words
        ]
        return predicted_words if predicted_words in candidates else next(iter(candidates), [form])

    def _find_longest_match(self, text: _SegmentedText, first_index: int) -> TokenMatch | None:
        for last_index, entries in reversed(self._find_listed_forms(text, first_index)):
            is_predicted_token = text.is_predicted_token(first_index, last_index)
            has_words = [bool(entry.words) for entry in entries if entry.words or any(entry.cells)]
            if first_index == last_index and not (is_predicted_token and any(has_words)):
                continue
            is_unsplit = not any(text.is_token_end[first_index:last_index])
            if not (text.is_joined(first_index, -1, is_unsplit) or text.is_joined(last_index, 1, is_unsplit)):
                can_end_sentence = self._can_end_sentence(text, first_index, last_index, is_predicted_token)
                return TokenMatch(
                    first_index, last_index, bool(has_words) and all(has_words), can_end_sentence
                )
        return None

    def _find_listed_forms(self, text: _SegmentedText, first_index: int) -> list[tuple[int, Entries]]:
        """Return the last pre-token and the entries of each form at `first_index`, shortest first."""
        dictionary, (characters, starts, ends, _, is_segment_end, _) = self._dictionary, text
        initial = make_dictionary_key(characters[starts[first_index] : ends[first_index]])[:1].lower()
        max_end = starts[first_index] + _MAX_DECOMPOSITION_RATIO * dictionary.max_length_by_initial.get(
            initial, 0
        )
        forms = []
        for last_index in range(first_index, len(ends)):
            if ends[last_index] > max_end:
                break
            form = characters[starts[first_index] : ends[last_index]]
            if (last_index > first_index or dictionary.contraction_keys) and (
                entries := dictionary.get_entries(form)
            ):
                forms.append((last_index, entries))
            if is_segment_end[last_index] or (
                ends[last_index] < starts[last_index + 1] and not self._is_phrase_prefix(form)
            ):
                break
        return forms

    def _can_end_sentence(
        self, text: _SegmentedText, first_index: int, last_index: int, is_predicted_token: bool
    ) -> bool:
        """Return whether to keep the network's decision, which is unreliable after a new abbreviation."""
        if text.get_pretoken(last_index) not in _SENTENCE_END_MARKS or text.is_segment_end[last_index]:
            return True
        next_word = text.get_pretoken(last_index + 1)
        if not next_word[0].isalnum() or (is_predicted_token and text.get_pretoken(first_index).islower()):
            return True
        is_initial = len(next_word) == 1 and text.characters.startswith(".", text.ends[last_index + 1])
        return next_word[0].isupper() and not is_initial and self._is_function_word(next_word, text.lang)
