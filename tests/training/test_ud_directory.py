"""Recipes for the directories of UD treebanks."""

import gzip
from pathlib import Path

import pytest
from support.helpers import build_conllu
from support.toy_models import build_toy_treebank

from treewright import InputError
from treewright.training import ud_directory
from treewright.training.recipe import DEFAULT_ENCODER
from treewright.training.ud_directory import build_directory_recipe

GEORGIAN_TREEBANK = build_conllu("1 ძაღლი _ NOUN _ _ 2 nsubj", "2 ყეფს _ VERB _ _ 0 root") * 3
README_TEXT = (
    "# Summary\n\nLicenses are below.\n\nLicense: CC BY-NC-SA 4.0\nContributors: Núñez, Ana; Rey, Xan\n"
)


def write_treebank(directory, *file_names, text=None):
    for file_name in file_names:
        (directory / file_name).parent.mkdir(exist_ok=True)
        content = (text or build_toy_treebank(2)).encode()
        (directory / file_name).write_bytes(gzip.compress(content) if file_name.endswith(".gz") else content)


def list_names(paths):
    return [Path(path).name for path in paths]


def test_build_directory_recipe_finds_split_and_compressed_files(tmp_path):
    train_names = ["xx_a-ud-train-a.conllu", "xx_a-ud-train-b-1.conllu.gz"]
    write_treebank(
        tmp_path, *train_names, "xx_a-ud-dev.conllu", "xx_a-ud-test.conllu", "._xx_a-ud-dev.conllu"
    )
    (treebank,) = build_directory_recipe(tmp_path, device="cpu").treebanks
    assert list_names(treebank.train) == train_names
    assert list_names(treebank.dev) == ["xx_a-ud-dev.conllu"]
    assert list_names(treebank.test) == ["xx_a-ud-test.conllu"]


def test_build_directory_recipe_prefers_joined_file_to_its_parts(tmp_path):
    write_treebank(tmp_path, "train.conllu", "train-a.conllu")
    assert list_names(build_directory_recipe(tmp_path, device="cpu").treebanks[0].train) == ["train.conllu"]


@pytest.mark.parametrize(
    ("file_names", "expected_message"),
    [
        ([], "but no file of a UD treebank"),
        (["xx_a-ud-test.conllu"], "but only xx_a-ud-test.conllu; .*--train"),
        (["xx_a-ud-train.conllu.xz"], r"but only xx_a-ud-train.conllu.xz; decompress"),
        (["UD_A-B/xx_a-ud-train.conllu"], r"but treebanks in subdirectories \(UD_A-B\)"),
        (["xx_a-ud-train.conllu", "yy_b-ud-train.conllu"], r"several treebanks \(xx_a-ud-\*, yy_b-ud-\*\)"),
    ],
)
def test_build_directory_recipe_without_one_train_split_raises(tmp_path, file_names, expected_message):
    write_treebank(tmp_path, *file_names)
    with pytest.raises(InputError, match=expected_message):
        build_directory_recipe(tmp_path, device="cpu")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_build_directory_recipe_reads_credit_from_readme(tmp_path, encoding):
    directory = tmp_path / "UD_Old_Toy-Test-master"
    directory.mkdir()
    write_treebank(directory, "xx_a-ud-train.conllu")
    (directory / "README.md").write_text(README_TEXT, encoding=encoding, newline="\r\n")
    (treebank,) = build_directory_recipe(directory, device="cpu").treebanks
    assert treebank.name == "UD Old Toy-Test, by Núñez, Ana; Rey, Xan"
    assert treebank.licence == "CC BY-NC-SA 4.0"
    assert treebank.url == "https://github.com/UniversalDependencies/UD_Old_Toy-Test"


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_build_directory_recipe_readme_in_other_encoding_raises(tmp_path, encoding):
    write_treebank(tmp_path, "xx_a-ud-train.conllu")
    (tmp_path / "README.md").write_text(README_TEXT, encoding=encoding)
    with pytest.raises(InputError, match=r"README\.md:\d+: not valid utf-8; save it as UTF-8"):
        build_directory_recipe(tmp_path, device="cpu")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("See\nhttp://creativecommons.org/licenses/by-sa/4.0/legalcode", "CC BY-SA 4.0"),
        ("\n  The Toy Licence\n\nPreamble", "The Toy Licence"),
        (
            "Creative Commons Legal Code\n\nAttribution-NonCommercial-ShareAlike 3.0 Unported",
            "CC BY-NC-SA 3.0",
        ),
        (
            "Trees: creativecommons.org/licenses/by/4.0/\nText: creativecommons.org/licenses/by-nc/3.0/",
            "CC BY 4.0 and CC BY-NC 3.0",
        ),
    ],
)
def test_build_directory_recipe_without_readme_reads_licence_file(tmp_path, text, expected):
    write_treebank(tmp_path, "xx_a-ud-train.conllu")
    (tmp_path / "LICENSE.txt").write_text(text)
    assert build_directory_recipe(tmp_path, device="cpu").treebanks[0].licence == expected


@pytest.mark.parametrize(
    ("text", "overrides", "expected"),
    [
        (None, {}, ("base", None, "")),
        (None, {"from": "fast", "encoder": None}, ("fast", None, "")),
        (None, {"from": None, "encoder": "my-encoder"}, (None, "my-encoder", "CC BY-NC-SA 4.0")),
        (GEORGIAN_TREEBANK, {}, (None, DEFAULT_ENCODER, "CC BY-NC-SA 4.0")),
    ],
)
def test_build_directory_recipe_selects_initial_model_by_script(tmp_path, text, overrides, expected):
    write_treebank(tmp_path, "xx_a-ud-train.conllu", text=text)
    (tmp_path / "README.md").write_text(README_TEXT, encoding="utf-8")
    recipe = build_directory_recipe(tmp_path, overrides, device="cpu")
    assert (recipe.parent, recipe.encoder, recipe.licence) == expected


def test_build_directory_recipe_large_treebank_gets_fewer_epochs_unless_overridden(tmp_path, monkeypatch):
    monkeypatch.setattr(ud_directory, "_REFERENCE_WORD_COUNT", 1)
    write_treebank(tmp_path, "ka_a-ud-train.conllu", text=GEORGIAN_TREEBANK)
    recipe = build_directory_recipe(tmp_path, {"parser": {"epochs": 7}, "minutes": 5}, device="cpu")
    assert (recipe.segmenter.max_epochs, recipe.parser.epochs, recipe.minutes) == (12, 7, 5)


def test_build_directory_recipe_large_treebank_of_parent_language_requires_clear_gain(tmp_path, monkeypatch):
    monkeypatch.setattr(ud_directory, "_REFERENCE_WORD_COUNT", 1)
    write_treebank(tmp_path, "en_a-ud-train.conllu")
    recipe = build_directory_recipe(tmp_path, {"from": "fast"}, device="cpu")
    assert (recipe.parser.epochs, recipe.segmenter.epochs) == (None, None)
    assert recipe.parser.max_epochs < 10


def test_build_directory_recipe_ignores_files_that_are_not_part_of_release(tmp_path):
    write_treebank(tmp_path, "xyz_a-ud-train.conllu", "my-test.conllu", "not-to-release/yy_b-ud-dev.conllu")
    (tmp_path / "README.docx").write_bytes(b"\xff\xfe")
    (treebank,) = build_directory_recipe(tmp_path, {"from": "fast"}, device="cpu").treebanks
    assert (list_names(treebank.train), treebank.dev) == (["xyz_a-ud-train.conllu"], [])


def test_build_directory_recipe_without_train_file_trains_on_dev_file(tmp_path):
    write_treebank(tmp_path, "xx_a-ud-dev.conllu", "xx_a-ud-test.conllu")
    (treebank,) = build_directory_recipe(tmp_path, {"from": "fast"}, device="cpu").treebanks
    assert (list_names(treebank.train), treebank.dev) == (["xx_a-ud-dev.conllu"], [])


@pytest.mark.parametrize(
    ("licence_text", "expected"),
    [
        ("Attribution-ShareAlike 3.0", "CC BY-SA 4.0"),
        ("The text is under Attribution-NonCommercial\n4.0.", "CC BY-SA 4.0 and CC BY-NC 4.0"),
    ],
)
def test_build_directory_recipe_adds_restriction_of_licence_file(tmp_path, licence_text, expected):
    write_treebank(tmp_path, "xx_a-ud-train.conllu")
    (tmp_path / "README.md").write_text("# Summary\n")
    (tmp_path / "README.txt").write_text("Licence : CC BY-SA 4.0\n")
    (tmp_path / "LICENSE.txt").write_text(licence_text)
    assert build_directory_recipe(tmp_path, {"from": "fast"}, device="cpu").treebanks[0].licence == expected


def test_build_directory_recipe_other_script_with_known_letters_selects_encoder(tmp_path, monkeypatch):
    monkeypatch.setattr(ud_directory, "compute_unknown_subword_rate", lambda words: 0)
    write_treebank(tmp_path, "ka_a-ud-train.conllu", text=GEORGIAN_TREEBANK)
    assert build_directory_recipe(tmp_path, device="cpu").encoder == DEFAULT_ENCODER
