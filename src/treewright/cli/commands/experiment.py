"""The `treewright experiment` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treewright.cli import options
from treewright.errors import InputError
from treewright.extras import require_extra
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM, open_output

if TYPE_CHECKING:
    from treewright.experiments.result_cache import Trial
    from treewright.experiments.runner import RunTrials


def run_experiment_command(
    plan_path: Annotated[
        Path,
        typer.Argument(
            metavar="EXPERIMENT.toml", help="Experiment file that defines the rows, tests and seeds."
        ),
    ],
    output_directory: Annotated[
        Path, typer.Option("-o", metavar="DIR", help="Output directory for models, parses and results.")
    ],
    row_names: Annotated[
        list[str] | None, typer.Option("--only", metavar="ROW", help="Run only this row. May be repeated.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Validate the file and list the pending work.")
    ] = False,
    report_only: Annotated[
        bool, typer.Option("--report", help="Print the results of the completed trials without running any.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of Markdown.")] = False,
    data_directory: options.DataDirectoryOption = None,
    device: options.DeviceOption = None,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Train and evaluate a grid of settings and seeds, and print Markdown tables. Rerun it to resume."""
    from treewright.experiments.plan import find_row_by_name, read_plan
    from treewright.experiments.result_cache import ResultCache
    from treewright.experiments.results import ExperimentResults
    from treewright.experiments.runner import ExperimentRunner

    plan = read_plan(plan_path, data_directory=data_directory)
    runner = ExperimentRunner(plan, ResultCache(output_directory, encoding))
    rows = (
        [find_row_by_name(plan.rows, name) for name in dict.fromkeys(row_names)] if row_names else plan.rows
    )
    runs = runner.list_pending_runs(rows)
    training_trials = runner.list_training_trials(runs)
    if dry_run:
        _print_utf8(_format_pending_work(runs, training_trials))
        return
    error_messages = []
    if not report_only:
        if training_trials:
            require_extra("train", "training")
        error_messages = runner.execute_runs(runs, device=device, threads=threads)
    results = ExperimentResults(runner)
    if not report_only:
        results.write_files()
    _print_utf8(results.format_json() if as_json else results.format_markdown())
    if error_messages:
        raise InputError(
            f"{len(error_messages)} of {len(runs)} runs failed; first error: {error_messages[0]}"
        )


def _format_pending_work(runs: "list[RunTrials]", training_trials: "list[Trial]") -> str:
    lines = []
    for trials in runs:
        first_trial = trials[0]
        actions = "train, parse" if first_trial in training_trials else "parse"
        lines.append(f"{first_trial.row.name}, seed {first_trial.seed}: {actions} {len(trials)}")
    lines.append(f"Left to do: train {len(training_trials)}, parse {sum(map(len, runs))}")
    return "\n".join(lines)


def _print_utf8(text: str) -> None:
    """Print `text` to stdout as UTF-8, regardless of the locale."""
    with open_output(STANDARD_STREAM) as stream:
        print(text, file=stream)
