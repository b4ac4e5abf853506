"""Expansion and validation of experiment files."""

import re
from pathlib import Path

import pytest
from support.helpers import build_tree, format_sentences

from treewright.errors import InputError
from treewright.experiments.plan import read_plan
from treewright.experiments.result_cache import ResultCache
from treewright.experiments.runner import ExperimentRunner

PAPERS_DIRECTORY = Path(__file__).parents[2] / "recipes" / "papers"
GOLD_TREE = build_tree("The/DET/2/det dog/NOUN/3/nsubj barked/VERB/0/root")
TRAIN_SECTION = 'train.treebank = [{ train = ["gold.conllu"] }]\n'
TEST_SECTION = '\n[[test]]\ngold = "gold.conllu"\n'


def write_and_read_plan(directory, text):
    (directory / "gold.conllu").write_text(format_sentences([GOLD_TREE]))
    (directory / "experiment.toml").write_text(text)
    return read_plan(directory / "experiment.toml")


def test_read_plan_grid_expands_to_named_rows(tmp_path):
    plan = write_and_read_plan(
        tmp_path,
        TRAIN_SECTION + 'grid.train.parser.hints = ["none", "20%"]\nseeds = [1, 2]\ntrain.encoder = "x/y"\n'
        '[[row]]\nname = "Long"\ngrid."train.parser.epochs" = [5, 9]\n'
        '[[row]]\nname = "Adapted"\ntrain.from = "base"\nseeds = [7]'
        + TEST_SECTION
        + 'grid.hints = ["0", "50%"]',
    )
    assert [(row.name, row.seeds) for row in plan.rows[3:5]] == [
        ("Long, hints=20%, epochs=9", [1, 2]),
        ("Adapted, hints=none", [7]),
    ]
    settings = [(row.source.parser.hints, row.source.parser.epochs) for row in plan.rows[:4]]
    assert settings == [("none", 5), ("none", 9), ("20%", 5), ("20%", 9)]
    assert plan.rows[5].source.parent == "base"
    assert plan.rows[5].source.encoder is None
    assert [test.name for test in plan.tests] == ["hints=0", "hints=50%"]


def test_read_plan_model_row_ignores_training_grid(tmp_path):
    grids = 'grid.train.parser.epochs = [1, 2]\ngrid."train.parser.hints" = ["none"]\n'
    plan = write_and_read_plan(
        tmp_path, TRAIN_SECTION + grids + '[[row]]\n[[row]]\nmodel = "base"' + TEST_SECTION
    )
    assert [row.name for row in plan.rows] == ["epochs=1, hints=none", "epochs=2, hints=none", "base"]


def test_read_plan_test_settings_override_row_settings(tmp_path):
    plan = write_and_read_plan(
        tmp_path,
        'model = "base"\nparse = { lang = "en", chunks = true }' + TEST_SECTION + 'parse.lang = "pt"',
    )
    parsing = plan.rows[0].parsing_by_test["gold"]
    assert plan.rows[0].name == "base"
    assert parsing.lang == "pt"
    assert parsing.chunks


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ('model = "base"', "has no tests"),
        (TEST_SECTION, "either model, or recipe"),
        ('modle = "base"' + TEST_SECTION, "unknown field `modle`"),
        ('model = "bass"' + TEST_SECTION, "row 'bass': bass: no such model"),
        ('model = "base"\nseeds = [1, 1]' + TEST_SECTION, "has a duplicate"),
        ('model = "base"\nbaseline = "Base"' + TEST_SECTION, "no row is named 'Base'; the rows are 'base'"),
        (
            'model = "base"\n[[row]]\nname = "A b"\n[[row]]\nname = "a/b"' + TEST_SECTION,
            "the same directory name",
        ),
        ('model = "base"\ngrid.parse.lang = "en"' + TEST_SECTION, "grid.parse.lang must list values"),
        ('model = "base"\ngrid = ["en"]' + TEST_SECTION, "grid must list values"),
        (
            'model = "base"\nparse = { decoder = "argmax", enhance = "rules" }' + TEST_SECTION,
            "require a tree",
        ),
        ('model = "base"\nparse.grammar = ["missing.txt"]' + TEST_SECTION, "missing.txt: no such file"),
        ('model = "base"' + TEST_SECTION + 'hints = "mixed"', "hints is 'mixed'"),
        ('model = "base"' + TEST_SECTION + 'hints = "correct-rules"', "set parse.lang"),
        ('model = "base"' + TEST_SECTION + 'hints = "20%"\ninput = "text"', "require the gold tokenization"),
        ('model = "base"' + TEST_SECTION + 'grammar = ["bundled"]', "set parse.grammar"),
        ('model = "fast"\nparse.lang = "de"' + TEST_SECTION, "no language 'de'"),
        (TRAIN_SECTION + 'train.from = "fast"\nparse.lang = "de"' + TEST_SECTION, "no language 'de'"),
        ('model = "~nobody-at-all"' + TEST_SECTION, "no such model"),
        (TRAIN_SECTION + 'parse.enhance = "model"' + TEST_SECTION, "no graph parser"),
        (TRAIN_SECTION + 'parse.profile = "gold.conllu"' + TEST_SECTION, "not valid TOML"),
        (TRAIN_SECTION + 'train.graph.profile = "missing.toml"' + TEST_SECTION, "missing.toml: no such file"),
        (TRAIN_SECTION + "train.seed = 1" + TEST_SECTION, "list seeds instead"),
        (
            TRAIN_SECTION + "grid.train.parser.epochs = [1, 0]" + TEST_SECTION,
            "row 'epochs=0': .*parser.epochs",
        ),
        (TRAIN_SECTION.replace("gold", "missing") + TEST_SECTION, "missing.conllu: no such file"),
    ],
)
def test_read_plan_invalid_file_raises_input_error(tmp_path, text, expected_message):
    with pytest.raises(InputError, match=f"experiment.toml: .*{expected_message}"):
        write_and_read_plan(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "model_count", "parse_count"),
    [("prompts-bg", 12, 65), ("prompts-en", 3, 12), ("prompts-teacher", 1, 4)],
)
def test_paper_experiments_share_unprompted_models(tmp_path, name, model_count, parse_count):
    path = PAPERS_DIRECTORY / f"{name}.toml"
    recipe_text = path.read_text(encoding="utf-8") + (PAPERS_DIRECTORY.parent / "data.toml").read_text(
        encoding="utf-8"
    )
    for data_path in re.findall(r'"((?:treebanks|raw)/[^"]+)"', recipe_text):
        (tmp_path / data_path).parent.mkdir(exist_ok=True)
        (tmp_path / data_path).write_text(format_sentences([GOLD_TREE]))
    plan = read_plan(path, data_directory=tmp_path)
    runner = ExperimentRunner(plan, ResultCache(tmp_path / "out", "utf-8"))
    runs = runner.list_pending_runs(plan.rows)
    assert len(runner.list_training_trials(runs)) == model_count
    assert sum(map(len, runs)) == parse_count
