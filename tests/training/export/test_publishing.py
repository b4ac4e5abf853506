"""Verification of an export, and protection of the output directory."""

import pytest
from support.helpers import parse_sentences
from support.toy_models import build_toy_treebank, write_toy_recipe
from torch import nn

import treewright
from treewright import InputError, ModelError
from treewright.formats.plain_text import strip_annotation
from treewright.model_format.directory import find_model_directory, read_model
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import open_stage_functions
from treewright.runtime.options import Enhance, Options
from treewright.scoring.metrics import evaluate
from treewright.training.datasets.corpus import Corpus
from treewright.training.export.onnx_io import load_onnx_weights
from treewright.training.export.publishing import verify_export
from treewright.training.networks.devices import create_torch_stage_functions
from treewright.training.networks.model import Networks
from treewright.training.recipe_loader import build_recipe
from treewright.training.train_model import train_model

BASE_DIRECTORY = find_model_directory("base")
TEST_TREEBANK = build_toy_treebank(20, seed=9)


@pytest.fixture(scope="module")
def base_model():
    return read_model(BASE_DIRECTORY)


@pytest.fixture
def base_networks(base_model):
    networks = Networks(base_model).eval()
    load_onnx_weights(networks, BASE_DIRECTORY)
    return networks


def test_load_onnx_weights_base_parses_like_onnx_runtime(nlp, base_model, base_networks):
    torch_stages = create_torch_stage_functions(base_networks, use_float32=True)
    torch_pipeline = treewright.Pipeline(LoadedModel(base_model, torch_stages), Options(enhance=Enhance.none))
    gold = parse_sentences(TEST_TREEBANK)
    actual = list(torch_pipeline.complete_all(map(strip_annotation, gold)))
    expected = list(nlp.complete_all(map(strip_annotation, gold)))
    assert evaluate(expected, actual)["LAS"].f1 > 98


def test_verify_export_raises_only_for_different_weights(base_model, base_networks):
    onnx_stages = open_stage_functions(BASE_DIRECTORY)
    torch_stages = create_torch_stage_functions(base_networks, use_float32=True)
    dev_corpora = [Corpus("toy", "en", parse_sentences(TEST_TREEBANK))]
    verify_export(base_model, onnx_stages, torch_stages, dev_corpora)
    nn.init.normal_(base_networks.parser.upper.bilinear.weight)
    with pytest.raises(ModelError, match="upper graph differs"):
        verify_export(base_model, onnx_stages, torch_stages, dev_corpora)


def test_train_model_output_is_not_model_directory_raises(tmp_path):
    recipe = build_recipe(write_toy_recipe(tmp_path, TEST_TREEBANK, 'from = "base"'), {})
    (tmp_path / "manifest.json").write_text('{"name": "a web app"}')
    with pytest.raises(InputError, match="is not a model directory"):
        train_model(recipe, tmp_path)
