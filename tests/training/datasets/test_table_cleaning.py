"""What the lookup tables of a model reveal about its training text."""

import msgspec
import numpy as np
import pytest
from support.helpers import build_conllu, parse_sentences

from treewright.model_format.directory import Tables, find_model_directory, read_model
from treewright.model_format.manifest import LemmaRule, LemmaTables, MultiwordTables, hash_form
from treewright.runtime.parsing.lemmatizer import Lemmatizer
from treewright.runtime.segmentation.multiword_tokens import split_multiword_token
from treewright.training.datasets import lemma_tables
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.label_inventory import build_inventory
from treewright.training.datasets.table_cleaning import clean_tables


def build_noun_corpus(*pairs):
    text = "".join(build_conllu(f"1 {form} {lemma} NOUN") for form, lemma in map(str.split, pairs))
    return Corpus("nouns", "en", parse_sentences(text))


def build_noun_tables(*pairs):
    return build_inventory([build_noun_corpus(*pairs)], None)[1]


def predict_lemma(tables, form, preferred_rule):
    """Lemmatize a noun with a network that scores `preferred_rule` 1, and all other rules 0."""
    scores = np.array([[rule == preferred_rule for rule in tables.lemmas.rules]], np.float32)
    stored_tables = msgspec.json.decode(msgspec.json.encode(tables), type=Tables)
    lemmatizer = Lemmatizer(stored_tables.lemmas, ["NOUN"], lambda inputs: [scores])
    return lemmatizer.predict_lemmas([form], "en", np.zeros(1, int), np.zeros((1, 1)), np.zeros((1, 4)))[0]


@pytest.mark.parametrize(
    "text", ["ann@example.org", "555-1000", "http://example.org/a", "example.org", "90210", "ab12c345"]
)
def test_build_inventory_stores_no_address_or_number(text):
    tables = build_noun_tables(f"{text} {text}", f"{text}s {text}", f"it {text}", "it it")
    assert text not in msgspec.json.encode(tables).decode()
    assert hash_form(text) not in tables.lemmas.get_identity_hashes("en", "NOUN")


def test_build_inventory_keeps_irregular_lemmas_of_small_and_round_numbers():
    tables = build_noun_tables("2 two", "12,000 12000", "1980s 1980")
    assert tables.lemmas.get_known_lemmas("en")["NOUN"].keys() == {"2", "12,000", "1980s"}


def test_build_inventory_stores_no_text_of_form_that_is_its_own_lemma():
    tables = build_noun_tables("Quenneville Quenneville", "geese goose")
    assert tables.lemmas.get_known_lemmas("en") == {"NOUN": {"geese": "goose"}}


def test_lemmatizer_hashed_form_overrides_network_and_gives_rule_bonus():
    tables = build_noun_tables("lens lens", "dogs dog", "cats cat", "boxes box", "foxes fox", "house house")
    assert predict_lemma(tables, "lens", LemmaRule("", "", "s", "")) == "lens"
    assert predict_lemma(tables, "houses", LemmaRule("", "", "es", "")) == "house"


def test_build_inventory_form_that_becomes_ambiguous_leaves_inherited_hashes():
    parent = read_model(find_model_directory("fast"))
    parent.tables = build_noun_tables("data data", "news news")
    _, tables = build_inventory([build_noun_corpus("data data", "data datum")], parent)
    assert tables.lemmas.get_identity_hashes("en", "NOUN") == {hash_form("news")}


def test_build_inventory_large_table_loses_only_rare_regular_forms(monkeypatch):
    monkeypatch.setattr(lemma_tables, "MAX_TEXT_ENTRIES_PER_LANGUAGE", 2)
    tables = build_noun_tables("dogs dog", "dogs dog", "cats cat", "geese goose")
    assert tables.lemmas.get_known_lemmas("en") == {"NOUN": {"dogs": "dog", "geese": "goose"}}
    assert predict_lemma(tables, "cats", LemmaRule("", "", "", "")) == "cat"


def test_clean_tables_removes_multiword_tokens_that_an_affix_splits():
    tokens = {"ann's": ["ann", "'s"], "let's": ["let", "us"], "a@b.org-x": ["a@b.org", "-x"]}
    multiword = MultiwordTables(tokens=tokens, suffixes={"'s": ["", "'s"]})
    cleaned = clean_tables(Tables(usage={}, lemmas=LemmaTables(), multiword=multiword)).multiword
    assert cleaned.tokens == {"let's": ["let", "us"]}
    assert split_multiword_token("Ann's", cleaned) == ["Ann", "'s"]


def test_clean_tables_is_idempotent():
    tables = build_noun_tables("lens lens", "dogs dog")
    assert msgspec.json.encode(clean_tables(tables)) == msgspec.json.encode(tables)
