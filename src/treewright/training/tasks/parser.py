"""The parser's training task: batches, loss and dev score."""

from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from treewright.arrays import Array, StageInputs
from treewright.model_format.directory import ModelData
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.hint_schedules import load_schedule_rules
from treewright.training.datasets.parser_batches import PADDING_LOGIT, ParserBatchBuilder
from treewright.training.networks.model import Networks
from treewright.training.networks.parser import ParserNetwork
from treewright.training.optimization.loop import (
    TrainingTask,
    sample_by_weight,
    split_into_batches,
    sum_cross_entropy,
)
from treewright.training.optimization.validation import DevEvaluator
from treewright.training.recipe import ParserTrainingConfig

# The default learning rate of pretrained weights at the reference width. It scales with 1 / width².
_REFERENCE_ENCODER_LEARNING_RATE = 3e-4
_REFERENCE_ENCODER_WIDTH = 384
# Length buckets per unit of log(length), and the range of the noise factor on word counts.
_LENGTH_BUCKET_RESOLUTION = 8
_WORD_COUNT_NOISE_RANGE = (0.98, 1.02)
# XPOS and lemma rules have thousands of classes, so their losses are estimated on a sample of the rows.
# Using all rows would make a small network's training step 20% slower.
_MIN_SAMPLED_ROW_COUNT = 1000
_SAMPLED_ROW_FRACTION = 0.25
# Loss weights, relative to those of heads and relations.
_UPOS_LOSS_WEIGHT = 0.5
_XPOS_LOSS_WEIGHT = 0.2
_FEATURE_LOSS_WEIGHT = 0.3
_LEMMA_RULE_LOSS_WEIGHT = 0.5
_CASING_LOSS_WEIGHT = 0.3
_LANGUAGE_LOSS_WEIGHT = 0.5


class ParserOutputs(NamedTuple):
    """A value for each output of the parser: its logits [rows, classes], or its targets [rows]."""

    upos: Tensor
    xpos: Tensor
    lemma_rules: Tensor
    casings: Tensor
    heads: Tensor
    deprels: Tensor
    features: Tensor
    languages: Tensor


class ParserTask(TrainingTask):
    """Joint training of tags, lemmas, heads, relations and language identification."""

    name = "parser"
    default_epoch_count = 10
    min_step_count = 200
    network: ParserNetwork

    def __init__(
        self,
        model: ModelData,
        networks: Networks,
        config: ParserTrainingConfig,
        *,
        corpora: list[Corpus],
        dev_evaluator: DevEvaluator,
        pretrained_names: set[str],
    ) -> None:
        """Prepare `corpora`. The parameters in `pretrained_names` use the encoder's lower learning rate."""
        encoder_config = model.manifest.encoder
        self.network = networks.parser
        self.config = config
        self._encoder_learning_rate = config.encoder_learning_rate or (
            _REFERENCE_ENCODER_LEARNING_RATE * (_REFERENCE_ENCODER_WIDTH / encoder_config.width) ** 2
        )
        self._pretrained_names = pretrained_names
        self._has_one_language = len(model.manifest.own_languages) == 1
        self._dev_evaluator = dev_evaluator
        rule_set = load_schedule_rules(
            config.grammar, config.lexicon, is_commercial=model.manifest.allows_commercial_use
        )
        self._batch_builder = ParserBatchBuilder(model, corpora, config.hints, rule_set)
        windows = self.windows = self._batch_builder.windows
        self._sampling_weights = np.array([corpus.weight for corpus in corpora])[windows["corpus_index"]]
        self._word_counts = windows["word_count"]
        # A small network has one row per word and one for the root, regardless of subwords.
        self._row_counts = self._word_counts + 1 if encoder_config.is_small else windows["subword_count"]

    def get_learning_rate(self, parameter_name: str) -> float:
        """Return the encoder's learning rate for a pretrained parameter, and otherwise the general rate."""
        if parameter_name in self._pretrained_names:
            return self._encoder_learning_rate
        return self.config.learning_rate

    def plan_epoch(self, numpy_rng: np.random.Generator) -> list[Array]:
        """Return shuffled batches of sentences of similar length."""
        indices = sample_by_weight(self._sampling_weights, numpy_rng)
        # A batch is padded in subwords and again in words. Sort into buckets by subword count, and within
        # them by word count, alternately ascending and descending. The noise varies the batches by epoch.
        log_lengths = np.log(self._row_counts[indices])
        buckets = (_LENGTH_BUCKET_RESOLUTION * log_lengths + numpy_rng.random()).astype(int)
        word_counts = self._word_counts[indices] * numpy_rng.uniform(*_WORD_COUNT_NOISE_RANGE, len(indices))
        indices = indices[np.lexsort((word_counts * (-1) ** buckets, buckets))]
        batches = split_into_batches(indices, self._row_counts, self.config.batch_size)
        return [batches[index] for index in numpy_rng.permutation(len(batches))]

    def build_batch(self, example_indices: Array, rng: Random) -> StageInputs:
        """Augment the sentences, sample their hints, and return padded inputs and targets."""
        return self._batch_builder.build_batch(example_indices, rng)

    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the weighted sum of all losses, divided by the number of words and roots."""
        return self.compute_upper_loss(batch, *run_lower_layers(self.network, batch))

    def compute_upper_loss(self, batch: dict[str, Tensor], states: Tensor, language_logits: Tensor) -> Tensor:
        """Return the loss of `compute_loss`, given the outputs of `run_lower_layers`."""
        sample = sample_rows(batch)
        upos, xpos, lemma_rules, casings, heads, deprels = batch["targets"]
        logits = _compute_parser_logits(self.network, batch, states, language_logits, sample)
        features = batch["features"].flatten().long()
        targets = ParserOutputs(
            upos, xpos[sample], lemma_rules[sample], casings, heads, deprels, features, batch["languages"]
        )
        losses = ParserOutputs(*map(sum_cross_entropy, logits, targets))
        if self._has_one_language:
            losses = losses._replace(languages=0 * losses.languages)
        return combine_losses(losses, len(heads), len(sample))

    def validate(self) -> tuple[float, str]:
        """Return the parser's dev score on gold words, and formatted metrics."""
        return self._dev_evaluator.score_parser()


def sample_rows(batch: dict[str, Tensor]) -> Tensor:
    """Return the indices of the words on which XPOS and lemma rules are scored."""
    word_rows = batch["word_rows"]
    sample_size = max(_MIN_SAMPLED_ROW_COUNT, int(_SAMPLED_ROW_FRACTION * len(word_rows)))
    return torch.randperm(len(word_rows), device=word_rows.device)[:sample_size]


def combine_losses(losses: ParserOutputs, row_count: int, sample_size: int) -> Tensor:
    """Return the weighted sum of `losses` per row. XPOS and lemma rules have only `sample_size` rows."""
    sampled_loss = _XPOS_LOSS_WEIGHT * losses.xpos + _LEMMA_RULE_LOSS_WEIGHT * losses.lemma_rules
    full_loss = (
        losses.heads
        + losses.deprels
        + _UPOS_LOSS_WEIGHT * losses.upos
        + _FEATURE_LOSS_WEIGHT * losses.features
        + _CASING_LOSS_WEIGHT * losses.casings
        + _LANGUAGE_LOSS_WEIGHT * losses.languages
    )
    return full_loss / row_count + sampled_loss / sample_size


def run_lower_layers(network: ParserNetwork, batch: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """Return the states [windows, length, width] of the last unprompted layer, and the language logits."""
    word_rows, (window_count, length) = batch["word_rows"], batch["marks"].shape[:2]
    vectors = network.pieces(
        *(batch[name] for name in ("pieces", "spelling", "first", "last", "subword_padding"))
    )
    padded = vectors.new_zeros(window_count * length, vectors.shape[1]).index_copy(0, word_rows, vectors)
    return network.lower(padded.view(window_count, length, -1), batch["word_padding"])


def _compute_parser_logits(
    network: ParserNetwork,
    batch: dict[str, Tensor],
    states: Tensor,
    language_logits: Tensor,
    sample: Tensor,
) -> ParserOutputs:
    """Return all logits. Relations are scored for the gold head if known, or else for the predicted one."""
    word_rows, length = batch["word_rows"], states.shape[1]
    *_, given_heads, _ = batch["targets"]
    word_states = states.flatten(0, 1).index_select(0, word_rows)
    upos_logits, feature_logits, casing_logits, xpos_vectors, lemma_vectors = network.tags.apply_heads(
        word_states
    )
    outputs = network.upper(
        states, batch["marks"], batch["dependents"], batch["heads"], batch["word_padding"]
    )
    head_logits, dependent_vectors, head_vectors = (output.flatten(0, 1) for output in outputs)
    head_logits = head_logits.index_select(0, word_rows)
    head_rows = (
        word_rows - word_rows % length + given_heads.where(given_heads >= 0, head_logits.argmax(dim=1))
    )
    return ParserOutputs(
        upos=upos_logits,
        xpos=network.tags.xpos(xpos_vectors[sample]),
        lemma_rules=network.lemmas(lemma_vectors[sample]),
        casings=casing_logits,
        heads=head_logits,
        deprels=network.labels(
            dependent_vectors.index_select(0, word_rows), head_vectors.index_select(0, head_rows)
        ),
        features=_group_feature_logits(feature_logits, batch["feature_classes"]),
        languages=language_logits,
    )


def _group_feature_logits(logits: Tensor, feature_classes: Tensor) -> Tensor:
    """Map [words, classes] to [words * features, 1 + max values], for one softmax per word and feature."""
    # Append the column for "no value", whose logit is 0, and the padding column.
    logits = functional.pad(functional.pad(logits, (0, 1)), (0, 1), value=PADDING_LOGIT)
    return logits.index_select(1, feature_classes.flatten()).view(-1, feature_classes.shape[1])
