"""Run the segmenter network on slices of a long input, so that its temporary arrays stay small."""

import numpy as np

from treewright.arrays import Array, StageInputs
from treewright.runtime.onnx_sessions import StageFunction

_MAX_SLICE_ROW_COUNT = 1500


def run_in_row_slices(run_stage: StageFunction, context_row_count: int, inputs: StageInputs) -> list[Array]:
    """Return `run_stage(inputs)`. No output row may depend on a row more than `context_row_count` away."""
    row_count = len(inputs["context"])
    if row_count <= _MAX_SLICE_ROW_COUNT:
        return run_stage(inputs)
    slice_outputs = []
    for start in range(0, row_count, _MAX_SLICE_ROW_COUNT):
        input_rows = slice(
            max(start - context_row_count, 0), start + _MAX_SLICE_ROW_COUNT + context_row_count
        )
        outputs = run_stage({name: array[input_rows] for name, array in inputs.items()})
        slice_outputs.append(
            [output[start - input_rows.start :][:_MAX_SLICE_ROW_COUNT] for output in outputs]
        )
    return list(map(np.concatenate, zip(*slice_outputs, strict=True)))
