"""Streaming and input validation in `Pipeline`."""

from itertools import count, islice

import pytest

import treewright
from treewright import Hint, InputError, Sentence


def test_pipe_infinite_stream_is_consumed_lazily(nlp):
    texts = (f"This is number {number}." for number in count())
    assert [document.text for document in islice(nlp.pipe(texts), 2)] == [
        "This is number 0.",
        "This is number 1.",
    ]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [(7, "text 2 is of type int"), ("a\ud83d", "text 2 has an unpaired surrogate")],
)
def test_pipe_invalid_text_error_names_text_number(nlp, text, expected_message):
    with pytest.raises(InputError, match=expected_message):
        list(nlp.pipe(["Fine.", text]))


@pytest.mark.parametrize("threads", [1, 2])
def test_pipe_yields_documents_before_invalid_text(threads):
    documents = []
    with pytest.raises(InputError, match="text 301"):
        documents.extend(treewright.load(threads=threads).pipe(["A dog."] * 300 + [5]))
    assert len(documents) == 300


def test_parse_line_above_character_limit_raises(nlp):
    with pytest.raises(
        InputError, match=r"text 1:1: the line has 299999 characters, but the limit .* is 100000"
    ):
        nlp("a, " * 100_000, input="lines")


def test_complete_custom_subtype_is_kept(nlp):
    sentence = Sentence.from_forms(["They", "left", "today"])
    nlp.complete(sentence, [Hint(3, 2, "obl:mine"), Hint(2, 0, "ROOT")])
    assert sentence.deprels[1:] == ["root", "obl:mine"]
