"""Running and resuming experiments, and their result tables."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support.helpers import build_tree, format_sentences
from support.toy_models import build_toy_treebank, save_toy_encoder
from typer.testing import CliRunner

import treewright
from treewright.cli.application import app
from treewright.errors import InputError
from treewright.runtime.parsing.arc_decoder import ArcDecoder
from treewright.scoring.metrics import evaluate

BASE_MODEL_EXPERIMENT = """
model = "base"
seeds = [1, 2]
parse.lang = "en"

[[test]]
name = "Half"
gold = "gold.conllu"
hints = "50%"
"""
TRAINING_EXPERIMENT = """
title = "Toy"
seeds = [4]
baseline = "MST"
parse.hint_mode = "corrected"

[train]
encoder = "./encoder"
parser = { epochs = 1, evaluations = 1, hints = "none" }
segmenter = { epochs = 1, evaluations = 1 }
chunker = { epochs = 1, evaluations = 1 }
treebank = [{ lang = "en", train = ["gold.conllu"], dev = ["gold.conllu"] }]

[[row]]
name = "MST"

[[row]]
name = "Argmax"
parse.decoder = "argmax"

[[row]]
name = "Bundled"
model = "base"

[[test]]
name = "Words"
gold = "gold.conllu"

[[test]]
name = "Text"
gold = "gold.conllu"
input = "text"
"""


@pytest.fixture(autouse=True)
def create_experiment_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("experiment").mkdir()
    Path("experiment/gold.conllu").write_text(build_toy_treebank(8))


def run_experiment(text, *options, directory="experiment"):
    Path(directory, "experiment.toml").write_text(text)
    arguments = [
        "experiment",
        f"{directory}/experiment.toml",
        "-o",
        f"{directory}/out",
        "--threads",
        "1",
        *options,
    ]
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def get_pending_summary(text, **options):
    return run_experiment(text, "--dry-run", **options).splitlines()[-1].removeprefix("Left to do: ")


def test_experiment_identical_training_settings_share_cached_model():
    save_toy_encoder("experiment/encoder")
    assert get_pending_summary(TRAINING_EXPERIMENT) == "train 1, parse 6"
    assert "| Argmax  | 0 of 1 |" in run_experiment(TRAINING_EXPERIMENT, "--only", "MST", "--device", "cpu")
    assert get_pending_summary(TRAINING_EXPERIMENT) == "train 0, parse 4"
    table = run_experiment(TRAINING_EXPERIMENT)
    assert table == Path("experiment/out/results.md").read_text(encoding="utf-8")
    assert len(list(Path("experiment/out/models").iterdir())) == 1
    results = json.loads(Path("experiment/out/results.json").read_text())
    for row in ("MST", "Bundled"):
        paths = "experiment/gold.conllu", f"experiment/out/parses/{row.lower()}/words/seed-4.conllu"
        las_score = evaluate(*map(treewright.read, paths))["LAS"]
        assert results[row]["Words"]["seeds"]["4"]["LAS"] == las_score.to_json_dict()
        table_row = next(line for line in table.splitlines() if row in line)
        assert table_row.split("|")[4].strip() == f"{las_score.f1:.2f}"
    assert list(results["MST"]["Words"]) == ["seeds", "heads_given", "against_baseline"]
    assert results["Bundled"]["Words"]["against_baseline"]["LAS"]["p"] < 0.01

    shutil.move("experiment", "moved")
    assert get_pending_summary(TRAINING_EXPERIMENT, directory="moved") == "train 0, parse 0"
    assert (
        get_pending_summary(TRAINING_EXPERIMENT.replace("Argmax", "Greedy"), directory="moved")
        == "train 0, parse 2"
    )
    assert (
        get_pending_summary(TRAINING_EXPERIMENT.replace("[4]", "[4, 5]"), directory="moved")
        == "train 1, parse 6"
    )
    assert (
        get_pending_summary(TRAINING_EXPERIMENT.replace('"none"', '"20%"'), directory="moved")
        == "train 1, parse 4"
    )


def test_experiment_rerun_repeats_only_missing_or_changed_trials():
    assert "0 of 2" in run_experiment(BASE_MODEL_EXPERIMENT, "--report")
    assert not Path("experiment/out").exists()
    table = run_experiment(BASE_MODEL_EXPERIMENT)
    assert "±" in table.splitlines()[2]
    assert get_pending_summary(BASE_MODEL_EXPERIMENT) == "train 0, parse 0"
    assert get_pending_summary(BASE_MODEL_EXPERIMENT.replace("50%", "10%")) == "train 0, parse 2"
    Path("experiment/out/parses/base/half/seed-2.conllu").write_text("truncated")
    assert get_pending_summary(BASE_MODEL_EXPERIMENT) == "train 0, parse 1"
    assert run_experiment(BASE_MODEL_EXPERIMENT) == table
    Path("experiment/gold.conllu").write_text(build_toy_treebank(9))
    assert get_pending_summary(BASE_MODEL_EXPERIMENT) == "train 0, parse 2"


def test_experiment_argmax_decoder_keeps_invalid_trees(monkeypatch):
    score_heads = ArcDecoder.score_heads

    def score_root_highest(*arguments):
        scores, *vectors = score_heads(*arguments)
        return np.where(np.arange(scores.shape[2]) == 0, 99, scores), *vectors

    monkeypatch.setattr(ArcDecoder, "score_heads", score_root_highest)
    run_experiment('model = "base"\ngrid.parse.decoder = ["mst", "argmax"]\n[[test]]\ngold = "gold.conllu"')
    mst_sentence, argmax_sentence = (
        next(treewright.read(f"experiment/out/parses/decoder={name}/gold/seed-0.conllu"))
        for name in ("mst", "argmax")
    )
    assert mst_sentence.heads.count(0) == 1
    assert set(argmax_sentence.heads) == {0}


def test_experiment_failed_run_does_not_stop_other_runs():
    Path("experiment/empty.conllu").touch()
    Path("experiment/long.conllu").write_text(
        format_sentences([build_tree("a/X/0/root" + " a/X/1/dep" * 4000)])
    )
    text = (
        '[[row]]\nmodel = "fast"\n[[row]]\ntrain.treebank = [{ train = ["empty.conllu"] }]\n'
        '[[test]]\ngold = "long.conllu"\n[[test]]\ngold = "gold.conllu"'
    )
    with pytest.raises(InputError, match=r"2 of 2 runs failed.* fast, seed 0: test 'long': .*4000"):
        run_experiment(text)
    assert get_pending_summary(text) == "train 1, parse 3"
    assert "0 of 1" in Path("experiment/out/results.md").read_text(encoding="utf-8")


@pytest.mark.filterwarnings("ignore:there is no bundled")
def test_experiment_rules_without_matches_fail_before_training():
    text = 'parse.lang = "cs"\ntrain.treebank = [{ lang = "cs", train = ["gold.conllu"] }]\n'
    with pytest.raises(InputError, match=r"test 'gold': .*no rule matches"):
        get_pending_summary(text + '[[test]]\ngold = "gold.conllu"\nhints = "correct-rules"')


def test_experiment_rows_with_different_hints_are_not_compared():
    rows = '[[row]]\nname = "A"\nseeds = [1]\n[[row]]\nname = "B"\nseeds = [2]\n'
    text = f'model = "fast"\nbaseline = "A"\n{rows}[[test]]\ngold = "gold.conllu"\n'
    cells = json.loads(run_experiment(text + 'grid.hints = ["none", "50%"]', "--json"))["B"]
    assert [list(cell["against_baseline"]) for cell in cells.values()] == [["UAS", "LAS"], []]


def test_experiment_unknown_metric_raises_input_error():
    with pytest.raises(InputError, match=r"metrics contains 'las'.* LAS"):
        run_experiment('metrics = ["las"]' + BASE_MODEL_EXPERIMENT)


def test_experiment_unrelated_output_directory_raises_input_error():
    Path("experiment/out").mkdir()
    Path("experiment/out/results.md").write_text("unrelated")
    with pytest.raises(InputError, match="not an experiment directory"):
        run_experiment(BASE_MODEL_EXPERIMENT)


def test_experiment_correct_rules_use_lexicon_for_model_licence():
    # Only the lexicon with non-commercial sources has "one another".
    gold = build_tree(
        "Pets/NOUN/5/nsubj such/ADJ/4/case as/ADP/2/fixed dogs/NOUN/1/nmod "
        "help/VERB/0/root one/PRON/5/obj another/DET/6/fixed ./PUNCT/5/punct"
    )
    Path("experiment/gold.conllu").write_text(format_sentences([gold]))
    text = (
        'baseline = "fast"\nparse.lang = "en"\n[[row]]\nmodel = "fast"\n[[row]]\nmodel = "commercial"\n'
        '[[test]]\ngold = "gold.conllu"\nhints = "correct-rules"\nlexicon = ["bundled"]'
    )
    results = json.loads(run_experiment(text, "--json"))
    assert results["fast"]["gold"]["heads_given"] == {"0": 25}
    assert results["commercial"]["gold"]["heads_given"] == {"0": 12.5}
    assert results["commercial"]["gold"]["against_baseline"] == {}
