"""The format that `-o` selects, and the files that it must not replace."""

import gzip
import shutil
from pathlib import Path

import pytest
from support.helpers import build_conllu, invoke_cli

from treewright import InputError
from treewright.model_format.directory import BUNDLED_MODELS_DIRECTORY

pytestmark = pytest.mark.filterwarnings("ignore:.*every HEAD was given")

TREE_CONLLU = build_conllu("# sent_id = s", "1 Owls owl NOUN _ _ 2 nsubj", "2 hunt hunt VERB _ _ 0 root")
DONE_CONLLU = "# status = done\n" + TREE_CONLLU
PINNED_CONLLU = TREE_CONLLU.replace("nsubj\t_\t_", "nsubj\t_\tPinned=Head,Deprel")
PARSE_COMMAND = "parse --model fast --lang en"


@pytest.fixture(autouse=True)
def _create_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("text.txt").write_text("Bats fly.")
    Path("tree.conllu").write_text(TREE_CONLLU)


def run_command(command_line):
    invoke_cli(*command_line.split())


@pytest.mark.parametrize(
    ("command", "name", "expected_prefix"),
    [
        (PARSE_COMMAND, "a.json", '{"id"'),
        (PARSE_COMMAND, "a.SVG", "<"),
        (PARSE_COMMAND, "a.csv", "\ufeffdoc_id,"),
        (PARSE_COMMAND, "a.tex", "% Requires"),
        (PARSE_COMMAND, "a.txt", "# sent_id"),
        (f"{PARSE_COMMAND} --output conllu", "a.csv", "# sent_id"),
        (f"{PARSE_COMMAND} --triples", "a.jsonl", '{"id"'),
        ("enhance --lang en", "a.json", '{"id"'),
        ("chunk --model fast", "a.json", '{"id"'),
        ("hints --model fast --lang en", "a.json", '{"id"'),
        ("hints --model fast --lang en --score", "a.json", "{"),
        ("compare tree.conllu tree.conllu --resamples 99", "a.json", "{"),
    ],
)
def test_output_extension_selects_format(command, name, expected_prefix):
    run_command(f"{command} tree.conllu -o {name}")
    assert Path(name).read_text().startswith(expected_prefix)


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (PARSE_COMMAND, "a.tsv.gz"),
        ("enhance", "a.xlsx"),
        ("project", "a.pdf"),
        ("lexicon", "a.json"),
        ("align tree.conllu", "a.svg"),
        ("compare tree.conllu tree.conllu", "a.html"),
    ],
)
def test_output_unsupported_extension_is_rejected(command, name):
    with pytest.raises(InputError, match="cannot write"):
        run_command(f"{command} tree.conllu -o {name}")
    assert not Path(name).exists()


@pytest.mark.parametrize("name", ["tags.onnx", "manifest.json", "tables.json.gz"])
def test_output_model_file_is_rejected(name):
    shutil.copytree(BUNDLED_MODELS_DIRECTORY / "fast", "model")
    with pytest.raises(InputError, match="is a file of the model"):
        run_command(f"parse --model model text.txt -o model/{name}")
    assert Path("model", name).read_bytes() == (BUNDLED_MODELS_DIRECTORY / "fast" / name).read_bytes()


@pytest.mark.parametrize("treebank", [DONE_CONLLU, PINNED_CONLLU])
@pytest.mark.parametrize(
    "command",
    [
        f"{PARSE_COMMAND} text.txt",
        f"{PARSE_COMMAND} tree.conllu",
        f"{PARSE_COMMAND} tree.conllu --output tree",
        "chunk --model fast text.txt",
        "enhance --lang en tree.conllu",
    ],
)
def test_output_reviewed_treebank_is_replaced_only_with_force(treebank, command):
    (path := Path("work.conllu")).write_text(treebank)
    with pytest.raises(InputError, match=r"would not preserve them in work\.conllu:1: sentence s; .*--force"):
        run_command(f"{command} -o work.conllu")
    assert path.read_text() == treebank
    run_command(f"{command} -o work.conllu --force")
    assert path.read_text() != treebank


@pytest.mark.parametrize("treebank", [DONE_CONLLU, PINNED_CONLLU])
@pytest.mark.parametrize("inputs", ["work.gz", "text.txt copy.conllu"])
def test_output_that_keeps_review_replaces_treebank(treebank, inputs):
    Path("work.gz").write_bytes(gzip.compress(treebank.encode()))
    Path("copy.conllu").write_text(treebank)
    run_command(f"{PARSE_COMMAND} --overwrite {inputs} -o work.gz")
    assert b"\t2:nsubj\t" in gzip.decompress(Path("work.gz").read_bytes())


def test_output_in_place_overwrite_keeps_pinned_deps_and_empty_lemma():
    conllu = TREE_CONLLU.replace("owl\t", "_\t").replace(
        "nsubj\t_\t_", "nsubj\t2:nsubj|2:obj\tPinned=Lemma,Head,Deprel,Deps"
    )
    (path := Path("work.conllu")).write_text(conllu)
    run_command(f"{PARSE_COMMAND} --overwrite work.conllu -o work.conllu")
    assert "\tOwls\t_\t" in path.read_text()
    assert "\t2:nsubj|2:obj\t" in path.read_text()
    Path("copy.conllu").write_text(path.read_text().replace("|2:obj", ""))
    with pytest.raises(InputError, match="would not preserve"):
        run_command("enhance --lang en copy.conllu -o work.conllu")


@pytest.mark.parametrize(
    "content", [DONE_CONLLU.replace("nsubj", "obj").encode(), DONE_CONLLU.encode("utf-16")]
)
def test_output_outdated_copy_or_unreadable_treebank_is_rejected(content):
    Path("work.conllu").write_bytes(content)
    Path("copy.conllu").write_text(DONE_CONLLU)
    with pytest.raises(InputError, match="has done sentences or pinned cells"):
        run_command("enhance --lang en copy.conllu -o work.conllu")
    assert Path("work.conllu").read_bytes() == content


def test_output_in_place_with_other_encoding_is_allowed():
    Path("work.conllu").write_text(DONE_CONLLU, encoding="utf-16")
    run_command("enhance --lang en work.conllu --encoding utf-16 -o work.conllu")
    assert Path("work.conllu").read_text().startswith("# status = done")


def test_output_brackets_escapes_control_characters():
    Path("tree.conllu").write_text(TREE_CONLLU.replace("Owls", "\x1b[2JOwls"))
    run_command("chunk --model fast tree.conllu --output brackets -o out")
    assert Path("out").read_text() == "[NP \\u001B[2JOwls] [VP hunt]\n"


def test_repeated_text_field_is_rejected():
    with pytest.raises(InputError, match="--text-field is given 2 times"):
        run_command("parse text.txt --text-field title --text-field=body")


@pytest.mark.parametrize(
    ("old", "new", "expected_message"),
    [("0\troot", "1\tdep", "form a cycle"), ("2\tnsubj", "0\tnsubj", "both given as the root")],
)
def test_evaluate_system_that_is_not_a_tree_is_rejected(old, new, expected_message):
    Path("system.conllu").write_text(TREE_CONLLU.replace(old, new))
    with pytest.raises(InputError, match=rf"system\.conllu:1: sentence s: .*{expected_message}"):
        run_command("evaluate tree.conllu system.conllu")
