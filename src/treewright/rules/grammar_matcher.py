"""Vectorized matching of a cascade of chunk rules against a batch of sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import count
from threading import Lock

import numpy as np

from treewright.arrays import Array
from treewright.document.attributes import parse_attributes
from treewright.document.columns import Column
from treewright.document.hints import Hint
from treewright.document.sentence import Sentence, get_column
from treewright.rules.conditions import COLUMN_BY_FIELD, make_match_key
from treewright.rules.grammar_syntax import (
    ANY_CATEGORY,
    EDGE_CATEGORY,
    NO_ARC_LABEL,
    WORD_CATEGORY,
    Rule,
    RuleElement,
    RuleSide,
    WordPattern,
)

_MASK_BIT_COUNT = 63  # The non-sign bits of an int64.
_LEFT, _RIGHT = -1, 1


class Grammar:
    """A cascade of chunk rules, with cached predicates for their conditions."""

    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules
        elements = [
            element for rule in rules for group in ([rule.head], *rule.left, *rule.right) for element in group
        ]
        patterns = dict.fromkeys(pattern for element in elements for pattern in element.patterns)
        self.pattern_indices = {pattern: index for index, pattern in enumerate(patterns)}
        categories = dict.fromkeys([WORD_CATEGORY, EDGE_CATEGORY, *(rule.chunk_name for rule in rules)])
        self.category_ids = {category: index for index, category in enumerate(categories)}
        self.agreement_features = sorted(
            {name for pattern in patterns for name in pattern.agreement_features}
        )
        self.predicate_by_column = {
            column: predicate
            for column in (*COLUMN_BY_FIELD.values(), Column.FEATS)
            if (predicate := self._compile_predicate(column))
        }
        self.get_agreement_masks = lru_cache(maxsize=20_000)(self._compute_agreement_masks)
        self._value_ids_by_feature: dict[str, dict[str, int]] = {name: {} for name in self.agreement_features}
        self._value_ids_lock = Lock()

    def find_hints(self, sentences: Sequence[Sentence]) -> list[list[Hint]]:
        """Return the arcs that the rules produce for each sentence.

        The arcs never conflict, because later rules cannot match a word that is already attached.
        """
        hints: list[list[Hint]] = [[] for _ in sentences]
        if not sentences:
            return hints
        batch = _MatchBatch(self, sentences)
        for rule in self.rules:
            for label, dependent_rows, head_rows in batch.apply_rule(rule):
                for sentence_index, dependent, head in zip(
                    batch.sentence_indices[dependent_rows].tolist(),
                    batch.word_ids[dependent_rows].tolist(),
                    batch.word_ids[head_rows].tolist(),
                    strict=True,
                ):
                    hints[sentence_index].append(Hint(dependent, head, label, rule.sure, rule.source))
        return hints

    def _compile_predicate(self, column: Column) -> Callable[[str], bytes] | None:
        """Return a function from a cell of `column` to one byte per pattern: 1 if the cell satisfies it.

        Return None if no condition refers to `column`.
        """
        conditions = [
            (pattern_index, condition)
            for pattern, pattern_index in self.pattern_indices.items()
            for condition in pattern.conditions
            if COLUMN_BY_FIELD.get(condition.field, Column.FEATS) is column
        ]
        if not conditions:
            return None
        literal_values = {value for _, condition in conditions for value in condition.values}
        regexes = {condition.wildcard_regex for _, condition in conditions if condition.wildcard_regex}

        @lru_cache(maxsize=20_000)
        def evaluate_cell(cell: str) -> bytes:
            results = bytearray([1]) * len(self.pattern_indices)
            for pattern_index, condition in conditions:
                results[pattern_index] &= condition.matches_cell(cell)
            return bytes(results)

        @lru_cache(maxsize=50_000)
        def evaluate_text_cell(cell: str) -> bytes:
            # All words that no rule refers to have the same result, so they share one cache entry.
            key = make_match_key(cell)
            is_referenced = key in literal_values or any(regex.fullmatch(key) for regex in regexes)
            return evaluate_cell(key if is_referenced else "")

        return evaluate_text_cell if column in (Column.FORM, Column.LEMMA) else evaluate_cell

    def _compute_agreement_masks(self, feats: str) -> bytes:
        """Return one int64 bit mask per agreement feature, with a bit for each of its values in `feats`.

        All bits are set for an absent feature, so that the word agrees with any other.
        """
        features = parse_attributes(feats)
        masks = np.full(len(self.agreement_features), -1, np.int64)
        with self._value_ids_lock:
            for index, name in enumerate(self.agreement_features):
                if name in features:
                    id_by_value = self._value_ids_by_feature[name]
                    values = features[name].split(",")
                    value_ids = {id_by_value.setdefault(value, len(id_by_value)) for value in values}
                    masks[index] = sum({1 << value_id % _MASK_BIT_COUNT for value_id in value_ids})
        return masks.tobytes()


class _MatchBatch:
    """Concatenated sentences, with a boundary row before and after each, that rules reduce to chunks.

    A *row* is a word or boundary of the original sequence. A *unit* is an item of the current sequence: a
    boundary, an unchunked word, or a chunk, which is represented by the row of its head.
    """

    def __init__(self, grammar: Grammar, sentences: Sequence[Sentence]) -> None:
        self._grammar = grammar
        lengths = np.array([len(sentence) + 1 for sentence in sentences] + [1])
        self.sentence_indices = np.repeat(np.arange(len(lengths)), lengths)
        self.word_ids = np.arange(lengths.sum()) - (lengths.cumsum() - lengths)[self.sentence_indices]

        self._satisfies_pattern = np.ones((len(grammar.pattern_indices), len(self.word_ids)), bool)
        for column, predicate in grammar.predicate_by_column.items():
            self._satisfies_pattern &= _encode_column(sentences, column, predicate, bool)
        self._masks_by_feature: dict[str, Array] = {}
        if grammar.agreement_features:
            masks = _encode_column(sentences, Column.FEATS, grammar.get_agreement_masks, np.int64)
            self._masks_by_feature = dict(zip(grammar.agreement_features, masks, strict=True))
        self._unit_rows = np.arange(len(self.word_ids))
        self._edge_id = grammar.category_ids[EDGE_CATEGORY]
        self._unit_categories = np.where(
            self.word_ids == 0, self._edge_id, grammar.category_ids[WORD_CATEGORY]
        )

    def apply_rule(self, rule: Rule) -> Iterator[tuple[str | None, Array, Array]]:
        """Reduce the matches of `rule` to chunks. Yield (label, dependent rows, head rows) per element."""
        units = np.flatnonzero(self._unit_categories != self._edge_id)
        heads = units[self._match_element(rule.head, units, units)]
        head_indices, left_ends = self._match_side(heads, rule.left, _LEFT)
        left_indices, right_ends = self._match_side(heads[head_indices], rule.right, _RIGHT)
        selected_indices = _select_leftmost_longest(left_ends[left_indices, -1], right_ends[:, -1])
        if not len(selected_indices):
            return
        heads = right_ends[selected_indices, 0]
        is_remaining = np.ones(len(self._unit_rows), bool)
        for elements, ends, direction in (
            (rule.left.members, left_ends[left_indices][selected_indices], _LEFT),
            (rule.right.members, right_ends[selected_indices], _RIGHT),
        ):
            for index, element in enumerate(elements):
                unit_counts = abs(ends[:, index + 1] - ends[:, index])
                match_indices, offsets = np.nonzero(np.arange(element.max_count) < unit_counts[:, None])
                members = ends[match_indices, index] + direction * (offsets + 1)
                is_remaining[members] = False
                if element.label != NO_ARC_LABEL:
                    yield element.label, self._unit_rows[members], self._unit_rows[heads[match_indices]]
        self._unit_categories[heads] = self._grammar.category_ids[rule.chunk_name]
        self._unit_rows = self._unit_rows[is_remaining]
        self._unit_categories = self._unit_categories[is_remaining]

    def _match_side(self, heads: Array, side: RuleSide, direction: int) -> tuple[Array, Array]:
        """Match one side of a rule outwards from the units `heads`, with one result per possible extent.

        Return the index into `heads` of each result, shape (results,), and its head unit followed by the
        last unit of each member element, shape (results, 1 + members).
        """
        member_count = len(side.members)
        head_indices, ends = np.arange(len(heads)), heads[:, None]
        for element_index, element in enumerate([*side.members, *side.context]):
            is_member = element_index < member_count
            extensions = self._match_repetitions(
                element, ends[:, -1], heads[head_indices], direction, is_member=is_member
            )
            matches, units = map(np.concatenate, zip(*extensions[::-1], strict=True))
            if element_index and len(extensions) > 1:
                chunk_ends = units if is_member else ends[matches, member_count]
                unique_indices = _deduplicate_matches(
                    head_indices[matches], ends, matches, units, chunk_ends, direction
                )
                matches, units = matches[unique_indices], units[unique_indices]
            head_indices, ends = head_indices[matches], np.column_stack([ends[matches], units])
        return head_indices, ends[:, : member_count + 1]

    def _match_repetitions(
        self, element: RuleElement, units: Array, heads: Array, direction: int, *, is_member: bool
    ) -> list[tuple[Array, Array]]:
        """Extend the partial matches that end at `units` with `element`.

        Return (indices of the extended matches, their new last units) for 0, 1, 2, ... repetitions.
        """
        matches = np.arange(len(units))
        extensions = [(matches, units)] if element.min_count == 0 else [(matches[:0], units[:0])]
        for _ in range(element.max_count):
            can_advance = self._unit_categories[units] != self._edge_id
            matches, units = matches[can_advance], units[can_advance] + direction
            is_match = self._match_element(element, units, heads[matches])
            if is_member:
                is_match &= self._unit_categories[units] != self._edge_id
            matches, units = matches[is_match], units[is_match]
            if not len(matches):
                break
            extensions.append((matches, units))
        return extensions

    def _match_element(self, element: RuleElement, units: Array, heads: Array) -> Array:
        """Return whether each of `units` matches `element`, given the corresponding unit of `heads`."""
        rows, categories = self._unit_rows[units], self._unit_categories[units]
        is_match = np.zeros(len(units), bool)
        for pattern in element.patterns:
            satisfies_conditions = self._satisfies_pattern[self._grammar.pattern_indices[pattern]][rows]
            matches_pattern = satisfies_conditions & self._match_category(pattern, categories)
            for feature in pattern.agreement_features:
                masks = self._masks_by_feature[feature]
                matches_pattern &= (masks[rows] & masks[self._unit_rows[heads]]) != 0
            is_match |= matches_pattern
        return ~is_match if element.is_negated else is_match

    def _match_category(self, pattern: WordPattern, categories: Array) -> Array:
        if pattern.category == ANY_CATEGORY:
            return categories != self._edge_id
        return categories == self._grammar.category_ids[pattern.category]


def _encode_column(
    sentences: Sequence[Sentence], column: Column, encode_cell: Callable[[str], bytes], dtype: type
) -> Array:
    """Apply `encode_cell` once to each distinct cell of `column`. Return shape (values per cell, rows)."""
    cells = [""]
    for sentence in sentences:
        cells += get_column(sentence, column)
        cells.append("")
    id_by_cell: dict[str, int] = defaultdict(count().__next__)
    cell_ids = np.fromiter(map(id_by_cell.__getitem__, cells), np.intp)
    encodings: Array = np.frombuffer(b"".join(map(encode_cell, id_by_cell)), dtype).reshape(
        len(id_by_cell), -1
    )
    return encodings.T.take(cell_ids, 1)


def _deduplicate_matches(
    head_indices: Array, ends: Array, matches: Array, units: Array, chunk_ends: Array, direction: int
) -> Array:
    """Return the index of one extension for each combination of head, last unit and chunk end.

    Such extensions continue identically, so only the one whose previous element is greediest is kept.
    `matches` indexes the rows of `ends`. All other arrays have one value per extension.
    """
    order = np.argsort(-direction * ends[matches, -1], kind="stable")
    heads = ends[matches, 0]
    distances, chunk_extents = abs(units - heads), abs(chunk_ends - heads)
    radix = 1 + distances.max(initial=0)
    keys = (head_indices * radix + distances) * radix + chunk_extents
    return order[np.unique(keys[order], return_index=True)[1]]


def _select_leftmost_longest(starts: Array, ends: Array) -> Array:
    """Return the indices of non-overlapping matches, preferring the leftmost and then the longest."""
    order = np.lexsort((-ends, starts))
    if (starts[order][1:] > ends[order][:-1]).all():
        return order
    selected_indices, previous_end = [], -1
    for index, start, end in zip(order.tolist(), starts[order].tolist(), ends[order].tolist(), strict=True):
        if start > previous_end:
            selected_indices.append(index)
            previous_end = end
    return np.array(selected_indices)
