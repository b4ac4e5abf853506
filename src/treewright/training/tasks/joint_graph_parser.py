"""The parser's training task with the graph parser's loss added, so that both losses train the encoder."""

from array import array
from collections import defaultdict
from itertools import count
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from treewright.arrays import Array, StageInputs
from treewright.model_format.manifest import Manifest
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.graph_targets import GraphTargetEncoder, has_graph_target
from treewright.training.datasets.hint_schedules import WordHints, build_prompt_inputs
from treewright.training.datasets.parser_batches import PADDING_LOGIT, find_head_positions
from treewright.training.networks.graph_parser import GraphArcStage, GraphLabelStage
from treewright.training.networks.parser import get_head_widths
from treewright.training.optimization.checkpoints import CheckpointStore
from treewright.training.optimization.loop import TrainingTask
from treewright.training.recipe import GraphTrainingConfig
from treewright.training.tasks.graph_parser import compute_graph_loss
from treewright.training.tasks.parser import ParserTask, run_lower_layers

_ARC_STAGE_NAME = "graph"
_LABEL_STAGE_NAME = "graph_labels"


class JointGraphParserTask(TrainingTask):
    """Trains `parser_task` together with a graph parser over the same encoder.

    The graph parser's stages are stored only in the checkpoints, for `load_joint_arc_stage`.
    """

    name = ParserTask.name
    default_epoch_count = ParserTask.default_epoch_count

    def __init__(
        self, parser_task: ParserTask, manifest: Manifest, config: GraphTrainingConfig, corpora: list[Corpus]
    ) -> None:
        self.config, self.min_step_count = parser_task.config, parser_task.min_step_count
        self._parser_task = parser_task
        self._graph_learning_rate = config.learning_rate
        self._arc_table, label_count = _build_arc_table(manifest, config, corpora)
        state_width = manifest.encoder.width + 2 * get_head_widths(manifest.encoder).labels
        self._arc_stage = GraphArcStage(
            state_width, manifest.labels, config.dropout, second_order=config.order == 2
        )
        self._label_stage = GraphLabelStage(label_count)
        graph_stages = nn.ModuleDict({_ARC_STAGE_NAME: self._arc_stage, _LABEL_STAGE_NAME: self._label_stage})
        self.graph_parameter_names = set(dict(graph_stages.named_parameters()))
        # The parser's stages stay at the top level, because their parameter names select learning rates.
        self.network = nn.ModuleDict([*parser_task.network.named_children(), *graph_stages.items()])  # type: ignore[arg-type]
        self.network.to(next(parser_task.network.parameters()).device)

    def get_learning_rate(self, parameter_name: str) -> float:
        """Return the rate of the `[graph]` table for the graph parser, and otherwise the parser's rate."""
        if parameter_name in self.graph_parameter_names:
            return self._graph_learning_rate
        return self._parser_task.get_learning_rate(parameter_name)

    def plan_epoch(self, numpy_rng: np.random.Generator) -> list[Array]:
        """Return the batches of the parser's task."""
        return self._parser_task.plan_epoch(numpy_rng)

    def build_batch(self, example_indices: Array, rng: Random) -> StageInputs:
        """Return the parser's batch, the gold trees as a prompt (`tree_*`), and the gold `arcs` [arcs, 4]."""
        batch = self._parser_task.build_batch(example_indices, rng)
        is_row = batch["word_padding"][:, 0, 0] == 0
        targets = np.full((len(batch["targets"]), *is_row.shape), -1)
        targets[:, is_row] = batch["targets"]
        upos, *_, heads, deprels = targets
        prompt = build_prompt_inputs(WordHints(heads, deprels.clip(0), is_row, upos.clip(0)))
        arcs = self._select_arcs(self._parser_task.windows[example_indices], is_row.sum(axis=1))
        return batch | {
            **{f"tree_{name}": values for name, values in prompt.items()},
            # A padding position is its own head, so that it sends no message to a word.
            "basic_heads": np.where(is_row, heads.clip(0), np.arange(is_row.shape[1])),
            "has_graph": is_row & np.isin(np.arange(len(is_row)), arcs[:, 0])[:, None],
            "arcs": arcs,
        }

    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the parser's loss plus the graph parser's loss, per word. They share the lower layers."""
        network, has_graph = self._parser_task.network, batch["has_graph"]
        lower_states, language_logits = run_lower_layers(network, batch)
        _, *label_vectors = network.upper(
            lower_states,
            batch["tree_marks"],
            batch["tree_dependents"],
            batch["tree_heads"],
            batch["word_padding"],
        )
        arc_outputs = self._arc_stage(
            torch.cat([lower_states, *label_vectors], dim=2),
            batch["tree_marks"],
            batch["basic_heads"],
            torch.where(has_graph[:, :, None] & has_graph[:, None, :], 0.0, PADDING_LOGIT),
        )
        graph_loss = compute_graph_loss(arc_outputs, self._label_stage, batch["arcs"])
        parser_loss = self._parser_task.compute_upper_loss(batch, lower_states, language_logits)
        return parser_loss + graph_loss / len(batch["word_rows"])

    def validate(self) -> tuple[float, str]:
        """Return the parser's dev score."""
        return self._parser_task.validate()

    def _select_arcs(self, windows: Array, row_counts: Array) -> Array:
        """Return the arcs with both ends in a window, as [arcs, 4]: batch row, dependent, head and label."""
        word_indices, head_ids, labels = self._arc_table
        starts, ends = np.searchsorted(word_indices, [windows["start"], windows["start"] + row_counts - 1])
        indices = np.concatenate(list(map(np.arange, starts, ends)))
        rows = np.arange(len(windows)).repeat(ends - starts)
        dependents = word_indices[indices] - windows["start"][rows] + 1
        heads = find_head_positions(head_ids[indices, None], windows[rows], row_counts[rows])[:, 0]
        return np.stack([rows, dependents, heads, labels[indices]], axis=1)[heads >= 0]


def load_joint_arc_stage(arc_stage: GraphArcStage, checkpoints: CheckpointStore) -> None:
    """Load into `arc_stage` the weights in the best checkpoint of a `JointGraphParserTask`."""
    checkpoints.load_best(nn.ModuleDict({_ARC_STAGE_NAME: arc_stage}))


def _build_arc_table(
    manifest: Manifest, config: GraphTrainingConfig, corpora: list[Corpus]
) -> tuple[Array, int]:
    """Return all target arcs as [3, arcs], and the number of labels.

    The rows hold the dependent's index in `EncodedWords` (ascending), the head's word id and the label index.
    """
    target_encoder = GraphTargetEncoder(manifest, config, corpora)
    index_by_label: dict[str, int] = defaultdict(count().__next__)
    values = array("q")
    preceding_word_count = 0
    for corpus in corpora:
        if not corpus.is_reference:
            preceding_word_count += corpus.word_count
            continue
        for sentence in corpus.sentences:
            if has_graph_target(config, sentence):
                arcs = target_encoder.encode_arcs(sentence, corpus.lang)
                for (dependent, head), label in sorted(arcs.items()):
                    values.extend((preceding_word_count + dependent, head, index_by_label[label]))
            preceding_word_count += len(sentence)
    return np.array(values, np.int64).reshape(-1, 3).T.copy(), len(index_by_label)
