"""Divide the time budget of a run among its training tasks."""

import time
from typing import TypeVar

from msgspec.structs import replace

from treewright.model_format.manifest import EncoderConfig
from treewright.training.recipe import TrainingConfig

ConfigT = TypeVar("ConfigT", bound=TrainingConfig)

# The estimated seconds that follow the parser's training: for export, scoring and the chunk tagger.
_FIXED_EXPORT_SECONDS = 20
_EXPORT_SECONDS_PER_LAYER = 4
# The dev data is parsed several times, also in PyTorch, and the test data once.
_SECONDS_PER_LAYER_AND_DEV_WORD = 1.5e-4
_SECONDS_PER_LAYER_AND_TEST_WORD = 3e-5
# Training gets at least this fraction of the remaining time, even if the run then exceeds its budget.
_MIN_TRAINING_FRACTION = 0.25
_MIN_TASK_SECONDS = 1.0
_EVALUATIONS_PER_MINUTE = 2
_MIN_EVALUATION_COUNT = 2


class TimeBudget:
    """The time limit of a run. `minutes` is None for no limit, and `start_time` defaults to the present."""

    def __init__(self, minutes: float | None, start_time: float | None = None) -> None:
        self._deadline = (start_time or time.monotonic()) + 60 * minutes if minutes else None

    def limit_config(self, config: ConfigT, fraction: float, reserved_seconds: float = 0.0) -> ConfigT:
        """Return `config` limited to `fraction` of the remaining time, excluding `reserved_seconds`."""
        if self._deadline is None:
            return config
        remaining_seconds = self._deadline - time.monotonic()
        available_seconds = max(
            remaining_seconds - reserved_seconds, _MIN_TRAINING_FRACTION * remaining_seconds
        )
        minutes = max(fraction * available_seconds, _MIN_TASK_SECONDS) / 60
        max_evaluation_count = max(round(_EVALUATIONS_PER_MINUTE * minutes), _MIN_EVALUATION_COUNT)
        return replace(
            config,
            minutes=min(minutes, config.minutes or minutes),
            evaluations=min(config.evaluations, max_evaluation_count),
        )


def estimate_export_seconds(config: EncoderConfig, dev_word_count: int, test_word_count: int) -> float:
    """Return the approximate duration, on one CPU core, of everything after the parser's training."""
    layer_seconds = (
        _EXPORT_SECONDS_PER_LAYER
        + _SECONDS_PER_LAYER_AND_DEV_WORD * dev_word_count
        + _SECONDS_PER_LAYER_AND_TEST_WORD * test_word_count
    )
    return _FIXED_EXPORT_SECONDS + config.n_layers * layer_seconds
