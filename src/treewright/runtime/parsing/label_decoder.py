"""Label decoded trees, and repair those that violate the UD guidelines.

Labels depend only on the two ends of an arc, so sentences of any lengths are processed together.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.document.columns import Column
from treewright.document.sentence import BLANK
from treewright.model_format.directory import ModelData
from treewright.rules.ud_guidelines import Violation, find_violations
from treewright.runtime.dictionary.entries import has_listed_upos
from treewright.runtime.parsing.arc_decoder import ArcDecoder, DecodedHeads, log_softmax, take_from_rows
from treewright.runtime.parsing.sentence_state import EncodedSentence
from treewright.runtime.parsing.tree_repair import (
    ArcScores,
    CandidateScores,
    TreeColumns,
    list_candidate_heads,
    repair_tree,
    select_top_labels,
)

HeadBatch = tuple[Sequence[EncodedSentence], DecodedHeads]


class DecodedTree(NamedTuple):
    """The tree of a sentence. Its UPOS differs from that of the sentence only where repair changed it."""

    encoded: EncodedSentence
    columns: TreeColumns
    confidences: list[float]
    """By word id, like `columns`."""


class _Nodes(NamedTuple):
    """The root and the words of all sentences. Each array has one row for each of them."""

    dependent_vectors: Array
    head_vectors: Array
    language_indices: Array
    root_rows: Array
    """The row of the root of the same sentence."""


class _InvalidTree(NamedTuple):
    """A tree that violates the guidelines."""

    tree: DecodedTree
    root_row: int
    violations: list[Violation]
    head_scores: Array
    """[dependent, head]"""
    candidate_heads: dict[int, set[int]]


class LabelDecoder:
    """Completes the results of `ArcDecoder.decode_heads`."""

    def __init__(self, model: ModelData, arc_decoder: ArcDecoder, *, repair: bool) -> None:
        labels = model.manifest.labels
        self._arc_decoder = arc_decoder
        self._deprels, self._upos = np.array(labels.deprels, object), np.array(labels.upos, object)
        self._is_repair_enabled = [repair and model.tables.usage[lang].is_strict for lang in labels.languages]

    def decode(self, batches: Sequence[HeadBatch]) -> list[DecodedTree]:
        """Return the labelled tree of each sentence of `batches`, in order."""
        sentences = [encoded for batch, _ in batches for encoded in batch]
        results = [result for _, result in batches]
        node_counts = [len(encoded.sentence.forms) + 1 for encoded in sentences]
        offsets = list(accumulate(node_counts, initial=0))
        nodes = _Nodes(
            _concatenate_nodes([result.dependent_vectors for result in results]),
            _concatenate_nodes([result.head_vectors for result in results]),
            np.repeat([encoded.language_index for encoded in sentences], node_counts),
            np.repeat(offsets[:-1], node_counts),
        )
        heads = _concatenate_nodes([result.heads for result in results])
        label_scores = self._score_labels(nodes, slice(None), heads)
        label_indices = label_scores.argmax(axis=1)
        deprels = self._deprels[label_indices].tolist()
        selected_label_scores = take_from_rows(label_scores, label_indices)
        for encoded, root_row in zip(sentences, offsets, strict=False):
            for word_id, deprel in _get_given_deprels(encoded).items():
                deprels[root_row + word_id], selected_label_scores[root_row + word_id] = deprel, 0
        selected_head_scores = _concatenate_nodes([result.selected_scores for result in results])
        confidences = _compute_confidences(selected_head_scores + selected_label_scores)
        head_list = heads.tolist()
        trees, invalid_trees = [], []
        head_scores = (scores for result in results for scores in result.scores)
        for encoded, (start, end), scores in zip(sentences, pairwise(offsets), head_scores, strict=True):
            columns = TreeColumns([BLANK, *encoded.sentence.upos], head_list[start:end], deprels[start:end])
            trees.append(DecodedTree(encoded, columns, confidences[start:end]))
            if self._is_repair_enabled[encoded.language_index] and (violations := find_violations(*columns)):
                candidate_heads = list_candidate_heads(columns, violations, scores)
                invalid_trees.append(_InvalidTree(trees[-1], start, violations, scores, candidate_heads))
        if invalid_trees:
            self._repair_trees(invalid_trees, nodes)
        return trees

    def _score_labels(self, nodes: _Nodes, rows: Array | slice, heads: Array) -> Array:
        """Return log probabilities [arcs, labels] for the dependents in `rows` and the word ids `heads`."""
        scores = self._arc_decoder.score_arc_labels(
            nodes.dependent_vectors[rows],
            nodes.head_vectors[nodes.root_rows[rows] + heads],
            nodes.language_indices[rows],
            heads,
        )
        return log_softmax(scores)

    def _repair_trees(self, invalid_trees: list[_InvalidTree], nodes: _Nodes) -> None:
        """Repair the trees in place. The labels of all candidate arcs are scored in one network call."""
        arcs = [
            (invalid.root_row + word_id, head)
            for invalid in invalid_trees
            for word_id, heads in invalid.candidate_heads.items()
            for head in heads
        ]
        top_labels = iter(select_top_labels(self._score_labels(nodes, *np.array(arcs).T), self._deprels))
        for (encoded, columns, confidences), _, violations, head_scores, candidate_heads in invalid_trees:
            given_deprels = _get_given_deprels(encoded)
            arc_scores: dict[int, ArcScores] = defaultdict(dict)
            for word_id, heads in candidate_heads.items():
                for head in heads:
                    head_score, label_scores = head_scores.item(word_id, head), next(top_labels)
                    if word_id in given_deprels:
                        label_scores = {given_deprels[word_id]: 0.0}
                    for label, score in label_scores.items():
                        arc_scores[word_id][head, label] = head_score + score
            candidate_scores = CandidateScores(arc_scores, self._score_tags(encoded, list(candidate_heads)))
            for word_id, log_probability in repair_tree(columns, violations, candidate_scores).items():
                confidences[word_id] = _compute_confidences(np.array(log_probability))

    def _score_tags(self, encoded: EncodedSentence, word_ids: list[int]) -> dict[int, dict[str, float]]:
        """Return the UPOS candidates of each word. A given or listed tag is the only candidate."""
        sentence, word_entries = encoded.sentence, encoded.word_entries
        indices = [word_id - 1 for word_id in word_ids]
        candidates = {index + 1: {sentence.upos[index]: 0.0} for index in indices}
        if encoded.upos_scores is not None:
            top_tags = select_top_labels(encoded.upos_scores[indices], self._upos)
            for index, tag_scores in zip(indices, top_tags, strict=True):
                if (
                    sentence.predictions.has_cell(Column.UPOS, index)
                    and not (word_entries and has_listed_upos(word_entries[index]))
                    and sentence.upos[index] in tag_scores  # Projection may have replaced the prediction.
                ):
                    candidates[index + 1] = tag_scores
        return candidates


def _get_given_deprels(encoded: EncodedSentence) -> dict[int, str]:
    return {hint.dependent: hint.deprel for hint in encoded.hard_hints if hint.deprel}


def _concatenate_nodes(arrays: list[Array]) -> Array:
    """Concatenate arrays [sentences, 1 + words, ...] with different word counts to [nodes, ...]."""
    return np.concatenate([array.reshape(-1, *array.shape[2:]) for array in arrays])


def _compute_confidences(log_probabilities: Array) -> Any:
    return np.exp(log_probabilities, dtype=np.float64).round(4).tolist()
