"""Transfer tests that need PyTorch: pretrained encoders, and the workflow of docs/transfer.md."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from support.helpers import BIN_DIRECTORY, assert_valid_conllu, assert_valid_tree, build_tree, parse_sentences
from support.parallel_sentences import EXPECTED_HEADS, get_index_pairs, project_sentences

import treewright
from treewright.cli.application import app

PAGE_PATH = Path(__file__).parents[2] / "docs/transfer.md"
TOY_RECIPE = """
parser.epochs = 1
segmenter.epochs = 1
chunker.epochs = 1
treebank = [{ train = ["trees.conllu"] }]
"""


@pytest.fixture(scope="module")
def encoder_path(tmp_path_factory):
    from support.toy_models import save_toy_encoder

    return str(save_toy_encoder(tmp_path_factory.mktemp("encoder"), "roberta"))


def run_shell_script(script):
    environment = os.environ | {"PATH": f"{BIN_DIRECTORY}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_project_paper_method_uses_pretrained_encoder(encoder_path):
    text = "The farmers painted the boat ."
    (sentence,) = project_sentences([text], [text], lang="en", method="paper", encoder=encoder_path)
    assert sentence.heads == [2, 3, 0, 5, 3, 3]


@pytest.mark.parametrize(
    ("enhance", "expected_deps"), [(None, "3:nsubj"), ("both", "3:obj"), ("rules", "3:obj")]
)
def test_project_paper_method_with_given_tree_projects_entire_graph(encoder_path, enhance, expected_deps):
    template = "The/DET/2/det farmers/NOUN/3/{} painted/VERB/0/root"
    source, target = build_tree(template.format("nsubj")), build_tree(template.format("obj"))
    with pytest.warns(treewright.TreewrightWarning, match="every HEAD was given"):
        (sentence,) = project_sentences(
            [target], [source], lang="en", method="paper", encoder=encoder_path, enhance=enhance
        )
    assert sentence.deprels == ["det", "obj", "root"]
    assert sentence.deps == ["2:det", expected_deps, "0:root"]


def test_align_paper_method_links_across_encoder_windows(encoder_path):
    long_text = " ".join(f"dog{index}" for index in range(40))
    (links,) = treewright.align([long_text], [long_text], method="paper", encoder=encoder_path)
    assert get_index_pairs(links) == [(index, index) for index in range(40)]


def test_documented_workflow_trains_model_from_raw_text(tmp_path, monkeypatch, encoder_path):
    script = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", PAGE_PATH.read_text(encoding="utf-8")))
    has_apertium = shutil.which("apertium") is not None
    if not has_apertium:
        script = script.replace("apertium -u bel-rus", "cat")
    project_script, train_command, parse_script = re.split(r"(?m)^treewright (train .*)", script)
    monkeypatch.chdir(tmp_path)
    run_shell_script(project_script)
    # A toy network is trained for one epoch in this process, which has already imported PyTorch.
    Path("toy.toml").write_text(TOY_RECIPE)
    arguments = train_command.replace("--train trees.conllu", "toy.toml").replace("--from base", "").split()
    app([*arguments, "--encoder", encoder_path], standalone_mode=False)

    assert_valid_conllu(tmp_path / "trees.conllu")
    sentences = list(treewright.read(tmp_path / "trees.conllu"))
    assert sentences[0].heads == EXPECTED_HEADS[0]
    assert ("новый дом" in sentences[0].comment("source_text")) == has_apertium
    pinned_words = [word for sentence in sentences for word in sentence.words if "Pinned" in word.misc]
    assert [(word.head, word.deprel) for word in pinned_words] == [(2, "obl")]
    assert_valid_tree(*parse_sentences(run_shell_script(parse_script)))
