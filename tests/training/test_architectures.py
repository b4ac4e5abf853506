"""Complete training runs of the architectures that are not the default."""

import pytest
from support.helpers import assert_valid_tree, build_conllu, parse_sentences
from support.toy_models import build_toy_treebank, save_toy_encoder, write_toy_recipe

import treewright
from treewright.formats.plain_text import strip_annotation
from treewright.model_format.directory import read_model
from treewright.scoring.metrics import evaluate
from treewright.training.export.onnx_io import load_onnx_weights
from treewright.training.networks.model import Networks
from treewright.training.recipe_loader import build_recipe
from treewright.training.train_model import train_model


@pytest.fixture(scope="module")
def encoder_setting(tmp_path_factory):
    return f'encoder = "{save_toy_encoder(tmp_path_factory.mktemp("encoder")).as_posix()}"\n'


def test_small_network_with_paper_prompt_trains_on_five_partial_trees(encoder_setting, tmp_path):
    treebank = build_conllu("1 The _ _ _ _ 2", "2 dogs _ _ _ _ 3", "3 watched", "4 birds") * 5
    header = encoder_setting + '[network]\nprompt_form = "paper"\n'
    header += "small = { layers = 2, width = 32, embedding_width = 16 }"
    recipe = build_recipe(write_toy_recipe(tmp_path, treebank, header), {"parser": {"hints": "0+40"}})
    train_model(recipe, tmp_path / "model")
    (sentence,) = treewright.load(tmp_path / "model")("The dogs watched birds", input="tokens")
    assert_valid_tree(sentence)
    assert sentence.heads[:2] == [2, 3]
    assert set(sentence.lemmas + sentence.upos + sentence.feats) == {"_"}


def test_paper_network_with_all_layers_prompted_trains_and_reloads(encoder_setting, tmp_path):
    header = encoder_setting + '[network]\nprompt_form = "paper"\nscorer = "paper"\nlower_layers = 0'
    overrides = {"parser": {"hints": "0+40"}, "segmenter": {"epochs": 1}}
    directory = tmp_path / "model"
    train_model(
        build_recipe(write_toy_recipe(tmp_path, build_toy_treebank(100), header), overrides), directory
    )
    nlp = treewright.load(directory)
    gold = parse_sentences(build_toy_treebank(20, seed=9))
    assert evaluate(gold, nlp.complete_all(map(strip_annotation, gold)))["LAS"].f1 > 95
    networks = Networks(read_model(directory))
    load_onnx_weights(networks, directory)
    assert len(networks.parser.upper.layers) == nlp.manifest.encoder.n_layers
    assert list(networks.parser.labels.state_dict()) == ["deprels.weight", "deprels.bias"]
