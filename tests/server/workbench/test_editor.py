"""Cell edits, status changes and re-parsing, without the page."""

from dataclasses import replace
from random import Random

import pytest
from support.helpers import (
    assert_valid_conllu,
    assert_valid_tree,
    build_sentence,
    build_tree,
    format_sentences,
    parse_sentences,
    reconstruct_text,
)
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE, add_status_comment

from treewright import Hint, InputError
from treewright.document.columns import Column
from treewright.document.provenance import get_pinned_columns
from treewright.document.sentence import get_column
from treewright.formats.sentence_ids import assign_sentence_id
from treewright.server.workbench.edit_types import Edit, EditAction
from treewright.server.workbench.status_edits import assign_initial_status


def get_pinned_cells(sentence):
    return {
        (column, index): get_column(sentence, column)[index]
        for index in range(len(sentence))
        for column in get_pinned_columns(sentence, index)
    }


def generate_random_edit(rng, action, sentence):
    word_id = rng.randint(1, len(sentence))
    form = sentence.forms[word_id - 1]
    values = {"head": str(rng.randint(0, len(sentence))), "deprel": "conj", "upos": "X", "feats": ""}
    return Edit(action, word_id, f"{form[:1]} {form[1:]}" if "split" in action else values.get(action, "x"))


@pytest.fixture
def done_sentence():
    return assign_initial_status(parse_sentences(GAPPING_CONLLU)[0], is_human_annotated=True)


def test_apply_edit_head_is_pinned_and_sentence_reparsed(apply_edits, nlp):
    (actual,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), ("head", 2, "0"))
    expected = nlp.complete(parse_sentences(IMPLAUSIBLE_TREE)[0], [Hint(2, 0, "root")], overwrite=True)
    assert actual.heads[1] == 0
    assert actual.heads == expected.heads
    assert actual.deprels == expected.deprels
    assert actual.xpos == expected.xpos
    assert actual.deps == expected.deps
    assert actual.misc == ["_", "Pinned=Head,Deprel", "_"]
    assert actual.comments == [*parse_sentences(IMPLAUSIBLE_TREE)[0].comments, "# status = draft"]


def test_apply_edit_values_are_normalized_and_pinned_until_released(apply_edits, reparsed_implausible_tree):
    (result,) = apply_edits(
        parse_sentences(IMPLAUSIBLE_TREE),
        ("confirm_up_to", 2),
        ("feats", 3, "Number=Plur Case=Nom,Acc"),
        ("upos", 3, " propn"),
        ("lemma", 3, "cafe\u0301"),
        ("xpos", 1, ""),
    )
    assert result.heads[:2] == [0, 1]
    assert result.deprels[:2] == ["root", "dep"]
    assert result.xpos[0] == "_"
    assert result.lemmas[2] == "café"
    assert result.upos[2] == "PROPN"
    assert result.feats[2] == "Case=Acc,Nom|Number=Plur"
    assert result.misc == ["Pinned=Xpos,Head,Deprel", "Pinned=Head,Deprel", "Pinned=Lemma,Upos,Feats"]
    (released,) = apply_edits([result], ("release_all",))
    assert released.heads == reparsed_implausible_tree.heads
    assert released.misc == ["_"] * 3


@pytest.mark.parametrize(
    ("edit", "expected_message"),
    [
        (("head", 1, "2"), "cycle"),
        (("head", 2, "0"), "both given as the root"),
        (("head", 2, "2"), "itself"),
        (("head", 2, "9"), "from 1 to 3"),
        (("head", 4, "1"), "no word 4"),
        (("deprel", 2, "subject"), "not a relation"),
        (("deprel", 1, "obj"), "is the root"),
        (("upos", 1, "NN"), "not a UPOS"),
        (("feats", 1, "plural"), "not a feature"),
        (("feats", 1, "Case=Nom|Case=Acc"), "twice"),
        (("lemma", 1, " "), "cannot be empty"),
        (("split_word", 1, "Do ts"), "does not equal"),
        (("split_word", 1, "Dogs"), "insert a space"),
        (("join_words", 3), "last word"),
        (("split_sentence", 1), "already starts"),
        (("join_sentences",), "last sentence"),
    ],
)
def test_apply_edit_invalid_edit_raises_and_preserves_input(editor, apply_edits, edit, expected_message):
    sentences = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), ("confirm_up_to", 3))
    original_conllu = format_sentences(sentences)
    with pytest.raises(InputError, match=expected_message):
        editor.apply_edit(Edit(*edit), sentences)
    assert format_sentences(sentences) == original_conllu


def test_assign_initial_status_complete_human_annotation_is_done(done_sentence):
    assert format_sentences([done_sentence]) == add_status_comment(GAPPING_CONLLU, "done")


def test_apply_edit_done_sentence_changes_only_edited_arc(apply_edits, done_sentence):
    done_conllu = add_status_comment(GAPPING_CONLLU, "done")
    expected = done_conllu.replace("4\tadvmod\t4:advmod", "4\tdiscourse\t4:discourse")
    assert format_sentences(apply_edits([done_sentence], ("deprel", 3, "discourse"))) == expected


def test_apply_edit_done_sentence_rejects_structure_edit(editor, done_sentence):
    with pytest.raises(InputError, match="reopen"):
        editor.apply_edit(Edit(EditAction.join_words, 5), [done_sentence])


def test_apply_edit_reopened_sentence_keeps_other_cells(apply_edits, done_sentence):
    (reopened,) = apply_edits([done_sentence], ("reopen",), ("lemma", 5, "chai"))
    assert reopened.comment("status") == "draft"
    edited_fields = {name: getattr(done_sentence, name) for name in ("lemmas", "misc", "comments")}
    assert replace(reopened, **edited_fields) == done_sentence


def test_apply_edit_empty_node_without_dependents_is_preserved(apply_edits):
    sentence = build_sentence(
        "# status = done", "1 Go go VERB _ _ 0 root 0:root", "1.1 you you PRON _ _ _ _ 1:nsubj"
    )
    (result,) = apply_edits([sentence], ("lemma", 1, "gone"))
    assert result.lemmas == ["gone"]
    assert result.empty_nodes == sentence.empty_nodes


def test_apply_edit_unused_columns_stay_empty(editor):
    sentence = build_tree("Dogs/NOUN/0/root chased/VERB/1/dep cats/NOUN/1/dep")
    (result,), _ = replace(editor, has_graphs=False).apply_edit(Edit(EditAction.head, 2, "0"), [sentence])
    assert result.xpos == ["_"] * 3
    assert result.deps == ["_"] * 3


def test_apply_edit_random_sequence_preserves_text_pins_and_validity(apply_edits, nlp, tmp_path):
    rng = Random(0)
    text = "Ann didn't see the men who sold  hats, and Bo won't either.\n\nEla gosta do barco. We sing. "
    treebank = nlp(text).sentences
    for index, sentence in enumerate(treebank):
        assign_sentence_id(sentence, f"s{index}")
    snapshots = []
    for _ in range(150):
        start, action = rng.randrange(len(treebank)), rng.choice(list(EditAction))
        originals = treebank[start : start + (2 if action == "join_sentences" else 1)]
        edit = generate_random_edit(rng, action, originals[0])
        try:
            results = apply_edits(originals, edit._replace(used_ids=[sentence.id for sentence in treebank]))
        except InputError:
            continue
        removes_pins = action == "done" and originals[0].comment("reopened")
        if not (removes_pins or action.startswith(("split", "join", "release"))):
            pins = get_pinned_cells(originals[0]).items()
            other_word_pins = {
                ((column, index), value) for (column, index), value in pins if index != edit.word_id - 1
            }
            assert other_word_pins <= get_pinned_cells(results[0]).items()
        treebank[start : start + len(originals)] = results
        assert reconstruct_text(treebank).split() == text.split()
        snapshots += [sentence.copy() for sentence in results]
    assert len(snapshots) > 60
    for index, snapshot in enumerate(snapshots):
        # The snapshots are not consecutive in any text, so document and paragraph markers do not apply.
        snapshot.comments = [
            line for line in snapshot.comments if not line.startswith(("# new", "# sent_id"))
        ]
        assign_sentence_id(snapshot, str(index))
    (tmp_path / "snapshots.conllu").write_text(format_sentences(snapshots), encoding="utf-8")
    assert_valid_conllu(tmp_path / "snapshots.conllu")


def test_complete_sentences_partial_human_annotation_is_pinned(editor):
    partial = build_sentence("# status = reviewed", "1 Dogs _ VERB", "2 chased _ _ _ _ 1", "3 cats")
    (result,) = editor.complete_sentences([assign_initial_status(partial, is_human_annotated=True)])
    assert_valid_tree(result)
    assert get_pinned_cells(result) == {(Column.UPOS, 0): "VERB", (Column.HEAD, 1): 1}
    assert result.comment("status") == "draft"
    assert result.comment("former_status") == "reviewed"


@pytest.mark.filterwarnings("ignore:.*the given graph contradicts")
def test_complete_sentences_preserves_given_deps_and_former_status(editor):
    rows = ["1 Dogs _ _ _ _ _ _ 2:own", "2 bark _ _ _ _ _ _ 0:root", "2.1 it _ _ _ _ _ _ 2:obj"]
    sentences = [build_sentence("# status = todo", *rows), build_sentence(rows[0], "2 bark", rows[2])]
    complete_graph_result, partial_graph_result = editor.complete_sentences(sentences)
    assert complete_graph_result.comment("status") == "draft"
    assert complete_graph_result.comment("former_status") == "todo"
    assert complete_graph_result.deps == sentences[0].deps
    assert complete_graph_result.empty_nodes == sentences[0].empty_nodes
    assert partial_graph_result.deps[0] == "2:own"
    assert "_" not in partial_graph_result.deps
    assert partial_graph_result.empty_nodes == sentences[0].empty_nodes


def test_compute_confidences_implausible_arcs_are_low_and_unchanged(editor):
    (result,) = editor.compute_confidences(parse_sentences(IMPLAUSIBLE_TREE))
    assert format_sentences([result]) == IMPLAUSIBLE_TREE
    assert max(result.confidences) < 0.5


def test_apply_edit_release_keeps_typed_tags(apply_edits):
    edits = ("lemma", 3, "kitten"), ("feats", 3, "Case=Acc"), ("confirm", 3), ("release", 3)
    (result,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), *edits)
    assert get_pinned_cells(result) == {(Column.LEMMA, 2): "kitten", (Column.FEATS, 2): "Case=Acc"}
    (result,) = apply_edits([result], ("confirm", 3), ("release_tags", 3))
    assert result.misc[2] == "Pinned=Head,Deprel"


def test_apply_edit_moved_arc_releases_its_label(apply_edits):
    (confirmed,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), ("confirm_up_to", 3), ("head", 3, "1"))
    assert confirmed.misc[2] == "Pinned=Head,Deprel"
    (moved,) = apply_edits([confirmed], ("head", 3, "2"))
    assert moved.misc[2] == "Pinned=Head"
