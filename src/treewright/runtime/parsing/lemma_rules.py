"""Edit rules that convert a form to its lemma."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher

import numpy as np

from treewright.model_format.manifest import LemmaRule, LemmaTables
from treewright.runtime.features.hashed_features import count_common_prefix

_MIN_STEM_LENGTH = 3


def find_lemma_rule(form: str, lemma: str) -> LemmaRule:
    """Return the edit rule that converts a lowercase `form` to its lowercase `lemma`.

    The unchanged stem is the common prefix or, if that is short, a substantially longer common substring.
    """
    form_start, lemma_start, stem_length = 0, 0, count_common_prefix(form, lemma)
    if stem_length < _MIN_STEM_LENGTH and min(len(form), len(lemma)) > _MIN_STEM_LENGTH:
        match = SequenceMatcher(None, form, lemma, autojunk=False).find_longest_match()
        if match.size >= stem_length + _MIN_STEM_LENGTH:
            form_start, lemma_start, stem_length = match
    return LemmaRule(
        form[:form_start],
        lemma[:lemma_start],
        form[form_start + stem_length :],
        lemma[lemma_start + stem_length :],
    )


def apply_lemma_rule(rule: LemmaRule, form: str) -> str | None:
    """Return the lemma, or None if `form` lacks the rule's prefix or suffix or the result is blank."""
    start, end = len(rule.old_prefix), len(form) - len(rule.old_suffix)
    if start > end or not (form.endswith(rule.old_suffix) and form.startswith(rule.old_prefix)):
        return None
    return (rule.new_prefix + form[start:end] + rule.new_suffix).strip() or None


class RuleIndex:
    """The rules that occur with one UPOS, in any language of a model."""

    def __init__(self, tables: LemmaTables, upos: str) -> None:
        self._index_by_rule = {tables.rules[index]: index for index in tables.rules_of_upos.get(upos, ())}
        self._indices_by_suffix: dict[str, list[int]] = defaultdict(list)
        for rule, index in self._index_by_rule.items():
            self._indices_by_suffix[rule.old_suffix].append(index)
        self._rule_indices = np.array(list(self._index_by_rule.values()), np.intp)
        self._max_suffix_length = max(map(len, self._indices_by_suffix), default=0)

    def find_rules(self, form: str) -> list[int]:
        """Return the indices of the rules whose `old_suffix` ends `form`. No other rule can apply to it."""
        suffix_starts = range(max(len(form) - self._max_suffix_length, 0), len(form) + 1)
        return [index for start in suffix_starts for index in self._indices_by_suffix.get(form[start:], ())]

    def is_inflected(self, rule_scores: Sequence[float]) -> bool:
        """Return whether the best rule changes a form, whether or not it applies to the scored word."""
        if not self._index_by_rule:
            return False
        rule_index = int(self._rule_indices[np.take(rule_scores, self._rule_indices).argmax()])
        return rule_index != self._index_by_rule.get(LemmaRule("", "", "", ""))

    def score_lemma(self, form: str, lemma: str, rule_scores: Sequence[float]) -> float:
        """Return the score of the rule that converts `form` to `lemma`, or -inf if there is no such rule."""
        rule_index = self._index_by_rule.get(find_lemma_rule(form, lemma))
        return float("-inf") if rule_index is None else rule_scores[rule_index]
