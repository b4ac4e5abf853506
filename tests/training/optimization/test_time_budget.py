"""The division of a run's time budget."""

from types import SimpleNamespace

import pytest

from treewright.training.optimization import time_budget
from treewright.training.optimization.time_budget import TimeBudget, estimate_export_seconds
from treewright.training.recipe import TrainingConfig


@pytest.fixture
def budget(monkeypatch):
    """A budget of 10 minutes, of which 2 have elapsed."""
    monkeypatch.setattr(time_budget, "time", SimpleNamespace(monotonic=iter([0, 120]).__next__))
    return TimeBudget(10)


@pytest.mark.parametrize(
    ("config", "reserved_seconds", "expected"),
    [
        (TrainingConfig(), 120, TrainingConfig(minutes=3, evaluations=6)),
        (TrainingConfig(minutes=1, evaluations=1), 120, TrainingConfig(minutes=1, evaluations=1)),
        (TrainingConfig(), 1000, TrainingConfig(minutes=1, evaluations=2)),
    ],
)
def test_limit_config_divides_remaining_time(budget, config, reserved_seconds, expected):
    assert budget.limit_config(config, 0.5, reserved_seconds) == expected


def test_limit_config_without_budget_changes_nothing():
    assert TimeBudget(None).limit_config(TrainingConfig(), 0.5) == TrainingConfig()


def test_limit_config_counts_from_start_time(monkeypatch):
    monkeypatch.setattr(time_budget, "time", SimpleNamespace(monotonic=lambda: 220))
    assert TimeBudget(10, start_time=100).limit_config(TrainingConfig(), 1).minutes == 8


def test_estimate_export_seconds_includes_test_data():
    config = SimpleNamespace(n_layers=12)
    assert estimate_export_seconds(config, 1000, 150_000) > estimate_export_seconds(config, 1000, 0) + 30
