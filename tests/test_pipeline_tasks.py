"""Lists of tokens, the tasks `tokenize` and `tag`, and the types of the options."""

from typing import get_args, get_type_hints

import numpy as np
import pytest
from support.helpers import build_sentence
from support.interface_clients import load_cached_pipeline

import treewright
from treewright import InputError, Pipeline

TEXT = "I can't go. Owls hunt mice."


@pytest.fixture(scope="module")
def parser():
    return load_cached_pipeline("fast")


@pytest.fixture(scope="module")
def tagger():
    return treewright.load("fast", task="tag", lang="en")


@pytest.fixture(scope="module")
def tokenizer():
    return treewright.load("fast", task="tokenize", ranges=True)


@pytest.mark.parametrize("container", [list, tuple, np.array])
def test_token_list_is_parsed_like_token_line(parser, container):
    (sentence,) = parser(container(["can't", "go"]))
    (expected,) = parser("can't go", input="tokens")
    assert sentence.forms == ["can't", "go"]
    assert (sentence.heads, sentence.confidences) == (expected.heads, expected.confidences)


def test_nested_token_lists_have_spans_in_document_text(parser):
    document = parser([["New York", "sleeps", "."], [], ["cafe\u0301"]])
    assert [sentence.forms for sentence in document] == [["New York", "sleeps", "."], ["café"]]
    assert [document.text[slice(*sentence.span)] for sentence in document] == [
        "New York sleeps .",
        "cafe\u0301",
    ]
    assert type(document.text) is str


def test_pipe_mixes_texts_and_token_lists(parser):
    documents = parser.pipe(["Owls hunt.", ["Owls", "hunt."], []])
    assert [sum(map(len, document)) for document in documents] == [3, 2, 0]


def test_list_of_texts_is_rejected_unless_input_is_tokens(parser):
    texts = ["Owls hunt.", "Bats fly."]
    with pytest.raises(InputError, match="pass several texts as separate items of pipe"):
        parser(texts)
    assert parser(texts, input="tokens")[0].forms == texts


@pytest.mark.parametrize("token", ["", " ", None, 7, ["a"]])
def test_invalid_token_is_reported_by_number(parser, token):
    with pytest.raises(InputError, match=r"text 1 has .* as token 2"):
        parser(["a", token])


def test_tokenize_task_returns_words_of_parse_without_annotation(parser, tokenizer):
    document = tokenizer(TEXT)
    assert [(item.forms, item.spans) for item in document] == [
        (item.forms, item.spans) for item in parser(TEXT)
    ]
    assert {(word.upos, word.lemma, word.head) for item in document for word in item} == {("_", "_", None)}
    assert "TokenRange=0:1" in document[0][0].misc
    assert f"# text = {document[0].text}" in document[0].comments


def test_tag_task_returns_tags_without_tree(tagger):
    words = [word for sentence in tagger(TEXT) for word in sentence]
    assert not {"_"} & {cell for word in words for cell in (word.upos, word.lemma)}
    assert {(word.head, word.deprel, word.deps) for word in words} == {(None, "_", "_")}


def test_tag_task_overwrite_keeps_tree_and_pinned_cells(tagger):
    sentence = build_sentence("1 the x SYM _ _ 0 root 0:root", "2 dog x SYM _ _ 1 dep 1:dep Pinned=Upos")
    tagger.complete(sentence, overwrite=True)
    assert sentence.upos == ["DET", "SYM"]
    assert (sentence.heads, sentence.deps) == ([0, 1], ["0:root", "1:dep"])


def test_tokenize_task_overwrite_keeps_annotation(tokenizer):
    sentence = tokenizer.complete(build_sentence("1 the x SYM _ _ 0 root"), overwrite=True)
    assert (sentence.upos, sentence.heads) == (["SYM"], [0])


def test_tag_task_rejects_option_that_needs_tree(tagger):
    with pytest.raises(InputError, match=r"confidence \(--confidence\) needs the task parse"):
        tagger.with_options(confidence=True)


@pytest.mark.parametrize(
    ("function", "parameter"),
    [
        *((treewright.load, name) for name in ("task", "hint_mode", "enhance")),
        *((Pipeline.pipe, name) for name in ("input", "on_error")),
        *((treewright.project, name) for name in ("method", "enhance")),
        (treewright.align, "method"),
    ],
)
def test_literal_type_lists_every_option_value(function, parameter):
    enum_type, literal_type, *_ = get_args(get_type_hints(function)[parameter])
    assert set(get_args(literal_type)) == set(enum_type)
