"""Running the segmenter network on slices of its input."""

import numpy as np
import pytest

from treewright.model_format.directory import find_model_directory, get_stage_path, read_manifest
from treewright.runtime.features.pretokenizer import build_segmenter_inputs, pretokenize_batch
from treewright.runtime.onnx_sessions import open_stage_function
from treewright.runtime.segmentation.row_slicing import run_in_row_slices


@pytest.mark.parametrize("row_count", [1500, 1501, 3000, 3010])
def test_run_in_row_slices_equals_one_call(row_count):
    directory = find_model_directory("fast")
    dilations = read_manifest(directory).segmenter.dilations
    run_stage = open_stage_function(get_stage_path(directory, "segmenter"))
    text = " ".join(f"Dr. Lee didn't see {number} ships." for number in range(400))
    pretokens, _, paragraph_indices = pretokenize_batch([text])
    inputs, _ = build_segmenter_inputs(pretokens, paragraph_indices, 0, max(dilations))
    inputs = {name: array[:row_count] for name, array in inputs.items()}
    outputs = run_in_row_slices(run_stage, sum(dilations), inputs)
    for output, expected in zip(outputs, run_stage(inputs), strict=True):
        assert len(output) == row_count
        np.testing.assert_array_equal(output, expected)
