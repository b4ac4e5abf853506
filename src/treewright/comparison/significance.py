"""Significance tests for two systems: a paired bootstrap over sentences, and a paired t-test over seeds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial, reduce
from math import atan2, pi, sqrt
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from treewright.comparison.scored_runs import ScoredRun

DEFAULT_RESAMPLE_COUNT = 9999

_FloatArray = NDArray[np.float64]

_MAX_BATCH_ELEMENTS = 2_000_000
_INTERVAL_QUANTILES = (0.025, 0.975)
_QUADRATURE_NODE_COUNT = 100
_SCORE_TOLERANCE = 1e-9  # Scores that differ by less than this are equal.


@dataclass(frozen=True, slots=True)
class TTestResult:
    """The result of a two-sided paired t-test."""

    statistic: float
    p_value: float


@dataclass(frozen=True, slots=True)
class MetricDifference:
    """The F1 of one metric for each run of A and B, and two-sided tests of their difference."""

    scores_a: list[float]
    scores_b: list[float]
    p_value: float | None
    """The p-value of the paired bootstrap, or None if there is only one segment to resample."""
    confidence_interval: tuple[float, float] | None
    """The central 95% of the resampled differences B - A."""
    t_test: TTestResult | None
    """None if there are fewer than two pairs of runs, or if all pairs differ by the same nonzero amount."""

    @property
    def mean_a(self) -> float:
        """The mean F1 over the runs of A."""
        return fmean(self.scores_a)

    @property
    def mean_b(self) -> float:
        """The mean F1 over the runs of B."""
        return fmean(self.scores_b)


def compute_differences(
    runs_a: Sequence[ScoredRun],
    runs_b: Sequence[ScoredRun],
    metrics: Sequence[str] | None = None,
    *,
    are_paired: bool = True,
    resample_count: int = DEFAULT_RESAMPLE_COUNT,
    seed: int = 0,
) -> dict[str, MetricDifference]:
    """Test the difference between two systems on each metric.

    `metrics` defaults to all metrics that gold and at least one run annotate. If `are_paired` is true,
    `runs_a[i]` is paired with `runs_b[i]` for the t-test; otherwise there is no t-test.
    """
    runs = [*runs_a, *runs_b]
    if metrics is None:
        named_scores = (item for run in runs for item in run.scores.items())
        metrics = list(
            dict.fromkeys(metric for metric, score in named_scores if score.gold_count and score.system_count)
        )
    counts = _collect_f1_counts(runs, metrics)
    f1_scores = _compute_f1(counts.sum(axis=0)).tolist()
    bootstrap_results = _run_paired_bootstrap(counts, len(runs_a), resample_count, seed)
    differences = {}
    for metric, run_scores, (p_value, interval) in zip(metrics, f1_scores, bootstrap_results, strict=True):
        scores_a, scores_b = run_scores[: len(runs_a)], run_scores[len(runs_a) :]
        t_test = _run_paired_t_test(scores_a, scores_b) if are_paired else None
        differences[metric] = MetricDifference(scores_a, scores_b, p_value, interval, t_test)
    return differences


def _collect_f1_counts(runs: Sequence[ScoredRun], metrics: Sequence[str]) -> _FloatArray:
    """Return the numerator and the denominator of F1, with shape [segments, metrics, runs, 2]."""
    # A segment lies between two passage boundaries that all runs share.
    segment_starts = reduce(np.intersect1d, [np.unique(run.start_indices) for run in runs])
    counts = np.zeros((len(segment_starts), len(metrics), len(runs), 2))
    for run_index, run in enumerate(runs):
        for metric_index, metric in enumerate(metrics):
            rows = np.array(run.f1_counts.get(metric, ()), int).reshape(-1, 3)
            segment_indices = segment_starts.searchsorted(rows[:, 0], "right") - 1
            np.add.at(counts[:, metric_index, run_index], segment_indices, rows[:, 1:])
    return counts


def _compute_f1(counts: _FloatArray) -> _FloatArray:
    return 100 * (counts[..., 0] / np.maximum(counts[..., 1], 1))


def _compute_gains(counts: _FloatArray, run_count_a: int, segment_indices: NDArray[np.int64]) -> _FloatArray:
    """Return B's mean F1 minus A's, [metrics, resamples], for `segment_indices` [resamples, segments]."""
    segment_weights = np.apply_along_axis(np.bincount, -1, segment_indices, minlength=len(counts))
    scores = _compute_f1(np.tensordot(segment_weights, counts, axes=1))
    return (scores[..., run_count_a:].mean(axis=-1) - scores[..., :run_count_a].mean(axis=-1)).T


def _run_paired_bootstrap(
    counts: _FloatArray, run_count_a: int, resample_count: int, seed: int
) -> list[tuple[float | None, tuple[float, float] | None]]:
    """Return the p-value and the confidence interval of each metric.

    As in Berg-Kirkpatrick et al. (2012), the resampled gains are centered on the observed gain, which gives
    their distribution under the null hypothesis.
    """
    segment_count, metric_count = counts.shape[:2]
    if segment_count < 2:
        return [(None, None)] * metric_count
    compute_gains = partial(_compute_gains, counts, run_count_a)
    rng, batch_size = np.random.default_rng(seed), max(1, _MAX_BATCH_ELEMENTS // segment_count)
    batch_sizes = (min(batch_size, resample_count - start) for start in range(0, resample_count, batch_size))
    gains = np.hstack(
        [compute_gains(rng.integers(segment_count, size=(size, segment_count))) for size in batch_sizes]
    )
    observed_gains = compute_gains(np.arange(segment_count))[:, None]
    is_extreme = abs(gains - observed_gains) >= abs(observed_gains) - _SCORE_TOLERANCE
    p_values = (is_extreme.sum(axis=1) + 1) / (resample_count + 1)
    lower_bounds, upper_bounds = np.quantile(gains, _INTERVAL_QUANTILES, axis=1)
    intervals = zip(lower_bounds.tolist(), upper_bounds.tolist(), strict=True)
    return list(zip(p_values.tolist(), intervals, strict=True))


def _run_paired_t_test(scores_a: list[float], scores_b: list[float]) -> TTestResult | None:
    if len(scores_a) != len(scores_b) or len(scores_a) < 2:
        return None
    gains = np.subtract(scores_b, scores_a).tolist()
    if stdev(gains) < _SCORE_TOLERANCE:  # The t statistic would divide by zero.
        return TTestResult(0.0, 1.0) if abs(gains[0]) < _SCORE_TOLERANCE else None
    statistic = fmean(gains) / stdev(gains) * sqrt(len(gains))
    return TTestResult(statistic, compute_two_sided_t_probability(statistic, len(gains) - 1))


def compute_two_sided_t_probability(statistic: float, degrees_of_freedom: int) -> float:
    """Return P(|T| >= |statistic|) under Student's t-distribution, by Gauss-Legendre quadrature.

    With t = sqrt(degrees_of_freedom) / tan(angle), the density is proportional to a power of sin(angle).
    """
    nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_NODE_COUNT)

    def integrate_density(max_angle: float) -> float:
        return max_angle * float(weights @ np.sin((nodes + 1) * max_angle / 2) ** (degrees_of_freedom - 1))

    return integrate_density(atan2(sqrt(degrees_of_freedom), abs(statistic))) / integrate_density(pi / 2)
