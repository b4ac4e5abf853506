"""Weight quantization and static activation ranges."""

import numpy as np
import pytest
import torch
from torch import nn

from treewright.model_format.manifest import EncoderConfig
from treewright.runtime.onnx_sessions import open_stage_function
from treewright.training.export.activation_ranges import observe_activation_ranges
from treewright.training.export.onnx_io import export_stage
from treewright.training.export.quantization import Int8Linear
from treewright.training.networks.layers import EncoderLayer


def observe_layer(rows):
    """Return the quantization parameters of a linear layer that receives `rows`, or None."""
    layer = nn.Linear(rows.shape[1], 2)
    with observe_activation_ranges(layer) as params_by_layer:
        for batch in rows.split(500):
            layer(batch)
    return params_by_layer.get(layer)


def build_rows(row_count):
    return torch.tensor([-1.0, 0.5, 3.0]).repeat(row_count, 1)


def test_int8_linear_sum_of_two_products_fits_int16():
    assert 2 * 255 * int(Int8Linear(nn.Linear(64, 64), None).columns.abs().max()) < 2**15


@pytest.mark.parametrize("outlier_count", [0, 2])
def test_observe_activation_ranges_maps_range_to_uint8_and_clips_rare_outliers(outlier_count):
    rows = build_rows(4000)
    rows[:outlier_count] *= 100
    params = observe_layer(rows)
    assert params.scale == pytest.approx(4 / 255)
    assert params.zero_point == 64


def test_observe_activation_ranges_too_few_rows_omits_layer():
    assert observe_layer(build_rows(1999)) is None


def test_observe_activation_ranges_frequent_outliers_omits_layer():
    rows = build_rows(4000)
    rows[:100] *= 100
    assert observe_layer(rows) is None


class SingleLayer(nn.Module):
    def __init__(self):
        super().__init__()
        sizes = {"width": 16, "feedforward_width": 32, "n_heads": 2, "n_pieces": 10, "n_positions": 10}
        config = EncoderConfig(**sizes, n_layers=1, n_piece_layers=0, n_lower_layers=1, norm_epsilon=1e-5)
        self.layer = EncoderLayer(config, 0.0, is_word_level=True, has_prompt=False)

    def forward(self, states):
        return self.layer(states, None, None)


@torch.no_grad()
def test_export_stage_dynamically_quantized_layer_matches_torch_in_any_batch(tmp_path):
    torch.manual_seed(0)
    stage, states, path = SingleLayer(), torch.randn(5, 2, 16), tmp_path / "lower.onnx"
    export_stage(stage, {"states": (torch.float32, ("batch", "length", 16))}, path, {})
    run_stage = open_stage_function(path)
    (output,) = run_stage({"states": states.numpy()})
    np.testing.assert_allclose(output, stage(states).numpy(), atol=0.05)
    np.testing.assert_array_equal(run_stage({"states": states[3:4].numpy()})[0], output[3:4])
