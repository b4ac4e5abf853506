"""The cache of a small network's word vectors."""

from functools import partial

import numpy as np
import pytest

from treewright import Sentence
from treewright.model_format.directory import find_model_directory
from treewright.runtime.features.subwords import SubwordEncoder
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.parsing import encoder as encoder_module
from treewright.runtime.parsing.encoder import Encoder
from treewright.runtime.parsing.sentence_state import ParseInput

TEXTS = ["The dogs bark .", "The cats watch the dogs .", "Birds sing", "The dogs bark ."]


@pytest.fixture(scope="module")
def fast_model():
    return LoadedModel.from_directory(find_model_directory("fast"))


def encode_text(encoder, text):
    (encoded,) = encoder.encode_sentences([ParseInput.from_sentence(Sentence.from_forms(text.split()))])
    return encoded.states[0]


@pytest.mark.parametrize("cache_size", [4, 1000])
def test_encode_sentences_earlier_calls_do_not_change_states(fast_model, monkeypatch, cache_size):
    monkeypatch.setattr(encoder_module, "SubwordEncoder", partial(SubwordEncoder, cache_size=cache_size))
    encoder = Encoder(fast_model.data, fast_model.stage_functions, 3)
    for text in TEXTS:
        expected = encode_text(Encoder(fast_model.data, fast_model.stage_functions, 100), text)
        np.testing.assert_array_equal(encode_text(encoder, text), expected)
