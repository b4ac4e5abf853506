"""`--sentence`, and figures in one file or in one file per sentence."""

import json
from pathlib import Path

import pytest
from support.helpers import build_conllu, format_jsonl, invoke_cli

from treewright import InputError, read
from treewright.filesystem.atomic_write import create_file
from treewright.render.svg import MAX_SVG_SENTENCE_COUNT

pytestmark = pytest.mark.filterwarnings("ignore:.*every HEAD was given")

PARSE_COMMAND = "parse in.conllu --model fast --lang en"


@pytest.fixture(autouse=True)
def _create_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_treebank(["a", "b", "c"])


def write_treebank(sentence_ids):
    rows = ("1 Owls owl NOUN _ _ 2 nsubj", "2 hunt hunt VERB _ _ 0 root")
    text = "".join(build_conllu(f"# sent_id = {sentence_id}", *rows) for sentence_id in sentence_ids)
    Path("in.conllu").write_text("# newdoc id = d\n" + text)


def run_command(command_line, *arguments):
    invoke_cli(*command_line.split(), *arguments)


def list_file_names():
    return sorted(path.name for path in Path("out").iterdir())


def test_sentence_option_selects_in_input_order():
    run_command(f"{PARSE_COMMAND} --sentence c --sentence a -o out.tex")
    lines = Path("out.tex").read_text().splitlines()
    assert [line for line in lines if "sent_id" in line] == ["% sent_id = a", "% sent_id = c"]


def test_sentence_option_keeps_document_id():
    run_command(f"{PARSE_COMMAND} --sentence b -o out.json")
    assert json.loads(Path("out.json").read_text())["id"] == "d"


@pytest.mark.parametrize(
    ("name", "content", "sentence_id"),
    [
        ("in.txt", "Go\n\nStop\n\nWait", "in-2"),
        ("in.jsonl", format_jsonl({"x": "Go", "y": "Wait\n\nStop"}), "y-2"),
        ("in.conllu", build_conllu("1 Go _ X _ _ 0 root", "", "1 Stop _ X _ _ 0 root"), "in-2"),
    ],
)
def test_sentence_option_accepts_generated_id(name, content, sentence_id):
    Path(name).write_text(content)
    run_command(f"parse {name} --model fast --sentence {sentence_id} -o out.conllu")
    assert [sentence.forms for sentence in read("out.conllu")] == [["Stop"]]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        ("--sentence a --sentence 2 -o out.svg", "--sentence is 2, .* the first sentence has the id a"),
        ("--sentence a -o in.conllu", "also an input"),
        ("--sentence a --output-dir out", "cannot be combined with shards"),
        ("--output svg --output-dir in.conllu", "is a file"),
        ("--output csv --phrases --triples", "set phrases or triples"),
        ("--output csv --task tag --triples", "need a tree"),
    ],
)
def test_parse_invalid_options_write_nothing(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        run_command(f"{PARSE_COMMAND} {options}")
    assert [path.name for path in Path().iterdir()] == ["in.conllu"]


@pytest.mark.parametrize("arguments", [PARSE_COMMAND.split(), ["search", "pattern { X [] }", "in.conllu"]])
def test_svg_with_too_many_sentences_is_rejected(arguments):
    write_treebank(range(MAX_SVG_SENTENCE_COUNT + 1))
    with pytest.raises(InputError, match=r"at most 100 sentences; .*--output-dir"):
        invoke_cli(*arguments, "-o", "out.svg")
    assert not Path("out.svg").exists()


def test_output_dir_file_names_are_safe_and_distinct():
    write_treebank(["../x", "a", "A", "a", "я" * 300, "b c%"])
    run_command(f"{PARSE_COMMAND} --output svg --output-dir out")
    assert list_file_names() == ["A(2).svg", "__x.svg", "a(3).svg", "a.svg", "b_c_.svg", "я" * 100 + ".svg"]
    assert Path("out/a.svg").read_text().count(">root<") == 1


def test_output_dir_replaces_figures_but_no_other_file():
    command = f"{PARSE_COMMAND} --output tikz --output-dir out --sentence b"
    run_command(command)
    run_command(command)
    Path("out/b.tex").write_text("My paper")
    with pytest.raises(InputError, match="not a figure from treewright"):
        run_command(command)
    assert Path("out/b.tex").read_text() == "My paper"
    run_command(f"{command} --force")
    assert "deproot" in Path("out/b.tex").read_text()


def test_search_writes_highlighted_figure_per_sentence():
    run_command("search --output tikz --output-dir out --limit 2", "pattern { X [upos=NOUN] }", "in.conllu")
    assert list_file_names() == ["a.tex", "b.tex"]
    assert Path("out/a.tex").read_text().count(r"\textbf{") == 1
    assert r"\textbf{Owls}" in Path("out/a.tex").read_text()


def test_create_file_write_error_leaves_no_partial_file(tmp_path):
    with pytest.raises(TypeError):
        create_file(tmp_path / "a.svg", None)
    assert not (tmp_path / "a.svg").exists()


def test_create_file_existing_file_is_unchanged(tmp_path):
    assert create_file(tmp_path / "a.svg", b"first")
    assert not create_file(tmp_path / "a.svg", b"second")
    assert (tmp_path / "a.svg").read_bytes() == b"first"
