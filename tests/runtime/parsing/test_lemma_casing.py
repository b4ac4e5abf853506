"""The biases that make the casing of a lemma agree with its form and UPOS."""

import numpy as np
import pytest

from treewright.runtime.parsing.lemma_casing import select_casings


@pytest.mark.parametrize(
    ("form", "upos", "lowercase_score", "expected_index"),
    [
        ("Oslo", "PROPN", 0.5, 1),
        ("Oslo", "PROPN", 2, 0),
        ("Rain", "NOUN", 0.5, 0),
        ("rain", "NOUN", -1, 0),
        ("french", "ADJ", -3, 1),
        ("oslo", "PROPN", -0.5, 1),
        ("PVC", "NOUN", 2, 1),
        ("HELP", "NOUN", 5, 0),
        ("RAN", "VERB", 0.5, 0),
        ("NGOs", "NOUN", 5, 1),
        ("eMule", "PROPN", 5, 1),
        ("NGOs", "NOUN", 9, 0),
        ("THe", "DET", 0.5, 0),
        ("Day-off", "NOUN", 0.5, 0),
    ],
)
def test_select_casings_changes_only_uncertain_casing(form, upos, lowercase_score, expected_index):
    scores = np.array([[lowercase_score, 0, -9, -9]], np.float32)
    assert select_casings(scores, [form], [0], [upos]).tolist() == [expected_index]


@pytest.mark.parametrize(("capitalized_score", "expected_index"), [(0.5, 1), (3, 2)])
def test_select_casings_prefers_uppercase_acronym_to_capitalized_name(capitalized_score, expected_index):
    scores = np.array([[-9, 0, capitalized_score, -9]], np.float32)
    assert select_casings(scores, ["OPEC"], [0], ["PROPN"]).tolist() == [expected_index]
