"""Update the annotation that is derived from the tree after an edit: the enhanced graph and chunk tags."""

from dataclasses import replace

from treewright.document.columns import Column
from treewright.document.enhanced_deps import connect_graph, has_complete_graph, join_deps, split_deps
from treewright.document.extraction.chunk_tags import encode_iob_tags, get_chunk_tags, replace_chunk_tags
from treewright.document.pins import find_pinned_deps, has_pinned_empty_nodes
from treewright.document.provenance import has_done_status
from treewright.document.review_status import pin_cells, pin_empty_nodes
from treewright.document.sentence import BLANK, EmptyNode, Sentence, has_complete_tree
from treewright.document.tagsets import strip_subtype
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.server.workbench.status_edits import find_tree_error


def update_graph(original: Sentence, edited: Sentence, enhancer: Enhancer, lang: str | None) -> list[str]:
    """Set the enhanced graph of `edited`, and return the ids of the nodes that had to be reconnected.

    `original` has the same words, with the previous tree and graph. A pinned cell keeps all of its arcs,
    except that its copy of the basic arc follows the tree. Any other cell changes if the rules' output does.
    """
    kept_indices, keeps_nodes = find_pinned_deps(original), has_pinned_empty_nodes(original)
    old_rule_deps = [BLANK] * len(original)
    if _is_complete(original):
        old_rule_deps, old_rule_nodes = _build_rule_graph(original, enhancer, lang)
        custom_indices = _find_different_cells(original.deps, old_rule_deps)
        keeps_nodes |= original.empty_nodes != old_rule_nodes
        keeps_nodes |= any("." in original.deps[index] for index in custom_indices)
        if has_done_status(original):
            kept_indices |= custom_indices
    if keeps_nodes:
        # The rules add no empty nodes to a sentence that already has them, or that has DEPS.
        edited.deps, edited.empty_nodes = original.deps, original.copy().empty_nodes
        new_rule_deps, _ = enhancer.build_graph(edited, lang).to_conllu_cells()
        if _is_complete(original):
            old_rule_deps, _ = enhancer.build_graph(original, lang).to_conllu_cells()
    else:
        new_rule_deps, edited.empty_nodes = _build_rule_graph(edited, enhancer, lang)
    edited.deps = new_rule_deps[:]
    for index, cell in enumerate(original.deps):
        if cell != BLANK and index in kept_indices:
            edited.deps[index] = update_basic_arc(original, edited, index)
        elif old_rule_deps[index] == new_rule_deps[index]:
            edited.deps[index] = cell
    return connect_graph(edited)


def pin_custom_graph(sentence: Sentence, enhancer: Enhancer, lang: str | None) -> None:
    """Pin the DEPS cells and the empty nodes that differ from what the rules would build."""
    if not _is_complete(sentence):
        return
    rule_deps, rule_nodes = _build_rule_graph(sentence, enhancer, lang)
    for index in _find_different_cells(sentence.deps, rule_deps):
        pin_cells(sentence, index, [Column.DEPS])
    if sentence.empty_nodes != rule_nodes:
        pin_empty_nodes(sentence)
    cleared = sentence.copy()
    cleared.clear_graph()
    if cleared.empty_nodes:  # The rules restore no gap if pins keep its empty node, so more cells differ.
        rule_deps, _ = enhancer.build_graph(cleared, lang).to_conllu_cells()
        for index in _find_different_cells(sentence.deps, rule_deps):
            pin_cells(sentence, index, [Column.DEPS])


def has_unpinned_custom_graph(sentence: Sentence, enhancer: Enhancer, lang: str | None) -> bool:
    """Return whether the rules would not rebuild the unpinned part of the sentence's enhanced graph."""
    pinned_copy = sentence.copy()
    pin_custom_graph(pinned_copy, enhancer, lang)
    return find_pinned_deps(pinned_copy) != find_pinned_deps(sentence)


def update_chunks(originals: list[Sentence], edited: Sentence, *, is_structure_edit: bool) -> None:
    """Recompute chunk tags that were derived from the tree. Custom tags are kept unless the words changed."""
    original = next((sentence for sentence in originals if any(get_chunk_tags(sentence.misc))), None)
    if original is None:
        return
    if is_structure_edit or get_chunk_tags(original.misc) == _compute_tree_chunk_tags(original):
        edited.misc = replace_chunk_tags(edited.misc, _compute_tree_chunk_tags(edited))


def _compute_tree_chunk_tags(sentence: Sentence) -> list[str]:
    return encode_iob_tags(sentence.extract_tree_chunks(), len(sentence))


def _is_complete(sentence: Sentence) -> bool:
    return has_complete_graph(sentence) and has_complete_tree(sentence) and not find_tree_error(sentence)


def _find_different_cells(cells: list[str], other_cells: list[str]) -> set[int]:
    return {index for index, cell in enumerate(cells) if cell != other_cells[index]}


def update_basic_arc(original: Sentence, edited: Sentence, index: int) -> str:
    """Return the DEPS cell of `original` at `index`, with the basic arc of `edited` instead of its own."""
    old_head, old_deprel = original.heads[index], original.deprels[index]
    new_head, new_deprel = edited.heads[index], edited.deprels[index]
    arcs = split_deps(original.deps[index])
    # A word has no head if a split or a join removed its arc.
    old_key = (str(old_head), strip_subtype(old_deprel)) if old_head is not None else ("0", "root")
    other_arcs = [(head_id, label) for head_id, label in arcs if (head_id, strip_subtype(label)) != old_key]
    is_unchanged = (old_head, old_deprel) == (new_head, new_deprel)
    if is_unchanged or not arcs or (old_head is not None and other_arcs == arcs):
        return original.deps[index]
    # The rules' version of the basic arc has its case marker.
    rule_arcs = [
        (head_id, label)
        for head_id, label in split_deps(edited.deps[index])
        if head_id == str(new_head) and f"{label}:".startswith(f"{new_deprel}:")
    ]
    return join_deps(other_arcs + (rule_arcs or [(str(new_head), new_deprel)]))


def _build_rule_graph(
    sentence: Sentence, enhancer: Enhancer, lang: str | None
) -> tuple[list[str], list[EmptyNode]]:
    """Return the DEPS cells and empty nodes that the rules derive from the basic tree alone."""
    tree = replace(sentence, deps=[BLANK] * len(sentence), empty_nodes=[])
    return enhancer.build_graph(tree, lang).to_conllu_cells()
