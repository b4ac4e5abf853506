"""The commands that go to the least certain sentence and arc."""

from playwright.sync_api import expect
from support.helpers import format_sentences, generate_random_texts
from support.workbench_page import open_treebank, press_keys

import treewright
from treewright.document.review_status import set_status


def parse_drafts(nlp, texts):
    sentences = nlp.with_options(lang="en")("\n".join(texts), input="lines").sentences
    for sentence in sentences:
        set_status(sentence, "draft")
    return sentences


def test_least_certain_opens_drafts_in_order_of_select(page, file_server, nlp):
    sentences = parse_drafts(nlp, generate_random_texts(12))
    set_status(sentences[-1], "done")
    open_treebank(page, file_server, format_sentences(sentences))
    selections = treewright.select(file_server.path, 5, model=nlp, lang="en")
    for rank, selection in enumerate(selections):
        press_keys(page, "n")
        expect(page.locator("#rows [aria-current=true] .number")).to_have_text(str(selection.index + 1))
        if rank % 2:
            press_keys(page, "d")


def test_least_certain_wraps_around_and_reports_when_all_are_done(page, file_server, nlp):
    open_treebank(page, file_server, format_sentences(parse_drafts(nlp, ["Owls hunt."])))
    press_keys(page, "n", "n")
    expect(page.locator("#notice")).to_be_hidden()
    press_keys(page, "d", "n")
    expect(page.locator("#notice")).to_have_text("There are no more drafts.")


def test_least_confident_arc_follows_confidence_and_skips_confirmed_arcs(page, file_server, nlp):
    (sentence,) = parse_drafts(nlp, ["Time flies like an arrow with hats"])
    first, second, *_ = sorted(sentence.words, key=lambda word: word.confidence)
    open_treebank(page, file_server, format_sentences([sentence]))
    selected_form = page.locator(".word.selected .form")
    press_keys(page, "j")
    expect(selected_form).to_have_text(first.form)
    press_keys(page, "j")
    expect(selected_form).to_have_text(second.form)
    visited_forms = []
    for _ in sentence:
        press_keys(page, "c", "j")
        visited_forms.append(selected_form.text_content())
    assert {second.form, *visited_forms} == set(sentence.forms)
    expect(page.locator("#notice")).to_have_text("This sentence has no unconfirmed arc.")
