"""Reading records from CSV and JSON Lines."""

import gzip
import json

import pytest

from treewright import InputError, Record, read_records

EXPECTED_RECORDS = [
    Record("a1", 'She said "go", and left.'),
    Record("a2", ""),
    Record("a3", "Um; dois.\nTrês."),
]
CSV_TEXT = 'id,text\na1,"She said ""go"", and left."\na2,\na3,"Um; dois.\nTrês."\n'
JSONL_TEXT = "".join(
    json.dumps({"id": record.id, "text": record.text or None}) + "\n" for record in EXPECTED_RECORDS
)


@pytest.fixture
def write_and_read_records(tmp_path):
    """Provide a function that writes `content` to a file and returns its records."""

    def write_and_read_file(name, content, **options):
        file_bytes = content.encode(options.get("encoding", "utf-8"))
        (tmp_path / name).write_bytes(
            gzip.compress(file_bytes) if name.lower().endswith(".gz") else file_bytes
        )
        return list(read_records(tmp_path / name, **options))

    return write_and_read_file


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", CSV_TEXT, {}),
        ("a.csv.gz", "\ufeff" + CSV_TEXT.rstrip(), {}),
        ("a.csv", CSV_TEXT, {"encoding": "utf-16"}),
        ("a.csv", 'sep=;\r\nid;text\r\na1;"She said ""go"", and left."\r\na2;\r\na3;"Um; dois.\nTrês."', {}),
        ("a.csv", "Reviews,\n,\n" + CSV_TEXT.replace("id,text", "ID, Text ") + ",\n\n", {}),
        ("a.csv", CSV_TEXT.replace("a2,", "\ufeffid,text\na2,"), {}),
        ("a.tsv", 'id\ttext\na1\tShe said "go", and left.\na2\t\na3\t"Um; dois.\nTrês."\n', {}),
        ("a.txt", CSV_TEXT.replace("id,text", "key,body"), {"text_field": "body", "id_field": "key"}),
        ("a.csv", CSV_TEXT.replace(",text", ", text").replace(',"', ', "'), {}),
        ("a.jsonl", JSONL_TEXT, {}),
        ("A.CSV.GZ", CSV_TEXT, {}),
        ("a.csv", CSV_TEXT.replace(",text", ",міи\u0306"), {"text_field": "мій"}),
        ("a.jsonl", JSONL_TEXT.replace('"text"', '"cafe\u0301"'), {"text_field": "café"}),
        ("a.txt", "\ufeff\r\n" + JSONL_TEXT.replace("\n", " \r\n\r\n\ufeff").replace("null", "NaN"), {}),
        ("a.json", JSONL_TEXT.replace('"text"', '"a": {"b"').replace("}", "}}"), {"text_field": "a.b"}),
    ],
)
def test_read_records_file_variants_yield_same_records(write_and_read_records, name, content, options):
    assert write_and_read_records(name, content, **options) == EXPECTED_RECORDS


def test_read_records_unbalanced_quote_in_tsv_raises(write_and_read_records):
    with pytest.raises(InputError, match=r"a\.tsv:2: a quote opens a cell that would include"):
        write_and_read_records(
            "a.tsv",
            'id\ttext\n1\t"I loved it\n2\tIt was bad.\n3\tMy screen is 15"\n',
            on_error="record",
        )


def test_read_records_missing_id_is_generated(write_and_read_records):
    assert write_and_read_records("my notes.csv", 'text\nOne\n""\n') == [
        Record("my_notes-1", "One"),
        Record("my_notes-2", ""),
    ]


def test_read_records_numeric_id_keeps_its_type(write_and_read_records):
    records = write_and_read_records("a.jsonl", '{"text": "A", "id": 0}\n{"text": "B"}')
    assert [record.id for record in records] == [0, "a-2"]


def test_read_records_long_cell_is_complete(write_and_read_records):
    assert write_and_read_records("a.csv", "text\n" + "word " * 50_000)[0].text == "word " * 50_000


def test_read_records_unquoted_tsv_keeps_quotes(write_and_read_records):
    assert write_and_read_records("a.tsv", 'id\ttext\n1\t"Go," she said.\n') == [
        Record("1", '"Go," she said.')
    ]


@pytest.mark.parametrize(("name", "content"), [("a.csv", "\n"), ("a.csv", "id,text\n"), ("a.txt", "")])
def test_read_records_empty_file_yields_nothing(write_and_read_records, name, content):
    assert write_and_read_records(name, content) == []


@pytest.mark.parametrize(
    ("name", "invalid_line", "expected_id", "expected_message"),
    [
        ("a.jsonl", '{"id": "x", "text": 7}', "x", "a.jsonl:2: record x: its text is of type int"),
        ("a.jsonl", r'{"id": "x", "text": "a\ud83d"}', "x", "record x: its text has an unpaired surrogate"),
        ("a.jsonl", '{"id": "x", "body": ""}', "x", "no field 'text'; available fields: 'id', 'body'"),
        ("a.jsonl", '{"id": "x", "text": "cut', "a-2", "a.jsonl:2: record a-2: not JSON"),
        ("a.jsonl", '"Just text"', "a-2", "is not a JSON object"),
        ("a.jsonl", '{"id": [1], "text": ""}', "a-2", "its id is"),
        ("a.csv", "x,Yes, please", "x", "a.csv:3: record x: the row has 3 cells, but the header has 2"),
        ("a.csv", 'x,"Yes" please', "x", "quoted cell is not closed"),
    ],
)
def test_read_records_invalid_record_is_reported_in_isolation(
    write_and_read_records, name, invalid_line, expected_id, expected_message
):
    valid_line = '{"id": "g", "text": "Good"}\n' if name == "a.jsonl" else "g,Good\n"
    header = "id,text\n" if name == "a.csv" else ""
    content = f"{header}{valid_line}{invalid_line}\n{valid_line}"
    with pytest.raises(InputError, match=expected_message):
        write_and_read_records(name, content)
    previous_record, record, next_record = write_and_read_records(name, content, on_error="record")
    assert previous_record == Record("g", "Good")
    assert next_record == Record("g", "Good")
    assert record.id == expected_id
    assert record.text == ""
    assert expected_message in record.error


@pytest.mark.parametrize(
    ("name", "content", "options", "expected_message"),
    [
        (
            "a.csv",
            "key;body\n1;text\n",
            {},
            "no field 'text'; available fields: 'key', 'body'; .*--text-field",
        ),
        (
            "a.csv",
            CSV_TEXT,
            {"id_field": "key"},
            "no field 'key'; available fields: 'id', 'text'; .*--id-field",
        ),
        ("a.csv", "text,text\nA,B\n", {}, "two columns are named 'text'"),
        ("a.csv", 'id,text\n1,"Open\n2,Lost\n', {}, "a.csv:2: a quoted cell is not closed"),
        ("a.txt", '[{"text": "A"}]', {}, r"jq -c '.\[\]'"),
        ("a.json", '{\n  "text": "A"\n}', {}, "one object on each line"),
        ("a.txt", "Plain text.", {}, "no JSONL or CSV file extension"),
        ("a.txt", "Plain text.", {"input": "text", "text_field": "body"}, "are for JSONL and CSV"),
    ],
)
def test_read_records_invalid_file_raises_despite_on_error_record(
    write_and_read_records, name, content, options, expected_message
):
    with pytest.raises(InputError, match=expected_message):
        write_and_read_records(name, content, on_error="record", **options)
