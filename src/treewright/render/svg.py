"""SVG diagrams: the basic tree above the words, and tags, chunks and enhanced arcs below them.

Diagrams use `currentColor` on a transparent background, so they work on light and dark pages. A style sheet
can override the colours through the classes `word`, `arc`, `enhanced`, `chunk`, `pinned`, `doubtful` and
`match`.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import chain, islice, starmap
from tempfile import SpooledTemporaryFile
from typing import NamedTuple, TypeVar

from treewright.document.columns import Column
from treewright.document.preformatted import PreformattedSentence
from treewright.document.provenance import get_pinned_columns
from treewright.document.sentence import Sentence
from treewright.document.word import get_confidences
from treewright.errors import InputError
from treewright.render.diagram import (
    FORM_FONT_SIZE,
    TAG_FONT_SIZE,
    TEXT_PADDING,
    Diagram,
    Figure,
)
from treewright.render.svg_layout import (
    CORNER_RADIUS,
    LABEL_FONT_SIZE,
    ArcLayout,
    compute_layout,
    estimate_text_width,
)
from treewright.render.terminal_tree import escape_control_characters

T = TypeVar("T")

LOW_CONFIDENCE_THRESHOLD = 0.8
# About 30,000 pixels, which is near the maximum image height of most viewers.
MAX_SVG_SENTENCE_COUNT = 100
SVG_HEADER = '<svg xmlns="http://www.w3.org/2000/svg" width='

_MAX_NOTEBOOK_SENTENCE_COUNT = 20
_MAX_SPOOL_MEMORY_BYTES = 1 << 22
_TEXT_ATTRIBUTES = (
    'font-family="Helvetica, Arial, Liberation Sans, sans-serif" text-anchor="middle" fill="currentColor"'
)
_COLOUR_BY_CLASS = {"pinned": "#3b76e8", "doubtful": "#cf7209", "enhanced": "#12968a", "chunk": "#8a6fd6"}
_HIGHLIGHT_FILL = 'fill="#ffd43b" fill-opacity=".45"'
_MARGIN = 16
_LEVEL_HEIGHT = 24
_FIRST_LEVEL_OFFSET = 4
_WORD_HEIGHT = 50
_SPAN_HEIGHT = 24
_UP, _DOWN = -1, 1  # The sign of the y direction.

_escape_markup = lru_cache(maxsize=20_000)(escape)
_format_width = lru_cache(maxsize=4096)("{:.1f}".format)


class _Drawing(NamedTuple):
    width: float
    height: float
    markup: str


_LabelledSpan = tuple[str, int, int]
"""The label of a chunk or a multiword token, and the indices of its first and last node."""


def format_svg(sentence: Sentence) -> str:
    """Return the diagram of `sentence` as an `<svg>` element that can be embedded in HTML."""
    drawing = _draw_sentence(sentence)
    title = f"<title>{escape(escape_control_characters(sentence.text))}</title>"
    return f"{_format_start_tag(drawing.width, drawing.height)}{title}{drawing.markup}</svg>"


def iter_svg_document(figures: Iterable[Figure]) -> Iterator[str]:
    """Yield the fragments of one SVG file with a white background and the figures stacked vertically.

    The start tag contains the total size, so the diagrams are buffered in a temporary file.
    """
    width = height = 0.0
    with SpooledTemporaryFile(_MAX_SPOOL_MEMORY_BYTES) as body_file:
        for drawing in starmap(_draw_sentence, figures):
            body_file.write(f'<g transform="translate(0 {height:.0f})">{drawing.markup}</g>\n'.encode())
            width, height = max(width, drawing.width), height + drawing.height
        if height:
            yield _format_start_tag(width, height) + '<rect width="100%" height="100%" fill="white"/>\n'
            body_file.seek(0)
            yield from map(bytes.decode, body_file)
            yield "</svg>\n"


def limit_svg_sentences(items: Iterable[T], suggestion: str) -> Iterator[T]:
    """Yield `items`, one per sentence, and raise `InputError` if there are too many for one SVG file."""
    for sentence_count, item in enumerate(items, 1):
        if sentence_count > MAX_SVG_SENTENCE_COUNT:
            raise InputError(
                f"one SVG image can contain at most {MAX_SVG_SENTENCE_COUNT} sentences; {suggestion}"
            )
        yield item


def format_notebook_html(sentences: Sequence[Sentence]) -> str:
    """Return HTML for the first sentences. Each diagram scrolls horizontally instead of shrinking."""
    template = '<div style="overflow-x:auto"><div style="width:max-content">{}</div></div>'
    displayed_sentences = islice(sentences, _MAX_NOTEBOOK_SENTENCE_COUNT)
    html = "".join(template.format(format_svg(sentence)) for sentence in displayed_sentences)
    if (omitted_count := len(sentences) - _MAX_NOTEBOOK_SENTENCE_COUNT) > 0:
        html += f"<p>… and {omitted_count:,} more</p>"
    return html


def preformat_drawing(sentence: Sentence) -> str:
    """Return the drawing of `sentence` as the `formatted_words` of a `PreformattedSentence`."""
    return " ".join(map(str, _draw_sentence(sentence)))


def _draw_sentence(sentence: Sentence, highlighted_ids: Collection[str] = ()) -> _Drawing:
    if isinstance(sentence, PreformattedSentence):
        width, height, markup = sentence.formatted_words.split(" ", 2)
        return _Drawing(float(width), float(height), markup)
    diagram = Diagram(sentence)
    basic_arcs, enhanced_arcs = diagram.basic_arcs, diagram.enhanced_arcs
    spans_by_class = _build_spans(sentence, diagram.node_indices)
    widths = _compute_node_widths(diagram.widths, chain(*spans_by_class.values()))
    centres = compute_layout(widths, basic_arcs, enhanced_arcs)

    y = _MARGIN + _compute_arc_height(basic_arcs)
    elements = _draw_nodes(diagram, centres, widths, y, highlighted_ids)
    for arc, css_class in zip(basic_arcs, _classify_basic_arcs(sentence), strict=True):
        start_tag = _format_group_tag(f"arc {css_class}", diagram.ids[arc.dependent_index])
        elements += start_tag, _draw_arc(arc, y, _UP, css_class == "doubtful"), "</g>"
    y += _WORD_HEIGHT
    for css_class, spans in spans_by_class.items():
        for label, first_index, last_index in spans:
            left = centres[first_index] - widths[first_index] / 2
            right = centres[last_index] + widths[last_index] / 2
            elements += _format_group_tag(css_class), _draw_span(label, left, right, y + 3), "</g>"
        y += _SPAN_HEIGHT
    for arc in enhanced_arcs:
        head_id = "0" if arc.is_root else diagram.ids[arc.head_index]
        start_tag = _format_group_tag("enhanced", diagram.ids[arc.dependent_index], head_id)
        elements += start_tag, _draw_arc(arc, y + 3, _DOWN, False), "</g>"
    return _Drawing(
        width=(centres[-1] + widths[-1] / 2 if centres else 0) + 2 * _MARGIN,
        height=y + _compute_arc_height(enhanced_arcs) + _MARGIN,
        markup=f'<g transform="translate({_MARGIN} 0)" {_TEXT_ATTRIBUTES}>{"".join(elements)}</g>',
    )


def _build_spans(sentence: Sentence, node_indices: list[int]) -> dict[str, list[_LabelledSpan]]:
    """Return the non-empty rows of spans, keyed by CSS class."""
    ranges_by_class = {
        "token": [(token.form, token.first, token.last) for token in sentence.multiword_tokens],
        "chunk": [(chunk.label, chunk.first, chunk.last) for chunk in sentence.chunks],
    }
    return {
        css_class: [
            (escape_control_characters(label), node_indices[first_id], node_indices[last_id])
            for label, first_id, last_id in word_ranges
        ]
        for css_class, word_ranges in ranges_by_class.items()
        if word_ranges
    }


def _compute_node_widths(text_widths: list[float], spans: Iterable[_LabelledSpan]) -> list[float]:
    """Return the width of each node, increased where the label of a span needs more space."""
    widths = text_widths[:]
    for label, first_index, last_index in spans:
        min_width = _estimate_span_width(label) / (last_index + 1 - first_index)
        for index in range(first_index, last_index + 1):
            if min_width > widths[index]:
                widths[index] = min_width
    return widths


@lru_cache(maxsize=4096)
def _estimate_span_width(label: str) -> float:
    return estimate_text_width(label, TAG_FONT_SIZE) + TEXT_PADDING


def _compute_arc_height(arcs: list[ArcLayout]) -> int:
    return max([arc.level for arc in arcs]) * _LEVEL_HEIGHT + _FIRST_LEVEL_OFFSET if arcs else 0


def _classify_basic_arcs(sentence: Sentence) -> Iterator[str]:
    """Yield the CSS class of the arc of each word that has a head."""
    words = zip(sentence.heads, sentence.misc, get_confidences(sentence), strict=True)
    for index, (head, misc, confidence) in enumerate(words):
        if head is not None:
            is_pinned = "Pinned=" in misc and Column.HEAD in get_pinned_columns(sentence, index)
            has_low_confidence = confidence is not None and confidence < LOW_CONFIDENCE_THRESHOLD
            yield "doubtful" if has_low_confidence else "pinned" if is_pinned else "guessed"


def _format_start_tag(width: float, height: float) -> str:
    size = f'"{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return f'{SVG_HEADER}{size} role="img">'


@lru_cache(maxsize=4096)
def _format_group_tag(css_classes: str, node_id: str | None = None, head_id: str | None = None) -> str:
    attributes = f'class="{css_classes}"'
    if colour := _COLOUR_BY_CLASS.get(css_classes.split()[-1]):
        attributes += f' color="{colour}"'
    if node_id:
        attributes += f' data-id="{node_id}"'
    if head_id:
        attributes += f' data-head="{head_id}"'
    return f"<g {attributes}>"


def _draw_nodes(
    diagram: Diagram, centres: list[float], widths: list[float], top: int, highlighted_ids: Collection[str]
) -> list[str]:
    # Formatting numbers takes most of the time of a drawing, so each one is formatted once.
    box_attributes = f'y="{top + 2}.0"'
    box_size = f'height="{_WORD_HEIGHT - 3}" rx="6"'
    form_attributes = f'y="{top + 23}.0" font-size="{FORM_FONT_SIZE}"'
    tag_attributes = f'y="{top + 41}.0" font-size="{TAG_FONT_SIZE}"'
    elements = []
    for node_id, form, tag, centre, width in zip(
        diagram.ids, diagram.forms, diagram.tags, centres, widths, strict=True
    ):
        css_classes, fill_attribute = "empty enhanced" if "." in node_id else "word", 'fill="none"'
        if node_id in highlighted_ids:
            css_classes, fill_attribute = f"match {css_classes}", _HIGHLIGHT_FILL
        x = f"{centre:.1f}"
        elements.append(
            f'{_format_group_tag(css_classes, node_id)}<rect x="{centre - width / 2:.1f}" {box_attributes} '
            f'width="{_format_width(width)}" {box_size} {fill_attribute}/>'
            f'<text class="form" x="{x}" {form_attributes}>{_escape_markup(form)}</text>'
            f'<text class="tag" x="{x}" {tag_attributes}>'
            f'<tspan fill-opacity=".65">{node_id}</tspan> {_escape_markup(tag)}</text></g>'
        )
    return elements


def _draw_span(label: str, left: float, right: float, top: int) -> str:
    return (
        f'<rect x="{left:.1f}" y="{top}.0" width="{right - left:.1f}" height="{_SPAN_HEIGHT - 6}" rx="6" '
        f'fill-opacity=".13"/><text class="name" x="{(left + right) / 2:.1f}" y="{top + 13}.0" '
        f'font-size="{TAG_FONT_SIZE}">{_escape_markup(label)}</text>'
    )


def _draw_arc(arc: ArcLayout, base_y: int, y_sign: int, is_dashed: bool) -> str:
    """Draw an arc from `base_y` in the direction `y_sign`. The line is interrupted by the label."""
    base, root_start, corner, corner_dy, top, line_end, tip_dy, box_top, baseline = _format_arc_heights(
        arc.level, base_y, y_sign
    )
    tip_x, half_width = f"{arc.dependent_x:.1f}", arc.label_width / 2
    label_left = f"{arc.label_x - half_width:.1f}"
    if arc.is_root:
        path = f"M{tip_x} {root_start}V{line_end}"
    else:
        gap_start, gap_end, corner_dx = label_left, f"{arc.label_x + half_width:.1f}", CORNER_RADIUS
        if arc.dependent_x <= arc.head_x:
            gap_start, gap_end, corner_dx = gap_end, gap_start, -corner_dx
        path = (
            f"M{arc.head_x:.1f} {base}V{corner}q0 {corner_dy} {corner_dx} {corner_dy}H{gap_start}"
            f"M{gap_end} {top}H{arc.dependent_x - corner_dx:.1f}Q{tip_x} {top} {tip_x} {corner}V{line_end}"
        )
    dash_style = ' stroke-dasharray="4 3"' if is_dashed else ""
    return (
        f'<path class="line" d="{path}" fill="none" stroke="currentColor" stroke-width="1.3"{dash_style}/>'
        f'<path class="tip" d="M{tip_x} {base}l-3.5 {tip_dy}h7z"/>'
        f'<rect x="{label_left}" y="{box_top}.0" width="{_format_width(arc.label_width)}" height="18" rx="6" '
        f'fill="none"/><text class="label" x="{arc.label_x:.1f}" y="{baseline}.0" '
        f'font-size="{LABEL_FONT_SIZE}">{_escape_markup(arc.label)}</text>'
    )


@lru_cache(maxsize=1024)
def _format_arc_heights(level: int, base_y: int, y_sign: int) -> tuple[str, ...]:
    """Return the vertical coordinates and distances of an arc, in the order that `_draw_arc` unpacks."""
    y, corner_dy = base_y + y_sign * (level * _LEVEL_HEIGHT + _FIRST_LEVEL_OFFSET), y_sign * CORNER_RADIUS
    line_values = base_y, y - y_sign * 10, y - corner_dy, corner_dy, y, base_y + y_sign * 6
    return tuple(map(str, (*line_values, y_sign * 8, y - 9, y + 4)))
