"""The HTML report of `compare`. It is tested here, because this package has the browser."""

from playwright.sync_api import expect
from support.helpers import build_conllu
from typer.testing import CliRunner

from treewright.cli.application import app


def build_sentences(*label_pairs):
    return "".join(
        build_conllu(f"1 s{index} _ X _ _ 0 root", f"2 b _ X _ _ 1 {first}", f"3 c _ X _ _ 1 {second}")
        for index, (first, second) in enumerate(label_pairs)
    )


def test_filter_selects_wholly_correct_sentences_and_is_applied_after_back(browser, tmp_path):
    correct, one_error, two_errors = ("obj", "obl"), ("dep", "obl"), ("dep", "dep")
    texts = {
        "gold": build_sentences(correct, correct, correct),
        "a": build_sentences(correct, one_error, one_error),
        "b": build_sentences(one_error, two_errors, correct),
    }
    paths = [tmp_path / f"{name}.conllu" for name in texts]
    for path, text in zip(paths, texts.values(), strict=True):
        path.write_text(text)
    report_path = tmp_path / "report.html"
    CliRunner().invoke(app, ["compare", *map(str, paths), "--html", str(report_path)], catch_exceptions=False)
    with browser.new_page() as page:
        page.goto(report_path.as_uri())
        expect(page.get_by_label("Right")).to_be_in_viewport()
        headings = page.locator("article:visible h3 bdi")
        for option, expected_texts in (
            ("only A, on some word", ["s0 b c", "s1 b c"]),
            ("B, on the whole sentence", ["s2 b c"]),
            ("A, on the whole sentence", ["s0 b c"]),
        ):
            page.get_by_label("Right").select_option(label=option)
            expect(headings).to_have_text(expected_texts)
            expect(headings.first).to_be_in_viewport()
        page.goto("about:blank")
        page.go_back()
        expect(page.get_by_label("Right")).to_have_value("sentence-a")
        expect(headings).to_have_text(["s0 b c"])
