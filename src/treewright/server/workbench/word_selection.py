"""Build a sentence from some words of another. It keeps only the pinned part of the enhanced graph."""

from collections.abc import Callable, Sequence

from treewright.document.attributes import replace_attribute
from treewright.document.columns import Column
from treewright.document.provenance import get_blank_value
from treewright.document.review_status import ARC_COLUMNS, unpin_cells
from treewright.document.sentence import EmptyNode, MultiwordToken, Sentence, get_column, set_column
from treewright.formats.extra_columns import select_extra_cells
from treewright.server.workbench.renumbering import copy_empty_nodes, replace_references

ALL_COLUMNS = tuple(Column)


def select_words(
    sentence: Sentence,
    indices: Sequence[int],
    map_id: Callable[[int], int | None],
    preceding: Sentence | None = None,
) -> Sentence:
    """Build a sentence from the words at `indices`. `map_id` returns a word's new id, or None if removed.

    `preceding` is the sentence to which the result will be appended.
    """
    sentence = sentence.copy()
    sentence.clear_graph()
    result = Sentence.from_forms([])
    for column in ALL_COLUMNS:
        set_column(result, column, [get_column(sentence, column)[index] for index in indices])
    select_extra_cells(result, sentence, indices, map_id)
    result.comments = sentence.comments[:]
    result.misc = [replace_attribute(misc, "Term", None) for misc in result.misc]  # Term= contains word ids
    for new_index, (old_index, head) in enumerate(zip(indices, result.heads, strict=True)):
        if head:
            result.heads[new_index] = map_id(head)
            if result.heads[new_index] in (None, map_id(old_index + 1)):
                clear_cells(result, new_index, ARC_COLUMNS)
    for token in sentence.multiword_tokens:
        if (first_id := map_id(token.first)) and (last_id := map_id(token.last)):
            result.multiword_tokens.append(MultiwordToken(first_id, last_id, token.cells[:]))

    offset = len(preceding or ())

    def get_node_position(node: EmptyNode) -> int | None:
        return offset + sum(index < node.after for index in indices) if map_id(max(node.after, 1)) else None

    new_ids = copy_empty_nodes(
        result, sentence, get_node_position, preceding.empty_nodes if preceding else ()
    )
    for old_id in range(1, len(sentence) + 1):
        new_ids[str(old_id)] = str(new_id) if (new_id := map_id(old_id)) else None
    replace_references(result, new_ids, offset + 1)
    return result


def clear_cells(sentence: Sentence, index: int, columns: tuple[Column, ...]) -> None:
    """Empty and unpin `columns` of the word at `index`."""
    unpin_cells(sentence, index, columns)
    for column in columns:
        get_column(sentence, column)[index] = get_blank_value(column)


def find_multiword_token(sentence: Sentence, word_id: int) -> MultiwordToken | None:
    """Return the multiword token that contains the word `word_id`, or None."""
    return next((token for token in sentence.multiword_tokens if token.first <= word_id <= token.last), None)
