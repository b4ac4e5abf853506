"""The `treewright compare` command."""

import json
import re
import warnings
from glob import glob
from pathlib import Path
from typing import Annotated

import typer

from treewright.cli.input_files import check_output_not_input
from treewright.cli.options import EncodingOption, ForceOption, OutputPathOption
from treewright.cli.output import resolve_report_format
from treewright.cli.output_protection import open_protected_output
from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.text_files import (
    DEFAULT_ENCODING,
    STANDARD_STREAM,
    get_base_name,
    get_display_name,
)
from treewright.formats.conllu import read
from treewright.formats.detection import CONLLU_SUFFIXES

_SYSTEM_HELP = "CoNLL-U output, or a directory or quoted glob pattern with one file per seed."
_SORT_KEY_DIGIT_COUNT = 20


def run_compare_command(
    gold_path: Annotated[str, typer.Argument(metavar="GOLD", help="Gold CoNLL-U file; - is stdin.")],
    system_a: Annotated[str, typer.Argument(metavar="A", help=_SYSTEM_HELP)],
    system_b: Annotated[str, typer.Argument(metavar="B", help=_SYSTEM_HELP)],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")] = False,
    html_path: Annotated[
        str | None,
        typer.Option("--html", metavar="FILE", help="Also write an HTML report with the differing trees."),
    ] = None,
    example_count: Annotated[
        int,
        typer.Option("--examples", metavar="N", min=0, help="Number of examples per system and error type."),
    ] = 1,
    max_tree_count: Annotated[
        int,
        typer.Option("--trees", metavar="N", min=0, help="Maximum number of sentences in the HTML report."),
    ] = 300,
    resample_count: Annotated[
        int,
        typer.Option(
            "--resamples", metavar="N", min=99, max=1_000_000, help="Number of bootstrap resamples."
        ),
    ] = 9999,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Random seed of the bootstrap.")] = 0,
    output_path: OutputPathOption = STANDARD_STREAM,
    encoding: EncodingOption = DEFAULT_ENCODING,
    force: ForceOption = False,
) -> None:
    """Score A and B against GOLD, test their difference for significance, and analyze their errors.

    Runs with several seeds are paired in the natural sort order of their file names.
    """
    paths_a, paths_b = _find_run_files(system_a), _find_run_files(system_b)
    _validate_paths([gold_path, *paths_a, *paths_b], output_path, html_path)
    as_json = resolve_report_format(as_json, output_path)
    if len(paths_a) != len(paths_b) and min(len(paths_a), len(paths_b)) > 1:
        message = f"A has {len(paths_a)} runs and B has {len(paths_b)}, so the paired t-test is skipped"
        warnings.warn(message, TreewrightWarning, stacklevel=2)

    from treewright.comparison.error_analysis import analyze_errors
    from treewright.comparison.report import ComparisonReport
    from treewright.comparison.scored_runs import create_scorers, iter_shared_segments
    from treewright.comparison.significance import compute_differences

    scorers = create_scorers(
        read(gold_path, encoding=encoding),
        [(get_display_name(path), read(path, encoding=encoding)) for path in paths_a + paths_b],
    )
    scorers_a, scorers_b = scorers[: len(paths_a)], scorers[len(paths_a) :]
    analysis = analyze_errors(
        iter_shared_segments(scorers_a[0], scorers_b[0], scorers_a[1:] + scorers_b[1:]),
        example_count=example_count,
        max_disagreement_count=max_tree_count if html_path else 0,
    )
    runs_a, runs_b = ([scorer.build_run() for scorer in side] for side in (scorers_a, scorers_b))
    report = ComparisonReport(
        gold_name=get_display_name(gold_path),
        run_names_a=[run.name for run in runs_a],
        run_names_b=[run.name for run in runs_b],
        differences=compute_differences(runs_a, runs_b, resample_count=resample_count, seed=seed),
        resample_count=resample_count,
        analysis=analysis,
        examples=analysis.examples,
    )
    if html_path:
        from treewright.comparison.html_report import render_html_report

        with open_protected_output(html_path, force=force) as stream:
            stream.write(render_html_report(report, max_tree_count))
    text = json.dumps(report.to_json_dict(), ensure_ascii=False) if as_json else report.format_text()
    with open_protected_output(output_path, force=force) as stream:
        print(text, file=stream)


def _find_run_files(path_or_pattern: str) -> list[str]:
    """Return the files of one system in natural sort order, in which seed-2 precedes seed-10."""
    if Path(path_or_pattern).is_dir():
        paths = [
            str(path)
            for path in Path(path_or_pattern).iterdir()
            if get_base_name(path).suffix.lower() in CONLLU_SUFFIXES and not path.name.startswith(".")
        ]
        if not paths:
            raise InputError(f"{path_or_pattern}: the directory has no .conllu files")
    elif Path(path_or_pattern).exists():
        paths = [path_or_pattern]
    else:
        paths = glob(path_or_pattern) or [path_or_pattern]  # noqa: PTH207 (the pattern may be absolute)
    return sorted(paths, key=_build_natural_sort_key)


def _build_natural_sort_key(path: str) -> str:
    return re.sub(r"\d+", lambda match: match[0].zfill(_SORT_KEY_DIGIT_COUNT), path)


def _validate_paths(input_paths: list[str], output_path: str, html_path: str | None) -> None:
    if input_paths.count(STANDARD_STREAM) > 1:
        raise InputError("only one of GOLD, A and B can be stdin; pass files for the others")
    if html_path and Path(html_path).resolve() == Path(output_path).resolve():
        raise InputError(f"--html and -o are both {html_path}; they must be different files")
    check_output_not_input(input_paths, output_path)
    if html_path:
        check_output_not_input(input_paths, html_path, "--html")
