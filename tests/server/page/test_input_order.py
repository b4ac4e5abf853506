"""Keys, clicks and drags run in order, and an input error cannot modify the treebank."""

import pytest
from playwright.sync_api import expect
from support.workbench_page import (
    answer_question,
    build_chain,
    drag_word,
    get_cell,
    get_word,
    hold_requests,
    move_to_word,
    open_treebank,
    press_keys,
    read_saved_sentences,
    wait_until_idle,
)

TWO_DRAFTS = build_chain(8, sentence_id="first") + build_chain(5, sentence_id="second")
MARK_DONE_BUTTON = "[data-command=toggleDone]"


def list_statuses(page, file_server):
    return [sentence.comment("status") for sentence in read_saved_sentences(page, file_server)]


def test_rejected_cell_keeps_focus_and_text_until_corrected(page, file_server):
    open_treebank(page, file_server, TWO_DRAFTS)
    cell = get_cell(page, "deprel", 2)
    press_keys(page, "ArrowRight", "l", *"advl", "Enter")
    expect(page.locator("#notice")).to_contain_text("'advl' is not a relation")
    expect(cell).to_be_focused()
    expect(cell).to_have_value("advl")
    assert file_server.path.read_text() == TWO_DRAFTS

    page.keyboard.type("advcl\n")
    first, _ = read_saved_sentences(page, file_server)
    assert (first.deprels[1], first.comment("status")) == ("advcl", "draft")


@pytest.mark.parametrize("is_rejected_before_click", [False, True])
def test_mark_done_is_blocked_by_rejected_cell(page, file_server, is_rejected_before_click):
    open_treebank(page, file_server, TWO_DRAFTS)
    cell = get_cell(page, "upos", 2)
    cell.fill("NUON")
    if is_rejected_before_click:
        press_keys(page, "Enter")
    with hold_requests(page, "edit"):
        page.click(MARK_DONE_BUTTON)
    assert list_statuses(page, file_server) == ["draft", "draft"]
    expect(cell).to_be_focused()
    expect(cell).to_have_value("NUON")

    press_keys(page, "Escape")
    expect(cell).to_have_value("NOUN")
    press_keys(page, "d")
    assert list_statuses(page, file_server) == ["done", "draft"]


def test_mark_done_never_approves_an_unseen_sentence(page, file_server):
    open_treebank(page, file_server, TWO_DRAFTS + build_chain(3))
    page.hover(MARK_DONE_BUTTON)
    for click_count in (1, 2):  # The second click of the double click arrives after the next sentence.
        page.mouse.down(click_count=click_count)
        page.mouse.up(click_count=click_count)
        assert list_statuses(page, file_server) == ["done", "draft", "draft"]
    with hold_requests(page, "edit"):
        page.keyboard.type("dd")
    assert list_statuses(page, file_server) == ["done", "done", "draft"]


@pytest.mark.parametrize("key", ["s", "Shift+S"])
def test_mark_done_never_approves_an_unseen_split_or_join(page, file_server, key):
    open_treebank(page, file_server, TWO_DRAFTS)
    press_keys(page, "ArrowRight")
    with hold_requests(page, "edit"):
        page.keyboard.press(key)
        page.keyboard.press("d")
    assert list_statuses(page, file_server) == ["draft"] * (3 if key == "s" else 1)
    expect(page.locator("#notice")).to_contain_text("review this sentence")


def test_parse_button_double_click_imports_once(page, server):
    page.goto(server.address)
    page.fill("#pasted-text", "We sing.")
    with hold_requests(page, "import"):
        page.get_by_role("button", name="Parse").dblclick()
    wait_until_idle(page)
    expect(page.locator("#rows .text")).to_have_text(["We sing."])


def test_done_sentence_asks_to_reopen_before_drag_shift_click_or_key(page, file_server):
    conllu = build_chain(4, "done")
    open_treebank(page, file_server, conllu)
    for start_edit in (
        lambda: drag_word(page, 4, 2),
        lambda: get_word(page, 1).click(modifiers=["Shift"]),
        lambda: page.keyboard.press("r"),
        lambda: page.keyboard.press("s"),
    ):
        start_edit()
        expect(page.locator("#question")).to_have_text("This sentence is done. Reopen it?")
        answer_question(page, "Cancel")
        assert file_server.path.read_text() == conllu

    drag_word(page, 4, 2)
    answer_question(page, "Reopen and edit")
    (sentence,) = read_saved_sentences(page, file_server)
    assert (sentence.heads, sentence.comment("status")) == ([0, 1, 2, 2], "draft")
    press_keys(page, "Control+z")
    assert file_server.path.read_text() == conllu


def test_keys_during_reparse_run_in_order(page, file_server):
    open_treebank(page, file_server, TWO_DRAFTS)
    press_keys(page, "ArrowRight", "ArrowRight")
    with hold_requests(page, "edit"):
        for key in ["c", "ArrowLeft", "ArrowLeft", "h", *["ArrowRight"] * 5, "Enter"]:
            page.keyboard.press(key)
        for key in ["ArrowDown", "ArrowRight", "m", *"sadx", "Backspace", "Tab", *"dd", "Enter"]:
            page.keyboard.press(key)
        expect(page.locator("#busy")).to_be_visible()
    first, second = read_saved_sentences(page, file_server)
    assert (first.heads[0], first.heads[2]) == (6, 2)
    assert (second.lemmas[1], second.xpos[1], second.comment("status")) == ("sad", "dd", "draft")
    expect(page.locator("#busy")).to_be_hidden()


def test_queued_key_is_not_typed_into_a_cell_that_is_clicked_later(page, file_server):
    open_treebank(page, file_server, TWO_DRAFTS)
    with hold_requests(page, "edit"):
        for key in ("c", "ArrowRight", "c"):
            page.keyboard.press(key)
        get_cell(page, "xpos", 4).click()
    assert "Pinned=Head,Deprel" in read_saved_sentences(page, file_server)[0].misc[1]
    assert get_cell(page, "xpos", 4).input_value() == "_"


def test_drags_during_reparse_are_applied(page, file_server):
    open_treebank(page, file_server, TWO_DRAFTS)
    with hold_requests(page, "edit"):
        page.keyboard.press("c")
        drag_word(page, 3, 7)
        move_to_word(page, 5)
        page.mouse.down()
        move_to_word(page, 4)
    wait_until_idle(page)
    move_to_word(page, 8)
    page.mouse.up()
    first, _ = read_saved_sentences(page, file_server)
    assert (first.heads[2], first.heads[4]) == (7, 8)


def test_drag_is_rejected_if_an_earlier_key_opens_another_sentence(page, file_server):
    open_treebank(page, file_server, TWO_DRAFTS)
    with hold_requests(page, "view"):
        page.keyboard.press("ArrowDown")
        drag_word(page, 4, 1)
    expect(page.locator("#notice")).to_contain_text("replaced the words")
    wait_until_idle(page)
    assert file_server.path.read_text() == TWO_DRAFTS


def test_keys_typed_before_a_dialog_opens_do_not_run_as_commands(page, file_server):
    open_treebank(page, file_server, TWO_DRAFTS)
    with hold_requests(page, "edit"):
        page.keyboard.type("cwd")
    expect(page.locator("#split-dialog")).to_be_visible()
    press_keys(page, "Escape")
    assert list_statuses(page, file_server) == ["draft", "draft"]
