"""Tests of matching terms."""

import pytest
from support.helpers import build_sentence, build_tagged_sentence


@pytest.mark.parametrize(
    ("terms", "text", "expected_spans"),
    [
        ("neural network", "a/X Neural/X networks/X/_/network", [(2, 3)]),
        ("COVID-19 test\nC# compiler", "covid/X -/X 19/X test/X C#/X compiler/X", [(1, 4), (5, 6)]),
        ("New York\nNew York Times", "New/X York/X Times/X", [(1, 2), (1, 3)]),
        ('"age > 65"\nthe buc\u00adket,', "age/X >/X 65/X the/X bucket/X", [(1, 3), (4, 5)]),
        ("[3H] thymidine\np>0.05", "[/X 3H/X ]/X thymidine/X p/X >/X 0.05/X", [(1, 4), (5, 7)]),
        ("apart\nhat", "a/X part/X hat/X", [(3, 3)]),
    ],
)
def test_find_spans_any_tokenization_matches(load_lexicon, terms, text, expected_spans):
    assert sorted(load_lexicon(terms).terms.find_spans(build_tagged_sentence(text))) == expected_spans


def test_find_spans_multiword_token_matches_surface_form(load_lexicon):
    sentence = build_sentence("1 Banco", "2-3 do", "2 de", "3 o", "4 Brasil")
    assert load_lexicon("Banco do Brasil").terms.find_spans(sentence) == {(1, 4): ("words.txt:1", None)}
