"""The conventions of UD 2.19 in the bundled Russian and Ukrainian profiles."""

import pytest
from support.enhanced_graphs import compute_enhanced_deps


@pytest.mark.parametrize(
    ("text", "form", "expected"),
    [
        ("жил/VERB/0/root в/ADP/3/case мае/NOUN/1/obl:tmod/Case=Loc", "мае", "1:obl:в:loc"),
        ("жил/VERB/0/root год/NOUN/1/obl:tmod/Case=Acc", "год", "1:obl:acc"),
        ("жил/VERB/0/root 5/NUM/1/obl:tmod", "5", None),
        ("знал/VERB/0/root об/ADP/3/case этом/PRON/1/obl/Case=Loc", "этом", "1:obl:о:loc"),
        ("пел/VERB/0/root как/SCONJ/3/mark птица/NOUN/1/obl/Case=Nom", "птица", "1:obl:как"),
        (
            "открыл/VERB/0/root с/ADP/4/case помощью/NOUN/2/fixed ключа/NOUN/1/obl/Case=Gen",
            "ключа",
            "1:obl:с_помощью:gen",
        ),
        ("он/PRON/2/nsubj хочет/VERB/0/root спать/VERB/2/xcomp", "он", "2:nsubj|3:nsubj"),
        ("пел/VERB/0/root плясал/VERB/1/conj", "плясал", "0:root|1:conj"),
        ("дом/NOUN/0/root где/ADV/3/advmod/PronType=Rel жил/VERB/1/acl:relcl", "дом", "0:root|3:advmod"),
        ("дом/NOUN/0/root где/ADV/3/advmod жил/VERB/1/acl:relcl", "где", "1:ref"),
    ],
)
def test_russian_profile_follows_syntagrus(text, form, expected):
    assert compute_enhanced_deps(text, lang="ru").get(form) == expected


def test_ukrainian_profile_ignores_relative_word_in_content_clause():
    text = "питання/NOUN/0/root де/ADV/3/advmod/PronType=Rel жити/VERB/1/acl"
    assert compute_enhanced_deps(text, lang="uk") == {}
