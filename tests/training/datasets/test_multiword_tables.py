"""The tables that expand multiword tokens, including those that the training text lacks."""

from itertools import product

import pytest
from support.helpers import build_conllu, parse_sentences

from treewright.runtime.segmentation.multiword_tokens import split_multiword_token
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.multiword_tables import build_multiword_tables

STEMS = ["".join(letters) for letters in product("בגדז", "חטסע", "צקרת", "נל")]


def build_tables(expansions, single_forms=(), upos="NOUN"):
    texts = [build_conllu(f"1 {form} _ NOUN") for form in single_forms]
    for words in expansions:
        rows = (f"{word_id} {form} _ {upos}" for word_id, form in enumerate(words, 1))
        texts.append(build_conllu(f"1-{len(words)} {''.join(words)}", *rows))
    tables, _ = build_multiword_tables([Corpus("toy", "xx", parse_sentences("".join(texts)))], ["xx"], None)
    return tables


@pytest.mark.parametrize(
    "expected", [["ה", "שולחן"], ["ו", "שולחן"], ["ו", "ה", "שולחן"], ["ה", "ספרים"], ["שולחנ", "ך"]]
)
def test_build_multiword_tables_single_letter_clitics_split_new_token(expected):
    """A rule for the possessive suffix mem would override the article of every plural."""
    expansions = [[*clitics, stem] for clitics in ("ה", "ו", "וה") for stem in STEMS[:20]]
    expansions += [["ה", f"{stem}ים"] for stem in STEMS[20:60]]
    expansions += [[stem, suffix] for stem in STEMS[60:72] for suffix in "םך"]
    assert split_multiword_token("".join(expected), build_tables(expansions)) == expected


def test_build_multiword_tables_keeps_noun_with_single_letter_clitic():
    assert build_tables([["بيت", "ه"]]).tokens == {"بيته": ["بيت", "ه"]}


def test_build_multiword_tables_omits_letter_that_is_mostly_inflection():
    single_forms = [f"{first}{second}m" for first, second in product(STEMS, STEMS[:5])]
    assert build_tables([[stem, "m"] for stem in STEMS[:10]], single_forms).suffixes == {}


def test_build_multiword_tables_omits_possessive_without_apostrophe():
    assert build_tables([["dog", "s"]]).tokens == {}


def test_build_multiword_tables_omits_letter_that_precedes_only_function_words():
    assert build_tables([["n", stem] for stem in STEMS[:20]], upos="DET").prefixes == {}
