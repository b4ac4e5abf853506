"""Change the review status of a sentence. Each function returns a copy."""

import re
from collections.abc import Callable

from treewright.document.attributes import get_comment_key, replace_attribute
from treewright.document.columns import Column
from treewright.document.enhanced_deps import has_complete_graph
from treewright.document.hints import validate_complete_tree, validate_partial_tree
from treewright.document.provenance import NULLABLE_COLUMNS, has_done_status, is_fully_annotated
from treewright.document.review_status import (
    STATUS_DONE,
    STATUS_DRAFT,
    pin_cells,
    pin_empty_nodes,
    pin_given_cells,
    set_comment,
    set_status,
)
from treewright.document.sentence import BLANK, Sentence
from treewright.errors import InputError
from treewright.server.workbench.graph_edits import validate_graph

REOPENED_KEY = "reopened"
"""The comment that marks a draft whose pins were written by reopening it, and are removed when it is done."""
FORMER_PINS_NAME = "FormerPinned"
"""The MISC attribute that holds the `Pinned=` value of the done sentence while it is reopened."""


def assign_initial_status(sentence: Sentence, *, is_human_annotated: bool) -> Sentence:
    """Add a `# status`. Human annotation is done if it is complete and valid, and is pinned otherwise."""
    result = sentence.copy()
    is_done = is_human_annotated and is_fully_annotated(sentence) and not find_structure_error(sentence)
    if is_human_annotated and not is_done:
        pin_given_cells(result)
        for index, deps in enumerate(result.deps):
            if deps != BLANK:
                pin_cells(result, index, [Column.DEPS])
        pin_empty_nodes(result)
    set_status(result, STATUS_DONE if is_done else STATUS_DRAFT)
    return result


def mark_done(sentence: Sentence) -> Sentence:
    """Mark a valid sentence as done. A reopened sentence gets back the pins that it had before."""
    validate_complete_tree(sentence)
    if error := find_structure_error(sentence):
        raise error
    result = sentence.copy()
    _map_misc(result, lambda misc: replace_attribute(misc, "Confidence", None))
    if result.comment(REOPENED_KEY) is not None:
        result.comments = [line for line in result.comments if get_comment_key(line) != REOPENED_KEY]
        _map_misc(result, lambda misc: replace_attribute(misc, "Pinned", None))
        _rename_attribute(result, FORMER_PINS_NAME, "Pinned")
    set_status(result, STATUS_DONE)
    return result


def reopen_sentence(sentence: Sentence) -> Sentence:
    """Return a draft. The tags and arcs of a done sentence are pinned, because the user approved them."""
    result = sentence.copy()
    if has_done_status(result):
        _rename_attribute(result, "Pinned", FORMER_PINS_NAME)
        set_comment(result, REOPENED_KEY, "yes")
        pin_given_cells(result)
        for index in range(len(result)):
            pin_cells(result, index, NULLABLE_COLUMNS)
    set_status(result, STATUS_DRAFT)
    return result


def find_tree_error(sentence: Sentence) -> InputError | None:
    """Return the error that prevents the sentence's given arcs from forming a tree, or None."""
    try:
        validate_partial_tree(sentence)
    except InputError as error:
        return error
    return None


def find_structure_error(sentence: Sentence) -> InputError | None:
    """Return the error in the sentence's tree, or else in its complete enhanced graph, or None."""
    try:
        validate_partial_tree(sentence)
        if has_complete_graph(sentence):
            validate_graph(sentence)
    except InputError as error:
        return error
    return None


def _rename_attribute(sentence: Sentence, old_name: str, new_name: str) -> None:
    """Rename a MISC attribute without moving it, so that renaming it back restores the cell."""
    _map_misc(sentence, lambda misc: re.sub(rf"(?<![^|]){old_name}=", f"{new_name}=", misc))


def _map_misc(sentence: Sentence, convert_cell: Callable[[str], str]) -> None:
    sentence.misc = list(map(convert_cell, sentence.misc))
    for node in sentence.empty_nodes:
        node.misc = convert_cell(node.misc)
