"""A function that takes sentences accepts one sentence, which is itself iterable, and documents."""

import numpy as np
import pytest
from support.helpers import build_tree

from treewright import Document, enhance
from treewright.scoring.metrics import evaluate


@pytest.fixture
def sentence():
    return build_tree("Dogs/NOUN/2/nsubj bark/VERB/0/root")


@pytest.fixture(params=["sentence", "document", "documents"])
def sentence_input(request, sentence):
    document = Document("", [sentence])
    return {"sentence": sentence, "document": document, "documents": [document]}[request.param]


def test_enhance_accepts_sentence_input(sentence_input):
    assert [item.deps for item in enhance(sentence_input, lang="en")] == [["2:nsubj", "0:root"]]


def test_complete_all_accepts_sentence_input(nlp, sentence, sentence_input):
    (completed_sentence,) = nlp.complete_all(sentence_input)
    assert completed_sentence is sentence


def test_evaluate_accepts_sentence_input(sentence_input):
    assert evaluate(sentence_input, sentence_input)["LAS"].correct_count == 2


def test_sentence_numpy_index_returns_word_with_int_id(sentence):
    word_id = sentence[np.int64(-1)].id
    assert (word_id, type(word_id)) == (2, int)
