"""Work that version 0.1.0 saved, in a file or in the browser, opens whole and can be continued."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.helpers import assert_valid_conllu, parse_sentences
from support.workbench_page import download_treebank, get_cell, open_treebank, press_keys, wait_until_idle

# The value that the released page stores in IndexedDB. Its entries are responses of the released server.
STORED_WORK = json.loads(Path(__file__).with_name("released_work.json").read_text(encoding="utf-8"))
STORED_CONLLU = "".join(entry["conllu"] for entry in STORED_WORK["entries"])
WRITE_DATABASE_SCRIPT = """(work) => new Promise((resolve) => {
    const request = indexedDB.open("treewright");
    request.onupgradeneeded = () => request.result.createObjectStore("work");
    request.onsuccess = () => {
        const transaction = request.result.transaction("work", "readwrite");
        transaction.objectStore("work").put(7, "revision");
        transaction.objectStore("work").put(work, "work");
        transaction.oncomplete = () => resolve(request.result.close());
    };
})"""


@pytest.fixture(params=["file", "browser"])
def page_with_work(request, page):
    if request.param == "file":
        open_treebank(page, request.getfixturevalue("file_server"), STORED_CONLLU)
    else:
        address = request.getfixturevalue("server").address
        page.goto(f"{address}/page/icon.svg")
        page.evaluate(WRITE_DATABASE_SCRIPT, STORED_WORK)
        page.goto(address)
    expect(page.locator("#done-count")).to_have_text("1 of 3 done")
    wait_until_idle(page)
    return page


def test_released_work_opens_unchanged_and_can_be_edited(page_with_work):
    page = page_with_work
    assert download_treebank(page).read_text(encoding="utf-8") == STORED_CONLLU
    press_keys(page, "d", "d")
    expect(get_cell(page, "lemma", 2)).to_have_class("pinned")
    assert download_treebank(page).read_text(encoding="utf-8") == STORED_CONLLU
    press_keys(page, "c", "ArrowDown", "ArrowRight", "ArrowRight", "ArrowRight", "s")
    page.reload()
    expect(page.locator("#done-count")).to_have_text("1 of 4 done")
    path = download_treebank(page)
    sentences = parse_sentences(path.read_text(encoding="utf-8"))
    assert [sentence.id for sentence in sentences] == ["1", "2", "3", "4"]
    assert sentences[1].lemmas[1] == "chant"
    assert_valid_conllu(path)
