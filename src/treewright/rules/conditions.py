"""Syntax shared by grammars and lexicons: lines, word conditions and relation labels."""

import fnmatch
import glob
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

import regex

from treewright.document.attributes import parse_attributes
from treewright.document.columns import Column
from treewright.document.tagsets import UNIVERSAL_FEATURES, UNIVERSAL_RELATIONS, UPOS_TAGS, strip_subtype
from treewright.errors import InputError
from treewright.filesystem.line_reader import read_lines
from treewright.filesystem.text_files import PathLike, open_text
from treewright.normalization import STRESS_MARK_PATTERN, normalize_nfc, normalize_punctuation

COLUMN_BY_FIELD = {"form": Column.FORM, "lemma": Column.LEMMA, "upos": Column.UPOS, "xpos": Column.XPOS}
TEXT_FIELDS = ("form", "lemma")
AGREEMENT_FIELD = "agree"

QUOTED_PATTERN = r""""[^"]+"|'"'|'\w[^\s'|,]*'|[“„«]\w[^”“»|]*[”“»]"""
BRACKETED_PATTERN = rf"\[(?:{QUOTED_PATTERN}|\[\w+\]|[^\[\]])*+\]"

_VALUE_REGEX = re.compile(rf'({QUOTED_PATTERN})|([^\s",|\[\]=]+)')
# A quoted word also matches the unquoted alternative. Without the atomic group, a syntax error after a list
# of quoted words would cause exponential backtracking.
_ATOMIC_VALUE_PATTERN = rf"(?>(?:{_VALUE_REGEX.pattern})(?=\s*(?:[|,]|$)))"
_VALUE_LIST_PATTERN = rf"{_ATOMIC_VALUE_PATTERN}(?:\s*\|\s*{_ATOMIC_VALUE_PATTERN})*"
_CONDITION_REGEX = re.compile(
    rf"\s*(?:(?P<field>\w+(?:\[\w+\])?)\s*(?P<operator>!?=)\s*)?(?P<values>{_VALUE_LIST_PATTERN})\s*(?:,|$)"
)
_FEATURE_NAME_REGEX = re.compile(r"([A-Z][A-Za-z0-9]*)(\[[a-z0-9]+\])?")
_IGNORED_CHARACTERS_REGEX = regex.compile(rf"\p{{Cf}}|{STRESS_MARK_PATTERN}")


class Condition(NamedTuple):
    """A test on one field of a word.

    `field` is a key of `COLUMN_BY_FIELD`, a feature name, or `AGREEMENT_FIELD` with feature names as values.
    """

    field: str
    values: frozenset[str]
    wildcard_regex: re.Pattern[str] | None = None
    is_negated: bool = False

    def matches_cell(self, cell: str) -> bool:
        """Return whether `cell` satisfies the condition.

        For a feature, `cell` is the FEATS cell. For a form or lemma, it is the result of `make_match_key`.
        """
        cell_values = (
            [cell] if self.field in COLUMN_BY_FIELD else parse_attributes(cell).get(self.field, "").split(",")
        )
        has_match = not self.values.isdisjoint(cell_values) or any(
            value and self.wildcard_regex and self.wildcard_regex.fullmatch(value) for value in cell_values
        )
        return has_match != self.is_negated


def parse_conditions(bracketed_text: str) -> list[Condition]:
    """Parse a list such as "[NOUN|PRON, Case!=Nom]". Values without a field name are UPOS tags."""
    conditions = []
    text = bracketed_text[1:-1].strip()
    while text:
        if not (match := _CONDITION_REGEX.match(text)):
            raise InputError(
                f"cannot read {text!r:.200}; expected conditions like [lemma=be|have, Case!=Nom]"
            )
        is_negated = match["operator"] == "!="
        conditions.append(build_condition(match["field"] or "upos", match["values"], is_negated=is_negated))
        text = text[match.end() :]
    return conditions


def build_condition(field: str, value_list: str, *, is_negated: bool = False) -> Condition:
    """Build a condition from the |-separated values in `value_list`. Outside quotes, * is a wildcard."""
    if field.lower() in (*COLUMN_BY_FIELD, AGREEMENT_FIELD):
        field = field.lower()
    else:
        _validate_feature_name(field)
    values, wildcard_patterns = set(), []
    for quoted_value, unquoted_value in _VALUE_REGEX.findall(value_list):
        value = quoted_value[1:-1] or unquoted_value
        _validate_value(field, value)
        if field in TEXT_FIELDS:
            value = make_match_key(value)
        if "*" in unquoted_value:
            # Unlike a plain .* for each wildcard, the pattern from fnmatch cannot backtrack.
            wildcard_patterns.append(fnmatch.translate("*".join(map(glob.escape, value.split("*")))))
        else:
            values.add(value)
    if field == AGREEMENT_FIELD and is_negated:
        raise InputError("agree does not support !=; use =, as in agree=Gender|Number")
    wildcard_regex = re.compile("|".join(wildcard_patterns)) if wildcard_patterns else None
    return Condition(field, frozenset(values), wildcard_regex, is_negated)


def _validate_feature_name(name: str) -> None:
    """Reject a malformed name, or an anagram of a universal feature, which is probably a typo.

    Other unknown names are accepted, because a language may define its own features.
    """
    match = _FEATURE_NAME_REGEX.fullmatch(name)
    base_name = match[1] if match else name
    is_typo = any(
        feature != base_name and sorted(feature.lower()) == sorted(base_name.lower())
        for feature in UNIVERSAL_FEATURES
    )
    if match is None or is_typo:
        suggestion = format_suggestion(name, UNIVERSAL_FEATURES)
        raise InputError(f"{name!r} is neither {', '.join(COLUMN_BY_FIELD)} nor a feature{suggestion}")


def _validate_value(field: str, value: str) -> None:
    if field in TEXT_FIELDS and " " in value:
        raise InputError(f"{field} {value!r} is more than one word; write each word separately")
    if field == "upos" and value not in UPOS_TAGS:
        raise InputError(f"{value} is not a UPOS tag{format_suggestion(value, UPOS_TAGS)}")
    if field not in COLUMN_BY_FIELD and value[0].islower():
        raise InputError(
            f"the value {value!r} of {field} must start with an uppercase letter; "
            f"did you mean {value.capitalize()}?"
        )
    if field == AGREEMENT_FIELD:
        _validate_feature_name(value)


def make_match_key(text: str) -> str:
    """Normalize a form or lemma for matching.

    The key ignores case, apostrophe and hyphen variants, format characters and stress marks.
    """
    if text.isascii():
        return text.lower()
    text = normalize_nfc(text.lower())
    if text.isalpha() and "ʼ" not in text:
        return text
    return normalize_punctuation(_IGNORED_CHARACTERS_REGEX.sub("", text))


def is_valid_label(label: str) -> bool:
    """Return whether `label` is a UD relation other than root, with at most one subtype."""
    is_known_relation = strip_subtype(label) in UNIVERSAL_RELATIONS - {"root"}
    return is_known_relation and bool(re.fullmatch(r"[a-z]+(:[a-z]+)?", label))


def validate_label(label: str) -> None:
    """Raise `InputError` unless `label` is valid on an arc between two words."""
    if not is_valid_label(label):
        suggestion = format_suggestion(label, UNIVERSAL_RELATIONS)
        raise InputError(f"{label!r} is not a UD relation between two words{suggestion}")


def format_suggestion(name: str, candidates: Iterable[str]) -> str:
    """Return a "did you mean" suffix with the candidate that is closest to `name`, or "" if none is close."""
    candidate_by_lowercase = {candidate.lower(): candidate for candidate in candidates if candidate != name}
    close_matches = get_close_matches(name.lower(), candidate_by_lowercase, n=1)
    return f"; did you mean {candidate_by_lowercase[close_matches[0]]}?" if close_matches else ""


def read_numbered_lines(path: PathLike, max_line_length: int) -> Iterator[tuple[int, str]]:
    """Yield each line of a rule file in NFC, with its 1-based line number."""
    with open_text(path, None) as stream:
        for line_number, line in enumerate(read_lines(stream, str(path)), 1):
            if len(line) > max_line_length:
                raise InputError(
                    f"{path}:{line_number}: this line has over {max_line_length:,} characters; split it"
                )
            yield line_number, normalize_nfc(line.lstrip("\ufeff").rstrip())
