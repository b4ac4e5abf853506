"""Subword encoding and windows."""

import pytest

from treewright.model_format.directory import find_model_directory, read_model
from treewright.runtime.features.subwords import MAX_WINDOW_SUBWORD_COUNT, SubwordEncoder


@pytest.fixture(scope="module")
def subword_encoder():
    return SubwordEncoder(read_model(find_model_directory("base")).tokenizer, MAX_WINDOW_SUBWORD_COUNT)


@pytest.mark.parametrize("word_count", [1, 60, 61, 100, 254, 255, 1000])
@pytest.mark.parametrize("form", ["the", "anesthesiologists", "x7" * 500, "\u200b"])
def test_split_into_windows_respects_limit_and_outputs_each_word_once(subword_encoder, form, word_count):
    windows = subword_encoder.split_into_windows([form] * word_count)
    assert [index for window in windows for index in window.output_range] == list(range(word_count))
    for window in windows:
        assert window.subword_count <= MAX_WINDOW_SUBWORD_COUNT
        assert window.start <= window.output_range.start < window.output_range.stop <= window.end
    assert (
        len(windows) == 1
        or word_count * len(subword_encoder.encode_word(form).subword_ids) + 2 > MAX_WINDOW_SUBWORD_COUNT
    )


def test_encode_word_treats_special_token_as_text(subword_encoder):
    assert len(subword_encoder.encode_word("</s>").subword_ids) > 1
