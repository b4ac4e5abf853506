"""Actions on the workbench page, for tests that drive it with Playwright."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.helpers import build_conllu, parse_sentences


def find_browser(*program_names):
    """Return the path of the first program on PATH. If there is none, skip the test, or fail it in CI."""
    path = next(filter(None, map(shutil.which, program_names)), None)
    if not path:
        report_missing_browser = pytest.fail if os.environ.get("CI") else pytest.skip
        report_missing_browser(f"this test requires {program_names[0]}, which is not on PATH")
    return path


def wait_until_idle(page):
    """Wait until all queued commands have run and their changes are saved."""
    page.locator("body[aria-busy=false]").wait_for()
    expect(page.locator("#save-status")).not_to_have_text("Saving…")


def press_keys(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        wait_until_idle(page)


def type_text(page, text):
    page.keyboard.type(text)
    wait_until_idle(page)


def paste_text(page, server, text):
    page.goto(server.address)
    page.fill("#pasted-text", text)
    press_keys(page, "Control+Enter")


def open_treebank(page, file_server, conllu):
    """Write `conllu` to the server's file, and open the page. Annotated sentences need a `# status`."""
    file_server.path.write_bytes(conllu.encode())
    page.goto(file_server.address)
    page.locator("#tree-view svg").wait_for()
    wait_until_idle(page)


def upload_file(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.click("[data-command=openFile]")
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def get_cell(page, column, word_id):
    return page.get_by_label(f"{column} of word {word_id}", exact=True)


def download_treebank(page):
    with page.expect_download() as download:
        page.click("header [data-command=download]")
    return Path(download.value.path())


def get_word(page, word_id):
    return page.locator(f'#tree-view .word[data-id="{word_id}"]')


def move_to_word(page, word_id):
    box = get_word(page, word_id).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)


def drag_word(page, word_id, head):
    move_to_word(page, word_id)
    page.mouse.down()
    move_to_word(page, head)
    page.mouse.up()


def answer_question(page, label):
    page.locator("#question-dialog").get_by_role("button", name=label).click()
    wait_until_idle(page)


def read_saved_sentences(page, file_server):
    wait_until_idle(page)
    return parse_sentences(file_server.path.read_text())


@contextmanager
def hold_requests(page, route_name):
    """Delay the requests to `/workbench/ROUTE_NAME` until the block ends, as a slow server would."""
    held_routes, is_holding = [], True
    page.route(
        f"**/workbench/{route_name}",
        lambda route: held_routes.append(route) if is_holding else route.continue_(),
    )
    yield
    is_holding = False
    for route in held_routes:
        route.continue_()


def build_chain(word_count, status="draft", sentence_id="chain"):
    """Return a sentence in which each word depends on the previous word."""
    rows = [
        f"{index + 1} word word NOUN _ _ {index} {'dep' if index else 'root'}" for index in range(word_count)
    ]
    text = " ".join(["word"] * word_count)
    return build_conllu(f"# sent_id = {sentence_id}", f"# text = {text}", f"# status = {status}", *rows)
