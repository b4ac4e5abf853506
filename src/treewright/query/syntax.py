"""Recursive descent parser for requests and count keys. docs/search.md describes the syntax."""

import re
from typing import NamedTuple

from treewright.query.request import (
    IS_MISSING,
    LABEL_ATTRIBUTE,
    SENTENCE_VARIABLE,
    Attribute,
    Comparison,
    Condition,
    Crossing,
    Disjunction,
    Distance,
    DistanceBound,
    GroupingKey,
    IncidentArc,
    LabelTest,
    Pattern,
    Precedence,
    Relation,
    RelationType,
    Request,
)
from treewright.query.scanner import Scanner

_MAX_CLAUSES = 200
_MAX_NODES = 20
_VARIABLE_PATTERN = r"[^\W\d]\w*\$?"
_DISTANCE_FUNCTION_PATTERN = r"(length|delta)\s*\("
_ARC_DISTANCE_PATTERN = rf"({_VARIABLE_PATTERN})\.(length|delta)\b"
_WILDCARD = "*"


class _VariableReference(NamedTuple):
    """A use of a variable, which is resolved at the end because its declaration may follow it."""

    token: re.Match[str]
    scope: Pattern
    is_arc: bool


def parse_request(text: str, name: str = "pattern") -> Request:
    """Parse a request, or raise an `InputError` that starts with `name:line:column`."""
    request = Request(Pattern(), [], [])
    return _RequestParser(Scanner(text, name, request.warnings), request).parse_request()


def parse_key(text: str, request: Request) -> GroupingKey:
    """Parse a count key, such as `V.lemma`, whose variables `request` must declare."""
    return _RequestParser(Scanner(text, f"count key {text!r:.60}", request.warnings), request).parse_key()


class _RequestParser:
    def __init__(self, scanner: Scanner, request: Request) -> None:
        self._scanner = scanner
        self._request = request
        self._scope = request.pattern
        self._references: list[_VariableReference] = []
        self._declarations: list[_VariableReference] = []
        self._clause_count = 0

    def parse_request(self) -> Request:
        self._parse_item()
        while not self._scanner.peek(r"\Z"):
            self._parse_item()
        self._resolve_references()
        return self._request

    def parse_key(self) -> GroupingKey:
        key = self._parse_distance() or self._parse_attribute()
        self._scanner.expect(r"\Z", "the end of the key")
        self._resolve_references()
        return key

    def _parse_item(self) -> None:
        scanner = self._scanner
        keyword = scanner.expect(
            r"(pattern|without|with|global)\b", "pattern, without, with or global, as in pattern { X [] }"
        )[0]
        self._scope = self._request.pattern
        if keyword in ("with", "without"):
            self._scope = Pattern(is_negated=keyword == "without")
            self._request.filters.append(self._scope)
        scanner.expect(r"\{", "'{'")
        self._increment_clause_count()
        while not scanner.accept(r"\}"):
            self._increment_clause_count()
            if keyword == "global":
                self._parse_global_clause()
            else:
                self._parse_clause()
            if not scanner.accept(";") and not scanner.is_at_line_start and not scanner.peek(r"\}"):
                scanner.expect(";", "';' or '}'")

    def _increment_clause_count(self) -> None:
        self._clause_count += 1
        if self._clause_count > _MAX_CLAUSES:
            raise self._scanner.build_error(f"the request has over {_MAX_CLAUSES} items and clauses")

    def _parse_global_clause(self) -> None:
        scanner = self._scanner
        if token := scanner.peek(r"is_(not_)?(projective|tree|forest|cyclic)\b"):
            raise scanner.build_error(f"{token[0]} is not supported; find crossing arcs with e1 >< e2")
        is_missing = scanner.accept("!")
        scanner.accept(rf"{SENTENCE_VARIABLE}\.")
        attribute = Attribute(SENTENCE_VARIABLE, scanner.read_comment_key())
        test = IS_MISSING if is_missing else scanner.read_value_test("")
        self._scope.constraints.append(Condition(attribute, test))

    def _parse_clause(self) -> None:
        scanner, constraints = self._scanner, self._scope.constraints
        if distance := self._parse_distance():
            operator = scanner.expect(r"<>|<=|>=|[=<>]", "=, <>, <, <=, > or >=")[0]
            bound = int(scanner.expect(r"-?[0-9]{1,9}", "a number")[0])
            constraints.append(DistanceBound(distance, operator, bound))
        elif scanner.accept("!"):
            constraints.append(Condition(self._parse_attribute(), IS_MISSING))
        elif scanner.peek(rf"{_VARIABLE_PATTERN}\."):
            constraints.append(self._parse_attribute_clause())
        elif scanner.peek(rf"{_VARIABLE_PATTERN}\s*><"):
            first_arc = self._parse_reference(is_arc=True)
            scanner.accept("><")
            constraints.append(Crossing(first_arc, self._parse_reference(is_arc=True)))
        elif token := scanner.accept(rf"({_VARIABLE_PATTERN})\s*:"):
            self._declarations.append(_VariableReference(token, self._scope, is_arc=True))
            self._parse_arc(self._parse_node(), token[1])
        elif scanner.accept(r"\*"):
            self._parse_arc(_WILDCARD)
        else:
            self._parse_node_clause(self._parse_node("a clause or '}'"))

    def _parse_node_clause(self, node: str) -> None:
        scanner, scope = self._scanner, self._scope
        if scanner.peek(r"\["):
            alternatives = [self._parse_conditions(node)]
            while scanner.accept(r"\|"):
                alternatives.append(self._parse_conditions(node))
            is_disjunction = len(alternatives) > 1
            scope.constraints += (
                [Disjunction(node, tuple(alternatives))] if is_disjunction else alternatives[0]
            )
        elif scanner.accept("->>"):
            scope.relations.append(Relation(RelationType.DOMINANCE, node, self._parse_node()))
        elif operator := scanner.accept(r"<<|>>|<(?![>-])|>"):
            other_node = self._parse_node()
            first, second = (node, other_node) if "<" in operator[0] else (other_node, node)
            if len(operator[0]) == 1:
                scope.relations.append(Relation(RelationType.ADJACENCY, first, second))
            else:
                scope.constraints.append(Precedence(first, second))
        else:
            self._parse_arc(node, description="'[', an arc such as -[nsubj]->, '->>', '<' or '<<'")

    def _parse_conditions(self, node: str) -> tuple[Condition, ...]:
        scanner = self._scanner
        scanner.expect(r"\[", "'['")
        conditions = []
        while not scanner.accept(r"\]"):
            self._increment_clause_count()
            is_missing = scanner.accept("!")
            name = scanner.read_attribute_name()
            test = IS_MISSING if is_missing else scanner.read_value_test(name)
            conditions.append(Condition(Attribute(node, name), test))
            scanner.expect(r",|(?=\])", "',' or ']'")
        return tuple(conditions)

    def _parse_arc(
        self, source: str, name: str | None = None, description: str = "an arc such as -[nsubj]->"
    ) -> None:
        scanner, label = self._scanner, LabelTest()
        if scanner.expect(r"->|-\[", description)[0] == "-[":
            label = scanner.read_label_test()
            scanner.expect(r"\]->", "']->'")
        if source == _WILDCARD:
            self._scope.constraints.append(IncidentArc(self._parse_node(), label, is_outgoing=False))
        elif name is None and scanner.accept(r"\*"):
            self._scope.constraints.append(IncidentArc(source, label, is_outgoing=True))
        else:
            self._scope.relations.append(Relation(RelationType.ARC, source, self._parse_node(), label, name))

    def _parse_attribute_clause(self) -> Condition | Comparison:
        scanner, attribute = self._scanner, self._parse_attribute()
        if scanner.peek(rf"(=|<>)\s*{_VARIABLE_PATTERN}\.[\w\"]"):
            is_negated = scanner.expect("=|<>", "'=' or '<>'")[0] == "<>"
            return Comparison(attribute, self._parse_attribute(), is_negated)
        is_comment = attribute.variable == SENTENCE_VARIABLE
        return Condition(attribute, scanner.read_value_test("" if is_comment else attribute.name))

    def _parse_attribute(self) -> Attribute:
        scanner = self._scanner
        if scanner.accept(rf"{SENTENCE_VARIABLE}\."):
            return Attribute(SENTENCE_VARIABLE, scanner.read_comment_key())
        variable = self._parse_reference(
            is_arc=bool(scanner.peek(rf"{_VARIABLE_PATTERN}\.({LABEL_ATTRIBUTE}|1|2)\b"))
        )
        scanner.expect(r"\.", f"'.' and an attribute, as in {variable}.lemma")
        return Attribute(variable, scanner.read_attribute_name())

    def _parse_distance(self) -> Distance | None:
        """Read `length(X, Y)`, `delta(X, Y)`, or the same attributes of a preceding arc, if one follows."""
        arc_by_name = self._request.pattern.named_arcs | self._scope.named_arcs
        token = self._scanner.peek(_ARC_DISTANCE_PATTERN)
        if token and (arc := arc_by_name.get(token[1])):
            self._scanner.accept(_ARC_DISTANCE_PATTERN)
            return Distance(arc.source, arc.target, is_absolute=token[2] == "length")
        if not (function := self._scanner.accept(_DISTANCE_FUNCTION_PATTERN)):
            return None
        source = self._parse_reference(is_arc=False)
        self._scanner.expect(",", "','")
        target = self._parse_reference(is_arc=False)
        self._scanner.expect(r"\)", "')'")
        return Distance(source, target, is_absolute=function[1] == "length")

    def _parse_node(self, description: str = "the name of a node") -> str:
        """Read a node variable, and declare it if it is new."""
        token = self._scanner.expect(f"({_VARIABLE_PATTERN})", description)
        self._declarations.append(_VariableReference(token, self._scope, is_arc=False))
        if token[1] not in self._scope.nodes:
            self._scope.nodes.append(token[1])
        if len(self._scope.nodes) > _MAX_NODES:
            raise self._scanner.build_error(f"the item has over {_MAX_NODES} nodes", token.start())
        return token[1]

    def _parse_reference(self, *, is_arc: bool) -> str:
        token = self._scanner.expect(
            f"({_VARIABLE_PATTERN})", f"the name of {'an arc' if is_arc else 'a node'}"
        )
        self._references.append(_VariableReference(token, self._scope, is_arc))
        return token[1]

    def _resolve_references(self) -> None:
        """Check that each variable is declared, and is either one arc or a node."""
        for token, scope, is_arc in self._declarations:
            relations = _list_visible_relations(self._request.pattern, scope)
            if token[1] == SENTENCE_VARIABLE:
                raise self._scanner.build_error(f"{token[1]} is reserved for comments", token.start())
            if sum(relation.name == token[1] for relation in relations) > is_arc:
                raise self._scanner.build_error(f"{token[1]} is already the name of an arc", token.start())
        for token, scope, is_arc in self._references:
            patterns = (self._request.pattern, scope)
            names = dict.fromkeys(
                name for pattern in patterns for name in (pattern.named_arcs if is_arc else pattern.nodes)
            )
            if token[1] not in names:
                category = "named arc" if is_arc else "node"
                message = f"the pattern has no {category} {token[1]}"
                suggestion = f"; its {category}s are {', '.join(names)}" if names else ""
                raise self._scanner.build_error(message + suggestion, token.start())


def _list_visible_relations(pattern: Pattern, scope: Pattern) -> list[Relation]:
    return pattern.relations if scope is pattern else pattern.relations + scope.relations
