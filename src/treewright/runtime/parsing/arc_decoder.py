"""Score arcs and labels, and decode heads under the constraints of hints and terms."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.document.hints import ROOT_LABEL, Hint, is_root_label
from treewright.document.sentence import Span
from treewright.model_format.directory import ModelData
from treewright.runtime.features.prompts import Prompt, PromptEncoder
from treewright.runtime.features.subwords import Window
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.mst import MASKED_SCORE, decode_trees
from treewright.runtime.parsing.tag_decoder import build_label_mask

# An arc between words that share no window scores the sum of their root scores and this penalty.
_CROSS_WINDOW_PENALTY = -5.0
# Larger in magnitude than any network score, and smaller than MASKED_SCORE, so hard hints take precedence.
_TERM_VIOLATION_PENALTY = -1e3
_ROOT_MASK_INDEX = -1  # The label mask of an arc from the root follows those of the languages.


class ArcDecoderInput(NamedTuple):
    """The input of the upper layers for one sentence, with its decoding constraints."""

    windows: list[Window]
    states: list[Array]
    """[1 + words, width] for each window."""
    language_index: int
    prompt: Prompt
    hard_hints: Sequence[Hint]
    term_spans: Sequence[Span]
    """Shortest first."""


class DecodedHeads(NamedTuple):
    """The unlabelled trees of a batch. The first two axes of each array are [sentences, 1 + words]."""

    heads: Array
    selected_scores: Array
    """The log probability of each of `heads`."""
    scores: Array
    """The log probability of every head."""
    dependent_vectors: Array
    head_vectors: Array


def log_softmax(scores: Array) -> Array:
    """Return log probabilities along the last axis."""
    shifted = scores - scores.max(axis=-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return shifted


def take_from_rows(scores: Array, indices: Array) -> Array:
    """Return one element of each row of `scores` [..., classes], at `indices` [...]."""
    return scores.take(indices + np.arange(0, scores.size, scores.shape[-1]).reshape(indices.shape))


class ArcDecoder:
    """Runs the `upper` and `labels` stages, and decodes heads.

    A batch is either one sentence with several windows, or single-window sentences of equal length.
    """

    def __init__(self, model: ModelData, stage_functions: StageFunctions, *, argmax: bool = False) -> None:
        labels = model.manifest.labels
        usages = [model.tables.usage[lang] for lang in labels.languages]
        self._stage_functions = stage_functions
        self._argmax = argmax
        self._temperatures = model.manifest.temperatures
        self.prompt_encoder = PromptEncoder(labels)
        non_root_deprels = [
            [deprel for deprel in usage.deprels if not is_root_label(deprel)] for usage in usages
        ]
        self._label_masks = np.array(
            [
                build_label_mask(labels.deprels, deprels, fallback="dep")
                for deprels in [*non_root_deprels, [ROOT_LABEL]]
            ]
        )

    def decode_heads(self, batch: Sequence[ArcDecoderInput]) -> DecodedHeads:
        """Return the highest-scoring tree of each sentence that satisfies its constraints."""
        scores, dependent_vectors, head_vectors = self.score_heads(batch)
        self._apply_constraints(batch, scores, dependent_vectors, head_vectors)
        scores = log_softmax(scores)
        heads = scores.argmax(axis=2) if self._argmax else decode_trees(scores)
        return DecodedHeads(heads, take_from_rows(scores, heads), scores, dependent_vectors, head_vectors)

    def score_heads(self, batch: Sequence[ArcDecoderInput]) -> tuple[Array, Array, Array]:
        """Return the outputs of `run_upper_layers` with one row per sentence, merging multiple windows."""
        if len(batch[0].windows) > 1:
            return self._score_multi_window(batch[0])
        return self.run_upper_layers(
            np.array([decoder_input.states[0] for decoder_input in batch]),
            [decoder_input.windows[0] for decoder_input in batch],
            [decoder_input.prompt for decoder_input in batch],
        )

    def score_labels(
        self, batch: Sequence[ArcDecoderInput], heads: Array, dependent_vectors: Array, head_vectors: Array
    ) -> Array:
        """Return masked label scores [sentences, dependents, labels] for `heads` [sentences, dependents]."""
        width = head_vectors.shape[2]
        selected_head_vectors = head_vectors[np.arange(len(heads))[:, None], heads]
        language_indices = np.repeat(
            [decoder_input.language_index for decoder_input in batch], heads.shape[1]
        )
        scores = self.score_arc_labels(
            dependent_vectors.reshape(-1, width),
            selected_head_vectors.reshape(-1, width),
            language_indices,
            heads.ravel(),
        )
        return scores.reshape(*heads.shape, -1)

    def score_arc_labels(
        self, dependent_vectors: Array, head_vectors: Array, language_indices: Array, heads: Array
    ) -> Array:
        """Return masked label scores [arcs, labels]. Each argument has one row for each arc."""
        (scores,) = self._stage_functions["labels"]({"dependents": dependent_vectors, "heads": head_vectors})
        scores /= self._temperatures.label
        scores += self._label_masks[np.where(heads == 0, _ROOT_MASK_INDEX, language_indices)]
        return scores

    def run_upper_layers(
        self, states: Array, windows: list[Window], prompts: list[Prompt]
    ) -> tuple[Array, Array, Array]:
        """Run the `upper` stage on `states` [windows, 1 + words, width].

        Return the head scores [windows, dependent, head], and each word's vectors as a dependent and as a
        head for `score_labels`, both [windows, 1 + words, label width].
        """
        inputs = {"states": states, **self.prompt_encoder.build_inputs(windows, prompts)}
        scores, dependent_vectors, head_vectors = self._stage_functions["upper"](inputs)
        scores /= self._temperatures.head
        diagonal = np.arange(scores.shape[1])
        scores[:, diagonal, diagonal] = MASKED_SCORE
        return scores, dependent_vectors, head_vectors

    def _apply_constraints(
        self, batch: Sequence[ArcDecoderInput], scores: Array, dependent_vectors: Array, head_vectors: Array
    ) -> None:
        """Apply hard hints and terms to `scores` in place."""
        for row, decoder_input in enumerate(batch):
            for hint in decoder_input.hard_hints:
                # If only the label is given, prefer the heads for which that label is probable.
                if hint.head is None and (label_index := self.prompt_encoder.get_deprel_index(hint.deprel)):
                    label_scores = self._score_labels_for_all_heads(
                        dependent_vectors[row, hint.dependent], head_vectors[row]
                    )
                    scores[row, hint.dependent] += label_scores[:, label_index]
                _apply_hard_hint(scores[row], hint)
            for term_span in decoder_input.term_spans:
                _apply_term_constraint(scores[row], term_span)

    def _score_labels_for_all_heads(self, dependent_vector: Array, head_vectors: Array) -> Array:
        """Return the label log probabilities [heads, labels] of one dependent."""
        inputs = {"dependents": np.tile(dependent_vector, (len(head_vectors), 1)), "heads": head_vectors}
        return log_softmax(self._stage_functions["labels"](inputs)[0] / self._temperatures.label)

    def _score_multi_window(self, decoder_input: ArcDecoderInput) -> tuple[Array, Array, Array]:
        """Take each word's scores from its output window, and score cross-window arcs by root scores."""
        node_count = decoder_input.windows[-1].end + 1
        scores = np.full((node_count, node_count), np.nan, np.float32)
        label_vectors: list[Array] = []
        for window, states in zip(decoder_input.windows, decoder_input.states, strict=True):
            window_scores, dependent_vectors, head_vectors = self.run_upper_layers(
                states[None], [window], [decoder_input.prompt]
            )
            # The first window also provides row 0, the root.
            start_row = window.output_range.start + 1 if window.output_range.start > 0 else 0
            end_row = window.output_range.stop + 1
            window_rows = slice(start_row - window.start, end_row - window.start)
            columns = [0, *range(window.start + 1, window.end + 1)]
            scores[start_row:end_row, columns] = log_softmax(window_scores[0, window_rows])
            label_vectors.append(np.stack([dependent_vectors[0, window_rows], head_vectors[0, window_rows]]))
        root_scores = scores[:, 0].copy()
        for row, root_score in zip(scores, root_scores, strict=True):
            np.copyto(row, root_scores + root_score + _CROSS_WINDOW_PENALTY, where=np.isnan(row))
        dependent_vectors, head_vectors = np.concatenate(label_vectors, axis=1)
        return scores[None], dependent_vectors[None], head_vectors[None]


def _apply_hard_hint(scores: Array, hint: Hint) -> None:
    """Mask the arcs in `scores` [dependent, head] that `hint` excludes, including those of other words."""
    if hint.head is None:
        scores[hint.dependent, 0] = MASKED_SCORE  # The hint has only a label, which is not the root label.
        return
    if hint.head == 0:
        scores[:, 0] = MASKED_SCORE
    else:
        scores[hint.head, hint.dependent] = MASKED_SCORE
    scores[hint.dependent] = MASKED_SCORE
    scores[hint.dependent, hint.head] = 0


def _apply_term_constraint(scores: Array, term_span: Span) -> None:
    """Penalize arcs in `scores` [dependent, head] so that the words of `term_span` form one subtree.

    Its root is the word with the largest margin between its best external head and its best internal head.
    """
    term_slice = slice(term_span[0], term_span[1] + 1)
    term_scores = scores[term_slice]
    is_inside = np.zeros(scores.shape[1], bool)
    is_inside[term_slice] = True
    root_index = (term_scores[:, ~is_inside].max(axis=1) - term_scores[:, is_inside].max(axis=1)).argmax()
    is_subtree_root = np.arange(len(term_scores)) == root_index
    term_scores[is_subtree_root[:, None] == is_inside] += _TERM_VIOLATION_PENALTY
