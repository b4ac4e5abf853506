import unicodedata

import pytest

from treewright.model_format.manifest import LemmaTables, hash_form
from treewright.runtime.features.known_words import KnownWordCounter


@pytest.mark.parametrize(
    ("text", "lang", "expected_counts"),
    [
        ("The new cafés", "en", [2, 3]),
        ("The new cafés", "pt", [0, 3]),
        (unicodedata.normalize("NFD", "café cafés"), "en", [2, 2]),
        ("2 ! Berlin", "en", [0, 0]),
        ("कुत्ता है ।", "en", [0, 2]),
        ("Der und", "en", [0, 2]),
    ],
)
def test_count_words_finds_text_and_hashed_entries(text, lang, expected_counts):
    tables = LemmaTables()
    known_lemmas = {"NOUN": {"cafés": "café"}, "DET": {}, "PROPN": {"der": "der"}, "X": {"und": "und"}}
    tables.set_language("en", known_lemmas, {"DET": [hash_form("the")]})
    word_counts = KnownWordCounter(tables).count_words([["the"], text.split()], ["en", lang])
    assert word_counts.tolist() == [[1, 1], expected_counts]
