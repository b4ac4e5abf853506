"""Adjust the uncertain predictions of a segmenter with evidence that its network lacks.

The biases are logits, which were chosen on the dev files and on everyday text.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import regex

from treewright.arrays import Array
from treewright.runtime.features.hashed_features import normalize_form
from treewright.runtime.features.pretokenizer import Pretokens
from treewright.runtime.segmentation.lexical_evidence import LexicalEvidence

_MAX_BIAS = 4.0  # the largest absolute value of the following biases
# Treebanks have ends after a comma where their source had a line break, as after a greeting.
_COMMA_BIAS = -4.0
_CONTINUATION_BIAS = -4.0  # before a dialogue attribution, or a word that continues an ellipsis or a brand
_UNPUNCTUATED_BIAS = -1.0  # between a word and a capitalized content word, which is often a name
_BEFORE_EMOJI_BIAS = -3.0  # between a word and an emoji
_AFTER_EMOJI_BIAS = 2.0  # between an emoji and a mention, or a capitalized word that is not a name
_ABBREVIATION_BIAS = -3.0  # before a name or a number
_ABBREVIATION_CHAIN_BIAS = -4.0  # between two short capitalized words with periods, as in "Mfg. Co."
_MISSED_END_BIAS = 4.0  # after a period, if the words around it show that it belongs to no abbreviation

_MIN_NAME_LENGTH = 5  # Shorter names are often homographs of titles, such as "Gen" and "Col".
_ABBREVIATION_LENGTHS = range(2, 6)
_ABBREVIATION_CHAIN_PATTERN = regex.compile(r"(?:\p{Lu}\p{M}*(?:\p{Ll}\p{M}*){1,3}\.\s*){2}")
_EMOJI_PATTERN = regex.compile(r"(?![©®™])\p{Extended_Pictographic}")
_TRADEMARK_SIGNS = frozenset("®™")
# English has no dash before an attribution, so only its verb distinguishes it from a new sentence.
# The lookbehind rejects a quotation that continues a clause, which already has its attribution.
_ENGLISH_ATTRIBUTION_PATTERN = regex.compile(
    r"""(?<=[?!]["”])(?<![\w,:]\s["“][^"“”]{1,300}["”])\s+(?:\p{Lu}[\w'’-]*\.?\s+){1,3}"""
    r"(?:sa(?:id|ys)|(?:cr|repl)ie[ds]|inquire[ds]"
    r"|(?:ask|answer|call|demand|exclaim|gasp|mutter|scream|shout|whisper|wonder|yell)(?:ed|s))\b"
)
_FINAL_MARKS = frozenset(".?!…")
_CLOSING_QUOTES = frozenset('»”“"')
_DASHES = frozenset("-–—")
# It matches from the first period, because a search for a literal is faster.
_DOTTED_NUMBER_PATTERN = re.compile(r"\.(?<=\d\.)\d++(?:\.\d++)*+")


class _Boundary(NamedTuple):
    """The space after the pre-token `pretoken_index`. `is_within_line` is [pre-tokens]."""

    pretokens: Pretokens
    is_within_line: Array
    pretoken_index: int

    def get_form(self, offset: int) -> str:
        """Return the pre-token at `offset` from `pretoken_index`, or "" if it is not on the same line."""
        index = self.pretoken_index + offset
        first, last = sorted((self.pretoken_index, index))
        if first < 0 or not all(self.is_within_line[first:last]):
            return ""
        return normalize_form(self.pretokens.text[self.pretokens.starts[index] : self.pretokens.ends[index]])


class SentenceEndPrior:
    """Adds a bias to the score of a sentence end, which depends on the words on both sides."""

    def __init__(self, evidence: LexicalEvidence) -> None:
        self._evidence = evidence

    def adjust_scores(
        self, scores: Array, pretokens: Pretokens, is_within_line: Array, lang: str | None
    ) -> None:
        """Update `scores` in place, where a bias can change their sign. Both arrays are [pre-tokens]."""
        text, starts, ends, has_space_after = *pretokens[:3], pretokens.has_space_after
        is_uncertain = (scores > -_MAX_BIAS) & (scores <= _MAX_BIAS)
        for index in np.flatnonzero(is_uncertain & is_within_line & has_space_after).tolist():
            mark, score = text[starts[index] : ends[index]], float(scores[index])
            boundary = _Boundary(pretokens, is_within_line, index)
            if score > 0 and (_is_continuation(boundary) or self._is_continued_by_name(boundary, lang)):
                scores[index] += _CONTINUATION_BIAS
            elif mark == "." and index and not has_space_after[index - 1]:
                scores[index] += self._compute_period_bias(boundary, score, lang)
            elif mark == "," and score > 0:
                scores[index] += _COMMA_BIAS * (not _precedes_unpunctuated_end(boundary, scores))
            elif score > 0 and mark.isalpha():
                scores[index] += self._compute_word_bias(boundary.get_form(1), score, lang)
            elif -_AFTER_EMOJI_BIAS < score <= 0 and _EMOJI_PATTERN.match(mark):
                scores[index] += _AFTER_EMOJI_BIAS * self._can_start_message(boundary.get_form(1), lang)

    def _is_continued_by_name(self, boundary: _Boundary, lang: str | None) -> bool:
        """Return whether the next word is the subject of an English attribution, or part of a brand."""
        text, offset = boundary.pretokens.text, boundary.pretokens.ends[boundary.pretoken_index]
        is_candidate = text[offset - 1] in _TRADEMARK_SIGNS or _ENGLISH_ATTRIBUTION_PATTERN.match(
            text, offset
        )
        return bool(is_candidate) and self._is_capitalized_content_word(boundary.get_form(1), lang)

    def _compute_word_bias(self, next_word: str, score: float, lang: str | None) -> float:
        if _EMOJI_PATTERN.match(next_word):
            return _BEFORE_EMOJI_BIAS
        return _UNPUNCTUATED_BIAS * (
            score <= -_UNPUNCTUATED_BIAS and self._is_capitalized_content_word(next_word, lang)
        )

    def _compute_period_bias(self, boundary: _Boundary, score: float, lang: str | None) -> float:
        if score <= 0:
            return _MISSED_END_BIAS * self._is_missed_end(boundary, lang)
        word_start = boundary.pretokens.starts[boundary.pretoken_index - 1]
        if (
            boundary.get_form(1).isalpha()
            and boundary.get_form(3)
            and _ABBREVIATION_CHAIN_PATTERN.match(boundary.pretokens.text, word_start)
        ):
            return _ABBREVIATION_CHAIN_BIAS
        return _ABBREVIATION_BIAS * (score <= -_ABBREVIATION_BIAS and self._is_abbreviation(boundary, lang))

    def _is_missed_end(self, boundary: _Boundary, lang: str | None) -> bool:
        evidence = self._evidence
        if not _is_capitalized(next_word := boundary.get_form(1)):
            return False
        previous_word, word = boundary.get_form(-2), boundary.get_form(-1)
        if not word[:1].isupper():
            # A pronoun such as "им" is an abbreviation only after a noun, and an object after a verb.
            is_pronoun = len(word) > 1 and evidence.is_pronoun(word, lang)
            follows_verb = is_pronoun and evidence.is_verb(previous_word, lang)
            return follows_verb and not evidence.is_noun(previous_word, lang)
        if len(word) >= _MIN_NAME_LENGTH and evidence.is_proper_name(word, lang):
            return True
        if not evidence.is_pronominal(next_word, lang):
            return False
        if len(word) > 1 or previous_word == "." or not evidence.is_pronoun(next_word, lang):
            return True
        # A pronoun can be a surname, as in "J. He". After a common noun, as in "plan B", a letter is a label.
        is_content_word = previous_word.islower() and not evidence.is_function_word(previous_word, lang)
        return is_content_word and evidence.is_noun(previous_word, lang)

    def _is_abbreviation(self, boundary: _Boundary, lang: str | None) -> bool:
        evidence, word, next_word = self._evidence, boundary.get_form(-1), boundary.get_form(1)
        if not (word.isalpha() and word.islower() and len(word) in _ABBREVIATION_LENGTHS):
            return False
        if not (next_word.isdigit() or self._is_capitalized_content_word(next_word, lang)):
            return False
        if evidence.is_pronoun(word, lang) and not evidence.is_noun(boundary.get_form(-2), lang):
            return False
        return evidence.can_be_abbreviation(word, lang)

    def _is_capitalized_content_word(self, word: str, lang: str | None) -> bool:
        """Return whether `word` is capitalized and is not a function word."""
        return _is_capitalized(word) and not self._evidence.is_function_word(word, lang)

    def _can_start_message(self, word: str, lang: str | None) -> bool:
        return word.startswith("@") or (word[:1].isupper() and self._evidence.is_common_word(word, lang))


def _is_continuation(boundary: _Boundary) -> bool:
    """Return whether a lowercase word follows an ellipsis, or starts a dialogue attribution."""
    mark = boundary.get_form(0)
    if mark not in _FINAL_MARKS and mark not in _CLOSING_QUOTES:
        return False
    if boundary.get_form(1) in _DASHES:
        return boundary.get_form(3 if boundary.get_form(2) in _DASHES else 2).islower()
    return boundary.get_form(1).islower() and (mark == "…" or mark == boundary.get_form(-1) == ".")


def _precedes_unpunctuated_end(boundary: _Boundary, scores: Array) -> bool:
    """Return whether the next sentence ends within its line with a word, as a signature can.

    Such text has lost its line breaks, and the comma was probably at one of them.
    """
    index = boundary.pretoken_index + 1
    while boundary.is_within_line[index] and scores[index] <= 0:
        index += 1
    last_form = boundary.get_form(index - boundary.pretoken_index)
    return bool(boundary.is_within_line[index]) and last_form.isalnum()


def _is_capitalized(word: str) -> bool:
    return len(word) > 1 and word.istitle()  # A single letter can be an initial.


def iter_partly_split_numbers(pretokens: Pretokens, is_token_end: Array, is_forced: Array) -> Iterator[slice]:
    """Yield the inner boundaries of each number such as "21.04.2018" that is split at only some of them.

    Treebanks keep such a number whole or split it at every boundary. Both arrays are [pre-tokens].
    """
    for match in _DOTTED_NUMBER_PATTERN.finditer(pretokens.text):
        inner_indices = slice(*pretokens.ends.searchsorted(match.span()))
        if not (is_token_end[inner_indices].all() or is_forced[inner_indices].any()):
            yield inner_indices
