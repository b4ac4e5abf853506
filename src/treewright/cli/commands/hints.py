"""The `treewright hints` command."""

import json
from itertools import tee
from typing import TYPE_CHECKING, Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import check_output_not_input, read_conllu_files, resolve_corpus_paths
from treewright.cli.output import (
    format_truncated_list,
    resolve_output_format,
    resolve_report_format,
    write_output,
)
from treewright.cli.output_protection import open_protected_output
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.detection import InputFormat

if TYPE_CHECKING:
    from treewright.scoring.rule_metrics import RuleScore, RuleScores

_COLUMN_WIDTHS = (22, 6, 6, 6, 0)


def run_hints_command(
    files: options.InputFilesArgument = None,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    grammar: options.GrammarsOption = None,
    lexicon: options.LexiconsOption = None,
    score: Annotated[
        bool,
        typer.Option(
            "--score", help="Treat the input as gold, and print each rule's arc count and precision."
        ),
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the scores as JSON.")] = False,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Use predicted tags instead of the given tags.")
    ] = False,
    model: options.ModelOption = "base",
    lang: options.LanguageOption = None,
    input_format: options.InputFormatOption = InputFormat.auto,
    output_format: options.OutputFormatOption = None,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
    force: options.ForceOption = False,
) -> None:
    """Write only the arcs that grammars and lexicons generate. The default is the bundled rules."""
    from treewright.pipeline import load
    from treewright.scoring.rule_metrics import score_rules

    if score or as_json:
        output_format, as_json = None, resolve_report_format(as_json, output_path)
    else:
        output_format = resolve_output_format(output_format, output_path)
    paths = resolve_corpus_paths(files, input_format if output_format else InputFormat.conllu, output_path)
    check_output_not_input([*paths, *(grammar or ()), *(lexicon or ())], output_path)
    nlp = load(model, lang=lang, threads=threads, task="hints", grammar=grammar, lexicon=lexicon)
    if output_format:
        sentences = nlp.parse_files(paths, input=input_format, encoding=encoding, overwrite=overwrite)
        write_output(output_format, sentences, output_path, force=force, encoding=encoding)
        return
    gold_sentences, input_sentences = tee(read_conllu_files(paths, encoding))
    predicted_sentences = nlp.complete_all(
        (sentence.copy() for sentence in input_sentences), overwrite=overwrite
    )
    scores = score_rules(zip(gold_sentences, predicted_sentences, strict=True), lambda: nlp.rules)
    if not scores.gold_head_count:
        raise InputError("--score requires gold heads, but the input has none")
    text = json.dumps(scores.to_json_dict(), ensure_ascii=False) if as_json else _format_score_table(scores)
    with open_protected_output(output_path, force=force) as stream:
        print(text, file=stream)


def _format_score_table(scores: "RuleScores") -> str:
    from treewright.render.tables import Table

    rows = []
    for rule_name, score in scores.by_rule.items():
        rows.append([rule_name, *_format_score_cells(score), score.text])
        if score.first_error:
            rows.append(["", "", "", "", f"  wrong in {score.first_error}"])
    coverage = f"{scores.total.arc_count / scores.gold_head_count:.1%} of {scores.gold_head_count:,} heads"
    rows.append(["All", *_format_score_cells(scores.total), coverage])
    note = ""
    if scores.unused_rules:
        note = f"{len(scores.unused_rules)} found nothing: {format_truncated_list(scores.unused_rules)}"
    return Table(["Rule", "Arcs", "Head %", "Label %", ""], rows, note).format_fixed_width(_COLUMN_WIDTHS)


def _format_score_cells(score: "RuleScore") -> list[str]:
    percentages = (
        f"{100 * correct_count / score.arc_count:.1f}" if score.arc_count else "-"
        for correct_count in (score.correct_head_count, score.correct_label_count)
    )
    return [str(score.arc_count), *percentages]
