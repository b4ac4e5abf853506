"""The optimizers that a recipe can select: AdamW, Muon and SGD."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

_ADAMW_WEIGHT_DECAY = 0.01
_ADAMW_BETAS = (0.9, 0.98)
_SGD_MOMENTUM = 0.9
_MUON_WEIGHT_DECAY = 0.1
_MUON_MOMENTUM = 0.95
# The typical RMS of an AdamW update. Muon's updates are scaled to it, so that one learning rate suits both.
_ADAMW_UPDATE_RMS = 0.2
_NEWTON_SCHULZ_ITERATION_COUNT = 5
_NEWTON_SCHULZ_COEFFICIENTS = (3.4445, -4.775, 2.0315)


def build_optimizer(
    optimizer_name: str, network: nn.Module, get_learning_rate: Callable[[str], float]
) -> torch.optim.Optimizer:
    """Build an optimizer for the trainable parameters. `get_learning_rate` receives each parameter name."""
    parameters_by_settings: dict[tuple[float, float, bool], list[nn.Parameter]] = {}
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        is_matrix = parameter.dim() > 1
        # Muon skips prompt weights, whose gradients come from few words and are mostly noise.
        is_orthogonal = optimizer_name == "muon" and is_matrix and "layers." in name and "prompt" not in name
        if is_orthogonal:
            weight_decay = _MUON_WEIGHT_DECAY
        elif is_matrix and optimizer_name != "sgd":
            weight_decay = _ADAMW_WEIGHT_DECAY
        else:
            weight_decay = 0.0
        settings = (get_learning_rate(name), weight_decay, is_orthogonal)
        parameters_by_settings.setdefault(settings, []).append(parameter)
    groups = [
        {"params": parameters, "lr": learning_rate, "weight_decay": decay, "is_orthogonal": is_orthogonal}
        for (learning_rate, decay, is_orthogonal), parameters in parameters_by_settings.items()
    ]
    if optimizer_name == "sgd":
        return torch.optim.SGD(groups, momentum=_SGD_MOMENTUM)
    optimizer_class = Muon if optimizer_name == "muon" else torch.optim.AdamW
    return optimizer_class(groups, betas=_ADAMW_BETAS, fused=True)


class Muon(torch.optim.AdamW):
    """Orthogonalized updates for parameter groups with `is_orthogonal`, and AdamW for the others.

    `torch.optim.Muon` computes in bf16, which most CPUs only emulate.
    """

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update the Muon groups and clear their gradients, so that the AdamW step skips them."""
        for group in (group for group in self.param_groups if group["is_orthogonal"]):
            for weight in group["params"]:
                state = self.state[weight]
                if not state:  # AdamW requires `step` in each state that it loads
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
                momentum = state["momentum"].lerp_(weight.grad, 1 - _MUON_MOMENTUM)
                direction = orthogonalize_matrix(weight.grad.lerp(momentum, _MUON_MOMENTUM))
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                weight.sub_(direction, alpha=group["lr"] * _ADAMW_UPDATE_RMS * max(weight.shape) ** 0.5)
                weight.grad = None
        return super().step(closure)


def orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Return `matrix` with its singular values moved close to 1 by Newton-Schulz iteration."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalize_matrix(matrix.T).T
    linear, cubic, quintic = _NEWTON_SCHULZ_COEFFICIENTS
    estimate = matrix / matrix.norm().clamp_min(1e-12)
    for _ in range(_NEWTON_SCHULZ_ITERATION_COUNT):
        gram = estimate @ estimate.T
        gram_polynomial = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        estimate = torch.addmm(estimate, gram_polynomial, estimate, beta=linear)
    return estimate
