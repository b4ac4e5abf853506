"""Pinned DEPS, empty nodes and empty lemmas survive every kind of re-parse."""

import pytest
from support.helpers import build_sentence, parse_sentences
from support.sample_data import GAPPING_CONLLU

from treewright import TreewrightWarning, enhance
from treewright.document.enhanced_deps import connect_graph, find_unreachable_nodes, join_deps
from treewright.document.provenance import clear_arcs


@pytest.fixture
def pinned_sentence():
    (sentence,) = parse_sentences(GAPPING_CONLLU)
    sentence.misc[4] += "|Pinned=Head,Deprel,Deps"
    sentence.empty_nodes[0].misc += "|Pinned=Deps"
    sentence.deps[0] += "|5:nmod"
    return sentence


@pytest.mark.parametrize("command", ["parse", "enhance"])
def test_overwrite_keeps_only_pinned_deps(nlp, pinned_sentence, command):
    original = pinned_sentence.copy()
    if command == "parse":
        nlp.complete(pinned_sentence, overwrite=True)
    else:
        list(enhance([pinned_sentence], lang="en", overwrite=True))
    assert pinned_sentence.deps[4:8] == original.deps[4:8]
    assert pinned_sentence.empty_nodes == original.empty_nodes
    assert "5:nmod" not in pinned_sentence.deps[0]
    assert find_unreachable_nodes(pinned_sentence) == []


def test_clear_arcs_removes_pinned_graph(pinned_sentence):
    clear_arcs(pinned_sentence)
    assert set(pinned_sentence.deps) == {"_"}
    assert pinned_sentence.empty_nodes == []


def test_enhance_pinned_deps_from_another_tree_are_reconnected():
    sentence = build_sentence(
        "1 Go _ VERB _ _ 0 root", "2 to _ ADP _ _ 3 case", "3 bed _ NOUN _ _ 1 obl 2:dep Pinned=Deps"
    )
    list(enhance([sentence], lang="en"))
    assert sentence.deps == ["0:root", "3:case", "1:obl|2:dep"]


def test_enhance_pinned_deps_conflict_warning_names_pin():
    sentence = build_sentence("1 Go _ VERB _ _ 0 root", "2 home _ ADV _ _ 1 advmod 1:obj Pinned=Deps")
    with pytest.warns(TreewrightWarning, match="Pinned=Deps"):
        list(enhance([sentence], lang="en", overwrite=True))


def test_connect_graph_cycle_of_empty_nodes_is_attached_to_root_word():
    sentence = build_sentence(
        "1 Go _ _ _ _ 0 root 0:root", "1.1 a _ _ _ _ _ _ 1.2:dep", "1.2 b _ _ _ _ _ _ 1.1:dep"
    )
    assert connect_graph(sentence) == ["1.1"]
    assert sentence.empty_nodes[0].deps == "1:dep|1.2:dep"


def test_join_deps_sorts_heads_numerically():
    arcs = [("10", "a"), ("2.10", "a"), ("2.2", "a"), ("2", "b"), ("2", "a"), ("2", "a")]
    assert join_deps(arcs) == "2:a|2:b|2.2:a|2.10:a|10:a"


def test_complete_empty_lemma_is_kept_only_if_pinned(nlp):
    sentence = nlp.complete(build_sentence("1 any", "2 one _ _ _ _ _ _ _ Pinned=Lemma"), overwrite=True)
    assert [lemma == "_" for lemma in sentence.lemmas] == [False, True]
