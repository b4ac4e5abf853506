import codecs
import gzip

import pandas as pd
import pytest
from support.helpers import invoke_cli

PARSE_OPTIONS = ("--model", "fast", "--task", "tokenize", "--output", "csv")


@pytest.fixture(autouse=True)
def input_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("кот спит\n", encoding="utf-8")


@pytest.mark.parametrize("name", ["out.csv", "OUT.CSV"])
def test_parse_csv_file_has_byte_order_mark_that_pandas_skips(tmp_path, name):
    invoke_cli("parse", "a.txt", *PARSE_OPTIONS, "-o", name)
    assert (tmp_path / name).read_bytes().startswith(codecs.BOM_UTF8 + b"doc_id,")
    assert pd.read_csv(name)[["doc_id", "form"]].values.tolist() == [["a", "кот"], ["a", "спит"]]


def test_parse_csv_stdout_and_gzip_have_no_byte_order_mark(tmp_path, capsys):
    invoke_cli("parse", "a.txt", *PARSE_OPTIONS)
    assert capsys.readouterr().out.startswith("doc_id,")
    invoke_cli("parse", "a.txt", *PARSE_OPTIONS, "-o", "out.csv.gz")
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).startswith(b"doc_id,")
