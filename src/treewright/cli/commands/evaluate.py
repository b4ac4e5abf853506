"""The `treewright evaluate` command."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

from treewright.cli.options import EncodingOption
from treewright.document.hints import validate_heads
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM

if TYPE_CHECKING:
    from treewright.scoring.score import Score

_COLUMN_WIDTHS = (12, 9, 6, 6, 12, 8)


def run_evaluate_command(
    gold_path: Annotated[str, typer.Argument(metavar="GOLD", help="Gold CoNLL-U file; - is stdin.")],
    system_path: Annotated[str, typer.Argument(metavar="SYSTEM", help="CoNLL-U file to score; - is stdin.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
    encoding: EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Score SYSTEM against GOLD with the CoNLL 2018 metrics, and with graph and chunk metrics.

    The files must contain the same text, but their tokenization may differ. Cells that GOLD does not
    annotate are not scored.
    """
    from treewright.formats.conllu import read
    from treewright.scoring import metrics

    if gold_path == system_path == STANDARD_STREAM:
        raise InputError("GOLD and SYSTEM cannot both be stdin; pass a file for one of them")
    system = map(validate_heads, read(system_path, encoding=encoding))
    scores = metrics.evaluate(read(gold_path, encoding=encoding), system)
    print(_format_scores_json(scores) if as_json else _format_metric_table(scores))


def _format_scores_json(scores: "dict[str, Score]") -> str:
    return json.dumps({metric: score.to_json_dict() for metric, score in scores.items()})


def _format_metric_table(scores: "dict[str, Score]") -> str:
    from treewright.render.tables import MISSING_CELL, Table
    from treewright.scoring.metrics import SEGMENTATION_METRICS

    rows = []
    for metric, score in scores.items():
        # If gold has no items for the metric, 0.00 would wrongly suggest that all predictions are incorrect.
        percentages = [
            f"{percentage:.2f}" if score.gold_count else MISSING_CELL
            for percentage in (score.precision, score.recall, score.f1)
        ]
        if metric in SEGMENTATION_METRICS:
            accuracy = ""
        else:
            accuracy = f"{score.aligned_accuracy:.2f}" if score.aligned_count else MISSING_CELL
        rows.append([metric, *percentages, accuracy, str(score.gold_count)])
    header = ["Metric", "Precision", "Recall", "F1", "Aligned acc.", "In gold"]
    return Table(header, rows).format_fixed_width(_COLUMN_WIDTHS)
