"""A training task wrapper that continues from a trained network, and keeps it unless training improves it."""

import math
from collections.abc import Mapping
from random import Random

import numpy as np
import torch
from torch import Tensor

from treewright.arrays import Array, StageInputs
from treewright.training.optimization.loop import TrainingTask

# Divided by the square root of the number of dev words, this is about one standard error of the difference
# between the dev scores of two checkpoints.
_SCORE_DEVIATION = 15


class FineTuningTask(TrainingTask):
    """Trains `task` at `rate_factor` times its learning rates, with the initial weights as checkpoint zero.

    `new_row_starts` maps a parameter name to its first row that belongs to a new class. Those rows train at
    the full rate. A later checkpoint must exceed the initial score by more than the sampling noise of
    `dev_word_count` words. A tie suffices if `has_new_labels`, which a small dev set may lack, or if the
    recipe sets the number of epochs.
    """

    is_initially_trained = True

    def __init__(
        self,
        task: TrainingTask,
        rate_factor: float,
        *,
        dev_word_count: int,
        new_row_starts: Mapping[str, int] | None = None,
        has_new_labels: bool = False,
    ) -> None:
        self.name, self.network, self.config = task.name, task.network, task.config
        self.default_epoch_count, self.min_step_count = task.default_epoch_count, task.min_step_count
        self.max_gradient_norm = task.max_gradient_norm
        if not (has_new_labels or task.config.epochs):
            self.initial_score_bonus = _SCORE_DEVIATION / math.sqrt(dev_word_count)
        self._task = task
        self._rate_factor = rate_factor
        self._new_rows = [
            self.network.get_parameter(name).detach()[start:]
            for name, start in (new_row_starts or {}).items()
        ]

    def plan_epoch(self, numpy_rng: np.random.Generator) -> list[Array]:
        """Return the batches of the wrapped task."""
        return self._task.plan_epoch(numpy_rng)

    def build_batch(self, example_indices: Array, rng: Random) -> StageInputs:
        """Return a batch of the wrapped task."""
        return self._task.build_batch(example_indices, rng)

    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the loss of the wrapped task."""
        return self._task.compute_loss(batch)

    def validate(self) -> tuple[float, str]:
        """Return the dev score of the wrapped task."""
        return self._task.validate()

    def get_learning_rate(self, parameter_name: str) -> float:
        """Return the scaled learning rate of the wrapped task."""
        return self._rate_factor * self._task.get_learning_rate(parameter_name)

    def apply_gradients(self, optimizer: torch.optim.Optimizer) -> None:
        """Update the weights, and undo the rate factor in the update of the rows of new classes."""
        previous_values = [rows.clone() for rows in self._new_rows]
        optimizer.step()
        for rows, previous_rows in zip(self._new_rows, previous_values, strict=True):
            rows.lerp_(previous_rows, 1 - 1 / self._rate_factor)
