"""The `treewright check` command."""

import json
import warnings
from typing import TYPE_CHECKING, Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import check_output_not_input, resolve_corpus_paths
from treewright.cli.output import resolve_report_format
from treewright.cli.output_protection import open_protected_output
from treewright.errors import TreewrightWarning
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.detection import InputFormat
from treewright.formats.directories import expand_directories

if TYPE_CHECKING:
    from treewright.checking.findings import Finding


def run_check_command(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...", help="CoNLL-U files, optionally gzipped, or directories. Default: stdin."
        ),
    ] = None,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    force: options.ForceOption = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each finding.")] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Print only the first N findings.")
    ] = None,
    min_score: Annotated[
        float,
        typer.Option(
            metavar="SCORE", min=0, max=1, help="Minimum score of a finding. 1 keeps only definite errors."
        ),
    ] = 0,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit with status 1 if there is a definite error.")
    ] = False,
    reference: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="CoNLL-U file for consistency statistics. It is not checked. May be repeated.",
        ),
    ] = None,
    model: options.ModelOption = "base",
    no_model: Annotated[
        bool, typer.Option("--no-model", help="Run only the checks that need no model.")
    ] = False,
    lang: options.LanguageOption = None,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
) -> None:
    """List the likely annotation errors of a treebank, most likely first. The files are not changed."""
    from treewright.checking.checker import iter_treebank_items, load_check_pipeline, run_checks

    paths = resolve_corpus_paths(files, InputFormat.conllu, output_path)
    reference_paths = expand_directories(reference or (), InputFormat.conllu)
    check_output_not_input([*paths, *reference_paths], output_path)
    as_json = resolve_report_format(as_json, output_path)
    with open_protected_output(output_path, force=force) as stream:
        result = run_checks(
            iter_treebank_items(paths, encoding),
            load_check_pipeline(None if no_model else model, lang, threads),
            reference=iter_treebank_items(reference_paths, encoding),
            show_progress=True,
        )
        if result.warning:
            warnings.warn(result.warning, TreewrightWarning, stacklevel=1)
        for finding in result.select_findings(min_score, limit):
            line = json.dumps(finding.to_dict(), ensure_ascii=False) if as_json else _format_finding(finding)
            print(line, file=stream)
    if strict and any(finding.is_definite for finding in result.findings):
        raise typer.Exit(1)


def _format_finding(finding: "Finding") -> str:
    """Return one line that starts with `file:line:`, which editors parse as a location."""
    severity = "error" if finding.is_definite else f"{min(finding.score, 0.99):.2f}"
    word_references = [f"sentence {finding.sent_id}"] if finding.sent_id else []
    word_references += [f"word {finding.word} {finding.form!r}"] if finding.word is not None else []
    line = ": ".join(filter(None, [finding.location, severity, ", ".join(word_references), finding.reason]))
    cells = " ".join(f"{name.upper()} {value}" for name, value in finding.suggestion.items())
    line = f"{line} → {cells}" if cells else line
    # Cells may contain terminal control characters.
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in line)
