import logging

import pytest
from playwright.sync_api import expect, sync_playwright
from support.server_thread import ServerThread
from support.workbench_page import find_browser

expect.set_options(timeout=20_000)


# Not session-scoped: Playwright's event loop would make `asyncio.run` fail in the tests of other packages.
@pytest.fixture(scope="package")
def browser():
    chromium_path = find_browser("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path)


@pytest.fixture
def page(browser, caplog):
    """A page that fails the test on an uncaught exception, in it or in the server, or an external request."""
    with browser.new_context(reduced_motion="reduce") as context:
        page, page_errors, request_urls = context.new_page(), [], []
        page.on("pageerror", lambda error: page_errors.append(error))
        page.on("request", lambda request: request_urls.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())
        # Start interception before navigation. Otherwise a request can bypass a route that was just added.
        page.route("**/unused", lambda route: route.abort())
        yield page
        assert page_errors == []
        assert [url for url in request_urls if "//127.0.0.1:" not in url] == []
        assert [record for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
def server(nlp):
    """A server without `--file`, so the page stores the treebank in the browser."""
    with ServerThread(nlp) as server:
        yield server


@pytest.fixture
def file_server(nlp, tmp_path):
    """A server with `--lang en` and `--file`. The test writes `file_server.path` before it opens the page."""
    with ServerThread(nlp, path=tmp_path / "work.conllu", lang="en") as server:
        yield server
