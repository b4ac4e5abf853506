import gzip
import json
import os

import pytest
from support.helpers import assert_cli_error, assert_valid_conllu, build_conllu, parse_sentences, run_cli

TEXT = "Българите обичат морето. Те ходят там всяко лято.\n"
GOLD = build_conllu(
    "# sent_id = kept",
    "# text = Dogs bark",
    "1 Dogs _ X _ _ 0 root 0:root Pinned=Upos",
    "2 bark _ X _ _ 1 dep 1:dep Note=1",
)


def prepend_python_path(directory):
    return os.pathsep.join(filter(None, [str(directory), os.environ.get("PYTHONPATH")]))


def test_parse_runs_without_torch_network_or_locale(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['torch', 'transformers', 'onnx', 'huggingface_hub']))\n"
        "def reject_connection(event, arguments):\n    assert event != 'socket.connect'\n"
        "sys.addaudithook(reject_connection)\n"
    )
    environment = os.environ | {
        "PYTHONPATH": prepend_python_path(tmp_path),
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    result = run_cli("parse", stdin=TEXT, env=environment)
    assert result.returncode == 0
    assert result.stderr == ""
    first, second = parse_sentences(result.stdout)
    assert first.id == "stdin-1"
    assert first.deprels == ["nsubj", "root", "obj", "punct"]
    assert second.id == "stdin-2"
    assert second.text == "Те ходят там всяко лято."
    assert_cli_error(run_cli("train", "--train", "a", "-o", "m", env=environment), 'pip install ".[train]"')


def test_parse_disables_telemetry_before_importing_onnxruntime(tmp_path):
    """An audit hook cannot see native sockets, so this checks the variable that ONNX Runtime reads."""
    (tmp_path / "sitecustomize.py").write_text(
        "import os, sys\n"
        "def print_telemetry_variable(event, arguments):\n"
        "    if event == 'import' and arguments[0] == 'onnxruntime':\n"
        "        print(os.environ.get('ORT_DISABLE_TELEMETRY'), file=sys.stderr)\n"
        "sys.addaudithook(print_telemetry_variable)\n"
    )
    environment = os.environ | {"PYTHONPATH": prepend_python_path(tmp_path)}
    environment.pop("ORT_DISABLE_TELEMETRY", None)
    result = run_cli("parse", "--model", "fast", env=environment)
    assert result.returncode == 0
    assert result.stderr == "1\n"


def test_parse_multiple_files_writes_valid_conllu(tmp_path):
    (tmp_path / "other").mkdir()
    paths = [tmp_path / "my notes.txt", tmp_path / "other/my notes.txt", tmp_path / "море.txt.gz"]
    paths[0].write_bytes("No newline at the end".encode("utf-16"))
    paths[1].write_bytes("It's Ann's".encode("utf-16"))
    paths[2].write_bytes(gzip.compress(TEXT.encode("utf-16")))
    output_path = tmp_path / "out.conllu"
    assert run_cli("parse", *paths, "--encoding", "utf-16", "--confidence", "-o", output_path).stderr == ""
    assert_valid_conllu(output_path)
    parsed = parse_sentences(output_path.read_text(encoding="utf-8"))
    assert [sentence.id for sentence in parsed] == ["my_notes-1", "my_notes(2)-1", "море-1", "море-2"]
    assert all(0 <= float(misc.split("Confidence=")[1]) <= 1 for sentence in parsed for misc in sentence.misc)


@pytest.mark.parametrize(
    ("input_format", "expected"),
    [("lines", ["It 's late . Go .", "and then"]), ("tokens", ["It's late. Go.", "and then"])],
)
def test_parse_line_input_yields_one_sentence_per_line(input_format, expected):
    result = run_cli("parse", "--input", input_format, stdin="It's late. Go.\r\n\r\nand then")
    assert [" ".join(sentence.forms) for sentence in parse_sentences(result.stdout)] == expected


def test_parse_json_output_has_one_line_per_document():
    result = run_cli("parse", "--output", "json", stdin='Gosto do "mar". Sim.')
    (document,) = map(json.loads, result.stdout.splitlines())
    first, _ = document["sentences"]
    assert document["id"] == "stdin"
    assert first["lang"] == "pt"
    assert first["multiword_tokens"][0]["form"] == "do"
    assert first["words"][4] | {"form": "mar", "span": [10, 13], "head": 1, "xpos": None} == first["words"][4]


def test_parse_tree_output_draws_arcs():
    assert "┌─► Dogs  nsubj" in run_cli("parse", "--output", "tree", stdin="Dogs bark").stdout


def test_parse_gold_input_is_unchanged_unless_overwritten():
    result = run_cli("parse", stdin=GOLD)
    assert result.stdout == GOLD
    assert result.stderr.count("every HEAD was given") == 1
    result = run_cli("parse", "--overwrite", stdin=GOLD)
    (parsed,) = parse_sentences(result.stdout)
    assert result.stderr == ""
    assert parsed.id == "kept"
    assert parsed.misc == ["Pinned=Upos", "Note=1"]
    assert parsed.upos[0] == "X"
    assert parsed.lemmas[1] == "bark"
    assert parsed.deps == [f"{word.head}:{word.deprel}" for word in parsed.words]
    assert parsed.upos[1] != "X"


@pytest.mark.parametrize("text", ["", " \n\n"])
def test_parse_empty_input_writes_no_output(text):
    result = run_cli("parse", stdin=text)
    assert result.returncode == 0
    assert result.stdout == ""
    assert result.stderr == ""


@pytest.mark.parametrize(
    ("name", "content", "expected_messages"),
    [
        ("in.conllu", (GOLD * 500 + "1\tbroken\n").encode(), ["in.conllu:2501", "10 tab-separated"]),
        (
            "in.conllu",
            build_conllu("# sent_id = s", "1 a _ _ _ _ 2", "2 b _ _ _ _ 1").encode(),
            ["sentence s", "1→2"],
        ),
        ("in.txt", TEXT.encode("cp1251"), ["in.txt", "--encoding"]),
        ("in.txt", "Plain text.".encode("utf-16-le"), ["in.txt", "--encoding"]),
        ("in.txt.gz", gzip.compress(TEXT.encode())[:-9], ["in.txt.gz", "gzip"]),
        ("missing.txt", None, ["missing.txt", "No such file"]),
    ],
    ids=["malformed row", "cycle", "wrong encoding", "utf-16 without BOM", "truncated gzip", "missing file"],
)
def test_parse_invalid_input_reports_error_without_output_file(tmp_path, name, content, expected_messages):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert_cli_error(run_cli("parse", tmp_path / name, "-o", tmp_path / "out.conllu"), *expected_messages)
    assert {path.name for path in tmp_path.iterdir()} <= {name}


@pytest.mark.parametrize(
    ("option", "value", "expected_message"),
    [
        ("--model", "bsae", "bundled models are: base"),
        ("--lang", "de", "only be, bg"),
        ("--encoding", "x", "unknown encoding"),
    ],
)
def test_parse_invalid_option_value_reports_error(option, value, expected_message):
    assert_cli_error(run_cli("parse", option, value, stdin=TEXT), expected_message)


def test_parse_overwrite_preserves_done_sentence(tmp_path):
    done_conllu = GOLD.replace("= kept", "= done\n# status = done")
    run_cli("parse", "--overwrite", "-o", tmp_path / "out.conllu", stdin=done_conllu + GOLD)
    assert (tmp_path / "out.conllu").read_text().startswith(done_conllu)
    assert_valid_conllu(tmp_path / "out.conllu")


def test_parse_conllu_with_bom_and_encoding_alias_yields_document_per_file(tmp_path):
    (tmp_path / "words").write_text(build_conllu("1 Go"), encoding="utf-8-sig")
    result = run_cli(
        "parse", tmp_path / "words", tmp_path / "words", "--encoding", "UTF8", "--output", "json"
    )
    assert [json.loads(line)["sentences"][0]["text"] for line in result.stdout.splitlines()] == ["Go", "Go"]
