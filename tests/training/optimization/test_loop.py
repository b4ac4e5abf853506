"""The training loop on a network with one weight: checkpoint zero, time budgets and older checkpoints."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from torch import nn

from treewright.training.optimization import loop
from treewright.training.optimization.checkpoints import CheckpointStore
from treewright.training.optimization.loop import TrainingTask, run_training_loop
from treewright.training.recipe import TrainingConfig
from treewright.training.tasks.fine_tuning import FineTuningTask

STEP_COUNT = 100


class AscentTask(TrainingTask):
    """Each step increases both weights, which start at 0. The dev score is `score_sign` times the first."""

    name = "ascent"
    default_epoch_count = 1
    min_step_count = 1

    def __init__(self, score_sign=1, failing_step=None, **settings):
        self.config = TrainingConfig(**settings)
        self.network = nn.ParameterDict({"weights": nn.Parameter(torch.zeros(2))})
        self.score_sign, self.failing_step = score_sign, failing_step
        self.step_count = self.evaluation_count = 0

    def plan_epoch(self, numpy_rng):
        return [np.zeros(1)] * STEP_COUNT

    def build_batch(self, example_indices, rng):
        return {"scale": np.array([rng.uniform(1, 2)], np.float32)}

    def compute_loss(self, batch):
        self.step_count += 1
        if self.step_count == self.failing_step:
            raise InterruptedError
        return -(self.network["weights"] * batch["scale"]).sum()

    def validate(self):
        self.evaluation_count += 1
        return self.score_sign * self.network["weights"][0].item(), ""


def train_weights(task, directory):
    run_training_loop(task, CheckpointStore(directory, task.name), 0)
    return task.network["weights"].tolist()


def test_fine_tuning_that_lowers_dev_score_keeps_initial_weights(tmp_path):
    assert train_weights(FineTuningTask(AscentTask(score_sign=-1), 1, dev_word_count=100), tmp_path) == [0, 0]


@pytest.mark.parametrize("has_new_labels", [False, True])
def test_fine_tuning_with_equal_dev_score_changes_weights_only_for_new_labels(tmp_path, has_new_labels):
    task = FineTuningTask(AscentTask(score_sign=0), 1, dev_word_count=100, has_new_labels=has_new_labels)
    assert any(train_weights(task, tmp_path)) == has_new_labels


@pytest.mark.parametrize(("dev_word_count", "is_trained"), [(100, False), (10**12, True)])
def test_fine_tuning_with_small_gain_changes_weights_only_on_large_dev_data(
    tmp_path, dev_word_count, is_trained
):
    task = FineTuningTask(AscentTask(), 1, dev_word_count=dev_word_count)
    assert any(train_weights(task, tmp_path)) == is_trained


def test_fine_tuning_trains_only_new_rows_at_full_rate(tmp_path):
    full_update, _ = train_weights(AscentTask(), tmp_path / "full")
    task = FineTuningTask(AscentTask(), 0.1, dev_word_count=10**12, new_row_starts={"weights": 1})
    assert train_weights(task, tmp_path / "scaled") == pytest.approx(
        [0.1 * full_update, full_update], rel=1e-3
    )


def test_run_training_loop_time_budget_ends_schedule_early_with_all_evaluations(tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=count().__next__))
    task = AscentTask(minutes=1, evaluations=4)
    train_weights(task, tmp_path)
    assert 10 < task.step_count < STEP_COUNT / 2
    assert task.evaluation_count == 4
    resumed_task = AscentTask(minutes=1, evaluations=4)
    assert train_weights(resumed_task, tmp_path) == task.network["weights"].tolist()
    assert resumed_task.step_count == 0


def test_run_training_loop_resumes_checkpoint_of_first_release(tmp_path):
    """Release 0.1.0 stored no elapsed time."""
    with pytest.raises(InterruptedError):
        train_weights(AscentTask(failing_step=55), tmp_path)
    path = tmp_path / "ascent-latest.safetensors"
    save_file({name: tensor.clone() for name, tensor in load_file(path).items()}, path, {"step": "50"})
    assert train_weights(AscentTask(), tmp_path) == train_weights(AscentTask(), tmp_path / "uninterrupted")


@pytest.mark.parametrize(("epochs", "expected_epoch_count"), [(None, 2), (3, 3)])
def test_max_epochs_limits_only_default_epoch_count(tmp_path, epochs, expected_epoch_count):
    task = AscentTask(epochs=epochs, max_epochs=2)
    task.default_epoch_count = 5
    train_weights(task, tmp_path)
    assert task.step_count == expected_epoch_count * STEP_COUNT


def test_time_budget_reports_progress_of_compressed_schedule(tmp_path, monkeypatch):
    sizes = []

    def record_sizes(batches, label, *, get_size, **_):
        for batch in batches:
            sizes.append(get_size(batch))
            yield batch

    monkeypatch.setattr(loop, "time", SimpleNamespace(monotonic=count().__next__))
    monkeypatch.setattr(loop, "track_progress", record_sizes)
    train_weights(AscentTask(minutes=0.5), tmp_path)
    assert len(sizes) < STEP_COUNT / 2
    assert sum(sizes) == STEP_COUNT
