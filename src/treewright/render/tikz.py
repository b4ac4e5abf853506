"""LaTeX diagrams for the package tikz-dependency."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from operator import add

from treewright.document.sentence import BLANK, Sentence
from treewright.render.diagram import FORM_FONT_SIZE, Diagram, Figure
from treewright.render.svg_layout import ArcLayout, position_nodes
from treewright.render.terminal_tree import escape_control_characters

TIKZ_HEADER = "% Requires \\usepackage{tikz-dependency}\n"

_LEVEL_HEIGHT_EX = 3
_ESCAPE_TABLE = str.maketrans(
    {character: "\\" + character for character in "#$%_{}"}
    | {
        "&": r"\symbol{38}",  # In deptext, `\&` separates the columns.
        '"': r"\symbol{34}",  # babel makes it an active character, and OT1 lacks \textquotedbl.
        "[": "{[}",  # After `\&` or `\\`, a bracket would start an optional argument.
        "]": "{]}",
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_LIGATURE_PATTERN = re.compile(r"([-',])(?=\1)")  # TeX sets `--`, `''` and `,,` as one glyph.


def format_tikz(sentence: Sentence, highlighted_ids: Collection[str] = ()) -> str:
    """Return a `dependency` environment for `sentence`. The nodes with `highlighted_ids` are bold."""
    diagram = Diagram(sentence)
    widths = diagram.widths
    centres = position_nodes(widths, diagram.basic_arcs, diagram.enhanced_arcs)
    # Each gap is wide enough for the labels of the arcs that span it.
    gaps = [
        (right_x - left_x - (left_width + right_width) / 2) / FORM_FONT_SIZE
        for (left_x, left_width), (right_x, right_width) in pairwise(zip(centres, widths, strict=True))
    ]
    separators = [*[rf" \&[{gap:.1f}em] " for gap in gaps], r" \\"]
    forms = list(map(escape_latex, diagram.forms))
    for index, node_id in enumerate(diagram.ids if highlighted_ids else ()):
        if node_id in highlighted_ids:
            forms[index] = rf"\textbf{{{forms[index]}}}"
    sentence_id = sentence.id
    lines = [
        *([f"% sent_id = {escape_control_characters(sentence_id)}"] if sentence_id else []),
        r"\begin{dependency}",
        r"  \begin{deptext}",
        "    " + "".join(map(add, forms, separators)),
    ]
    if any(diagram.tags):
        tags = [rf"{{\scriptsize {escape_latex(tag)}}}" for tag in diagram.tags]
        lines.append("    " + r" \& ".join(tags) + r" \\")
    lines += [r"  \end{deptext}", *map(_format_arc, diagram.basic_arcs)]
    if diagram.enhanced_arcs:
        lines.append("  % Enhanced arcs")
        lines += (_format_arc(arc, "edge below, ") for arc in diagram.enhanced_arcs)
    return "\n".join([*lines, r"\end{dependency}", ""])


def iter_tikz_document(figures: Iterable[Figure]) -> Iterator[str]:
    """Yield the fragments of a file for `\\input`, with one paragraph per figure."""
    for index, figure in enumerate(figures):
        yield ("\n" if index else TIKZ_HEADER) + format_tikz(*figure)


@lru_cache(maxsize=20_000)
def escape_latex(text: str) -> str:
    """Return LaTeX that prints `text` literally, also in a cell of `deptext`."""
    return _LIGATURE_PATTERN.sub(r"\1{\\kern0pt}", text.translate(_ESCAPE_TABLE))


def _format_arc(arc: ArcLayout, extra_options: str = "") -> str:
    options = f"{extra_options}edge height={arc.level * _LEVEL_HEIGHT_EX}ex"
    if arc.label == BLANK:
        options += ", hide label"
    command = rf"\deproot[{options}]" if arc.is_root else rf"\depedge[{options}]{{{arc.head_index + 1}}}"
    return f"  {command}{{{arc.dependent_index + 1}}}{{{escape_latex(arc.label)}}}"
