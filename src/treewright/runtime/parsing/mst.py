"""Maximum spanning tree decoding (Chu-Liu-Edmonds). Scores are [dependent, head]; index 0 is the root."""

import numpy as np

from treewright.arrays import Array

# Finite, so that trees that contain masked arcs can still be compared.
MASKED_SCORE = -1e7

_Arc = tuple[int, int]
"""The word ids of a dependent and its head."""


def decode_trees(scores: Array) -> Array:
    """Return the best single-rooted trees [sentences, 1 + words] for [sentences, dependent, head] scores."""
    heads: Array = scores.argmax(axis=2)
    heads[:, 0] = 0
    for row in np.flatnonzero(~compute_tree_mask(heads)):
        heads[row] = decode_mst(scores[row])
    return heads


def compute_tree_mask(heads: Array) -> Array:
    """Return whether each row of `heads` [sentences, 1 + words] is acyclic and has exactly one root word."""
    root_indices = np.arange(0, heads.size, heads.shape[1])[:, None]
    ancestors = heads + root_indices  # flat indices
    for _ in range(heads.shape[1].bit_length()):  # Pointer jumping: each step doubles the distance.
        ancestors = ancestors.take(ancestors)
    return (ancestors == root_indices).all(axis=1) & ((heads[:, 1:] == 0).sum(axis=1) == 1)


def decode_mst(scores: Array) -> list[int]:
    """Return the heads of the best tree with exactly one root word, by Chu-Liu-Edmonds in quadratic time.

    Each node first selects its best non-root head, which creates cycles. The node with the largest gain from
    attaching to the root breaks its cycle that way, and every other cycle is contracted, until none remains.
    The result is the best tree under a root arc penalty that admits only one such arc. Node ids above the
    last word id are contracted cycles.
    """
    node_count = len(scores)
    score_matrix, word_ids = scores.astype(np.float64), np.arange(node_count)
    score_matrix[word_ids, word_ids] = -np.inf
    best_heads = 1 + score_matrix[:, 1:].argmax(axis=1)
    selected_arcs = dict(enumerate(enumerate(best_heads.tolist())))  # by node
    root_gains = dict(enumerate((score_matrix[:, 0] - score_matrix[word_ids, best_heads]).tolist()))
    del selected_arcs[0], root_gains[0]
    # For each contracted node, indexed by head: the gain of the incoming arc, and the word that it enters.
    incoming_arcs: dict[int, tuple[Array, Array | int]] = {}
    contracted_parents: dict[int, int] = {}
    node_by_word = word_ids.copy()
    visited: set[int] = set()
    cycles = [
        cycle
        for word_id in root_gains
        if word_id not in visited and (cycle := _find_cycle(word_id, selected_arcs, node_by_word, visited))
    ]
    root_node = max(root_gains, key=root_gains.__getitem__)
    while len(cycles) > 1 or root_node not in cycles[0]:
        cycle, new_node = cycles.pop(-2 if root_node in cycles[-1] else -1), len(selected_arcs) + 1
        gains, dependents = np.full(node_count, -np.inf), word_ids
        for node in cycle:
            node_gains, node_dependents = incoming_arcs.pop(node, None) or (score_matrix[node], node)
            node_gains = node_gains - node_gains[selected_arcs[node][1]]
            dependents = np.where(node_gains > gains, node_dependents, dependents)
            gains = np.maximum(gains, node_gains)
            node_by_word[node_by_word == node] = contracted_parents[node] = new_node
        gains[node_by_word == new_node] = -np.inf
        head = 1 + int(gains[1:].argmax())
        incoming_arcs[new_node] = gains, dependents
        selected_arcs[new_node] = int(dependents[head]), head
        root_gains[new_node] = gains[0] - gains[head]
        if root_gains[new_node] > root_gains[root_node]:
            root_node = new_node
        if new_node in (cycle := _find_cycle(new_node, selected_arcs, node_by_word, set())):
            cycles.append(cycle)
    root_word = int(incoming_arcs[root_node][1][0]) if root_node in incoming_arcs else root_node  # type: ignore[index]
    selected_arcs[root_node] = root_word, 0
    return _expand_cycles(selected_arcs, contracted_parents, node_count)


def _find_cycle(
    node: int, selected_arcs: dict[int, _Arc], node_by_word: Array, visited: set[int]
) -> list[int]:
    """Follow heads from `node`, and return the cycle reached, or [] on reaching an earlier `visited` node."""
    path = []
    while node not in visited:
        visited.add(node)
        path.append(node)
        node = node_by_word.item(selected_arcs[node][1])
    return path[path.index(node) :] if node in path else []


def _expand_cycles(
    selected_arcs: dict[int, _Arc], contracted_parents: dict[int, int], node_count: int
) -> list[int]:
    """Return the heads, expanding the outermost cycle first.

    The incoming arc of a contracted node overrides the arcs of all nested nodes that contain its dependent.
    """
    heads = [0] * node_count
    overridden_nodes = set()
    for node in sorted(selected_arcs, reverse=True):
        if node in overridden_nodes:
            continue
        inner_node, head = selected_arcs[node]
        heads[inner_node] = head
        while inner_node != node:
            overridden_nodes.add(inner_node)
            inner_node = contracted_parents[inner_node]
    return heads
