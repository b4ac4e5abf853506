"""Initialization from a parent model."""

import pytest
import torch
from support.helpers import build_conllu
from support.toy_models import build_toy_treebank, write_toy_recipe

from treewright import InputError
from treewright.model_format.directory import find_model_directory, read_model
from treewright.training.datasets.corpus import read_treebanks
from treewright.training.export.onnx_io import load_onnx_weights
from treewright.training.initialization import initialize_from_parent
from treewright.training.networks.model import Networks
from treewright.training.recipe_loader import build_recipe
from treewright.training.train_model import train_model


def initialize_from_bundled(model_name, directory, treebank, lang, overrides):
    recipe_path = write_toy_recipe(directory, treebank, f'from = "{model_name}"', f'lang = "{lang}"')
    recipe = build_recipe(recipe_path, overrides)
    corpora, _ = read_treebanks(recipe.treebanks, "utf-8", None)
    return initialize_from_parent(
        recipe, find_model_directory(model_name), corpora, torch.device("cpu"), "utf-8"
    )


def load_bundled_networks(model_name, only_stage):
    directory = find_model_directory(model_name)
    networks = Networks(read_model(directory))
    load_onnx_weights(networks, directory, only_stage=only_stage)
    return networks


def test_initialize_from_parent_uses_segmenter_of_another_model(tmp_path):
    overrides = {"segmenter": {"from": "fast"}}
    actual = initialize_from_bundled("base", tmp_path, build_toy_treebank(20), "en", overrides).networks
    expected = load_bundled_networks("fast", "segmenter")
    assert torch.equal(actual.segmenter.widen.weight, expected.segmenter.widen.weight)


def test_initialize_from_parent_new_label_keeps_existing_class_weights(tmp_path):
    treebank = build_toy_treebank(20, object_label="obj:new")
    model, networks, *_ = initialize_from_bundled("fast", tmp_path, treebank, "en", {})
    expected = load_bundled_networks("fast", "labels").parser.labels.deprels.weight
    assert model.manifest.labels.deprels[-1] == "obj:new"
    assert torch.equal(networks.parser.labels.deprels.weight[:-1], expected)


def test_train_model_unsupported_script_raises(tmp_path):
    treebank = build_conllu("1 ძაღლი _ NOUN _ _ 2 nsubj", "2 ყეფს _ VERB _ _ 0 root") * 3
    recipe = build_recipe(write_toy_recipe(tmp_path, treebank, 'from = "base"', 'lang = "ka"'), {})
    with pytest.raises(InputError, match=r"cannot tokenize.*--encoder"):
        train_model(recipe, tmp_path / "model")


def test_initialize_from_parent_new_language_segments_like_unknown_language(tmp_path):
    networks = initialize_from_bundled("fast", tmp_path, build_toy_treebank(20), "xx", {}).networks
    context = networks.segmenter.context.weight
    assert torch.equal(context[-2:], context[:2])
