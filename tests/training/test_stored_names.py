"""Python identifiers that reach model files or recipes. Renaming one breaks existing files."""

import hashlib
import inspect
import re

import msgspec
import onnx
import pytest
import torch
from msgspec.structs import replace
from torch import nn

from treewright import ModelError
from treewright.model_format.directory import (
    BUNDLED_MODEL_NAMES,
    find_model_directory,
    get_stage_path,
    read_model,
)
from treewright.model_format.manifest import EncoderConfig, Labels, SegmenterConfig
from treewright.training.export.onnx_io import load_onnx_weights
from treewright.training.networks.chunker import build_chunker_network
from treewright.training.networks.graph_parser import GraphArcStage, GraphLabelStage
from treewright.training.networks.model import Networks
from treewright.training.networks.parser import ParserNetwork
from treewright.training.networks.segmenter import SegmenterNetwork
from treewright.training.recipe import (
    ChunkerTrainingConfig,
    GraphTrainingConfig,
    NetworkSettings,
    ParserTrainingConfig,
    RawText,
    Recipe,
    SegmenterTrainingConfig,
    SmallNetwork,
    Treebank,
)

LABELS = Labels(languages=["en"], upos=["_"], xpos=["_"], features=[], deprels=["_"])
ENCODER_CONFIG = EncoderConfig(
    n_pieces=10,
    n_positions=10,
    width=32,
    feedforward_width=32,
    n_heads=1,
    n_layers=3,
    n_piece_layers=1,
    n_lower_layers=2,
    norm_epsilon=1e-5,
)
PAPER_CONFIG = replace(ENCODER_CONFIG, prompt_form="paper", scorer="paper")
SMALL_CONFIG = replace(ENCODER_CONFIG, n_piece_layers=0, embedding_width=8)

ONNX_INPUT_NAMES = {
    "segmenter": "spelling context is_atom",
    "pieces": "pieces spelling first last",
    "lower": "states",
    "tags": "states xpos_classes",
    "lemmas": "vectors",
    "upper": "states marks dependents heads",
    "labels": "dependents heads",
    "chunks": "words",
    "graph": "states marks heads",
    "graph_labels": "dependents heads kinds",
}
TRAINING_KEYS = "epochs batch_size learning_rate dropout evaluations optimizer minutes max_epochs"
SOURCE_KEYS = "name lang weight licence url"


def build_layer_names(*extra_names):
    names = ["project", "merge", "attention_norm", "expand", "contract", "output_norm", *extra_names]
    return " ".join(f"layers.{name}" for name in names)


def build_stage(name, config=ENCODER_CONFIG):
    if name == "segmenter":
        return SegmenterNetwork(SegmenterConfig(n_buckets=10), LABELS)
    if name == "chunks":
        return build_chunker_network("encoder", 32, 3, 3, 0.0)
    if name == "bilstm_chunks":
        return build_chunker_network("bilstm", 32, 3, 3, 0.0)
    if name == "graph":
        return GraphArcStage(32, LABELS, 0.0, second_order=True)
    if name == "graph_labels":
        return GraphLabelStage(3)
    return getattr(ParserNetwork(config, LABELS, 1), name)


@pytest.mark.parametrize("model_name", BUNDLED_MODEL_NAMES)
def test_load_onnx_weights_bundled_model_sets_every_exported_parameter(model_name):
    directory = find_model_directory(model_name)
    model = read_model(directory)
    networks = Networks(model)
    for parameter in networks.parameters():
        nn.init.constant_(parameter, torch.nan)
    if not model.manifest.segmenter.extended_features:
        nn.init.zeros_(networks.segmenter.line_break.weight)
    load_onnx_weights(networks, directory)
    assert {name for name, parameter in networks.named_parameters() if parameter.isnan().any()} == {
        "segmenter.upos.weight",
        "segmenter.upos.bias",
        "segmenter.language.weight",
        "segmenter.language.bias",
    }


@pytest.mark.parametrize(
    ("stage_name", "old_name", "new_name"),
    [("pieces", "hidden", "renamed"), ("segmenter", "widen", "renamed"), ("labels", "deprels", "upos")],
)
def test_load_onnx_weights_missing_parameter_raises(stage_name, old_name, new_name):
    directory = find_model_directory("fast")
    networks = Networks(read_model(directory))
    stage = networks.get_stages()[stage_name]
    setattr(stage, new_name, getattr(stage, old_name))
    delattr(stage, old_name)
    with pytest.raises(ModelError, match=rf"{stage_name}\.onnx: .* {new_name}\.weight, {new_name}\.bias"):
        load_onnx_weights(networks, directory, only_stage=stage_name)


@pytest.mark.parametrize("model_name", BUNDLED_MODEL_NAMES)
def test_onnx_input_names_of_bundled_model_are_frozen(model_name):
    directory = find_model_directory(model_name)
    for stage_name in (path.stem for path in directory.glob("*.onnx")):
        inputs = onnx.load(get_stage_path(directory, stage_name)).graph.input
        assert [value.name for value in inputs] == ONNX_INPUT_NAMES[stage_name].split()


@pytest.mark.parametrize("config", [ENCODER_CONFIG, PAPER_CONFIG, SMALL_CONFIG])
def test_forward_parameter_names_match_onnx_input_names(config):
    for stage_name, expected in ONNX_INPUT_NAMES.items():
        parameters = inspect.signature(build_stage(stage_name, config).forward).parameters
        assert [name for name in parameters if name != "padding"] == expected.split()


@pytest.mark.parametrize(
    ("stage_name", "config", "expected"),
    [
        (
            "segmenter",
            None,
            "spelling.table widen context line_break layers.norm layers.mix "
            "norm token sentence upos language",
        ),
        ("pieces", ENCODER_CONFIG, f"pieces positions norm spelling.table spell pool {build_layer_names()}"),
        ("pieces", SMALL_CONFIG, "pieces spelling.table hidden output norm"),
        (
            "lower",
            ENCODER_CONFIG,
            f"distance.table language {build_layer_names('neighbours.left', 'neighbours.right')}",
        ),
        ("tags", ENCODER_CONFIG, "norm hidden heads xpos"),
        ("lemmas", ENCODER_CONFIG, "rules"),
        (
            "upper",
            ENCODER_CONFIG,
            "marks distance.table norm roles bilinear arc_distance.table "
            + build_layer_names(
                "neighbours.left",
                "neighbours.right",
                "prompt.from_head",
                "prompt.from_dependent",
                "prompt.gate",
            ),
        ),
        (
            "upper",
            PAPER_CONFIG,
            f"distance.table query key {build_layer_names('prompt.from_head', 'prompt.norm')}",
        ),
        ("labels", ENCODER_CONFIG, "hidden deprels"),
        ("labels", PAPER_CONFIG, "deprels"),
        ("chunks", None, "encoder.narrow encoder.layers tags upos"),
        ("bilstm_chunks", None, "encoder.spelling.table encoder.both_ways.lstm tags upos"),
        ("graph", None, "prior narrow deprels upos layers.norm layers.mix norm roles second_order.factors"),
        ("graph_labels", None, "kinds hidden labels"),
    ],
)
def test_parameter_names_are_frozen(stage_name, config, expected):
    """`expected` omits layer indices and the suffixes that PyTorch adds."""
    parameter_names = build_stage(stage_name, config).state_dict()
    assert {re.sub(r"\.\d+|\.(weight|bias)\w*$", "", name) for name in parameter_names} == set(
        expected.split()
    )


@pytest.mark.parametrize(
    ("section_type", "expected"),
    [
        (
            Recipe,
            "name licence encoder encoder_licence from frozen keep_languages teacher teachers seed "
            "dev_sentences weights network parser segmenter segmenter_teacher chunker graph treebank raw "
            "lemmas minutes",
        ),
        (Treebank, f"{SOURCE_KEYS} train dev ignore rename tag own_conventions model_labelled test"),
        (RawText, f"{SOURCE_KEYS} files words"),
        (SmallNetwork, "layers width embedding_width"),
        (
            NetworkSettings,
            "vocabulary_size feedforward_width layers frozen_layers lower_layers piece_layers prompt_form "
            "scorer small segmenter_width",
        ),
        (ParserTrainingConfig, f"{TRAINING_KEYS} encoder_learning_rate hints grammar lexicon"),
        (SegmenterTrainingConfig, f"{TRAINING_KEYS} from"),
        (ChunkerTrainingConfig, f"{TRAINING_KEYS} batch_unit sentences network auxiliary_upos"),
        (GraphTrainingConfig, f"{TRAINING_KEYS} batch_unit sentences order deps profile train_encoder"),
    ],
)
def test_recipe_keys_and_their_order_are_frozen(section_type, expected):
    """The order matters because the encoded recipe identifies checkpoints and cached experiment models."""
    assert [field.encode_name for field in msgspec.structs.fields(section_type)] == expected.split()


def test_encoded_recipe_without_newer_keys_equals_that_of_first_release():
    recipe = Recipe(treebanks=[Treebank(train=["a.conllu"])], chunker=ChunkerTrainingConfig())
    assert hashlib.sha256(msgspec.json.encode(recipe)).hexdigest()[:12] == "cfb2dffa1299"
