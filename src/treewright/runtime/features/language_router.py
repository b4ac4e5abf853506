"""Score whether text is in a language of a fine-tuned network, or in one that its parent model parses.

The score of a text is a log-likelihood ratio in nats: the sum of the scores of its words.
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import regex

from treewright.model_format.directory import ModelData
from treewright.model_format.manifest import hash_form
from treewright.normalization import lowercase_nfc
from treewright.rules.language_identifier import (
    MAX_IDENTIFIED_CHARACTERS,
    is_identifiable_language,
    normalize_language_code,
    predict_language,
)

NGRAM_PREFIX = " "
"""Distinguishes the hash of a character n-gram from that of a word with the same letters."""

_WORD_PATTERN = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_NON_WORD_PATTERN = regex.compile(r"[@_]|://|[a-z]\.[a-z]{2}")
_MAX_NGRAM_LENGTH = 3
_MAX_WORD_SCORE = 6.0
# A capitalized word is often a name, and names are borrowed freely.
_CAPITALIZED_WORD_FACTOR = 0.5
# Text without evidence stays with the parent.
_PARENT_PRIOR = 1.0
# CLD3 adds up to this many nats, if the absolute score of the words is below the second value.
_IDENTIFIER_WEIGHT = 3.0
_MAX_AMBIGUOUS_SCORE = 4.0
# CLD3 is overconfident on text with fewer letters, so its weight is reduced in proportion.
_RELIABLE_LETTER_COUNT = 30
_TOKEN_CACHE_SIZE = 32_768


def find_words(token: str) -> list[str]:
    """Return the lowercase runs of letters in a whitespace-delimited `token`. An address has none."""
    if token.isalpha():
        return [lowercase_nfc(token)]
    return [] if _NON_WORD_PATTERN.search(token) else _WORD_PATTERN.findall(lowercase_nfc(token))


def iter_ngrams(word: str) -> Iterator[str]:
    """Yield the characters of `word`, and its longer n-grams with the word boundaries."""
    yield from word
    padded = f"<{word}>"
    for length in range(2, _MAX_NGRAM_LENGTH + 1):
        for start in range(len(padded) - length + 1):
            yield padded[start : start + length]


class LanguageRouter:
    """Scores texts for a model that has `parent_languages`. A positive score selects its own network."""

    def __init__(self, model: ModelData) -> None:
        table, manifest = model.tables.router, model.manifest
        assert table
        self._hashes = np.frombuffer(table.hashes, "<u4")
        self._weights = np.frombuffer(table.weights, "<f2")
        self._unlisted_word_weight = table.unlisted_word_weight
        self._get_token_score = lru_cache(_TOKEN_CACHE_SIZE)(self._score_token)
        own_codes, parent_codes = (
            set(map(normalize_language_code, codes))
            for codes in (manifest.own_languages, manifest.parent_languages)
        )
        self._sign_by_code = {code: 1 if code in own_codes else -1 for code in own_codes ^ parent_codes}
        # CLD3 assigns text in a language that it lacks to a relative, which is often one of the parent's.
        self._uses_identifier = all(map(is_identifiable_language, manifest.own_languages))

    def score_text(self, text: str) -> float:
        """Return the score of `text`, from its words and, where those are ambiguous, from CLD3."""
        score = self.sum_word_scores(text)
        if self._uses_identifier and abs(score) < _MAX_AMBIGUOUS_SCORE:
            prefix = text[:MAX_IDENTIFIED_CHARACTERS]
            code, probability = predict_language(prefix)
            reliability = min(sum(map(str.isalpha, prefix)) / _RELIABLE_LETTER_COUNT, 1)
            score += _IDENTIFIER_WEIGHT * reliability * probability * self._sign_by_code.get(code, 0)
        return score - _PARENT_PRIOR

    def sum_word_scores(self, text: str) -> float:
        """Return the total score of the words of `text`, which is 0 if it has none."""
        return sum(map(self._get_token_score, text.split()))

    def _score_token(self, token: str) -> float:
        score = sum(map(self._score_word, find_words(token)))
        return score if token == token.lower() else _CAPITALIZED_WORD_FACTOR * score

    def _score_word(self, word: str) -> float:
        """Return the weights of `word` and of its n-grams, or 0 if it is evidence for neither network."""
        listed_weights = self._find_weights([word])
        (word_weight,) = listed_weights or [self._unlisted_word_weight]
        if not word_weight:
            return 0.0
        weights = self._find_weights([NGRAM_PREFIX + ngram for ngram in iter_ngrams(word)])
        if not (listed_weights or weights):  # The word is in a script that no language of the model uses.
            return 0.0
        return min(max(word_weight + sum(weights), -_MAX_WORD_SCORE), _MAX_WORD_SCORE)

    def _find_weights(self, keys: list[str]) -> list[float]:
        hashes = np.array(list(map(hash_form, keys)), np.uint32)
        indices = self._hashes.searchsorted(hashes)
        return self._weights[indices[self._hashes.take(indices, mode="clip") == hashes]].tolist()
