"""Modules that several networks share. Submodule and parameter attribute names are stored in ONNX files."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from treewright.model_format.manifest import EncoderConfig
from treewright.runtime.features.prompts import HINT_TYPE_COUNT

_MAX_DISTANCE = 24  # in words; greater distances use the same bias
# Rows of the distance bias table that follow the signed distances, and the distances that initialize them.
_TO_ROOT_ROW = 2 * _MAX_DISTANCE + 1
_FROM_ROOT_ROW = 2 * _MAX_DISTANCE + 2
_ROOT_INITIAL_DISTANCES = (4, 0)
_BIAS_SCALE = 8  # lets a bias reach useful values at the learning rate of the other weights
_MIN_CUDA_ROW_MULTIPLE = 128
_NEAR_ZERO_INIT_STD = 1e-3
_EMBEDDING_INIT_STD = 0.05
_SMALL_CONVOLUTION_INIT_STD = 0.2


class HintedArcs(NamedTuple):
    """The hinted arcs of a batch: flat word indices and hint types, each of shape [arcs]."""

    dependents: Tensor
    heads: Tensor
    hint_types: Tensor


class Linear(nn.Linear):
    """A linear layer that pads the row count on CUDA.

    cuBLAS takes longer to plan a new shape than to run it, so padding limits the number of distinct shapes.
    """

    def forward(self, input: Tensor, class_indices: Tensor | None = None) -> Tensor:
        """Map [..., in_features] to [..., out_features], or only to the outputs in `class_indices`."""
        if class_indices is not None:
            return functional.linear(input, self.weight[class_indices], self.bias[class_indices])
        if not (input.is_cuda and input.numel()):
            return super().forward(input)
        rows = input.flatten(0, -2)
        row_multiple = max((1 << len(rows).bit_length()) // 4, _MIN_CUDA_ROW_MULTIPLE)
        padded = functional.pad(rows, (0, 0, 0, -len(rows) % row_multiple))
        return super().forward(padded)[: len(rows)].view(*input.shape[:-1], -1)


def init_near_zero(linear: nn.Linear) -> nn.Linear:
    """Initialize `linear` near zero and return it, so that a new branch preserves pretrained outputs."""
    nn.init.normal_(linear.weight, std=_NEAR_ZERO_INIT_STD)
    nn.init.zeros_(linear.bias)
    return linear


def create_zero_embedding(row_count: int, width: int) -> nn.Embedding:
    """Create an embedding whose weights are all zero."""
    embedding = nn.Embedding(row_count, width)
    nn.init.zeros_(embedding.weight)
    return embedding


class HashedFeatureEmbedding(nn.Module):
    """The sum of the embeddings of a word's hashed features.

    Dropout removes whole features, which improves accuracy on out-of-vocabulary words.
    """

    def __init__(self, bucket_count: int, width: int, dropout: float) -> None:
        super().__init__()
        self._bucket_count = bucket_count
        self.table = nn.Embedding(bucket_count, width)
        nn.init.normal_(self.table.weight, std=_EMBEDDING_INIT_STD)
        self._dropout_rate = dropout

    def forward(self, hashed_features: Tensor) -> Tensor:
        """Map [..., features] to [..., width]."""
        vectors: Tensor = self.table(hashed_features % self._bucket_count)
        if self.training:
            vectors = vectors * functional.dropout(torch.ones_like(vectors[..., :1]), self._dropout_rate)
        return vectors.sum(dim=-2)


class DistanceBias(nn.Module):
    """A learned bias for each signed distance between two words, and for pairs that include the root.

    The initial bias is `-decay_exponent * log(distance)`, so a positive exponent favours short distances.
    """

    def __init__(self, head_count: int, *, decay_exponent: float = 0.0) -> None:
        super().__init__()
        signed_distances = torch.tensor([*range(-_MAX_DISTANCE, _MAX_DISTANCE + 1), *_ROOT_INITIAL_DISTANCES])
        log_distances = signed_distances.abs().clamp_min(1).log()
        initial_weights = -decay_exponent / _BIAS_SCALE * log_distances[:, None].repeat(1, head_count)
        self.table = nn.Embedding.from_pretrained(initial_weights, freeze=False)

    def forward(self, states: Tensor) -> Tensor:
        """Return the bias [1, heads, length, length] for `states` [batch, length, width]."""
        positions = torch.arange(states.shape[1], device=states.device)
        rows = (positions[None, :] - positions[:, None]).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE
        rows = torch.where(positions[None, :] == 0, _TO_ROOT_ROW, rows)
        rows = torch.where(positions[:, None] == 0, _FROM_ROOT_ROW, rows)
        return functional.embedding(rows, _BIAS_SCALE * self.table.weight).permute(2, 0, 1).contiguous()[None]


class DepthwiseConvolution(nn.Module):
    """A residual depthwise convolution with kernel size 3, which encodes word order at almost no cost."""

    def __init__(self, width: int, init_std: float) -> None:
        super().__init__()
        self.left = nn.Parameter(init_std * torch.randn(width))
        self.right = nn.Parameter(init_std * torch.randn(width))

    def forward(self, states: Tensor, padding: Tensor | None) -> Tensor:
        """Update `states` [batch, length, width]. `padding` is an additive mask [batch, 1, 1, length]."""
        masked = states if padding is None else states * (padding[:, 0, 0, :, None] == 0)
        previous, following = (functional.pad(masked, (0, 0, shift, -shift)) for shift in (1, -1))
        return states + self.left * previous + self.right * following


class Attention(nn.Module):
    """Multi-head attention. It owns no weights, so that export can replace it with faster operators."""

    def __init__(self, head_count: int, dropout: float) -> None:
        super().__init__()
        self.head_count = head_count
        self._dropout_rate = dropout

    def forward(self, states: Tensor, projection: nn.Module, bias: Tensor | None) -> Tensor:
        """Attend over `states` [batch, length, width], which `projection` maps to queries, keys and values.

        `bias` is added to the attention logits [batch, heads, length, length].
        """
        query, key, value = projection(states).unflatten(2, (3, self.head_count, -1)).permute(2, 0, 3, 1, 4)
        dropout_rate = self._dropout_rate if self.training else 0.0
        output = functional.scaled_dot_product_attention(query, key, value, bias, dropout_rate)
        return output.transpose(1, 2).flatten(2)


class PaperPrompt(nn.Module):
    """Prompt attention as Paev, Simov and Osenova define it: LN(word + Prompt(hinted head))."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.from_head = init_near_zero(Linear(config.width, config.width))
        self.norm = nn.LayerNorm(config.width, config.norm_epsilon)

    def forward(self, states: Tensor, arcs: HintedArcs) -> Tensor:
        """Update `states` [words, width] with a message from each hinted head."""
        messages = self.from_head(states[arcs.heads]).to(states.dtype)
        return self.norm(states.index_put((arcs.dependents,), messages, accumulate=True))


class ExtendedPrompt(nn.Module):
    """Prompt attention with messages in both directions of a hinted arc, gated by the hint type."""

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.from_head = init_near_zero(Linear(config.width, config.width))
        self.from_dependent = init_near_zero(Linear(config.width, config.width))
        self.gate = create_zero_embedding(HINT_TYPE_COUNT, config.width)

    def forward(self, states: Tensor, arcs: HintedArcs) -> Tensor:
        """Update `states` [words, width] at both ends of each hinted arc."""
        gate = 1 + self.gate(arcs.hint_types)
        messages = [
            self.from_head(states.index_select(0, arcs.heads)) * gate,
            self.from_dependent(states.index_select(0, arcs.dependents)) * gate,
        ]
        receivers = torch.cat([arcs.dependents, arcs.heads])
        return states.index_add(0, receivers, torch.cat(messages).to(states.dtype))


class EncoderLayer(nn.Module):
    """A BERT layer, with optional prompt attention between self-attention and the feed-forward block."""

    def __init__(
        self, config: EncoderConfig, dropout: float, *, is_word_level: bool, has_prompt: bool
    ) -> None:
        super().__init__()
        width = config.width
        has_convolution = is_word_level and config.scorer != "paper"
        convolution_init_std = _SMALL_CONVOLUTION_INIT_STD if config.is_small else 0.0
        self.neighbours = DepthwiseConvolution(width, convolution_init_std) if has_convolution else None
        self.project = Linear(width, 3 * width)
        self.attention = Attention(config.n_heads, dropout)
        self.merge = Linear(width, width)
        self.attention_norm = nn.LayerNorm(width, config.norm_epsilon)
        if has_prompt:
            self.prompt = PaperPrompt(config) if config.prompt_form == "paper" else ExtendedPrompt(config)
        self.expand = Linear(width, config.feedforward_width)
        # ReLU has no cost after quantization, but a pretrained layer requires GELU.
        self.activation = nn.ReLU() if config.is_small else nn.GELU()
        self.contract = Linear(config.feedforward_width, width)
        self.output_norm = nn.LayerNorm(width, config.norm_epsilon)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, states: Tensor, bias: Tensor | None, padding: Tensor | None, arcs: HintedArcs | None = None
    ) -> Tensor:
        """Update `states` [batch, length, width]. The attention `bias` must already include `padding`."""
        if self.neighbours:
            states = self.neighbours(states, padding)
        attention_output = self.merge(self.attention(states, self.project, bias))
        states = self.attention_norm(states + self.dropout(attention_output))
        if arcs is not None:
            states = self.prompt(states.flatten(0, 1), arcs).view_as(states)
        feedforward_output = self.contract(self.activation(self.expand(states)))
        return self.output_norm(states + self.dropout(feedforward_output))
