"""Measure how long the workbench page is unresponsive with a large treebank, in Chromium.

The figures are CPU times of the page's main thread, from a trace, so they depend little on other load.
"""

import json
import shutil
from argparse import Namespace
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

from common import create_argument_parser, get_treebank_path, print_table, run_benchmarks, start_server
from playwright.sync_api import Page, sync_playwright

import treewright
from treewright.document.review_status import STATUS_DONE, set_comment
from treewright.formats.conllu import format_conllu

TIMEOUT_MILLISECONDS = 600_000
# For Playwright, Chromium copies each string body on the main thread. That would dominate the measurement.
SEND_BLOBS_SCRIPT = """const nativeFetch = window.fetch;
    window.fetch = (url, options) =>
        nativeFetch(url, { ...options, body: options.body && new Blob([options.body]) });"""


def write_treebank(options: Namespace, path: Path) -> None:
    gold = list(treewright.read(get_treebank_path(options, "en_gum")))
    with path.open("w", encoding="utf-8") as stream:
        for sentence_number, sentence in enumerate(islice(cycle(gold), options.sentences), 1):
            set_comment(sentence, "sent_id", str(sentence_number))
            set_comment(sentence, "status", STATUS_DONE)
            stream.write(format_conllu(sentence))


def measure_longest_task(page: Page, run_action: Callable[[], object], end_selector: str) -> str:
    """Return the CPU milliseconds of the longest main-thread task, until `end_selector` matches."""
    browser = page.context.browser
    browser.start_tracing(page=page, categories=["disabled-by-default-devtools.timeline"])
    run_action()
    page.locator(end_selector).wait_for()
    page.locator("body[aria-busy=false] #save-status:not(:has-text('Saving'))").wait_for()
    events = json.loads(browser.stop_tracing())["traceEvents"]
    main_threads = {
        (event["pid"], event["tid"]) for event in events if event["args"].get("name") == "CrRendererMain"
    }
    microseconds = max(
        event.get("tdur", 0) for event in events if (event["pid"], event["tid"]) in main_threads
    )
    return f"{microseconds / 1000:.0f}"


def measure_actions(page: Page, open_file: Callable[[], object]) -> dict[str, str]:
    def search_pattern() -> None:
        page.fill("#search-input", "pattern { V -[iobj]-> O }")
        page.keyboard.press("Enter")

    return {
        "Open the file": measure_longest_task(page, open_file, "#tree-view svg"),
        "Reload the page": measure_longest_task(page, page.reload, "#tree-view svg"),
        "Edit a sentence and save": measure_longest_task(
            page, lambda: page.keyboard.press("d"), "#status.draft"
        ),
        "Search for a pattern": measure_longest_task(
            page, search_pattern, "#filter-summary:has-text('match'):not(:has-text('…'))"
        ),
        "Go to the least certain draft": measure_longest_task(
            page, lambda: page.click("[data-command=openLeastCertain]"), "#status.draft"
        ),
        "Check, without the model": measure_longest_task(
            page, lambda: page.click("[data-command=checkTreebank]"), "#filter-summary:has-text('the model')"
        ),
    }


def measure_large_file(options: Namespace, directory: Path) -> None:
    path = directory / "large.conllu"
    write_treebank(options, path)
    title = f"Longest task with {options.sentences:,} sentences ({path.stat().st_size / 1e6:.0f} MB), ms"
    columns = {}
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(TIMEOUT_MILLISECONDS)
        page.add_init_script(SEND_BLOBS_SCRIPT)
        with start_server(options.model) as (port, _):
            page.goto(f"http://127.0.0.1:{port}/")
            with page.expect_file_chooser() as chooser:
                page.click("[data-command=openFile]")
            columns["Browser storage"] = measure_actions(page, lambda: chooser.value.set_files(path))
        with start_server(options.model, "--file", path) as (port, _):
            columns["`--file`"] = measure_actions(page, lambda: page.goto(f"http://127.0.0.1:{port}/"))
    print(title)
    print_table(columns)


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--sentences", type=int, default=20_000)
    run_benchmarks(parser, large_file=measure_large_file)
