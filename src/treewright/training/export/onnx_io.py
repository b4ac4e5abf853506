"""Export network stages as ONNX graphs, and load weights from them."""

import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx.numpy_helper import to_array
from onnxscript import opset21
from torch import Tensor, nn
from torch.export import Dim

from treewright.errors import ModelError
from treewright.model_format.directory import get_stage_path
from treewright.model_format.manifest import EncoderConfig
from treewright.runtime.features.hashed_features import HASHED_FEATURE_COUNT
from treewright.training.export.activation_ranges import QuantizationParamsByLayer
from treewright.training.export.quantization import dequantize_weights, quantize_module
from treewright.training.networks.model import Axes, Networks, StageSignature
from treewright.training.networks.parser import get_head_widths

_OPSET_VERSION = 21
# The size of each dynamic axis in the example inputs for tracing.
_EXAMPLE_AXIS_SIZES = {"batch": 2, "length": 11, "words": 7, "arcs": 3, "pretokens": 40, "classes": 5}
# By stage, the parameters that an ONNX file may lack: auxiliary heads, which `forward` does not call, and the
# line break embedding of a segmenter without extended features.
_OPTIONAL_PREFIXES = {"segmenter": ("upos.", "language.", "line_break."), "chunks": ("upos.",)}


def export_stages(
    networks: Networks,
    config: EncoderConfig,
    params_by_layer: QuantizationParamsByLayer,
    model_directory: Path,
    *,
    only_stage: str | None = None,
) -> None:
    """Export all stages of `networks`, or the one called `only_stage`, to `model_directory`."""
    signatures = _build_signatures(config)
    for name, stage in networks.get_stages(only_stage).items():
        export_stage(stage, signatures[name], get_stage_path(model_directory, name), params_by_layer)


def export_stage(
    stage: nn.Module, signature: StageSignature, path: Path, params_by_layer: QuantizationParamsByLayer
) -> None:
    """Quantize a copy of `stage`, and write it to `path` as an ONNX graph."""
    with warnings.catch_warnings(action="ignore"):
        logging.getLogger("torch.onnx").setLevel(logging.ERROR)
        program = torch.onnx.export(
            quantize_module(stage, params_by_layer),
            tuple(_build_example_input(dtype, axes) for dtype, axes in signature.values()),
            input_names=list(signature),
            dynamic_shapes=tuple(_get_dynamic_axes(axes) for _, axes in signature.values()),
            opset_version=_OPSET_VERSION,
            # The graph optimizer merges and renames weights, but `load_onnx_weights` needs their names.
            optimize=False,
            custom_translation_table={torch.ops.aten.index_add.default: _translate_index_add},
            verbose=False,
        )
    assert program is not None
    model_proto = program.model_proto
    graph = model_proto.graph
    # The metadata holds stack traces, which contain file paths of the training machine.
    protos: list[Any] = [model_proto, graph, *graph.node, *graph.input, *graph.output]
    for proto in protos:
        del proto.metadata_props[:]
    del graph.value_info[:]
    onnx.save(model_proto, path)


def load_onnx_weights(networks: Networks, model_directory: Path, *, only_stage: str | None = None) -> None:
    """Load the weights in `model_directory` into `networks`, or into the stage called `only_stage`.

    Where `networks` has more classes than the stored model, the additional rows keep their initial values.
    Raises `ModelError` if a parameter is missing from its ONNX file.
    """
    for stage_name, stage in networks.get_stages(only_stage).items():
        load_stage_weights(stage, stage_name, model_directory)


def load_stage_weights(stage: nn.Module, stage_name: str, model_directory: Path) -> None:
    """Load the ONNX file of one stage into `stage`, as `load_onnx_weights` describes."""
    path = get_stage_path(model_directory, stage_name)
    stored_weights = _read_weights(path)
    optional_prefixes = _OPTIONAL_PREFIXES.get(stage_name, ())
    missing_names = []
    for name, weight in stage.state_dict().items():
        if name in stored_weights:
            weight[: len(stored_weights[name])] = stored_weights[name]
        elif not name.startswith(optional_prefixes):
            missing_names.append(name)
    if missing_names:
        raise ModelError(f"{path}: missing weights for the parameters {', '.join(missing_names)}")


def _translate_index_add(data: Any, dim: int, index: Any, source: Any) -> Any:
    """Translate `Tensor.index_add` on the first axis. The default translation copies `data` three times."""
    assert dim == 0
    axes: Any = [1]
    return opset21.ScatterND(data, opset21.Unsqueeze(index, axes), source, reduction="add")


def has_stored_weights(stage: nn.Module, path: Path) -> bool:
    """Return whether `stage` has the same value for each parameter in the ONNX file at `path`."""
    stored_weights = _read_weights(path)
    return all(
        torch.equal(weight.cpu(), stored_weights[name])
        for name, weight in stage.state_dict().items()
        if name in stored_weights
    )


def _read_weights(path: Path) -> dict[str, Tensor]:
    initializers = onnx.load(path).graph.initializer
    return dequantize_weights({tensor.name: torch.tensor(to_array(tensor)) for tensor in initializers})


def _build_signatures(config: EncoderConfig) -> dict[str, StageSignature]:
    head_widths = get_head_widths(config)
    states = torch.float32, ("batch", "length", config.width)
    word_indices = torch.int64, ("words",)
    arc_indices = torch.int64, ("arcs",)
    label_vectors = torch.float32, ("arcs", head_widths.labels)
    return {
        "segmenter": {
            "spelling": (torch.int64, ("pretokens", HASHED_FEATURE_COUNT)),
            "context": (torch.int64, ("pretokens",)),
            "is_atom": (torch.float32, ("pretokens", 1)),
        },
        "pieces": {
            "pieces": (torch.int64, ("batch", "length")),
            "spelling": (torch.int64, ("words", HASHED_FEATURE_COUNT)),
            "first": word_indices,
            "last": word_indices,
        },
        "lower": {"states": states},
        "tags": {
            "states": (torch.float32, ("words", config.width)),
            "xpos_classes": (torch.int64, ("classes",)),
        },
        "lemmas": {"vectors": (torch.float32, ("words", head_widths.bottleneck))},
        "upper": {
            "states": states,
            "marks": (torch.int64, ("batch", "length", 3)),
            "dependents": arc_indices,
            "heads": arc_indices,
        },
        "labels": {"dependents": label_vectors, "heads": label_vectors},
    }


def _build_example_input(dtype: torch.dtype, axes: Axes) -> Tensor:
    shape = [_EXAMPLE_AXIS_SIZES[axis] if isinstance(axis, str) else axis for axis in axes]
    return torch.zeros(shape, dtype=dtype)


def _get_dynamic_axes(axes: Axes) -> dict[int, object]:
    return {index: Dim.DYNAMIC for index, axis in enumerate(axes) if isinstance(axis, str)}
