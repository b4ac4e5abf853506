"""`write` selects the format like `-o`."""

import io
import json

import pytest
from support.helpers import build_tree, invoke_cli

from treewright import Document, InputError, read, write


@pytest.fixture
def sentence():
    return build_tree("We/PRON/2/nsubj left/VERB/0/root")


@pytest.mark.parametrize("suffix", [".conllu", ".txt", ".json", ".JSONL.gz", ".csv", ".svg", ".tex", ".tree"])
def test_write_suffix_selects_the_format_of_the_command(tmp_path, sentence, suffix):
    source, command_path, python_path = (tmp_path / name for name in ["a.conllu", f"b{suffix}", f"c{suffix}"])
    sentence.comments.append("# sent_id = a")
    write(sentence, source)
    invoke_cli("enhance", source, "--lang", "en", "-o", source)
    invoke_cli("enhance", source, "--lang", "en", "-o", command_path)
    write(read(source), python_path)
    assert python_path.read_bytes() == command_path.read_bytes()


def test_write_unsupported_suffix_needs_output(tmp_path, sentence):
    path = tmp_path / "a.tsv"
    with pytest.raises(InputError, match=r"cannot write \.tsv files"):
        write(sentence, path)
    assert not path.exists()
    write(sentence, path, output="conllu")
    assert next(read(path)).forms == ["We", "left"]


def test_write_document_keeps_its_id_and_fields(sentence):
    document = Document("We left", [sentence], "d1", None, {"topic": "travel"})
    json_stream, csv_stream = io.StringIO(), io.BytesIO()
    write(document, json_stream, output="json")
    write(document, csv_stream, output="csv")
    assert json.loads(json_stream.getvalue())["id"] == "d1"
    assert csv_stream.getvalue().count(b"travel") == 2
