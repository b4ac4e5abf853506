"""Edits of DEPS and of empty nodes, and what later edits keep of them."""

import pytest
from support.helpers import build_sentence, format_sentences, parse_sentences
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE, add_status_comment

from treewright import InputError
from treewright.server.workbench.edit_types import Edit, EditAction
from treewright.server.workbench.serializers import serialize_view

ADD_ARC = ("deps", 3, "2:OBJ 1:dep")


def edit_node(action, node_id, value=""):
    return action, 1, value, (), node_id


@pytest.fixture
def pinned_gapping(apply_edits):
    conllu = add_status_comment(GAPPING_CONLLU, "done").replace("4:conj", "4:parataxis")
    return apply_edits(parse_sentences(conllu), ("reopen",))


def test_set_deps_normalizes_and_pins_without_reparse(apply_edits):
    (result,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), ADD_ARC)
    assert result.deps == ["0:root", "1:dep", "1:dep|2:obj"]
    assert result.misc == ["_", "_", "Pinned=Head,Deprel,Deps"]
    assert result.heads == [0, 1, 1]


def test_set_deps_arc_survives_reparse_and_basic_arc_follows_tree(apply_edits):
    edits = ("deps", 3, "1:dep|1:appos"), ("head", 2, "0"), ("head", 3, "2"), ("deprel", 3, "iobj")
    (result,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), *edits)
    assert result.deps[1:] == ["0:root", "1:appos|2:iobj"]


@pytest.mark.parametrize("action", ["release_deps", "release_all"])
def test_release_rebuilds_deps_from_rules(apply_edits, action):
    (result,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), ("deps", 3, "1:dep|1:appos"), (action, 3))
    assert result.deps[2] == f"{result.heads[2]}:{result.deprels[2]}"
    assert "Deps" not in result.misc[2]


@pytest.mark.parametrize(
    ("word_id", "value", "expected_message"),
    [
        (1, "2:dep", r"disconnected: no path would lead from the root to 1 \('Dogs'\), 2 \('chased'\), 3"),
        (2, "", r"disconnected.* first add an arc to 2 \('chased'\)"),
        (2, "2:dep", "its own head"),
        (2, "1.1:dep", "not in the sentence"),
        (2, "nsubj", "not an arc"),
        (2, "1:subject", "not an enhanced relation"),
        (2, "1:obl:4", "not an enhanced relation"),
        (2, "0:dep", "root if and only if"),
    ],
)
def test_set_deps_invalid_value_raises(editor, word_id, value, expected_message):
    with pytest.raises(InputError, match=expected_message):
        editor.apply_edit(Edit(EditAction.deps, word_id, value), parse_sentences(IMPLAUSIBLE_TREE))


def test_set_deps_sentence_without_graph_raises(editor):
    with pytest.raises(InputError, match="treewright enhance"):
        editor.apply_edit(Edit(EditAction.deps, 1, "0:root"), [build_sentence("1 Go _ VERB _ _ 0 root")])


def test_tree_edit_that_disconnects_pinned_deps_is_explained(editor, apply_edits):
    edits = ("deps", 3, "2:obj"), ("confirm_up_to", 3)
    sentences = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), *edits)
    (result,), notes = editor.apply_edit(Edit(EditAction.head, 2, "3"), sentences)
    assert result.deps[2] == "1:dep|2:obj"
    assert "No enhanced path led from the root to 3 ('cats')" in notes[0]


def test_disconnected_graph_is_explained_and_cannot_be_marked_done(editor):
    sentences = parse_sentences(IMPLAUSIBLE_TREE.replace("1:dep", "3:dep", 1).replace("1:dep", "2:dep"))
    assert (
        "no path leads from the root to 2 ('chased'), 3 ('cats')"
        in serialize_view(*sentences)["structureError"]
    )
    with pytest.raises(InputError, match="disconnected"):
        editor.apply_edit(Edit(EditAction.done), sentences)


def test_add_node_copies_word_and_survives_reparse(apply_edits):
    edits = (
        ("add_node_before", 3),
        edit_node("form", "2.1", "chased"),
        ("deps", 3, "2.1:obj"),
        ("head", 2, "0"),
    )
    (result,) = apply_edits(
        parse_sentences(IMPLAUSIBLE_TREE), edits[0], edit_node("deps", "2.1", "2:conj"), *edits[1:]
    )
    assert [" ".join(node.cells) for node in result.empty_nodes] == [
        "2.1 chased chase VERB v2 _ _ _ 2:conj CopyOf=2|Pinned=Deps"
    ]
    assert result.deps[2] == "2.1:obj"


def test_remove_node_renumbers_later_nodes(apply_edits):
    edits = (
        ("add_node_after", 1),
        ("add_node_after", 1),
        ("deps", 3, "1.2:obj"),
        edit_node("remove_node", "1.1"),
    )
    (result,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), *edits)
    assert [node.id for node in result.empty_nodes] == ["1.1"]
    assert result.deps[2] == "1.1:obj"


def test_remove_node_is_not_undone_by_gapping_rule(apply_edits, pinned_gapping):
    (result,) = apply_edits(pinned_gapping, edit_node("remove_node", "7.1"), ("lemma", 1, "Anne"))
    assert result.empty_nodes == []
    assert result.deps[5:8] == ["7:punct", "4:conj", "7:orphan"]


def test_graph_edit_of_done_sentence_changes_only_its_cell(apply_edits):
    conllu = add_status_comment(GAPPING_CONLLU, "done")
    results = apply_edits(parse_sentences(conllu), edit_node("deps", "7.1", "4:conj:and"))
    assert format_sentences(results) == conllu.replace("4:conj", "4:conj:and")


def test_structure_edits_renumber_pinned_graph(apply_edits, pinned_gapping):
    (result,) = apply_edits(pinned_gapping, ("join_words", 2))
    assert [(node.id, node.deps, node.misc) for node in result.empty_nodes] == [
        ("6.1", "3:parataxis", "CopyOf=3|Pinned=Deps")
    ]
    assert result.deps[3:7] == ["3:obj|3:obl:own", "6.1:punct", "6.1:nsubj", "6.1:obj"]
    result.comments.remove("# newdoc id = orders")
    (joined,) = apply_edits([*parse_sentences(IMPLAUSIBLE_TREE), result], ("join_sentences",))
    assert [node.id for node in joined.empty_nodes] == ["9.1"]
    _, second = apply_edits([joined], ("split_sentence", 4))
    assert second.empty_nodes == result.empty_nodes
    assert second.deps == result.deps
