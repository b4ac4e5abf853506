"""Contextual word vectors from a pretrained encoder that has not been fine-tuned for parsing."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import torch

from treewright.arrays import Array
from treewright.runtime.features.subwords import SubwordEncoder, Window
from treewright.training.pretrained.hub import load_hub_encoder

_WINDOWS_PER_BATCH = 16
_RESERVED_POSITION_COUNT = 2  # RoBERTa's position ids start after its padding index


class PretrainedVectors:
    """Mean-pooled subword states at two thirds of the encoder depth, where translations are most similar."""

    def __init__(self, encoder_name: str) -> None:
        self._encoder, tokenizer = load_hub_encoder(encoder_name)
        config = self._encoder.config
        stack = self._encoder.transformer if config.model_type == "distilbert" else self._encoder.encoder
        stack.layer = stack.layer[: max(2 * len(stack.layer) // 3, 1)]
        self.subword_encoder = SubwordEncoder(
            tokenizer, config.max_position_embeddings - _RESERVED_POSITION_COUNT
        )

    def __call__(self, sentences: Sequence[list[str]]) -> list[Array]:
        """Return vectors [words, width] for the forms of each sentence."""
        windows_by_sentence = [self.subword_encoder.split_into_windows(forms) for forms in sentences]
        windows = [window for group in windows_by_sentence for window in group]
        indices_by_length = sorted(range(len(windows)), key=lambda index: windows[index].subword_count)
        vectors_by_index: dict[int, Array] = {}
        for start in range(0, len(windows), _WINDOWS_PER_BATCH):
            batch_indices = indices_by_length[start : start + _WINDOWS_PER_BATCH]
            batch_vectors = self._encode_windows([windows[index] for index in batch_indices])
            vectors_by_index.update(zip(batch_indices, batch_vectors, strict=True))
        ordered_vectors = map(vectors_by_index.__getitem__, range(len(windows)))
        return [np.concatenate(list(islice(ordered_vectors, len(group)))) for group in windows_by_sentence]

    def _encode_windows(self, windows: list[Window]) -> list[Array]:
        """Return vectors [words, width] for the output range of each window."""
        inputs = self.subword_encoder.build_inputs(windows)
        subword_ids = torch.from_numpy(inputs["pieces"])
        subword_counts = torch.tensor([[window.subword_count] for window in windows])
        with torch.no_grad():
            outputs = self._encoder(
                subword_ids, attention_mask=torch.arange(subword_ids.shape[1]) < subword_counts
            )
        states = outputs.last_hidden_state.flatten(0, 1).numpy()
        subword_ranges = zip(inputs["first"], inputs["last"], strict=True)
        mean_states = (states[first : last + 1].mean(axis=0) for first, last in subword_ranges)
        # The first row of each window is the root.
        vectors_by_window = [
            np.stack(list(islice(mean_states, 1 + len(window.words))))[1:] for window in windows
        ]
        return [
            vectors[window.output_range.start - window.start : window.output_range.stop - window.start]
            for window, vectors in zip(windows, vectors_by_window, strict=True)
        ]
