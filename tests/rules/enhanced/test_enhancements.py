"""Tests of the arcs that each of the six enhancements adds."""

import pytest
from support.enhanced_graphs import compute_enhanced_deps


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        (
            "en",
            "left/VERB/0/root because/ADP/4/case of/ADP/2/fixed rain/NOUN/1/obl",
            {"rain": "1:obl:because_of"},
        ),
        ("en", "left/VERB/0/root when/ADV/3/advmod asked/VERB/1/advcl", {"asked": "1:advcl:when"}),
        ("en", "left/VERB/0/root betwixt/ADP/3/case them/PRON/1/obl", {}),
        (None, "left/VERB/0/root betwixt/ADP/3/case them/PRON/1/obl", {"them": "1:obl:betwixt"}),
        (None, "left/VERB/0/root @/ADP/3/case noon/NOUN/1/obl", {}),
        ("be", "выйшаў/VERB/0/root з-за/ADP/3/case дрэва/NOUN/1/obl/Case=Gen", {"дрэва": "1:obl:зза:gen"}),
        ("be", "дом/NOUN/0/root бацькі/NOUN/1/nmod/Case=Gen", {"бацькі": "1:nmod:gen"}),
        (
            "be",
            "зрабіў/VERB/0/root за/ADP/4/case пяць/NUM/4/nummod:gov/Case=Acc дзён/NOUN/1/obl/Case=Gen",
            {"дзён": "1:obl:за:acc"},
        ),
        ("uk", "живе/VERB/0/root в/ADP/3/case місті/NOUN/1/obl/Case=Loc", {}),
        (
            "en",
            "eat/VERB/0/root figs/NOUN/1/obj plums/NOUN/2/conj or/CCONJ/5/cc pears/NOUN/2/conj",
            {"plums": "1:obj|2:conj:or", "pears": "1:obj|2:conj:or"},
        ),
        (
            "en",
            "met/VERB/0/root in/ADP/3/case Rome/PROPN/1/obl near/ADP/5/case Paris/PROPN/3/conj",
            {"Rome": "1:obl:in", "Paris": "1:obl:near|3:conj"},
        ),
        (
            "en",
            "she/PRON/2/nsubj reads/VERB/0/root writes/VERB/2/conj poems/NOUN/2/obj",
            {"she": "2:nsubj|3:nsubj", "poems": "2:obj|3:obj"},
        ),
        (
            "en",
            "she/PRON/2/nsubj reads/VERB/0/root poems/NOUN/2/obj sleeps/VERB/2/conj",
            {"she": "2:nsubj|4:nsubj"},
        ),
        (
            "en",
            "she/PRON/2/nsubj ran/VERB/0/root was/AUX/4/aux:pass seen/VERB/2/conj/VerbForm=Part",
            {"she": "2:nsubj|4:nsubj:pass"},
        ),
        (
            "ru",
            "он/PRON/2/nsubj ушёл/VERB/0/root/Gender=Masc плакала/VERB/2/conj/Gender=Fem",
            {"плакала": "0:root|2:conj"},
        ),
        (
            "en",
            "she/PRON/2/nsubj wants/VERB/0/root try/VERB/2/xcomp go/VERB/3/xcomp",
            {"she": "2:nsubj|3:nsubj:xsubj|4:nsubj:xsubj"},
        ),
        (
            "en",
            "I/PRON/2/nsubj tell/VERB/0/root him/PRON/2/iobj go/VERB/2/xcomp",
            {"him": "2:iobj|4:nsubj:xsubj"},
        ),
        (
            "en",
            "I/PRON/2/nsubj promise/VERB/0/root him/PRON/2/iobj go/VERB/2/xcomp",
            {"I": "2:nsubj|4:nsubj:xsubj"},
        ),
        (
            "en",
            "boy/NOUN/0/root who/PRON/3/nsubj/PronType=Rel wants/VERB/1/acl:relcl go/VERB/3/xcomp",
            {"boy": "0:root|3:nsubj|4:nsubj:xsubj", "who": "1:ref"},
        ),
        (
            "en",
            "house/NOUN/0/root in/ADP/3/case which/PRON/5/obl/PronType=Rel "
            "I/PRON/5/nsubj live/VERB/1/acl:relcl",
            {"house": "0:root|5:obl:in", "which": "1:ref"},
        ),
        ("en", "book/NOUN/0/root I/PRON/3/nsubj read/VERB/1/acl:relcl", {"book": "0:root|3:obj"}),
        (
            "uk",
            "хлопець/NOUN/0/root який/DET/3/nsubj жив/VERB/1/acl:relcl",
            {"хлопець": "0:root|3:nsubj", "який": "1:ref|3:nsubj"},
        ),
        (
            "en",
            "Ann/PROPN/2/nsubj drinks/VERB/0/root tea/NOUN/2/obj and/CCONJ/5/cc "
            "Bo/PROPN/2/conj milk/NOUN/5/orphan",
            {"and": "5.1:cc", "Bo": "5.1:nsubj", "milk": "5.1:obj", "5.1": "drinks 2:conj:and"},
        ),
        (
            None,
            "here/ADV/2/orphan peace/NOUN/0/root",
            {"here": "0.1:advmod", "peace": "0.1:nsubj", "0.1": "_ 0:root"},
        ),
    ],
)
def test_enhance_construction_adds_expected_arcs(lang, text, expected):
    assert compute_enhanced_deps(text, lang=lang) == expected


def test_gapping_nonverbal_predicate_is_copied():
    text = "said/VERB/0/root Ann/PROPN/3/nsubj tall/ADJ/1/ccomp Bo/PROPN/3/conj short/ADJ/4/orphan"
    assert compute_enhanced_deps(text)["4.1"] == "tall 1:ccomp|3:conj"
