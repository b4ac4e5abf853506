"""A treebank that the page sends, receives and stores in several batches stays complete and in order."""

from playwright.sync_api import expect
from support.workbench_page import build_chain, download_treebank, open_treebank, upload_file, wait_until_idle

LARGE_CONLLU = "".join(build_chain(2, "done", f'"ж😀\\{number}') for number in range(2100))
ROUND_TRIP_SCRIPT = """async () => {
    const { encodeString } = await import("/page/api.js");
    const text = "a" + "😀".repeat(600_000);
    return JSON.parse(await (await encodeString(text)).text()) === text;
}"""


def test_large_served_file_opens_unchanged(page, file_server):
    open_treebank(page, file_server, LARGE_CONLLU)
    assert download_treebank(page).read_text(encoding="utf-8") == LARGE_CONLLU


def test_browser_storage_restores_large_treebank_and_smaller_replacement(page, server):
    page.goto(server.address)
    for conllu, done_count in ((LARGE_CONLLU, "2,100"), (build_chain(2, "done"), "1")):
        upload_file(page, "large.conllu", conllu.encode())
        expect(page.locator("#done-count")).to_have_text(f"{done_count} of {done_count} done")
        wait_until_idle(page)
        page.reload()
        page.locator("#tree-view svg").wait_for()
        assert download_treebank(page).read_text(encoding="utf-8") == conllu


def test_encoded_string_keeps_surrogate_pair_at_slice_boundary(page, server):
    page.goto(server.address)
    assert page.evaluate(ROUND_TRIP_SCRIPT)
