"""Parser for chunk grammar files. docs/grammars.md describes the syntax."""

import re
from functools import cache
from typing import Any, NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedInput

from treewright.document.tagsets import UPOS_TAGS
from treewright.errors import InputError
from treewright.filesystem.text_files import PathLike
from treewright.rules.conditions import (
    AGREEMENT_FIELD,
    BRACKETED_PATTERN,
    QUOTED_PATTERN,
    Condition,
    build_condition,
    format_suggestion,
    parse_conditions,
    read_numbered_lines,
    validate_label,
)

WORD_CATEGORY = ""
ANY_CATEGORY = "ANY"
EDGE_CATEGORY = "EDGE"
NO_ARC_LABEL = "none"

_HEAD_LABEL = "@"
_MAX_REPETITION_COUNT = 20  # The bound keeps the matching time linear.
_MAX_GRAMMAR_LINE_CHARACTERS = 100_000
_MAX_ALTERNATIVES = 10_000  # Nested definitions can double the count with each line.

_LARK_GRAMMAR = rf"""
?start: NAME "=" alternatives -> definition
      | [SURE] elements _ARROW NAME ["/" elements "_" elements] -> rule
elements: element*
element: [HEAD | LABEL] [NOT] (pattern | "(" alternatives ")" ) [CONDITIONS] [REPEAT]
alternatives: alternative ("|" alternative)*
alternative: pattern [CONDITIONS]
?pattern: NAME | QUOTED

SURE.3: /sure:?(?=\s)/
_ARROW: "->" | "→"
HEAD: "@"
LABEL.2: /(\w+:)+/
NOT: "!"
REPEAT: "?" | "*" | "+"
NAME: /[^\W\d_][^\W_]*/
QUOTED: /{QUOTED_PATTERN}/
CONDITIONS: /{BRACKETED_PATTERN}/
%ignore /\s+/
%ignore /#[^\n]*/
"""
_MESSAGE_BY_UNEXPECTED_TOKEN = {
    "|": "unexpected '|'; put alternatives in parentheses, as in (A | B)",
    "[": "unclosed '['; close the conditions with ]",
}
_DESCRIPTION_BY_EXPECTED_TERMINAL = {
    "_ARROW": "-> and a chunk name",
    "RPAR": ")",
    "UNDERSCORE": "_ for the position of the chunk in its context",
    "NAME": "a UPOS tag, a chunk name or a quoted word",
}


class WordPattern(NamedTuple):
    """Matches an unchunked word if `category` is `WORD_CATEGORY`, and otherwise a chunk of that category.

    For a chunk, `conditions` and `agreement_features` apply to its head word.
    """

    category: str
    conditions: tuple[Condition, ...] = ()
    agreement_features: tuple[str, ...] = ()


class RuleElement(NamedTuple):
    """Alternative patterns that match `min_count` to `max_count` times, and the label of their arcs."""

    patterns: tuple[WordPattern, ...]
    label: str | None
    is_negated: bool
    min_count: int
    max_count: int


class RuleSide(NamedTuple):
    """The elements on one side of the head, ordered outwards: the chunk's members, then its context."""

    members: list[RuleElement]
    context: list[RuleElement]


class Rule(NamedTuple):
    """One grammar rule. `source` is its `file:line`, and `text` its source text without comments."""

    source: str
    text: str
    chunk_name: str
    sure: bool
    head: RuleElement
    left: RuleSide
    right: RuleSide


_SymbolTable = dict[str, tuple[WordPattern, ...]]


def read_grammar_rules(path: PathLike, source_name: str) -> list[Rule]:
    """Parse a grammar file. `source_name` is the file name to use in `Rule.source`."""
    symbols: _SymbolTable = {name: (WordPattern(name),) for name in (ANY_CATEGORY, EDGE_CATEGORY)}
    symbols |= {tag: (WordPattern(WORD_CATEGORY, (build_condition("upos", tag),)),) for tag in UPOS_TAGS}
    rules = []
    for line_number, text in _read_statements(path):
        try:
            statement = _build_lark_parser().parse(text)
            if statement.data == "definition":
                name, alternatives = statement.children
                _define_symbol(symbols, str(name), _build_patterns(alternatives, symbols))
            else:
                rule = _build_rule(statement, symbols, f"{source_name}:{line_number}", text)
                rules.append(rule)
                chunk_patterns = (WordPattern(rule.chunk_name),)
                if symbols.get(rule.chunk_name) != chunk_patterns:
                    _define_symbol(symbols, rule.chunk_name, chunk_patterns)
        except UnexpectedInput as error:
            error_line_number = line_number + max(error.line, 1) - 1
            raise InputError(f"{path}:{error_line_number}: {_format_syntax_error(error)}") from None
        except InputError as error:
            raise InputError(f"{path}:{line_number}: {error}") from None
    if not rules:
        raise InputError(f"{path}: the grammar has no rules; expected a rule like det:DET @NOUN -> NP")
    return rules


@cache
def _build_lark_parser() -> Lark:
    return Lark(_LARK_GRAMMAR, parser="lalr")


def _read_statements(path: PathLike) -> list[tuple[int, str]]:
    """Return each statement with its first line number.

    A line that starts with |, / or an arrow continues the previous statement.
    """
    statements: list[tuple[int, str]] = []
    for line_number, line in read_numbered_lines(path, _MAX_GRAMMAR_LINE_CHARACTERS):
        if statements and line.lstrip().startswith(("|", "/", "->", "→")):
            first_line_number, text = statements.pop()
            # Skipped lines become newlines, so that a syntax error reports the correct line.
            newline_count = line_number - first_line_number - text.count("\n")
            statements.append((first_line_number, text + "\n" * newline_count + line))
        elif line and not line.lstrip().startswith("#"):
            statements.append((line_number, line))
    return statements


def _format_syntax_error(error: Any) -> str:
    if isinstance(error, UnexpectedCharacters):
        expected_terminals, actual = error.allowed, str(error.char)
    else:
        expected_terminals, actual = error.accepts or error.expected, str(error.token)
    if actual in _MESSAGE_BY_UNEXPECTED_TOKEN:
        return _MESSAGE_BY_UNEXPECTED_TOKEN[actual]
    descriptions = (
        description
        for terminal, description in _DESCRIPTION_BY_EXPECTED_TERMINAL.items()
        if terminal in expected_terminals
    )
    expected = next(descriptions, "the end of the rule")
    return (
        f"expected {expected}, but found {actual!r}" if actual else f"expected {expected}, but the line ends"
    )


def _define_symbol(symbols: _SymbolTable, name: str, patterns: tuple[WordPattern, ...]) -> None:
    if name in symbols:
        raise InputError(f"the name {name} is already defined as a tag, a class or a chunk; use another name")
    symbols[name] = patterns


def _build_rule(statement: Tree[Token], symbols: _SymbolTable, source: str, text: str) -> Rule:
    children: list[Any] = statement.children
    sure_token, body_node, chunk_name, left_node, right_node = children
    elements, left_context, right_context = (
        [_build_element(child, symbols) for child in node.children] if node else []
        for node in (body_node, left_node, right_node)
    )
    head_indices = [index for index, element in enumerate(elements) if element.label == _HEAD_LABEL]
    if len(head_indices) != 1:
        raise InputError(f"the rule has {len(head_indices)} heads; mark exactly one of its elements with @")
    (head_index,) = head_indices
    head = elements[head_index]
    if (head.min_count, head.max_count) != (1, 1):
        raise InputError("the head cannot be optional or repeated")
    if any(element.label for element in left_context + right_context):
        raise InputError("the context is outside the chunk, so its elements cannot have a label or @")
    if any(pattern.category == EDGE_CATEGORY for element in elements for pattern in element.patterns):
        raise InputError(f"{EDGE_CATEGORY} is not a word, so it is allowed only in the context, after /")
    return Rule(
        source=source,
        text=" ".join(re.sub(r"(?m)\s#.*", "", text).split()),
        chunk_name=str(chunk_name),
        sure=bool(sure_token),
        head=head,
        left=RuleSide(elements[:head_index][::-1], left_context[::-1]),
        right=RuleSide(elements[head_index + 1 :], right_context),
    )


def _build_element(node: Any, symbols: _SymbolTable) -> RuleElement:
    label_token, negation_token, pattern_node, conditions_token, quantifier = node.children
    label = label_token and str(label_token).removesuffix(":")
    if label not in (None, _HEAD_LABEL, NO_ARC_LABEL):
        validate_label(label)
    return RuleElement(
        patterns=_add_conditions(_build_patterns(pattern_node, symbols), conditions_token),
        label=label,
        is_negated=bool(negation_token),
        min_count=1 if quantifier in (None, "+") else 0,
        max_count=_MAX_REPETITION_COUNT if quantifier in ("*", "+") else 1,
    )


def _build_patterns(node: Any, symbols: _SymbolTable) -> tuple[WordPattern, ...]:
    """Return the distinct patterns of a list of alternatives, a quoted word or a name."""
    if isinstance(node, Tree):
        alternatives: list[Any] = [child.children for child in node.children]
        patterns: dict[WordPattern, None] = {}
        for token, conditions_token in alternatives:
            patterns |= dict.fromkeys(_add_conditions(_build_patterns(token, symbols), conditions_token))
            if len(patterns) > _MAX_ALTERNATIVES:
                raise InputError(
                    f"the statement has over {_MAX_ALTERNATIVES:,} alternatives; "
                    "list words in one condition, as in ANY[form=one|other]"
                )
        return tuple(patterns)
    if node.type == "QUOTED":
        return (WordPattern(WORD_CATEGORY, (build_condition("form", node),)),)
    if node not in symbols:
        suggestion = format_suggestion(node, symbols) or f'; to match a form, quote it, as in "{node}"'
        raise InputError(
            f"{node} is not a UPOS tag, and no earlier line defines it as a class or a chunk{suggestion}"
        )
    return symbols[node]


def _add_conditions(patterns: tuple[WordPattern, ...], bracketed_text: str | None) -> tuple[WordPattern, ...]:
    conditions = parse_conditions(bracketed_text or "")
    cell_conditions = [condition for condition in conditions if condition.field != AGREEMENT_FIELD]
    agreement_features = sorted(
        feature
        for condition in conditions
        if condition.field == AGREEMENT_FIELD
        for feature in condition.values
    )
    return tuple(
        WordPattern(
            pattern.category,
            (*pattern.conditions, *cell_conditions),
            (*pattern.agreement_features, *agreement_features),
        )
        for pattern in patterns
    )
