"""Expansion of multiword tokens, and the spans of their words."""

import pytest

from treewright.model_format.manifest import MultiwordTables
from treewright.runtime.segmentation.multiword_tokens import compute_word_spans, split_multiword_token

TABLES = MultiwordTables(
    tokens={"do": ["de", "o"], "can't": ["ca", "n't"]},
    suffixes={"'s": ["", "'s"], "-la": ["", "la"], "-se-á": ["á", "se"]},
    prefixes={"d'": ["d'", ""]},
)


@pytest.mark.parametrize(
    ("token", "expected_words"),
    [
        ("Do", ["De", "o"]),
        ("DO", ["DE", "O"]),
        ("Can’t", ["Ca", "n’t"]),
        ("McCoy's", ["McCoy", "'s"]),
        ("Comprá-la", ["Comprá", "la"]),
        ("cantar-se-á", ["cantará", "se"]),
        ("d'Ávila", ["d'", "Ávila"]),
        ("'s", ["'s"]),
        ("plain", ["plain"]),
    ],
)
def test_split_multiword_token_uses_table_or_affix(token, expected_words):
    assert split_multiword_token(token, TABLES) == expected_words


def test_compute_word_spans_splits_span_only_for_substrings():
    assert compute_word_spans("cafe\u0301's", 10, ["café", "'s"]) == [(10, 15), (15, 17)]
    assert compute_word_spans("da\u0301-se-lhe", 0, ["dá", "se", "lhe"]) == [(0, 3), (4, 6), (7, 10)]
    assert compute_word_spans("d-lho", 0, ["d", "lhe", "o"]) == [(0, 5)] * 3
    assert compute_word_spans("do", 3, ["de", "o"]) == [(3, 5), (3, 5)]


@pytest.mark.parametrize(
    ("token", "expected_words"),
    [
        ("Contar-te-ei", ["Contarei", "te"]),
        ("vendê-las-íamos", ["venderíamos", "las"]),
        ("fá-lo-ão", ["farão", "lo"]),
        ("DI-LO-IA", ["DIRIA", "LO"]),
        ("atraí-los-á", ["atrairá", "los"]),
        ("pô-la-emos", ["poremos", "la"]),
        ("dar-se-lhes-iam", ["dariam", "se", "lhes"]),
        ("dar-lho-ás", ["darás", "lho"]),
    ],
)
def test_split_multiword_token_expands_mesoclisis_only_on_request(token, expected_words):
    assert split_multiword_token(token, TABLES, expand_mesoclisis=True) == expected_words
    assert split_multiword_token(token, TABLES) == [token]
