"""Augmentation of forms and spacing."""

from collections import Counter
from itertools import product
from random import Random

import pytest
from support.helpers import build_conllu, parse_sentences

from treewright.training.datasets.augmentation import (
    augment_forms,
    augment_spacing,
    find_ambiguous_contractions,
)

DRAW_COUNT = 5000


def measure_frequencies(augment):
    """Return the relative frequency of each result of `augment(random)`."""
    rng = Random(0)
    counts = Counter(tuple(augment(rng)) for _ in range(DRAW_COUNT))
    return {result: count / DRAW_COUNT for result, count in counts.items()}


def test_augment_forms_changes_case_at_expected_rates():
    expected = {
        ("Ann", "saw", "boats"): 0.94,
        ("ANN", "SAW", "BOATS"): 0.02,
        ("ann", "saw", "boats"): 0.03,
        ("Ann", "saw", "Boats"): 0.01,
    }
    frequencies = measure_frequencies(lambda rng: augment_forms(["Ann", "saw", "boats"], rng))
    assert frequencies == pytest.approx(expected, abs=0.01)


def test_augment_forms_restyles_punctuation_with_matching_quotes():
    frequencies = measure_frequencies(lambda rng: augment_forms(['"', "...", '"', "--", "„", "“"], rng))
    expected = {
        (opening, ellipsis, closing, dash, opening, closing)
        for (opening, closing), ellipsis, dash in product(
            ['""', "“”", "«»", "„“"], ["...", "…"], ["–", "—", "--"]
        )
    }
    assert frequencies.keys() == expected | {('"', "...", '"', "--", "„", "“")}


def test_augment_spacing_adds_all_spaces_or_removes_those_between_comma_and_word():
    forms, separators = ["a", ",", "b", ",", "1"], ["", " ", "", " ", " "]
    expected = {tuple(separators): 0.97, (" ", " ", " ", " ", " "): 0.015, ("", "", "", " ", " "): 0.015}
    frequencies = measure_frequencies(lambda rng: augment_spacing(forms, separators, rng))
    assert frequencies == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("contraction_count", "word_count", "expected"),
    [(11, 10, {("PRON", "VERB"): ["nos"]}), (11, 9, {}), (10, 10, {})],
)
def test_find_ambiguous_contractions_requires_frequent_minority_use(contraction_count, word_count, expected):
    contraction = build_conllu("1-2 nos", "1 em _ ADP", "2 os _ DET", "3 rios _ NOUN")
    single_word = build_conllu("1 nos _ PRON", "2 viu _ VERB")
    sentences = parse_sentences(contraction * contraction_count + single_word * word_count)
    assert find_ambiguous_contractions(sentences) == expected
