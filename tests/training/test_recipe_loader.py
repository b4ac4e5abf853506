"""Reading, merging and validating recipes."""

from pathlib import Path

import pytest

from treewright import InputError
from treewright.training.recipe_loader import build_recipe, read_recipe_data

RECIPE_DIRECTORY = Path(__file__).parents[2] / "recipes"
STUDENT_RECIPE = RECIPE_DIRECTORY / "students/small.toml"
TREEBANK_TABLE = '[[treebank]]\ntrain = ["a.conllu"]\n'


@pytest.mark.parametrize(
    "name",
    [
        "base",
        "fast",
        "teacher",
        "graph",
        "graph-first-order",
        "students/small",
        "students/medium",
        "students/large",
    ],
)
def test_committed_recipe_uses_train_and_dev_splits_of_six_languages(name):
    overrides = {} if name.startswith("graph") else {"teacher": "large"}
    recipe = build_recipe(RECIPE_DIRECTORY / f"{name}.toml", overrides, data_directory=Path("corpora"))
    assert {treebank.lang for treebank in recipe.treebanks} == {"be", "bg", "en", "pt", "ru", "uk"}
    for treebank in recipe.treebanks:
        assert all(Path(path).match("corpora/treebanks/*-train.conllu") for path in treebank.train)
        assert all(path.endswith("-dev.conllu") for path in treebank.dev)


@pytest.mark.parametrize("name", ["no-belarusian", "source-graph"])
def test_transfer_recipe_has_no_belarusian_trees_and_no_bundled_parent(name):
    recipe = read_recipe_data(RECIPE_DIRECTORY / f"transfer/{name}.toml", None)
    assert {treebank.lang for treebank in recipe.treebanks} == {"ru", "uk"}
    assert recipe.list_input_models() == []


def test_commercial_recipe_uses_only_licences_that_allow_commercial_use():
    recipe = build_recipe(RECIPE_DIRECTORY / "commercial.toml", {})
    licences = {source.licence for source in [recipe, *recipe.treebanks, *recipe.lemmas]}
    assert licences == {"CC BY-SA 4.0", "CC BY 4.0"}
    assert all(path.endswith("-open.txt") for raw_text in recipe.raw for path in raw_text.files)
    assert recipe.list_input_models() == []


def test_list_distillation_sources_prefers_teacher_of_language():
    recipe = build_recipe(STUDENT_RECIPE, {"teacher": "large", "teachers": {"en": "base"}})
    teachers = {(raw_text.lang, teacher) for teacher, raw_text in recipe.list_distillation_sources()}
    assert {("be", "large"), ("uk", "large"), ("en", "base")} < teachers
    assert len(teachers) == 6


@pytest.mark.parametrize(
    ("name", "overrides", "expected"),
    [("teacher", {}, True), ("students/small", {"teacher": "large"}, False)],
)
def test_list_training_treebanks_has_own_conventions_only_for_teacher(name, overrides, expected):
    treebanks = build_recipe(RECIPE_DIRECTORY / f"{name}.toml", overrides).list_training_treebanks()
    assert any(treebank.own_conventions for treebank in treebanks) == expected


def test_build_recipe_raw_text_without_teacher_raises():
    with pytest.raises(InputError, match="raw text in be, bg, pt, ru, uk has no teacher"):
        build_recipe(STUDENT_RECIPE, {"teachers": {"en": "base"}})


def test_build_recipe_teacher_without_raw_text_raises():
    with pytest.raises(InputError, match="teachers has an entry for eng"):
        build_recipe(STUDENT_RECIPE, {"teacher": "large", "teachers": {"eng": "base"}})


def test_build_recipe_applies_overrides_over_file_over_extended_file(tmp_path):
    (tmp_path / "shared").mkdir()
    defaults_text = 'from = "base"\n[parser]\nepochs = 3\ndropout = 0.3\n' + TREEBANK_TABLE
    (tmp_path / "shared/defaults.toml").write_text(defaults_text)
    windows_text = '\ufeffextends = "shared/defaults.toml"\r\n[parser]\r\nepochs = 4\r\nhints = "none"'
    (tmp_path / "recipe.toml").write_bytes(windows_text.encode())
    overrides = {"encoder": "some/encoder", "seed": None, "parser": {"hints": "20%", "epochs": None}}
    recipe = build_recipe(tmp_path / "recipe.toml", overrides, lang="mk")
    assert recipe.parser.epochs == 4
    assert recipe.parser.dropout == 0.3
    assert recipe.parser.hints == "20%"
    assert recipe.parent is None
    assert recipe.encoder == "some/encoder"
    assert recipe.treebanks[0].train == [str(tmp_path / "shared/a.conllu")]
    assert recipe.treebanks[0].lang == "mk"


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("[parser]\nepoch = 3\n" + TREEBANK_TABLE, "unknown field `epoch`"),
        ("[parser]\nepochs = 0\n" + TREEBANK_TABLE, "parser.epochs"),
        ('[parser]\nhints = "some"\n' + TREEBANK_TABLE, "hints is 'some'"),
        (TREEBANK_TABLE + 'ignore = ["form"]', "Invalid enum value 'form'"),
        (TREEBANK_TABLE + '[[raw]]\nlang = "EN"\nfiles = []', "'EN' would define a new language; use 'en'"),
        (TREEBANK_TABLE + 'dev = ["b.conllu"]\nmodel_labelled = true', "cannot select checkpoints"),
        ('from = "base"\n[segmenter_teacher]\n' + TREEBANK_TABLE, "needs the layers of `encoder`"),
        ("name = ", "not valid TOML"),
        ('name = "x"', "no training files"),
        ('extends = "recipe.toml"', "extends itself"),
    ],
)
def test_build_recipe_invalid_file_reports_path_and_cause(tmp_path, text, expected_message):
    (tmp_path / "recipe.toml").write_text(text)
    with pytest.raises(InputError, match=f"recipe.toml: .*{expected_message}"):
        build_recipe(tmp_path / "recipe.toml", {})
