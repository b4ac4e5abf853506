"""Predict enhanced graphs from the encoder states of sentences that have a complete tree."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array, StageInputs
from treewright.document.hints import ROOT_LABEL, extract_hard_hints
from treewright.document.sentence import Sentence
from treewright.model_format.manifest import GraphParserConfig
from treewright.rules.enhanced.label_encoding import ArcLabels
from treewright.runtime.features.prompts import Prompt, find_window_position
from treewright.runtime.features.subwords import Window
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.arc_decoder import ArcDecoder
from treewright.runtime.parsing.mst import MASKED_SCORE
from treewright.runtime.parsing.sentence_state import EncodedSentence
from treewright.runtime.parsing.tag_decoder import build_label_mask


class GraphParserInput(NamedTuple):
    """The inputs of the `graph` stage for one window. Each array has a row for the root and each word."""

    sentence: Sentence
    window: Window
    inputs: StageInputs


def build_graph_inputs(batch: Sequence[EncodedSentence], arc_decoder: ArcDecoder) -> list[GraphParserInput]:
    """Return one input per window of a batch from `Parser.batch_for_arcs`.

    This runs the upper layers again, with the complete tree as the prompt.
    """
    graph_inputs = []
    prompts = [Prompt(extract_hard_hints(encoded.sentence), encoded.sentence.upos) for encoded in batch]
    for window_index in range(len(batch[0].windows)):
        windows = [encoded.windows[window_index] for encoded in batch]
        lower_states = np.stack([encoded.states[window_index] for encoded in batch])
        _, dependent_vectors, head_vectors = arc_decoder.run_upper_layers(lower_states, windows, prompts)
        states = np.concatenate([lower_states, dependent_vectors, head_vectors], axis=2, dtype=np.float16)
        prompt_features = arc_decoder.prompt_encoder.build_inputs(windows, prompts)["marks"]
        for row, (encoded, window) in enumerate(zip(batch, windows, strict=True)):
            # A head outside the window is replaced by the root.
            window_heads = encoded.sentence.heads[window.start : window.end]
            heads = np.array(
                [0, *(find_window_position(window, head or 0) or 0 for head in window_heads)], np.int64
            )
            inputs = {"states": states[row], "marks": prompt_features[row], "heads": heads}
            graph_inputs.append(GraphParserInput(encoded.sentence, window, inputs))
    return graph_inputs


def stack_graph_inputs(batch: Sequence[GraphParserInput]) -> StageInputs:
    """Stack the inputs of equal-length windows, converting `states` from float16 to float32."""
    inputs = {name: np.stack([graph_input.inputs[name] for graph_input in batch]) for name in batch[0].inputs}
    return inputs | {"states": inputs["states"].astype(np.float32)}


class GraphParser:
    """Runs the `graph` and `graph_labels` stages."""

    def __init__(self, config: GraphParserConfig, stage_functions: StageFunctions) -> None:
        self._stage_functions = stage_functions
        self.labels = config.labels
        self._language_masks = {
            lang: build_label_mask(config.labels, labels) for lang, labels in config.usage.items()
        }
        self._default_mask = build_label_mask(config.labels, config.labels)
        is_root_label = np.array([label.startswith(ROOT_LABEL) for label in config.labels])
        # Row 0 is for arcs from a word, and row 1 for arcs from the root. It outweighs the language mask.
        self._root_masks: Array = np.where([is_root_label, ~is_root_label], 2 * MASKED_SCORE, 0.0)

    def predict_arcs(self, batch: Sequence[GraphParserInput]) -> list[ArcLabels]:
        """Return the arcs into the `output_range` of each equal-length window of `batch`, by word id."""
        scores, dependent_vectors, head_vectors, arc_types = self._stage_functions["graph"](
            stack_graph_inputs(batch)
        )
        is_arc = (scores > 0) & ~np.eye(scores.shape[1], dtype=bool)
        is_arc[:, 0] = False
        is_arc[:, 0, 0] = True  # A dummy arc, because the label stage cannot run on an empty input.
        rows, dependents, heads = is_arc.nonzero()
        (label_scores,) = self._stage_functions["graph_labels"](
            {
                "dependents": dependent_vectors[rows, dependents],
                "heads": head_vectors[rows, heads],
                "kinds": arc_types[rows, dependents, heads].astype(np.int64),
            }
        )
        masks = np.array(
            [
                self._language_masks.get(graph_input.sentence.lang or "", self._default_mask)
                for graph_input in batch
            ]
        )
        label_indices = (label_scores + masks[rows] + self._root_masks[(heads == 0).astype(int)]).argmax(
            axis=1
        )
        window_arcs: list[ArcLabels] = [{} for _ in batch]
        for row, dependent, head, label_index in zip(
            rows.tolist(), dependents.tolist(), heads.tolist(), label_indices.tolist(), strict=True
        ):
            window = batch[row].window
            if dependent and window.start + dependent - 1 in window.output_range:
                head_id = window.start + head if head else 0
                window_arcs[row][window.start + dependent, head_id] = self.labels[label_index]
        return window_arcs
