import json

import pytest
from support.helpers import (
    assert_cli_error,
    assert_valid_conllu,
    format_jsonl,
    parse_sentences,
    read_concatenated_shards,
    run_cli,
)

TEXT_BY_ID = {
    7: "  Ann owns a shop.\n\nIt is\u2028old",
    "none": None,
    "x.org/a b": "Gosto do mar",
    "blank": " ",
}
JSONL_WITH_INVALID_RECORDS = format_jsonl({"a": "Dogs bark.", "b": 5, "c": "\ud83d", "d": "Cats purr."})


def test_parse_records_json_output_has_ids_and_offsets():
    result = run_cli("parse", "--output", "json", "--phrases", "--triples", stdin=format_jsonl(TEXT_BY_ID))
    documents = list(map(json.loads, result.stdout.splitlines()))
    assert [(document["id"], len(document["sentences"])) for document in documents] == list(
        zip(TEXT_BY_ID, [2, 0, 1, 0], strict=True)
    )
    for document in documents:
        for phrase in (phrase for sentence in document["sentences"] for phrase in sentence["phrases"]):
            assert TEXT_BY_ID[document["id"]][slice(*phrase["span"])] == phrase["text"]
    (triple,) = documents[0]["sentences"][0]["triples"]
    assert triple | {"subject": "Ann", "object": "a shop", "object_start": 11, "lemma": "own"} == triple


def test_parse_records_conllu_output_derives_ids_from_records(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        format_jsonl({7: "Go on.\n\nNow stop", "none": None, "x.org/a": "Dogs bark"})
    )
    (tmp_path / "b.txt").write_text("Plain text")
    (tmp_path / "c.csv").write_text("text\nFrom a table")
    output_path = tmp_path / "out.conllu"
    assert run_cli("parse", "a.jsonl", "b.txt", "c.csv", "-o", output_path, cwd=tmp_path).stderr == ""
    assert_valid_conllu(output_path)
    assert [
        (sentence.comment("newdoc id"), sentence.id) for sentence in parse_sentences(output_path.read_text())
    ] == [
        ("7", "7-1"),
        (None, "7-2"),
        ("x.org/a", "x.org_a-1"),
        ("b", "b-1"),
        ("c-1", "c-1-1"),
    ]


def test_parse_duplicate_record_ids_are_renamed_only_in_conllu(tmp_path):
    ids = ["a", "a(2)", "a", 1, "1", "x y", "x/y", "b"]
    (tmp_path / "a.jsonl").write_text(
        "".join(format_jsonl({record_id: None}) + format_jsonl({record_id: "Go"}) for record_id in ids)
    )
    (tmp_path / "b.txt").write_text("Go")
    result = run_cli("parse", "a.jsonl", "b.txt", "--output-dir", "out", "--shard-size", 4, cwd=tmp_path)
    stems = ["a", "a(2)", "a(2)(2)", "1", "1(2)", "x_y", "x_y(2)", "b", "b(2)"]
    assert [sentence.id for sentence in parse_sentences(read_concatenated_shards(tmp_path / "out"))] == [
        f"{stem}-1" for stem in stems
    ]
    assert result.stderr.count("\n") == 1
    assert "the id a is repeated" in result.stderr
    lines = run_cli("parse", "a.jsonl", "--output", "json", cwd=tmp_path).stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines[1::2]] == ids


def test_parse_invalid_record_stops_after_earlier_records():
    result = run_cli("parse", "--output", "json", stdin=JSONL_WITH_INVALID_RECORDS)
    assert result.returncode == 1
    assert json.loads(result.stdout)["id"] == "a"
    assert "stdin:2: record b: its text is of type int" in result.stderr


def test_parse_on_error_record_reports_invalid_records():
    result = run_cli("parse", "--output", "json", "--on-error", "record", stdin=JSONL_WITH_INVALID_RECORDS)
    actual = [
        (document["id"], "error" in document, len(document["sentences"]))
        for document in map(json.loads, result.stdout.splitlines())
    ]
    assert actual == [("a", False, 1), ("b", True, 0), ("c", True, 0), ("d", False, 1)]
    assert result.returncode == 0
    assert "record b" in result.stderr
    assert "record c" in result.stderr


@pytest.mark.parametrize("command", ["parse", "chunk"])
def test_record_input_equal_to_output_is_rejected(tmp_path, command):
    path = tmp_path / "a.jsonl"
    path.write_text(JSONL_WITH_INVALID_RECORDS)
    assert_cli_error(run_cli(command, path, "-o", path), "is also an input")
    assert path.read_text() == JSONL_WITH_INVALID_RECORDS


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [
        (["--triples"], "need json or csv"),
        (["--ray", "auto"], "needs --output-dir"),
        (["-o", "a", "--output-dir", "b"], "mutually exclusive"),
    ],
)
def test_parse_incompatible_options_are_rejected(tmp_path, options, expected_message):
    assert_cli_error(run_cli("parse", *options, cwd=tmp_path), expected_message)


def test_parse_messages_escape_control_characters_of_record_id():
    result = run_cli("parse", "--model", "fast", stdin=format_jsonl({"\x1b[2Ja": 5}))
    assert_cli_error(result, "record \\u001B[2Ja:")
