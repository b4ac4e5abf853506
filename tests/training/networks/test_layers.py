"""Shared modules, and pruning of their feed-forward blocks."""

import torch
from torch import nn

from treewright.model_format.manifest import EncoderConfig
from treewright.training.networks.layers import EncoderLayer, HintedArcs, PaperPrompt
from treewright.training.pretrained.feedforward_pruning import ActivationRecorder, prune_feedforward

ENCODER_CONFIG = EncoderConfig(
    n_pieces=10,
    n_positions=10,
    width=32,
    feedforward_width=64,
    n_heads=2,
    n_layers=3,
    n_piece_layers=2,
    n_lower_layers=2,
    norm_epsilon=1e-12,
)


def test_paper_prompt_matches_published_formula():
    prompt, states = PaperPrompt(ENCODER_CONFIG), torch.randn(5, ENCODER_CONFIG.width)
    nn.init.normal_(prompt.from_head.weight)
    adjacency = torch.zeros(5, 5)
    adjacency[[1, 4], [2, 2]] = 1
    arcs = HintedArcs(torch.tensor([1, 4]), torch.tensor([2, 2]), torch.tensor([4, 4]))
    expected = prompt.norm(states + adjacency @ prompt.from_head(states))
    torch.testing.assert_close(prompt(states, arcs), expected)


@torch.no_grad()
def test_prune_feedforward_duplicate_units_preserves_output():
    torch.manual_seed(0)
    layer = EncoderLayer(ENCODER_CONFIG, 0.0, is_word_level=False, has_prompt=False)
    states = torch.randn(50, 20, ENCODER_CONFIG.width)
    layer.expand.weight[32:] = layer.expand.weight[:32]
    layer.expand.bias[32:] = layer.expand.bias[:32]
    with ActivationRecorder(layer) as recorder:
        expected = layer(states, None, None)
    prune_feedforward(layer, recorder.moments[layer.contract], 32)
    assert layer.expand.weight.shape == (32, ENCODER_CONFIG.width)
    torch.testing.assert_close(layer(states, None, None), expected, atol=0.02, rtol=0)
