"""Update the node ids that DEPS and MISC contain, after words or empty nodes are added, removed or moved."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping

from treewright.document.attributes import join_attributes, split_attributes
from treewright.document.columns import Column
from treewright.document.enhanced_deps import join_deps, split_deps
from treewright.document.review_status import unpin_cells
from treewright.document.sentence import BLANK, EmptyNode, Sentence

NodeIdMap = Mapping[str, str | None]
"""The new id of a word or an empty node by its old id, or None if it was removed. Other ids are unchanged."""

# MISC attributes of UD treebanks whose comma-separated values are `ID` or start with `ID:`.
_REFERENCE_NAMES = frozenset({"CopyOf", "Cxn", "CxnElt", "PRel[gov]", "PRel[obj]"})
_REFERENCE_PATTERN = re.compile(r"([0-9]+(?:\.[0-9]+)?)(:.*)?")


def copy_empty_nodes(
    result: Sentence,
    sentence: Sentence,
    get_position: Callable[[EmptyNode], int | None],
    preceding_nodes: Iterable[EmptyNode] = (),
) -> dict[str, str | None]:
    """Replace the empty nodes of `result` with those of `sentence`, and return their new ids.

    `get_position` returns the id of the word that a node follows in `result`, or None to remove the node.
    The new ids continue those of `preceding_nodes`.
    """
    node_counts = Counter(node.after for node in preceding_nodes)
    new_ids: dict[str, str | None] = dict.fromkeys(node.id for node in sentence.empty_nodes)
    new_nodes = []
    for node in sentence.empty_nodes:
        if (position := get_position(node)) is not None:
            node_counts[position] += 1
            new_id = new_ids[node.id] = f"{position}.{node_counts[position]}"
            new_nodes.append(EmptyNode(position, [new_id, *node.cells[1:]]))
    result.empty_nodes = new_nodes
    if (layout := result.source_info.layout) and (old_layout := sentence.source_info.layout):
        token_cells = {row_id: cells for row_id, cells in layout.non_word_cells.items() if "." not in row_id}
        node_cells = {
            node_id: cells
            for row_id, cells in old_layout.non_word_cells.items()
            if (node_id := new_ids.get(row_id))
        }
        result.source_info.layout = layout._replace(non_word_cells=token_cells | node_cells)
    return new_ids


def replace_references(sentence: Sentence, new_ids: NodeIdMap, first_word_id: int = 1) -> None:
    """Replace the ids in DEPS and MISC. References to removed nodes, and self-loops, are removed."""
    for index, deps in enumerate(sentence.deps):
        sentence.deps[index] = _replace_heads(deps, str(first_word_id + index), new_ids)
        sentence.misc[index] = _replace_misc_references(sentence.misc[index], new_ids)
        if sentence.deps[index] == BLANK:
            unpin_cells(sentence, index, [Column.DEPS])
    for node in sentence.empty_nodes:
        node.deps = _replace_heads(node.deps, node.id, new_ids)
        node.misc = _replace_misc_references(node.misc, new_ids)


def _replace_heads(deps: str, dependent_id: str, new_ids: NodeIdMap) -> str:
    arcs = [(new_ids.get(head_id, head_id), label) for head_id, label in split_deps(deps)]
    return join_deps((head_id, label) for head_id, label in arcs if head_id and head_id != dependent_id)


def _replace_misc_references(misc: str, new_ids: NodeIdMap) -> str:
    attributes = []
    for attribute in split_attributes(misc):
        name, _, value = attribute.partition("=")
        if name not in _REFERENCE_NAMES or not value:
            attributes.append(attribute)
        elif items := list(filter(None, (_replace_item(item, new_ids) for item in value.split(",")))):
            attributes.append(f"{name}={','.join(items)}")
    return join_attributes(attributes)


def _replace_item(item: str, new_ids: NodeIdMap) -> str | None:
    if not (match := _REFERENCE_PATTERN.fullmatch(item)):
        return item
    new_id = new_ids.get(match[1], match[1])
    return new_id and new_id + (match[2] or "")
