"""The segmenter's network: gated, dilated convolutions over the pre-tokens of a paragraph.

Submodule attribute names and the parameters of `SegmenterNetwork.forward` are stored in ONNX files.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from treewright.model_format.manifest import Labels, SegmenterConfig
from treewright.runtime.features.line_breaks import LINE_BREAK_CLASS_COUNT
from treewright.runtime.features.pretokenizer import LINE_BREAK_STRIDE
from treewright.training.networks.layers import HashedFeatureEmbedding, Linear, create_zero_embedding

_FEATURE_WIDTH = 64
_FEATURE_DROPOUT_FACTOR = 1.5  # relative to the dropout rate of the layers
_LINE_BREAK_SCALE = 4  # lets these rare inputs reach useful values at the learning rate of the other weights
_BOUNDARY_CLASS_COUNT = 3  # inside a token, end of a token, end of a multiword token


class GatedConvolution(nn.Module):
    """A residual GLU convolution with kernel size 3.

    It is a linear layer over shifted copies of its input, so that it is quantized like the other layers.
    """

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self._dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.mix = Linear(3 * width, 2 * width)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, is_pretoken: Tensor) -> Tensor:
        """Update `states` [rows, width]. `is_pretoken` [rows, 1] is 0 for the padding between paragraphs."""
        dilation = self._dilation
        normalized = self.norm(states) * is_pretoken
        padded = functional.pad(normalized, (0, 0, dilation, dilation))
        windows = torch.cat([padded[: -2 * dilation], normalized, padded[2 * dilation :]], dim=1)
        return states + self.dropout(functional.glu(self.mix(windows)))


class SegmenterNetwork(nn.Module):
    """A classifier of token and sentence boundaries after each pre-token."""

    def __init__(self, config: SegmenterConfig, labels: Labels, dropout: float = 0.0) -> None:
        super().__init__()
        self.spelling = HashedFeatureEmbedding(
            config.n_buckets, _FEATURE_WIDTH, _FEATURE_DROPOUT_FACTOR * dropout
        )
        self.widen = Linear(_FEATURE_WIDTH, config.width)
        self.context = create_zero_embedding(2 * (1 + len(labels.languages)), config.width)
        self.line_break = create_zero_embedding(LINE_BREAK_CLASS_COUNT, config.width)
        self.layers = nn.ModuleList(
            GatedConvolution(config.width, dilation, dropout) for dilation in config.dilations
        )
        self.norm = nn.LayerNorm(config.width)
        self.token = Linear(config.width, _BOUNDARY_CLASS_COUNT)
        self.sentence = Linear(config.width, 1)
        # Auxiliary heads, which are not exported. They make the states encode sentence structure, and the
        # language whose tokenization conventions apply.
        self.upos = Linear(config.width, len(labels.upos))
        self.language = Linear(config.width, len(labels.languages))

    def forward(self, spelling: Tensor, context: Tensor, is_atom: Tensor) -> tuple[Tensor, Tensor]:
        """Return logits of token boundaries [rows, 3] and of sentence ends [rows].

        The parameters are those of `encode_pretokens`, under their ONNX input names.
        """
        states = self.encode_pretokens(spelling, context, is_atom)
        return self.token(states), self.sentence(states)[:, 0]

    def encode_pretokens(self, hashed_features: Tensor, context_ids: Tensor, is_pretoken: Tensor) -> Tensor:
        """Return states [rows, width].

        `hashed_features` is [rows, features]. `context_ids` [rows] encodes the given language, adjacent
        whitespace and the line break class. `is_pretoken` [rows, 1] is 0 for the padding between paragraphs.
        """
        states = self.widen(self.spelling(hashed_features)) + self.context(context_ids % LINE_BREAK_STRIDE)
        states = states + _LINE_BREAK_SCALE * self.line_break(context_ids // LINE_BREAK_STRIDE)
        for layer in self.layers:
            states = layer(states, is_pretoken)
        return self.norm(states)
