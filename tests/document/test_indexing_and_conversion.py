"""Indexing, iteration, hashing and conversion of documents, sentences and words."""

import pytest
from support.helpers import EDGE_CASE_CONLLU, build_sentence, build_tree, parse_sentences

from treewright import Document, Sentence

TREE_TEXT = "The/DET/2/det owl/NOUN/3/nsubj hunts/VERB/0/root"


def test_sentence_is_indexed_like_list_of_words():
    sentence = build_tree(TREE_TEXT)
    assert [word.form for word in sentence] == ["The", "owl", "hunts"]
    assert (sentence[0].id, sentence[-1].id) == (1, 3)
    assert sentence[1:] == sentence.words[1:]
    assert sentence[1] in sentence


@pytest.mark.parametrize("index", [3, -4])
def test_sentence_index_out_of_range_raises(index):
    with pytest.raises(IndexError, match=f"index is {index}, but .* has 3 words"):
        build_tree(TREE_TEXT)[index]


def test_document_is_indexed_like_list_of_sentences():
    document = Document("", [build_tree(TREE_TEXT), build_tree("Go")])
    assert document[-1] is document.sentences[1]
    assert document[:1] == document.sentences[:1]


def test_sentence_root_and_span_are_none_if_unknown():
    sentence = Sentence.from_forms(["Go"])
    assert (sentence.root, sentence.span) == (None, None)
    assert build_tree(TREE_TEXT).root.form == "hunts"


def test_word_is_same_key_after_edit_and_differs_from_its_copy():
    sentence = build_tree(TREE_TEXT)
    index_by_word = {word: index for index, word in enumerate([*sentence, *sentence.copy()])}
    sentence[1].upos = "PROPN"
    assert len(index_by_word) == 6
    assert index_by_word[sentence[0].parent] == 1


@pytest.mark.parametrize(
    ("misc", "expected"),
    [
        ("A=b|Confidence=0.25", 0.25),
        ("Confidence=high", None),
        ("Confidence=nan", None),
        ("NerConfidence=1", None),
        ("_", None),
    ],
)
def test_word_confidence_is_read_from_misc(misc, expected):
    (word,) = build_sentence(f"1 Go _ _ _ _ 0 root _ {misc}")
    assert word.confidence == expected
    assert word.to_dict()["confidence"] == expected


def test_to_dict_nests_documents_sentences_and_words():
    sentence = build_tree(TREE_TEXT)
    assert Document("", [sentence], "a").to_dict() == {"id": "a", "sentences": [sentence.to_dict()]}
    assert sentence.to_dict()["words"] == [word.to_dict() for word in sentence]
    assert sentence.to_dict(phrases=True)["phrases"][1]["text"] == "The owl"


def test_to_conllu_reproduces_input():
    (sentence,) = parse_sentences(EDGE_CASE_CONLLU)
    assert sentence.to_conllu() == EDGE_CASE_CONLLU
    assert Document("", [sentence, sentence]).to_conllu() == EDGE_CASE_CONLLU * 2
