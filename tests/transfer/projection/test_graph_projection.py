import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.helpers import assert_valid_tree, build_tree
from support.parallel_sentences import build_correspondence

import treewright
from treewright.document.enhanced_deps import iter_enhanced_arcs
from treewright.document.tagsets import UPOS_TAGS
from treewright.rules.enhanced.enhancer import Enhancer, write_enhanced_graph
from treewright.transfer.alignment.linking import Link
from treewright.transfer.projection.correspondence import Correspondence
from treewright.transfer.projection.graph_projection import GraphProjector
from treewright.transfer.projection.label_rules import create_subtype_mapper
from treewright.transfer.projection.paper_graph import project_entire_graph
from treewright.transfer.projection.punctuation import reattach_punctuation
from treewright.transfer.projection.tree_voting import decode_voted_trees


def create_projector(lang, *, is_strict):
    return GraphProjector(
        Enhancer().load_profile(lang), create_subtype_mapper({}, None, None), is_strict=is_strict
    )


def project_graph(source_text, target_text, link_text, lang=None, *, is_strict=True):
    (source,) = treewright.enhance([build_tree(source_text)], lang="en", all=True)
    target = build_tree(target_text)
    projector = create_projector(lang, is_strict=is_strict)
    projected_arcs = projector.project_arcs(target, [build_correspondence(source, target, link_text)])
    write_enhanced_graph(target, *projector.build_graph(target, projected_arcs).to_conllu_cells())
    return target


def test_graph_projector_conjuncts_share_case_marker_of_target():
    source = "Live/VERB/0/root in/ADP/3/case Rome/PROPN/1/obl and/CCONJ/5/cc Pisa/PROPN/3/conj"
    target = "Жыві/VERB/0/root у/ADP/3/case Рыме/PROPN/1/obl/Case=Loc і/CCONJ/5/cc Пізе/PROPN/3/conj/Case=Loc"
    sentence = project_graph(source, target, "0-0 1-1 2-2 3-3 4-4", "be")
    assert sentence.deps == ["0:root", "3:case", "1:obl:у:loc", "5:cc", "1:obl:у:loc|3:conj"]


def test_graph_projector_unknown_relative_pronoun_gets_ref_from_source():
    source = "boy/NOUN/0/root who/PRON/3/nsubj/PronType=Rel ran/VERB/1/acl:relcl"
    target = "Junge/NOUN/0/root der/PRON/3/nsubj lief/VERB/1/acl:relcl"
    assert project_graph(source, target, "0-0 1-1 2-2").deps == ["0:root|3:nsubj", "1:ref", "1:acl:relcl"]


@pytest.mark.parametrize(
    ("deprel", "lang", "is_strict", "expected_deps"),
    [
        ("xcomp", None, True, "2:nsubj|3:nsubj:xsubj"),
        ("xcomp", "be", True, "2:nsubj|3:nsubj"),
        ("ccomp", None, True, "2:nsubj"),
        ("ccomp", None, False, "2:nsubj|3:nsubj"),
    ],
)
def test_graph_projector_strict_mode_requires_construction_in_target(deprel, lang, is_strict, expected_deps):
    source = "I/PRON/2/nsubj want/VERB/0/root go/VERB/2/xcomp"
    target = f"a/PRON/2/nsubj b/VERB/0/root c/VERB/2/{deprel}"
    assert project_graph(source, target, "0-0 1-1 2-2", lang, is_strict=is_strict).deps[0] == expected_deps


def test_graph_projector_gapping_projects_empty_node():
    tree_text = "Ann/PROPN/2/nsubj drinks/VERB/0/root tea/NOUN/2/obj Bo/PROPN/2/conj milk/NOUN/4/orphan"
    sentence = project_graph(tree_text, tree_text, "0-0 1-1 2-2 3-3 4-4")
    assert sentence.deps[3:] == ["4.1:nsubj", "4.1:obj"]
    assert len(sentence.empty_nodes) == 1


@st.composite
def generate_trees(draw):
    word_ids = draw(st.permutations(range(1, draw(st.integers(1, 8)) + 1)))
    labels = st.sampled_from(["nsubj", "obj", "conj", "xcomp", "acl:relcl", "orphan", "case", "obl", "punct"])
    arc_by_word_id = {word_ids[0]: "0/root"}
    for index, word_id in enumerate(word_ids[1:], 1):
        arc_by_word_id[word_id] = f"{draw(st.sampled_from(word_ids[:index]))}/{draw(labels)}"
    tags = st.sampled_from(sorted(UPOS_TAGS))
    return build_tree(
        " ".join(f"w/{draw(tags)}/{arc_by_word_id[word_id]}/PronType=Rel" for word_id in sorted(word_ids))
    )


def assert_connected_graph(sentence):
    arcs = list(iter_enhanced_arcs(sentence))
    reachable_ids = {"0"}
    for _ in arcs:
        reachable_ids |= {node_id for node_id, head, _ in arcs if head in reachable_ids}
    assert len(reachable_ids) == 1 + len(sentence) + len(sentence.empty_nodes)
    assert all(node_id != head for node_id, head, _ in arcs)
    assert all((head == "0") == (label == "root") for _, head, label in arcs)


@settings(max_examples=150)
@given(generate_trees(), generate_trees(), st.data(), st.booleans())
def test_projection_random_links_produce_valid_tree_and_connected_graph(source, target, data, is_strict):
    (source,) = treewright.enhance([source])
    index_pairs = st.tuples(st.integers(0, len(source) - 1), st.integers(0, len(target) - 1))
    links = [Link(*index_pair, 0.8) for index_pair in data.draw(st.sets(index_pairs))]
    given_heads = target.heads = [head if data.draw(st.booleans()) else None for head in target.heads]
    target.deprels = ["_"] * len(target)
    correspondence = Correspondence(source, target, links)
    (tree,) = decode_voted_trees([(target, [correspondence.collect_votes()])], use_tag_constraints=is_strict)
    tree = reattach_punctuation(target, tree)
    target.heads = [arc.head for arc in tree]
    target.deprels = [arc.deprel for arc in tree]
    assert_valid_tree(target)
    assert all(given_head in (None, head) for given_head, head in zip(given_heads, target.heads, strict=True))

    projector = create_projector(None, is_strict=is_strict)
    projected_arcs = projector.project_arcs(target, [correspondence])
    for graph in (
        projector.build_graph(target, projected_arcs),
        projector.extend_graph(Enhancer().build_graph(target, None), target, projected_arcs),
        project_entire_graph(
            target,
            Correspondence(source, target, links, prefer_content_words=False),
            Enhancer().load_profile(None),
            str,
        ),
    ):
        target.deps, target.empty_nodes = graph.to_conllu_cells()
        assert_connected_graph(target)
