"""Device and precision selection, and PyTorch stages wrapped as stage functions for the runtime."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial

import torch
from torch import nn

from treewright.arrays import Array, StageInputs
from treewright.errors import InputError
from treewright.runtime.onnx_sessions import StageFunction
from treewright.training.networks.model import Networks

_CPU_BF16_CAPABILITIES = ("avx512_bf16", "amx_bf16", "bf16")
_CUDA_INFERENCE_BATCH_ROWS = 8000
_CPU_INFERENCE_BATCH_ROWS = 1000


def select_device(name: str | None) -> torch.device:
    """Return the device called `name`. For None, return CUDA if it is available, and otherwise the CPU."""
    if name not in (None, "cpu", "cuda"):
        raise InputError(f"device (--device) is {name!r}; it must be cpu or cuda")
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "device is 'cuda', but PyTorch detects no CUDA device; "
            "install its CUDA build, or omit device (--device)"
        )
    # cuDNN attention builds an execution plan for each input shape, and nearly every batch has a new shape.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def use_mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """Return a bf16 autocast context, disabled without hardware support: emulation is slower than float32."""
    if device.type == "cuda":
        has_native_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        has_native_bf16 = any(torch.cpu.get_capabilities().get(flag) for flag in _CPU_BF16_CAPABILITIES)
    return torch.autocast(device.type, torch.bfloat16, enabled=has_native_bf16)


def get_inference_batch_rows(device: torch.device) -> int:
    """Return the batch size, in rows, for inference on `device`."""
    return _CUDA_INFERENCE_BATCH_ROWS if device.type == "cuda" else _CPU_INFERENCE_BATCH_ROWS


def create_torch_stage_functions(
    networks: Networks, *, use_float32: bool = False
) -> dict[str, StageFunction]:
    """Wrap each stage of `networks`, which must be in `eval` mode when the functions are called."""
    return {
        name: create_torch_stage_function(stage, use_float32=use_float32)
        for name, stage in networks.get_stages().items()
    }


def create_torch_stage_function(stage: nn.Module, *, use_float32: bool = False) -> StageFunction:
    """Wrap `stage` as a function of NumPy arrays. `use_float32` disables mixed precision."""
    return partial(_run_stage, stage, use_float32)


def _run_stage(stage: nn.Module, use_float32: bool, inputs: StageInputs) -> list[Array]:
    device = next(stage.parameters()).device
    with torch.no_grad(), nullcontext() if use_float32 else use_mixed_precision(device):
        outputs = stage(**{name: torch.from_numpy(array).to(device) for name, array in inputs.items()})
    return [output.float().cpu().numpy() for output in (outputs if isinstance(outputs, tuple) else [outputs])]
