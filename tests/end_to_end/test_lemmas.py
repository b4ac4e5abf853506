"""Lemmas of the bundled models. UPOS is given where the result would depend on a fragile tag."""

import pytest
from support.helpers import build_sentence
from support.interface_clients import load_cached_pipeline


@pytest.mark.parametrize(
    ("lang", "form", "upos", "expected_lemma"),
    [
        ("en", "outraged", "VERB", "outrage"),
        ("en", "blogged", "VERB", "blog"),
        ("en", "sheaves", "NOUN", "sheaf"),
        ("en", "untied", "VERB", "untie"),  # A treebank gives each of these three forms another lemma.
        ("en", "boarders", "NOUN", "boarder"),
        ("en", "waaaay", "VERB", "way"),  # The table has the word only with other tags.
        ("pt", "comeu", "VERB", "comer"),
        ("ru", "жуёт", "VERB", "жевать"),
        ("ru", "ложек", "NOUN", "ложка"),
        ("ru", "пи", "NOUN", "пи"),
        ("uk", "бджіл", "NOUN", "бджола"),
        ("be", "пячэш", "VERB", "пячы"),
    ],
)
def test_rare_form_gets_real_lemma(model, lang, form, upos, expected_lemma):
    sentence = build_sentence(f"1 {form} _ {upos}")
    (lemma,) = load_cached_pipeline(model).with_options(lang=lang).complete(sentence).lemmas
    assert lemma.lower() == expected_lemma  # A sentence of one word has no evidence of casing.


def test_latin_homoglyphs_are_analysed_as_cyrillic_and_keep_their_forms(model):
    nlp = load_cached_pipeline(model).with_options(lang="uk")
    text = "Мій брат і сестра пішли до річки"
    mixed_text = text.replace("і", "i")
    (expected,), (actual,) = nlp(text, input="tokens"), nlp(mixed_text, input="tokens")
    assert actual.forms == mixed_text.split()
    assert (actual.lemmas, actual.feats, actual.heads) == (expected.lemmas, expected.feats, expected.heads)
