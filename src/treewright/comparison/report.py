"""The comparison of two systems as text tables or as JSON."""

from dataclasses import dataclass
from typing import Any

from treewright.comparison.error_analysis import ErrorAnalysis, ErrorCounts, ExclusiveError, RelationConfusion
from treewright.comparison.significance import MetricDifference
from treewright.document.sentence import Word
from treewright.render.tables import MISSING_CELL, Table, format_difference, format_mean, format_p_value
from treewright.render.terminal_tree import escape_cells

_BOOTSTRAP_COLUMNS = ("Gain", "95% interval", "p")
DIFFERENCE_COLUMNS = (*_BOOTSTRAP_COLUMNS, "p, t-test")

_MAX_TABLE_ROWS = 12
_ERROR_COUNT_COLUMNS = ("A wrong", "B wrong", "Only A right", "Only B right")


@dataclass(frozen=True, slots=True, kw_only=True)
class ComparisonReport:
    """The results of `compare`. `analysis` and `examples` cover only the first run of each system."""

    gold_name: str
    run_names_a: list[str]
    run_names_b: list[str]
    differences: dict[str, MetricDifference]
    resample_count: int
    analysis: ErrorAnalysis
    examples: list[ExclusiveError]

    @property
    def file_names(self) -> dict[str, str]:
        """The names of the input files, keyed by "Gold", "A" and "B"."""
        return {"Gold": self.gold_name, "A": ", ".join(self.run_names_a), "B": ", ".join(self.run_names_b)}

    def build_tables(self) -> list[Table]:
        """Return the score table and the error tables, omitting those without rows."""
        return [table for table in (self._build_score_table(), *self._build_error_tables()) if table.rows]

    def format_text(self) -> str:
        """Return the file names, the tables and the examples as plain text."""
        sections = ["\n".join(f"{label}: {names}" for label, names in self.file_names.items())]
        sections += [table.format_text() for table in self.build_tables()]
        sections += map(_format_example, self.examples)
        return "\n\n".join(sections)

    def to_json_dict(self) -> dict[str, Any]:
        """Return the output of `compare --json`, keyed by metric. The error analysis is nested under LAS."""
        metrics = {
            metric: serialize_difference(difference) for metric, difference in self.differences.items()
        }
        if "LAS" in metrics:
            metrics["LAS"]["errors"] = _serialize_analysis(self.analysis, self.examples)
        return metrics

    def _build_score_table(self) -> Table:
        run_count_a, run_count_b = len(self.run_names_a), len(self.run_names_b)
        columns = DIFFERENCE_COLUMNS if run_count_a == run_count_b > 1 else _BOOTSTRAP_COLUMNS
        rows = [
            [
                metric,
                format_mean(difference.scores_a),
                format_mean(difference.scores_b),
                *format_difference_cells(difference)[: len(columns)],
            ]
            for metric, difference in self.differences.items()
        ]
        note = f"F1, and B's gain over A, by a paired bootstrap of {self.resample_count:,} resamples."
        if run_count_a + run_count_b > 2:
            note += "\nScores are means ± standard deviations. Errors are those of each side's first run."
        return Table(["Metric", "A", "B", *columns], rows, note)

    def _build_error_tables(self) -> list[Table]:
        error_type_rows = [
            [error_type, *_format_count_cells(counts)]
            for error_type, counts in self.analysis.by_error_type.items()
            if counts.word_count
        ]
        if error_type_rows:
            error_type_rows.append(["all", *_format_count_cells(self.analysis.total)])
        relation_rows = [
            [relation, str(counts.word_count), *_format_count_cells(counts)]
            for relation, counts in self.analysis.by_relation.items()
            if counts.error_count_a or counts.error_count_b
        ]
        confusion_rows = [list(map(str, confusion)) for confusion in self.analysis.confusions]
        return [
            Table(["Kind of error", *_ERROR_COUNT_COLUMNS], error_type_rows),
            _truncate_table(Table(["Relation", "Words", *_ERROR_COUNT_COLUMNS], relation_rows)),
            _truncate_table(
                Table(["Relation", "Taken for", "By A", "By B"], confusion_rows, label_column_count=2)
            ),
        ]


def format_difference_cells(difference: MetricDifference) -> list[str]:
    """Return one table cell for each of `DIFFERENCE_COLUMNS`."""
    interval = difference.confidence_interval
    return [
        format_difference(difference.mean_b - difference.mean_a),
        " to ".join(map(format_difference, interval)) if interval else MISSING_CELL,
        format_p_value(difference.p_value),
        format_p_value(difference.t_test.p_value if difference.t_test else None),
    ]


def serialize_difference(difference: MetricDifference) -> dict[str, Any]:
    """Return the JSON object of one metric. Per-run scores and the t-test require more than two runs."""
    interval, t_test = difference.confidence_interval, difference.t_test
    serialized: dict[str, Any] = {
        "a": round(difference.mean_a, 2),
        "b": round(difference.mean_b, 2),
        "p": difference.p_value,
        "interval": [round(bound, 2) for bound in interval] if interval else None,
    }
    if len(difference.scores_a) + len(difference.scores_b) > 2:
        serialized["runs_a"] = [round(score, 2) for score in difference.scores_a]
        serialized["runs_b"] = [round(score, 2) for score in difference.scores_b]
        serialized["t_test"] = {"t": t_test.statistic, "p": t_test.p_value} if t_test else None
    return serialized


def describe_arc(word: Word | None) -> str:
    """Describe the arc of `word`, as in "obl of Eat (1)". `word` is None for an unaligned gold word."""
    if word is None:
        return "no such word"
    if word.head is None:
        return "no head"
    if word.head == 0:
        return word.deprel
    return f"{word.deprel} of {word.sentence.forms[word.head - 1]} ({word.head})"


def _format_count_cells(counts: ErrorCounts) -> list[str]:
    values = (
        counts.error_count_a,
        counts.error_count_b,
        counts.only_a_correct_count,
        counts.only_b_correct_count,
    )
    return list(map(str, values))


def _truncate_table(table: Table) -> Table:
    omitted_count = len(table.rows) - _MAX_TABLE_ROWS
    if omitted_count <= 0:
        return table
    return table._replace(rows=table.rows[:_MAX_TABLE_ROWS], note=f"{omitted_count} more with --json.")


def _format_example(error: ExclusiveError) -> str:
    word, sentence = error.gold_word, error.gold_word.sentence
    correct_system, incorrect_system = ("A", "B") if error.correct_system == "a" else ("B", "A")
    lines = [
        f"Only {correct_system} is right: {error.error_type} ({sentence.id or sentence.source_info.origin})",
        f"  {sentence.text}",
        f"  {word.form} ({word.id}) is {describe_arc(word)}; "
        f"{incorrect_system} has {describe_arc(error.incorrect_word)}",
    ]
    return "\n".join(escape_cells(lines))


def _serialize_analysis(analysis: ErrorAnalysis, examples: list[ExclusiveError]) -> dict[str, Any]:
    return {
        "total": _serialize_counts(analysis.total),
        "by_kind": {
            error_type: _serialize_counts(counts) for error_type, counts in analysis.by_error_type.items()
        },
        "by_relation": {
            relation: _serialize_counts(counts) for relation, counts in analysis.by_relation.items()
        },
        "confusions": list(map(_serialize_confusion, analysis.confusions)),
        "examples": list(map(_serialize_example, examples)),
    }


def _serialize_counts(counts: ErrorCounts) -> dict[str, int]:
    return {
        "words": counts.word_count,
        "errors_a": counts.error_count_a,
        "errors_b": counts.error_count_b,
        "only_a": counts.only_a_correct_count,
        "only_b": counts.only_b_correct_count,
    }


def _serialize_confusion(confusion: RelationConfusion) -> dict[str, Any]:
    return {
        "gold": confusion.gold_relation,
        "system": confusion.predicted_relation,
        "a": confusion.count_a,
        "b": confusion.count_b,
    }


def _serialize_example(error: ExclusiveError) -> dict[str, Any]:
    sentence = error.gold_word.sentence
    return {
        "right": error.correct_system,
        "kind": error.error_type,
        "sent_id": sentence.id,
        "origin": sentence.source_info.origin,
        "text": sentence.text,
        "gold": _serialize_word(error.gold_word),
        "wrong": _serialize_word(error.incorrect_word) if error.incorrect_word else None,
    }


def _serialize_word(word: Word) -> dict[str, Any]:
    return {"id": word.id, "form": word.form, "head": word.head, "deprel": word.deprel}
