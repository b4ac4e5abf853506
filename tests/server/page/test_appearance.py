"""Highlighting, layout and dialogs."""

import pytest
from playwright.sync_api import expect
from support.helpers import build_conllu
from support.workbench_page import (
    build_chain,
    drag_word,
    get_cell,
    get_word,
    move_to_word,
    open_treebank,
    press_keys,
    read_saved_sentences,
)


def read_color(locator):
    return locator.evaluate("element => getComputedStyle(element).color")


def test_own_correction_is_not_highlighted_as_a_parser_change(page, file_server):
    open_treebank(page, file_server, build_chain(4) + build_chain(4, "done", "second"))
    drag_word(page, 4, 1)
    expect(get_cell(page, "deprel", 4)).to_have_class("changed")
    changed_color = read_color(page.locator(".legend.changed"))
    assert read_color(page.locator('.arc[data-id="4"] .line')) != changed_color
    assert read_color(page.locator('.arc[data-id="4"] .label')) == changed_color

    press_keys(page, "ArrowDown", "ArrowRight", "l", *"obj", "Enter")
    expect(page.locator('.arc[data-id="2"]')).to_have_text("obj")
    expect(page.locator(":is(#tree-view, #words) :is(.changed, .relabelled)")).to_have_count(0)


def test_long_sentence_shows_selected_word_and_row_at_each_width(page, file_server):
    rows = [f"{word_id} w w NOUN _ _ 41 dep" for word_id in range(1, 41)]
    open_treebank(page, file_server, build_conllu("# status = draft", *rows, "41 w w VERB _ _ 0 root"))
    for width, height in ((1366, 700), (800, 900), (390, 844)):
        page.set_viewport_size({"width": width, "height": height})
        press_keys(page, "ArrowRight")
        expect(page.locator(".word.selected")).to_be_in_viewport(ratio=0.9)
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if width >= 800:
            expect(page.locator("tr.selected .form")).to_be_in_viewport(ratio=0.9)


def test_drag_at_edge_scrolls_while_pointer_rests(page, file_server):
    open_treebank(page, file_server, build_chain(60))
    move_to_word(page, 2)
    page.mouse.down()
    tree_box, word_box = page.locator("#tree-view").bounding_box(), get_word(page, 2).bounding_box()
    page.mouse.move(tree_box["x"] + tree_box["width"] - 5, word_box["y"] + 20)
    expect(get_word(page, 60)).to_be_in_viewport(ratio=1)
    move_to_word(page, 60)
    page.mouse.up()
    assert read_saved_sentences(page, file_server)[0].heads[1] == 60


def test_visible_buttons_have_distinct_names(page, file_server):
    open_treebank(page, file_server, build_chain(2))
    names = page.locator("button:visible").evaluate_all(
        "buttons => buttons.map(button => button.ariaLabel ?? button.firstChild.textContent)"
    )
    assert {"Join words", "Join sentences"} < set(names)
    assert len(names) == len(set(names))


@pytest.mark.parametrize(("parts", "expected_tokens"), [("de o", ["do"]), ("d o", ["d", "o"])])
def test_split_dialog_keeps_rejected_text_and_infers_contraction(page, file_server, parts, expected_tokens):
    open_treebank(page, file_server, build_conllu("# status = draft", "1 do do ADP _ _ 0 root"))
    press_keys(page, "w")
    page.fill("#word-parts", "deo")
    page.keyboard.press("Enter")
    expect(page.locator("#split-error")).to_contain_text("insert a space")
    expect(page.locator("#word-parts")).to_have_value("deo")
    expect(page.locator("#word-parts")).to_be_focused()
    page.fill("#word-parts", parts)
    page.keyboard.press("Enter")
    (sentence,) = read_saved_sentences(page, file_server)
    assert (sentence.forms, [token.form for token in sentence.tokens]) == (parts.split(), expected_tokens)
