"""Copies of a sentence, and the record of its predicted cells."""

import pickle
from dataclasses import astuple, fields

from support.helpers import EDGE_CASE_CONLLU, parse_sentences

from treewright import Sentence
from treewright.document.columns import Column, PredictedCells


def test_sentence_copy_shares_no_mutable_field(nlp):
    (original,) = nlp("Dogs bark.")
    copy = original.copy()
    assert astuple(copy) == astuple(original)
    for field in fields(Sentence):
        value = getattr(original, field.name)
        assert isinstance(value, str) or getattr(copy, field.name) is not value, field.name
    copy.word(1).lemma = "hound"
    assert 0 not in copy.predictions.get_indices(Column.LEMMA)
    assert 0 in original.predictions.get_indices(Column.LEMMA)


def test_predicted_cells_pickle_round_trip_is_equal():
    predictions = PredictedCells(has_chunk_tags=True)
    predictions.record_predictions(Column.HEAD, {0: 2})
    assert pickle.loads(pickle.dumps(predictions)) == predictions


def test_row_properties_access_the_named_cells():
    (sentence,) = parse_sentences(EDGE_CASE_CONLLU)
    token, node = sentence.multiword_tokens[0], sentence.empty_nodes[0]
    assert token.form == "del"
    assert token.misc == "X=y"
    assert node.id == "0.1"
    assert node.deps == "1:dep"
    token.misc = "_"
    assert token.cells[-1] == "_"


def test_predicted_cells_entire_column_accepts_changes_to_single_cells():
    predictions = PredictedCells()
    predictions.record_column(Column.HEAD, [2, 0, 2])
    copy = predictions.copy()
    predictions.discard_prediction(Column.HEAD, 0)
    predictions.record_prediction(Column.HEAD, 2, 1)
    assert predictions.get_values(Column.HEAD) == {1: 0, 2: 1}
    assert [predictions.has_cell(Column.HEAD, index) for index in range(4)] == [False, True, True, False]
    assert [copy.has_cell(Column.HEAD, index) for index in range(4)] == [True, True, True, False]
