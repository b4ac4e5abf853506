"""Lemma lists as an input of the lookup table."""

import pytest
from support.helpers import parse_sentences
from support.toy_models import build_toy_treebank

from treewright import InputError
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.label_inventory import build_inventory
from treewright.training.datasets.lemma_lists import read_lemma_lists
from treewright.training.recipe import LemmaList


def read_lemma_list_text(directory, text):
    (directory / "lemmas.tsv").write_bytes(text.encode())
    return read_lemma_lists([LemmaList(lang="en", files=[str(directory / "lemmas.tsv")])], "utf-8")


def test_build_inventory_lemma_list_adds_only_new_unambiguous_forms(tmp_path):
    text = "\ufeffForm\tLemma\tUPOS\r\nGeese\tgoose\tnoun\t\r\n\r\ndogs\thound\tNOUN\r\n"
    text += "axes\taxe\tNOUN\r\naxes\taxis\tNOUN\r\n"
    corpora = [Corpus("toy", "en", parse_sentences(build_toy_treebank(50)))]
    _, tables = build_inventory(corpora, None, read_lemma_list_text(tmp_path, text))
    lemma_by_form = tables.lemmas.get_known_lemmas("en")["NOUN"]
    assert lemma_by_form["geese"] == "goose"
    assert lemma_by_form["dogs"] == "dog"
    assert "axes" not in lemma_by_form
    assert tables.lemmas.rules == build_inventory(corpora, None)[1].lemmas.rules


def test_build_inventory_omits_typo_that_is_listed_word():
    rows = [
        "1\tuntied\tunite\tVERB\t_\tTypo=Yes\t0\troot\t_\t_",
        "2\trecieved\treceive\tVERB\t_\tTypo=Yes\t1\tconj\t_\t_",
    ]
    _, tables = build_inventory([Corpus("toy", "en", parse_sentences("\n".join(rows) + "\n\n"))], None)
    assert tables.lemmas.get_known_lemmas("en")["VERB"] == {"recieved": "receive"}


@pytest.mark.parametrize("row", ["geese goose NOUN", "geese\tNOUN\tgoose", "\tgoose\tNOUN"])
def test_read_lemma_lists_invalid_row_reports_its_line(tmp_path, row):
    with pytest.raises(
        InputError, match=r"lemmas\.tsv:2: a row must be a tab-separated form, lemma and UPOS"
    ):
        read_lemma_list_text(tmp_path, f"mice\tmouse\tNOUN\n{row}\n")
