"""Which cells are given, and which are cleared before a parse."""

import pytest
from support.helpers import build_sentence

from treewright import InputError
from treewright.document.provenance import clear_predictions, find_unknown_cells, is_fully_annotated


def test_find_unknown_cells_used_column_treats_tagged_blank_as_given():
    sentence = build_sentence("1 Dogs _ NOUN _ Number=Plur", "2 often _ ADV", "3 bark")
    assert find_unknown_cells(sentence, "feats") == [2]
    assert find_unknown_cells(sentence, "xpos") == [0, 1, 2]
    assert find_unknown_cells(sentence, "xpos", is_column_used=True) == [2]


def test_pinned_feats_does_not_mark_column_as_annotated():
    sentence = build_sentence(
        "1 Dogs _ NOUN _ Number=Plur _ _ _ Pinned=Feats", "2 bark _ VERB", "3 ! _ _ _ _ _ _ _ Pinned=Feats"
    )
    assert find_unknown_cells(sentence, "feats") == [1]


def test_is_fully_annotated_requires_upos_and_tree_or_done_status():
    assert is_fully_annotated(build_sentence("1 Go _ VERB _ _ 0 root"))
    assert not is_fully_annotated(build_sentence("1 Go go _ _ _ 0 root"))
    assert is_fully_annotated(build_sentence("# status = done", "1 Go"))


def test_clear_predictions_overwrite_keeps_pinned_cells_and_done_sentences():
    rows = (
        "1 Dogs dog NOUN NNS Number=Plur 2 nsubj 2:nsubj Pinned=Head,Lemma|Note=x",
        "2 bark bark VERB VBP _ 0 root 0:root Confidence=0.5",
        "2.1 bark _ _ _ _ _ _ 2:conj",
    )
    draft_sentence, done_sentence = build_sentence("# note", *rows), build_sentence("# status = done", *rows)
    clear_predictions(draft_sentence, overwrite=True)
    clear_predictions(done_sentence, overwrite=True)
    assert draft_sentence == build_sentence(
        "# note", "1 Dogs dog _ _ _ 2 _ _ Pinned=Head,Lemma|Note=x", "2 bark"
    )
    assert done_sentence == build_sentence("# status = done", *rows)


def test_clear_predictions_unknown_pin_name_raises():
    with pytest.raises(InputError, match="word 1 pins 'haed'"):
        clear_predictions(build_sentence("1 Go _ _ _ _ 0 _ _ Pinned=Haed"), overwrite=True)
