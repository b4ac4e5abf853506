"""The chunk tagger's training task. Targets are a file's `Chunk=` tags, or else the chunks of its trees."""

from collections import Counter
from functools import partial
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import DTypeLike
from torch import Tensor, nn

from treewright.arrays import Array, StageInputs
from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.extraction.chunk_tags import (
    OUTSIDE_TAG,
    decode_iob_tags,
    encode_iob_tags,
    get_chunk_tags,
)
from treewright.document.limits import validate_sentence_length
from treewright.document.sentence import BLANK, Sentence, has_complete_tree
from treewright.formats.plain_text import strip_annotation
from treewright.model_format.manifest import ChunkerConfig, Manifest
from treewright.runtime.features.hashed_features import HASHED_FEATURE_COUNT
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.chunk_tagger import ChunkTagger, build_bilstm_input, build_chunker_input
from treewright.runtime.parsing.parser import Parser
from treewright.scoring.score import Score
from treewright.training.datasets.corpus import Corpus
from treewright.training.networks.chunker import build_chunker_network
from treewright.training.networks.model import StageSignature
from treewright.training.optimization.loop import IGNORE_INDEX, sum_cross_entropy
from treewright.training.recipe import ChunkerTrainingConfig
from treewright.training.tasks.auxiliary import AuxiliaryTask


class _ChunkerExample(NamedTuple):
    inputs: Array
    """Encoder states, stored as float16 to save memory, or integer hashed features."""
    tags: list[str]
    upos: list[str]


class ChunkerTask(AuxiliaryTask[_ChunkerExample]):
    """IOB tagging of chunks. The constructor also sets `manifest.chunker`."""

    name = "chunker"
    card_title = "Chunk tagger"
    card_metric = "Chunks"
    default_epoch_count = 2
    config: ChunkerTrainingConfig

    def __init__(
        self,
        manifest: Manifest,
        parser: Parser,
        config: ChunkerTrainingConfig,
        train_corpora: list[Corpus],
        dev_corpora: list[Corpus],
    ) -> None:
        self.config = config
        self._chunker_config = ChunkerConfig(network=config.network, tags=[])
        super().__init__(parser, train_corpora, dev_corpora)
        labels = sorted({tag[2:] for example in self.examples for tag in example.tags} - {""})
        manifest.chunker = self._chunker_config
        self._state_width = manifest.encoder.width
        self._upos_count = len(manifest.labels.upos)
        self._upos_indices = {tag: index for index, tag in enumerate(manifest.labels.upos) if tag != BLANK}
        self._build_network([OUTSIDE_TAG, *(f"{prefix}-{label}" for label in labels for prefix in "BI")])

    def reuse_parent_tags(self, parent_config: ChunkerConfig) -> bool:
        """Rebuild the network with the classes of a parent's tagger, and return whether they fit the data."""
        is_compatible = parent_config.network == self.config.network == "encoder" and set(
            self._tag_indices
        ) <= set(parent_config.tags)
        if is_compatible:
            self._build_network(parent_config.tags)
        return is_compatible

    def _build_network(self, tags: list[str]) -> None:
        self._chunker_config.tags = tags
        self._tag_indices = {tag: index for index, tag in enumerate(tags)}
        self.network = self._chunker_network = build_chunker_network(
            self.config.network, self._state_width, len(tags), self._upos_count, self.config.dropout
        )

    @staticmethod
    def can_learn(config: ChunkerTrainingConfig, sentence: Sentence) -> bool:
        """Return whether `sentence` has chunk tags, or a complete tree with all UPOS tags."""
        if any(get_chunk_tags(sentence.misc)):
            return True
        return has_complete_tree(sentence) and BLANK not in sentence.upos

    def build_examples(
        self, sentences: list[Sentence], lang: str, map_batches: BatchMapper
    ) -> list[_ChunkerExample]:
        """Return one example per sentence."""
        unannotated_sentences = list(map(strip_annotation, sentences))
        if self.config.network == "bilstm":
            for sentence in unannotated_sentences:
                validate_sentence_length(sentence)
            sentence_inputs = map(build_bilstm_input, unannotated_sentences)
        else:
            encoded_sentences = self.encode_sentences(unannotated_sentences, map_batches)
            sentence_inputs = map(
                partial(build_chunker_input, config=self._chunker_config), encoded_sentences
            )
        examples = []
        for gold, inputs in zip(sentences, sentence_inputs, strict=True):
            spans = [(chunk.label, chunk.first, chunk.last) for chunk in gold.chunks]
            tags = encode_iob_tags(spans, len(gold))
            examples.append(_ChunkerExample(_cast_floats(inputs, np.float16), tags, gold.upos))
        return examples

    def get_example_length(self, example: _ChunkerExample) -> int:
        """Return the number of words in the sentence."""
        return len(example.tags)

    def build_batch(self, example_indices: Array, rng: Random) -> StageInputs:
        """Return the stacked inputs, and the chunk tag and UPOS targets of all words."""
        examples = [self.examples[index] for index in example_indices]
        upos_tags = [tag for example in examples for tag in example.upos]
        return {
            "words": np.stack([_cast_floats(example.inputs, np.float32) for example in examples]),
            "tags": np.array([self._tag_indices[tag] for example in examples for tag in example.tags]),
            "upos": np.array([self._upos_indices.get(tag, IGNORE_INDEX) for tag in upos_tags]),
        }

    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the tagging loss, plus the auxiliary UPOS loss if enabled, divided by the batch size."""
        network = self._chunker_network
        states = network.encoder(batch["words"]).flatten(0, 1)
        total_loss = sum_cross_entropy(network.tags(states), batch["tags"])
        if self.config.auxiliary_upos:
            total_loss = total_loss + sum_cross_entropy(network.upos(states), batch["upos"])
        return total_loss / self.config.batch_size

    def get_export_stages(self) -> dict[str, tuple[nn.Module, StageSignature]]:
        """Return the `chunks` stage."""
        if self.config.network == "bilstm":
            dtype, width = torch.int64, HASHED_FEATURE_COUNT
        else:
            dtype, width = torch.float32, self._state_width
        return {"chunks": (self._chunker_network, {"words": (dtype, ("batch", "length", width))})}

    def score_examples(self, examples: list[_ChunkerExample], stage_functions: StageFunctions) -> Score:
        """Score exact matches of labelled chunks."""
        tagger = ChunkTagger(self._chunker_config, stage_functions)
        counts: Counter[str] = Counter()
        for group in self.group_by_length(examples):
            predicted_tags = tagger.predict_tags(
                [_cast_floats(example.inputs, np.float32) for example in group]
            )
            for example, tags in zip(group, predicted_tags, strict=True):
                gold, predicted = set(decode_iob_tags(example.tags)), set(decode_iob_tags(tags))
                counts.update(
                    correct_count=len(gold & predicted), gold_count=len(gold), system_count=len(predicted)
                )
        return Score.from_counts(**counts)


def _cast_floats(array: Array, dtype: DTypeLike) -> Array:
    """Convert a floating-point `array` to `dtype`, and return an integer array unchanged."""
    return array.astype(dtype) if array.dtype.kind == "f" else array
