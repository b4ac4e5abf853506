"""Editing enhanced arcs and empty nodes in the page."""

from playwright.sync_api import expect
from support.helpers import assert_valid_conllu
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE, add_status_comment
from support.workbench_page import (
    answer_question,
    build_chain,
    drag_word,
    get_cell,
    open_treebank,
    press_keys,
    read_saved_sentences,
    type_text,
    wait_until_idle,
)

DRAFT_CONLLU = add_status_comment(IMPLAUSIBLE_TREE, "draft")


def get_enhanced_label(page, dependent_id, head_id):
    return page.locator(f'.enhanced[data-id="{dependent_id}"][data-head="{head_id}"] rect')


def test_enhanced_arc_is_added_relabelled_and_removed_by_mouse(page, file_server):
    open_treebank(page, file_server, DRAFT_CONLLU)
    page.keyboard.down("Alt")
    drag_word(page, 3, 2)
    page.keyboard.up("Alt")
    expect(page.locator("#arc-label")).to_be_focused()
    type_text(page, "subject\n")
    expect(page.locator("#arc-dialog [role=alert]")).to_contain_text("not an enhanced relation")
    page.fill("#arc-label", "obj")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(get_cell(page, "deps", 3)).to_have_value("1:dep|2:obj")
    expect(get_cell(page, "deps", 3)).to_have_class("pinned")
    get_enhanced_label(page, 3, 2).click(force=True)
    expect(page.locator("#arc-label")).to_be_focused()
    type_text(page, "iobj\n")
    expect(get_cell(page, "deps", 3)).to_have_value("1:dep|2:iobj")
    get_enhanced_label(page, 3, 2).click(force=True)
    page.click("#arc-remove")
    expect(get_cell(page, "deps", 3)).to_have_value("1:dep")
    assert read_saved_sentences(page, file_server)[0].heads == [0, 1, 1]


def test_enhanced_arc_added_by_keyboard_survives_reparse_and_reload(page, file_server):
    open_treebank(page, file_server, DRAFT_CONLLU)
    press_keys(page, "ArrowRight", "ArrowRight", "e", "ArrowDown", "Tab")
    type_text(page, "iobj\n")
    expect(get_cell(page, "deps", 3)).to_have_value("1:dep|2:iobj")
    press_keys(page, "ArrowLeft", "r")
    page.reload()
    expect(get_cell(page, "deps", 2)).to_have_value("0:root")
    expect(get_cell(page, "deps", 3)).to_have_value("1:dep|2:iobj")


def test_deps_cell_that_disconnects_graph_is_explained(page, file_server):
    open_treebank(page, file_server, DRAFT_CONLLU)
    press_keys(page, "g")
    type_text(page, "2:nsubj\n")
    expect(page.locator("#notice")).to_contain_text("no path would lead from the root to 1 ('Dogs')")
    expect(get_cell(page, "deps", 1)).to_be_focused()
    assert file_server.path.read_text() == DRAFT_CONLLU


def test_empty_node_is_added_connected_and_removed(page, file_server):
    open_treebank(page, file_server, DRAFT_CONLLU)
    press_keys(page, "ArrowRight", "i")
    expect(page.get_by_label("form of empty node 2.1")).to_be_focused()
    type_text(page, "chased\n")
    expect(page.get_by_label("lemma of empty node 2.1")).to_have_value("chase")
    expect(page.locator("td.number")).to_have_text(["1", "2", "2.1", "3"])
    page.drag_and_drop('.word[data-id="3"]', '.empty[data-id="2.1"]')
    expect(page.locator("#arc-label")).to_be_focused()
    type_text(page, "obj\n")
    expect(get_cell(page, "deps", 3)).to_have_value("1:dep|2.1:obj")
    wait_until_idle(page)
    assert_valid_conllu(file_server.path)
    page.get_by_label("Remove empty node 2.1").focus()
    press_keys(page, "Enter")
    expect(get_cell(page, "deps", 3)).to_have_value("1:dep")
    assert read_saved_sentences(page, file_server)[0].empty_nodes == []


def test_enter_after_removing_empty_node_keeps_next_node(page, file_server):
    open_treebank(page, file_server, DRAFT_CONLLU)
    press_keys(page, "i", "Escape", "i", "Escape")
    page.get_by_label("Remove empty node 1.1").click()
    wait_until_idle(page)
    press_keys(page, "Enter")
    assert len(read_saved_sentences(page, file_server)[0].empty_nodes) == 1


def test_treebank_without_graphs_gets_them_in_every_sentence(page, file_server):
    open_treebank(page, file_server, build_chain(2) + build_chain(3, "done", "second"))
    press_keys(page, "i")
    answer_question(page, "Add DEPS")
    expect(page.get_by_label("form of empty node 1.1")).to_be_focused()
    assert read_saved_sentences(page, file_server)[1].deps == ["0:root", "1:dep", "2:dep"]
    assert_valid_conllu(file_server.path)


def test_reopen_correct_and_mark_done_saves_only_correction(page, file_server):
    conllu = add_status_comment(GAPPING_CONLLU, "done")
    open_treebank(page, file_server, conllu)
    press_keys(page, "d", "ArrowRight", "ArrowRight", "m")
    type_text(page, "_\n")
    press_keys(page, "d")
    assert file_server.path.read_text() == conllu.replace("\tnot\t", "\t_\t")
