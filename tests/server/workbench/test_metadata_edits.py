"""Edits of MISC and of comments, and the deletion of a sentence."""

import pytest
from support.helpers import build_conllu, build_sentence, parse_sentences

from treewright import InputError
from treewright.server.workbench.metadata_edits import (
    delete_sentence,
    get_editable_comments,
    get_editable_misc,
    replace_editable_misc,
    set_comments,
)

MISC = "Gloss=a|SpaceAfter=No|Note=b|Pinned=Head"
COMMENTS = ["# sent_id = a", "# text = Go", "#odd  spacing", "# status = draft"]


def test_get_editable_misc_omits_spacing_and_pins():
    assert get_editable_misc(MISC) == "Gloss=a|Note=b"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("Gloss=a|Note=b", MISC),
        (" gloss = big\tdog ||Note=b|SpaceAfter=No", MISC.replace("=a", "=big dog")),
        ("", "SpaceAfter=No|Pinned=Head"),
        ("_", "SpaceAfter=No|Pinned=Head"),
    ],
)
def test_replace_editable_misc_keeps_managed_attributes(value, expected):
    assert replace_editable_misc(MISC, value) == expected


@pytest.mark.parametrize(
    ("value", "expected_message"),
    [("spaceafter=No", "records the text"), ("Pinned=x", "pins"), ("=x", "no name"), ("A=1|A=2", "twice")],
)
def test_replace_editable_misc_invalid_value_raises(value, expected_message):
    with pytest.raises(InputError, match=expected_message):
        replace_editable_misc("_", value)


def test_set_comments_changes_only_edited_lines():
    sentence = build_sentence(*COMMENTS, "1 Go")
    set_comments([sentence], 0, "\r\n".join([*get_editable_comments(sentence), "", "# text_pt = Vai"]), [])
    assert sentence.comments == [*COMMENTS, "# text_pt = Vai"]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("note = x", "sent_id is missing"),
        ("sent_id = b", "another sentence"),
        ("sent_id = b c", "without spaces"),
        ("sent_id = a\nnewpar\nnewpar id = p", "newpar occurs twice"),
        ("sent_id = a\ntext = Stop", "text cannot be edited"),
        ("sent_id = a\nstatus = done", "status cannot be edited"),
    ],
)
def test_set_comments_invalid_text_raises(text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        set_comments([build_sentence(*COMMENTS, "1 Go")], 0, text, ["b"])


def test_set_comments_new_paragraph_gets_preceding_space():
    sentences = parse_sentences(build_conllu("1 Go _ _ _ _ _ _ _ SpaceAfter=No", "", "1 Stop"))
    set_comments(sentences, 1, "newpar", [])
    assert sentences[0].misc == ["_"]


@pytest.mark.parametrize(
    ("next_comment", "expected_comments"),
    [
        ("# sent_id = b", ["# newdoc id = d", "# meta::genre = news", "# newpar id = p", "# sent_id = b"]),
        ("# newpar", ["# newdoc id = d", "# meta::genre = news", "# newpar"]),
        ("# newdoc", ["# newdoc"]),
    ],
)
def test_delete_sentence_moves_document_and_paragraph_start(next_comment, expected_comments):
    first_comments = "# newdoc id = d", "# meta::genre = news", "# newpar id = p", "# sent_id = a"
    sentences = parse_sentences(build_conllu(*first_comments, "1 Go", "", next_comment, "1 Stop"))
    delete_sentence(sentences, 0)
    assert [sentence.comments for sentence in sentences] == [expected_comments]
