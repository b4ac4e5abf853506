"""The syntax tree of a search request. docs/search.md describes the semantics."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from treewright.errors import InputError

if TYPE_CHECKING:
    import regex

SENTENCE_VARIABLE = "meta"
"""The variable that is bound to the sentence. Its attributes are the sentence comments."""
ENHANCED_PREFIX = "E:"
LABEL_ATTRIBUTE = "label"
NON_INJECTIVE_SUFFIX = "$"

_REGEX_TIMEOUT_SECONDS = 1
_MAX_CACHED_CHARACTERS = 40


class ValueTest(NamedTuple):
    """Accepts a value that equals one of `literals` or matches one of `regexes`, unless `is_negated`."""

    literals: frozenset[str] = frozenset()
    regexes: tuple[regex.Pattern[str], ...] = ()
    is_negated: bool = False
    accepts_missing: bool = False

    def is_satisfied(self, value: str | None) -> bool:
        """Return whether `value` passes the test. None is a missing attribute."""
        if value is None:
            return self.accepts_missing
        if value in self.literals:
            return not self.is_negated
        is_regex_match = _is_regex_match_cached if len(value) <= _MAX_CACHED_CHARACTERS else _is_regex_match
        for expression in self.regexes:
            if is_regex_match(expression, value):
                return not self.is_negated
        return self.is_negated


def _is_regex_match(expression: regex.Pattern[str], value: str) -> bool:
    try:
        return bool(expression.fullmatch(value, timeout=_REGEX_TIMEOUT_SECONDS))
    except TimeoutError:
        raise InputError(
            f"the regular expression {expression.pattern!r} backtracks for over "
            f"{_REGEX_TIMEOUT_SECONDS} s on {value!r:.60}; remove its nested repetitions"
        ) from None


_is_regex_match_cached = lru_cache(maxsize=32768)(_is_regex_match)

IS_PRESENT = ValueTest(is_negated=True)
IS_MISSING = ValueTest(accepts_missing=True)


class LabelTest(NamedTuple):
    """Selects arcs. Each test applies to one part of the label: `label`, `1`, `2` or `enhanced`."""

    tests: tuple[tuple[str, ValueTest], ...] = ()
    includes_basic: bool = True
    includes_enhanced: bool = False

    def is_satisfied(self, label: str | None) -> bool:
        """Return whether `label`, which starts with `E:` for an enhanced arc, passes all tests."""
        parts = split_label(label)
        return all(test.is_satisfied(parts[part]) for part, test in self.tests)


def split_label(label: str | None) -> dict[str, str | None]:
    """Return the parts of an arc label under the keys `label`, `1`, `2` and `enhanced`."""
    relation, _, subtype = (label or "").removeprefix(ENHANCED_PREFIX).partition(":")
    return {
        LABEL_ATTRIBUTE: label,
        "1": relation or None,
        "2": subtype or None,
        "enhanced": "yes" if label and label.startswith(ENHANCED_PREFIX) else None,
    }


class Attribute(NamedTuple):
    """`variable.name`: a column or feature of a node, the label of an arc, or a sentence comment."""

    variable: str
    name: str


class Distance(NamedTuple):
    """`delta(source, target)`, or `length(source, target)` if `is_absolute`."""

    source: str
    target: str
    is_absolute: bool


GroupingKey = Attribute | Distance


class Condition(NamedTuple):
    """A test on one attribute."""

    attribute: Attribute
    test: ValueTest


class Disjunction(NamedTuple):
    """`node [...]|[...]`: all conditions of at least one alternative must hold."""

    node: str
    alternatives: tuple[tuple[Condition, ...], ...]


class Comparison(NamedTuple):
    """Two attributes that are both present, and equal or, if `is_negated`, different."""

    left: Attribute
    right: Attribute
    is_negated: bool


class DistanceBound(NamedTuple):
    """A comparison of a distance with a number."""

    distance: Distance
    operator: str
    bound: int


class Precedence(NamedTuple):
    """`first << second`."""

    first: str
    second: str


class Crossing(NamedTuple):
    """`first_arc >< second_arc`."""

    first_arc: str
    second_arc: str


class IncidentArc(NamedTuple):
    """`node -[label]-> *` if `is_outgoing`, and otherwise `* -[label]-> node`."""

    node: str
    label: LabelTest
    is_outgoing: bool


Constraint = Condition | Disjunction | Comparison | DistanceBound | Precedence | Crossing | IncidentArc
"""A clause that only filters the bindings of its variables."""


class RelationType(Enum):
    """The binary relations that generate bindings, from the most to the least selective."""

    ARC = auto()
    ADJACENCY = auto()
    DOMINANCE = auto()


class Relation(NamedTuple):
    """A relation between two nodes. Only an arc has a `label`, and optionally a variable `name`."""

    type: RelationType
    source: str
    target: str
    label: LabelTest = LabelTest()
    name: str | None = None


@dataclass(slots=True)
class Pattern:
    """The clauses of all `pattern` and `global` items together, or of one `with` or `without` item."""

    nodes: list[str] = field(default_factory=list)
    """The node variables, in the order of their first occurrence."""
    relations: list[Relation] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    is_negated: bool = False

    @property
    def named_arcs(self) -> dict[str, Relation]:
        """The arcs that have a variable, keyed by it."""
        return {relation.name: relation for relation in self.relations if relation.name}

    def list_label_tests(self) -> list[LabelTest]:
        """Return the label test of each clause that reads the tree or the enhanced graph."""
        return [
            *(relation.label for relation in self.relations if relation.type != RelationType.ADJACENCY),
            *(constraint.label for constraint in self.constraints if isinstance(constraint, IncidentArc)),
        ]


class Request(NamedTuple):
    """The `pattern` to match, and the `with` and `without` items that filter its matches."""

    pattern: Pattern
    filters: list[Pattern]
    warnings: list[str]
    """Messages about names that are probably misspelled."""


def list_variables(constraint: Constraint) -> list[str]:
    """Return the variables that must be bound before `constraint` can be evaluated."""
    match constraint:
        case Condition(attribute):
            return [attribute.variable]
        case Comparison(left, right):
            return [left.variable, right.variable]
        case DistanceBound(distance):
            return [distance.source, distance.target]
        case Precedence() | Crossing():
            return list(constraint)
        case _:
            return [constraint.node]
