"""The graph parser's network, after Wang, Jiang and Tu (2020): a binary decision and a label for each arc.

Arc logits are [batch, dependent, head]. The basic tree is an input, so that the graph is consistent with it.
Submodule attribute names and the `forward` parameters of the two stages are stored in ONNX files.
"""

from itertools import product

import torch
from torch import Tensor, nn
from torch.nn import functional

from treewright.model_format.manifest import Labels
from treewright.training.networks.layers import init_near_zero

GRAPH_HIDDEN_WIDTH = 128
GRAPH_LABEL_WIDTH = 64

_ARC_WIDTH = 64
_ARC_LOGIT_DIVISOR = 4
_TREE_LAYER_COUNT = 2
_FACTOR_COUNT = 7
_FACTOR_RANK = 16
_MEAN_FIELD_ITERATION_COUNT = 3
# Paths from a dependent to a candidate head in the basic tree, as (steps up, steps down), shortest first.
_TREE_PATHS = sorted(product(range(4), repeat=2), key=sum)
_PATH_TYPE_COUNT = len(_TREE_PATHS) + 1  # the last type covers all longer paths
_BASIC_ARC_PATH = (1, 0)
_PATH_LOGIT_SCALE = 3
# Initial logits by path type.
_BASIC_ARC_PRIOR = 3.0
_SHORT_PATH_PRIOR = -5.0
_LONG_PATH_PRIOR = -9.0


class TreeLayer(nn.Module):
    """One round of message passing: each word receives messages from its head and its dependents."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(GRAPH_HIDDEN_WIDTH)
        self.mix = nn.Linear(3 * GRAPH_HIDDEN_WIDTH, GRAPH_HIDDEN_WIDTH)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, adjacency: Tensor) -> Tensor:
        """Update `states` [batch, length, width] over the tree in `adjacency` [batch, dependent, head]."""
        normalized = self.norm(states)
        head_messages = adjacency @ normalized
        dependent_messages = adjacency.transpose(1, 2) @ functional.relu(normalized) / 2
        messages = torch.cat([normalized, head_messages, dependent_messages], dim=2)
        return states + self.dropout(functional.gelu(self.mix(messages)))


class SecondOrderInference(nn.Module):
    """Mean-field inference over sibling, co-parent and grandparent factors.

    The score of a word triple is a low-rank trilinear form, so an iteration takes a few matrix products and
    needs no tensor of cubic size.
    """

    def __init__(self) -> None:
        super().__init__()
        self.factors = nn.Linear(GRAPH_HIDDEN_WIDTH, _FACTOR_COUNT * _FACTOR_RANK)

    def forward(self, states: Tensor, unary_logits: Tensor) -> Tensor:
        """Refine `unary_logits` [batch, dependent, head], given `states` [batch, length, width]."""
        factors = (self.factors(states).tanh() / 2).split(_FACTOR_RANK, dim=2)
        sibling, parent, child, co_parent, grandchild, middle, grandparent = factors
        # The sums below also pair each arc with itself, so that term is subtracted.
        self_pair_factors = torch.cat([sibling * sibling, child], dim=2)
        self_pair_scores = self_pair_factors @ _concatenate_and_transpose([parent, co_parent * co_parent])
        logits = unary_logits
        for _ in range(_MEAN_FIELD_ITERATION_COUNT):
            probabilities = logits.sigmoid()
            transposed = probabilities.transpose(1, 2)
            dependent_factors = [
                sibling,
                child * (probabilities @ co_parent),
                grandchild,
                middle * (transposed @ grandchild),
            ]
            head_factors = [
                parent * (transposed @ sibling),
                co_parent,
                middle * (probabilities @ grandparent),
                grandparent,
            ]
            pair_scores = torch.cat(dependent_factors, dim=2) @ _concatenate_and_transpose(head_factors)
            logits = unary_logits + pair_scores - probabilities * self_pair_scores
        return logits


class GraphArcStage(nn.Module):
    """The stage that scores every pair of words as an arc of the enhanced graph."""

    def __init__(self, state_width: int, labels: Labels, dropout: float, *, second_order: bool) -> None:
        super().__init__()
        self.narrow = init_near_zero(nn.Linear(state_width, GRAPH_HIDDEN_WIDTH))
        self.deprels = nn.Embedding(len(labels.deprels), GRAPH_HIDDEN_WIDTH)
        self.upos = nn.Embedding(len(labels.upos), GRAPH_HIDDEN_WIDTH)
        self.layers = nn.ModuleList(TreeLayer(dropout) for _ in range(_TREE_LAYER_COUNT))
        self.norm = nn.LayerNorm(GRAPH_HIDDEN_WIDTH)
        self._projection_widths = [_ARC_WIDTH] * 2 + [GRAPH_LABEL_WIDTH] * 2 + [_PATH_TYPE_COUNT] * 2
        self.roles = nn.Linear(GRAPH_HIDDEN_WIDTH, sum(self._projection_widths))
        priors = [_BASIC_ARC_PRIOR if path == _BASIC_ARC_PATH else _SHORT_PATH_PRIOR for path in _TREE_PATHS]
        self.prior = nn.Parameter(torch.tensor([*priors, _LONG_PATH_PRIOR]))
        self.second_order = SecondOrderInference() if second_order else None

    def forward(
        self, states: Tensor, marks: Tensor, heads: Tensor, padding: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Return arc logits, label vectors of dependents and of heads, and the path type of each word pair.

        `states` is [batch, length, state_width]. `marks` [batch, length, 3] holds the prompt features: hint
        type, relation and UPOS. `heads` [batch, length] is the basic tree. Logits and path types are
        [batch, dependent, head], and label vectors are [batch, length, GRAPH_LABEL_WIDTH]. `padding` is an
        additive mask of the logits, and each padding position must be its own head.
        """
        word_indices = torch.arange(heads.shape[1], device=heads.device).expand_as(heads)
        path_types = _classify_tree_paths(word_indices, heads)
        adjacency = (heads[:, :, None] == word_indices[:, None, :]).to(states.dtype)
        states = self.narrow(states) + (self.deprels(marks[:, :, 1]) + self.upos(marks[:, :, 2])) / 2
        for layer in self.layers:
            states = layer(states, adjacency)
        states = self.norm(states)
        projections = self.roles(states).split(self._projection_widths, dim=2)
        arc_queries, arc_keys, dependent_vectors, head_vectors, dependent_biases, head_biases = projections
        dependent_logits = (_PATH_LOGIT_SCALE * dependent_biases + self.prior).gather(2, path_types)
        head_logits = _PATH_LOGIT_SCALE * head_biases.transpose(1, 2).gather(1, path_types)
        logits = dependent_logits + head_logits + arc_queries @ arc_keys.transpose(1, 2) / _ARC_LOGIT_DIVISOR
        if padding is not None:
            logits = logits + padding
        if self.second_order:
            logits = self.second_order(states, logits)
        return logits, dependent_vectors, head_vectors, path_types


class GraphLabelStage(nn.Module):
    """The stage that labels the selected arcs."""

    def __init__(self, label_count: int) -> None:
        super().__init__()
        self.kinds = nn.Embedding(_PATH_TYPE_COUNT, GRAPH_HIDDEN_WIDTH)
        self.hidden = nn.Linear(3 * GRAPH_LABEL_WIDTH, GRAPH_HIDDEN_WIDTH)
        self.labels = nn.Linear(GRAPH_HIDDEN_WIDTH, label_count)

    def forward(self, dependents: Tensor, heads: Tensor, kinds: Tensor) -> Tensor:
        """Map label vectors [arcs, width] and the path types in `kinds` [arcs] to logits [arcs, labels]."""
        pair_features = torch.cat([dependents, heads, dependents * heads], dim=1)
        return self.labels(functional.gelu(self.hidden(pair_features) + self.kinds(kinds)))


def _concatenate_and_transpose(factors: list[Tensor]) -> Tensor:
    """Map tensors [batch, length, rank] to one tensor [batch, len(factors) * rank, length]."""
    return torch.cat(factors, dim=2).transpose(1, 2)


def _classify_tree_paths(word_indices: Tensor, heads: Tensor) -> Tensor:
    """Return the index in `_TREE_PATHS` of each word pair's shortest path, as [batch, dependent, head]."""
    grandparents = heads.gather(1, heads)
    ancestors = [word_indices, heads, grandparents, heads.gather(1, grandparents)]
    path_types = torch.full((1,), len(_TREE_PATHS), device=heads.device)
    for path_type, (steps_up, steps_down) in reversed(list(enumerate(_TREE_PATHS))):
        has_path = ancestors[steps_up][:, :, None] == ancestors[steps_down][:, None, :]
        path_types = torch.where(has_path, path_type, path_types)
    return path_types
