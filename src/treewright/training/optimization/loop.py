"""The training loop that all tasks share.

Every batch and every random draw is determined by the seed and the step, so a resumed run produces the same
weights as an uninterrupted one, unless a time budget shortens the schedule.
"""

import math
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from random import Random

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset

from treewright.arrays import Array, StageInputs
from treewright.concurrency.thread_pool import get_default_thread_count
from treewright.errors import InputError
from treewright.progress import logger, track_progress
from treewright.training.datasets.corpus import IGNORE_INDEX as IGNORE_INDEX
from treewright.training.networks.devices import use_mixed_precision
from treewright.training.optimization.checkpoints import CheckpointStore
from treewright.training.optimization.optimizers import build_optimizer
from treewright.training.recipe import TrainingConfig

_WARMUP_FRACTION = 0.06
_CHECKPOINT_INTERVAL_SECONDS = 120


class TrainingTask(ABC):
    """A network with its training data, loss and dev metric."""

    name: str
    network: nn.Module
    config: TrainingConfig
    default_epoch_count: int
    min_step_count: int
    """If `config.epochs` is unset, a small dataset gets enough epochs to reach this number of steps."""
    max_gradient_norm = 2.0
    is_initially_trained = False
    """Whether the initial weights are also evaluated as a candidate for the best checkpoint."""
    initial_score_bonus = 0.0
    """Added to the dev score of the initial weights. Without it, a tie goes to the later checkpoint."""

    @abstractmethod
    def plan_epoch(self, numpy_rng: np.random.Generator) -> list[Array]:
        """Return the example indices of each batch of one epoch."""

    @abstractmethod
    def build_batch(self, example_indices: Array, rng: Random) -> StageInputs:
        """Return the inputs and targets of the examples, drawing any augmentation from `rng`."""

    @abstractmethod
    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the scalar loss of a batch from `build_batch`."""

    @abstractmethod
    def validate(self) -> tuple[float, str]:
        """Return the dev score that selects the best checkpoint, and formatted metrics for the log."""

    def get_learning_rate(self, parameter_name: str) -> float:
        """Return the peak learning rate of the parameter called `parameter_name`."""
        return self.config.learning_rate

    def apply_gradients(self, optimizer: torch.optim.Optimizer) -> None:
        """Update the weights from their gradients."""
        optimizer.step()


def sample_by_weight(weights: Array, numpy_rng: np.random.Generator) -> Array:
    """Return shuffled example indices, in which the expected count of each index is its weight."""
    counts = np.floor(weights + numpy_rng.random(len(weights))).astype(int)
    return numpy_rng.permutation(np.repeat(np.arange(len(weights)), counts if counts.any() else 1))


def split_into_batches(example_indices: Array, example_sizes: Array, batch_size: int) -> list[Array]:
    """Split `example_indices` into consecutive batches whose total size is about `batch_size`."""
    batch_indices = example_sizes[example_indices].cumsum() // batch_size
    return np.split(example_indices, np.flatnonzero(np.diff(batch_indices)) + 1)


def sum_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    """Return the total cross-entropy of `logits` [rows, classes] for `targets` [rows]."""
    return nn.functional.cross_entropy(logits.float(), targets, ignore_index=IGNORE_INDEX, reduction="sum")


def run_training_loop(task: TrainingTask, checkpoints: CheckpointStore, seed: int) -> None:
    """Train or resume `task`, and leave its network in `eval` mode with the best dev weights."""
    network = task.network
    device = next(network.parameters()).device
    batch_plan = _plan_batches(task, seed)
    step_count = len(batch_plan)
    optimizer = build_optimizer(task.config.optimizer, network, task.get_learning_rate)
    peak_rates = [group["lr"] for group in optimizer.param_groups]
    completed_step_count, elapsed_seconds = checkpoints.load_latest(network, optimizer)
    if completed_step_count:
        logger.info(f"{task.name}: resuming at step {completed_step_count} of {step_count}")
    elif task.is_initially_trained:
        metrics = _evaluate_checkpoint(task, checkpoints, task.initial_score_bonus)
        logger.info(f"{task.name}: step 0 of {step_count}, dev {metrics}")
    budget_seconds = 60 * task.config.minutes if task.config.minutes else math.inf

    def compute_schedule_position(step: int, elapsed_seconds: float) -> float:
        """Return the position in the schedule, which is ahead of `step` if the time budget is too short."""
        return min(max(step, step_count * elapsed_seconds / budget_seconds), step_count)

    position = compute_schedule_position(completed_step_count, elapsed_seconds)
    last_save_time = time.monotonic()
    start_time = last_save_time - elapsed_seconds
    network.train()
    batches = _load_batches(task, batch_plan, completed_step_count, seed, device)
    reported_position = int(position)

    def advance_progress(_: object) -> int:
        """Return the schedule positions since the last batch, so that a time budget shortens the estimate."""
        nonlocal reported_position
        previous_position, reported_position = reported_position, min(int(position) + 1, step_count)
        return reported_position - previous_position

    batches = track_progress(
        batches, task.name, completed_count=reported_position, total=step_count, get_size=advance_progress
    )
    for step, batch in enumerate(batches, completed_step_count + 1):
        if position == step_count:
            break
        elapsed_seconds = time.monotonic() - start_time
        completed_evaluation_count = position * task.config.evaluations // step_count
        position = compute_schedule_position(step, elapsed_seconds)
        _seed_step(seed, step, device)
        rate_factor = 1 if task.config.optimizer == "sgd" else _compute_rate_factor(position, step_count)
        for group, peak_rate in zip(optimizer.param_groups, peak_rates, strict=True):
            group["lr"] = peak_rate * rate_factor
        loss = _run_step(task, optimizer, batch, device)
        is_evaluated = position * task.config.evaluations // step_count > completed_evaluation_count
        if is_evaluated:
            if not loss.isfinite():
                raise InputError(
                    f"{task.name}: the loss is {loss.item()} at step {step}; lower the learning rates"
                )
            metrics = _evaluate_checkpoint(task, checkpoints)
            logger.info(f"{task.name}: step {int(position)} of {step_count}, dev {metrics}")
        if is_evaluated or time.monotonic() - last_save_time > _CHECKPOINT_INTERVAL_SECONDS:
            checkpoints.save_latest(network, optimizer, step, elapsed_seconds)
            last_save_time = time.monotonic()
    checkpoints.load_best(network)
    network.eval()


def _run_step(
    task: TrainingTask, optimizer: torch.optim.Optimizer, batch: dict[str, Tensor], device: torch.device
) -> Tensor:
    """Update the weights on one batch, and return its loss."""
    with use_mixed_precision(device):
        loss = task.compute_loss(
            {name: tensor.to(device, non_blocking=True) for name, tensor in batch.items()}
        )
    loss.backward()
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    nn.utils.clip_grad_norm_(parameters, task.max_gradient_norm)
    task.apply_gradients(optimizer)
    optimizer.zero_grad()
    return loss


def _evaluate_checkpoint(task: TrainingTask, checkpoints: CheckpointStore, score_bonus: float = 0.0) -> str:
    """Score the network on dev data, save it if it is the best so far, and return the formatted metrics."""
    task.network.eval()
    score, metrics = task.validate()
    task.network.train()
    is_best = checkpoints.save_if_best(task.network, score + score_bonus)
    return f"{metrics} (best)" if is_best else metrics


def _plan_batches(task: TrainingTask, seed: int) -> list[Array]:
    """Return the example indices of every step of the run."""
    numpy_rng = np.random.default_rng(seed)
    first_epoch = task.plan_epoch(numpy_rng)
    min_epoch_count = math.ceil(task.min_step_count / len(first_epoch))
    default_count = max(task.default_epoch_count, min_epoch_count)
    epoch_count = task.config.epochs or min(default_count, task.config.max_epochs or default_count)
    return first_epoch + [batch for _ in range(epoch_count - 1) for batch in task.plan_epoch(numpy_rng)]


def _compute_rate_factor(step: float, step_count: int) -> float:
    """Return the learning rate multiplier of a linear warmup followed by a linear decay."""
    warmup_step_count = max(_WARMUP_FRACTION * step_count, 1)
    return min(step / warmup_step_count, (step_count + 1 - step) / (step_count + 1 - warmup_step_count))


def _seed_step(seed: int, step: int, device: torch.device) -> None:
    set_seed = torch.cuda.manual_seed if device.type == "cuda" else torch.default_generator.manual_seed
    set_seed(Random(f"dropout {seed} {step}").getrandbits(63))


class _BatchDataset(Dataset[StageInputs]):
    """A dataset whose items are the batches of a run, indexed by step."""

    def __init__(self, task: TrainingTask, batch_plan: list[Array], seed: int) -> None:
        self._task = task
        self._batch_plan = batch_plan
        self._seed = seed

    def __getitem__(self, step: int) -> StageInputs:
        return self._task.build_batch(self._batch_plan[step], Random(f"batch {self._seed} {step}"))


def _load_batches(
    task: TrainingTask, batch_plan: list[Array], completed_step_count: int, seed: int, device: torch.device
) -> Iterator[dict[str, Tensor]]:
    # A GPU is idle unless worker processes build the batches. On a CPU, the network needs all cores.
    worker_count = get_default_thread_count() if device.type == "cuda" and hasattr(os, "fork") else 0
    yield from DataLoader(
        _BatchDataset(task, batch_plan, seed),
        batch_size=None,
        sampler=range(completed_step_count, len(batch_plan)),
        num_workers=worker_count,
        pin_memory=device.type == "cuda",
        multiprocessing_context="fork" if worker_count else None,
    )
