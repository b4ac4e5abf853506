"""The base class of the chunk tagger and graph parser tasks: small networks over a frozen model."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import fmean
from typing import Any, Generic, TypeVar

import numpy as np
from torch import nn

from treewright.arrays import Array
from treewright.concurrency.batching import group_into_blocks
from treewright.concurrency.thread_pool import BatchMapper, get_default_thread_count
from treewright.document.sentence import Sentence
from treewright.progress import track_progress
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.parser import Parser
from treewright.runtime.parsing.sentence_state import EncodedSentence, ParseInput
from treewright.scoring.score import Score
from treewright.training.datasets.corpus import Corpus, sample_items
from treewright.training.networks.devices import create_torch_stage_function
from treewright.training.networks.model import StageSignature
from treewright.training.optimization.loop import TrainingTask, sample_by_weight, split_into_batches
from treewright.training.recipe import AuxiliaryTrainingConfig

ExampleT = TypeVar("ExampleT")

_WORDS_PER_BLOCK = 20_000
_MAX_DEV_SENTENCES_PER_CORPUS = 300


class AuxiliaryTask(TrainingTask, Generic[ExampleT]):
    """A task whose examples are encoded once. Each batch has examples of one length and needs no padding."""

    card_title: str
    """The heading of the task's section in the model card."""
    card_metric: str
    """The model card's description of what is scored."""
    config: AuxiliaryTrainingConfig
    min_step_count = 200
    max_gradient_norm = 20.0  # large, because the loss may be summed over each sentence's words

    def __init__(self, parser: Parser, train_corpora: list[Corpus], dev_corpora: list[Corpus]) -> None:
        self.parser = parser
        examples_by_corpus = [
            self._sample_examples(corpus, self.config.sentences) for corpus in train_corpora
        ]
        self.examples = [example for examples in examples_by_corpus for example in examples]
        self._dev_examples_by_corpus = {
            corpus.name: examples
            for corpus in dev_corpora
            if (examples := self._sample_examples(corpus, _MAX_DEV_SENTENCES_PER_CORPUS))
        }
        corpus_weights = [corpus.weight for corpus in train_corpora]
        self._sampling_weights = np.repeat(corpus_weights, list(map(len, examples_by_corpus)))
        self._example_lengths = np.array(list(map(self.get_example_length, self.examples)))

    @staticmethod
    @abstractmethod
    def can_learn(config: Any, sentence: Sentence) -> bool:
        """Return whether `sentence` has the annotation that the task needs under `config`."""

    @abstractmethod
    def build_examples(
        self, sentences: list[Sentence], lang: str, map_batches: BatchMapper
    ) -> list[ExampleT]:
        """Convert gold `sentences` to examples. `map_batches` has the signature of `map`."""

    @abstractmethod
    def get_example_length(self, example: ExampleT) -> int:
        """Return the number of words in `example`."""

    @abstractmethod
    def get_export_stages(self) -> dict[str, tuple[nn.Module, StageSignature]]:
        """Return the modules to export and their input signatures, by stage name."""

    @abstractmethod
    def score_examples(self, examples: list[ExampleT], stage_functions: StageFunctions) -> Score:
        """Score the predictions of `stage_functions` on `examples`."""

    def compute_dev_scores(self, stage_functions: StageFunctions) -> dict[str, Score]:
        """Return the score of `stage_functions` on each dev corpus that has examples, by corpus name."""
        return {
            name: self.score_examples(examples, stage_functions)
            for name, examples in self._dev_examples_by_corpus.items()
        }

    def create_stage_functions(self) -> StageFunctions:
        """Wrap the task's PyTorch modules as stage functions."""
        return {
            name: create_torch_stage_function(stage) for name, (stage, _) in self.get_export_stages().items()
        }

    def validate(self) -> tuple[float, str]:
        """Return the mean F1 over the dev corpora, as a number and as text."""
        scores = self.compute_dev_scores(self.create_stage_functions()).values()
        mean_f1 = fmean([score.f1 for score in scores] or [0])
        return mean_f1, f"F1 {mean_f1:.2f}"

    def plan_epoch(self, numpy_rng: np.random.Generator) -> list[Array]:
        """Return shuffled batches of examples of equal length."""
        indices = sample_by_weight(self._sampling_weights, numpy_rng)
        lengths = self._example_lengths
        sizes = np.ones_like(lengths) if self.config.batch_unit == "sentences" else lengths
        batches = [
            batch
            for length in np.unique(lengths[indices])
            for batch in split_into_batches(
                indices[lengths[indices] == length], sizes, self.config.batch_size
            )
        ]
        return [batches[index] for index in numpy_rng.permutation(len(batches))]

    def group_by_length(self, examples: list[ExampleT]) -> Iterator[list[ExampleT]]:
        """Return the groups of examples of equal length."""
        examples_by_length = defaultdict(list)
        for example in examples:
            examples_by_length[self.get_example_length(example)].append(example)
        return iter(examples_by_length.values())

    def encode_sentences(self, sentences: list[Sentence], map_batches: BatchMapper) -> list[EncodedSentence]:
        """Run the frozen model's lower encoder layers on `sentences`."""
        parse_inputs = list(map(ParseInput.from_sentence, sentences))
        return self.parser.encoder.encode_sentences(parse_inputs, map_batches)

    def _sample_examples(self, corpus: Corpus, max_sentence_count: int | None) -> list[ExampleT]:
        if not corpus.is_reference:
            return []
        indices = [
            index for index, sentence in enumerate(corpus.sentences) if self.can_learn(self.config, sentence)
        ]
        sample = corpus.sentences[np.array(sample_items(indices, max_sentence_count), int)]
        blocks = list(group_into_blocks(sample, len, max_size=_WORDS_PER_BLOCK))
        with ThreadPoolExecutor(get_default_thread_count()) as pool:
            return [
                example
                for block in track_progress(blocks, f"{self.name}: reading {corpus.name}", total=len(blocks))
                for example in self.build_examples(block, corpus.lang, pool.map)
            ]
