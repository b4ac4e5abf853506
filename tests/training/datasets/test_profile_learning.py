"""Enhancement profiles that are learned from DEPS."""

import pytest
from support.helpers import build_conllu, parse_sentences

from treewright.rules.enhanced.enhancer import Enhancer
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.profile_learning import learn_profiles

BASIC_DEPS = ["2:nsubj", "0:root", "2:xcomp", "5:case", "3:obl"]


def build_sentence(deps, marker="kep"):
    rows = [
        "1 Ana Ana PROPN _ _ 2 nsubj",
        "2 vola vol VERB _ _ 0 root",
        "3 miri mir VERB _ _ 2 xcomp",
        f"4 {marker}a {marker} ADP _ _ 5 case",
        "5 domu dom NOUN _ Case=Loc 3 obl",
    ]
    (sentence,) = parse_sentences(
        build_conllu(*(f"{row} {cell}" for row, cell in zip(rows, deps, strict=True)))
    )
    return sentence


def predict_deps(training_deps, marker="kep"):
    profiles = learn_profiles([Corpus("toy", "xx", [build_sentence(training_deps)])], {})
    graph = Enhancer(model_profiles=profiles).build_graph(build_sentence("_" * 5, marker), "xx")
    return graph.to_conllu_cells()[0]


@pytest.mark.parametrize(
    ("subject_deps", "oblique_deps"),
    [
        ("2:nsubj", "3:obl"),
        ("2:nsubj|3:nsubj", "3:obl:kep"),
        ("2:nsubj|3:nsubj:xsubj", "3:obl:kep:loc"),
        ("2:nsubj|3:nsubj:ctrl", "3:obl:kepa"),
    ],
)
def test_learn_profiles_reproduces_conventions_of_deps(subject_deps, oblique_deps):
    deps = [subject_deps, *BASIC_DEPS[1:4], oblique_deps]
    assert predict_deps(deps) == deps


def test_learn_profiles_omits_marker_that_treebank_lacks():
    assert predict_deps([*BASIC_DEPS[:4], "3:obl:kep"], marker="sul") == BASIC_DEPS


def test_learn_profiles_without_deps_adds_arcs_with_basic_labels():
    assert predict_deps("_" * 5) == ["2:nsubj|3:nsubj", *BASIC_DEPS[1:]]


def test_learn_profiles_keeps_bundled_and_inherited_profiles():
    corpora = [Corpus("toy", lang, [build_sentence("_" * 5)]) for lang in ("en", "xx")]
    assert learn_profiles(corpora, {"xx": {"use": []}}) == {"xx": {"use": []}}
