"""Tests of collapsing and expanding the labels of enhanced graphs."""

from random import Random

import pytest
from support.enhanced_graphs import generate_random_tree
from support.helpers import assert_valid_conllu, build_sentence, format_sentences, parse_sentences

import treewright
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.rules.enhanced.label_encoding import collapse_graph, expand_graph


@pytest.fixture
def marker_settings():
    return Enhancer().load_profile(None).markers


def test_expand_graph_random_arcs_yields_valid_graph(tmp_path, marker_settings):
    random, sentences = Random(1), []
    labels = ["obl:*", "nsubj", "ref", "conj:*", "conj:*>nsubj", "obj+obl:*", "conj>conj>cc"]
    for sentence_id in range(1000):
        sentence = generate_random_tree(random, sentence_id)
        arcs = {
            (word_id, head): random.choice(labels if head else ["root", "root>obj"])
            for word_id in range(1, len(sentence) + 1)
            for head in range(len(sentence) + 1)
            if word_id != head and random.random() < 0.15
        }
        sentence.deps, sentence.empty_nodes = expand_graph(sentence, arcs, marker_settings).to_conllu_cells()
        # `enhance` warns if the graph contradicts the tree, and pytest turns that warning into an error.
        sentences += treewright.enhance(parse_sentences(format_sentences([sentence])))
    treewright.write(sentences, tmp_path / "random.conllu")
    assert_valid_conllu(tmp_path / "random.conllu")


def test_collapse_graph_markers_parallel_arcs_and_empty_nodes_round_trip(marker_settings):
    gold = build_sentence(
        "1 Ann _ PROPN _ _ 2 nsubj 2:nsubj|2:obj",
        "2 sat _ VERB _ _ 0 root 0:root",
        "3 and _ CCONJ _ _ 4 cc 4.1:cc",
        "4 Bo _ PROPN _ _ 2 conj 4.1:nsubj",
        "4.1 sat _ VERB _ _ _ _ 2:conj:and CopyOf=2",
        "5 atop _ ADP _ _ 6 case 6:case",
        "6 it _ PRON _ _ 4 orphan 4.1:obl:atop",
    )
    arcs = collapse_graph(gold, frozenset(), marker_settings)
    assert arcs[1, 2] == "nsubj+obj"
    assert arcs[6, 2] == "conj:*>obl:*"
    deps, empty_nodes = expand_graph(gold, arcs, marker_settings).to_conllu_cells()
    assert deps == gold.deps
    assert empty_nodes == gold.empty_nodes


def test_collapse_graph_treebank_specific_labels_round_trip(marker_settings):
    gold = build_sentence(
        "1 a _ X _ _ 0 root 0:root",
        "2 o _ ADP _ _ 3 case 3:case",
        "3 b _ X _ Case=Loc 1 obl:arg 1:obl:arg:o:loc",
        "4 c _ X _ _ 1 ccomp 1:ccomp:že",
    )
    arcs = collapse_graph(gold, frozenset(gold.deprels), marker_settings)
    deps, _ = expand_graph(gold, arcs, marker_settings).to_conllu_cells()
    assert deps == gold.deps


def test_expand_graph_restored_arc_has_marker_only_if_model_uses_one(marker_settings):
    sentence = build_sentence("1 sat _ VERB _ _ 0 root", "2 on on ADP _ _ 3 case", "3 it _ PRON _ _ 1 obl")
    with_marker, _ = expand_graph(sentence, {}, marker_settings, model_labels=["obl:*"]).to_conllu_cells()
    without_marker, _ = expand_graph(sentence, {}, marker_settings, model_labels=["obl"]).to_conllu_cells()
    assert with_marker[2] == "1:obl:on"
    assert without_marker[2] == "1:obl"
