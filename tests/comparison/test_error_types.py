import pytest
from support.helpers import build_tree
from support.scoring import GOLD_TREE, replace_arcs

from treewright.comparison.error_types import ErrorType, classify_words
from treewright.comparison.scored_runs import RunScorer


def classify_errors(gold, system):
    """Return the error type of each incorrect word, keyed by its form."""
    (passage,) = RunScorer([gold], [system]).iter_passages()
    results = classify_words(passage)
    return {result.gold.form: result.error_type for result in results if result.error_type}


@pytest.mark.parametrize(
    ("arc_by_form", "expected"),
    [
        ({"Ann": (3, "nmod")}, {}),
        ({"mats": (4, "obj")}, {"mats": ErrorType.label}),
        ({"mats": (3, "nmod")}, {"mats": ErrorType.prepositional}),
        ({"Ann": (4, "obl")}, {"Ann": ErrorType.attachment}),
        ({".": (7, "punct")}, {".": ErrorType.punctuation}),
        ({"old": (4, "obl"), "mats": (6, "nmod")}, {"old": ErrorType.reversed, "mats": ErrorType.reversed}),
        ({"cat": (0, "root"), "sat": (3, "acl")}, {"cat": ErrorType.root, "sat": ErrorType.root}),
        ({"old": (None, "_")}, {"old": ErrorType.unattached}),
    ],
)
def test_classify_words_changed_arc_gets_error_type(arc_by_form, expected):
    assert classify_errors(GOLD_TREE, replace_arcs(arc_by_form)) == expected


def test_classify_words_unaligned_word_or_head_is_segmentation_error():
    gold = build_tree("Big/X/3/amod ice/X/3/compound cream/X/0/root")
    system = build_tree("Big/X/2/amod icecream/X/0/root")
    assert classify_errors(gold, system) == dict.fromkeys(gold.forms, ErrorType.segmentation)


def test_classify_words_unannotated_gold_word_is_not_error():
    assert classify_errors(replace_arcs({"old": (None, "_")}), replace_arcs({"old": (3, "amod")})) == {}
