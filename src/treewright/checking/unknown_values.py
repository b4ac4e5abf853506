"""Tags, labels and features that UD does not define."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import chain
from typing import NamedTuple

from treewright.checking.findings import Category, Evidence
from treewright.document.columns import Column
from treewright.document.sentence import BLANK, Sentence, get_column
from treewright.document.tagsets import UNIVERSAL_RELATIONS, UPOS_TAGS, strip_subtype
from treewright.document.ud_inventory import COMMON_SUBTYPED_LABELS, DOCUMENTED_FEATURES, OPEN_FEATURE_NAMES

# A language may define its own subtypes and features. A value with a higher count is not a typo.
_MAX_TYPO_COUNT = 5
_MIN_SUBTYPE_SIMILARITY = 0.8
_MIN_FEATURE_SIMILARITY = 0.8
_MIN_SUGGESTION_SIMILARITY = 0.6
_FREQUENT_FEATURE_LOG_ODDS = -2.0
_SUBTYPE_REGEX = re.compile(r"[a-z]+")
_FEATURE_REGEX = re.compile(
    r"([A-Z][A-Za-z0-9]*)(\[[a-z0-9]+\])?=([A-Z0-9][A-Za-z0-9]*(?:,[A-Z0-9][A-Za-z0-9]*)*)"
)

ValueCounts = Mapping[Column, Mapping[str, int]]
"""The frequency of labels and of single features, by column."""


class _ValueIssue(NamedTuple):
    """An invalid cell value. Unless `is_definite` is true, only its first occurrence is reported."""

    reason: str
    replacement: str | None = None
    is_definite: bool = True


def find_unknown_values(
    sentences: Sequence[Sentence], model_values: Collection[str], reference_counts: ValueCounts
) -> Iterator[Evidence]:
    """Yield the unknown values of UPOS, DEPREL and FEATS. Labels and features in `model_values` are known."""
    for column, find_issues in (
        (Column.UPOS, _find_tag_issues),
        (Column.DEPREL, _find_label_issues),
        (Column.FEATS, _find_feature_issues),
    ):
        counts = Counter(chain.from_iterable(get_column(sentence, column) for sentence in sentences))
        counts.update(reference_counts.get(column, {}))
        del counts[BLANK]
        if issue_by_value := dict(find_issues(counts, model_values)):
            yield from _locate_issues(sentences, column, issue_by_value)


def _locate_issues(
    sentences: Sequence[Sentence], column: Column, issue_by_value: dict[str, _ValueIssue]
) -> Iterator[Evidence]:
    reported_reasons = set()
    for sentence_index, sentence in enumerate(sentences):
        for word_id, value in enumerate(get_column(sentence, column), 1):
            if (issue := issue_by_value.get(value)) and issue.reason not in reported_reasons:
                cell_column = Column.HEAD if column == Column.DEPREL else column
                evidence = Evidence(sentence_index, word_id, cell_column, Category.unknown, issue.reason)
                if issue.replacement:
                    evidence.suggestion = {column.name.lower(): issue.replacement}
                if not issue.is_definite:
                    evidence.category, evidence.log_odds = Category.rare, _FREQUENT_FEATURE_LOG_ODDS
                    reported_reasons.add(issue.reason)
                yield evidence


def _find_closest_match(value: str, candidates: Iterable[str], min_similarity: float) -> str | None:
    """Return the candidate that is most similar to `value`, ignoring case, or None."""
    candidate_by_key = {candidate.lower(): candidate for candidate in sorted(candidates)}
    matches = get_close_matches(value.lower(), candidate_by_key, 1, min_similarity)
    return candidate_by_key[matches[0]] if matches else None


def _find_tag_issues(counts: Counter[str], _: Collection[str]) -> Iterator[tuple[str, _ValueIssue]]:
    for tag in counts.keys() - UPOS_TAGS:
        replacement = _find_closest_match(tag, UPOS_TAGS, _MIN_SUGGESTION_SIMILARITY)
        yield tag, _ValueIssue(f"UPOS {tag} is not a universal tag", replacement)


def _find_label_issues(
    counts: Counter[str], model_values: Collection[str]
) -> Iterator[tuple[str, _ValueIssue]]:
    frequent_labels = [label for label, count in counts.items() if count > _MAX_TYPO_COUNT]
    known_labels = COMMON_SUBTYPED_LABELS.union(model_values, frequent_labels)
    for label in counts:
        relation, separator, subtype = label.partition(":")
        if relation not in UNIVERSAL_RELATIONS:
            closest = _find_closest_match(relation, UNIVERSAL_RELATIONS, _MIN_SUGGESTION_SIMILARITY)
            replacement = closest and closest + separator + subtype
            yield (
                label,
                _ValueIssue(f"DEPREL {label} is not a universal relation or its subtype", replacement),
            )
        elif separator and not _SUBTYPE_REGEX.fullmatch(subtype):
            yield label, _ValueIssue(f"DEPREL {label} must have one subtype of lowercase letters", relation)
        elif separator and label not in known_labels:
            subtypes = [known.partition(":")[2] for known in known_labels if strip_subtype(known) == relation]
            if closest := _find_closest_match(subtype, subtypes, _MIN_SUBTYPE_SIMILARITY):
                yield label, _ValueIssue(f"DEPREL {label} has an unknown subtype", f"{relation}:{closest}")


def _find_feature_issues(
    counts: Counter[str], model_values: Collection[str]
) -> Iterator[tuple[str, _ValueIssue]]:
    item_counts: Counter[str] = Counter()
    for cell, count in counts.items():
        item_counts.update(dict.fromkeys(cell.split("|"), count))
    issue_by_item = {
        item: issue
        for item, count in item_counts.items()
        if item not in model_values and (issue := _check_feature(item, count))
    }
    for cell in counts:
        items = cell.split("|")
        ((name, name_count),) = Counter(item.partition("=")[0] for item in items).most_common(1)
        if invalid_items := [item for item in items if item in issue_by_item]:
            item = max(invalid_items, key=lambda item: issue_by_item[item].is_definite)
            issue = issue_by_item[item]
            items[items.index(item)] = issue.replacement or item
            yield cell, issue._replace(replacement=issue.replacement and "|".join(items))
        elif name_count > 1:
            yield cell, _ValueIssue(f"FEATS has {name} {name_count} times")


def _check_feature(item: str, count: int) -> _ValueIssue | None:
    """Validate one `Name=Value` item that occurs `count` times. Return None if it is valid."""
    match = _FEATURE_REGEX.fullmatch(item)
    if match:
        name, _, values = match.groups()
        if name in OPEN_FEATURE_NAMES or DOCUMENTED_FEATURES.issuperset(
            f"{name}={value}" for value in values.split(",")
        ):
            return None
        if count > _MAX_TYPO_COUNT:
            reason = f"{item} is not a universal feature value; it occurs {count} times"
            return _ValueIssue(reason, is_definite=False)
    replacement = _find_closest_match(item, DOCUMENTED_FEATURES, _MIN_FEATURE_SIMILARITY)
    if not match:
        return _ValueIssue(f"the feature {item!r} does not have the form Name=Value", replacement)
    return _ValueIssue(f"{item} is not a universal feature value", replacement)
