"""Open ONNX Runtime sessions."""

import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from treewright.arrays import Array, StageInputs
from treewright.model_format.directory import CORE_STAGE_NAMES, get_stage_path

StageFunction = Callable[[StageInputs], list[Array]]
StageFunctions = Mapping[str, StageFunction]

# The variable has no effect on Windows, or if ONNX Runtime was imported before this package.
if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":
    onnxruntime.disable_telemetry_events()

_LOG_LEVEL_ERROR = 3
# Earlier releases cannot quantize a matrix without rows, such as the hinted arcs of a batch without hints.
_SUPPORTS_EMPTY_ARCS = tuple(map(int, onnxruntime.__version__.split(".")[:2])) >= (1, 32)


def open_stage_functions(
    model_directory: Path, stage_names: Iterable[str] = CORE_STAGE_NAMES
) -> dict[str, StageFunction]:
    """Open one session for each of `stage_names`."""
    return {name: open_stage_function(get_stage_path(model_directory, name)) for name in stage_names}


def open_stage_function(path: Path) -> StageFunction:
    """Open the ONNX file at `path` as a single-threaded CPU session, and return its run function."""
    options = onnxruntime.SessionOptions()
    # One batch per thread scales better than several threads per batch, and is safe to fork.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    # A memory pattern would be cached for each input shape, so memory would grow with the input.
    options.enable_mem_pattern = False
    # The arena of each session would retain its peak allocation.
    options.enable_cpu_mem_arena = False
    options.log_severity_level = _LOG_LEVEL_ERROR
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    run_stage = partial(session.run, None)
    if path.stem == "upper" and not _SUPPORTS_EMPTY_ARCS:
        return partial(run_with_nonempty_arcs, run_stage)
    return run_stage


def run_with_nonempty_arcs(run_upper_stage: StageFunction, inputs: StageInputs) -> list[Array]:
    """Run the `upper` stage. A batch without hinted arcs gets a dummy window that has one.

    The windows of a batch do not affect each other, so the outputs are those of the original batch.
    """
    if len(inputs["dependents"]):
        return run_upper_stage(inputs)
    window_count, length = inputs["marks"].shape[:2]
    dummy_root = np.array([window_count * length], np.int64)
    padded_inputs = {name: np.concatenate([inputs[name], inputs[name][:1]]) for name in ("states", "marks")}
    outputs = run_upper_stage({**padded_inputs, "dependents": dummy_root, "heads": dummy_root})
    return [output[:window_count] for output in outputs]
