"""Tests of `enhance`: validity of its graphs, and handling of given annotation."""

from random import Random

import pytest
from support.enhanced_graphs import PROFILE_LANGUAGES, generate_random_tree
from support.helpers import assert_valid_conllu, build_sentence, build_tree, format_sentences, parse_sentences

import treewright
from treewright import HintError, TreewrightWarning
from treewright.document.enhanced_deps import iter_enhanced_arcs

PARTIAL_DEPS_ROWS = ("1 Dogs _ NOUN _ _ 2 nsubj 2:nsubj:mine", "2 bark _ VERB _ _ 0 root")
GAPPING_TREE = "Ann/PROPN/2/nsubj drinks/VERB/0/root tea/NOUN/2/obj Bo/PROPN/2/conj milk/NOUN/4/orphan"


def test_enhance_random_trees_is_valid_and_idempotent(tmp_path):
    random, sentences = Random(0), []
    for sentence_id in range(1500):
        options = {"lang": random.choice(PROFILE_LANGUAGES), "all": random.random() < 0.5}
        sentences += treewright.enhance([generate_random_tree(random, sentence_id)], **options)
        expected = format_sentences(sentences[-1:])
        for overwrite in (False, True):
            actual = treewright.enhance(parse_sentences(expected), overwrite=overwrite, **options)
            assert format_sentences(actual) == expected
    treewright.write(sentences, tmp_path / "random.conllu")
    assert_valid_conllu(tmp_path / "random.conllu")


@pytest.mark.parametrize(
    ("comments", "overwrite", "expected"),
    [([], False, "2:nsubj:mine"), ([], True, "2:nsubj"), (["# status = done"], True, "2:nsubj:mine")],
)
def test_enhance_given_deps_are_kept_unless_overwritten_and_not_done(comments, overwrite, expected):
    (sentence,) = treewright.enhance([build_sentence(*comments, *PARTIAL_DEPS_ROWS)], overwrite=overwrite)
    assert sentence.deps == [expected, "0:root"]


def test_enhance_conflicting_deps_warns_once():
    sentences = [build_sentence("1 Dogs _ NOUN _ _ 2 nsubj 2:obj", PARTIAL_DEPS_ROWS[1]) for _ in range(2)]
    with pytest.warns(TreewrightWarning, match="contradicts .* word 1; .*--overwrite") as recorded_warnings:
        list(treewright.enhance(sentences))
    assert len(recorded_warnings) == 1


@pytest.mark.parametrize(
    ("column", "cells", "expected_word_id"), [("heads", [2, 0, 1, 2, 4], 3), ("deps", ["_"] * 5, 5)]
)
def test_enhance_conflict_unrelated_to_empty_node_warns(column, cells, expected_word_id):
    (sentence,) = parse_sentences(format_sentences(treewright.enhance([build_tree(GAPPING_TREE)])))
    setattr(sentence, column, cells)
    with pytest.warns(TreewrightWarning, match=f"of word {expected_word_id};"):
        list(treewright.enhance([sentence]))


def test_enhance_partial_deps_still_restores_gap():
    sentence = build_tree(GAPPING_TREE)
    sentence.deps[0] = "2:nsubj:mine"
    (enhanced,) = treewright.enhance([sentence])
    assert enhanced.deps[0] == "2:nsubj:mine"
    assert enhanced.deps[4] == "4.1:obj"


def test_enhanced_graph_is_cleared_only_if_head_changes():
    (sentence,) = treewright.enhance([build_tree(GAPPING_TREE)])
    sentence.words[0].head = 2
    assert sentence.empty_nodes
    sentence.words[0].head = 3
    assert list(iter_enhanced_arcs(sentence)) == []
    assert sentence.empty_nodes == []


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("a/X/0/root b/X/_/dep", r"word 2 \('b'\) lacks its HEAD.*treewright parse"),
        ("a/X/0/root b/X/3/conj c/X/2/conj", "form a cycle"),
        ("a/X/0/root b/X/0/root", "both given as the root"),
    ],
)
def test_enhance_invalid_tree_raises(text, expected_message):
    with pytest.raises(HintError, match=expected_message):
        list(treewright.enhance([build_tree(text)]))
