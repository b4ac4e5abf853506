"""Splitting and joining words and sentences."""

import pytest
from support.helpers import build_sentence, parse_sentences
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE

from treewright import InputError
from treewright.server.workbench.edit_types import Edit, EditAction


@pytest.fixture(scope="module")
def pinned_sentences(apply_edits):
    """Two sentences whose first three arcs are pinned. The first starts a document."""
    return [
        apply_edits(parse_sentences(text), ("confirm_up_to", 3))[0]
        for text in (GAPPING_CONLLU, IMPLAUSIBLE_TREE)
    ]


@pytest.fixture(scope="module")
def join_result(editor, pinned_sentences):
    return editor.apply_edit(Edit(EditAction.join_sentences), pinned_sentences)


def test_split_word_then_join_words_restores_pins(apply_edits, pinned_sentences):
    original = pinned_sentences[1]
    (split,) = apply_edits([original], ("split_word", 1, "Dog s"), ("split_contraction", 3, "chas x"))
    assert [token.form for token in split.tokens] == ["Dog", "s", "chased", "cats"]
    assert split.forms == ["Dog", "s", "chas", "x", "cats"]
    assert split.heads[::2] == [0, 1, 1]
    (joined,) = apply_edits([split], ("join_words", 3), ("join_words", 1))
    assert joined.forms == original.forms
    assert joined.heads == original.heads
    assert joined.misc == original.misc


def test_join_sentences_merges_text_comments_and_arcs(join_result):
    (joined,) = join_result.sentences
    assert joined.text == "Ann didn't order tea, Bo coffee. Dogs chased cats"
    assert joined.comment("text_pt") == "A Ann não pediu chá Cães perseguem gatos"
    assert joined.id == "gapped"
    assert joined.comment("joined_with") == "odd"
    assert joined.heads[9:] == [0, 10, 10]
    assert join_result.notes == ["The enhanced graph was regenerated from the rules."]


def test_join_sentences_concatenates_notes_but_not_ids(apply_edits):
    first = build_sentence("# newpar id = p1", "# parallel_id = a/1", "# note = a", "1 Go")
    second = build_sentence("# newpar id = p2", "# parallel_id = a/2", "# note = b", "# note = c", "1 Go")
    (joined,) = apply_edits([first, second], ("join_sentences",))
    assert joined.comments[:5] == [
        "# newpar id = p1",
        "# parallel_id = a/1",
        "# note = a b c",
        "# joined_with_newpar_id = p2",
        "# joined_with_parallel_id = a/2",
    ]


def test_join_sentences_across_documents_raises(editor, pinned_sentences):
    with pytest.raises(InputError, match="another document"):
        editor.apply_edit(Edit(EditAction.join_sentences), pinned_sentences[::-1])


def test_split_sentence_inside_multiword_token_raises(editor, join_result):
    with pytest.raises(InputError, match="inside the token"):
        editor.apply_edit(Edit(EditAction.split_sentence, 3), join_result.sentences)


def test_split_sentence_assigns_unused_id_and_reports_released_pins(editor, join_result):
    edit = Edit(EditAction.split_sentence, 11, used_ids=["odd", "gapped-2"])
    (first, second), notes = editor.apply_edit(edit, join_result.sentences)
    assert first.id == "gapped"
    assert second.id == "gapped-3"
    assert second.text == "chased cats"
    assert "released: 4" in notes[0]


def test_split_word_moves_pins_to_head_part(apply_edits):
    sentence = build_sentence(
        "1 We _ _ _ _ 2 nsubj",
        "2 fed _ _ _ _ 0 root",
        "3 thedog _ _ _ _ 2 obj _ Gloss=dog|Pinned=Head,Deprel",
        "4 outside _ _ _ _ 3 advmod _ Pinned=Head",
    )
    (result,) = apply_edits([sentence], ("split_word", 3, "the dog"))
    assert result.misc[2:] == ["SpaceAfter=No", "Gloss=dog|Pinned=Head,Deprel", "Pinned=Head"]
    assert result.heads[3:] == [2, 4]


def test_structure_edits_renumber_ids_in_misc(apply_edits):
    misc = "Cxn=A,4:A.Clause|CxnElt=4:A.Pivot|PRel[gov]=1:any|Gloss=4"
    sentence = build_sentence(
        "1 any", "2 one _ _ _ _ _ _ _ CxnElt=4:A.Subject", f"3 can _ _ _ _ _ _ _ {misc}", "4 go"
    )
    (joined,) = apply_edits([sentence], ("join_words", 1))
    assert joined.misc[:2] == ["CxnElt=3:A.Subject", misc.replace("4:", "3:")]
    first, second = apply_edits([joined], ("split_sentence", 2))
    assert first.misc == ["_"]
    assert second.misc[0] == "Cxn=A,2:A.Clause|CxnElt=2:A.Pivot|Gloss=4"


def test_split_sentence_restores_ids_of_joined_sentences(apply_edits):
    comments = [
        [f"# newpar id = p{name}", f"# sent_id = {name}", f"# parallel_id = x/{name}", "# text = Go home"]
        for name in "abc"
    ]
    first, *others = [build_sentence(*lines, "1 Go", "2 home") for lines in comments]
    for other in others:
        (first,) = apply_edits([first, other], ("join_sentences",))
    first, second = apply_edits([first], ("split_sentence", 3))
    results = [first, *apply_edits([second], ("split_sentence", 3))]
    assert [result.comments for result in results] == [[*lines, "# status = draft"] for lines in comments]
    assert [result.misc for result in results] == [["_", "_"]] * 3


def test_split_sentence_restores_id_of_join_without_offset(apply_edits):
    sentence = build_sentence("# sent_id = a", "# joined_with = b", "1 Go", "2 Stop")
    first, second = apply_edits([sentence], ("split_sentence", 2))
    assert first.comment("joined_with") is None
    assert second.id == "b"
