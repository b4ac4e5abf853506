"""The page loses no work if the server stops or hangs, or if the disk or the browser's storage is full."""

import errno
import os
from pathlib import Path
from random import Random

import pytest
from playwright.sync_api import expect
from support.helpers import build_conllu, parse_sentences
from support.workbench_page import (
    build_chain,
    download_treebank,
    get_cell,
    hold_requests,
    open_treebank,
    press_keys,
    read_saved_sentences,
    upload_file,
    wait_until_idle,
)

DRAFTS = "".join(build_chain(index + 2, sentence_id=index) for index in range(8))
UNPARSED_CONLLU = build_conllu("1 Owls", "2 hunt")

# The layout of version 0.1.0: one snapshot, without a journal.
WRITE_SNAPSHOT_SCRIPT = """(conllu) => new Promise((resolve) => {
    const request = indexedDB.open("treewright");
    request.onsuccess = () => {
        const transaction = request.result.transaction("work", "readwrite");
        const entry = { conllu, id: "chain", text: "word word", status: "draft", isAnnotated: true,
            isFinished: true, hasGraph: false, labels: [] };
        transaction.objectStore("work").put(7, "revision");
        transaction.objectStore("work").put({ name: "old.conllu", entries: Array(5).fill(entry) }, "work");
        transaction.oncomplete = resolve;
    };
})"""


def count_done(conllu_path):
    return conllu_path.read_text().count("# status = done")


@pytest.mark.parametrize("is_undone", [False, True])
def test_save_continues_after_server_stops_before_its_response(page, file_server, is_undone):
    def save_and_stop(route):
        route.fetch()
        file_server.stop()
        route.abort()

    open_treebank(page, file_server, DRAFTS)
    page.route("**/workbench/file", save_and_stop, times=1)
    page.keyboard.press("d")
    expect(page.locator("#unsaved")).to_contain_text("not responding")
    assert count_done(file_server.path) == 1
    if is_undone:
        press_keys(page, "Control+z")
    file_server.start()
    expect(page.locator("#save-status")).to_have_text("Saved")
    assert count_done(file_server.path) == 1 - is_undone
    wait_until_idle(page)
    press_keys(page, "d")
    assert count_done(file_server.path) == 2 - is_undone


def test_external_change_after_failed_save_is_still_a_conflict(page, file_server):
    open_treebank(page, file_server, DRAFTS)
    page.route("**/workbench/file", lambda route: route.abort(), times=1)
    file_server.path.write_text(build_chain(2))
    page.keyboard.press("d")
    expect(page.locator("#unsaved")).to_contain_text("changed by another program")
    assert file_server.path.read_text() == build_chain(2)


def test_view_is_rendered_after_restart(page, file_server):
    open_treebank(page, file_server, DRAFTS)
    file_server.stop()
    press_keys(page, "ArrowDown")
    expect(page.locator("#notice")).to_contain_text("not responding")
    file_server.start()
    expect(page.locator("td.form")).to_have_count(3)
    expect(page.locator("#tree-view")).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()


def test_interrupted_parsing_resumes_after_restart(page, file_server):
    with hold_requests(page, "complete"):
        open_treebank(page, file_server, build_chain(2, "done") + UNPARSED_CONLLU * 3)
        expect(page.locator("#parsing")).to_have_text("3 to parse")
        press_keys(page, "n")
        expect(page.locator("#notice")).to_contain_text("being parsed")
        file_server.stop()
    expect(page.locator("#notice")).to_contain_text("not responding")
    file_server.start()
    expect(page.locator("#parsing")).to_be_empty()
    assert [sentence.heads.count(0) for sentence in read_saved_sentences(page, file_server)] == [1] * 4


def test_parsing_continues_after_undo(page, file_server):
    with hold_requests(page, "complete"):
        open_treebank(page, file_server, build_chain(2) + UNPARSED_CONLLU)
        press_keys(page, "c")
    expect(page.locator("#parsing")).to_be_empty()
    press_keys(page, "Control+z")
    first, second = read_saved_sentences(page, file_server)
    assert (first.misc[0], second.heads.count(0)) == ("_", 1)


def test_download_does_not_wait_for_a_hung_request(page, file_server):
    open_treebank(page, file_server, DRAFTS)
    with hold_requests(page, "edit"):
        page.keyboard.press("d")
        assert download_treebank(page).read_text() == DRAFTS
        expect(page.locator("#notice")).to_contain_text("still waiting for the server")
    assert count_done(download_treebank(page)) == 1


def test_full_disk_loses_no_work(page, file_server, monkeypatch):
    write_bytes = Path.write_bytes

    def write_until_full(path, content):
        write_bytes(path, content[: len(content) // 2])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    open_treebank(page, file_server, DRAFTS)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_until_full)
        press_keys(page, "d", "d")
    expect(page.locator("#unsaved")).to_contain_text("work.conllu cannot be written: No space left")
    assert list(file_server.path.parent.iterdir()) == [file_server.path]
    assert file_server.path.read_text() == DRAFTS
    assert count_done(download_treebank(page)) == 2

    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#unsaved")).to_be_hidden()
    assert count_done(file_server.path) == 2


def test_full_browser_store_loses_no_work(page, server):
    devtools = page.context.new_cdp_session(page)
    page.goto(server.address)
    devtools.send("Storage.overrideQuotaForOrigin", {"origin": server.address, "quotaSize": 200_000})
    upload_file(page, "drafts.conllu", DRAFTS.encode())
    expect(page.locator("#save-status")).to_have_text("Kept in this browser")
    incompressible_lemma = Random(0).randbytes(300_000).hex()
    get_cell(page, "lemma", 1).fill(incompressible_lemma)
    press_keys(page, "Enter")
    expect(page.locator("#unsaved")).to_contain_text("the browser's storage is full")
    assert incompressible_lemma in download_treebank(page).read_text()
    second_tab = page.context.new_page()
    second_tab.goto(server.address)
    assert download_treebank(second_tab).read_text() == DRAFTS

    devtools.send("Storage.overrideQuotaForOrigin", {"origin": server.address})
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#unsaved")).to_be_hidden()
    page.reload()
    assert incompressible_lemma in download_treebank(page).read_text()


def test_browser_store_opens_snapshot_and_replays_journal(page, server):
    page.goto(server.address)
    expect(page.locator("#welcome")).to_be_visible()
    page.evaluate(WRITE_SNAPSHOT_SCRIPT, build_chain(2))
    page.reload()
    expect(page.locator("#name")).to_have_text("old.conllu")
    assert download_treebank(page).read_text() == build_chain(2) * 5
    # The third round exceeds the size limit of the journal, so it writes a new snapshot.
    for keys, expected_count in ((["d"], 5), (["Shift+S"], 4), (["ArrowRight", "s"], 5), (["d"], 5)):
        press_keys(page, *keys)
        expected_conllu = download_treebank(page).read_text()
        page.reload()
        assert download_treebank(page).read_text() == expected_conllu
        assert len(parse_sentences(expected_conllu)) == expected_count
