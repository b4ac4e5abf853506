"""The comparison of two systems as a self-contained HTML file."""

from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from treewright.comparison.error_analysis import Disagreement, SystemId
from treewright.comparison.error_types import ErrorType
from treewright.comparison.report import ComparisonReport, describe_arc
from treewright.document.extraction.chunk_tags import replace_chunk_tags
from treewright.document.sentence import BLANK, Sentence
from treewright.render.svg import format_svg


class _TreeFigure(NamedTuple):
    label: str
    svg: str
    highlighted_ids: list[int]
    """The words with incorrect arcs. In the gold tree, the words for which either system is incorrect."""


def render_html_report(report: ComparisonReport, max_tree_count: int) -> str:
    """Render the tables of `report`, and the trees of up to `max_tree_count` disagreements."""
    disagreements = _select_disagreements(report, max_tree_count)
    sections = [(disagreement, list(_render_figures(disagreement))) for disagreement in disagreements]
    error_types = {
        error.error_type for disagreement in disagreements for error in disagreement.exclusive_errors
    }
    highlighted_ids = {
        word_id for _, figures in sections for figure in figures for word_id in figure.highlighted_ids
    }
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = files(__package__).joinpath("comparison.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        report=report,
        sections=sections,
        error_types=[error_type for error_type in ErrorType if error_type in error_types],
        highlighted_ids=sorted(highlighted_ids),
        describe_arc=describe_arc,
        is_wholly_correct=_is_wholly_correct,
    )


def _is_wholly_correct(disagreement: Disagreement, system_id: SystemId) -> bool:
    results = disagreement.results_a if system_id == "a" else disagreement.results_b
    return not any(result.error_type for result in results)


def _select_disagreements(report: ComparisonReport, max_count: int) -> list[Disagreement]:
    """Select the disagreements that contain examples, then the earliest. The result is in text order."""
    disagreements = report.analysis.disagreements
    example_sentence_ids = {id(error.gold_word.sentence) for error in report.examples}
    ranked_indices = sorted(
        range(len(disagreements)),
        key=lambda index: example_sentence_ids.isdisjoint(map(id, disagreements[index].gold_sentences)),
    )
    return [disagreements[index] for index in sorted(ranked_indices[:max_count])]


def _render_figures(disagreement: Disagreement) -> Iterator[_TreeFigure]:
    errors_a = [result for result in disagreement.results_a if result.error_type]
    errors_b = [result for result in disagreement.results_b if result.error_type]
    for label, sentences, highlighted_words in (
        ("Gold", disagreement.gold_sentences, [result.gold for result in errors_a + errors_b]),
        ("A", disagreement.sentences_a, [result.system for result in errors_a]),
        ("B", disagreement.sentences_b, [result.system for result in errors_b]),
    ):
        for sentence in sentences:
            word_ids = {word.id for word in highlighted_words if word and word.sentence is sentence}
            yield _TreeFigure(label, format_svg(_strip_to_basic_tree(sentence)), sorted(word_ids))


def _strip_to_basic_tree(sentence: Sentence) -> Sentence:
    """Return a copy without the enhanced graph, chunks and pins, which are drawn but not compared."""
    blank_cells = [BLANK] * len(sentence)
    misc = replace_chunk_tags(blank_cells, ["O"] * len(sentence))
    return replace(sentence, deps=blank_cells, misc=misc, empty_nodes=[])
