"""Hints and given cells, with the bundled models."""

from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.helpers import (
    SAMPLE_WORDS,
    assert_valid_tree,
    build_conllu,
    build_sentence,
    build_tree,
    format_sentences,
)
from support.interface_clients import load_cached_pipeline

import treewright
from treewright import Hint, HintError, InputError


def build_conllu_with_heads(text, heads):
    rows = (
        f"{word_id} {form} _ _ _ _ {heads.get(word_id, '_')}" for word_id, form in enumerate(text.split(), 1)
    )
    return build_conllu("# sent_id = s7", *rows)


@pytest.mark.parametrize(
    ("text", "given", "heads", "last_label"),
    [
        ("I saw men with hats", {5: 2}, [2, 0, 2, 5, 2], "obl"),
        ("I saw men with hats", {5: 3}, [2, 0, 2, 5, 3], "nmod"),
        ("Book flights", {1: 0}, [0, 1], "obj"),
        ("Book flights", {2: 0}, [2, 0], "root"),
    ],
)
def test_parse_given_arc_constrains_other_arcs(client, text, given, heads, last_label):
    (parsed,) = client.parse_to_sentences(build_conllu_with_heads(text, given), input="conllu")
    assert parsed.heads == heads
    assert parsed.deprels[-1] == last_label


@pytest.mark.parametrize(
    ("given", "expected_message"),
    [
        ({1: 2, 2: 1}, r"sentence s7: the given arcs 1→2 and 2→1 form a cycle \('The', 'dog'\)"),
        ({1: 0, 3: 0}, r"sentence s7: words 1 \('The'\) and 3 \('barked'\) are both given as the root"),
        ({2: 9}, r"HEAD is 9, but sentence s7 has 7 words; set HEAD of word 2 \('dog'\)"),
    ],
)
def test_parse_inconsistent_arcs_error_names_words(client, given, expected_message):
    with pytest.raises(InputError, match=expected_message):
        client.parse_text(
            build_conllu_with_heads("The dog barked at the mailman .", given), "conllu", input="conllu"
        )


@pytest.mark.parametrize(("head", "deprel"), [(2, "obl"), (3, "nmod")])
def test_complete_head_hint_yields_matching_label(nlp, head, deprel):
    (parsed,) = nlp("I saw men with hats")
    assert nlp.complete(parsed, hints=[Hint(5, head=head)]) is parsed
    assert parsed.heads == [2, 0, 2, 5, head]
    assert parsed.deprels[4] == deprel


@pytest.mark.parametrize(("root", "deprels"), [(1, ["root", "obj"]), (2, ["compound", "root"])])
def test_complete_root_hint_determines_other_labels(nlp, root, deprels):
    assert nlp.complete(nlp("Book flights").sentences[0], [Hint(root, head=0)]).deprels == deprels


def test_hint_mode_corrected_does_not_prompt_network(nlp):
    def get_confidence(pipeline, hints):
        return pipeline.complete(nlp("I saw men with hats").sentences[0], hints).confidences[4]

    corrected = treewright.load(hint_mode="corrected")
    assert get_confidence(corrected, [Hint(1, 2), Hint(3, deprel="obj")]) == pytest.approx(
        get_confidence(nlp, []), abs=2e-3
    )
    assert get_confidence(nlp, [Hint(5, deprel="obl")]) != get_confidence(corrected, [Hint(5, deprel="obl")])
    assert nlp.complete(nlp("I saw men with hats").sentences[0], [Hint(5, deprel="obl")]).heads[4] == 2


def test_soft_hint_resolves_ambiguous_attachment(nlp):
    for head in (2, 4):
        (parsed,) = nlp("She saw the man with the telescope.")
        assert nlp.complete(parsed, [Hint(7, head=head, sure=False)]).heads[6] == head


def test_implausible_soft_hint_is_overruled(nlp):
    (parsed,) = nlp("She saw the man with the telescope.")
    assert nlp.complete(parsed, [Hint(3, head=2, sure=False)]).heads[2] == 4


def test_complete_keeps_hints_and_edits_and_updates_predictions(nlp):
    (parsed,) = nlp("I saw men with hats")
    nlp.complete(parsed, [Hint(5, head=2, deprel="obl:mine")])
    parsed.words[0].lemma = "me"
    parsed.upos[2] = "PROPN"
    nlp.complete(parsed, [Hint(1, head=3)])
    assert parsed.heads[4] == 2
    assert parsed.deprels[4] == "obl:mine"
    assert parsed.confidences[4] == 1
    assert parsed.lemmas[0] == "me"
    assert parsed.upos[2] == "PROPN"
    assert parsed.heads[0] == 3
    assert parsed.xpos[2] in ("NNP", "NNPS")


def test_complete_inconsistent_hints_leave_sentence_unchanged(nlp):
    (parsed,) = nlp("I saw men with hats")
    original = deepcopy(parsed)
    with pytest.raises(HintError, match=r"sentence 'I saw men with hats': the given arcs 2→5 and 5→2"):
        nlp.complete(parsed, [Hint(2, head=5), Hint(5, head=2)])
    assert parsed == original
    assert parsed.predictions == original.predictions


@st.composite
def generate_partial_trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 9)) + 1)))
    hints = []
    for index, word_id in enumerate(order):
        head = draw(st.sampled_from(order[:index])) if index else 0
        deprel = draw(st.sampled_from(["obj", "made:up"])) if index else "root"
        if hint_fields := draw(st.sampled_from([(), (head, None), (None, deprel), (head, deprel)])):
            hints.append(Hint(word_id, *hint_fields))
    return SAMPLE_WORDS[: len(order)], hints


@given(tree=generate_partial_trees())
def test_complete_consistent_hints_are_kept_in_valid_tree(model, tree):
    forms, hints = tree
    parsed = load_cached_pipeline(model).complete(treewright.Sentence.from_forms(forms), hints)
    assert_valid_tree(parsed)
    for hint in hints:
        word = parsed.words[hint.dependent - 1]
        assert hint.head in (None, word.head)
        assert hint.deprel in (None, word.deprel)


def test_complete_cross_window_hint_is_kept(nlp):
    long_sentence = treewright.Sentence.from_forms(["the", "cat", "saw", "a", "dog", "and"] * 100)
    parsed = nlp.complete(long_sentence, [Hint(2, head=597), Hint(303, head=0)])
    assert_valid_tree(parsed)
    assert parsed.heads[1] == 597
    assert parsed.heads[302] == 0


def test_complete_keeps_given_cells_and_predicts_blank_cells(nlp):
    rows = (
        "# note",
        "1 Dogs hound NOUN _ Animacy=Anim _ _ _ Mine|X=1",
        "2 bark _ VERB",
        "3 loudly _ _ _ _ 1",
    )
    parsed = nlp.complete(build_sentence(*rows))
    assert parsed.comments == ["# note", "# text = Dogs bark loudly"]
    assert parsed.misc[0] == "Mine|X=1"
    assert parsed.lemmas == ["hound", "bark", "loudly"]
    assert parsed.upos == ["NOUN", "VERB", "ADV"]
    assert parsed.xpos[0] == "NNS"
    assert parsed.feats[:2] == ["Animacy=Anim", "_"]
    assert parsed.heads[2] == 1


def test_parse_fully_annotated_sentence_adds_only_deps(nlp):
    annotated_conllu = build_conllu("1 Dogs _ X _ _ 0 root", "2 bark _ X _ _ 1 dep")
    with pytest.warns(treewright.TreewrightWarning, match="every HEAD was given"):
        (parsed,) = nlp(annotated_conllu, input="conllu")
    assert parsed.deps == ["0:root", "1:dep"]
    parsed.clear_graph()
    assert format_sentences([parsed]) == annotated_conllu


def test_complete_with_all_arcs_hinted_keeps_predicted_tags(nlp):
    parsed = nlp.complete(build_sentence("1 Dogs _ NOUN", "2 bark _ VERB"))
    nlp.complete(parsed, [Hint(1, 2, "nsubj"), Hint(2, 0, "root")])
    assert parsed.lemmas == ["dog", "bark"]
    assert parsed.xpos[0] == "NNS"
    assert parsed.confidences == [1, 1]


def test_complete_overwrite_pinned_tree_predicts_other_columns(nlp):
    pinned_cells = "_ Pinned=Upos,Head,Deprel"
    pinned = build_sentence(
        f"1 Dogs x NOUN x _ 2 nsubj {pinned_cells}", f"2 bark x VERB x _ 0 root {pinned_cells}"
    )
    assert nlp.complete(pinned, overwrite=True).lemmas == ["dog", "bark"]


def test_complete_edited_feats_cell_leaves_others_predicted(nlp):
    parsed = nlp.complete(build_sentence("1 Dogs _ NOUN", "2 chase _ VERB", "3 cats _ NOUN"))
    parsed.words[0].feats, parsed.words[1].feats = "Animacy=Anim", "_"
    assert nlp.complete(parsed).feats == ["Animacy=Anim", "_", "Number=Plur"]


def test_complete_head_hint_replaces_earlier_root_hint(nlp):
    (parsed,) = nlp("Book flights")
    assert nlp.complete(parsed, [Hint(1, deprel="root")]).heads == [0, 1]
    assert nlp.complete(parsed, [Hint(1, head=2)]).heads == [2, 0]


def test_repair_relabels_predicted_subject_if_another_is_given(nlp):
    (parsed,) = nlp("Кошки ловят мыши.")
    for subject_id, other_id in ((1, 3), (3, 1)):
        result = nlp.complete(parsed.copy(), [Hint(subject_id, 2, "nsubj")])
        assert_valid_tree(result)
        assert result.deps[subject_id - 1] == "2:nsubj" != result.deps[other_id - 1]


def test_repair_keeps_given_cells_that_violate_guidelines(nlp):
    parsed = nlp.complete(build_tree("dogs/NOUN/2/nsubj chase cats/NOUN/2/nsubj home/NOUN/2/advmod"))
    assert parsed.deprels == ["nsubj", "root", "nsubj", "advmod"]
    assert parsed.upos[3] == "NOUN"
