"""Checkpoints of a training run, as safetensors files that are replaced atomically."""

import math
from collections import defaultdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from treewright.errors import ModelError
from treewright.filesystem.atomic_write import replace_file_atomically


class CheckpointStore:
    """The latest training state of one network, and its weights with the best dev score."""

    def __init__(self, directory: Path, task_name: str) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self._latest_path = directory / f"{task_name}-latest.safetensors"
        self._best_path = directory / f"{task_name}-best.safetensors"

    def load_latest(self, network: nn.Module, optimizer: torch.optim.Optimizer) -> tuple[int, float]:
        """Load the latest state, and return its step count and elapsed seconds, or zeros if none exists."""
        completed_step_count = _read_metadata_value(self._latest_path, "step")
        if completed_step_count is None:
            return 0, 0.0
        tensors = load_file(self._latest_path)
        network.load_state_dict(tensors, strict=False)
        optimizer_state: dict[int, dict[str, Tensor]] = defaultdict(dict)
        for name, tensor in tensors.items():
            if name.startswith("optimizer "):
                _, parameter_index, state_key = name.split()
                optimizer_state[int(parameter_index)][state_key] = tensor
        optimizer.load_state_dict(optimizer.state_dict() | {"state": optimizer_state})
        return int(completed_step_count), _read_metadata_value(self._latest_path, "seconds") or 0.0

    def save_latest(
        self,
        network: nn.Module,
        optimizer: torch.optim.Optimizer,
        completed_step_count: int,
        elapsed_seconds: float,
    ) -> None:
        """Save the trainable weights and the optimizer state."""
        optimizer_tensors = {
            f"optimizer {parameter_index} {state_key}": tensor
            for parameter_index, state in optimizer.state_dict()["state"].items()
            for state_key, tensor in state.items()
        }
        tensors = _get_trainable_weights(network) | optimizer_tensors
        _write_checkpoint(
            self._latest_path, tensors, {"step": repr(completed_step_count), "seconds": repr(elapsed_seconds)}
        )

    def save_if_best(self, network: nn.Module, score: float) -> bool:
        """Save the weights if `score` is the best so far, and return whether it is.

        On a tie, the later weights are saved, because they have been trained longer.
        """
        best_score = _read_metadata_value(self._best_path, "score")
        is_best = score >= (-math.inf if best_score is None else best_score)
        if is_best:
            _write_checkpoint(self._best_path, _get_trainable_weights(network), {"score": repr(score)})
        return is_best

    def load_best(self, network: nn.Module) -> None:
        """Load the weights with the best dev score into `network`."""
        network.load_state_dict(load_file(self._best_path), strict=False)


def _get_trainable_weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: weight.detach() for name, weight in network.named_parameters() if weight.requires_grad}


def _write_checkpoint(path: Path, tensors: dict[str, Tensor], metadata: dict[str, str]) -> None:
    with replace_file_atomically(path) as temporary_path:
        try:
            save_file(tensors, temporary_path, metadata)
        except SafetensorError as error:
            raise ModelError(f"{path}: cannot write this checkpoint ({error})") from None


def _read_metadata_value(path: Path, key: str) -> float | None:
    if not path.exists():
        return None
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            return float(metadata[key]) if key in metadata else None
    except SafetensorError as error:
        raise ModelError(
            f"{path}: corrupt checkpoint ({error}); remove its directory to restart training"
        ) from None
