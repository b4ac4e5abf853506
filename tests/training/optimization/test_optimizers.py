"""The Muon optimizer, and resuming it from a checkpoint."""

from copy import deepcopy

import pytest
import torch
from torch import nn

from treewright.training.optimization.checkpoints import CheckpointStore
from treewright.training.optimization.optimizers import build_optimizer, orthogonalize_matrix


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_orthogonalize_matrix_keeps_singular_vectors_and_equalizes_singular_values(shape):
    torch.manual_seed(0)
    left_vectors, _, right_vectors = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    matrix = left_vectors * torch.logspace(-1, 1, 8) @ right_vectors
    projected = left_vectors.T @ orthogonalize_matrix(matrix) @ right_vectors.T
    singular_values = projected.diag()
    torch.testing.assert_close(projected, singular_values.diag(), atol=1e-3, rtol=0)
    assert singular_values.min() > 0.6
    assert singular_values.max() < 1.25


def test_muon_reduces_loss_and_resumes_exactly(tmp_path):
    torch.manual_seed(0)
    network = nn.ModuleDict({"layers": nn.Sequential(nn.Linear(6, 6)), "output": nn.Linear(6, 1)})
    inputs, resumed_network = torch.randn(50, 6), deepcopy(network)

    def run_steps(network, optimizer):
        losses = []
        for _ in range(30):
            loss = (network.output(network.layers(inputs)) - inputs[:, :1]).square().mean()
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        return losses

    optimizer = build_optimizer("muon", network, lambda _: 0.05)
    resumed_optimizer = build_optimizer("muon", resumed_network, lambda _: 0.05)
    losses = run_steps(network, optimizer)
    assert losses[-1] < losses[0] / 10
    muon_names = [
        name for name, weight in network.named_parameters() if "momentum" in optimizer.state[weight]
    ]
    assert muon_names == ["layers.0.weight"]
    CheckpointStore(tmp_path, "toy").save_latest(network, optimizer, 30, 0.0)
    CheckpointStore(tmp_path, "toy").load_latest(resumed_network, resumed_optimizer)
    assert run_steps(resumed_network, resumed_optimizer) == run_steps(network, optimizer)
