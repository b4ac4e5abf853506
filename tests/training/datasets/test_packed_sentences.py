"""Sentences stored as integer arrays."""

import tracemalloc

import numpy as np
from support.helpers import build_conllu, parse_sentences
from support.toy_models import build_toy_treebank

from treewright.document.columns import Column
from treewright.training.datasets.packed_sentences import PackedSentences

PARTIAL_SENTENCE = build_conllu("# newpar", "1 Dogs _ _ _ _ _ _ 1.1:nsubj", "1.1 bark _ _ _ _ _ _ 0:root")


def test_packed_sentences_round_trip_keeps_content_and_origin():
    expected = parse_sentences(build_toy_treebank(10) + PARTIAL_SENTENCE)
    actual = list(PackedSentences.from_sentences(expected))
    assert actual == expected
    assert [sentence.location for sentence in actual] == [sentence.location for sentence in expected]


def test_packed_sentences_selection_counts_only_its_own_words():
    sentences = parse_sentences(build_conllu("1 a", "2 b", "", "1 c", "", "1 a", "2 d", "3 a"))
    selection = PackedSentences.from_sentences(sentences)[np.array([2, 0])]
    assert selection.word_counts.tolist() == [3, 2]
    assert selection.count_values(Column.FORM) == {"a": 3, "b": 1, "d": 1}
    assert selection.encode_column(Column.FORM, ord).tolist() == list(b"adaab")
    assert list(selection[1:]) == sentences[:1]


def test_packed_sentences_take_under_30_bytes_per_word():
    sentences = parse_sentences(build_toy_treebank(3000))
    tracemalloc.start()
    packed = PackedSentences.from_sentences(sentences)
    byte_count, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert byte_count / packed.word_counts.sum() < 30
