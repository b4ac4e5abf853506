"""The findings of `check`, in the open sentence and in the list."""

from playwright.sync_api import expect
from support.helpers import build_conllu
from support.workbench_page import get_cell, open_treebank, press_keys

import treewright


def build_done_sentence(noun, *, determiner_head=2, deprel="nsubj", feats="_"):
    return build_conllu(
        "# status = done",
        f"1 The the DET _ _ {determiner_head} det",
        f"2 {noun} {noun} NOUN _ {feats} 3 {deprel}",
        "3 bark bark VERB _ _ 0 root",
    )


TREEBANK = (
    build_done_sentence("dogs")
    + build_done_sentence("foxes", determiner_head=3)
    + build_done_sentence("seals", deprel="nsubjj")
)


def test_done_sentence_shows_its_findings_until_it_is_corrected(page, file_server):
    open_treebank(page, file_server, build_done_sentence("seals", deprel="nsubjj"))
    tree_rect = page.locator("#tree-view").bounding_box()
    finding = page.locator("#findings li")
    expect(finding).to_contain_text("DEPREL nsubjj is not a universal relation or its subtype → DEPREL nsubj")
    expect(page.locator(".flagged .form")).to_have_text("seals")
    assert page.locator("#tree-view").bounding_box() == tree_rect
    finding.click()
    expect(page.locator(".word.selected .form")).to_have_text("seals")
    get_cell(page, "deprel", 2).fill("nsubj")
    press_keys(page, "Enter")
    expect(page.locator("#findings")).to_have_attribute("aria-busy", "false")
    expect(finding).to_have_count(0)


def test_findings_of_open_sentence_do_not_cover_its_row(page, file_server):
    open_treebank(page, file_server, build_done_sentence("dogs") * 30 + TREEBANK)
    press_keys(page, "/", "3", "0", "Enter")
    page.click("[data-command=showAll]")
    press_keys(page, "ArrowDown", "ArrowDown", "ArrowDown")
    expect(page.locator("#findings")).to_contain_text("nsubjj")
    expect(page.locator("#rows [aria-current=true]")).to_be_in_viewport(ratio=0.9)


def test_open_sentence_feature_is_an_error_only_if_rare_in_treebank(page, file_server):
    treebank = build_done_sentence("cats", feats="Flavor=Swee")
    open_treebank(page, file_server, treebank + build_done_sentence("dogs", feats="Flavor=Sweet") * 6)
    expect(page.locator("#findings li:has(.error)")).to_contain_text("Flavor=Swee is not")
    press_keys(page, "ArrowDown")
    expect(page.locator("#findings")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#findings .error")).to_have_count(0)


def test_check_list_equals_check_and_opens_each_finding(page, file_server, nlp):
    open_treebank(page, file_server, TREEBANK)
    expected = treewright.check(file_server.path, model=nlp, lang="en")
    press_keys(page, "v")
    expect(page.locator("#filter-summary")).not_to_contain_text("checking")
    expect(page.locator("#filter-summary")).to_contain_text("1 error, ")
    expect(page.locator("#rows .text")).to_contain_text([finding.reason for finding in expected])
    expect(page.locator("#rows li")).to_have_count(len(expected))
    page.locator("#rows li").first.click()
    expect(page.locator(".word.selected .form")).to_have_text("seals")
    press_keys(page, "ArrowDown")
    expect(page.locator("#text")).to_have_text("The foxes bark")
    expect(page.locator("#findings")).to_contain_text("HEAD 2")


def test_check_list_of_several_batches_points_to_right_sentence(page, file_server):
    treebank = build_conllu("# status = done", "1 Yes yes INTJ _ _ 0 root") * 450 + TREEBANK
    open_treebank(page, file_server, treebank)
    press_keys(page, "v")
    expect(page.locator("#rows li:has(.error) .number")).to_have_text("453")


def test_check_list_drops_corrected_finding_and_continues_with_next(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    press_keys(page, "v")
    expect(page.locator("#filter-summary")).not_to_contain_text("checking")
    press_keys(page, "ArrowDown", "l")
    page.keyboard.type("nsubj\n")
    expect(page.locator("#filter-summary")).to_contain_text("0 errors")
    expect(page.locator("#filter-summary")).not_to_contain_text("not checked")
    press_keys(page, "ArrowDown")
    expect(page.locator("#text")).to_have_text("The foxes bark")


def test_check_list_keeps_finding_of_sentence_that_is_marked_done(page, file_server):
    treebank = build_done_sentence("seals", deprel="nsubjj") + build_done_sentence("dogs")
    open_treebank(page, file_server, treebank.replace("done", "draft"))
    press_keys(page, "v")
    expect(page.locator("#filter-summary")).not_to_contain_text("checking")
    press_keys(page, "d")
    expect(page.locator("#text")).to_have_text("The dogs bark")
    expect(page.locator("#rows li:has(.error)")).to_contain_text("nsubjj")


def test_interrupted_check_runs_again_after_restart(page, file_server):
    open_treebank(page, file_server, TREEBANK * 7)
    file_server.stop()
    press_keys(page, "v")
    expect(page.locator("#filter-summary")).to_have_text("21 sentences not checked")
    file_server.start()
    expect(page.locator("#filter-warning")).not_to_contain_text("not responding")
    expect(page.locator("#rows")).to_contain_text("seals")


def test_check_does_not_block_editing_and_is_aborted_with_its_list(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    held_routes = []
    page.route("**/workbench/check", lambda route: held_routes.append(route))
    press_keys(page, "v", "ArrowRight")
    expect(page.locator(".word.selected .form")).to_have_text("dogs")
    with page.expect_event("requestfailed"):
        page.click("[data-command=showAll]")
    expect(page.locator("#rows li")).to_have_count(3)
    expect(page.locator("#notice")).to_be_hidden()
    for route in held_routes:
        route.abort()
