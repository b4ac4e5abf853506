"""The arc count and the precision of each grammar rule and lexicon entry."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from treewright.document.extraction.terms import list_multiword_spans
from treewright.document.hints import Hint
from treewright.document.sentence import BLANK, Sentence, Span
from treewright.document.tagsets import strip_subtype


@dataclass(slots=True)
class RuleScore:
    """The counts of one rule. An arc is counted only if its dependent has a gold head."""

    text: str = ""
    arc_count: int = 0
    correct_head_count: int = 0
    correct_label_count: int = 0
    """The number of arcs with the correct head, and either no label or the correct universal relation."""
    first_error: str = ""
    """A description of the first incorrect head."""

    def add_hint(self, hint: Hint, gold: Sentence) -> None:
        """Count the arc of `hint` against the `gold` tree."""
        gold_head, gold_deprel = gold.heads[hint.dependent - 1], gold.deprels[hint.dependent - 1]
        if gold_head is None:
            return
        self.arc_count += 1
        if hint.head == gold_head:
            self.correct_head_count += 1
            if (
                not hint.deprel
                or gold_deprel == BLANK
                or strip_subtype(hint.deprel) == strip_subtype(gold_deprel)
            ):
                self.correct_label_count += 1
        elif not self.first_error:
            forms = ["root", *gold.forms]
            self.first_error = (
                f"{gold.location}: {forms[hint.dependent]} → {forms[hint.head or 0]}, not {forms[gold_head]}"
            )

    def add_term(self, term_span: Span, gold: Sentence) -> None:
        """Count a term as one arc, which is correct if the term is a single subtree in `gold`."""
        word_ids = range(term_span[0], term_span[1] + 1)
        heads = [gold.heads[word_id - 1] for word_id in word_ids]
        if None in heads:
            return
        self.arc_count += 1
        if sum(head not in word_ids for head in heads) == 1:
            self.correct_head_count += 1
        elif not self.first_error:
            self.first_error = f"{gold.location}: not one subtree"
        self.correct_label_count = self.correct_head_count  # A term has no label.

    def to_json_dict(self) -> dict[str, Any]:
        """Return the entry of this rule in the output of `hints --json`."""
        return {
            "text": self.text,
            "arcs": self.arc_count,
            "right_heads": self.correct_head_count,
            "right_labels": self.correct_label_count,
            "mistake": self.first_error,
        }


@dataclass(slots=True)
class RuleScores:
    """The scores of all rules on a gold corpus."""

    gold_head_count: int
    total: RuleScore
    """The sum over rules and lexicon entries, excluding terms."""
    by_rule: dict[str, RuleScore]
    unused_rules: list[str]
    """The names of the rules, entries and terms without a match."""

    def to_json_dict(self) -> dict[str, Any]:
        """Return the output of `hints --json`."""
        return {
            "n_heads": self.gold_head_count,
            "total": self.total.to_json_dict(),
            "by_rule": {rule_name: score.to_json_dict() for rule_name, score in self.by_rule.items()},
            "unused": self.unused_rules,
        }


def score_rules(
    sentence_pairs: Iterable[tuple[Sentence, Sentence]], get_rule_texts: Callable[[], dict[str, str]]
) -> RuleScores:
    """Score the rules on pairs of a gold sentence and a copy of it that has `hints` and `terms`.

    `get_rule_texts` is called after all pairs are consumed, because rule files are loaded lazily.
    """
    gold_head_count, total = 0, RuleScore()
    scores: dict[str | None, RuleScore] = defaultdict(RuleScore)
    for gold, predicted in sentence_pairs:
        gold_head_count += len(gold) - gold.heads.count(None)
        for hint in predicted.hints:
            total.add_hint(hint, gold)
            scores[hint.rule].add_hint(hint, gold)
        for term_span in list_multiword_spans(predicted):
            scores[predicted.term_entries[term_span].source].add_term(term_span, gold)
    rule_texts = get_rule_texts()
    by_rule = {name: replace(scores[name], text=text) for name, text in rule_texts.items() if name in scores}
    return RuleScores(gold_head_count, total, by_rule, [name for name in rule_texts if name not in scores])
