"""The scores of an experiment's completed trials, as Markdown and as JSON."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

from treewright.comparison.report import DIFFERENCE_COLUMNS, format_difference_cells, serialize_difference
from treewright.comparison.scored_runs import ScoredRun, score_run
from treewright.comparison.significance import MetricDifference, compute_differences
from treewright.experiments.plan import SystemPlan
from treewright.experiments.result_cache import Trial
from treewright.experiments.runner import ExperimentRunner
from treewright.experiments.schema import EvaluationConfig
from treewright.filesystem.text_files import open_output
from treewright.formats.conllu import read
from treewright.render.tables import Table, format_mean
from treewright.scoring.score import Score
from treewright.training.recipe import HINT_RATES_PATTERN


class _CompletedTrials(NamedTuple):
    """The completed trials of one row on one test."""

    run_by_seed: dict[int, ScoredRun]
    given_percentage_by_seed: dict[int, float]
    """The percentage of the gold heads that the model received."""

    @property
    def given_percentages(self) -> set[float]:
        return set(self.given_percentage_by_seed.values())


@dataclass(slots=True)
class _ResultCell:
    """The results of one row on one test."""

    scores_by_seed: dict[int, dict[str, Score]]
    given_percentage_by_seed: dict[int, float]
    differences: dict[str, MetricDifference]
    """Keyed by metric, with the baseline as A and the row as B."""

    def list_f1_scores(self, metric: str) -> list[float]:
        return [scores[metric].f1 for scores in self.scores_by_seed.values() if _is_annotated(metric, scores)]

    def to_json_dict(self) -> dict[str, Any]:
        return {
            "seeds": {
                seed: {metric: score.to_json_dict() for metric, score in scores.items() if score.gold_count}
                for seed, scores in self.scores_by_seed.items()
            },
            "heads_given": {
                seed: round(percentage, 2) for seed, percentage in self.given_percentage_by_seed.items()
            },
            "against_baseline": {
                metric: serialize_difference(difference) for metric, difference in self.differences.items()
            },
        }


class ExperimentResults:
    """Scores the cached parses of an experiment, and compares each row with the baseline."""

    def __init__(self, runner: ExperimentRunner) -> None:
        self._plan = runner.plan
        self._cache = runner.cache
        self._gold_by_path = runner.gold_by_path
        self._cells = {
            (row_name, test.name): cell
            for test in self._plan.tests
            for row_name, cell in self._score_test(test)
        }

    def write_files(self) -> None:
        """Write `results.md` and `results.json` to the output directory."""
        for file_name, text in (("results.md", self.format_markdown()), ("results.json", self.format_json())):
            with open_output(self._cache.directory / file_name) as stream:
                print(text, file=stream)

    def format_markdown(self) -> str:
        """Return the title, the score table and the baseline comparison table."""
        sections = [f"# {self._plan.title}"] if self._plan.title else []
        tables = self._build_score_table(), self._build_baseline_table()
        sections += [table.format_markdown() for table in tables if table.rows]
        return "\n\n".join(sections)

    def format_json(self) -> str:
        """Return every metric of every run, keyed by row and then by test."""
        results: dict[str, dict[str, Any]] = {row.name: {} for row in self._plan.rows}
        for (row_name, test_name), cell in self._cells.items():
            results[row_name][test_name] = cell.to_json_dict()
        return json.dumps(results, ensure_ascii=False)

    def _score_test(self, test: EvaluationConfig) -> Iterator[tuple[str, _ResultCell]]:
        baseline = self._plan.baseline
        baseline_trials = self._score_trials(baseline, test) if baseline else _CompletedTrials({}, {})
        for row in self._plan.rows:
            if row is baseline:
                trials, differences = baseline_trials, {}
            else:
                trials = self._score_trials(row, test)
                differences = self._compare_with_baseline(baseline_trials, trials, test)
            scores_by_seed = {seed: run.scores for seed, run in trials.run_by_seed.items()}
            yield row.name, _ResultCell(scores_by_seed, trials.given_percentage_by_seed, differences)

    def _score_trials(self, row: SystemPlan, test: EvaluationConfig) -> _CompletedTrials:
        gold = self._gold_by_path[test.gold]
        word_count = sum(map(len, gold))
        trials = _CompletedTrials({}, {})
        for seed in row.seeds:
            trial = Trial(row, seed, test)
            if metadata := self._cache.read_valid_metadata(trial):
                trials.run_by_seed[seed] = score_run(gold, read(self._cache.get_parse_path(trial)))
                trials.given_percentage_by_seed[seed] = 100 * metadata.given_head_count / word_count
        return trials

    def _compare_with_baseline(
        self, baseline_trials: _CompletedTrials, row_trials: _CompletedTrials, test: EvaluationConfig
    ) -> dict[str, MetricDifference]:
        """Compare on the shared seeds, or else on all seeds, unless the rows received different hints."""
        baseline_runs, row_runs = baseline_trials.run_by_seed, row_trials.run_by_seed
        shared_seeds = [seed for seed in row_runs if seed in baseline_runs]
        if HINT_RATES_PATTERN.fullmatch(test.hints):
            has_same_hints = bool(shared_seeds)
        else:  # The bundled lexicon of correct-rules depends on the licence of the model.
            has_same_hints = baseline_trials.given_percentages == row_trials.given_percentages
        if not (baseline_runs and row_runs and has_same_hints):
            return {}
        runs_a = [baseline_runs[seed] for seed in shared_seeds or baseline_runs]
        runs_b = [row_runs[seed] for seed in shared_seeds or row_runs]
        metrics = [metric for metric in self._plan.metrics if _is_annotated(metric, runs_a[0].scores)]
        return compute_differences(runs_a, runs_b, metrics, are_paired=bool(shared_seeds)) if metrics else {}

    def _build_score_table(self) -> Table:
        tests, metrics = self._plan.tests, self._plan.metrics
        table_rows = []
        for row in self._plan.rows:
            cells = [self._cells[row.name, test.name] for test in tests]
            completed_count = min(len(cell.scores_by_seed) for cell in cells)
            is_complete = completed_count == len(row.seeds)
            run_status = str(completed_count) if is_complete else f"{completed_count} of {len(row.seeds)}"
            means = [format_mean(cell.list_f1_scores(metric)) for cell in cells for metric in metrics]
            table_rows.append([row.name, run_status, *means])
        header = ["", "Runs", *(f"{test.name}: {metric}" for test in tests for metric in metrics)]
        note = "F1; for several runs, the mean ± the standard deviation."
        if given_percentages := list(self._format_given_percentages()):
            note += f" Heads given, which count in the scores: {', '.join(given_percentages)}."
        return Table(header, table_rows, note)

    def _format_given_percentages(self) -> Iterator[str]:
        for test in self._plan.tests:
            cells = [self._cells[row.name, test.name] for row in self._plan.rows]
            percentages = [
                percentage for cell in cells for percentage in cell.given_percentage_by_seed.values()
            ]
            if any(percentages):
                yield f"{fmean(percentages):.1f}% ({test.name})"

    def _build_baseline_table(self) -> Table:
        table_rows = [
            [row.name, test.name, metric, str(len(difference.scores_b)), *format_difference_cells(difference)]
            for row in self._plan.rows
            for test in self._plan.tests
            for metric, difference in self._cells[row.name, test.name].differences.items()
        ]
        baseline_name = self._plan.baseline.name if self._plan.baseline else ""
        header = [f"Against {baseline_name}", "Test", "Metric", "Runs", *DIFFERENCE_COLUMNS]
        note = (
            "Over the seeds that both rows have, or else over all. p is by a paired bootstrap over sentences."
        )
        return Table(header, table_rows, note, label_column_count=3)


def _is_annotated(metric: str, scores: dict[str, Score]) -> bool:
    """Return whether the gold file has the annotation for `metric`."""
    return metric in scores and scores[metric].gold_count > 0
