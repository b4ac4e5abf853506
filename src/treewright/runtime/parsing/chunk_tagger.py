"""Predict IOB chunk tags without parsing."""

import numpy as np

from treewright.arrays import Array
from treewright.document.sentence import Sentence
from treewright.model_format.manifest import ChunkerConfig
from treewright.runtime.features.hashed_features import (
    hash_word_features,
    normalize_form,
    stack_hashed_features,
)
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.mst import MASKED_SCORE
from treewright.runtime.parsing.sentence_state import EncodedSentence

_START_ROW = -1  # The row of the transition matrix for the start of a sentence.


def build_chunker_input(encoded: EncodedSentence, config: ChunkerConfig) -> Array:
    """Return the lower layer states [words, width] or, for the BiLSTM, the hashed features."""
    if config.network == "bilstm":
        return build_bilstm_input(encoded.sentence)
    return np.concatenate(list(encoded.iter_word_states()))


def build_bilstm_input(sentence: Sentence) -> Array:
    """Return the hashed features [words, features] of `sentence`, for which no encoder is needed."""
    return stack_hashed_features([hash_word_features(normalize_form(form)) for form in sentence.forms])


class ChunkTagger:
    """Runs the `chunks` stage, and decodes valid IOB sequences."""

    def __init__(self, config: ChunkerConfig, stage_functions: StageFunctions) -> None:
        self._stage_functions = stage_functions
        self._tags = config.tags
        # [previous tag, tag]. The start of a sentence has the transitions of "O".
        self._transition_scores = np.array(
            [
                [0 if _is_valid_transition(previous_tag, tag) else MASKED_SCORE for tag in config.tags]
                for previous_tag in [*config.tags, "O"]
            ],
            np.float32,
        )

    def predict_tags(self, inputs: list[Array]) -> list[list[str]]:
        """Return the tags of equal-length sentences, given the `build_chunker_input` of each."""
        scores = self._stage_functions["chunks"]({"words": np.stack(inputs)})[0]
        tag_indices = scores.argmax(axis=2)
        previous_indices = np.pad(tag_indices[:, :-1], ((0, 0), (1, 0)), constant_values=_START_ROW)
        # Viterbi decoding is needed only where the argmax sequence has an invalid transition.
        for row in np.flatnonzero(self._transition_scores[previous_indices, tag_indices].any(axis=1)):
            tag_indices[row] = self._decode_viterbi(scores[row])
        return [[self._tags[index] for index in row] for row in tag_indices.tolist()]

    def _decode_viterbi(self, scores: Array) -> list[int]:
        """Return the tag indices of the best valid sequence for `scores` [words, tags]."""
        path_scores, backpointers = scores[0] + self._transition_scores[_START_ROW], []
        for word_scores in scores[1:]:
            candidate_scores = path_scores[:, None] + self._transition_scores[:_START_ROW]
            backpointers.append(candidate_scores.argmax(axis=0))
            path_scores = candidate_scores.max(axis=0) + word_scores
        path = [int(path_scores.argmax())]
        for previous_indices in reversed(backpointers):
            path.append(int(previous_indices[path[-1]]))
        return path[::-1]


def _is_valid_transition(previous_tag: str, tag: str) -> bool:
    """Return whether `tag` may follow `previous_tag`: I-NP may follow only B-NP or I-NP."""
    return tag[0] != "I" or previous_tag[1:] == tag[1:]
