"""The lexical level of a request: tokens, values, label tests and positioned error messages.

The parser does not use Lark, because building its tables would take longer than most searches.
"""

from __future__ import annotations

import re
from collections.abc import Collection
from difflib import get_close_matches
from typing import TYPE_CHECKING

from treewright.document.tagsets import UNIVERSAL_RELATIONS, UPOS_TAGS, strip_subtype
from treewright.document.ud_inventory import COMMON_SUBTYPED_LABELS, FEATURE_NAMES, VALUES_BY_FEATURE
from treewright.errors import InputError
from treewright.normalization import normalize_nfc
from treewright.query.request import (
    ENHANCED_PREFIX,
    IS_MISSING,
    IS_PRESENT,
    LABEL_ATTRIBUTE,
    LabelTest,
    ValueTest,
)

if TYPE_CHECKING:
    import regex

_MAX_REQUEST_CHARACTERS = 100_000
_MAX_REGEX_REPETITIONS = 10_000  # The `regex` library unrolls counted repetitions when it compiles them.
_MIN_TYPO_SIMILARITY = 0.8  # A less similar name may be a MISC attribute, or a subtype of one language.

_IGNORED_PATTERN = re.compile(r"(?:[\s\ufeff]|%[^\r\n]*)*+")
_STRING_PATTERN = r'"((?:[^"\\\n]|\\.)*+)"'
_UNQUOTED_VALUE_PATTERN = r"""(?!['‘’`])[^\s\[\]{}()|,;=<>!"“”„«»*^%/.]+"""
_COLUMN_NAMES = ("form", "lemma", "upos", "xpos", "deprel")
_COLUMN_BY_INVALID_NAME = {
    **{spelling: name for name in _COLUMN_NAMES for spelling in (name.upper(), name.title())},
    **dict.fromkeys(["pos", "POS", "cat", "tag"], "upos"),
    **dict.fromkeys(["word", "text", "textform", "wordform"], "form"),
}
del _COLUMN_BY_INVALID_NAME["Form"]  # This is also the name of a UD feature.
_SUGGESTION_BY_UNSUPPORTED_NAME = {
    **dict.fromkeys(["id", "__id__", "position"], "compare positions with X << Y or delta(X, Y)"),
    **dict.fromkeys(["head", "deps"], "use an arc, as in H -> X or H -[E:nsubj]-> X"),
    **dict.fromkeys(["feats", "misc"], "name one attribute, as in Case=Dat or SpaceAfter=No"),
}
_SUGGESTION_BY_UNEXPECTED_TEXT = {
    r"!=": "write <> for inequality",
    r"['‘’`“”„«»]": 'quote values with straight double quotes, as in "word"',
    r'"(?![^"\n]*")': "the string has no closing quote",
    r"[.*]": 'a value with punctuation needs quotes, and a regular expression is written re"..."',
}


class Scanner:
    """A cursor in the text of a request. `name` identifies it in errors and in the appended `warnings`."""

    def __init__(self, text: str, name: str, warnings: list[str]) -> None:
        if len(text) > _MAX_REQUEST_CHARACTERS:
            raise InputError(f"{name} has {len(text):,} characters; the limit is {_MAX_REQUEST_CHARACTERS:,}")
        self._text = normalize_nfc(text.encode(errors="replace").decode())
        self._name = name
        self._warnings = warnings
        self._token_end = self.offset = 0
        self._advance_cursor(0)

    @property
    def is_at_line_start(self) -> bool:
        """Whether a line break precedes the next token."""
        return "\n" in self._text[self._token_end : self.offset]

    def peek(self, token_pattern: str) -> re.Match[str] | None:
        """Match `token_pattern` at the cursor without consuming it."""
        return re.compile(token_pattern).match(self._text, self.offset)

    def accept(self, token_pattern: str) -> re.Match[str] | None:
        """Consume `token_pattern` if it matches at the cursor."""
        if token := self.peek(token_pattern):
            self._advance_cursor(token.end())
        return token

    def expect(self, token_pattern: str, description: str) -> re.Match[str]:
        """Consume `token_pattern`, or raise an error that says that `description` was expected."""
        if token := self.accept(token_pattern):
            return token
        actual = self.peek(r"\w{1,30}|!=|\S")
        message = f"expected {description}, found {repr(actual[0]) if actual else 'end of input'}"
        suggestions = (text for pattern, text in _SUGGESTION_BY_UNEXPECTED_TEXT.items() if self.peek(pattern))
        raise self.build_error("; ".join([message, *suggestions]))

    def build_error(self, message: str, offset: int | None = None) -> InputError:
        """Return an error that is located at `offset`, by default at the cursor."""
        return InputError(f"{self._format_location(self.offset if offset is None else offset)}: {message}")

    def read_comment_key(self) -> str:
        """Read the key of a sentence comment, which needs quotes if it contains a space."""
        token = self.expect(rf"{_STRING_PATTERN}|\w+(?:[-:]\w+)*", "the key of a comment, such as sent_id")
        return token[0] if token[1] is None else token[1]

    def read_attribute_name(self) -> str:
        """Read the name of a column, feature or MISC attribute. `Number__psor` means `Number[psor]`."""
        token = self.expect(
            rf"{_STRING_PATTERN}|\w+(?:-\w+)*(?:\[\w+\])?", "a name such as lemma, upos or Case"
        )
        if token[1] is not None:
            return token[1]
        name = token[0]
        if name in _COLUMN_BY_INVALID_NAME:
            raise self.build_error(
                f"{name} is not a column; use {_COLUMN_BY_INVALID_NAME[name]}", token.start()
            )
        if name in _SUGGESTION_BY_UNSUPPORTED_NAME:
            message = f"{name} is not an attribute; {_SUGGESTION_BY_UNSUPPORTED_NAME[name]}"
            raise self.build_error(message, token.start())
        if name.islower() and name not in (*_COLUMN_NAMES, LABEL_ATTRIBUTE):
            self._warn_unknown_name(token, "column", _COLUMN_NAMES, "; features are capitalized, as in Case")
        elif name.isalpha() and _is_misspelling(name, FEATURE_NAMES):
            self._warn_unknown_name(token, "UD feature", FEATURE_NAMES)
        return re.sub(r"(?<=[^\W_])__([^\W_]+)$", r"[\1]", name)

    def read_value_test(self, name: str) -> ValueTest:
        """Read what follows the attribute `name`: `= values`, `<> values`, `= *` or nothing."""
        operator = self.accept(r"=|<>")
        if not operator or (operator[0] == "=" and self.accept(r"\*")):
            return IS_PRESENT
        return self._read_alternatives(name, is_negated=operator[0] == "<>")

    def read_label_test(self) -> LabelTest:
        """Read the text between `-[` and `]->`."""
        if not self.peek(r"!|\w+\s*(=|<>)"):
            test = self._read_alternatives(LABEL_ATTRIBUTE, is_negated=bool(self.accept(r"\^")))
            labels = [*test.literals, *(expression.pattern.lstrip("^(") for expression in test.regexes)]
            are_enhanced = [label.startswith(ENHANCED_PREFIX) for label in labels]
            return LabelTest(((LABEL_ATTRIBUTE, test),), not all(are_enhanced), any(are_enhanced))
        tests: list[tuple[str, ValueTest]] = []
        while not tests or self.accept(","):
            is_missing = self.accept("!")
            part = self.expect(r"(1|2|enhanced)\b", "1, 2 or enhanced (to exclude labels, write ^nsubj)")[0]
            tests.append((part, IS_MISSING if is_missing else self.read_value_test(part)))
        is_enhanced = any(part == "enhanced" and test.is_satisfied("yes") for part, test in tests)
        return LabelTest(tuple(tests), not is_enhanced, is_enhanced)

    def _read_alternatives(self, name: str, *, is_negated: bool) -> ValueTest:
        literals: set[str] = set()
        regexes: list[regex.Pattern[str]] = []
        while not (literals or regexes) or self.accept(r"\|"):
            if token := self.accept(f"re{_STRING_PATTERN}"):
                # Grew writes groups and alternatives in re"..." with backslashes.
                source = re.sub(r"\\([|()])|(\\.)", r"\1\2", token[1])
                regexes.append(self._compile_regex(source, token.start()))
            elif token := self.accept(r"/((?:[^/\\\n]|\\.)++)/(i?)"):
                regexes.append(self._compile_regex(token[1], token.start(), ignores_case=bool(token[2])))
            elif token := self.accept(_STRING_PATTERN):
                literals.add(re.sub(r'\\(["\\])', r"\1", token[1]))
            else:
                token = self.expect(
                    _UNQUOTED_VALUE_PATTERN, "a label" if name == LABEL_ATTRIBUTE else "a value"
                )
                self._check_tag(name, token)
                literals.add(token[0])
        return ValueTest(frozenset(literals), tuple(regexes), is_negated)

    def _compile_regex(self, source: str, offset: int, *, ignores_case: bool = False) -> regex.Pattern[str]:
        import regex  # Deferred, because most requests have no regular expression.

        repetition_count = 1
        for digits in re.findall(r"(?<!\\)\{\s*([0-9]{1,12})", source):
            repetition_count *= int(digits) or 1
        if repetition_count > _MAX_REGEX_REPETITIONS:
            message = (
                f"the counted repetitions of {source!r:.60} exceed the limit of {_MAX_REGEX_REPETITIONS:,}"
            )
            raise self.build_error(message, offset)
        try:
            return regex.compile(source, regex.IGNORECASE if ignores_case else 0)
        except (regex.error, RecursionError, ValueError) as error:
            raise self.build_error(f"invalid regular expression: {error}", offset) from None

    def _check_tag(self, name: str, token: re.Match[str]) -> None:
        if name == "upos" and token[0] not in UPOS_TAGS:
            self._warn_unknown_name(token, "UPOS tag", UPOS_TAGS)
        relation = strip_subtype(token[0].removeprefix(ENHANCED_PREFIX))
        if name in (LABEL_ATTRIBUTE, "deprel", "1") and relation not in (*UNIVERSAL_RELATIONS, "ref"):
            self._warn_unknown_name(token, "UD relation", UNIVERSAL_RELATIONS)
        elif name in (LABEL_ATTRIBUTE, "deprel") and _has_misspelled_subtype(token[0]):
            self._warn_unknown_name(token, "common UD relation", COMMON_SUBTYPED_LABELS)
        if name in VALUES_BY_FEATURE and token[0] not in (values := VALUES_BY_FEATURE[name].split()):
            self._warn_unknown_name(token, f"UD value of {name}", values, f"; UD has {', '.join(values)}")

    def _warn_unknown_name(
        self, token: re.Match[str], category: str, known_names: Collection[str], default_suggestion: str = ""
    ) -> None:
        """Warn that `token` is not in `known_names`. It is not an error, since a corpus may contain it."""
        from treewright.rules.conditions import format_suggestion  # Its module imports `regex`.

        self._warnings.append(
            f"{self._format_location(token.start())}: {token[0]} is not a {category} "
            f"(quote it if it is intended){format_suggestion(token[0], known_names) or default_suggestion}"
        )

    def _advance_cursor(self, token_end: int) -> None:
        self._token_end = token_end
        self.offset = _IGNORED_PATTERN.match(self._text, token_end).end()  # type: ignore[union-attr]

    def _format_location(self, offset: int) -> str:
        lines = self._text[:offset].split("\n")
        return f"{self._name}:{len(lines)}:{len(lines[-1]) + 1}"


def _is_misspelling(name: str, known_names: Collection[str]) -> bool:
    return name not in known_names and bool(get_close_matches(name, known_names, 1, _MIN_TYPO_SIMILARITY))


def _has_misspelled_subtype(label: str) -> bool:
    relation, _, subtype = label.partition(":")
    subtypes = [
        known.partition(":")[2] for known in COMMON_SUBTYPED_LABELS if strip_subtype(known) == relation
    ]
    return _is_misspelling(subtype, subtypes)
