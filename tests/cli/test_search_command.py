import json

import pytest
from support.helpers import build_conllu, parse_sentences
from typer.testing import CliRunner

from treewright import InputError
from treewright.cli.application import app

PATTERN = "pattern { e: V -[obj|iobj]-> O }"
MATCHING_SENTENCES = build_conllu(
    "# sent_id = s1",
    "1 Give give VERB _ _ 0 root",
    "2 her she PRON _ Case=Dat 1 iobj",
    "3 =1+1 _ SYM _ _ 1 obj _ SpaceAfter=No",
    "4 . . PUNCT _ _ 1 punct",
    "",
    "1-2 dá-lo",
    "1 dar dar VERB _ _ 0 root",
    "2 o o PRON _ _ 1 obj",
    "3-4 do\x1b",
    "3 de de ADP _ _ 4 case",
    "4 o o PRON _ _ 1 obl",
)


@pytest.fixture(autouse=True)
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = MATCHING_SENTENCES + build_conllu("1 Yes yes INTJ _ _ 0 root")
    (tmp_path / "a.conllu").write_text(text, encoding="utf-8")


def run_search(*arguments, pattern=PATTERN, path="a.conllu", stdin=None):
    return (
        CliRunner().invoke(app, ["search", pattern, path, *arguments], stdin, catch_exceptions=False).stdout
    )


def test_search_default_output_is_each_matching_sentence_once():
    assert run_search() == MATCHING_SENTENCES


def test_search_reads_stdin():
    assert run_search("--total", path="-", stdin=MATCHING_SENTENCES) == "3\n"


def test_search_concordance_marks_words_and_escapes_controls():
    assert [line.split() for line in run_search("--output", "concordance").splitlines()] == [
        ["[Give]", "[her]", "=1+1.", "s1"],
        ["[Give]", "her", "[=1+1].", "s1"],
        ["[dar]", "[o]", "do\\u001B", "a.conllu:7"],
    ]


def test_search_concordance_aligns_and_truncates_context():
    rows = [f"{word_id} {'語' if word_id != 40 else 'x'}" for word_id in range(1, 80)]
    line = run_search(
        "--output", "concordance", pattern="pattern { X [form=x] }", path="-", stdin=build_conllu(*rows)
    )
    assert line == f"…{'語 ' * 9}[x]{' 語' * 14} …   stdin:1\n"


def test_search_csv_is_chosen_by_extension_and_escapes_formulas(tmp_path):
    run_search("-o", "hits.csv", "--limit", "2")
    assert (tmp_path / "hits.csv").read_text(encoding="utf-8").splitlines() == [
        "\ufeffsent_id,V.id,V.form,V.lemma,V.upos,O.id,O.form,O.lemma,O.upos,e.label,text",
        "s1,1,Give,give,VERB,2,her,she,PRON,iobj,Give her =1+1.",
        "s1,1,Give,give,VERB,3,'=1+1,,SYM,obj,Give her =1+1.",
    ]


def test_search_json_has_a_line_for_each_match():
    first, *others = map(json.loads, run_search("--output", "json").splitlines())
    assert len(others) == 2
    assert first["sent_id"] == "s1"
    assert first["labels"] == {"e": "iobj"}
    assert first["nodes"]["O"]["feats"] == {"Case": "Dat"}


def test_search_tree_and_svg_draw_each_matching_sentence_once():
    assert run_search("--output", "tree").count(" root ") == 2
    assert run_search("--output", "svg").count(">root<") == 2


@pytest.mark.parametrize(
    ("options", "expected_lines"),
    [
        ([], ["e.label,O.Case,count", "obj,,2", "iobj,Dat,1"]),
        (
            ["--output", "table"],
            ["e.label  O.Case  count", "obj      _           2", "iobj     Dat         1"],
        ),
        (["--output", "json", "--limit", "1"], ['{"e.label":"obj","O.Case":null,"count":2}']),
    ],
)
def test_search_count_writes_a_frequency_table(options, expected_lines):
    assert run_search("--count", "e.label", "--count", "O.Case", *options).splitlines() == expected_lines


def test_search_reads_the_pattern_from_a_file(tmp_path):
    (tmp_path / "objects.req").write_text(f"% objects\n{PATTERN}", encoding="utf-8-sig")
    assert run_search("--total", pattern="@objects.req") == "3\n"


def test_search_parses_text_and_records_in_input_order(tmp_path):
    (tmp_path / "b.txt").write_text("Hello there.\n")
    (tmp_path / "c.jsonl").write_text('{"id": "r", "text": "Good morning."}\n')
    output = run_search(
        "a.conllu",
        "c.jsonl",
        "--model",
        "fast",
        "--lang",
        "en",
        pattern="pattern { H -[root]-> X }",
        path="b.txt",
    )
    assert [sentence.id for sentence in parse_sentences(output)] == ["b-1", "s1", None, None, "r-1"]


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["-o", "a.conllu"], "is also an input"),
        (["--count", "V.lemma", "--output", "svg"], "--count writes table, csv or json"),
        (["--output", "table"], "needs --count"),
        (["--total", "--count", "V.lemma"], "--total writes one number"),
    ],
)
def test_search_conflicting_options_are_rejected(options, expected_message):
    with pytest.raises(InputError, match=expected_message):
        run_search(*options)


def test_search_count_csv_file_has_byte_order_mark(tmp_path):
    run_search("--count", "V.lemma", "-o", "verbs.csv")
    assert (tmp_path / "verbs.csv").read_bytes() == "\ufeffV.lemma,count\ngive,2\ndar,1\n".encode()


def test_search_keep_field_is_written_to_csv_and_json(tmp_path):
    (tmp_path / "b.jsonl").write_text('{"id": "r", "body": "Yes", "stars": 5, "text": "=A1"}\n')
    options = ["--model", "fast", "--text-field", "body", "--keep-field", "stars", "--keep-field", "text"]
    arguments = {"pattern": "pattern { }", "path": "b.jsonl"}
    output = run_search(*options, "--output", "csv", **arguments)
    assert output == "sent_id,text,stars,meta::text\nr-1,Yes,5,'=A1\n"
    output = run_search(*options, "--output", "json", **arguments)
    assert json.loads(output)["fields"] == {"stars": 5, "text": "=A1"}


def test_search_count_key_triggers_parse_of_tokenized_conllu():
    options = ["--model", "fast", "--count", "X.deprel"]
    output = run_search(*options, pattern="pattern { X [] }", path="-", stdin=build_conllu("1 Yes"))
    assert output == "X.deprel,count\nroot,1\n"
