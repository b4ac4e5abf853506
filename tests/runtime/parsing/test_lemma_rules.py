"""Lemma edit rules."""

from hypothesis import given
from hypothesis import strategies as st

from treewright.runtime.parsing.lemma_rules import apply_lemma_rule, find_lemma_rule


@given(st.text("abc", min_size=1, max_size=9), st.text("abc", min_size=1, max_size=9))
def test_lemma_rule_round_trip_returns_lemma(form, lemma):
    assert apply_lemma_rule(find_lemma_rule(form, lemma), form) == lemma


def test_lemma_rule_generalizes_to_forms_with_same_affixes():
    assert apply_lemma_rule(find_lemma_rule("cities", "city"), "ponies") == "pony"
    assert apply_lemma_rule(find_lemma_rule("cities", "city"), "dogs") is None
    assert apply_lemma_rule(find_lemma_rule("най-добрата", "добра"), "най-новата") == "нова"
