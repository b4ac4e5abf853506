"""The graph parser's network."""

from itertools import product

import torch

from treewright.model_format.manifest import Labels
from treewright.training.networks.graph_parser import GRAPH_HIDDEN_WIDTH, GraphArcStage, SecondOrderInference

LABELS = Labels(languages=["en"], upos=["_"], xpos=["_"], features=[], deprels=["_"])


def run_cubic_mean_field(factors, unary_logits):
    """Return mean-field logits [dependent, head], computed with an explicit score for each word triple."""
    sibling, parent, child, co_parent, grandchild, middle, grandparent = factors
    logits = unary_logits
    for _ in range(3):
        probabilities = logits.sigmoid()
        logits = unary_logits.clone()
        for dependent, head, other in product(range(len(logits)), repeat=3):
            weighted_terms = [
                probabilities[head, other] * grandchild[dependent] * middle[head] * grandparent[other],
                probabilities[other, dependent] * grandchild[other] * middle[dependent] * grandparent[head],
            ]
            if other != dependent:
                weighted_terms.append(
                    probabilities[other, head] * sibling[dependent] * sibling[other] * parent[head]
                )
            if other != head:
                weighted_terms.append(
                    probabilities[dependent, other] * child[dependent] * co_parent[head] * co_parent[other]
                )
            logits[dependent, head] += sum(weighted_terms).sum()
    return logits


@torch.no_grad()
def test_second_order_inference_equals_cubic_computation():
    torch.manual_seed(0)
    inference = SecondOrderInference()
    states, unary_logits = 3 * torch.randn(1, 5, GRAPH_HIDDEN_WIDTH), torch.randn(1, 5, 5)
    expected = run_cubic_mean_field(
        (inference.factors(states[0]).tanh() / 2).chunk(7, dim=1), unary_logits[0]
    )
    assert not torch.allclose(expected, unary_logits[0], atol=0.1)
    torch.testing.assert_close(inference(states, unary_logits)[0], expected, atol=1e-5, rtol=0)


@torch.no_grad()
def test_first_order_stage_equals_second_order_stage_with_zero_factors():
    torch.manual_seed(0)
    second_order = GraphArcStage(8, LABELS, 0.0, second_order=True)
    first_order = GraphArcStage(8, LABELS, 0.0, second_order=False)
    assert not first_order.load_state_dict(second_order.state_dict(), strict=False).missing_keys
    for parameter in second_order.second_order.parameters():
        parameter.zero_()
    inputs = torch.randn(1, 4, 8), torch.zeros(1, 4, 3, dtype=torch.int64), torch.tensor([[0, 2, 0, 2]])
    torch.testing.assert_close(first_order(*inputs), second_order(*inputs))
