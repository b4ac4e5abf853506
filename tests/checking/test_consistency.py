import pytest
from support.helpers import build_tree

import treewright

TREE_TEXT = "Cats/NOUN/2/nsubj/Number=Plur chase/VERB/0/root small/ADJ/4/amod mice/NOUN/2/obj"


def build_treebank(sentence_count):
    return [build_tree(TREE_TEXT) for _ in range(sentence_count)]


@pytest.mark.parametrize(
    ("word_id", "column", "value", "expected"),
    [
        (1, "deprel", "obl", "nsubj"),
        (3, "head", 2, 4),
        (4, "upos", "PROPN", "NOUN"),
        (1, "feats", "Number=Sing", "Number=Plur"),
        (4, "lemma", "mise", "mice"),
    ],
)
def test_check_minority_in_same_context_gets_majority_value(word_id, column, value, expected):
    treebank = build_treebank(4)
    setattr(treebank[2].word(word_id), column, value)
    (finding,) = treewright.check(treebank, model=None)
    assert finding.sentence is treebank[2]
    assert (finding.word, finding.category) == (word_id, "inconsistent")
    assert finding.suggestion == {column: expected}


def test_check_tie_reports_both_words():
    treebank = build_treebank(2)
    treebank[0].deprels[0] = "obl"
    suggestions = [finding.suggestion for finding in treewright.check(treebank, model=None)]
    assert suggestions == [{"deprel": "nsubj"}, {"deprel": "obl"}]


def test_check_different_context_is_consistent():
    other_sentence = build_tree("Dogs/NOUN/2/nsubj chase/VERB/0/root cats/NOUN/2/obj")
    assert treewright.check([*build_treebank(3), other_sentence], model=None) == []


def test_check_rare_combination_is_reported():
    rare_sentence = build_tree("Old/ADJ/2/nmod dogs/NOUN/3/nsubj bark/VERB/0/root")
    (finding,) = treewright.check([*build_treebank(30), rare_sentence], model=None)
    assert (finding.form, finding.category, finding.suggestion) == ("Old", "rare", {"deprel": "amod"})


def test_check_definite_error_precedes_earlier_inconsistency():
    treebank = [*build_treebank(4), build_tree("Yes/INTJJ/0/root")]
    treebank[0].deprels[0] = "obl"
    categories = [finding.category for finding in treewright.check(treebank, model=None)]
    assert categories == ["unknown", "inconsistent"]


def test_check_reference_counts_once_and_is_not_reported():
    treebank = [*build_treebank(3), build_tree("Yes/INTJJ/0/root")]
    treebank[0].deprels[0] = "obl"
    (finding,) = treewright.check(treebank[0], model=None, reference=treebank)
    assert "nsubj in 2 and obl in 1 cases" in finding.reason


def test_check_rare_combination_score_is_bounded_in_large_treebank():
    rare_sentence = build_tree("Old/ADJ/2/nmod dogs/NOUN/3/nsubj bark/VERB/0/root")
    (finding,) = treewright.check([rare_sentence, *[build_tree(TREE_TEXT)] * 3000], model=None)
    assert finding.score < 0.7
