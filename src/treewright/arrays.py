"""NumPy type aliases."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
StageInputs = dict[str, Array]
