"""Match a request against all sentences of a block at once, as a sequence of joins and filters."""

import operator
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treewright.query.node_table import EncodedValues, Indices, Mask, NodeTable, encode_values
from treewright.query.relations import RelationIndex, join_keys
from treewright.query.request import (
    NON_INJECTIVE_SUFFIX,
    SENTENCE_VARIABLE,
    Attribute,
    Comparison,
    Condition,
    Constraint,
    Crossing,
    Disjunction,
    Distance,
    DistanceBound,
    GroupingKey,
    IncidentArc,
    Pattern,
    Precedence,
    Relation,
    RelationType,
    Request,
    list_variables,
    split_label,
)

Bindings = dict[str, NDArray[Any]]
"""A column for each variable, with a row for each match: nodes, arc labels, or sentence indices."""

_ROW_VARIABLE = "#row"
_FUNCTION_BY_OPERATOR = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Matcher:
    """Evaluates one request on one `NodeTable`."""

    def __init__(self, request: Request, table: NodeTable) -> None:
        self._request = request
        self._table = table
        self.relations = RelationIndex(table)

    def find_bindings(self) -> Bindings:
        """Return all matches, sorted by sentence and then by the nodes in the order of their declaration."""
        pattern = self._request.pattern
        bindings = self._extend_bindings({SENTENCE_VARIABLE: np.arange(len(self._table.anchors))}, pattern)
        for filter_pattern in self._request.filters:
            rows = np.arange(len(bindings[SENTENCE_VARIABLE]))
            extended = self._extend_bindings(bindings | {_ROW_VARIABLE: rows}, filter_pattern)
            is_kept = np.isin(rows, extended[_ROW_VARIABLE], invert=filter_pattern.is_negated)
            bindings = _select_rows(bindings, is_kept)
        sort_keys = [bindings[variable] for variable in (SENTENCE_VARIABLE, *pattern.nodes)]
        return _select_rows(bindings, np.lexsort(sort_keys[::-1]))

    def evaluate_key(self, bindings: Bindings, key: GroupingKey) -> EncodedValues:
        """Return the value of `key` in each row of `bindings`."""
        if isinstance(key, Distance):
            distances, is_defined = self._compute_distances(bindings, key)
            return encode_values(np.where(is_defined, distances.astype(object), np.array(None)).tolist())
        column = bindings[key.variable]
        if key.variable == SENTENCE_VARIABLE:
            return self._table.get_comment(column, key.name)
        if column.dtype == object:
            codes, labels = encode_values(column.tolist())
            return EncodedValues(codes, [split_label(label)[key.name] for label in labels])
        return self._table.get_attribute(column, key.name)

    def _extend_bindings(self, bindings: Bindings, pattern: Pattern) -> Bindings:
        """Bind the variables of `pattern`, and apply each constraint as soon as its variables are bound."""
        relations = sorted(pattern.relations, key=lambda item: (item.type.value, not item.label.tests))
        constraints = sorted(pattern.constraints, key=_estimate_cost)
        while True:
            for constraint in [item for item in constraints if set(list_variables(item)) <= bindings.keys()]:
                bindings = _select_rows(bindings, self._evaluate_constraint(bindings, constraint, pattern))
            constraints = [item for item in constraints if not set(list_variables(item)) <= bindings.keys()]
            unbound_nodes = [node for node in pattern.nodes if node not in bindings]
            if relation := _choose_relation(relations, bindings):
                relations.remove(relation)
                bindings = self._join_relation(bindings, relation, pattern)
            elif unbound_nodes:
                node = max(unbound_nodes, key=lambda name: len(_list_unary_constraints(constraints, name)))
                unary_constraints = _list_unary_constraints(constraints, node)
                constraints = [item for item in constraints if list_variables(item) != [node]]
                bindings = self._join_node(bindings, node, unary_constraints, pattern)
            else:
                return bindings

    def _join_node(
        self, bindings: Bindings, node: str, constraints: list[Constraint], pattern: Pattern
    ) -> Bindings:
        """Combine each row with each node of its sentence that satisfies the unary `constraints`."""
        candidates = np.flatnonzero(self._get_domain(node, pattern))
        for constraint in constraints:
            candidates = candidates[self._evaluate_constraint({node: candidates}, constraint, pattern)]
        sentence_indices = bindings[SENTENCE_VARIABLE]
        rows, indices = join_keys(
            sentence_indices, self._table.sentence_indices[candidates], sentence_indices
        )
        return self._filter_injective(_select_rows(bindings, rows) | {node: candidates[indices]}, [node])

    def _join_relation(self, bindings: Bindings, relation: Relation, pattern: Pattern) -> Bindings:
        """Combine each row with each pair of `relation` that agrees with its bound nodes."""
        source, target = relation.source, relation.target
        pairs = self.relations.get_pairs(relation)
        if source == target:
            pairs = pairs.select(pairs.sources == pairs.targets)
        if source not in bindings:
            pairs = pairs.select(self._get_domain(source, pattern)[pairs.sources])
        if target not in bindings:
            pairs = pairs.select(self._get_domain(target, pattern)[pairs.targets])
        # The join key combines the sentence with the nodes that are already bound.
        row_keys, pair_keys = bindings[SENTENCE_VARIABLE], self._table.sentence_indices[pairs.targets]
        nodes_by_variable = {source: pairs.sources, target: pairs.targets}
        for variable in nodes_by_variable.keys() & bindings.keys():
            row_keys = row_keys * len(self._table) + bindings[variable]
            pair_keys = pair_keys * len(self._table) + nodes_by_variable[variable]
        rows, indices = join_keys(row_keys, pair_keys, bindings[SENTENCE_VARIABLE])
        joined = _select_rows(bindings, rows)
        if relation.name and pairs.labels:
            joined[relation.name] = pairs.labels.decode()[indices]
        new_nodes = {name: nodes[indices] for name, nodes in nodes_by_variable.items() if name not in joined}
        return self._filter_injective(joined | new_nodes, list(new_nodes))

    def _filter_injective(self, bindings: Bindings, new_variables: list[str]) -> Bindings:
        """Remove the rows in which one of `new_variables` has the same node as another variable."""
        injective_variables = [
            variable
            for variable, column in bindings.items()
            if variable not in (SENTENCE_VARIABLE, _ROW_VARIABLE)
            and column.dtype != object
            and not variable.endswith(NON_INJECTIVE_SUFFIX)
        ]
        are_distinct = [
            bindings[variable] != bindings[other_variable]
            for variable in new_variables
            for other_variable in injective_variables
            if variable != other_variable and variable in injective_variables
        ]
        return _select_rows(bindings, reduce(operator.and_, are_distinct)) if are_distinct else bindings

    def _get_domain(self, node: str, pattern: Pattern) -> Mask:
        """Return the words, plus anchors for the head of an arc, and empty nodes for an enhanced arc."""
        domain = self._table.is_word
        arcs = [item for item in pattern.relations if item.type == RelationType.ARC]
        if any(arc.source == node for arc in arcs):
            domain = domain | self._table.is_anchor
        labels = [arc.label for arc in arcs if node in (arc.source, arc.target)]
        labels += [
            item.label for item in pattern.constraints if isinstance(item, IncidentArc) and item.node == node
        ]
        return domain | self._table.is_empty if any(label.includes_enhanced for label in labels) else domain

    def _evaluate_constraint(self, bindings: Bindings, constraint: Constraint, pattern: Pattern) -> Mask:
        match constraint:
            case Condition(attribute, test):
                codes, values = self.evaluate_key(bindings, attribute)
                return np.fromiter(map(test.is_satisfied, values), bool, len(values))[codes]
            case Disjunction(node, alternatives):
                is_satisfied = np.zeros(len(bindings[node]), bool)
                for conditions in alternatives:
                    masks = [self._evaluate_constraint(bindings, item, pattern) for item in conditions]
                    is_satisfied |= np.all(masks, axis=0)
                return is_satisfied
            case Comparison(left, right, is_negated):
                return self._compare_attributes(bindings, left, right, is_negated=is_negated)
            case DistanceBound(distance, operator_name, bound):
                distances, is_defined = self._compute_distances(bindings, distance)
                return is_defined & _FUNCTION_BY_OPERATOR[operator_name](distances, bound)
            case Precedence(first, second):
                return bindings[first] < bindings[second]
            case IncidentArc(node, label, is_outgoing):
                arcs = self.relations.get_arcs(label)
                return np.isin(bindings[node], arcs.sources if is_outgoing else arcs.targets)
            case Crossing():
                arc_by_name = self._request.pattern.named_arcs | pattern.named_arcs
                return _are_crossing(bindings, *(arc_by_name[name] for name in constraint))

    def _compare_attributes(
        self, bindings: Bindings, left: Attribute, right: Attribute, *, is_negated: bool
    ) -> Mask:
        left_values, right_values = self.evaluate_key(bindings, left), self.evaluate_key(bindings, right)
        # In the shared dictionary, a missing value has the code 0.
        shared_codes = encode_values([None, *left_values.dictionary, *right_values.dictionary]).codes[1:]
        left_codes = shared_codes[left_values.codes]
        right_codes = shared_codes[len(left_values.dictionary) + right_values.codes]
        return (left_codes > 0) & (right_codes > 0) & ((left_codes == right_codes) != is_negated)

    def _compute_distances(self, bindings: Bindings, distance: Distance) -> tuple[Indices, Mask]:
        """Return the distance in each row, and a mask that is false if either node is an empty node."""
        table, sources, targets = self._table, bindings[distance.source], bindings[distance.target]
        deltas = table.word_ids[targets] - table.word_ids[sources]
        is_defined = ~(table.is_empty[sources] | table.is_empty[targets])
        return np.abs(deltas) if distance.is_absolute else deltas, is_defined


def _select_rows(bindings: Bindings, selection: Mask | Indices) -> Bindings:
    return {variable: column[selection] for variable, column in bindings.items()}


def _choose_relation(relations: list[Relation], bindings: Bindings) -> Relation | None:
    """Return the relation with the most bound nodes. Only an arc is selective enough to start a component."""

    def count_bound_nodes(relation: Relation) -> int:
        return (relation.source in bindings) + (relation.target in bindings)

    candidates = [item for item in relations if count_bound_nodes(item) or item.type == RelationType.ARC]
    return max(candidates, key=count_bound_nodes, default=None)


def _list_unary_constraints(constraints: list[Constraint], node: str) -> list[Constraint]:
    return [constraint for constraint in constraints if list_variables(constraint) == [node]]


def _estimate_cost(constraint: Constraint) -> int:
    """Rank constraints by evaluation time: structural ones first, then UPOS and DEPREL, then other values."""
    if isinstance(constraint, Condition):
        return 1 if constraint.attribute.name in ("upos", "deprel") else 2
    return 3 if isinstance(constraint, Comparison | Disjunction) else 0


def _are_crossing(bindings: Bindings, first_arc: Relation, second_arc: Relation) -> Mask:
    (first_start, first_end), (second_start, second_end) = (
        np.sort([bindings[arc.source], bindings[arc.target]], axis=0) for arc in (first_arc, second_arc)
    )
    return ((first_start < second_start) & (second_start < first_end) & (first_end < second_end)) | (
        (second_start < first_start) & (first_start < second_end) & (second_end < first_end)
    )
