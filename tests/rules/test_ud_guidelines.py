"""Tests of detecting violations of the UD guidelines."""

import pytest
from support.helpers import build_tree

from treewright.rules.ud_guidelines import find_violations


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("dogs/NOUN/2/nsubj bark/VERB/0/root ./PUNCT/2/punct", []),
        ("dogs/NOUN/2/nsubj chase/VERB/0/root cats/NOUN/2/nsubj", [(3, 1)]),
        ("plan/NOUN/3/nsubj:outer we/PRON/3/nsubj go/VERB/0/root", []),
        ("home/NOUN/2/advmod go/VERB/0/root", [(1,)]),
        ("kind/NOUN/3/advmod of/ADP/1/fixed odd/ADJ/0/root", []),
        ("tea/NOUN/2/conj milk/NOUN/0/root", [(1, 2)]),
        ("it/PRON/2/nsubj is/AUX/3/cop odd/ADJ/0/root", [(1, 2)]),
        ("is/AUX/3/cop not/PART/1/advmod odd/ADJ/0/root", []),
        ("see/VERB/0/root men/NOUN/1/obj with/ADP/4/case hats/NOUN/2/obl", [(4, 2)]),
        ("big/ADJ/3/amod ,/PUNCT/4/punct dogs/NOUN/4/nsubj bark/VERB/0/root", [(2,)]),
        ("dogs/NOUN/2/nsubj bark/VERB/0/root ./PUNCT/1/punct", [(3,)]),
    ],
)
def test_find_violations_returns_involved_words(words, expected):
    sentence = build_tree(words)
    assert find_violations(["_", *sentence.upos], [0, *sentence.heads], ["_", *sentence.deprels]) == expected
