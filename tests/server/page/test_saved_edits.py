"""What moving an arc, splitting, joining and typing `_` write to the file."""

from support.helpers import build_conllu
from support.workbench_page import (
    build_chain,
    drag_word,
    get_cell,
    open_treebank,
    press_keys,
    read_saved_sentences,
    type_text,
)


def test_moved_arc_releases_its_confirmed_label(page, file_server):
    open_treebank(page, file_server, build_chain(3))
    press_keys(page, "ArrowRight", "ArrowRight", "a")
    assert read_saved_sentences(page, file_server)[0].misc[2] == "Pinned=Head,Deprel"
    drag_word(page, 3, 1)
    (sentence,) = read_saved_sentences(page, file_server)
    assert (sentence.heads[2], sentence.misc[2]) == (1, "Pinned=Head")


def test_split_word_moves_pins_to_head_part_and_join_renumbers_misc(page, file_server):
    conllu = build_conllu(
        "# status = draft",
        "1 We we PRON _ _ 2 nsubj _ CxnElt=4:A.Subject",
        "2 fed feed VERB _ _ 0 root",
        "3 thedog dog NOUN _ _ 2 obj _ Pinned=Head,Deprel",
        "4 outside outside ADV _ _ 2 advmod",
    )
    open_treebank(page, file_server, conllu)
    press_keys(page, "ArrowRight", "ArrowRight", "w")
    page.fill("#word-parts", "the dog")
    page.keyboard.press("Enter")
    get_cell(page, "head", 5).wait_for()
    (sentence,) = read_saved_sentences(page, file_server)
    assert sentence.misc == ["CxnElt=5:A.Subject", "_", "SpaceAfter=No", "Pinned=Head,Deprel", "_"]
    press_keys(page, "Shift+W")
    assert read_saved_sentences(page, file_server)[0].misc[0] == "CxnElt=4:A.Subject"


def test_split_after_join_restores_comments(page, file_server):
    open_treebank(page, file_server, build_chain(2, sentence_id="a") + build_chain(3, sentence_id="b"))
    expected = [sentence.comments for sentence in read_saved_sentences(page, file_server)]
    press_keys(page, "Shift+S")
    assert read_saved_sentences(page, file_server)[0].comment("joined_with") == "b"
    press_keys(page, "ArrowRight", "ArrowRight", "s")
    assert [sentence.comments for sentence in read_saved_sentences(page, file_server)] == expected


def test_goeswith_lemma_is_typed_and_survives_reopening_in_crlf_file(page, file_server):
    conllu = build_conllu(
        "# sent_id = typo",
        "# text = Come in side",
        "# status = done",
        "1 Come come VERB _ _ 0 root",
        "2 in inside ADV _ Typo=Yes 1 advmod",
        "3 side side X _ _ 2 goeswith",
    ).replace("\n", "\r\n")
    open_treebank(page, file_server, conllu)
    press_keys(page, "ArrowRight", "ArrowRight", "m")
    type_text(page, "_\n")
    press_keys(page, "d", "c", "d")
    assert file_server.path.read_bytes().decode() == conllu.replace("side\tside", "side\t_")
