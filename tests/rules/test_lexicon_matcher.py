"""Tests of the arcs that lexicon entries produce."""

import unicodedata

import pytest
from support.helpers import build_tagged_sentence

IDIOM_ENTRY = "{kick} the>3:det bucket>1:obj"
VALENCY_ENTRY = "{rely} on>3:case ... [NOUN|PRON]>1:obl"


@pytest.mark.parametrize(
    ("entries", "text", "expected"),
    [
        (IDIOM_ENTRY, "Kicked/VERB/_/kick THE/DET bucket/NOUN", "2>3:det 3>1:obj"),
        (IDIOM_ENTRY, "kicked/VERB/_/kick the/DET buckets/NOUN/_/bucket", ""),
        (f"\ufeff# idioms\r\n\r\n {IDIOM_ENTRY}\t# 12 matches", "kick/X the/X bucket/X", "2>3:det 3>1:obj"),
        ('{kick|hit} "the" > 3:det buck*→1 #idiom', "hit/X the/X buckets/X", "2>3:det 3>1"),
        ('[form=","]->2 it\'s', ",/X it’s/X", "1>2"),
        (VALENCY_ENTRY, "rely/VERB on/ADP an/DET old/ADJ map/NOUN", "2>5:case 5>1:obl"),
        (VALENCY_ENTRY, "rely/VERB on/ADP it/PRON in/ADP time/NOUN", "2>3:case 3>1:obl"),
        (VALENCY_ENTRY, "rely/VERB on/ADP road/NOUN maps/NOUN", ""),
        (VALENCY_ENTRY, "rely/VERB on/ADP being/AUX king/NOUN", ""),
        ("се>2:expl {смея}[VERB, Voice!=Pass]", "се/PRON смеят/VERB/Voice=Act/смея", "1>2:expl"),
        ("се>2:expl {смея}[VERB, Voice!=Pass]", "се/PRON смеян/VERB/Voice=Pass/смея", ""),
        ("a b>1\nb>2 c", "a/X b/X c/X", ""),
        ("as well>1:fixed\nas>2 well as>2", "as/X well/X as/X", "1>2 3>2"),
        (unicodedata.normalize("NFD", "café d’or>1"), "Café/X d'or/X", "2>1"),
        ("a ... b>1\n{c} d>1", "a/X .../PUNCT b/X {c}/X/_/e d/X", ""),
    ],
)
def test_lexicon_find_hints_returns_only_unambiguous_arcs(load_lexicon, entries, text, expected):
    hints = load_lexicon(entries).find_hints(build_tagged_sentence(text))
    actual = " ".join(
        f"{hint.dependent}>{hint.head}:{hint.deprel}" if hint.deprel else f"{hint.dependent}>{hint.head}"
        for hint in hints
    )
    assert actual == expected


def test_lexicon_find_hints_records_sure_flag_and_source(load_lexicon):
    hints = load_lexicon("a b>1\nsure: c d>1").find_hints(build_tagged_sentence("a/X b/X c/X d/X"))
    assert [hint.sure for hint in hints] == [False, True]
    assert [hint.rule for hint in hints] == ["words.txt:1", "words.txt:2"]
