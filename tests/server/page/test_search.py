"""The Find box."""

import pytest
from playwright.sync_api import expect
from support.helpers import build_conllu
from support.workbench_page import get_cell, open_treebank, press_keys


def build_done_clause(sentence_id, text):
    """Return a done sentence of a subject, a verb and optionally an object."""
    cells = ["NOUN _ _ 2 nsubj", "VERB _ _ 0 root", "NOUN _ _ 2 obj"]
    rows = [f"{index + 1} {form} {form} {cells[index]}" for index, form in enumerate(text.split())]
    return build_conllu(f"# sent_id = {sentence_id}", f"# text = {text}", "# status = done", *rows)


TREEBANK = "".join(
    [
        build_done_clause("news-107", "Owls sleep"),
        build_done_clause("news-7", "Dogs chase <b>cats"),
        build_done_clause("wikipedia", "Birds sing"),
        build_done_clause("n01002", "O’Neil feeds dogs"),
    ]
)


def submit_query(page, query):
    page.fill("#search-input", query)
    press_keys(page, "Enter")


def test_find_pattern_counts_lists_and_marks_matches(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    submit_query(page, "pattern { V -[obj]-> O }")
    expect(page.locator("#filter-summary")).to_have_text("2 matches in 2 sentences")
    expect(page.locator("#rows .number")).to_have_text(["2", "4"])
    expect(page.locator("#rows mark")).to_have_text(["chase", "<b>cats", "feeds", "dogs"])
    expect(page.locator("#tree-view .match .form")).to_have_text(["chase", "<b>cats"])
    expect(page.locator(".word.selected .form")).to_have_text("chase")

    press_keys(page, "Enter")
    expect(page.locator("#text mark")).to_have_text(["feeds", "dogs"])
    press_keys(page, "Escape", "ArrowDown")
    expect(page.locator("#text")).to_have_text("Dogs chase <b>cats")
    page.click("[data-command=showAll]")
    expect(page.locator("#rows li")).to_have_count(4)
    expect(page.locator("mark, .match")).to_have_count(0)


def test_find_results_follow_edits_and_undo(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    submit_query(page, "pattern { V -[obj]-> O }")
    get_cell(page, "deprel", 3).fill("iobj")
    press_keys(page, "Enter")
    expect(page.locator("#filter-summary")).to_have_text("1 match in 1 sentence")
    press_keys(page, "ArrowDown")
    expect(page.locator("#text")).to_have_text("O’Neil feeds dogs")
    press_keys(page, "Control+z")
    expect(page.locator("#rows .number")).to_have_text(["2", "4"])


def test_find_text_id_suffix_and_row_number(page, file_server):
    open_treebank(page, file_server, TREEBANK)
    for query, expected_text, expected_numbers in [
        ("o'neil", "O’Neil feeds dogs", ["4"]),
        ("7", "Dogs chase <b>cats", ["2"]),
        ("3", "Birds sing", ["3"]),
        ("002", "O’Neil feeds dogs", ["4"]),
        ("news-107", "Owls sleep", ["1"]),
        ("a", "Dogs chase <b>cats", ["2"]),
    ]:
        submit_query(page, query)
        expect(page.locator("#text")).to_have_text(expected_text)
        expect(page.locator("#rows .number")).to_have_text(expected_numbers)


@pytest.mark.parametrize(
    ("query", "summary", "warning"),
    [("pattern { V -[obj]-> }", "search failed", "pattern:1:22"), ("unicorn", "No matches", "")],
)
def test_find_without_results_keeps_open_sentence(page, file_server, query, summary, warning):
    open_treebank(page, file_server, TREEBANK)
    submit_query(page, query)
    expect(page.locator("#filter-summary")).to_have_text(summary)
    expect(page.locator("#filter-warning")).to_contain_text(warning)
    expect(page.locator("#text")).to_have_text("Owls sleep")


def test_find_large_treebank_is_searched_in_batches_and_rendered_partly(page, file_server):
    open_treebank(page, file_server, TREEBANK * 5000)
    request_sizes = []
    page.on("request", lambda request: request_sizes.append(len(request.post_data or "")))
    submit_query(page, "pattern { V -[obj]-> O }")
    expect(page.locator("#filter-summary")).to_have_text(
        "10,000 matches in 10,000 sentences", timeout=180_000
    )
    assert max(request_sizes) < len(TREEBANK) * 5000 / 10
    assert page.locator("#rows li").count() < 50
    press_keys(page, "Shift+Enter")
    expect(page.locator("#rows [aria-current=true] .number")).to_have_text("20000")
