"""The licence and credits of a trained model, and the telemetry of the Hugging Face client."""

import os
import shutil
import subprocess
import sys

import pytest
from support.toy_models import build_toy_treebank

from treewright import InputError, TreewrightWarning
from treewright.model_format.directory import BUNDLED_MODELS_DIRECTORY, read_model, write_model
from treewright.model_format.manifest import Credit
from treewright.training.licences import collect_credits, resolve_licence, warn_of_restricted_licence
from treewright.training.recipe_loader import build_recipe
from treewright.training.train_model import train_model
from treewright.training.ud_directory import build_directory_recipe


def build_recipe_from_settings(settings):
    return build_recipe(None, {"treebank": [{"train": ["a.conllu"]}]} | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"from": "fast"},
        {"segmenter": {"from": "fast"}},
        {"teacher": "fast", "raw": [{"lang": "en", "files": ["a.txt"]}]},
        {"treebank": [{"train": ["a.conllu"], "licence": "CC BY-NC 4.0"}]},
        {"encoder": "some/encoder", "encoder_licence": "non-commercial"},
        {"treebank": [{"train": ["a.conllu"], "licence": "cc_by_nc_sa"}]},
        {"treebank": [{"train": ["a.conllu"], "licence": "For academic use"}]},
    ],
)
def test_train_model_commercial_licence_with_non_commercial_source_raises(tmp_path, settings):
    with pytest.raises(InputError, match=r"licence is 'MIT', but .* has the non-commercial licence"):
        train_model(build_recipe_from_settings(settings | {"licence": "MIT"}), tmp_path / "model")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"from": "fast"}, "CC BY-NC-SA 4.0"),
        ({"from": "fast", "licence": "CC-BY-NC-4.0"}, "CC-BY-NC-4.0"),
        ({"licence": "MIT"}, "MIT"),
    ],
)
def test_resolve_licence_returns_compatible_licence(settings, expected):
    assert resolve_licence(build_recipe_from_settings(settings)) == expected


@pytest.fixture(scope="module")
def commercial_directory(tmp_path_factory):
    """A model whose licence and credits allow commercial use."""
    directory = shutil.copytree(BUNDLED_MODELS_DIRECTORY / "fast", tmp_path_factory.mktemp("model") / "open")
    model = read_model(directory)
    model.manifest.licence, model.manifest.credits = "CC BY-SA 4.0", [Credit(name="Open", licence="MIT")]
    write_model(model, directory)
    return directory


def build_treebank_recipe(directory, parent_directory, licence):
    (directory / "xx_a-ud-train.conllu").write_text(build_toy_treebank(2))
    (directory / "README.md").write_text(f"License: {licence}\n")
    return build_directory_recipe(directory, {"from": str(parent_directory)}, device="cpu")


def test_directory_recipe_with_commercial_parent_has_no_other_source(tmp_path, commercial_directory):
    recipe = build_treebank_recipe(tmp_path, commercial_directory, "CC BY 4.0")
    assert recipe.list_input_models() == [str(commercial_directory)]
    assert [credit.licence for credit in collect_credits(recipe)] == ["MIT", "CC BY 4.0"]
    assert resolve_licence(recipe) == "CC BY-SA 4.0"


def test_non_commercial_treebank_replaces_licence_of_commercial_parent(tmp_path, commercial_directory):
    recipe = build_treebank_recipe(tmp_path, commercial_directory, "CC BY-NC-SA 3.0")
    with pytest.warns(TreewrightWarning, match="the new model has the licence 'CC BY-NC-SA 3.0'"):
        warn_of_restricted_licence(recipe, resolve_licence(recipe))


@pytest.mark.parametrize("settings", [{}, {"from": "base"}])
def test_collect_credits_names_licence_of_encoder(settings):
    assert collect_credits(build_recipe_from_settings(settings))[0].licence == "Apache 2.0"


@pytest.mark.parametrize(
    ("name", "expected"),
    [("paraphrase-multilingual-MiniLM-L12-v2", "Apache License"), ("xlm-roberta", "Permission is hereby")],
)
def test_package_has_licence_text_of_encoder(name, expected):
    assert expected in (BUNDLED_MODELS_DIRECTORY / "licences" / f"{name}.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("variables", "expected"), [({}, "True"), ({"HF_HUB_DISABLE_TELEMETRY": "0"}, "False")]
)
def test_import_of_training_disables_hub_telemetry_unless_user_set_it(variables, expected):
    environment = {
        name: value
        for name, value in os.environ.items()
        if "TELEMETRY" not in name and name != "DO_NOT_TRACK"
    }
    script = "import treewright.training, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    output = subprocess.check_output([sys.executable, "-c", script], env=environment | variables, text=True)
    assert output.strip() == expected
