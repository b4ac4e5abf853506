from dataclasses import replace

import numpy as np
import pytest
from support.helpers import build_tree, format_sentences
from support.interface_clients import load_cached_pipeline

import treewright
from treewright.pipeline import Pipeline

TREE_TEXT = (
    "The/DET/3/det old/ADJ/3/amod dog/NOUN/4/nsubj/Number=Sing chased/VERB/0/root the/DET/6/det "
    "cats/NOUN/4/obj/Number=Plur ./PUNCT/4/punct"
)


@pytest.fixture
def fast_nlp():
    return load_cached_pipeline("fast")


def test_check_correct_tree_has_no_likely_error(model):
    findings = treewright.check(build_tree(TREE_TEXT), model=load_cached_pipeline(model))
    assert [finding for finding in findings if finding.score > 0.1] == []


@pytest.mark.parametrize(
    ("word_id", "column", "value"),
    [(3, "deprel", "iobj"), (5, "head", 4), (3, "upos", "ADV"), (6, "feats", "Number=Sing")],
)
def test_check_corrupted_cell_ranks_first_with_original_value(fast_nlp, word_id, column, value):
    sentence = build_tree(TREE_TEXT)
    expected = getattr(sentence.word(word_id), column)
    setattr(sentence.word(word_id), column, value)
    finding = treewright.check(sentence, model=fast_nlp)[0]
    assert (finding.word, finding.category) == (word_id, "improbable")
    assert finding.suggestion == {column: expected}


def test_check_violation_is_assigned_to_improbable_word(fast_nlp):
    sentence = build_tree(TREE_TEXT.replace("nsubj", "obj"))
    finding = treewright.check(sentence, model=fast_nlp)[0]
    assert (finding.form, finding.category, finding.suggestion) == ("dog", "guideline", {"deprel": "nsubj"})


def test_check_crossed_punctuation_is_assigned_to_crossing_word(fast_nlp):
    text = "She/PRON/2/nsubj saw/VERB/0/root the/DET/7/det (/PUNCT/7/punct old/ADJ/2/amod )/PUNCT/5/punct"
    sentence = build_tree(f"{text} dog/NOUN/2/obj")
    findings = treewright.check(sentence, model=fast_nlp)
    assert (findings[0].form, findings[0].category) == ("old", "guideline")


def test_check_custom_subtype_counts_as_its_relation(fast_nlp):
    findings = treewright.check(build_tree(TREE_TEXT.replace("nsubj", "nsubj:animal")), model=fast_nlp)
    assert [finding for finding in findings if finding.score > 0.1] == []


def test_check_subtype_that_treebank_never_uses_is_not_suggested(fast_nlp):
    text = "The/DET/2/det dog/NOUN/4/nsubj was/AUX/4/aux chased/VERB/0/root ./PUNCT/4/punct"
    reference = [build_tree(TREE_TEXT) for _ in range(300)]
    assert treewright.check(build_tree(text), model=fast_nlp)[0].suggestion["deprel"].endswith(":pass")
    findings = treewright.check(build_tree(text), model=fast_nlp, reference=reference)
    assert [finding for finding in findings if finding.category == "improbable" and finding.score > 0.1] == []


@pytest.mark.parametrize(("hint_mode", "expected_counts"), [("prompted", [3] * 7), ("corrected", [0] * 7)])
def test_check_masks_each_arc_in_one_of_four_prompts(fast_nlp, hint_mode, expected_counts):
    hinted_word_ids = []

    def run_upper_stage(inputs):
        hinted_word_ids.extend(inputs["dependents"])
        return fast_nlp._model.stage_functions["upper"](inputs)

    stage_functions = {**fast_nlp._model.stage_functions, "upper": run_upper_stage}
    nlp = Pipeline(replace(fast_nlp._model, stage_functions=stage_functions), fast_nlp._options)
    treewright.check(build_tree(TREE_TEXT), model=nlp.with_options(hint_mode=hint_mode))
    assert np.bincount(np.array(hinted_word_ids, int), minlength=8)[1:].tolist() == expected_counts


def test_check_leaves_input_unchanged_and_ignores_thread_count(fast_nlp):
    texts = [TREE_TEXT.replace("amod", "nmod"), TREE_TEXT.replace("0/root", "3/acl"), "Dogs/NOUN bark/DET"]
    sentences = list(map(build_tree, texts))
    findings = treewright.check(sentences, model=fast_nlp, threads=1)
    assert treewright.check(sentences, model=fast_nlp, threads=2) == findings
    assert format_sentences(sentences) == format_sentences(map(build_tree, texts))
    assert [sentence.lang for sentence in sentences] == [None] * 3


def test_check_sentence_of_several_windows_is_scored(fast_nlp):
    sentence = build_tree("Dogs/NOUN/0/root " + "cats/NOUN/1/conj " * 400 + "the/DET/1/conj")
    assert 402 in [finding.word for finding in treewright.check(sentence, model=fast_nlp, lang="en")]


def test_check_unsupported_script_skips_model_and_warns(fast_nlp):
    sentence = build_tree("ძაღლი/NOUN/2/nsubjj ყეფს/VERB/0/root ეზოში/NOUN/2/obl")
    with pytest.warns(treewright.TreewrightWarning, match="checked without it"):
        (finding,) = treewright.check(sentence, model=fast_nlp)
    assert finding.category == "unknown"


def test_check_pipeline_of_other_task_raises():
    with pytest.raises(treewright.InputError, match="task parse"):
        treewright.check(build_tree(TREE_TEXT), model=treewright.load("fast", task="hints"))
