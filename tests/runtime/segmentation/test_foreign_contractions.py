"""Contractions of another language, with fixed lemma tables."""

import pytest

from treewright.model_format.manifest import LemmaTables, hash_form
from treewright.runtime.segmentation.foreign_contractions import ForeignContractionDetector
from treewright.runtime.segmentation.lexical_evidence import LexicalEvidence

WORDS_BY_LANG = {
    "en": {"DET": "the a", "VERB": "won", "NOUN": "show"},
    "pt": {"ADP": "de", "DET": "a um", "NOUN": "foto"},
}


def build_detector(entry_count=10_000):
    tables = LemmaTables()
    for lang, words_by_tag in WORDS_BY_LANG.items():
        hashes = {tag: list(map(hash_form, words.split())) for tag, words in words_by_tag.items()}
        tables.set_language(lang, {"PRON": {"me": "me"}}, hashes | {"ADJ": range(entry_count)})
    return ForeignContractionDetector(LexicalEvidence(tables))


@pytest.mark.parametrize(
    ("context", "lang", "expected"),
    [
        ("Silva won the vote", None, True),
        ("Silva", "en", True),
        ("Silva", None, False),
        ("show Maria", None, False),
        ("foto the show", None, False),
        ("um the show", None, False),
        ("Silva won the vote", "pt", False),
        ("Silva won the vote", "gl", False),
    ],
)
def test_is_foreign_requires_evidence_of_other_language(context, lang, expected):
    assert build_detector().is_foreign(["de", "a"], context.split(), lang) == expected


@pytest.mark.parametrize("lang", [None, "en"])
def test_is_foreign_ignores_small_table(lang):
    assert not build_detector(entry_count=100).is_foreign(["de", "a"], ["won", "the"], lang)


def test_is_foreign_ignores_words_of_no_table():
    assert not build_detector().is_foreign(["zu", "dem"], ["won", "the"], "en")
