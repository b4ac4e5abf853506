"""The pairs of nodes in a block that are connected by an arc, by adjacency or by dominance."""

import re
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from treewright.document.enhanced_deps import ENHANCED_ARC_PATTERN
from treewright.query.node_table import (
    NO_NODE,
    EncodedValues,
    Indices,
    Mask,
    NodeTable,
    decode_cell,
    encode_values,
)
from treewright.query.request import ENHANCED_PREFIX, LabelTest, Relation, RelationType

MAX_CANDIDATES = 2_000_000
"""The maximum size of an intermediate result for one block, which bounds both time and memory."""


class CandidateLimitError(Exception):
    """A join exceeds `MAX_CANDIDATES`. The argument is the index of the sentence with the most rows."""


class MalformedDepsError(Exception):
    """A DEPS cell is invalid. The argument is the index of its sentence."""


class NodePairs(NamedTuple):
    """Parallel arrays of nodes. `labels` is None unless the pairs are arcs."""

    sources: Indices
    targets: Indices
    labels: EncodedValues | None = None

    def select(self, selection: Mask | Indices) -> "NodePairs":
        """Return the pairs that `selection` indexes."""
        labels = self.labels and EncodedValues(self.labels.codes[selection], self.labels.dictionary)
        return NodePairs(self.sources[selection], self.targets[selection], labels)


class RelationIndex:
    """Computes the relations of a `NodeTable` on first use."""

    def __init__(self, table: NodeTable) -> None:
        self._table = table

    def get_pairs(self, relation: Relation) -> NodePairs:
        """Return the pairs in `relation`. A pair is repeated only for the parallel arcs of a named arc."""
        if relation.type == RelationType.DOMINANCE:
            return self._dominance_pairs
        if relation.type == RelationType.ADJACENCY:
            words = np.flatnonzero(self._table.is_word)
            return NodePairs(words[:-1], words[1:]).select(self._table.word_ids[words[1:]] > 1)
        arcs = self.get_arcs(relation.label)
        return (
            self._deduplicate_pairs(arcs) if relation.label.includes_enhanced and not relation.name else arcs
        )

    def get_arcs(self, label_test: LabelTest) -> NodePairs:
        """Return the arcs that `label_test` selects."""
        if not label_test.includes_enhanced:
            arcs = self._basic_arcs
        else:
            arcs = self._all_arcs if label_test.includes_basic else self._enhanced_arcs
        assert arcs.labels
        is_selected = list(map(label_test.is_satisfied, arcs.labels.dictionary))
        return arcs.select(np.array(is_selected, bool)[arcs.labels.codes])

    @cached_property
    def _basic_arcs(self) -> NodePairs:
        dependents = np.flatnonzero(self._table.heads != NO_NODE)
        labels = self._table.get_attribute(dependents, "deprel")
        return NodePairs(self._table.heads[dependents], dependents, labels)

    @cached_property
    def _all_arcs(self) -> NodePairs:
        basic, enhanced = self._basic_arcs, self._enhanced_arcs
        assert basic.labels and enhanced.labels
        codes = np.concatenate([basic.labels.codes, enhanced.labels.codes + len(basic.labels.dictionary)])
        return NodePairs(
            np.concatenate([basic.sources, enhanced.sources]),
            np.concatenate([basic.targets, enhanced.targets]),
            EncodedValues(codes, basic.labels.dictionary + enhanced.labels.dictionary),
        )

    @cached_property
    def _enhanced_arcs(self) -> NodePairs:
        table = self._table
        cell_codes, cells = table.get_cells(np.arange(len(table)), "deps")
        arcs_by_cell = list(map(_parse_deps, cells))
        arcs = [arc for cell_arcs in arcs_by_cell for arc in cell_arcs]
        arc_cells = np.repeat(np.arange(len(cells)), list(map(len, arcs_by_cell)))
        dependents, arc_indices = join_keys(cell_codes, arc_cells, table.sentence_indices)
        word_ids = np.array([word_id for word_id, _, _ in arcs], np.intp)[arc_indices]
        heads = table.find_words(table.sentence_indices[dependents], word_ids)
        if table.is_empty.any() or any(empty_id for _, empty_id, _ in arcs):
            empty_ids = EncodedValues(arc_indices, [empty_id for _, empty_id, _ in arcs]).decode()
            is_empty = empty_ids.astype(bool)
            heads[is_empty] = self._find_empty_nodes(dependents[is_empty], empty_ids[is_empty].tolist())
        if (is_malformed := heads == NO_NODE).any():
            raise MalformedDepsError(table.sentence_indices[dependents[is_malformed][0]])
        label_codes, labels = encode_values([label for _, _, label in arcs])
        return NodePairs(heads, dependents, EncodedValues(label_codes[arc_indices], labels))

    def _find_empty_nodes(self, dependents: Indices, empty_ids: list[str]) -> list[int]:
        """Return the empty node that has each of `empty_ids` in the sentence of its dependent."""
        table = self._table
        nodes = np.flatnonzero(table.is_empty)
        node_ids = map(decode_cell, table.get_cells(nodes, "id").decode())
        node_keys = zip(table.sentence_indices[nodes].tolist(), node_ids, strict=True)
        node_by_key = dict(zip(node_keys, nodes.tolist(), strict=True))
        keys = zip(table.sentence_indices[dependents].tolist(), empty_ids, strict=True)
        return [node_by_key.get(key, NO_NODE) for key in keys]

    @cached_property
    def _dominance_pairs(self) -> NodePairs:
        table = self._table
        sentence_sizes = np.bincount(table.sentence_indices)[table.sentence_indices]
        ancestors = descendants = np.flatnonzero(table.is_word)
        levels = [(ancestors[:0], descendants[:0])]
        pair_count = 0
        while len(descendants):
            ancestors = table.heads[ancestors]
            # The depth limit terminates the loop if the heads form a cycle.
            is_valid = (ancestors != NO_NODE) & (len(levels) < sentence_sizes[descendants])
            ancestors, descendants = ancestors[is_valid], descendants[is_valid]
            levels.append((ancestors, descendants))
            if (pair_count := pair_count + len(descendants)) > MAX_CANDIDATES:
                raise CandidateLimitError(table.sentence_indices[descendants[0]])
        sources, targets = map(np.concatenate, zip(*levels, strict=True))
        return self._deduplicate_pairs(NodePairs(sources, targets))

    def _deduplicate_pairs(self, pairs: NodePairs) -> NodePairs:
        _, first_indices = np.unique(pairs.sources * len(self._table) + pairs.targets, return_index=True)
        return pairs.select(first_indices)


def join_keys(left_keys: Indices, right_keys: Indices, left_sentences: Indices) -> tuple[Indices, Indices]:
    """Return the left and right indices of all pairs of equal keys, ordered by the left index.

    `left_sentences` has the sentence index of each left key. More than `MAX_CANDIDATES` pairs raise
    `CandidateLimitError`.
    """
    order = np.argsort(right_keys, kind="stable")
    sorted_keys = right_keys[order]
    starts = np.searchsorted(sorted_keys, left_keys)
    counts = np.searchsorted(sorted_keys, left_keys, side="right") - starts
    if counts.sum() > MAX_CANDIDATES:
        raise CandidateLimitError(np.bincount(left_sentences, counts).argmax())
    left_indices = np.repeat(np.arange(len(left_keys)), counts)
    shifts = starts - (np.cumsum(counts) - counts)
    return left_indices, order[np.arange(len(left_indices)) + shifts[left_indices]]


@lru_cache(maxsize=16384)
def _parse_deps(cell: bytes) -> tuple[tuple[int, str | None, str], ...]:
    """Return the word id, empty node id and label of each head. A malformed arc has no existing head."""
    text = decode_cell(cell)
    arcs: list[tuple[int, str | None, str]] = []
    for arc in text.split("|") if text else ():
        match = ENHANCED_ARC_PATTERN.fullmatch(arc)
        head_id, label = match.groups() if match else (arc, "")
        is_word_id = match and re.fullmatch("0|[1-9][0-9]*", head_id)
        label = ENHANCED_PREFIX + label
        arcs.append((int(head_id), None, label) if is_word_id else (0, head_id if match else "?", label))
    return tuple(arcs)
