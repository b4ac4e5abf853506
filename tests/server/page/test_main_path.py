"""End-to-end tests of the workbench page in Chromium."""

import gzip
from itertools import combinations

import pytest
from playwright.sync_api import expect
from support.helpers import assert_valid_conllu, build_conllu_plus, parse_sentences
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE, add_status_comment
from support.workbench_page import (
    download_treebank,
    get_cell,
    paste_text,
    press_keys,
    upload_file,
    wait_until_idle,
)

READ_DATABASE_SCRIPT = """async () => {
    const awaitRequest = (request) => new Promise((resolve) => {
        request.onsuccess = () => resolve(request.result);
    });
    const database = await awaitRequest(indexedDB.open("treewright"));
    const store = database.transaction("work").objectStore("work");
    const [keys, values] = await Promise.all([store.getAllKeys(), store.getAll()].map(awaitRequest));
    return Object.fromEntries(keys.map((key, index) => [key, values[index]]));
}"""


def is_overlapping(first_rect, second_rect):
    return all(
        min(first_rect[end], second_rect[end]) > max(first_rect[start], second_rect[start])
        for start, end in (("left", "right"), ("top", "bottom"))
    )


def test_page_edits_support_undo_and_persist_after_reload(page, server):
    paste_text(page, server, "They chased cats.\n\nWe sing loudly.")
    initial_conllu = download_treebank(page).read_bytes()
    page.drag_and_drop('.word[data-id="2"]', '.word[data-id="1"]')
    expect(get_cell(page, "head", 2)).to_have_value("1")
    expect(get_cell(page, "head", 1)).not_to_have_value("2")
    expect(page.locator('.arc.changed[data-id="1"]')).to_have_count(1)
    press_keys(page, "Control+z")
    assert download_treebank(page).read_bytes() == initial_conllu

    press_keys(page, "Control+Shift+z", "ArrowLeft", "h", "ArrowRight", "Enter")
    expect(page.locator("#notice")).to_contain_text(
        "Nothing was changed: the given arcs 1→2 and 2→1 form a cycle"
    )
    press_keys(page, "ArrowRight", "l")
    page.keyboard.type("appos\n")
    expect(page.locator('.arc[data-id="2"]')).to_have_text("appos")
    press_keys(page, "d")
    expect(page.locator("#text")).to_have_text("We sing loudly.")

    page.reload()
    expect(page.locator("#done-count")).to_have_text("1 of 2 done")
    path = download_treebank(page)
    assert_valid_conllu(path)
    first, second = parse_sentences(path.read_text())
    assert first.heads[1] == 1
    assert first.deprels[1] == "appos"
    assert first.misc[1] == "Pinned=Head,Deprel"
    assert first.comment("status") == "done"
    assert second.comment("status") == "draft"


def test_page_structure_edits_produce_valid_conllu(page, server):
    paste_text(page, server, "They chased cats.")
    press_keys(page, "w")
    page.fill("#word-parts", "Th ey")
    page.keyboard.press("Enter")
    expect(page.locator("td.form")).to_have_text(["Th", "ey", "chased", "cats", "."])
    press_keys(page, "Shift+W", "ArrowRight", "s")
    expect(page.locator("#rows .text")).to_have_text(["They", "chased cats."])
    press_keys(page, "Shift+S")
    page.click("[data-command=addText]")
    page.fill("#pasted-text", "We sing.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#rows .text")).to_have_text(["They chased cats.", "We sing."])
    assert_valid_conllu(download_treebank(page))


@pytest.mark.filterwarnings("ignore:.*cannot tokenize part of this text")
def test_page_markup_is_rendered_as_text_without_overlap(page, server):
    markup = '<img src=x onerror="document.title=1"> & </svg><script>x()</script>'
    page.goto(server.address)
    page.check("#lines")
    page.fill(
        "#pasted-text", f"{markup} WWWW, шумящий I a I, whom he'd, a, b and c want to go to see 🙂 日本語"
    )
    press_keys(page, "Control+Enter")
    expect(page.locator("#text")).to_contain_text(markup)
    get_cell(page, "lemma", 1).fill(markup)
    page.keyboard.press("Enter")
    expect(get_cell(page, "lemma", 1)).to_have_class("pinned")
    assert page.title() == "treewright"
    assert page.locator("main :is(img, script), nav img").count() == 0
    assert parse_sentences(download_treebank(page).read_text())[0].lemmas[0] == markup

    text_rects = page.locator("#tree-view text").evaluate_all(
        "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
    )
    assert len(text_rects) > 100
    assert [pair for pair in combinations(text_rects, 2) if is_overlapping(*pair)] == []
    assert page.locator("#tree-view").evaluate("container => container.scrollWidth > container.clientWidth")


def test_page_large_human_annotated_file_round_trips(page, server):
    treebank = GAPPING_CONLLU + IMPLAUSIBLE_TREE * 1999
    page.goto(server.address)
    upload_file(page, "latin.conllu", IMPLAUSIBLE_TREE.encode("cp1252"))
    expect(page.locator("#notice")).to_contain_text("latin.conllu:3: not valid UTF-8")
    upload_file(page, "<b>.conllu.GZ", gzip.compress(("\ufeff" + treebank).replace("\n", "\r\n").encode()))
    page.get_by_role("button", name="A person").click()
    expect(page.locator("#done-count")).to_have_text("2,000 of 2,000 done")
    expect(page.locator("#name")).to_have_text("<b>.conllu.GZ")
    assert page.locator("#rows li").count() < 50
    press_keys(page, "/", *"odd", "Enter")
    expect(page.locator("#text")).to_have_text("Dogs chased cats")
    assert download_treebank(page).read_text() == add_status_comment(treebank, "done")


def test_page_conllu_plus_keeps_columns_in_file_and_download(page, file_server):
    file_server.path.write_text(build_conllu_plus("ID NER FORM", "1 B-X Owls", "2 O hunt", "", "1 O Go"))
    page.goto(file_server.address)
    expect(get_cell(page, "deprel", 1)).not_to_have_value("_")
    page.click("header [data-command=addText]")
    page.fill("#pasted-text", "We sing.")
    press_keys(page, "Control+Enter")
    expect(page.locator("#text")).to_have_text("We sing.")
    wait_until_idle(page)
    for text in (download_treebank(page).read_text(), file_server.path.read_text()):
        sentences = parse_sentences(text)
        assert text.count("global.columns") == 1
        assert [sentence.extra_columns["NER"][0] for sentence in sentences] == ["B-X", "O", "_"]
        assert [sentence.heads.count(0) for sentence in sentences] == [1, 1, 1]


def test_file_store_saves_each_edit_until_external_modification(page, file_server):
    path = file_server.path
    unparsed_conllu = "1\tGo" + "\t_" * 8 + "\n\n"
    path.write_bytes((unparsed_conllu + IMPLAUSIBLE_TREE).encode())
    page.goto(file_server.address)
    page.get_by_role("button", name="A parser").click()
    expect(get_cell(page, "deprel", 1)).to_have_value("root")
    press_keys(page, "n")
    expect(page.locator("#text")).to_have_text("Dogs chased cats")
    expect(page.locator(".arc.doubtful")).to_have_count(3)
    assert path.read_text().endswith(add_status_comment(IMPLAUSIBLE_TREE, "draft"))
    page.click('.word[data-id="2"]')
    press_keys(page, "r")
    assert [sentence.heads.index(0) for sentence in parse_sentences(path.read_text())] == [0, 1]

    external_conllu = add_status_comment(GAPPING_CONLLU, "done")
    path.write_bytes(external_conllu.encode())
    press_keys(page, "d")
    expect(page.locator("#unsaved")).to_contain_text("changed by another program")
    unsaved_sentences = parse_sentences(download_treebank(page).read_text())
    assert [sentence.comment("status") for sentence in unsaved_sentences] == ["draft", "done"]
    page.click("[data-command=reload]")
    expect(page.locator("#done-count")).to_have_text("1 of 1 done")
    assert path.read_text() == external_conllu


def test_browser_store_second_tab_does_not_overwrite_first(page, server):
    paste_text(page, server, "They chased cats.")
    second_tab = page.context.new_page()
    second_tab.goto(server.address)
    expect(second_tab.locator("#done-count")).to_have_text("0 of 1 done")
    press_keys(page, "d")
    press_keys(second_tab, "c")
    expect(second_tab.locator("#unsaved")).to_contain_text("another tab")
    page.reload()
    expect(page.locator("#done-count")).to_have_text("1 of 1 done")


def test_browser_store_indexeddb_names_are_stable(page, server):
    paste_text(page, server, "They chased cats.")
    stored = page.evaluate(READ_DATABASE_SCRIPT)
    assert stored.keys() == {"revision", "work"}
    assert stored["revision"] == 1
    assert stored["work"].keys() == {"name", "entries"}
    assert [entry["text"] for entry in stored["work"]["entries"]] == ["They chased cats."]
