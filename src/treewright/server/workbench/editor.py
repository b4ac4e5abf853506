"""Apply a user's edit and re-parse the sentence. Input sentences are never modified."""

from dataclasses import dataclass, replace

from treewright.document.columns import Column
from treewright.document.enhanced_deps import has_complete_graph
from treewright.document.hints import validate_complete_tree
from treewright.document.provenance import (
    COLUMN_BY_NAME,
    clear_predictions,
    get_pinned_columns,
    has_done_status,
    is_fully_annotated,
)
from treewright.document.review_status import (
    ARC_COLUMNS,
    STATUS_DRAFT,
    TAG_COLUMNS,
    pin_cells,
    set_status,
    unpin_cells,
)
from treewright.document.sentence import BLANK, Sentence, get_column, has_complete_tree
from treewright.document.tagsets import strip_subtype
from treewright.errors import InputError
from treewright.formats.plain_text import strip_annotation
from treewright.pipeline import Pipeline
from treewright.rules.enhanced.enhancer import Enhancer, write_enhanced_graph
from treewright.selection.confidence import can_reparse, iter_scored_copies
from treewright.server.workbench import graph_edits, sentence_boundaries, word_boundaries
from treewright.server.workbench.cell_edits import normalize_tag_cell, set_cell
from treewright.server.workbench.derived_annotation import (
    has_unpinned_custom_graph,
    pin_custom_graph,
    update_basic_arc,
    update_chunks,
    update_graph,
)
from treewright.server.workbench.edit_types import Edit, EditAction, EditResult
from treewright.server.workbench.metadata_edits import replace_editable_misc
from treewright.server.workbench.status_edits import find_tree_error, mark_done, reopen_sentence

_STRUCTURE_ACTIONS = {action for action in EditAction if action.startswith(("split", "join"))}
# These actions change nothing that the parser reads, so they cause no re-parse.
_GRAPH_ACTIONS = {EditAction.deps, EditAction.form, *(action for action in EditAction if "node" in action)}
_NODE_CELL_ACTIONS = {EditAction.form, EditAction.lemma, EditAction.upos, EditAction.xpos, EditAction.feats}


@dataclass(frozen=True, slots=True)
class Editor:
    """Edits, completes and scores sentences with one pipeline."""

    nlp: Pipeline
    """A pipeline with `enhance="none"`. The editor builds enhanced graphs itself, with `enhancer`."""
    enhancer: Enhancer
    lang: str | None = None
    has_graphs: bool = True
    """Whether the treebank has DEPS. A valid treebank has them in every sentence or in none."""

    def apply_edit(self, edit: Edit, sentences: list[Sentence]) -> EditResult:
        """Apply `edit` to the first sentence; `join_sentences` also uses the second.

        Raises `InputError` if the edit is invalid.
        """
        original = sentences[0]
        if not 1 <= edit.word_id <= len(original):
            raise InputError(f"there is no word {edit.word_id}; the sentence has {len(original)} words")
        if edit.action in (EditAction.done, EditAction.reopen):
            edited = mark_done(original) if edit.action == EditAction.done else self._reopen(original)
            return EditResult(self.compute_confidences([edited]), [])
        if edit.node_id or edit.action == EditAction.misc or edit.action in _GRAPH_ACTIONS:
            edited = original.copy()
            connected_ids = self._edit_graph_or_misc(edited, edit)
            return EditResult(self.compute_confidences([edited]), _describe_connected(edited, connected_ids))
        if edit.action not in COLUMN_BY_NAME and any(map(has_done_status, sentences)):
            description = "this sentence" if has_done_status(original) else "the next sentence"
            raise InputError(f"{description} is done; reopen it first")
        if edit.action in _STRUCTURE_ACTIONS:
            return self._apply_structure_edit(edit, sentences)
        return self._apply_cell_edit(edit, original)

    def complete_sentences(self, sentences: list[Sentence]) -> list[Sentence]:
        """Return copies with the empty cells predicted. Sentences with conflicting arcs stay unchanged."""
        results = [sentence.copy() for sentence in sentences]
        for result in self.nlp.complete_all(item for item in results if can_reparse(item)):
            set_status(result, STATUS_DRAFT)
            if self.has_graphs and not has_complete_graph(result):
                graph = self.enhancer.build_graph(result, self._resolve_language(result))
                write_enhanced_graph(result, *graph.to_conllu_cells())
        return results

    def compute_confidences(self, sentences: list[Sentence]) -> list[Sentence]:
        """Return copies with a confidence for each arc of a draft, even if another parser predicted it."""
        return list(iter_scored_copies(self.nlp, sentences))

    def _reopen(self, sentence: Sentence) -> Sentence:
        result = reopen_sentence(sentence)
        if has_done_status(sentence) and has_complete_graph(sentence):
            pin_custom_graph(result, self.enhancer, self._resolve_language(result))
        return result

    def _edit_graph_or_misc(self, sentence: Sentence, edit: Edit) -> list[str]:
        """Edit `sentence` in place, and return the ids of the nodes that had to be reconnected."""
        labels = self.nlp.manifest.labels
        node = graph_edits.get_empty_node(sentence, edit.node_id) if edit.node_id else None
        if edit.action == EditAction.misc and not node:
            index = edit.word_id - 1
            sentence.misc[index] = replace_editable_misc(sentence.misc[index], edit.value)
        elif set(sentence.deps) == {BLANK}:
            raise InputError(
                "the sentence has no enhanced graph; click Enhanced arc to add one, or run treewright enhance"
            )
        elif edit.action == EditAction.deps:
            graph_edits.set_deps(sentence, edit.node_id or str(edit.word_id), edit.value, labels.deprels)
        elif edit.action in (EditAction.add_node_before, EditAction.add_node_after):
            is_before = edit.action == EditAction.add_node_before
            graph_edits.add_empty_node(sentence, edit.word_id, is_before=is_before)
        elif node and edit.action == EditAction.remove_node:
            return graph_edits.remove_empty_node(sentence, node.id)
        elif node and edit.action == EditAction.misc:
            graph_edits.set_node_cell(sentence, node.id, "misc", replace_editable_misc(node.misc, edit.value))
        elif node and edit.action in _NODE_CELL_ACTIONS:
            value = normalize_tag_cell(edit.action, edit.value, labels)
            graph_edits.set_node_cell(sentence, node.id, edit.action, value)
        else:
            raise InputError(
                f"the action {edit.action} does not apply to {'an empty node' if node else 'a word'}"
            )
        return []

    def _apply_cell_edit(self, edit: Edit, original: Sentence) -> EditResult:
        edited = original.copy()
        if edit.action in COLUMN_BY_NAME:
            set_cell(edited, edit.word_id - 1, edit.action, edit.value, self.nlp.manifest.labels)
        else:
            _change_pins(edited, edit)
        if has_done_status(edited):
            edited.misc = original.misc[:]
        # The previous tree, with the pins and the DEPS that the edit left.
        previous = replace(original, deps=edited.deps[:], empty_nodes=edited.empty_nodes, misc=edited.misc[:])
        if find_tree_error(original) and _has_pinned_conflict(edited):
            # An imported tree can have several errors, which the user must be able to correct one at a time.
            edited.deps = [update_basic_arc(original, edited, index) for index in range(len(edited))]
            return EditResult([edited], [])
        if not has_done_status(edited):
            self._reparse_drafts([edited], [original])
        elif not has_complete_tree(edited):
            raise InputError("a done sentence must keep its root; reopen it, and release the root's arc")
        else:
            validate_complete_tree(edited)
        update_chunks([original], edited, is_structure_edit=False)
        return EditResult([edited], self._update_graph(previous, edited))

    def _apply_structure_edit(self, edit: Edit, originals: list[Sentence]) -> EditResult:
        results = _split_or_join(edit, originals)
        if edit.action in (EditAction.split_word, EditAction.split_contraction):
            self._move_arcs_to_head_part(results[0], originals[0], edit.word_id)
        unparsed_results = [result.copy() for result in results]
        self._reparse_drafts(results, originals)
        notes = []
        if (released_count := _count_pinned_cells(originals) - _count_pinned_cells(results)) > 0:
            notes.append(f"Pinned cells that no longer applied were released: {released_count}.")
        for unparsed, result in zip(unparsed_results, results, strict=True):
            update_chunks(originals, result, is_structure_edit=True)
            notes += self._update_graph(unparsed, result)
        lang = self._resolve_language(results[0])
        if any(has_unpinned_custom_graph(original, self.enhancer, lang) for original in originals):
            notes.append("The enhanced graph was regenerated from the rules.")
        return EditResult(results, notes)

    def _move_arcs_to_head_part(self, result: Sentence, original: Sentence, word_id: int) -> None:
        """Give the arcs of a split word to the part that is the head when the parser ignores those arcs."""
        part_ids = range(word_id, word_id + len(result) - len(original) + 1)
        trial = result.copy()
        for index, head in enumerate(trial.heads):
            if word_id in (index + 1, head):
                unpin_cells(trial, index, ARC_COLUMNS)
        self._reparse_drafts([trial], [original])

        def rank_part(part_id: int) -> tuple[bool, bool, bool, int]:
            part = trial.word(part_id)
            has_same_relation = strip_subtype(part.deprel) == strip_subtype(original.deprels[word_id - 1])
            return (
                part.head not in part_ids,
                has_same_relation,
                part.upos != "PUNCT",
                trial.heads.count(part_id),
            )

        if (head_part_id := max(part_ids, key=rank_part)) != word_id:
            word_boundaries.move_word_annotation(result, word_id, head_part_id)

    def _reparse_drafts(self, drafts: list[Sentence], originals: list[Sentence]) -> None:
        # Editing must not add lemmas or XPOS to a treebank that does not use those columns.
        unused_columns = []
        if all(map(is_fully_annotated, originals)):
            unused_columns = [
                column
                for column in (Column.LEMMA, Column.XPOS)
                if set(get_column(originals[0], column)) == {BLANK}
            ]
        for draft in drafts:
            set_status(draft, STATUS_DRAFT)
            if self.has_graphs:  # `_update_graph` restores the pinned part.
                draft.deps, draft.empty_nodes = [BLANK] * len(draft), []
        for draft in self.nlp.complete_all(drafts, overwrite=True):
            for column in unused_columns:
                for index in draft.predictions.get_indices(column):
                    get_column(draft, column)[index] = BLANK

    def _update_graph(self, previous: Sentence, edited: Sentence) -> list[str]:
        """Update the graph of `edited` if the treebank has graphs, and return the notes for the user."""
        if not self.has_graphs:
            return []
        connected_ids = update_graph(previous, edited, self.enhancer, self._resolve_language(edited))
        return _describe_connected(edited, connected_ids)

    def _resolve_language(self, sentence: Sentence) -> str | None:
        """Return the language. `sentence.lang` is None if the parser had no cell to predict, so detect it."""
        return self.lang or sentence.lang or self.nlp.complete(strip_annotation(sentence)).lang


def _change_pins(sentence: Sentence, edit: Edit) -> None:
    """Confirm or release cells in place. Released DEPS are cleared, so that the rules rebuild them."""
    word_index = edit.word_id - 1
    if edit.action in (EditAction.confirm, EditAction.confirm_up_to):
        for index in range(word_index if edit.action == EditAction.confirm else 0, word_index + 1):
            columns = [item for item in ARC_COLUMNS if get_column(sentence, item)[index] not in (None, BLANK)]
            pin_cells(sentence, index, columns)
    elif edit.action in (EditAction.release, EditAction.release_tags):
        unpin_cells(sentence, word_index, ARC_COLUMNS if edit.action == EditAction.release else TAG_COLUMNS)
    elif edit.action == EditAction.release_deps:
        unpin_cells(sentence, word_index, [Column.DEPS])
        sentence.deps[word_index] = BLANK
    else:
        for index in range(len(sentence)):
            unpin_cells(sentence, index)
        sentence.deps, sentence.empty_nodes = [BLANK] * len(sentence), []


def _has_pinned_conflict(sentence: Sentence) -> bool:
    """Return whether the arcs that a re-parse would keep cannot be part of one tree."""
    pinned_copy = sentence.copy()
    clear_predictions(pinned_copy, overwrite=True)
    return find_tree_error(pinned_copy) is not None


def _describe_connected(sentence: Sentence, node_ids: list[str]) -> list[str]:
    if not node_ids:
        return []
    return [
        f"No enhanced path led from the root to {graph_edits.format_nodes(sentence, node_ids)}, "
        "so an arc was added to each from the basic tree."
    ]


def _split_or_join(edit: Edit, sentences: list[Sentence]) -> list[Sentence]:
    sentence = sentences[0]
    if edit.action == EditAction.join_sentences:
        if len(sentences) != 2:
            raise InputError("this is the last sentence, so there is no next sentence to join")
        return [sentence_boundaries.join_sentences(*sentences)]
    if edit.action == EditAction.split_sentence:
        return sentence_boundaries.split_sentence(sentence, edit.word_id, edit.used_ids)
    if edit.action == EditAction.join_words:
        return [word_boundaries.join_words(sentence, edit.word_id)]
    is_multiword = edit.action == EditAction.split_contraction
    return [word_boundaries.split_word(sentence, edit.word_id, edit.value, is_multiword=is_multiword)]


def _count_pinned_cells(sentences: list[Sentence]) -> int:
    return sum(
        len(get_pinned_columns(sentence, index)) for sentence in sentences for index in range(len(sentence))
    )
