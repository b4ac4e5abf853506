"""Tests of enhanced graphs with the bundled model."""

import pytest
from support.helpers import build_sentence

import treewright
from treewright import Hint, InputError


def test_parse_mixed_languages_uses_profile_of_each_sentence(nlp):
    english, belarusian = nlp(
        "The president, who owns a shop, wants to sell it.\n\nЁн жыве ў вялікім горадзе."
    )
    assert english.deps[1] == "5:nsubj|9:nsubj|11:nsubj:xsubj"
    assert english.deps[3] == "2:ref"
    assert belarusian.deps[4] == "2:obl:у:loc"


def test_parse_enhance_none_leaves_deps_empty():
    assert set(treewright.load(enhance="none")("Go home.").sentences[0].deps) == {"_"}


def test_complete_given_tree_uses_detected_or_requested_language(nlp):
    rows = (
        "1 Вона _ PRON _ _ 2 nsubj",
        "2 живе _ VERB _ _ 0 root",
        "3 в _ ADP _ _ 4 case",
        "4 Києві _ PROPN _ _ 2 obl",
    )
    assert nlp.complete(build_sentence(*rows)).deps[3] == "2:obl"
    assert treewright.load(lang="bg").complete(build_sentence(*rows)).deps[3] == "2:obl:в"


def test_complete_changed_head_recomputes_graph_and_chunks():
    nlp = treewright.load(chunks=True)
    (sentence,) = nlp("I saw men with hats")
    assert nlp.complete(sentence, [Hint(5, head=2)]).deps[4] == "2:obl:with"
    sentence.words[4].head = 3
    assert nlp.complete(sentence).deps[4] == "3:nmod:with"
    nlp.complete(sentence, [Hint(1, head=3, deprel="nmod:poss"), Hint(2, head=3, deprel="amod")])
    assert sentence.misc[:3] == ["Chunk=B-NP", "Chunk=I-NP", "Chunk=I-NP"]


def test_complete_all_deps_in_some_sentences_warns():
    sentences = [build_sentence("1 Go _ VERB _ _ 0 root 0:root"), build_sentence("1 Go")]
    with pytest.warns(treewright.TreewrightWarning, match="only some sentences have DEPS"):
        list(treewright.load(enhance="none").complete_all(sentences))


def test_load_enhance_model_without_graph_parser_raises():
    with pytest.raises(InputError, match="has no graph parser"):
        treewright.load(enhance="model")
