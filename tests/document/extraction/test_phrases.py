"""The range, span and text of phrases and chunks."""

import unicodedata

import pytest
from support.helpers import build_sentence, build_tree, format_sentences, parse_sentences

from treewright import Chunk, Phrase


def test_chunk_text_nfd_input_equals_text_at_span(nlp):
    text = unicodedata.normalize("NFD", "O café está ótimo.")
    (sentence,) = nlp(text)
    assert Chunk(sentence, "NP", 1, 2).text == "O cafe\u0301"
    for chunk in sentence.chunks:
        assert chunk.text == text[slice(*chunk.span)]


def test_range_text_split_contraction_keeps_input_normalization(nlp):
    (sentence,) = nlp(unicodedata.normalize("NFD", "Eu gosto do café da manhã."))
    assert sentence.forms[2:5] == ["de", "o", "café"]
    assert Chunk(sentence, "NP", 4, 5).text == "o cafe\u0301"
    assert Phrase(sentence.word(5), 4, 5).text == "do cafe\u0301"


def test_word_in_tree_has_children_parent_and_phrase():
    sentence = build_tree(
        "Bo/PROPN/2/nsubj saw/VERB/0/root old/ADJ/4/amod men/NOUN/2/obj in/ADP/6/case hats/NOUN/4/nmod"
    )
    word = sentence.word(4)
    assert [child.form for child in word.children] == ["old", "hats"]
    assert word.parent.form == "saw"
    assert word.parent.parent is None
    assert word.phrase.text == "old men in hats"
    assert word.phrase.span is None
    assert word.phrase.first == 3
    assert word.phrase.last == 6


@pytest.mark.parametrize("normalization_form", ["NFC", "NFD"])
def test_phrase_text_equals_text_at_span(nlp, normalization_form):
    text = "🙂 Ele  gosta do\r\ncafé da avó e vai comprá-lo à\u00a0loja.\n\nAnn's dog isn't in the café."
    text = unicodedata.normalize(normalization_form, text)
    document = nlp(text)
    phrases = [word.phrase for sentence in document for word in sentence.words]
    assert [phrase.text for phrase in phrases] == [text[slice(*phrase.span)] for phrase in phrases]
    assert {"do", "da"} & {phrase.text for phrase in phrases if phrase.head.form == "de"}
    # After a round trip through CoNLL-U, the text is reconstructed from FORM and MISC.
    reloaded_sentences = parse_sentences(format_sentences(document))
    reloaded_texts = [word.phrase.text for sentence in reloaded_sentences for word in sentence.words]
    assert reloaded_texts == [unicodedata.normalize("NFC", phrase.text) for phrase in phrases]


@pytest.mark.parametrize(("first", "last", "expected"), [(1, 1, "comprá"), (2, 2, "la"), (1, 2, "comprá-la")])
def test_phrase_text_includes_clitic_hyphen_only_between_words(first, last, expected):
    sentence = build_sentence("1-2 comprá-la", "1 comprá _ VERB _ _ 0 root", "2 la _ PRON _ _ 1 obj")
    assert Phrase(sentence.word(1), first, last).text == expected
