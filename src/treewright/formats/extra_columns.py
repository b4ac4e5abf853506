"""Preserve the extra columns of CoNLL-U Plus in edits that add, remove or renumber words."""

import re
from collections.abc import Callable, Iterable, Sequence

from treewright.document.columns import ColumnLayout
from treewright.document.sentence import BLANK, Sentence
from treewright.formats.conllu_plus import EXPRESSION_COLUMN

EXPRESSION_ID_PATTERN = re.compile(r"(?<![^;])[0-9]{1,9}")

# PARSEME writes "*" for a word outside any expression, and named entity tags use "O".
_UNMARKED_CELLS = (BLANK, "*", "O")


def select_extra_cells(
    result: Sentence, sentence: Sentence, indices: Sequence[int], map_id: Callable[[int], int | None]
) -> None:
    """Copy the extra cells of `sentence` at `indices` to `result`. `map_id` maps old to new word ids.

    If an index is repeated, only the first of its words keeps a marked cell.
    """
    result.extra_columns = {
        name: [
            BLANK if index == previous_index and cells[index] not in _UNMARKED_CELLS else cells[index]
            for previous_index, index in zip([None, *indices], indices, strict=False)
        ]
        for name, cells in sentence.extra_columns.items()
    }
    if layout := sentence.source_info.layout:
        token_cells = {
            str(first_id): layout.non_word_cells[str(token.first)]
            for token in sentence.multiword_tokens
            if str(token.first) in layout.non_word_cells and (first_id := map_id(token.first))
        }
        result.source_info.layout = ColumnLayout(layout.names, token_cells)


def merge_extra_cells(result: Sentence, sentence: Sentence, index: int) -> None:
    """Set each extra cell of `result` at `index` to the first marked cell of the two merged words."""
    for name, cells in sentence.extra_columns.items():
        marked_cells = [cell for cell in cells[index : index + 2] if cell not in _UNMARKED_CELLS]
        result.extra_columns[name][index] = marked_cells[0] if marked_cells else cells[index]


def append_extra_cells(result: Sentence, tail: Sentence) -> None:
    """Append the extra cells of `tail`, whose ids continue those of `result`, before its words are added."""
    for name in result.extra_columns | tail.extra_columns:
        cells = result.extra_columns.get(name, [BLANK] * len(result))
        tail_cells = tail.extra_columns.get(name, [BLANK] * len(tail))
        if name == EXPRESSION_COLUMN:
            tail_cells = _renumber_expressions(tail_cells, cells)
        result.extra_columns[name] = cells + tail_cells
    if tail_layout := tail.source_info.layout:
        layout = result.source_info.layout or tail_layout
        non_word_cells = {**layout.non_word_cells, **tail_layout.non_word_cells}
        result.source_info.layout = layout._replace(non_word_cells=non_word_cells)


def _renumber_expressions(cells: Iterable[str], preceding_cells: Iterable[str]) -> list[str]:
    offset = max(map(int, EXPRESSION_ID_PATTERN.findall(";".join(preceding_cells))), default=0)
    return [EXPRESSION_ID_PATTERN.sub(lambda match: str(int(match[0]) + offset), cell) for cell in cells]
