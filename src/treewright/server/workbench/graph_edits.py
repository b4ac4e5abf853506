"""Edit the enhanced graph in place: the DEPS cell of a node, and the empty nodes.

In a draft, these edits pin what they change. A done sentence needs no pins, because it is never re-parsed.
"""

from collections.abc import Collection

import regex

from treewright.document.attributes import replace_attribute
from treewright.document.columns import Column
from treewright.document.enhanced_deps import (
    ENHANCED_ARC_PATTERN,
    REF_LABEL,
    EnhancedArc,
    connect_graph,
    find_unreachable_nodes,
    get_deps_by_node_id,
    iter_enhanced_arcs,
    join_deps,
    split_deps,
)
from treewright.document.hints import is_root_label, validate_complete_tree
from treewright.document.provenance import has_done_status
from treewright.document.review_status import ARC_COLUMNS, pin_cells, pin_empty_nodes
from treewright.document.sentence import BLANK, EmptyNode, Sentence
from treewright.document.tagsets import UNIVERSAL_RELATIONS, strip_subtype
from treewright.errors import InputError
from treewright.formats.conllu_plus import CONLLU_HEADER
from treewright.normalization import normalize_nfc
from treewright.server.workbench.renumbering import copy_empty_nodes, replace_references

# What can follow the universal relation: a subtype, a case marker in any script, and a morphological case.
_MARKER_WORD = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
_LABEL_SUFFIX_PATTERN = regex.compile(rf"(:[a-z]+)?(:{_MARKER_WORD}(_{_MARKER_WORD})*)?(:[a-z]+)?")
_LEXICAL_CELLS = slice(CONLLU_HEADER.index("LEMMA"), CONLLU_HEADER.index("HEAD"))
_MAX_LISTED_NODE_COUNT = 5


def set_deps(sentence: Sentence, node_id: str, raw_value: str, model_deprels: Collection[str]) -> None:
    """Replace the incoming arcs of a word or an empty node. Raise `InputError` if that disconnects a node."""
    deps_by_node_id = get_deps_by_node_id(sentence)
    old_deps = deps_by_node_id[node_id]
    arcs = [_parse_arc(item) for item in regex.findall(r"[^|\s]+", normalize_nfc(raw_value)) if item != BLANK]
    for arc in arcs:
        _validate_head(arc, node_id, deps_by_node_id)
        if arc not in split_deps(old_deps):
            _validate_label(arc, model_deprels)
    unreachable_ids = find_unreachable_nodes(sentence)
    deps = join_deps(arcs)
    if "." in node_id:
        get_empty_node(sentence, node_id).deps = deps
    else:
        sentence.deps[int(node_id) - 1] = deps
    if new_ids := [other for other in find_unreachable_nodes(sentence) if other not in unreachable_ids]:
        raise InputError(
            f"the enhanced graph would be disconnected: no path would lead from the root to "
            f"{format_nodes(sentence, new_ids)}; first add an arc to {format_nodes(sentence, [node_id])} "
            "from a node that stays connected"
        )
    _pin_graph(sentence, [node_id], has_changed_nodes="." in node_id + old_deps + deps)


def add_empty_node(sentence: Sentence, word_id: int, *, is_before: bool) -> None:
    """Add an empty node next to a word. It depends on that word by `dep`, so the graph stays connected."""
    position = word_id - is_before
    node_id = f"{position}.{sum(node.after == position for node in sentence.empty_nodes) + 1}"
    sentence.empty_nodes.append(EmptyNode(position, [node_id, *[BLANK] * 7, f"{word_id}:dep", BLANK]))
    sentence.empty_nodes.sort(key=lambda node: node.after)
    _pin_graph(sentence, [], has_changed_nodes=True)


def remove_empty_node(sentence: Sentence, node_id: str) -> list[str]:
    """Remove an empty node and its arcs. Return the ids of the nodes that had to be reconnected."""
    get_empty_node(sentence, node_id)
    validate_complete_tree(sentence)
    dependent_ids = [
        str(word_id) for word_id, deps in enumerate(sentence.deps, 1) if node_id in dict(split_deps(deps))
    ]
    new_ids = copy_empty_nodes(sentence, sentence, lambda node: None if node.id == node_id else node.after)
    replace_references(sentence, new_ids)
    connected_ids = connect_graph(sentence)
    # The pins keep the gapping rule from adding the node again.
    _pin_graph(sentence, dependent_ids, has_changed_nodes=True)
    return connected_ids


def set_node_cell(sentence: Sentence, node_id: str, column_name: str, value: str) -> None:
    """Set a cell of an empty node. If an untagged node gets the form of a word, it becomes a copy of it."""
    node = get_empty_node(sentence, node_id)
    node.cells[CONLLU_HEADER.index(column_name.upper())] = value
    source_words = [word for word in sentence.words if word.form.lower() == value.lower()]
    if column_name == "form" and source_words and set(node.cells[_LEXICAL_CELLS]) == {BLANK}:
        word = min(source_words, key=lambda word: (word.id > node.after, abs(word.id - node.after)))
        node.cells[_LEXICAL_CELLS] = word.lemma, word.upos, word.xpos, word.feats
        node.misc = replace_attribute(node.misc, "CopyOf", str(word.id))
    _pin_graph(sentence, [], has_changed_nodes=True)


def get_empty_node(sentence: Sentence, node_id: str) -> EmptyNode:
    """Return the empty node with the id `node_id`, or raise `InputError`."""
    for node in sentence.empty_nodes:
        if node.id == node_id:
            return node
    raise InputError(f"the sentence has no empty node {node_id!r}")


def validate_graph(sentence: Sentence) -> None:
    """Raise `InputError` if a DEPS cell is malformed, or if a node is unreachable from the root."""
    list(iter_enhanced_arcs(sentence))
    if unreachable_ids := find_unreachable_nodes(sentence):
        raise InputError(
            "the enhanced graph is disconnected: no path leads from the root to "
            f"{format_nodes(sentence, unreachable_ids)}; add an arc from a connected node"
        )


def format_nodes(sentence: Sentence, node_ids: list[str]) -> str:
    """Return the ids and forms of the first nodes, for a message."""
    form_by_id = {str(word_id): form for word_id, form in enumerate(sentence.forms, 1)}
    form_by_id |= {node.id: node.form for node in sentence.empty_nodes}
    text = ", ".join(f"{node_id} ({form_by_id[node_id]!r})" for node_id in node_ids[:_MAX_LISTED_NODE_COUNT])
    omitted_count = len(node_ids) - _MAX_LISTED_NODE_COUNT
    return f"{text} and {omitted_count} more" if omitted_count > 0 else text


def _parse_arc(item: str) -> EnhancedArc:
    if not (match := ENHANCED_ARC_PATTERN.fullmatch(item)):
        raise InputError(f"{item!r} is not an arc; DEPS has the form 2:nsubj|4.1:obj")
    return match[1], match[2].lower()


def _validate_head(arc: EnhancedArc, dependent_id: str, node_ids: Collection[str]) -> None:
    head_id, _ = arc
    if head_id == dependent_id:
        raise InputError(f"the arc {':'.join(arc)} makes node {dependent_id} its own head")
    if head_id != "0" and head_id not in node_ids:
        raise InputError(f"the arc {':'.join(arc)} has the head {head_id}, which is not in the sentence")


def _validate_label(arc: EnhancedArc, model_deprels: Collection[str]) -> None:
    head_id, label = arc
    relation = strip_subtype(label)
    is_relation = relation in UNIVERSAL_RELATIONS or relation == REF_LABEL or relation in model_deprels
    if not (is_relation and _LABEL_SUFFIX_PATTERN.fullmatch(label, len(relation))):
        raise InputError(f"{label!r} is not an enhanced relation of UD, such as ref, nsubj:xsubj or obl:in")
    if (head_id == "0") != is_root_label(label):
        raise InputError(f"the arc is {':'.join(arc)}, but the label is root if and only if the head is 0")


def _pin_graph(sentence: Sentence, node_ids: list[str], *, has_changed_nodes: bool) -> None:
    """Pin the DEPS of `node_ids`. A cell that has the basic arc confirms it, so that the two stay equal."""
    if has_done_status(sentence):
        return
    for index in (int(node_id) - 1 for node_id in node_ids if "." not in node_id):
        relations = {(head_id, strip_subtype(label)) for head_id, label in split_deps(sentence.deps[index])}
        has_basic_arc = (str(sentence.heads[index]), strip_subtype(sentence.deprels[index])) in relations
        pin_cells(sentence, index, [Column.DEPS, *(ARC_COLUMNS if has_basic_arc else ())])
    if has_changed_nodes:
        pin_empty_nodes(sentence)
