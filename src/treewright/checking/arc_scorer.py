"""Score each given arc with a parser that is prompted with the other arcs of the tree."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.checking.findings import Category, Evidence, Suggestion
from treewright.document.columns import Column
from treewright.document.hints import Hint
from treewright.document.sentence import Sentence
from treewright.document.tagsets import strip_subtype
from treewright.model_format.directory import ModelData
from treewright.runtime.features.prompts import Prompt
from treewright.runtime.parsing.arc_decoder import ArcDecoder, ArcDecoderInput, log_softmax
from treewright.runtime.parsing.mst import MASKED_SCORE
from treewright.runtime.parsing.parser import build_arc_decoder_input
from treewright.runtime.parsing.sentence_state import EncodedSentence

# Each pass masks the arc of every fourth word. More passes did not improve the ranking.
_FOLD_COUNT = 4
# Log probability ratios are converted to log odds by this prior, which assumes that 2% of arcs are incorrect.
_PRIOR_LOG_ODDS = -5.3
# Log probability penalties for an alternative that requires changing a second cell.
_HEAD_AND_LABEL_PENALTY = -3.0
_OTHER_ARC_PENALTY = -4.0


class _ArcScores(NamedTuple):
    """The network's log probabilities for a batch. The first two axes are [sentences, 1 + words]."""

    given_head_scores: Array
    given_head_label_scores: Array
    """The shape is [sentences, 1 + words, labels]."""
    other_heads: Array
    """The best head other than the given one."""
    other_head_scores: Array
    other_head_label_scores: Array
    """The shape is [sentences, 1 + words, labels]."""


class ArcScorer:
    """Compares given arcs with their best alternatives.

    If `treebank_labels` is not None, a model label that is not in it is replaced by its universal relation.
    """

    def __init__(
        self,
        model: ModelData,
        decoder: ArcDecoder,
        treebank_labels: Collection[str] | None,
        *,
        prompted: bool,
    ) -> None:
        self._model = model
        self._decoder = decoder
        self._is_prompted = prompted
        self._labels = [
            label if treebank_labels is None or label in treebank_labels else strip_subtype(label)
            for label in model.manifest.labels.deprels
        ]
        self._get_label_mask = lru_cache(maxsize=None)(self._build_label_mask)

    def find_improbable_arcs(
        self, batch: Sequence[EncodedSentence], sentence_indices: Sequence[int], min_log_odds: float
    ) -> Iterator[Evidence]:
        """Yield evidence above `min_log_odds` for one batch of `Parser.batch_for_arcs`, with valid trees."""
        scores = self._score_batch(batch)
        is_given_label = np.array(
            [
                [self._get_label_mask(deprel, encoded.language_index) for deprel in encoded.sentence.deprels]
                for encoded in batch
            ]
        )
        head_scores, label_scores, other_heads, other_head_scores, other_label_scores = (
            array[:, 1:] for array in scores
        )
        given_scores = head_scores + np.where(is_given_label, label_scores, MASKED_SCORE).max(axis=2)
        label_scores = np.where(is_given_label, MASKED_SCORE, label_scores)
        other_label_scores = other_label_scores + np.where(is_given_label, 0, _HEAD_AND_LABEL_PENALTY)
        relabel_scores = head_scores + label_scores.max(axis=2)
        reattach_scores = other_head_scores + other_label_scores.max(axis=2)
        log_odds = np.logaddexp(relabel_scores, reattach_scores) - given_scores + _PRIOR_LOG_ODDS
        for row, index in np.argwhere(log_odds > min_log_odds).tolist():
            cell = row, index
            suggestion: Suggestion = {}
            if is_reattached := reattach_scores[cell] > relabel_scores[cell]:
                suggestion["head"] = int(other_heads[cell])
            label_index = (other_label_scores if is_reattached else label_scores)[cell].argmax()
            if not is_given_label[cell][label_index]:
                suggestion["deprel"] = self._labels[label_index]
            reason = _describe_arc(batch[row].sentence, index, suggestion)
            yield Evidence(
                sentence_indices[row],
                index + 1,
                Column.HEAD,
                Category.improbable,
                reason,
                suggestion,
                float(log_odds[cell]),
            )

    def _build_label_mask(self, deprel: str, language_index: int) -> Array:
        """Return a mask of the model labels that equal `deprel`, or else share its relation, or else all."""
        labels = self._model.manifest.labels
        is_used = np.isin(labels.deprels, self._model.tables.usage[labels.languages[language_index]].deprels)
        is_same_label = is_used & [label == deprel for label in self._labels]
        is_same_relation = is_used & [strip_subtype(label) == strip_subtype(deprel) for label in self._labels]
        return next((mask for mask in (is_same_label, is_same_relation) if mask.any()), np.ones_like(is_used))

    def _score_batch(self, batch: Sequence[EncodedSentence]) -> _ArcScores:
        """Score each word in the pass that masks its arc."""
        heads = np.array([[0, *encoded.sentence.heads] for encoded in batch])
        penalties = _build_head_penalties(heads)
        inputs = [build_arc_decoder_input(encoded, prompted=False) for encoded in batch]
        if not self._is_prompted:
            return self._run_pass(inputs, heads, penalties)
        passes = [
            self._run_pass(
                [
                    decoder_input._replace(prompt=_build_prompt(encoded, fold))
                    for decoder_input, encoded in zip(inputs, batch, strict=True)
                ],
                heads,
                penalties,
            )
            for fold in range(_FOLD_COUNT)
        ]
        for fold, scores in enumerate(passes):
            for merged_array, array in zip(passes[0], scores, strict=True):
                merged_array[:, fold::_FOLD_COUNT] = array[:, fold::_FOLD_COUNT]
        return passes[0]

    def _run_pass(self, inputs: list[ArcDecoderInput], heads: Array, penalties: Array) -> _ArcScores:
        scores, *label_vectors = self._decoder.score_heads(inputs)
        scores = log_softmax(scores)
        other_scores = scores + penalties
        other_heads = other_scores.argmax(axis=2)
        return _ArcScores(
            np.take_along_axis(scores, heads[:, :, None], axis=2)[:, :, 0],
            log_softmax(self._decoder.score_labels(inputs, heads, *label_vectors)),
            other_heads,
            other_scores.max(axis=2),
            log_softmax(self._decoder.score_labels(inputs, other_heads, *label_vectors)),
        )


def _build_prompt(encoded: EncodedSentence, fold: int) -> Prompt:
    """Return the given tags, and the arcs of all words outside `fold`."""
    hints: list[Hint] = [hint for hint in encoded.hard_hints if hint.dependent % _FOLD_COUNT != fold]
    return Prompt(hints, encoded.given_upos)


def _build_head_penalties(heads: Array) -> Array:
    """Return [sentences, dependent, head] scores that exclude the given `heads` [sentences, 1 + words].

    The root and the descendants of a word are penalized, because another arc would have to change too.
    """
    rows, word_ids = np.indices(heads.shape)
    penalties = np.zeros((*heads.shape, heads.shape[1]), np.float32)
    penalties[:, :, 0] = _OTHER_ARC_PENALTY
    ancestors = heads
    while ancestors.any():
        penalties[rows, ancestors, word_ids] = _OTHER_ARC_PENALTY
        ancestors = heads[rows, ancestors]
    penalties[rows, word_ids, heads] = MASKED_SCORE
    return penalties


def _describe_arc(sentence: Sentence, index: int, suggestion: Suggestion) -> str:
    def format_arc(head: int, deprel: object) -> str:
        return f"{deprel} of {head} {sentence.forms[head - 1]!r}" if head else "root"

    head, deprel = sentence.heads[index] or 0, sentence.deprels[index]
    suggested_arc = format_arc(int(suggestion.get("head", head)), suggestion.get("deprel", deprel))
    return f"{format_arc(head, deprel)} is improbable; the model suggests {suggested_arc}"
