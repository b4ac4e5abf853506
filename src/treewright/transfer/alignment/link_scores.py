"""Score the word pairs of a batch of sentence pairs. Arrays are [pairs, source words, target words].

Each sentence is padded to a length that depends only on its own word count, so no score depends on the other
pairs of its batch. Time and memory are proportional to the number of word pairs.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from treewright.arrays import Array
from treewright.document.sentence import Sentence
from treewright.document.tagsets import UPOS_TAGS

# Weights of the features that are added to the cosine similarity of two words.
_SPELLING_WEIGHT = 0.2
_SAME_TAG_BONUS = 0.05
_PUNCTUATION_MISMATCH_PENALTY = -0.5
_DISTORTION_WEIGHT = -0.3
# Weights of the context features: the links of adjacent words, of nearby words, and of heads and dependents.
_ADJACENT_LINK_WEIGHT = 0.1
_NEARBY_LINK_WEIGHT = 0.5
_TREE_LINK_WEIGHT = 0.1

_UNALIGNED_SCORE = 0.25
_TEMPERATURE = 0.06
_BASELINE_SPELLING_SIMILARITY = 0.4  # of unrelated words
_MAX_SPELLING_CHARACTER_COUNT = 40
_SINKHORN_ITERATION_COUNT = 8
_DISTANCE_DECAY_WORDS = 2
_MAX_NEARBY_DISTANCE = 32  # The weight of a more distant word is below the precision of float32.
_BAND_WORD_COUNT = 64
_PADDING_MULTIPLE = 8
_EPSILON = 1e-9

_INDEX_BY_TAG = {tag: index for index, tag in enumerate(sorted(UPOS_TAGS))}
_UNTAGGED_INDEX = len(_INDEX_BY_TAG)
_PADDING_INDEX = _UNTAGGED_INDEX + 1


def _build_tag_scores() -> Array:
    """Return [source tags, target tags] scores. Untagged words score 0, and padding is never linked."""
    scores = np.zeros((_PADDING_INDEX + 1, _PADDING_INDEX + 1), np.float32)
    tagged_scores, punct_index = scores[:_UNTAGGED_INDEX, :_UNTAGGED_INDEX], _INDEX_BY_TAG["PUNCT"]
    tagged_scores[punct_index] = tagged_scores[:, punct_index] = _PUNCTUATION_MISMATCH_PENALTY
    np.fill_diagonal(tagged_scores, _SAME_TAG_BONUS)
    scores[_PADDING_INDEX] = scores[:, _PADDING_INDEX] = -np.inf
    return scores


def _build_distance_weights() -> Array:
    """Return the weights [band words and their neighbours, band words]. A word is not its own neighbour."""
    positions = np.arange(-_MAX_NEARBY_DISTANCE, _BAND_WORD_COUNT + _MAX_NEARBY_DISTANCE)
    distances = abs(positions[:, None] - np.arange(_BAND_WORD_COUNT))
    is_nearby = (distances > 0) & (distances <= _MAX_NEARBY_DISTANCE)
    return (is_nearby * np.exp(-distances / _DISTANCE_DECAY_WORDS)).astype(np.float32)


_TAG_SCORES = _build_tag_scores()
_DISTANCE_WEIGHTS = _build_distance_weights()


def get_padded_length(sentence: Sentence) -> int:
    """Return the length of `sentence` in a batch. The last index is always padding."""
    return (len(sentence) // _PADDING_MULTIPLE + 1) * _PADDING_MULTIPLE


class PaddedSentences:
    """One side of a batch: sentences with the same padded length. Arrays are [pairs, words]."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.sentences = sentences
        length = get_padded_length(sentences[0])
        word_counts = np.array(list(map(len, sentences)), np.float32)[:, None]
        indices = np.arange(length, dtype=np.float32)
        is_word = indices < word_counts
        self.positions = (indices + 0.5) / word_counts
        self.nearby_weight_sums = _sum_nearby_words(is_word[:, None].astype(np.float32))[:, 0] + _EPSILON
        self.tags = np.full(is_word.shape, _PADDING_INDEX)
        self.tags[is_word] = [
            _INDEX_BY_TAG.get(tag, _UNTAGGED_INDEX) for sentence in sentences for tag in sentence.upos
        ]
        self.has_arcs = any(any(sentence.heads) for sentence in sentences)
        self.heads = np.full(is_word.shape, length - 1)
        """The index of each word's head. The root and a headless word point to the padding."""
        if self.has_arcs:
            self.heads[is_word] = [(head or length) - 1 for sentence in sentences for head in sentence.heads]


def compute_cosines(source_vectors: Array, target_vectors: Array, *, should_center: bool) -> Array:
    """Return the cosine similarities of one pair, averaged over the layers of [layers, words, width] arrays.

    Centering removes the component that all words of a sentence share, such as its language.
    """

    def normalize_vectors(vectors: Array) -> Array:
        if should_center:
            # Subtracting the exact mean would reduce a one-word sentence to the zero vector.
            vectors = vectors - vectors.sum(axis=1, keepdims=True) / (vectors.shape[1] + 1)
        return vectors * (1 / (np.sqrt(np.vecdot(vectors, vectors)) + _EPSILON))[:, :, None]

    layer_cosines = normalize_vectors(source_vectors) @ normalize_vectors(target_vectors).mT
    return layer_cosines.sum(axis=0) / len(layer_cosines)


def score_lexical_similarity(source: PaddedSentences, target: PaddedSentences) -> Array:
    """Score word pairs by their transliterated spelling and their UPOS tags. Padding scores -inf."""
    scores = _TAG_SCORES[source.tags[:, :, None], target.tags[:, None, :]]
    similarities = np.zeros_like(scores)
    for matrix, source_sentence, target_sentence in zip(
        similarities, source.sentences, target.sentences, strict=True
    ):
        matrix[: len(source_sentence), : len(target_sentence)] = cdist(
            list(map(_transliterate_form, source_sentence.forms)),
            list(map(_transliterate_form, target_sentence.forms)),
            scorer=Indel.normalized_similarity,
        )
    scores[(similarities == 1) & (scores < 0)] = 0  # Identically spelled words get no penalty.
    excess_similarities = np.maximum(similarities - _BASELINE_SPELLING_SIMILARITY, 0)
    scores += _SPELLING_WEIGHT / (1 - _BASELINE_SPELLING_SIMILARITY) * excess_similarities
    return scores


def score_distortion(source: PaddedSentences, target: PaddedSentences) -> Array:
    """Penalize word pairs by the difference between their relative positions."""
    return _DISTORTION_WEIGHT * abs(source.positions[:, :, None] - target.positions[:, None, :])


def normalize_sinkhorn(scores: Array) -> Array:
    """Return link probabilities by Sinkhorn normalization, with at most one link per word.

    Rows and columns are both normalized, so each occurrence of a repeated word gets its own best link.
    """
    odds = np.exp((scores - _UNALIGNED_SCORE) / _TEMPERATURE)
    # These scales have already converged for words without competing links.
    column_scales = 1 / np.sqrt(1 + odds.sum(axis=1, keepdims=True))
    for _ in range(_SINKHORN_ITERATION_COUNT):
        row_scales = 1 / (1 + odds @ column_scales.mT)
        column_scales = 1 / (1 + row_scales.mT @ odds)
    odds *= row_scales
    odds *= column_scales
    return odds


def score_context(probabilities: Array, source: PaddedSentences, target: PaddedSentences) -> Array:
    """Score each link by its agreement with the links of its neighbours, in word order and in the trees."""
    scores = _sum_nearby_words(_sum_nearby_words(probabilities.mT).mT)
    scores *= (_NEARBY_LINK_WEIGHT / source.nearby_weight_sums)[:, :, None]
    scores /= target.nearby_weight_sums[:, None, :]
    scores[:, 1:, 1:] += _ADJACENT_LINK_WEIGHT * probabilities[:, :-1, :-1]
    scores[:, :-1, :-1] += _ADJACENT_LINK_WEIGHT * probabilities[:, 1:, 1:]
    if source.has_arcs and target.has_arcs:
        pair_count, source_length, target_length = scores.shape
        head_rows = source.heads + source_length * np.arange(pair_count)[:, None]
        # For each link, the flat index of the link between the heads of its words.
        head_links = target_length * head_rows[:, :, None] + target.heads[:, None, :]
        tree_scores = np.zeros_like(scores)
        np.add.at(tree_scores.ravel(), head_links.ravel(), probabilities.ravel())
        np.minimum(tree_scores, 1, out=tree_scores)
        tree_scores += probabilities.take(head_links)
        scores += _TREE_LINK_WEIGHT * tree_scores
    return scores


def _sum_nearby_words(values: Array) -> Array:
    """Return the distance-weighted sum of each word's neighbours along the last axis, as a banded product."""
    word_count = values.shape[-1]
    sums = np.empty(values.shape, np.float32)
    for start in range(0, word_count, _BAND_WORD_COUNT):
        end, offset = min(start + _BAND_WORD_COUNT, word_count), start - _MAX_NEARBY_DISTANCE
        left, right = max(offset, 0), min(end + _MAX_NEARBY_DISTANCE, word_count)
        weights = _DISTANCE_WEIGHTS[left - offset : right - offset, : end - start]
        sums[..., start:end] = values[..., left:right] @ weights
    return sums


@lru_cache(maxsize=50_000)
def _transliterate_form(form: str) -> str:
    return (anyascii(form) or form).lower()[:_MAX_SPELLING_CHARACTER_COUNT]
