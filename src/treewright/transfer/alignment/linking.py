"""Select the word links of sentence pairs from their scores."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.document.sentence import Sentence
from treewright.document.tagsets import make_word_set
from treewright.transfer.alignment.link_scores import (
    PaddedSentences,
    compute_cosines,
    get_padded_length,
    normalize_sinkhorn,
    score_context,
    score_distortion,
    score_lexical_similarity,
)
from treewright.transfer.options import AlignmentMethod

HIGH_CONFIDENCE_THRESHOLD = 0.9
"""A link with a higher confidence is one-to-one and rarely incorrect."""

_MIN_LINK_CONFIDENCE = 0.3
_REFINEMENT_ITERATION_COUNT = 2
_REFINEMENT_DISTORTION_DIVISOR = 3

# The cosine similarity that an unaligned word needs to share the link of the neighbour at each offset.
_MIN_SHARED_COSINE_BY_OFFSET = {1: 0.25, -1: 0.28, 2: 0.4, -2: 0.4}
# A function word gets a bonus if the other language may express it as an affix of a following host word.
_HOST_TAGS_BY_FUNCTION_TAG = {
    "DET": make_word_set("NOUN PROPN ADJ"),
    "ADP": make_word_set("NOUN PROPN"),
    **dict.fromkeys(("AUX", "PART", "PRON"), make_word_set("VERB AUX")),
}
_FUNCTION_WORD_BONUS = 0.15
# The confidence of a shared link, as a fraction of the confidence of the neighbour's link.
_MIN_SHARED_CONFIDENCE_FACTOR = 0.5
_MAX_SHARED_CONFIDENCE_FACTOR = 0.9


class Link(NamedTuple):
    """An alignment of the source word at index `source` with the target word at index `target`, from 0."""

    source: int
    target: int
    confidence: float


class AlignmentInput(NamedTuple):
    """A sentence with any tags and heads that it has, and its vectors [layers, words, width]."""

    sentence: Sentence
    vectors: Array


InputPair = tuple[AlignmentInput, AlignmentInput]
"""A source and its target."""


def link_words(pairs: Sequence[InputPair], method: AlignmentMethod) -> list[list[Link]]:
    """Return the links between the words of each pair, sorted by source index."""
    if method == AlignmentMethod.paper:
        return [
            _link_nearest_sources(compute_cosines(source.vectors, target.vectors, should_center=False))
            for source, target in pairs
        ]
    indices_by_shape = defaultdict(list)
    for index, (source, target) in enumerate(pairs):
        indices_by_shape[get_padded_length(source.sentence), get_padded_length(target.sentence)].append(index)
    links_by_index: dict[int, list[Link]] = {}
    for indices in indices_by_shape.values():
        batch_links = _link_batch([pairs[index] for index in indices], method)
        links_by_index.update(zip(indices, batch_links, strict=True))
    return [links_by_index[index] for index in range(len(pairs))]


def _link_batch(pairs: list[InputPair], method: AlignmentMethod) -> list[list[Link]]:
    sources = PaddedSentences([source.sentence for source, _ in pairs])
    targets = PaddedSentences([target.sentence for _, target in pairs])
    pair_cosines = [
        compute_cosines(source.vectors, target.vectors, should_center=True) for source, target in pairs
    ]
    scores = score_lexical_similarity(sources, targets)
    for matrix, cosines in zip(scores, pair_cosines, strict=True):
        matrix[: cosines.shape[0], : cosines.shape[1]] += cosines
    scores += score_distortion(sources, targets)
    probabilities = normalize_sinkhorn(scores)
    if method == AlignmentMethod.mutual:
        return _link_mutual_best(scores, probabilities, min_confidence=0)
    scores -= (1 - 1 / _REFINEMENT_DISTORTION_DIVISOR) * score_distortion(sources, targets)
    for _ in range(_REFINEMENT_ITERATION_COUNT):
        probabilities = normalize_sinkhorn(scores + score_context(probabilities, sources, targets))
    pair_links = _link_mutual_best(probabilities, probabilities, min_confidence=_MIN_LINK_CONFIDENCE)
    for links, cosines, (source, target) in zip(pair_links, pair_cosines, pairs, strict=True):
        _add_shared_links(links, cosines, source.sentence.upos, target.sentence.upos)
    return pair_links


def _link_nearest_sources(cosines: Array) -> list[Link]:
    """Link each target word to its most similar source word, as Shishkina and Lyashevskaya do."""
    confidences = cosines.max(axis=0).clip(0, 1).tolist()
    return sorted(map(Link, cosines.argmax(axis=0).tolist(), range(len(confidences)), confidences))


def _link_mutual_best(scores: Array, probabilities: Array, *, min_confidence: float) -> list[list[Link]]:
    """Link the words that are each other's best match by `scores` [pairs, source words, target words]."""
    best_targets = scores.argmax(axis=2)
    rows, source_indices = np.arange(len(scores))[:, None], np.arange(scores.shape[1])
    confidences = np.minimum(probabilities[rows, source_indices, best_targets], 1)
    is_linked = (scores.argmax(axis=1)[rows, best_targets] == source_indices) & (
        confidences >= min_confidence
    )
    links = zip(
        is_linked.nonzero()[1].tolist(),
        best_targets[is_linked].tolist(),
        confidences[is_linked].tolist(),
        strict=True,
    )
    return [list(map(Link._make, islice(links, link_count))) for link_count in is_linked.sum(axis=1).tolist()]


def _add_shared_links(
    links: list[Link], cosines: Array, source_upos: list[str], target_upos: list[str]
) -> None:
    """Add the shared links of both sides to `links`, and sort them."""
    link_by_source = {source: (target, confidence) for source, target, confidence in links}
    link_by_target = {target: (source, confidence) for source, target, confidence in links}
    links += map(Link._make, _find_shared_links(link_by_source, cosines, source_upos, target_upos))
    for target, source, confidence in _find_shared_links(link_by_target, cosines.T, target_upos, source_upos):
        links.append(Link(source, target, confidence))
    links.sort()


def _find_shared_links(
    link_by_index: dict[int, tuple[int, float]], cosines: Array, upos: list[str], other_upos: list[str]
) -> Iterator[tuple[int, int, float]]:
    """Yield links from the unaligned words of one side to the word that a neighbour is aligned with.

    For example, both words of "set out" may translate one verb. A shared link always has a lower confidence
    than the neighbour's link. `link_by_index` has the other word and the confidence of each aligned word.
    """
    for index, tag in enumerate(upos):
        if index in link_by_index or tag == "PUNCT":
            continue
        best_margin, best_link = 0.0, None
        for offset, min_cosine in _MIN_SHARED_COSINE_BY_OFFSET.items():
            if (link := link_by_index.get(index + offset)) and other_upos[link[0]] != "PUNCT":
                margin = cosines.item(index, link[0]) - min_cosine
                if offset > 0 and upos[index + offset] in _HOST_TAGS_BY_FUNCTION_TAG.get(tag, ()):
                    margin += _FUNCTION_WORD_BONUS
                if margin > best_margin:
                    best_margin, best_link = margin, link
        if best_link:
            factor = min(_MIN_SHARED_CONFIDENCE_FACTOR + best_margin, _MAX_SHARED_CONFIDENCE_FACTOR)
            yield index, best_link[0], best_link[1] * factor
