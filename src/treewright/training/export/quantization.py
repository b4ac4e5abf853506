"""Replacement modules that export as ONNX Runtime's int8 and fused operators.

Buffer names are stored in ONNX files and must not change.
"""

from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic

from treewright.training.export.activation_ranges import QuantizationParams, QuantizationParamsByLayer
from treewright.training.networks.chunker import BidirectionalLSTM
from treewright.training.networks.layers import Attention, EncoderLayer

# On x86 without VNNI, pairs of products are summed in 16 bits. With 7-bit weights the sum cannot overflow.
_MAX_LINEAR_WEIGHT = 63
_INT8_MAX = 127
_SYMMETRIC_ZERO_POINT = 128
_MIN_SCALE = 1e-12
_MIN_QUANTIZED_EMBEDDING_ROW_COUNT = 1000
# ONNX Runtime dequantizes an embedding table up to this size once, by constant folding at load time.
_MAX_FOLDED_EMBEDDING_ELEMENT_COUNT = 1 << 21
_ONNX_GATE_ORDER = [0, 3, 1, 2]  # input, output, forget and cell, as indices of PyTorch's LSTM gates
_CONTRIB_DOMAIN = "com.microsoft"


def quantize_module(original: nn.Module, params_by_layer: QuantizationParamsByLayer) -> nn.Module:
    """Return a quantized copy of `original`, which can be exported but not run.

    Linear layers that are missing from `params_by_layer` use dynamic quantization.
    """
    network = deepcopy(original).cpu().eval()
    params_by_copy = dict(zip(network.modules(), map(params_by_layer.get, original.modules()), strict=True))
    for parent in list(network.modules()):
        is_encoder = isinstance(parent, EncoderLayer)  # Its input has the root and at least one word.
        for name, module in parent.named_children():
            if isinstance(module, nn.Linear):
                setattr(parent, name, Int8Linear(module, params_by_copy[module], has_several_rows=is_encoder))
            elif (
                isinstance(module, nn.Embedding)
                and module.num_embeddings >= _MIN_QUANTIZED_EMBEDDING_ROW_COUNT
            ):
                setattr(parent, name, Int8Embedding(module))
            elif isinstance(module, Attention):
                setattr(parent, name, FusedAttention(module.head_count))
            elif isinstance(module, BidirectionalLSTM):
                setattr(parent, name, FusedLSTM(module.lstm))
    return network


def dequantize_weights(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Return the buffers in `tensors`, plus a float `weight` for each quantized layer."""
    weights = dict(tensors)
    for name, tensor in tensors.items():
        module_name, _, buffer_name = name.rpartition(".")
        if buffer_name in ("columns", "rows"):
            rows = tensor.T if buffer_name == "columns" else tensor
            weights[f"{module_name}.weight"] = rows * tensors[f"{module_name}.scales"].view(-1, 1)
    return weights


def fake_quantize(table: Tensor) -> Tensor:
    """Quantize and dequantize an embedding `table` [rows, width], as export would."""
    rows, scales = _quantize_rows(table, _INT8_MAX)
    return rows * scales


def _quantize_rows(matrix: Tensor, max_value: int) -> tuple[Tensor, Tensor]:
    """Return int8 rows in the range ±`max_value`, and their scales [rows, 1]."""
    scales = matrix.detach().abs().amax(dim=1, keepdim=True).clamp_min(_MIN_SCALE) / max_value
    return (matrix.detach() / scales).round().to(torch.int8), scales


def _quantize_activations(
    activations: Tensor, scales: Tensor, zero_points: Tensor, attributes: dict[str, Any] | None = None
) -> Tensor:
    inputs = (activations, scales, zero_points)
    return symbolic("QuantizeLinear", inputs, attributes, dtype=torch.uint8, shape=activations.shape)


class Int8Linear(nn.Module):
    """A linear layer with int8 weights.

    The input scale is static or computed per row, so a sentence's result does not depend on its batch.
    """

    def __init__(
        self, linear: nn.Linear, input_params: QuantizationParams | None, *, has_several_rows: bool = False
    ) -> None:
        super().__init__()
        self._has_several_rows = has_several_rows
        rows, scales = _quantize_rows(linear.weight, _MAX_LINEAR_WEIGHT)
        self.columns = nn.Buffer(rows.T.contiguous())
        self.scales = nn.Buffer(scales.flatten())
        self.bias = nn.Buffer(linear.bias.detach())
        self._is_static = input_params is not None
        input_scale, zero_point = input_params or (1.0, _SYMMETRIC_ZERO_POINT)
        self.step = nn.Buffer(torch.tensor(input_scale))
        self.zero_point = nn.Buffer(torch.tensor(zero_point, dtype=torch.uint8))

    def forward(self, activations: Tensor, class_indices: Tensor | None = None) -> Tensor:
        """Map [..., in_features] to [..., out_features], or only to the outputs in `class_indices`."""
        weights = (
            buffer if class_indices is None else buffer.index_select(-1, class_indices)
            for buffer in (self.columns, self.scales, self.bias)
        )
        return self._multiply(*self._quantize_input(activations), *weights)

    def compute_output_parts(self, activations: Tensor, part_count: int) -> list[Tensor]:
        """Return the output of `forward` in equal parts. Splitting the weights avoids a copy."""
        quantized_input = self._quantize_input(activations)
        weights, width = (self.columns, self.scales, self.bias), len(self.bias) // part_count
        return [
            self._multiply(*quantized_input, *(buffer[..., start : start + width] for buffer in weights))
            for start in range(0, len(self.bias), width)
        ]

    def _quantize_input(self, activations: Tensor) -> tuple[Tensor, Tensor | None]:
        """Return uint8 rows, and their scales [..., 1] unless the scale is static."""
        if self._is_static:
            return _quantize_activations(activations, self.step, self.zero_point), None
        # Two reductions are faster than `abs`, which copies the input.
        magnitudes = activations.amax(dim=-1, keepdim=True).maximum(-activations.amin(dim=-1, keepdim=True))
        row_scales = magnitudes / _INT8_MAX + _MIN_SCALE
        zero_points = self.zero_point.expand_as(row_scales)
        per_row_attributes = {"axis": -1, "block_size": len(self.columns)}
        return _quantize_activations(activations, row_scales, zero_points, per_row_attributes), row_scales

    def _multiply(
        self, rows: Tensor, row_scales: Tensor | None, columns: Tensor, scales: Tensor, bias: Tensor
    ) -> Tensor:
        def multiply_by_weights(input_scales: Tensor, *optional_inputs: Tensor | None) -> Tensor:
            return symbolic(
                f"{_CONTRIB_DOMAIN}::MatMulIntegerToFloat",
                (rows, columns, input_scales, scales, self.zero_point, *optional_inputs),
                dtype=torch.float32,
                shape=(*rows.shape[:-1], bias.shape[0]),
                version=1,
            )

        if row_scales is None:
            return multiply_by_weights(self.step, None, bias)
        # The operator applies row scales in place, but rounds differently if there is only one row.
        if self._has_several_rows:
            return multiply_by_weights(row_scales) + bias
        return multiply_by_weights(self.step) * row_scales + bias


class Int8Embedding(nn.Module):
    """An embedding table with int8 rows and one scale per row."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        rows, scales = _quantize_rows(embedding.weight, _INT8_MAX)
        self.rows = nn.Buffer(rows)
        self.scales = nn.Buffer(scales)

    def forward(self, indices: Tensor) -> Tensor:
        """Map `indices` [...] to dequantized vectors [..., width]."""
        if self.rows.numel() <= _MAX_FOLDED_EMBEDDING_ELEMENT_COUNT:
            return torch.embedding(self.rows.float() * self.scales, indices)
        return torch.embedding(self.rows, indices).float() * torch.embedding(self.scales, indices)


class FusedAttention(nn.Module):
    """`Attention` as two strided matrix products.

    With the length as the first axis, FusedMatMul reads each head in place. The MultiHeadAttention operator
    copies its inputs, which for a sentence takes as long as the products.
    """

    def __init__(self, head_count: int) -> None:
        super().__init__()
        self._head_count = head_count

    def forward(self, states: Tensor, projection: Int8Linear, bias: Tensor | None) -> Tensor:
        """Attend over `states` [batch, length, width], as `Attention.forward` does."""
        batch_size, length, width = states.shape
        head_count, head_width = self._head_count, width // self._head_count
        query, key, value = (
            _reshape_last_axes(part, head_count, head_width)
            for part in projection.compute_output_parts(states.transpose(0, 1), 3)
        )
        logits = _multiply_matrices(
            (query, key),
            {"transBatchA": 1, "transBatchB": 1, "transB": 1, "alpha": head_width**-0.5},
            (batch_size, head_count, length, length),
        )
        probabilities = (logits if bias is None else logits + bias).softmax(dim=-1)
        output = _multiply_matrices(
            (probabilities, value), {"transBatchB": 1}, (batch_size, head_count, length, head_width)
        )
        return _reshape_last_axes(output.transpose(1, 2), width)


def _multiply_matrices(
    factors: tuple[Tensor, Tensor], attributes: dict[str, Any], shape: tuple[int, ...]
) -> Tensor:
    operator = f"{_CONTRIB_DOMAIN}::FusedMatMul"
    return symbolic(operator, factors, attributes, dtype=torch.float32, shape=shape, version=1)


def _reshape_last_axes(tensor: Tensor, *sizes: int) -> Tensor:
    """Reshape the axes after the first two. A constant shape needs no operators that compute it."""
    shape = torch.tensor([0, 0, *sizes])
    return symbolic("Reshape", (tensor, shape), dtype=tensor.dtype, shape=(*tensor.shape[:2], *sizes))


class FusedLSTM(nn.Module):
    """A bidirectional LSTM as the float32 ONNX operator. Tracing `nn.LSTM` would fix the sentence length."""

    def __init__(self, lstm: nn.LSTM) -> None:
        super().__init__()
        self._hidden_width = lstm.hidden_size

        def stack_directions(name: str) -> Tensor:
            weights = torch.stack([getattr(lstm, f"{name}_l0"), getattr(lstm, f"{name}_l0_reverse")]).detach()
            return weights.unflatten(1, (len(_ONNX_GATE_ORDER), -1))[:, _ONNX_GATE_ORDER].flatten(1, 2)

        self.inputs = nn.Buffer(stack_directions("weight_ih"))
        self.states = nn.Buffer(stack_directions("weight_hh"))
        self.bias = nn.Buffer(torch.cat([stack_directions("bias_ih"), stack_directions("bias_hh")], dim=1))

    def forward(self, embeddings: Tensor) -> Tensor:
        """Map [batch, length, input_width] to [batch, length, 2 * hidden_width]."""
        states = symbolic(
            "LSTM",
            (embeddings.transpose(0, 1), self.inputs, self.states, self.bias),
            {"direction": "bidirectional", "hidden_size": self._hidden_width},
            dtype=torch.float32,
            shape=(embeddings.shape[1], 2, embeddings.shape[0], self._hidden_width),
        )
        return states.permute(2, 0, 1, 3).flatten(2)
