"""Rank drafts by their expected new errors per unit of effort, with the greedy algorithm for weighted cover.

Each word has two features: its form, and its form after the preceding form. The probability that its arc is
incorrect is divided equally between them, and a feature counts only until a done or selected sentence has it.
The features do not depend on the annotation, so finishing the first draft does not reorder the others.
"""

import heapq
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from treewright.document.sentence import Sentence
from treewright.normalization import lowercase_nfc, normalize_punctuation

# The effort of a sentence, in words, is its length plus a fixed cost and a quadratic cost for finding heads.
_FIXED_EFFORT = 10
_QUADRATIC_EFFORT_FACTOR = 0.02
_PROBABILITY_DIGITS = 3
_DIGITS_PATTERN = re.compile(r"\d+")

_Feature = str | tuple[str, str]


class ErrorProfile(NamedTuple):
    """The input of the ranking for one sentence. The workbench page caches it as a JSON array."""

    forms: str
    """The normalized forms, separated by tabs."""
    error_probabilities: list[float]
    """For each word, the probability that its head or label is incorrect."""

    @classmethod
    def from_sentence(cls, sentence: Sentence) -> "ErrorProfile":
        """Return the profile of `sentence`. Without `confidences`, its error probabilities are 0."""
        forms = _DIGITS_PATTERN.sub("0", normalize_punctuation(lowercase_nfc("\t".join(sentence.forms))))
        confidences = sentence.confidences or [1.0] * len(sentence)
        return cls(forms, [round(1 - confidence, _PROBABILITY_DIGITS) for confidence in confidences])


def rank_drafts(drafts: Sequence[ErrorProfile], done_forms: Iterable[str]) -> Iterator[tuple[int, float]]:
    """Yield the index and the score of each draft, best first.

    `done_forms` has the `ErrorProfile.forms` of each done sentence. Ties are broken by the expected errors
    per unit of effort, including those that are not new, and then by the index.
    """
    covered_features: set[_Feature] = set()
    for forms in done_forms:
        covered_features.update(*_list_features(forms))
    # A score can only decrease, so the keys are upper bounds, and only the first item is ever rescored.
    densities = [sum(draft.error_probabilities) / _estimate_effort(draft) for draft in drafts]
    heap = [(-density, -density, index) for index, density in enumerate(densities)]
    heapq.heapify(heap)
    while heap:
        index = heapq.heappop(heap)[-1]
        draft = drafts[index]
        score = min(_count_new_errors(draft, covered_features) / _estimate_effort(draft), densities[index])
        item = (-score, -densities[index], index)
        if heap and item > heap[0]:
            heapq.heappush(heap, item)
        else:
            covered_features.update(*_list_features(draft.forms))
            yield index, score


def _estimate_effort(draft: ErrorProfile) -> float:
    word_count = len(draft.error_probabilities)
    return _FIXED_EFFORT + word_count + _QUADRATIC_EFFORT_FACTOR * word_count**2


def _list_features(forms: str) -> tuple[Sequence[_Feature], Sequence[_Feature]]:
    """Return the unigram and the bigram of each word."""
    unigrams = forms.split("\t")
    return unigrams, list(pairwise(["", *unigrams]))


def _count_new_errors(draft: ErrorProfile, covered_features: set[_Feature]) -> float:
    """Return the total weight of the uncovered features. A repeated feature counts once, at its maximum."""
    weight_by_feature: dict[_Feature, float] = {}
    for features in _list_features(draft.forms):
        for feature, probability in zip(features, draft.error_probabilities, strict=False):
            if feature not in covered_features:
                weight_by_feature[feature] = max(probability / 2, weight_by_feature.get(feature, 0))
    return sum(weight_by_feature.values())
