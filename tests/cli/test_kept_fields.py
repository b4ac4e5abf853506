"""`--keep-field` in each output format, in shards and in Python."""

import csv
import json
import pickle
from pathlib import Path

import pytest
from support.helpers import invoke_cli

from treewright import InputError, Record, TreewrightWarning, read, read_records

RECORDS = [
    {"id": "a", "text": "Owls hunt.\n\nBats fly.", "stars": 5, "status": "done", "user": {"name": "A\nB"}},
    {"id": "b", "text": "Go", "status": None},
]
KEEP_OPTIONS = "--keep-field stars --keep-field status --keep-field user.name"


@pytest.fixture(autouse=True)
def _create_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_records(RECORDS)


def write_records(records):
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))


def run_parse(options):
    invoke_cli(*f"parse in.jsonl --model fast --task tokenize {options}".split())


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_keep_field_json_preserves_values():
    run_parse(f"{KEEP_OPTIONS} -o out.jsonl")
    assert [json.loads(line)["fields"] for line in Path("out.jsonl").read_text().splitlines()] == [
        {"stars": 5, "status": "done", "user.name": "A\nB"},
        {"stars": None, "status": None, "user.name": None},
    ]


def test_keep_field_csv_repeats_values_in_every_row():
    run_parse(f"{KEEP_OPTIONS} -o out.csv")
    values = [(row["doc_id"], row["stars"], row["user.name"]) for row in read_csv("out.csv")]
    assert values == [("a", "5", "A\nB")] * 6 + [("b", "", "")]


def test_keep_field_comments_are_single_lines_and_do_not_set_status():
    run_parse(f"{KEEP_OPTIONS} -o out.conllu")
    first, second, third = read("out.conllu")
    assert (
        first.comments[-3:]
        == second.comments[-3:]
        == ["# stars = 5", "# meta::status = done", "# user.name = A B"]
    )
    assert third.comments[-1] == "# text = Go"


def test_keep_field_is_search_key(capsys):
    options = "in.jsonl --model fast --keep-field stars --count meta.stars"
    invoke_cli("search", "pattern { X [] }", *options.split())
    assert capsys.readouterr().out == "meta.stars,count\n5,6\n,1\n"


def test_keep_field_shards_have_header_and_detect_changes():
    options = "--output csv --output-dir out --shard-size 1"
    run_parse(f"{options} --keep-field stars")
    assert [read_csv(path)[0]["stars"] for path in sorted(Path("out").glob("part-*.csv"))] == ["5", ""]
    with pytest.raises(InputError, match=r"keep_fields was \['stars'\] and is None"):
        run_parse(options)
    write_records([RECORDS[0] | {"stars": 1}, RECORDS[1]])
    with pytest.raises(InputError, match="different input"):
        run_parse(f"{options} --keep-field stars")


def test_shard_settings_omit_unset_keep_field():
    run_parse("--output-dir out")
    assert "keep_fields" not in json.loads(Path("out/_settings.json").read_text())


def test_read_records_field_missing_everywhere_warns():
    with pytest.warns(TreewrightWarning, match="no record has the field 'starz'"):
        list(read_records("in.jsonl", keep_fields="starz"))


@pytest.mark.parametrize("value", ["\ud800", {"\ud800": 1}, json.loads("[" * 101 + "]" * 101)])
def test_read_records_unwritable_field_is_invalid_record(value):
    write_records([{"text": "Go", "x": value}])
    (record,) = read_records("in.jsonl", keep_fields=["x"], on_error="record")
    assert "in.jsonl:1: record in-1: its field 'x'" in record.error
    assert record.fields == {"x": None}


def test_read_records_csv_keeps_cells_and_rejects_unknown_column():
    Path("in.csv").write_text("text;Stars\nGo;5\nStop\n")
    assert [record.fields["stars"] for record in read_records("in.csv", keep_fields="stars")] == ["5", None]
    with pytest.raises(InputError, match=r"no field 'x'; available fields: 'text', 'Stars'; set keep_fields"):
        list(read_records("in.csv", keep_fields="x"))


def test_record_with_fields_unpacks_to_three_values_and_copies_keep_fields():
    record = pickle.loads(pickle.dumps(Record("a", "Go", fields={"x": 1})))._replace(id="b")
    assert tuple(record) == ("b", "Go", None)
    assert record.fields == {"x": 1}
