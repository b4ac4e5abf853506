"""Structured pruning of an encoder's feed-forward blocks, which take most of its inference time."""

from typing import Self

import torch
from torch import Tensor, nn
from torch.nn import functional

from treewright.training.networks.layers import EncoderLayer

_DAMPING = 1e-3  # relative to the mean of the diagonal; keeps the moment matrix invertible


class ActivationRecorder:
    """A context manager that accumulates the second moments of each feed-forward block's activations.

    `moments` maps the block's output layer to a matrix [units + 1, units + 1].
    """

    def __init__(self, network: nn.Module) -> None:
        self.layers = [module for module in network.modules() if isinstance(module, EncoderLayer)]
        self.moments: dict[nn.Module, Tensor] = {}

    def __enter__(self) -> Self:
        self._hooks = [layer.contract.register_forward_pre_hook(self._record_inputs) for layer in self.layers]
        return self

    def __exit__(self, *_: object) -> None:
        for hook in self._hooks:
            hook.remove()

    def _record_inputs(self, output_layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = functional.pad(inputs[0].flatten(0, 1), (0, 1), value=1.0)  # a constant input for the bias
        self.moments[output_layer] = self.moments.get(output_layer, 0) + (rows.T @ rows).double()


@torch.no_grad()
def prune_feedforward(layer: EncoderLayer, moments: Tensor, width: int) -> None:
    """Keep the `width` most salient feed-forward units of `layer`, and refit their output weights.

    `moments` is the layer's matrix from `ActivationRecorder`.
    """
    moments = moments / moments[-1, -1]
    moments += torch.eye(len(moments), device=moments.device) * _DAMPING * moments.diagonal().mean()
    output_weights = torch.cat([layer.contract.weight, layer.contract.bias[:, None]], dim=1).double()
    inverse = torch.linalg.inv(moments)
    is_kept = torch.ones(len(moments) - 1, dtype=torch.bool, device=moments.device)
    # Units are correlated, so they are removed one at a time, as in Optimal Brain Surgeon.
    for _ in range(len(is_kept) - width):
        saliencies = (output_weights.square().sum(dim=0) / inverse.diagonal())[:-1]
        unit_index = int(saliencies.where(is_kept, torch.inf).argmin())
        is_kept[unit_index] = False
        coefficients = inverse[unit_index] / inverse[unit_index, unit_index]
        output_weights.addr_(output_weights[:, unit_index].clone(), coefficients, alpha=-1)
        inverse.addr_(inverse[:, unit_index].clone(), coefficients, alpha=-1)
    kept_indices = is_kept.nonzero()[:, 0]
    layer.expand.weight = nn.Parameter(layer.expand.weight[kept_indices])
    layer.expand.bias = nn.Parameter(layer.expand.bias[kept_indices])
    layer.contract.weight = nn.Parameter(output_weights[:, kept_indices].float())
    layer.contract.bias = nn.Parameter(output_weights[:, -1].float())
    layer.expand.out_features = layer.contract.in_features = len(kept_indices)
