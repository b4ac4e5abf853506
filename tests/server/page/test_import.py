"""Adding and dropping files."""

import pytest
from playwright.sync_api import expect
from support.helpers import assert_valid_conllu, build_conllu, parse_sentences
from support.sample_data import GAPPING_CONLLU, add_status_comment
from support.workbench_page import (
    answer_question,
    build_chain,
    download_treebank,
    hold_requests,
    open_treebank,
    press_keys,
    read_saved_sentences,
    upload_file,
    wait_until_idle,
)

DROP_FILES_SCRIPT = """(texts) => {
    const dataTransfer = new DataTransfer();
    texts.forEach((text, index) => dataTransfer.items.add(new File([text], `${index}.conllu`)));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""
WITH_DEPS = add_status_comment(GAPPING_CONLLU, "done").replace("|Gloss=b", "")
WITHOUT_DEPS = build_chain(3, "done")


def drop_files(page, *texts):
    page.evaluate(DROP_FILES_SCRIPT, list(texts))


def build_sentences(*sentence_ids):
    return "".join(build_chain(2, "done", sentence_id) for sentence_id in sentence_ids)


def test_drop_imports_all_files(page, server):
    page.goto(server.address)
    expect(page.locator("#welcome")).to_be_visible()
    drop_files(page, build_sentences("a"), build_sentences("b", "c"))
    expect(page.locator("#done-count")).to_have_text("3 of 3 done")
    assert download_treebank(page).read_text() == build_sentences("a", "b", "c")


def test_added_duplicate_ids_are_renamed_or_skipped(page, file_server):
    open_treebank(page, file_server, build_sentences("$&", "b"))
    for answer, expected_ids in (
        ("Cancel", ["$&", "b"]),
        ("Skip them", ["$&", "b", "$&(2)"]),
        ("Rename them", ["$&", "b", "$&(2)", "$&(3)", "$&(2)(2)"]),
    ):
        drop_files(page, build_sentences("$&", "$&(2)"))
        answer_question(page, answer)
        assert file_server.path.read_text() == build_sentences(*expected_ids)


@pytest.mark.parametrize(
    ("treebank", "added_text", "answer"),
    [
        (WITH_DEPS, WITHOUT_DEPS, "Add the missing DEPS"),
        (WITHOUT_DEPS, WITH_DEPS, "Add the missing DEPS"),
        (WITHOUT_DEPS, WITH_DEPS, "Remove DEPS"),
    ],
    ids=["add_to_file", "add_to_treebank", "remove"],
)
def test_added_file_does_not_mix_deps(page, file_server, treebank, added_text, answer):
    open_treebank(page, file_server, treebank)
    drop_files(page, added_text)
    answer_question(page, answer)
    sentences = read_saved_sentences(page, file_server)
    assert_valid_conllu(file_server.path)
    assert [(sentence.heads, sentence.comments) for sentence in sentences] == [
        (sentence.heads, sentence.comments) for sentence in parse_sentences(treebank + added_text)
    ]
    assert (WITH_DEPS in file_server.path.read_text()) == (answer != "Remove DEPS")
    press_keys(page, "Control+z")
    assert file_server.path.read_text() == treebank


def test_download_keeps_crlf_after_reload(page, server):
    content = WITH_DEPS.replace("\n", "\r\n").encode()
    page.goto(server.address)
    upload_file(page, "windows.conllu", content)
    expect(page.locator("#save-status")).to_have_text("Kept in this browser")
    page.reload()
    assert download_treebank(page).read_bytes() == content


def test_text_typed_during_parse_is_kept(page, server):
    page.goto(server.address)
    page.fill("#pasted-text", "We sing.")
    with hold_requests(page, "import"):
        page.keyboard.press("Control+Enter")
        page.click("#pasted-text")
        page.keyboard.type("They da")
    expect(page.locator("#text")).to_have_text("We sing.")
    page.keyboard.type("nced.")
    expect(page.locator("#pasted-text")).to_have_value("They danced.")
    press_keys(page, "Control+Enter")
    expect(page.locator("#rows .text")).to_have_text(["We sing.", "They danced."])


def test_rejected_text_returns_to_the_form(page, server):
    page.goto(server.address)
    page.fill("#pasted-text", "We\0sing.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#notice")).to_contain_text("not text")
    wait_until_idle(page)
    expect(page.locator("#pasted-text")).to_have_value("We\0sing.")


def test_file_of_20000_sentences_is_rendered_and_sent_in_parts(page, file_server):
    sentence = build_conllu("1 Go go VERB _ _ 0 root")
    request_sizes = []
    page.on("request", lambda request: request_sizes.append(len(request.post_data or "")))
    open_treebank(page, file_server, build_chain(2, "done") + sentence * 19_999)
    page.get_by_role("button", name="A person").click()
    expect(page.locator("#done-count")).to_have_text("20,000 of 20,000 done", timeout=120_000)
    wait_until_idle(page)
    assert page.locator("#rows li").count() < 50
    # Only the save of all new statuses contains the entire treebank.
    assert sorted(request_sizes)[-2] < 50_000
    request_sizes.clear()
    press_keys(page, "d")
    assert max(request_sizes) < 5_000
    assert file_server.path.read_text().count("# status = done") == 19_999
