"""A seeded sequence of edits, undos and reloads leaves a valid file after every step."""

import io
from collections import Counter
from random import Random

from support.sample_data import GAPPING_CONLLU, add_status_comment
from support.workbench_page import open_treebank, press_keys, wait_until_idle
from udtools import Validator

ROUND_COUNT = 8
TEXT = (
    "Ann didn't see the men who sold hats, and Bo won't either.\n\n"
    "We sing and dance in the rain. They left!She stayed. Mary won gold and Jo bronze. It's late.\n\n"
    "Go home. "
)
# Each step is a key, or one of "cell", "remove" and "reload".
STEPS = [
    *["cell"] * 10,
    *"caurdswki",
    *("remove", "reload", "Control+z", "Control+z", "Control+Shift+z"),
    *(f"Shift+{letter}" for letter in "UTGSWIX"),
]
VALUES_BY_COLUMN = {
    "deprel": ["conj", "orphan", "nsubj", "acl:relcl", "obl", "case", "root", "bad label"],
    "upos": ["noun", "VERB", "_", "NN"],
    "lemma": ["_", "a  b", "e\u0301"],
    "feats": ["Number=Plur Case=Nom", "", "plural"],
    "misc": ["gloss = a b", "", "SpaceAfter=No", "Gloss=a|Gloss=b"],
}
COMMENT_LINES = ["newpar", "newdoc id = d", "text_pt = Olá", "sent_id = gapped", "text = x"]


def edit_random_cell(page, rng):
    node_ids = page.locator("td.number").all_inner_texts()
    column = rng.choice([*VALUES_BY_COLUMN, "head", "head", "deps", "deps", "deps"])
    cells = page.locator(f"#words input[name={column}]")
    cell = cells.nth(rng.randrange(cells.count()))
    if column == "deps":
        arc = f"{rng.choice(node_ids)}:{rng.choice(['nsubj:xsubj', 'ref', 'conj'])}"
        value = rng.choice([arc, f"{arc}|{cell.input_value()}"])
    else:
        value = rng.choice(VALUES_BY_COLUMN.get(column, node_ids))
    cell.fill(value)
    press_keys(page, "Enter")


def run_step(page, step, rng):
    """Run `step` on a random word. It can leave a dialog open, or a rejected value in a cell."""
    numbers = page.locator("tr:not(.empty-node) td.number")
    numbers.nth(rng.randrange(numbers.count())).dispatch_event("click")
    if step == "cell":
        edit_random_cell(page, rng)
    elif step == "reload":
        page.reload()
        page.locator("#tree-view svg").wait_for()
    elif step == "remove":
        for button in page.locator("tr.empty-node button").all()[:1]:
            button.click()
    elif step != "Shift+X" or page.locator("#rows li").count() > 3:
        press_keys(page, step)
    if step == "w":
        form = page.input_value("#word-parts")
        page.fill("#word-parts", rng.choice([f"{form[:1]} {form[1:]}", "de o"]))
        page.keyboard.press("Enter")
    elif step == "k":
        page.fill("#comments-text", page.input_value("#comments-text") + rng.choice(COMMENT_LINES))
        page.keyboard.press("Control+Enter")


def close_dialogs(page):
    """Accept each question, and discard a rejected value."""
    # A dialog's close event is dispatched in the next frame.
    while page.evaluate("new Promise(requestAnimationFrame)"):
        wait_until_idle(page)
        if page.locator("#question-dialog[open]").count():
            page.locator("#question-options button").last.click()
        elif page.locator("dialog[open], #words input:focus").count():
            page.keyboard.press("Escape")
        else:
            return


def test_random_edits_undos_and_reloads_keep_file_valid(page, file_server, nlp):
    rng, log = Random(0), io.StringIO()
    validator = Validator(lang="ud", level=2, output=log)
    drafts = nlp(TEXT).to_conllu().replace("# text =", "# status = draft\n# text =")
    gold = add_status_comment(GAPPING_CONLLU, "done").replace("|Gloss=b", "")
    open_treebank(page, file_server, gold + drafts)
    previous_text, change_counts = "", Counter()
    steps = rng.sample(STEPS * ROUND_COUNT, len(STEPS) * ROUND_COUNT)
    for step_index, step in enumerate(steps):
        if rng.random() < 0.2:
            press_keys(page, rng.choice(["ArrowUp", "ArrowUp", "ArrowDown", "ArrowDown"]))
        run_step(page, step, rng)
        close_dialogs(page)
        if (text := file_server.path.read_text()) != previous_text:
            assert validator.validate_files([str(file_server.path)]).passed(), (
                step_index,
                step,
                log.getvalue(),
            )
            previous_text = text
            change_counts[step] += 1
    assert change_counts.total() > len(steps) / 3
    assert len(change_counts) > 0.75 * len(set(STEPS))
