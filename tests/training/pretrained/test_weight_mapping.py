"""Loading pretrained encoders into the parser network."""

from collections import Counter

import pytest
import torch
import transformers
from support.toy_models import save_toy_encoder
from torch import nn

from treewright import ModelError
from treewright.model_format.manifest import Labels
from treewright.runtime.features.subwords import SubwordEncoder
from treewright.training.export.quantization import fake_quantize
from treewright.training.networks.parser import ParserNetwork
from treewright.training.pretrained.weight_mapping import load_pretrained_encoder
from treewright.training.recipe import NetworkSettings

FORMS = ["The", "farmers", "painted", "a", "boat", "."]
LABELS = Labels(languages=["en"], upos=["_"], xpos=["_"], features=[], deprels=["_"])


def load_encoder(directory, **settings):
    return load_pretrained_encoder(str(directory), Counter(FORMS), NetworkSettings(**settings))


def build_subword_inputs(tokenizer, config):
    subword_encoder = SubwordEncoder(tokenizer, config.n_positions)
    inputs = subword_encoder.build_inputs(subword_encoder.split_into_windows(FORMS))
    return {name: torch.from_numpy(array) for name, array in inputs.items()}


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert", "electra"])
def test_mapped_weights_reproduce_reference_hidden_states(tmp_path, family):
    tokenizer, config, weights = load_encoder(save_toy_encoder(tmp_path, family))
    network = ParserNetwork(config, LABELS, 0).eval()
    assert not network.load_state_dict(weights, strict=False).unexpected_keys
    for new_layer in (network.pieces.spell, network.pieces.pool):
        nn.init.zeros_(new_layer.weight)
    inputs = build_subword_inputs(tokenizer, config)
    reference = transformers.AutoModel.from_pretrained(tmp_path).eval()
    embeddings = reference.embeddings.word_embeddings.weight
    embeddings.data = fake_quantize(embeddings)
    states = reference(inputs["pieces"], output_hidden_states=True).hidden_states
    torch.testing.assert_close(network.pieces(**inputs), states[2][0, inputs["first"]], atol=1e-5, rtol=0)
    torch.testing.assert_close(network.upper.layers[0](states[2], None, None), states[3], atol=1e-5, rtol=0)


@pytest.mark.parametrize("family", ["bert", "xlm-roberta"])
def test_pruned_vocabulary_keeps_subwords_and_embeddings_of_training_data(tmp_path, family):
    original = load_encoder(save_toy_encoder(tmp_path, family))
    vocabulary_size = original.config.n_pieces - 5
    pruned = load_encoder(tmp_path, vocabulary_size=vocabulary_size)
    assert pruned.config.n_pieces == pruned.tokenizer.get_vocab_size()
    assert pruned.config.n_pieces <= vocabulary_size
    text = " ".join([*FORMS, "Q", "語"])
    expected, actual = (
        encoder.weights["pieces.pieces.weight"][encoder.tokenizer.encode(text).ids]
        for encoder in (original, pruned)
    )
    assert torch.equal(actual, expected)


def test_freeze_layers_computes_no_gradient_through_them(tmp_path):
    tokenizer, config, _ = load_encoder(save_toy_encoder(tmp_path), layers=2)
    assert config.n_layers == 2
    assert config.n_piece_layers == 1
    stage = ParserNetwork(config, LABELS, 0).pieces
    stage.freeze_layers(1)
    layer_outputs = []
    stage.layers[0].register_forward_hook(lambda _layer, _inputs, output: layer_outputs.append(output))
    stage(**build_subword_inputs(tokenizer, config)).sum().backward()
    assert [output.requires_grad for output in layer_outputs] == [False]
    names_with_gradient = {name for name, weight in stage.named_parameters() if weight.grad is not None}
    assert names_with_gradient == {"spelling.table.weight", "pool.weight", "pool.bias"}


def test_load_pretrained_encoder_unsupported_architecture_raises(tmp_path):
    transformers.GPT2Config().save_pretrained(tmp_path)
    with pytest.raises(ModelError, match="is of type gpt2"):
        load_encoder(tmp_path)


def test_load_pretrained_encoder_missing_directory_raises():
    with pytest.raises(ModelError, match="no such encoder directory"):
        load_encoder("./no/such")


@pytest.mark.parametrize("config_overrides", [{"num_hidden_layers": 4}, {"intermediate_size": 48}])
def test_load_pretrained_encoder_missing_or_mismatched_weights_raises(tmp_path, config_overrides):
    save_toy_encoder(tmp_path)
    transformers.AutoConfig.from_pretrained(tmp_path, **config_overrides).save_pretrained(tmp_path)
    with pytest.raises(ModelError, match=r"no weights that match its config for encoder\.layer"):
        load_encoder(tmp_path)


def test_load_pretrained_encoder_corrupt_file_raises(tmp_path):
    (save_toy_encoder(tmp_path) / "model.safetensors").write_bytes(b"truncated")
    with pytest.raises(ModelError, match="cannot load the encoder"):
        load_encoder(tmp_path)
