"""Adopting annotation, reopening a sentence and marking it done."""

import pytest
from support.helpers import build_sentence, format_sentences, parse_sentences
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE, add_status_comment

from treewright.server.workbench.serializers import serialize_view
from treewright.server.workbench.status_edits import assign_initial_status


@pytest.mark.parametrize(
    "conllu",
    [
        GAPPING_CONLLU,
        GAPPING_CONLLU.replace("Gloss=a|", "Pinned=Lemma|Gloss=a|"),
        GAPPING_CONLLU.replace("\tn't\tnot\t", "\tn't\t_\t").replace("Number=Sing", "_"),
    ],
    ids=["gold", "earlier pins", "empty lemma and features"],
)
def test_reopen_correct_and_mark_done_changes_only_correction(apply_edits, conllu):
    conllu = add_status_comment(conllu, "done")
    results = apply_edits(parse_sentences(conllu), ("reopen",), ("deprel", 3, "discourse"), ("done",))
    assert format_sentences(results) == conllu.replace("advmod", "discourse")


def test_reopened_sentence_is_unchanged_by_overwrite(apply_edits, nlp):
    (reopened,) = apply_edits(parse_sentences(add_status_comment(GAPPING_CONLLU, "done")), ("reopen",))
    assert nlp.complete(reopened.copy(), overwrite=True) == reopened


def test_empty_lemma_can_be_typed_and_survives_reparse(apply_edits):
    (result,) = apply_edits(parse_sentences(IMPLAUSIBLE_TREE), ("lemma", 3, "_"), ("head", 2, "0"))
    assert result.lemmas[2] == "_"


def test_human_tree_with_cycles_is_a_draft_that_can_be_corrected(apply_edits):
    rows = [f"{word_id} w w X _ _ {head} dep {head}:dep" for word_id, head in enumerate([3, 2, 5, 4], 2)]
    sentence = build_sentence("1 w w X _ _ 0 root 0:root", *rows)
    draft = assign_initial_status(sentence, is_human_annotated=True)
    assert draft.comment("status") == "draft"
    assert "cycle" in serialize_view(draft)["structureError"]
    (result,) = apply_edits([draft], ("head", 2, "1"), ("head", 4, "1"), ("done",))
    assert result.heads == [0, 1, 2, 1, 4]
    assert [deps.partition(":")[0] for deps in result.deps] == ["0", "1", "2", "1", "4"]
