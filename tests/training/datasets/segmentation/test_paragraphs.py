"""Augmented paragraphs for training the segmenter."""

import re
from functools import cache
from random import Random

import pytest
from support.helpers import build_tree

from treewright.model_format.manifest import MultiwordTables
from treewright.runtime.segmentation.multiword_tokens import split_multiword_token
from treewright.runtime.segmentation.segmenter import MULTIWORD_END
from treewright.training.datasets.segmentation.paragraphs import ParagraphSampler

TEXT_LINES = ["They met Lt. Ames and Rui in the U.K. last year. They left the U.K.", "Ask Ames now"] * 30


def build_spaced_sentence(text):
    """Build a sentence like `build_tree`. A word that ends in "+" has no space after it."""
    sentence = build_tree(text.replace("+", ""))
    sentence.misc = ["SpaceAfter=No" if word.endswith("+") else "_" for word in text.split()]
    return sentence


PASSAGE = [
    build_spaced_sentence(text)
    for text in (
        "O/DET professor/NOUN Rui/PROPN quer/AUX comprar/VERB 12/NUM livros/NOUN em/ADP Braga/PROPN+ ./PUNCT",
        "Sim/INTJ+ ,/PUNCT vamos/AUX vender/VERB a/DET casa/NOUN+ ./PUNCT",
        "!/PUNCT",
    )
] * 3


@cache
def sample_sentences(lang, convention_text=None):
    gold_sentences = PASSAGE + ([build_spaced_sentence(convention_text)] * 10 if convention_text else [])
    sampler, rng = ParagraphSampler(lang, gold_sentences, TEXT_LINES), Random(0)
    paragraphs = [paragraph for _ in range(600) for paragraph in sampler.sample_paragraphs(PASSAGE, rng)]
    return [tokens for paragraph in paragraphs for tokens in paragraph]


def list_forms(sentences):
    return {token.form for tokens in sentences for token in tokens}


@pytest.mark.parametrize(
    "pattern",
    [
        r"O prof\. Rui .*",
        r".* Lt\. (Rui|Braga).*",
        r".* em U\.K\.\s",
        r"[•*] [^.]*\n",
        r"\d\.\d\. .*\n",
        r"— .*\? — (comprar|vender).*\.\s",
        r".*… [a-z].*",
        r"Sim\.\s",
        r"O .*\n.*\.\s",
    ],
)
def test_sample_paragraphs_generates_sentence_of_each_kind(pattern):
    texts = ("".join(token.form + token.separator for token in tokens) for tokens in sample_sentences("pt"))
    assert any(re.fullmatch(pattern, text) for text in texts)


def test_sample_paragraphs_yields_no_empty_form():
    assert "" not in list_forms(sample_sentences("pt"))


def test_sample_paragraphs_generates_expandable_mesoclisis_only_in_portuguese():
    def list_multiword_forms(lang):
        tokens = (token for tokens in sample_sentences(lang) for token in tokens)
        return {token.form.lower() for token in tokens if token.boundary == MULTIWORD_END}

    verbs = {
        split_multiword_token(form, MultiwordTables(), expand_mesoclisis=True)[0]
        for form in list_multiword_forms("pt")
    }
    assert {"comprarei", "venderia"} <= verbs
    assert all(verb.isalpha() for verb in verbs)
    assert list_multiword_forms("gl") == set()


@pytest.mark.parametrize(
    ("convention_text", "token_pattern"),
    [("3/NUM+ ,/PUNCT+ 5/NUM", r"\d+[.,]\d+"), ("na/ADP av/NOUN+ ./PUNCT Nova/PROPN", r"(Lt|prof)\.")],
)
def test_sample_paragraphs_follows_treebank_that_splits_tokens(convention_text, token_pattern):
    def has_whole_token(sentences):
        return any(re.fullmatch(token_pattern, form) for form in list_forms(sentences))

    assert has_whole_token(sample_sentences("pt"))
    assert not has_whole_token(sample_sentences("pt", convention_text))
