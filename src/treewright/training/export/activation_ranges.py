"""Static quantization parameters, for the layers whose inputs fit one fixed 8-bit range.

Static quantization takes two operators and per-row dynamic quantization takes eight, which in a small layer
cost more than the matrix product.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import torch
from torch import Tensor, nn

_UINT8_MAX = 255
_MIN_CALIBRATION_ROW_COUNT = 2000
_MAX_CALIBRATION_ROW_COUNT = 100_000
_CLIPPED_ROW_FRACTION = 0.001
# If scale exceeds this fraction of the median row RMS, the layer uses per-row dynamic quantization.
_MAX_RELATIVE_SCALE = 0.12


class QuantizationParams(NamedTuple):
    """Static uint8 quantization of a layer's input: q = round(x / scale) + zero_point."""

    scale: float
    zero_point: int


QuantizationParamsByLayer = Mapping[nn.Module, QuantizationParams]


@contextmanager
def observe_activation_ranges(network: nn.Module) -> Iterator[QuantizationParamsByLayer]:
    """Record the inputs of the linear layers of `network`. The yielded mapping is filled on exit."""
    statistics_by_layer: dict[nn.Module, list[Tensor]] = defaultdict(list)

    def record_inputs(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].flatten(0, -2).float()
        statistics_by_layer[layer].append(
            torch.stack([-rows.amin(dim=1), rows.amax(dim=1), rows.square().mean(dim=1).sqrt()])
        )

    params_by_layer: dict[nn.Module, QuantizationParams] = {}
    linear_layers = [module for module in network.modules() if isinstance(module, nn.Linear)]
    hooks = [layer.register_forward_pre_hook(record_inputs) for layer in linear_layers]
    try:
        yield params_by_layer
    finally:
        for hook in hooks:
            hook.remove()
    for layer, batch_statistics in statistics_by_layer.items():
        if (params := _fit_quantization_params(torch.cat(batch_statistics, dim=1))) is not None:
            params_by_layer[layer] = params


def _fit_quantization_params(row_statistics: Tensor) -> QuantizationParams | None:
    """Return None if there are too few rows, or if a static scale would be too coarse.

    `row_statistics` [3, rows] holds the negated minimum, the maximum and the RMS of each input row.
    """
    row_count = row_statistics.shape[1]
    if row_count < _MIN_CALIBRATION_ROW_COUNT:
        return None
    sample = row_statistics[:, :: 1 + row_count // _MAX_CALIBRATION_ROW_COUNT]
    limits = sample[:2].quantile(1 - _CLIPPED_ROW_FRACTION, dim=1).clamp_min(0)
    negative_range, positive_range = limits.tolist()
    scale = (negative_range + positive_range) / _UINT8_MAX
    if 0 < scale <= _MAX_RELATIVE_SCALE * sample[2].median():
        return QuantizationParams(scale, round(negative_range / scale))
    return None
