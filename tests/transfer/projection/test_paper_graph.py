import pytest
from support.helpers import build_tree
from support.parallel_sentences import build_correspondence

import treewright
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.transfer.projection.label_rules import create_subtype_mapper
from treewright.transfer.projection.paper_graph import can_project_entire_graph, project_entire_graph


def project_deps(source_text, target, link_text, source_lang="ru"):
    (source,) = treewright.enhance([build_tree(source_text)], lang=source_lang)
    correspondence = build_correspondence(source, target, link_text, prefer_content_words=False)
    graph = project_entire_graph(
        target, correspondence, Enhancer().load_profile("be"), create_subtype_mapper({}, None, None)
    )
    deps, _ = graph.to_conllu_cells()
    return deps


@pytest.mark.parametrize(
    ("source_text", "target_text", "link_text", "expected_deps"),
    [
        pytest.param(
            "a/PRON/2/nsubj b/VERB/0/root c/VERB/2/xcomp",
            "a/PRON/3/obj b/VERB/0/root c/VERB/2/ccomp",
            "0-0 1-1 2-2",
            ["2:nsubj|3:nsubj", "0:root", "2:xcomp"],
            id="source_arcs_replace_basic_arcs",
        ),
        pytest.param(
            "a/PRON/2/nsubj b/VERB/0/root",
            "a/PRON/2/nsubj:pass b/VERB/0/root",
            "0-0 1-1",
            ["2:nsubj", "0:root"],
            id="target_subtype_is_not_copied",
        ),
        pytest.param(
            "a/VERB/0/root b/NOUN/1/obj",
            "a/VERB/0/root b/ADJ/3/amod c/NOUN/1/iobj",
            "0-0 1-1-0.9 1-2-0.5",
            ["0:root", "3:amod", "1:obj"],
            id="target_group_head_gets_arc_and_other_word_keeps_basic_arc",
        ),
        pytest.param(
            "a/VERB/0/root b/NOUN/1/obj",
            "a/VERB/0/root b/PART/1/advmod c/NOUN/1/iobj",
            "0-0 1-1-0.9 1-2-0.5",
            ["0:root", "1:obj", "1:iobj"],
            id="disconnected_target_group_uses_most_similar_word",
        ),
        pytest.param(
            "a/VERB/0/root b/ADJ/3/amod c/NOUN/1/obj",
            "a/VERB/0/root b/NOUN/1/iobj",
            "0-0 1-1-0.9 2-1-0.5",
            ["0:root", "1:obj"],
            id="source_group_uses_arc_of_its_head",
        ),
        pytest.param(
            "a/VERB/0/root b/PART/1/advmod c/NOUN/1/obj",
            "a/VERB/0/root b/NOUN/1/iobj",
            "0-0 1-1-0.9 2-1-0.5",
            ["0:root", "1:advmod"],
            id="disconnected_source_group_uses_most_similar_word",
        ),
        pytest.param(
            "a/VERB/0/root в/ADP/3/case b/NOUN/1/obl/Case=Acc c/NOUN/3/conj",
            "a/VERB/0/root у/ADP/3/case b/NOUN/1/nmod/Case=Loc c/NOUN/3/conj",
            "0-0 1-1 2-2 3-3",
            ["0:root", "3:case", "1:obl:у:loc", "1:obl:у:loc|3:conj"],
            id="markers_come_from_target",
        ),
        pytest.param(
            "a/VERB/0/root b/NOUN/1/obj",
            "a/VERB/0/root ./PUNCT/1/dep",
            "0-0 1-1",
            ["0:root", "1:punct"],
            id="punctuation_is_labelled_punct",
        ),
        pytest.param(
            "a/NOUN/2/nsubj b/VERB/0/root c/NOUN/2/obj",
            "a/NOUN/2/obj b/VERB/0/root",
            "0-0 2-1",
            ["2:nsubj", "0:root"],
            id="target_root_replaces_unaligned_source_root",
        ),
        pytest.param(
            "a/VERB/0/root b/NOUN/1/obj c/ADJ/2/amod",
            "a/VERB/0/root c/ADJ/1/xcomp",
            "0-0 2-1",
            ["0:root", "1:amod"],
            id="unaligned_head_is_skipped",
        ),
        pytest.param(
            "a/VERB/0/root b/NOUN/1/parataxis c/NOUN/2/orphan",
            "a/VERB/0/root b/NOUN/1/obj c/NOUN/1/iobj",
            "0-0 1-1 2-2",
            ["0:root", "1:parataxis", "2:orphan"],
            id="empty_nodes_are_not_projected",
        ),
    ],
)
def test_project_entire_graph_follows_paper(source_text, target_text, link_text, expected_deps):
    assert project_deps(source_text, build_tree(target_text), link_text) == expected_deps


def test_project_entire_graph_strips_ukrainian_subtypes():
    source = "a/PRON/2/nsubj b/VERB/0/root c/NOUN/2/xcomp:pred"
    target = build_tree("a/PRON/2/nsubj b/VERB/0/root c/NOUN/2/obj")
    assert project_deps(source, target, "0-0 1-1 2-2", "uk") == ["2:nsubj|3:nsubj", "0:root", "2:xcomp"]


def test_project_entire_graph_pinned_word_keeps_basic_arc():
    target = build_tree("a/PRON/2/obj b/VERB/0/root")
    target.misc[0] = "Pinned=Head,Deprel"
    assert project_deps("a/PRON/2/nsubj b/VERB/0/root", target, "0-0 1-1") == ["2:obj", "0:root"]


def test_can_project_entire_graph_requires_complete_tree_without_graph():
    complete, partial, enhanced, done = (build_tree("a/PRON/2/obj b/VERB/0/root") for _ in range(4))
    partial.heads[0] = None
    enhanced.deps[0] = "2:obj"
    done.comments.append("# status = done")
    results = [can_project_entire_graph(target) for target in (complete, partial, enhanced, done)]
    assert results == [True, False, False, False]
