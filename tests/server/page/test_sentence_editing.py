"""Editing MISC and comments, deleting a sentence, and the slips that cell edits guard against."""

from playwright.sync_api import expect
from support.helpers import assert_valid_conllu
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE, add_status_comment
from support.workbench_page import (
    answer_question,
    get_cell,
    open_treebank,
    paste_text,
    press_keys,
    read_saved_sentences,
    type_text,
    upload_file,
)

TREEBANK = add_status_comment(GAPPING_CONLLU, "done") + add_status_comment(IMPLAUSIBLE_TREE, "draft")


def test_misc_edit_keeps_spacing(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    get_cell(page, "misc", 5).click()
    press_keys(page, "Escape", "x")
    type_text(page, "Gloss=chá\n")
    expect(get_cell(page, "misc", 5)).to_have_value("Gloss=chá")
    assert read_saved_sentences(page, file_server)[0].misc[4] == "SpaceAfter=No|Gloss=chá"


def test_misc_shortcut_shows_existing_attributes_and_appends_to_them(page, file_server):
    misc = "Entity=(1-person-new-cf1-1-coref)|MSeg=Ann"
    open_treebank(page, file_server, TREEBANK.replace("Gloss=a|Gloss=b|bare", misc))
    press_keys(page, "x")
    assert get_cell(page, "misc", 1).evaluate("input => input.scrollWidth <= input.offsetWidth")
    type_text(page, "=a\n")
    expect(page.locator("#notice")).to_contain_text("has no name")
    press_keys(page, "Backspace", "Backspace")
    type_text(page, "Gloss=a\n")
    assert read_saved_sentences(page, file_server)[0].misc[0] == f"{misc}|Gloss=a"


def test_comments_dialog_keeps_rejected_text_and_saves_translation(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    press_keys(page, "ArrowDown", "k")
    page.fill("#comments-text", "sent_id = gapped")
    press_keys(page, "Control+Enter")
    expect(page.locator("#comments-dialog [role=alert]")).to_contain_text("another sentence has that id")
    expect(page.locator("#comments-text")).to_have_value("sent_id = gapped")
    page.fill("#comments-text", "sent_id = odd\ntext_pt = <b>Cães</b>")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#comments")).to_have_text("text_pt = <b>Cães</b>")
    read_saved_sentences(page, file_server)
    assert file_server.path.read_text() == TREEBANK.replace("Cães perseguem gatos", "<b>Cães</b>")


def test_delete_sentence_keeps_document_start_and_can_be_undone(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    press_keys(page, "Shift+X")
    answer_question(page, "Delete")
    expect(page.locator("#text")).to_have_text("Dogs chased cats")
    (sentence,) = read_saved_sentences(page, file_server)
    assert sentence.comment("newdoc id") == "orders"
    assert_valid_conllu(file_server.path)
    press_keys(page, "Shift+X")
    answer_question(page, "Delete")
    expect(page.locator("#welcome")).to_be_visible()
    page.click("[data-command=undo]")
    press_keys(page, "Control+z")
    assert file_server.path.read_text() == TREEBANK


def test_unknown_label_is_questioned_until_treebank_has_it(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    press_keys(page, "ArrowDown", "f")
    type_text(page, "Numbr=Plurr\n")
    expect(page.locator("#question-details")).to_contain_text("Did you mean Number=Plur?")
    page.keyboard.press("Enter")
    expect(get_cell(page, "feats", 1)).to_be_focused()
    expect(get_cell(page, "feats", 1)).to_have_value("Numbr=Plurr")
    assert file_server.path.read_text() == TREEBANK
    press_keys(page, "Escape", "ArrowRight", "l")
    type_text(page, "obj:zzz\n")
    answer_question(page, "Use it")
    expect(get_cell(page, "deprel", 2)).to_have_class("pinned")
    press_keys(page, "ArrowRight", "l")
    type_text(page, "obj:zzz\n")
    assert read_saved_sentences(page, file_server)[1].deprels[1:] == ["obj:zzz"] * 2


def test_release_keeps_typed_lemma(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    press_keys(page, "ArrowDown", "m")
    type_text(page, "hound\n")
    press_keys(page, "c", "u")
    sentence = read_saved_sentences(page, file_server)[1]
    assert (sentence.lemmas[0], sentence.misc[0]) == ("hound", "Pinned=Lemma")


def test_short_sentence_keeps_language_of_paragraph(page, server, nlp):
    text = "Вона дуже любить цей старий човен. Нова школа. Ми поїдемо до нього завтра вранці."
    expected = nlp(text)[1]
    paste_text(page, server, text)
    press_keys(page, "ArrowDown", "c")
    expect(page.locator("#metadata")).to_contain_text(f"· {expected.lang} ·")
    expect(get_cell(page, "xpos", 2)).to_have_value(expected.xpos[1])


def test_human_tree_with_cycle_is_not_marked_done(page, server):
    page.goto(server.address)
    upload_file(
        page,
        "a.conllu",
        IMPLAUSIBLE_TREE.replace("\t1\tdep", "\t3\tdep", 1).replace("\t1\tdep", "\t2\tdep").encode(),
    )
    answer_question(page, "A person")
    expect(page.locator("#status")).to_have_text("draft")
    expect(page.locator("#tree-error")).to_contain_text("form a cycle")


def test_damaged_first_row_and_encoding_error_name_their_line(page, server):
    page.goto(server.address)
    upload_file(page, "a.txt", IMPLAUSIBLE_TREE.replace("1\tDogs\tdog", "Dogs").encode())
    expect(page.locator("#notice")).to_contain_text("a.txt:4: ")
    upload_file(page, "b.txt", b"Go.\r\n" + "Stop.".encode("utf-16-le"))
    expect(page.locator("#notice")).to_contain_text("b.txt:2: not text, or not UTF-8")
