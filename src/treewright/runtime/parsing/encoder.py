"""Run the lower encoder layers, whose output does not depend on hints."""

from collections.abc import Callable, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from treewright.arrays import Array
from treewright.concurrency.batching import batch_by_length
from treewright.concurrency.thread_pool import BatchMapper
from treewright.model_format.directory import ModelData
from treewright.runtime.features.homoglyphs import replace_latin_homoglyphs
from treewright.runtime.features.subwords import EncodedWord, SubwordEncoder, Window
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.sentence_state import EncodedSentence, ParseInput

WordVectorLookup = Callable[[list[int]], Array]
"""Maps indices of equal-length windows to the input of the word-level layers [windows, 1 + words, width]."""


class Encoder:
    """Runs the `pieces` and `lower` stages of a model, whose weights must not change while it is in use."""

    def __init__(self, model: ModelData, stage_functions: StageFunctions, batch_rows: int) -> None:
        self._stage_functions = stage_functions
        self._batch_rows = batch_rows
        self._is_context_free = model.manifest.encoder.is_small
        self.subword_encoder = SubwordEncoder(model.tokenizer, model.manifest.encoder.n_positions)

    def encode_sentences(
        self,
        parse_inputs: Sequence[ParseInput],
        map_batches: BatchMapper = map,
        *,
        keep_subword_states: bool = False,
    ) -> list[EncodedSentence]:
        """Run the subword and lower layers, and return one `EncodedSentence` per input, in order."""
        if not parse_inputs:
            return []
        split_into_windows = self.subword_encoder.split_into_windows
        sentence_windows = [
            split_into_windows(replace_latin_homoglyphs(parse_input.sentence.forms))
            for parse_input in parse_inputs
        ]
        windows = list(chain.from_iterable(sentence_windows))
        embed_words = self._embed_unique_words if self._is_context_free else self._embed_windows
        get_word_vectors = embed_words(windows, map_batches)
        # Both are keyed by window index.
        states: dict[int, Array] = {}
        language_scores: dict[int, Array] = {}

        def run_batch(batch: list[int]) -> None:
            batch_states, batch_scores = self._stage_functions["lower"]({"states": get_word_vectors(batch)})
            states.update(zip(batch, batch_states, strict=True))
            language_scores.update(zip(batch, batch_scores, strict=True))

        list(map_batches(run_batch, self._batch_indices([len(window.words) + 1 for window in windows])))
        window_ranges = pairwise(accumulate(map(len, sentence_windows), initial=0))
        return [
            EncodedSentence(
                parse_input.sentence,
                parse_input.hard_hints,
                parse_input.soft_hints,
                parse_input.given_upos,
                windows[start:end],
                [states[index] for index in range(start, end)],
                language_scores[start],
                [get_word_vectors([index])[0] for index in range(start, end)]
                if keep_subword_states
                else None,
            )
            for parse_input, (start, end) in zip(parse_inputs, window_ranges, strict=True)
        ]

    def _batch_indices(self, lengths: list[int]) -> list[list[int]]:
        return batch_by_length(range(len(lengths)), lengths.__getitem__, self._batch_rows)

    def _embed_windows(self, windows: list[Window], map_batches: BatchMapper) -> WordVectorLookup:
        """Run the subword layers on each window."""
        vectors_by_window: dict[int, Array] = {}

        def run_batch(batch: list[int]) -> None:
            inputs = self.subword_encoder.build_inputs([windows[index] for index in batch])
            (vectors,) = self._stage_functions["pieces"](inputs)
            row_ranges = pairwise(accumulate([len(windows[index].words) + 1 for index in batch], initial=0))
            vectors_by_window.update(
                zip(batch, [vectors[start:end] for start, end in row_ranges], strict=True)
            )

        list(map_batches(run_batch, self._batch_indices([window.subword_count for window in windows])))
        return lambda batch: np.array([vectors_by_window[index] for index in batch])

    def _embed_unique_words(self, windows: list[Window], map_batches: BatchMapper) -> WordVectorLookup:
        """Embed each word that has no `vector`. This requires a small network, which uses no context."""
        root_word = self.subword_encoder.root_word
        words = chain([root_word], *[window.words for window in windows])
        new_words = list(dict.fromkeys([word for word in words if not word.vector]))

        def run_batch(batch: list[EncodedWord]) -> None:
            (output,) = self._stage_functions["pieces"](self.subword_encoder.build_word_inputs(batch))
            vectors = output[1:].view(f"V{output[0].nbytes}")[:, 0].tolist()  # Row 0 is the root.
            for word, vector in zip(batch, vectors, strict=True):
                word.vector = vector

        size = self._batch_rows
        list(
            map_batches(
                run_batch, [new_words[start : start + size] for start in range(0, len(new_words), size)]
            )
        )

        def get_word_vectors(batch: list[int]) -> Array:
            vectors = [word.vector for index in batch for word in (root_word, *windows[index].words)]
            buffer = bytearray().join(vectors)
            return np.frombuffer(buffer, np.float32).reshape(len(batch), len(vectors) // len(batch), -1)

        return get_word_vectors
