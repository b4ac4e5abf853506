"""Tests of decoding chunk tags."""

import numpy as np

from treewright.model_format.manifest import ChunkerConfig
from treewright.runtime.parsing.chunk_tagger import ChunkTagger


def test_chunk_tagger_invalid_argmax_decodes_valid_iob_sequence():
    scores = np.array([[[0, 1, 3, -1, 0], [0, 0, 2, 0, 3], [5, 0, 0, 0, 0]]], np.float32)
    config = ChunkerConfig(network="encoder", tags=["O", "B-NP", "I-NP", "B-VP", "I-VP"])
    tagger = ChunkTagger(config, {"chunks": lambda _: [scores]})
    assert tagger.predict_tags([scores[0]]) == [["B-NP", "I-NP", "O"]]
