"""The two chunk taggers: a head on the encoder's lower layers, and the BiLSTM of Oliveira et al.

Submodule attribute names and the parameter of `ChunkTaggerNetwork.forward` are stored in ONNX files.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from treewright.training.networks.layers import HashedFeatureEmbedding

_CONVOLUTION_WIDTH = 128
_CONVOLUTION_LAYER_COUNT = 2
_HASH_BUCKET_COUNT = 32768
_EMBEDDING_WIDTH = 100
# Larger than the default, because plain SGD converges slowly on inputs of small magnitude.
_EMBEDDING_INIT_STD = 0.35
_LSTM_WIDTH = 300


class ChunkTaggerNetwork(nn.Module):
    """An encoder with a head for chunk tags, and an auxiliary `upos` head that only training uses."""

    def __init__(self, encoder: nn.Module, width: int, tag_count: int, upos_count: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.tags = nn.Linear(width, tag_count)
        self.upos = nn.Linear(width, upos_count)

    def forward(self, words: Tensor) -> Tensor:
        """Map encoder states or hashed features [batch, length, ...] to logits [batch, length, tags]."""
        return self.tags(self.encoder(words))


class ConvolutionalEncoder(nn.Module):
    """Residual convolutions with kernel size 3 over the states of the frozen encoder."""

    def __init__(self, input_width: int, dropout: float) -> None:
        super().__init__()
        self.narrow = nn.Linear(input_width, _CONVOLUTION_WIDTH)
        self.layers = nn.ModuleList(
            nn.Linear(3 * _CONVOLUTION_WIDTH, _CONVOLUTION_WIDTH) for _ in range(_CONVOLUTION_LAYER_COUNT)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor) -> Tensor:
        """Map [batch, length, input_width] to [batch, length, _CONVOLUTION_WIDTH]."""
        states = self.narrow(self.dropout(states))
        for layer in self.layers:
            padded = functional.pad(self.dropout(states), (0, 0, 1, 1))
            windows = torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], dim=2)
            states = states + functional.gelu(layer(windows))
        return states


class BidirectionalLSTM(nn.Module):
    """An LSTM with one input and one output, so that export can replace it with the ONNX operator."""

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(_EMBEDDING_WIDTH, _LSTM_WIDTH, batch_first=True, bidirectional=True)

    def forward(self, embeddings: Tensor) -> Tensor:
        """Map [batch, length, _EMBEDDING_WIDTH] to [batch, length, 2 * _LSTM_WIDTH]."""
        return self.lstm(embeddings)[0]


class BiLSTMEncoder(nn.Module):
    """A bidirectional LSTM over embeddings of hashed features."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.spelling = HashedFeatureEmbedding(_HASH_BUCKET_COUNT, _EMBEDDING_WIDTH, dropout)
        nn.init.normal_(self.spelling.table.weight, std=_EMBEDDING_INIT_STD)
        self.both_ways = BidirectionalLSTM()

    def forward(self, hashed_features: Tensor) -> Tensor:
        """Map [batch, length, features] to [batch, length, 2 * _LSTM_WIDTH]."""
        return self.both_ways(self.spelling(hashed_features))


def build_chunker_network(
    network_type: str, state_width: int, tag_count: int, upos_count: int, dropout: float
) -> ChunkTaggerNetwork:
    """Build the chunk tagger of `network_type`, which is "encoder" or "bilstm"."""
    if network_type == "bilstm":
        return ChunkTaggerNetwork(BiLSTMEncoder(dropout), 2 * _LSTM_WIDTH, tag_count, upos_count)
    return ChunkTaggerNetwork(
        ConvolutionalEncoder(state_width, dropout), _CONVOLUTION_WIDTH, tag_count, upos_count
    )
