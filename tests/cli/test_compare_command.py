import json
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from support.helpers import build_conllu
from typer.testing import CliRunner

from treewright.cli.application import app
from treewright.errors import InputError, TreewrightWarning

MARKUP = "<script>{{1}}"
GOLD = build_conllu(f"# sent_id = {MARKUP}", f"1 {MARKUP} _ NOUN _ _ 2 nsubj", "2 брэша _ VERB _ _ 0 root")
MISLABELLED = GOLD.replace("nsubj", "obj")
CYCLIC = GOLD.replace("0\troot", "1\tacl")


@pytest.fixture(autouse=True)
def write_input_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_file("gold.conllu", GOLD * 20)
    write_file("a.conllu", GOLD * 5 + MISLABELLED * 14 + CYCLIC)


def write_file(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8")


def run_compare(*arguments, stdin=None):
    return CliRunner().invoke(app, ["compare", *arguments], input=stdin, catch_exceptions=False).stdout


def read_start_tags(path):
    tags = []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(Path(path).read_text(encoding="utf-8"))
    return tags


def test_compare_json_has_all_metrics_and_las_errors():
    report = json.loads(run_compare("gold.conllu", "a.conllu", "-", "--json", stdin=(GOLD * 20).encode()))
    assert all({"a", "b", "p"} <= metric.keys() for metric in report.values())
    assert report["LAS"]["a"] == 62.5
    assert report["LAS"]["b"] == 100
    assert report["UPOS"]["p"] == 1
    assert report["LAS"]["p"] < 0.01
    errors = report["LAS"]["errors"]
    assert errors["by_kind"]["label only"]["only_b"] == 14
    assert errors["confusions"][0] == {"gold": "nsubj", "system": "obj", "a": 14, "b": 0}
    assert [example["wrong"]["deprel"] for example in errors["examples"]] == ["acl", "obj"]


def test_compare_json_has_stable_keys():
    las = json.loads(run_compare("gold.conllu", "a.conllu", "gold.conllu", "--json"))["LAS"]
    assert list(las) == ["a", "b", "p", "interval", "errors"]
    errors = las["errors"]
    assert list(errors) == ["total", "by_kind", "by_relation", "confusions", "examples"]
    assert list(errors["by_kind"]) == [
        "reversed arc",
        "wrong root",
        "prepositional attachment",
        "other attachment",
        "label only",
        "punctuation",
        "segmentation",
        "no head",
    ]
    for counts in (errors["total"], errors["by_kind"]["label only"], errors["by_relation"]["nsubj"]):
        assert list(counts) == ["words", "errors_a", "errors_b", "only_a", "only_b"]
    assert list(errors["confusions"][0]) == ["gold", "system", "a", "b"]
    example = errors["examples"][0]
    assert list(example) == ["right", "kind", "sent_id", "origin", "text", "gold", "wrong"]
    assert list(example["gold"]) == ["id", "form", "head", "deprel"]


def test_compare_text_has_tables_and_examples():
    text = run_compare("gold.conllu", "gold.conllu", "a.conllu")
    assert re.search(r"(?m)^LAS +100.00 +62.50 +-37.50 +-\S+ to -\S+ +<0.001$", text)
    assert re.search(r"(?m)^label only +0 +14 +14 +0$", text)
    assert f"{MARKUP} (1) is nsubj of брэша (2); B has obj of брэша (2)" in text


def test_compare_multiple_runs_are_paired_in_natural_order():
    for seed, error_count in ((2, 2), (9, 4), (10, 8)):
        write_file(f"a/seed-{seed}.conllu", MISLABELLED * error_count + GOLD * (20 - error_count))
        write_file(f"b-{seed}.conllu", GOLD * 20)
    write_file("a/notes.txt", "not a run")
    las = json.loads(run_compare("gold.conllu", "a", "b-*.conllu", "--json"))["LAS"]
    assert list(las) == ["a", "b", "p", "interval", "runs_a", "runs_b", "t_test", "errors"]
    assert list(las["t_test"]) == ["t", "p"]
    assert las["runs_a"] == [95, 90, 80]
    assert las["t_test"]["t"] == pytest.approx(7**0.5)
    with pytest.warns(TreewrightWarning, match="A has 3 runs and B has 2"):
        assert "t-test" not in run_compare("gold.conllu", "a", "b-?.conllu")


def test_compare_html_highlights_errors_and_escapes_text():
    run_compare("gold.conllu", "a.conllu", "gold.conllu", "--html", "page.html", "--trees", "2")
    tags = read_start_tags("page.html")
    assert [tag for tag, _ in tags].count("script") == 1
    assert [tag for tag, _ in tags].count("svg") == 6
    assert not any({"src", "href"} & attributes.keys() for _, attributes in tags)
    # The last sentence is an example, so it takes priority over earlier sentences that are not.
    highlighted_ids = [attributes["data-marked"] for tag, attributes in tags if tag == "figure"]
    assert highlighted_ids == ["1", "1", "", "2", "2", ""]


def test_compare_identical_systems_html_has_no_trees():
    run_compare("gold.conllu", "a.conllu", "a.conllu", "--html", "page.html", "-o", "report.txt")
    assert "svg" not in dict(read_start_tags("page.html"))
    assert re.search(r"(?m)^LAS .* 1.000$", Path("report.txt").read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("- - a.conllu", "only one of GOLD, A and B"),
        ("gold.conllu a.conllu short.conllu", "but short.conllu ends with"),
        ("empty.conllu a.conllu a.conllu", "gold has no sentences"),
        ("gold.conllu a.conllu notes", "notes: the directory has no .conllu"),
        ("gold.conllu a.conllu a.conllu --html a.conllu", "overwritten; set a different --html"),
        ("gold.conllu a.conllu a.conllu -o gold.conllu", "would be overwritten"),
        ("gold.conllu a.conllu a.conllu --html x -o ./x", "different files"),
    ],
)
def test_compare_invalid_arguments_raise_input_error(arguments, expected_message):
    for name, text in (("short.conllu", GOLD), ("empty.conllu", ""), ("notes/a.txt", "")):
        write_file(name, text)
    with pytest.raises(InputError, match=expected_message):
        run_compare(*arguments.split())


def test_compare_report_escapes_control_characters():
    gold = GOLD.replace(MARKUP, "\x1b[2J")
    write_file("gold.conllu", gold)
    write_file("a.conllu", gold.replace("nsubj", "obj\x1b[2J"))
    report = CliRunner().invoke(app, ["compare", "gold.conllu", "a.conllu", "gold.conllu"], color=True).stdout
    assert "\x1b" not in report
    assert "\\u001B[2J (1) is" in report
