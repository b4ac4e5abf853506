"""Segmentation of streamed and unpunctuated text."""

import pytest

from treewright.formats.sources import InputSource
from treewright.model_format.directory import find_model_directory
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.segmentation.segmenter import MAX_SENTENCE_PRETOKEN_COUNT


@pytest.fixture(scope="module")
def reader():
    return LoadedModel.from_directory(find_model_directory("base")).create_reader()


def test_read_paragraphs_is_independent_of_text_block_size(reader):
    text = "\n\n " + "It rained all day. We stayed in. " * 1500 + "\r\n\r\n" + "Short one.\n\n" * 50
    expected = [(sentence.comments, sentence.spans) for sentence in reader.segment_text(text)]
    assert len(expected) == 3050
    assert sum(bool(comments) for comments, _ in expected) == 51
    for block_size in (7, 4999):
        text_blocks = [text[start : start + block_size] for start in range(0, len(text), block_size)]
        paragraphs = reader.read_paragraphs([InputSource(text_blocks, "text", "chunks")])
        assert [
            (sentence.comments, sentence.spans) for _, paragraph in paragraphs for sentence in paragraph
        ] == expected


@pytest.mark.parametrize("text", ["and the dog " * 9000, "a," * 30000, "x" * 1_000_000])
def test_segment_text_splits_overlong_sentence_without_loss(reader, text):
    sentences = list(reader.segment_text(text))
    assert max(map(len, sentences)) <= MAX_SENTENCE_PRETOKEN_COUNT
    assert "".join(form for sentence in sentences for form in sentence.forms) == text.replace(" ", "")
