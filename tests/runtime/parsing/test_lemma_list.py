"""The file format of lemma lists, and the bundled lists."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from treewright.runtime.parsing.lemma_list import LemmaList, Lexeme, encode_lemma_list, load_lemma_list

WORDS = st.text("abя", min_size=2, max_size=20)


@settings(max_examples=25)
@given(st.dictionaries(WORDS, st.sets(WORDS, min_size=1, max_size=5), min_size=1, max_size=5), WORDS)
def test_lemma_list_round_trip_finds_exactly_listed_lemmas(forms_by_lemma, other_form):
    lemma_list = LemmaList(
        encode_lemma_list(Lexeme(lemma, "NOUN", forms) for lemma, forms in forms_by_lemma.items())
    )
    for form in {other_form}.union(*forms_by_lemma.values()):
        expected = {lemma for lemma, forms in forms_by_lemma.items() if form in forms}
        assert set(lemma_list.find_lemmas(form, "NOUN")) == expected


@pytest.mark.parametrize(
    ("lang", "form", "upos", "expected_lemma"),
    [
        ("en", "sniped", "VERB", "snipe"),
        ("en", "snipped", "VERB", "snip"),
        ("en", "lice", "NOUN", "louse"),
        ("en", "teeth", "NOUN", "tooth"),
        ("en", "fled", "VERB", "flee"),
        ("en", "strove", "VERB", "strive"),
        ("pt", "couberam", "VERB", "caber"),
        ("pt", "cirurgiões", "NOUN", "cirurgião"),
        ("ru", "стрижёшь", "VERB", "стричь"),
        ("ru", "ведерок", "NOUN", "ведерко"),
        ("uk", "печеш", "VERB", "пекти"),
        ("be", "ўнучцы", "NOUN", "унучка"),
    ],
)
def test_bundled_lemma_list_has_inflected_form(lang, form, upos, expected_lemma):
    lemma_list = load_lemma_list(lang)
    assert lemma_list.find_lemmas(lemma_list.normalize_spelling(form), upos) == [expected_lemma]


def test_bundled_lemma_list_omits_form_with_other_treebank_convention():
    assert load_lemma_list("en").find_lemmas("people", "NOUN") == []
