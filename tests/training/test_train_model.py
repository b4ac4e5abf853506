"""Complete training runs that share one trained toy model: train, export, load and parse."""

import re
import shutil
import subprocess
import sys
import time

import pytest
import torch
from safetensors.torch import load_file
from support.helpers import (
    assert_valid_conllu,
    build_conllu,
    format_sentences,
    parse_sentences,
    run_cli,
)
from support.toy_models import build_toy_treebank, save_toy_encoder, write_toy_recipe

import treewright
from treewright import InputError
from treewright.document.extraction.chunk_tags import replace_chunk_tags
from treewright.formats.plain_text import reconstruct_raw_text
from treewright.progress import install_stderr_handler
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import open_stage_functions
from treewright.scoring.metrics import evaluate
from treewright.server.workbench.edit_types import Edit, EditAction
from treewright.server.workbench.editor import Editor
from treewright.server.workbench.status_edits import assign_initial_status
from treewright.training import distillation
from treewright.training.datasets.corpus import read_treebanks
from treewright.training.initialization import initialize_from_encoder
from treewright.training.networks.devices import create_torch_stage_functions
from treewright.training.recipe import RawText
from treewright.training.recipe_loader import build_recipe
from treewright.training.train_model import train_model

TEST_TREEBANK = build_toy_treebank(20, seed=9)
GAPPED_SENTENCE = build_conllu(
    "1 The the DET _ _ 2 det",
    "2 dogs dog NOUN _ _ 3 nsubj",
    "3 watched watch VERB _ _ 0 root",
    "4 birds bird NOUN _ _ 3 obj",
    "5 cats cat NOUN _ _ 3 conj",
    "6 boats boat NOUN _ _ 5 orphan",
)


@pytest.fixture(scope="module")
def encoder_directory(tmp_path_factory):
    return save_toy_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def toy_model(tmp_path_factory, encoder_directory):
    """The directory of a trained model. Its parent directory has recipe.toml and toy.conllu."""
    directory = tmp_path_factory.mktemp("run")
    header = f'name = "toy"\nencoder = "{encoder_directory.as_posix()}"\n'
    header += "[network]\npiece_layers = 1\nfeedforward_width = 48"
    header += "\n[segmenter_teacher]\nlayers = 2\nepochs = 12\nbatch_size = 300\nevaluations = 1"
    header += "\nlearning_rate = 5e-3\nencoder_learning_rate = 3e-3"
    recipe_path = write_toy_recipe(directory, build_toy_treebank(100), header)
    result = run_cli("train", recipe_path, "-o", directory / "model", "--device", "cpu")
    assert result.returncode == 0, result.stderr
    return directory / "model"


def test_trained_model_parses_unseen_raw_text(toy_model, tmp_path):
    gold = parse_sentences(TEST_TREEBANK)
    document = treewright.load(toy_model)(reconstruct_raw_text(gold))
    scores = evaluate(gold, document)
    assert {metric: score.f1 for metric, score in scores.items() if score.gold_count and score.f1 < 99} == {}
    treewright.write(document, tmp_path / "out.conllu")
    assert_valid_conllu(tmp_path / "out.conllu")


def test_label_with_teacher_segments_with_segmenter_teacher(toy_model, tmp_path, monkeypatch):
    def open_without_segmenter(model_directory):
        return open_stage_functions(model_directory) | {"segmenter": None}

    monkeypatch.setattr(distillation, "open_stage_functions", open_without_segmenter)
    gold = parse_sentences(TEST_TREEBANK)
    (tmp_path / "raw.txt").write_text(reconstruct_raw_text(gold))
    raw_text = RawText(lang="und", files=[str(tmp_path / "raw.txt")])
    (corpus,) = distillation.label_with_teacher(toy_model, raw_text, tmp_path, torch.device("cpu"), "utf-8")
    assert [sentence.forms for sentence in corpus.sentences] == [sentence.forms for sentence in gold]


def test_trained_model_chunks_without_parsing(toy_model):
    (sentence,) = treewright.load(toy_model, task="chunk")("The cats painted the boat inna garden.")
    assert [chunk.text for chunk in sentence.chunks] == ["The cats", "painted", "the boat", "in", "a garden"]
    assert set(sentence.heads) == {None}


def test_train_writes_model_card_and_leaves_no_checkpoints_or_local_paths(toy_model, encoder_directory):
    assert re.search(r"\| toy \(held out\) \|.* 100\.00 \|", (toy_model / "README.md").read_text())
    assert sorted(path.name for path in toy_model.parent.iterdir()) == ["model", "recipe.toml", "toy.conllu"]
    for path in toy_model.iterdir():
        assert str(encoder_directory).encode() not in path.read_bytes()
        assert b"site-packages" not in path.read_bytes()


def test_train_after_kill_resumes_to_identical_files(toy_model, tmp_path):
    arguments = ["train", toy_model.parent / "recipe.toml", "-o", tmp_path / "model", "--device", "cpu"]
    with subprocess.Popen(
        [sys.executable, "-m", "treewright", *arguments], stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not any(tmp_path.glob("*/*/parser-latest.safetensors")):
            time.sleep(0.01)
        process.kill()
    assert not (tmp_path / "model").exists()
    result = run_cli(*arguments)
    step, step_count = map(int, re.search(r"parser: resuming at step (\d+) of (\d+)", result.stderr).groups())
    assert step < step_count
    for path in toy_model.iterdir():
        assert (tmp_path / "model" / path.name).read_bytes() == path.read_bytes(), path.name


def test_train_write_failure_reports_error_and_keeps_previous_model(toy_model, tmp_path):
    resource = pytest.importorskip("resource")
    directory = shutil.copytree(toy_model, tmp_path / "model")
    treebank_path = toy_model.parent / "toy.conllu"
    result = run_cli(
        *("train", "--train", treebank_path, "--dev", treebank_path),
        *("--from", directory, "--epochs", 1, "-o", directory),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert result.returncode == 1
    assert "holding out" not in result.stderr  # because of --dev
    assert re.fullmatch(r"treewright: error: .*File too large.*", result.stderr.splitlines()[-1])
    assert all((directory / path.name).read_bytes() == path.read_bytes() for path in toy_model.iterdir())


def test_train_model_auxiliary_task_without_data_raises_before_training(toy_model, tmp_path):
    recipe = build_recipe(toy_model.parent / "recipe.toml", {"graph": {"deps": "gold"}})
    with pytest.raises(InputError, match="graph: the training files have no annotation"):
        train_model(recipe, tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_fine_tuning_with_partial_trees_and_teacher_learns_new_label(toy_model, tmp_path):
    partial_trees = re.sub(r"\t2\tdet\t", "\t_\t_\t", build_toy_treebank(60, object_label="obj:new"))
    (tmp_path / "raw.txt").write_text(reconstruct_raw_text(parse_sentences(build_toy_treebank(3, seed=5))))
    header = f'from = "{toy_model.as_posix()}"\nteacher = "{toy_model.as_posix()}"'
    recipe_path = write_toy_recipe(
        tmp_path, partial_trees, header, '[[raw]]\nlang = "und"\nfiles = ["raw.txt"]'
    )
    (tmp_path / "model").mkdir()
    train_model(build_recipe(recipe_path, {}), tmp_path / "model")
    (sentence,) = treewright.load(tmp_path / "model")("The cats painted the boat.")
    assert sentence.deprels == ["det", "nsubj", "root", "det", "obj:new", "punct"]
    assert re.search(r"\| raw \| und \|.* model-labelled", (tmp_path / "model/README.md").read_text())
    assert "| toy (held out) | parent |" in (tmp_path / "model/README.md").read_text()


def test_fine_tuning_on_workbench_file_uses_only_reviewed_cells(toy_model, tmp_path, capfd):
    """Correct, train --from, parse --overwrite, correct again. Only unreviewed drafts have `obj:draft`."""
    install_stderr_handler()
    editor = Editor(treewright.load(toy_model, enhance="none"), Enhancer())
    treebank = [
        assign_initial_status(sentence, is_human_annotated=False)
        for sentence in parse_sentences(build_toy_treebank(60, object_label="obj:draft"))
    ]
    for index in range(45):
        (treebank[index],) = editor.apply_edit(
            Edit(EditAction.deprel, 5, "obj:new"), [treebank[index]]
        ).sentences
    for index in range(40):
        (treebank[index],) = editor.apply_edit(Edit(EditAction.done), [treebank[index]]).sentences
    recipe_path = write_toy_recipe(tmp_path, format_sentences(treebank), f'from = "{toy_model.as_posix()}"')
    train_model(build_recipe(recipe_path, {"segmenter": {"epochs": 1}}), tmp_path / "model")
    assert "40 done sentences, and 10 pinned cells of the 20 others" in capfd.readouterr().err
    nlp = treewright.load(tmp_path / "model")
    assert "obj:draft" not in nlp.manifest.labels.deprels

    reparsed = parse_sentences(format_sentences(nlp.parse_files(tmp_path / "toy.conllu", overwrite=True)))
    assert reparsed[:40] == treebank[:40]
    assert [sentence.misc for sentence in reparsed] == [sentence.misc for sentence in treebank]
    assert {sentence.deprels[4] for sentence in reparsed} == {"obj:new"}
    editor = Editor(nlp.with_options(enhance="none"), Enhancer())
    (reparsed[40],) = editor.apply_edit(Edit(EditAction.head, 4, "2"), [reparsed[40]]).sentences
    assert reparsed[40].heads[3] == 2
    assert reparsed[40].deprels[4] == "obj:new"
    treewright.write(reparsed, tmp_path / "final.conllu")
    assert_valid_conllu(tmp_path / "final.conllu")


def test_frozen_model_learns_graph_parser_and_bilstm_chunker(toy_model, tmp_path):
    """The graphs have a case marker, parallel arcs and an empty node. The chunks come from `Chunk=` tags."""
    treebank = parse_sentences(build_toy_treebank(60) + GAPPED_SENTENCE * 20)
    for sentence in treewright.enhance(treebank):
        sentence.deps[1] += "|3:obj"
        sentence.misc = replace_chunk_tags(
            sentence.misc, ["B-Subject", "I-Subject"] + ["O"] * (len(sentence) - 2)
        )
    header = f'from = "{toy_model.as_posix()}"\nfrozen = true'
    footer = '[graph]\ndeps = "gold"\nbatch_size = 100\n'
    footer += '[chunker]\nnetwork = "bilstm"\nauxiliary_upos = true\nepochs = 8\nbatch_size = 100'
    directory = tmp_path / "model"
    train_model(
        build_recipe(write_toy_recipe(tmp_path, format_sentences(treebank), header, footer), {}), directory
    )
    assert (directory / "upper.onnx").read_bytes() == (toy_model / "upper.onnx").read_bytes()
    assert (directory / "segmenter.onnx").read_bytes() != (toy_model / "segmenter.onnx").read_bytes()

    nlp = treewright.load(directory, enhance="model")
    with_new_marker = next(sentence for sentence in parse_sentences(TEST_TREEBANK) if len(sentence) == 9)
    with_new_marker.forms[5] = with_new_marker.lemmas[5] = "athwart"
    assert nlp.complete(with_new_marker).deps[1::6] == ["3:nsubj|3:obj", "3:obl:athwart"]
    (gapped,) = nlp.complete_all(parse_sentences(GAPPED_SENTENCE))
    assert gapped.deps[4:] == ["5.1:nsubj", "5.1:obj"]
    assert gapped.empty_nodes[0].deps == "3:conj"
    treewright.write(nlp("The cats painted the boat . " * 40, input="tokens"), tmp_path / "long.conllu")
    assert_valid_conllu(tmp_path / "long.conllu")

    (chunked,) = treewright.load(directory, task="chunk")("The cats painted the boat.")
    assert [(chunk.label, chunk.text) for chunk in chunked.chunks] == [("Subject", "The cats")]


def test_frozen_model_learns_first_order_graph_parser_from_rules(toy_model, tmp_path):
    overrides = {
        "from": str(toy_model),
        "frozen": True,
        "graph": {"order": 1, "deps": "rules", "epochs": 8, "batch_size": 100, "evaluations": 1},
        "treebank": [{"train": [str(toy_model.parent / "toy.conllu")]}],
    }
    train_model(build_recipe(None, overrides), tmp_path / "model", checkpoint_directory=tmp_path / "kept")
    assert {path.suffix for path in (tmp_path / "kept").rglob("*") if path.is_file()} == {".safetensors"}
    nlp = treewright.load(tmp_path / "model", enhance="model")
    assert not nlp.manifest.graph.second_order
    actual = [sentence.deps for sentence in nlp.complete_all(parse_sentences(TEST_TREEBANK))]
    rule_nlp = treewright.load(tmp_path / "model")
    assert actual == [sentence.deps for sentence in rule_nlp.complete_all(parse_sentences(TEST_TREEBANK))]


def test_train_encoder_continues_graph_parser_from_joint_training(toy_model, tmp_path):
    overrides = {
        "from": str(toy_model),
        "parser": {"epochs": 8, "batch_size": 100, "evaluations": 1},
        "segmenter": {"epochs": 1, "evaluations": 1},
        "chunker": {"epochs": 1, "evaluations": 1},
        "graph": {"train_encoder": True, "epochs": 4, "batch_size": 100, "evaluations": 1},
        "treebank": [{"train": [str(toy_model.parent / "toy.conllu")]}],
    }
    train_model(build_recipe(None, overrides), tmp_path / "model", checkpoint_directory=tmp_path / "kept")
    joint_weights, final_weights = (
        load_file(next((tmp_path / "kept").rglob(f"{name}-best.safetensors"))) for name in ("parser", "graph")
    )
    similarity = torch.cosine_similarity(
        joint_weights["graph.roles.weight"].flatten(), final_weights["0.roles.weight"].flatten(), dim=0
    )
    assert similarity > 0.8
    actual, expected = (
        [sentence.deps for sentence in nlp.complete_all(parse_sentences(TEST_TREEBANK))]
        for nlp in (treewright.load(tmp_path / "model", enhance=enhance) for enhance in ("model", "rules"))
    )
    assert actual == expected


def test_initialize_from_encoder_reuses_segmenter_only_for_same_languages(toy_model):
    def initialize_with_segmenter(segmenter_source):
        recipe = build_recipe(
            toy_model.parent / "recipe.toml", {"segmenter": {"from": str(segmenter_source)}}
        )
        corpora, _ = read_treebanks(recipe.treebanks, "utf-8", None)
        return initialize_from_encoder(recipe, corpora, torch.device("cpu"), "utf-8")

    model, networks, *_ = initialize_with_segmenter(toy_model)
    reader = LoadedModel(model, create_torch_stage_functions(networks.eval())).create_reader()
    gold = parse_sentences(TEST_TREEBANK)
    segmented = reader.segment_text(reconstruct_raw_text(gold))
    assert [sentence.forms for sentence in segmented] == [sentence.forms for sentence in gold]
    with pytest.raises(InputError, match="other languages"):
        initialize_with_segmenter("base")
