"""Cache the outputs of a network stage. The key is the entire input, so an entry cannot become stale."""

from functools import lru_cache

import numpy as np

from treewright.arrays import Array, StageInputs
from treewright.runtime.onnx_sessions import StageFunction

_CACHE_SIZE = 8

_FrozenInput = tuple[str, str, tuple[int, ...], bytes]
"""The name of an input, and the dtype, shape and content of its array."""


def cache_stage_function(run_stage: StageFunction) -> StageFunction:
    """Return a thread-safe function that calls `run_stage` only for inputs that it has not seen recently."""

    @lru_cache(_CACHE_SIZE)
    def run_frozen(*inputs: _FrozenInput) -> list[Array]:
        return run_stage(
            {name: np.frombuffer(content, dtype).reshape(shape) for name, dtype, shape, content in inputs}
        )

    def run_cached(inputs: StageInputs) -> list[Array]:
        outputs = run_frozen(
            *((name, array.dtype.str, array.shape, array.tobytes()) for name, array in inputs.items())
        )
        return [output.copy() for output in outputs]

    return run_cached
