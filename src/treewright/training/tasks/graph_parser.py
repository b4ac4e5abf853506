"""The graph parser's training task over a frozen model."""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import chain
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from treewright.arrays import Array, StageInputs
from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.sentence import Sentence
from treewright.model_format.manifest import GraphParserConfig, Manifest
from treewright.rules.enhanced.label_encoding import ArcLabels
from treewright.runtime.features.prompts import find_window_position
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.graph_parser import (
    GraphParser,
    GraphParserInput,
    build_graph_inputs,
    stack_graph_inputs,
)
from treewright.runtime.parsing.parser import Parser
from treewright.scoring.score import Score
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.graph_targets import GraphTargetEncoder, has_graph_target
from treewright.training.networks.graph_parser import GRAPH_LABEL_WIDTH, GraphArcStage, GraphLabelStage
from treewright.training.networks.model import StageSignature
from treewright.training.optimization.loop import sum_cross_entropy
from treewright.training.recipe import GraphTrainingConfig
from treewright.training.tasks.auxiliary import AuxiliaryTask


class _GraphExample(NamedTuple):
    graph_input: GraphParserInput
    arcs: ArcLabels
    """The gold arcs whose dependent and head are both in the input's window."""


class GraphParserTask(AuxiliaryTask[_GraphExample]):
    """Prediction of enhanced arcs and their labels. The constructor also sets `manifest.graph`."""

    name = "graph"
    card_title = "Graph parser"
    card_metric = "Arcs on gold trees, with placeholders for markers"
    default_epoch_count = 4
    config: GraphTrainingConfig

    def __init__(
        self,
        manifest: Manifest,
        parser: Parser,
        config: GraphTrainingConfig,
        train_corpora: list[Corpus],
        dev_corpora: list[Corpus],
    ) -> None:
        self.config = config
        self._target_encoder = GraphTargetEncoder(manifest, config, train_corpora + dev_corpora)
        super().__init__(parser, train_corpora, dev_corpora)
        labels_by_lang: dict[str, set[str]] = defaultdict(set)
        for graph_input, arcs in self.examples:
            labels_by_lang[str(graph_input.sentence.lang)].update(arcs.values())
        is_second_order = config.order == 2
        self._graph_config = manifest.graph = GraphParserConfig(
            second_order=is_second_order,
            labels=sorted(set().union(*labels_by_lang.values())),
            usage={lang: sorted(labels) for lang, labels in sorted(labels_by_lang.items())},
        )
        self._label_indices = {label: index for index, label in enumerate(self._graph_config.labels)}
        self._state_width = self.examples[0].graph_input.inputs["states"].shape[1]
        self.arc_stage = GraphArcStage(
            self._state_width, manifest.labels, config.dropout, second_order=is_second_order
        )
        self._label_stage = GraphLabelStage(len(self._label_indices))
        self.network = nn.ModuleList([self.arc_stage, self._label_stage])

    @staticmethod
    def can_learn(config: GraphTrainingConfig, sentence: Sentence) -> bool:
        """Return whether `sentence` has a complete tree, and a complete graph if `config.deps` is "gold"."""
        return has_graph_target(config, sentence)

    def build_examples(
        self, sentences: list[Sentence], lang: str, map_batches: BatchMapper
    ) -> list[_GraphExample]:
        """Return one example per window of each sentence."""
        sentences = [replace(sentence, lang=lang) for sentence in sentences]
        encoded_sentences = self.encode_sentences(sentences, map_batches)
        input_batches = map_batches(
            lambda batch: build_graph_inputs(batch, self.parser.arc_decoder),
            self.parser.batch_for_arcs(encoded_sentences),
        )
        examples = []
        for graph_input in chain(*input_batches):
            arcs = self._target_encoder.encode_arcs(graph_input.sentence, lang)
            window_arcs = {
                word_ids: label
                for word_ids, label in arcs.items()
                if all(find_window_position(graph_input.window, word_id) is not None for word_id in word_ids)
            }
            examples.append(_GraphExample(graph_input, window_arcs))
        return examples

    def get_example_length(self, example: _GraphExample) -> int:
        """Return the number of words in the example's window."""
        return len(example.graph_input.window.words)

    def build_batch(self, example_indices: Array, rng: Random) -> StageInputs:
        """Return the stacked inputs, and `arcs` [arcs, 4]: batch row, dependent, head and label."""
        examples = [self.examples[index] for index in example_indices]
        arc_rows = [
            (
                row,
                find_window_position(graph_input.window, dependent),
                find_window_position(graph_input.window, head),
                self._label_indices[label],
            )
            for row, (graph_input, arcs) in enumerate(examples)
            for (dependent, head), label in arcs.items()
        ]
        inputs = stack_graph_inputs([example.graph_input for example in examples])
        return inputs | {"arcs": np.array(arc_rows, np.int64).reshape(-1, 4)}

    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the graph loss, divided by the batch size."""
        arc_outputs = self.arc_stage(batch["states"], batch["marks"], batch["heads"])
        return compute_graph_loss(arc_outputs, self._label_stage, batch["arcs"]) / self.config.batch_size

    def get_export_stages(self) -> dict[str, tuple[nn.Module, StageSignature]]:
        """Return the `graph` and `graph_labels` stages."""
        arc_signature: StageSignature = {
            "states": (torch.float32, ("batch", "length", self._state_width)),
            "marks": (torch.int64, ("batch", "length", 3)),
            "heads": (torch.int64, ("batch", "length")),
        }
        label_signature: StageSignature = {
            "dependents": (torch.float32, ("arcs", GRAPH_LABEL_WIDTH)),
            "heads": (torch.float32, ("arcs", GRAPH_LABEL_WIDTH)),
            "kinds": (torch.int64, ("arcs",)),
        }
        return {
            "graph": (self.arc_stage, arc_signature),
            "graph_labels": (self._label_stage, label_signature),
        }

    def score_examples(self, examples: list[_GraphExample], stage_functions: StageFunctions) -> Score:
        """Score the labelled arcs whose dependent is in each window's output range."""
        graph_parser = GraphParser(self._graph_config, stage_functions)
        counts: Counter[str] = Counter()
        for group in self.group_by_length(examples):
            predictions = graph_parser.predict_arcs([example.graph_input for example in group])
            for (graph_input, arcs), predicted in zip(group, predictions, strict=True):
                gold = {
                    ((dependent, head), label)
                    for (dependent, head), label in arcs.items()
                    if dependent - 1 in graph_input.window.output_range
                }
                counts.update(
                    correct_count=len(gold & predicted.items()),
                    gold_count=len(gold),
                    system_count=len(predicted),
                )
        return Score.from_counts(**counts)


def compute_graph_loss(
    arc_outputs: tuple[Tensor, Tensor, Tensor, Tensor], label_stage: GraphLabelStage, arcs: Tensor
) -> Tensor:
    """Return the arc loss of all word pairs plus the label loss of the gold `arcs`.

    `arc_outputs` are those of `GraphArcStage`. `arcs` is [arcs, 4]: batch row, dependent, head and label.
    """
    rows, dependents, heads, labels = arcs.T
    arc_logits, dependent_vectors, head_vectors, path_types = arc_outputs
    is_arc = torch.zeros_like(arc_logits, dtype=torch.float32)
    is_arc[rows, dependents, heads] = 1
    label_logits = label_stage(
        dependent_vectors[rows, dependents], head_vectors[rows, heads], path_types[rows, dependents, heads]
    )
    arc_loss = functional.binary_cross_entropy_with_logits(arc_logits.float(), is_arc, reduction="sum")
    return arc_loss + sum_cross_entropy(label_logits, labels)
