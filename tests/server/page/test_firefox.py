"""The main path in Firefox. Playwright cannot drive an installed Firefox, so this test uses Marionette."""

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette
from support.helpers import assert_valid_conllu, parse_sentences
from support.workbench_page import find_browser

TIMEOUT_SECONDS = 60
CUSTOM_DOWNLOAD_DIRECTORY = 2
IS_IDLE_SCRIPT = """return document.body.ariaBusy === "false"
    && document.getElementById("save-status").textContent !== "Saving…";"""


@pytest.fixture
def firefox(tmp_path):
    firefox = Marionette(
        bin=find_browser("firefox-esr", "firefox"),
        port=0,
        headless=True,
        gecko_log=str(tmp_path / "gecko.log"),
        prefs={
            "browser.download.folderList": CUSTOM_DOWNLOAD_DIRECTORY,
            "browser.download.dir": str(tmp_path),
        },
    )
    try:
        firefox.start_session()
        yield firefox
    finally:
        firefox.cleanup()


def find_element(firefox, selector):
    return firefox.find_element(By.CSS_SELECTOR, selector)


def wait_until_idle(firefox):
    Wait(firefox, TIMEOUT_SECONDS).until(lambda _: firefox.execute_script(IS_IDLE_SCRIPT))


def type_keys(firefox, *keys):
    """Type into the focused element, without waiting between the keys."""
    firefox.actions.sequence("key", "keyboard").send_keys("".join(keys)).perform()
    wait_until_idle(firefox)


def click_element(firefox, selector):
    find_element(firefox, selector).click()
    wait_until_idle(firefox)


def drag_word(firefox, word_id, head):
    word, head_word = (find_element(firefox, f'.word[data-id="{number}"]') for number in (word_id, head))
    mouse = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.pointer_move(0, 0, origin=word).pointer_down().pointer_move(0, 0, origin=head_word)
    mouse.pointer_up().perform()
    wait_until_idle(firefox)


def test_main_path_in_firefox(firefox, server, tmp_path):
    firefox.navigate(server.address)
    wait_until_idle(firefox)
    type_keys(firefox, "They chased cats.", Keys.ENTER * 2, "We sing loudly.")
    click_element(firefox, "#import-form .primary")
    drag_word(firefox, 2, 1)
    type_keys(firefox, "lzzz", Keys.ENTER)
    assert firefox.get_active_element().get_property("value") == "zzz"
    type_keys(firefox, "appos", Keys.ENTER, "cmpursue", Keys.ENTER, "d")
    assert find_element(firefox, "#text").text == "We sing loudly."

    type_keys(firefox, Keys.ARROW_UP, "c")
    click_element(firefox, "#question-options button")
    assert find_element(firefox, "#done-count").text == "0 of 2 done"
    click_element(firefox, "[data-command=undo]")
    type_keys(firefox, Keys.ARROW_DOWN, "w")
    type_keys(firefox, Keys.END, Keys.ARROW_LEFT, " ", Keys.ENTER)

    firefox.refresh()
    wait_until_idle(firefox)
    click_element(firefox, "header [data-command=download]")
    path = tmp_path / "treebank.conllu"
    Wait(firefox, TIMEOUT_SECONDS).until(lambda _: path.exists() and path.stat().st_size)
    assert_valid_conllu(path)
    first, second = parse_sentences(path.read_text())
    assert (first.heads[1], first.deprels[1], first.lemmas[1]) == (1, "appos", "pursue")
    assert first.comment("status") == "done"
    assert second.forms == ["W", "e", "sing", "loudly", "."]
