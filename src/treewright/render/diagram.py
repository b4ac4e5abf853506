"""The nodes and arcs of a sentence diagram, which the SVG and TikZ writers share."""

from collections.abc import Collection
from contextlib import suppress
from functools import lru_cache
from itertools import count
from typing import NamedTuple

from treewright.document.enhanced_deps import list_enhanced_only_arcs, list_word_ids
from treewright.document.limits import validate_sentence_length
from treewright.document.sentence import BLANK, Sentence
from treewright.errors import InputError
from treewright.render.svg_layout import ArcLayout, estimate_text_width
from treewright.render.terminal_tree import escape_cells, escape_control_characters

FORM_FONT_SIZE = 18
TAG_FONT_SIZE = 11
TEXT_PADDING = 8


class Figure(NamedTuple):
    """A sentence to draw, and the ids of the words and empty nodes to highlight."""

    sentence: Sentence
    highlighted_ids: Collection[str] = ()


class Diagram:
    """The nodes of a sentence in linear order, its basic arcs, and the enhanced arcs that differ from them.

    The words and empty nodes are stored as parallel lists. Control characters are escaped. The arcs have no
    coordinates until they are passed to `compute_layout`.
    """

    def __init__(self, sentence: Sentence) -> None:
        validate_sentence_length(sentence)
        word_ids = list_word_ids(len(sentence))
        self.ids, forms, tags = list(word_ids), sentence.forms[:], sentence.upos[:]
        for node in reversed(sorted(sentence.empty_nodes, key=lambda node: node.after)):  # noqa: C413 (stable)
            self.ids.insert(node.after, node.id)
            forms.insert(node.after, f"({node.form})")
            tags.insert(node.after, node.upos)
        self.forms = escape_cells(forms)
        self.tags = escape_cells(["" if tag == BLANK else tag for tag in tags])
        self.widths = list(
            map(max, map(_estimate_form_width, self.forms), map(_estimate_tag_width, self.ids, self.tags))
        )
        """The estimated widths in pixels."""
        index_by_id = dict(zip(self.ids, count()))
        node_indices = self.node_indices = [0, *map(index_by_id.__getitem__, word_ids)]
        """The index of the node of each word, by word id."""
        self.basic_arcs = [
            ArcLayout(node_indices[head] if head else index, index, label)
            for head, index, label in zip(
                sentence.heads, node_indices[1:], escape_cells(sentence.deprels), strict=True
            )
            if head is not None
        ]
        self.enhanced_arcs: list[ArcLayout] = []
        with suppress(InputError):  # If DEPS is malformed, the basic tree is still drawn.
            self.enhanced_arcs = [
                ArcLayout(
                    index_by_id[dependent_id if head_id == "0" else head_id],
                    index_by_id[dependent_id],
                    escape_control_characters(label),
                )
                for dependent_id, head_id, label in list_enhanced_only_arcs(sentence)
            ]


@lru_cache(maxsize=20_000)
def _estimate_form_width(form: str) -> float:
    return estimate_text_width(form, FORM_FONT_SIZE) + TEXT_PADDING


@lru_cache(maxsize=4096)
def _estimate_tag_width(node_id: str, tag: str) -> float:
    return estimate_text_width(f"{node_id} {tag}", TAG_FONT_SIZE) + TEXT_PADDING
