"""Errors for corrupt and misspelled models, and the telemetry environment variable."""

import os
import shutil
import subprocess
import sys
import textwrap

import pytest
from support.helpers import assert_cli_error, run_cli

from treewright import InputError, ModelError, load
from treewright.model_format.directory import find_model_directory


@pytest.mark.parametrize(
    ("name", "corrupt_content", "expected_message"),
    [
        ("upper.onnx", lambda content: content[:1000], "upper.onnx: corrupt"),
        ("tables.json.gz", None, "tables.json.gz: the file is missing"),
        ("manifest.json", lambda content: content[:100], "manifest.json: corrupt"),
        (
            "manifest.json",
            lambda content: content.replace(b'"ADJ",', b""),
            "labels or dimensions do not match",
        ),
        (
            "manifest.json",
            lambda content: content.replace(b'version": ', b'version": 9'),
            "upgrade treewright",
        ),
    ],
)
def test_load_corrupt_model_raises_single_line_error(
    model, tmp_path, name, corrupt_content, expected_message
):
    path = shutil.copytree(find_model_directory(model), tmp_path / "model") / name
    if corrupt_content:
        path.write_bytes(corrupt_content(path.read_bytes()))
    else:
        path.unlink()
    with pytest.raises(ModelError, match=rf"\A.*{expected_message}.*\Z"):
        load(path.parent)
    if name == "upper.onnx":
        assert_cli_error(run_cli("parse", "--model", path.parent, stdin="Go"), expected_message)
        assert_cli_error(run_cli("serve", "--model", path.parent, "--port", 0), expected_message)


def test_load_misspelled_model_error_lists_valid_names(client, model):
    client.model = model + "x"
    with pytest.raises((ModelError, InputError), match=rf"{model}x.*\b{model}\b"):
        client.parse_text("Go", "conllu")


def test_load_disables_telemetry_before_importing_onnxruntime():
    script = textwrap.dedent("""
        import os, sys

        def print_telemetry_variable(event, arguments):
            if event == "import" and arguments[0] == "onnxruntime":
                print(os.environ.get("ORT_DISABLE_TELEMETRY"))

        sys.addaudithook(print_telemetry_variable)
        import treewright
        treewright.load("fast")
    """)
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    result = subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    )
    assert result.stdout == "1\n"
