import pickle

import pytest
from support.scoring import get_counts

from treewright.document.sentence import MultiwordToken, Sentence
from treewright.scoring.metrics import evaluate
from treewright.scoring.score import Score


def build_sample_sentence(**changes):
    """Return a fully annotated sentence. A change such as `heads={0: None}` sets cells by index."""
    sentence = Sentence.from_forms(["The", "dog", "barks"])
    sentence.lemmas = ["the", "dog", "bark"]
    sentence.upos = ["DET", "NOUN", "VERB"]
    sentence.heads = [2, 3, 0]
    sentence.deprels = ["det", "nsubj", "root"]
    for column, value_by_index in changes.items():
        for index, value in value_by_index.items():
            getattr(sentence, column)[index] = value
    return sentence


def build_unannotated_sentences(text):
    """Split `text` into sentences at " / " and into words at spaces."""
    return [Sentence.from_forms(sentence_text.split(" ")) for sentence_text in text.split(" / ")]


def test_evaluate_different_segmentation_counts_matching_spans():
    scores = evaluate(build_unannotated_sentences("a b . / c d"), build_unannotated_sentences("a b. c / d"))
    assert get_counts(scores["Tokens"]) == (3, 5, 4)
    assert get_counts(scores["Sentences"]) == (0, 2, 2)


def test_evaluate_multiword_token_aligns_words_by_form():
    gold = Sentence.from_forms(["de", "o", "mar"])
    gold.multiword_tokens = [MultiwordToken(1, 2, ["do", *"________"])]
    scores = evaluate([gold], build_unannotated_sentences("d o mar"))
    assert get_counts(scores["Tokens"]) == (1, 2, 3)
    assert get_counts(scores["Words"]) == (2, 3, 3)


def test_evaluate_missing_gold_head_excludes_word():
    scores = evaluate([build_sample_sentence(heads={1: None})], [build_sample_sentence(heads={1: 1})])
    for metric in ("UAS", "LAS"):
        assert get_counts(scores[metric]) == (2, 2, 2)
    for metric in ("CLAS", "MLAS", "BLEX"):
        assert get_counts(scores[metric]) == (1, 1, 1)


def test_evaluate_missing_gold_label_includes_word_only_in_uas():
    scores = evaluate([build_sample_sentence(deprels={1: "_"})], [build_sample_sentence(heads={1: 1})])
    assert get_counts(scores["UAS"]) == (2, 3, 3)
    assert get_counts(scores["LAS"]) == (2, 2, 2)
    for metric in ("CLAS", "MLAS", "BLEX"):
        assert get_counts(scores[metric]) == (1, 1, 1)


def test_evaluate_missing_gold_upos_excludes_blank_cells():
    scores = evaluate([build_sample_sentence(upos={1: "_"}, lemmas={1: "_"})], [build_sample_sentence()])
    for metric in ("UPOS", "XPOS", "UFeats", "AllTags", "Lemmas", "CLAS"):
        assert get_counts(scores[metric]) == (2, 2, 2)
    for metric in ("UAS", "LAS"):
        assert get_counts(scores[metric]) == (3, 3, 3)
    for metric in ("MLAS", "BLEX"):
        assert get_counts(scores[metric]) == (1, 1, 1)


@pytest.mark.parametrize("changes", [{"heads": {0: None}}, {"deprels": {0: "_"}}, {"upos": {0: "_"}}])
def test_mlas_unannotated_function_word_is_error_only_in_system(changes):
    complete_sentence, partial_sentence = build_sample_sentence(), build_sample_sentence(**changes)
    assert get_counts(evaluate([partial_sentence], [complete_sentence])["MLAS"]) == (2, 2, 2)
    assert get_counts(evaluate([complete_sentence], [partial_sentence])["MLAS"]) == (1, 2, 2)


def test_evaluate_missing_system_arc_is_incorrect():
    scores = evaluate([build_sample_sentence()], [build_sample_sentence(heads={1: None}, deprels={1: "_"})])
    for metric in ("UAS", "LAS"):
        assert get_counts(scores[metric]) == (2, 3, 3)
    for metric in ("CLAS", "MLAS", "BLEX"):
        assert get_counts(scores[metric]) == (1, 2, 2)


def test_evaluate_unannotated_inputs_have_empty_scores():
    scores = evaluate(build_unannotated_sentences("a b"), build_unannotated_sentences("a b"))
    assert set(list(scores.values())[3:]) == {Score()}


@pytest.mark.parametrize(
    ("gold_heads", "system_text", "expected_counts"),
    [
        ({}, "The d og barks", (0, 3, 4)),
        ({1: None}, "The d og barks", (0, 2, 2)),
        ({1: None}, "The dogbarks", (0, 2, 2)),
    ],
)
def test_evaluate_unaligned_word_counts_only_if_gold_is_annotated(gold_heads, system_text, expected_counts):
    scores = evaluate([build_sample_sentence(heads=gold_heads)], build_unannotated_sentences(system_text))
    assert get_counts(scores["UAS"]) == expected_counts


@pytest.mark.parametrize("head", [1, 0], ids=["cycle", "second root"])
def test_evaluate_invalid_system_tree_is_scored(head):
    scores = evaluate([build_sample_sentence()], [build_sample_sentence(heads={1: head})])
    assert get_counts(scores["UAS"]) == (2, 3, 3)


def test_evaluate_whitespace_only_tokens_are_unaligned():
    system = build_unannotated_sentences("\u00a0 \u00a0 a / \u00a0")
    system[0].multiword_tokens = [MultiwordToken(1, 2, ["\u00a0", *"________"])]
    assert get_counts(evaluate(build_unannotated_sentences("a"), system)["Words"]) == (1, 1, 4)


def test_evaluate_does_not_modify_inputs():
    gold = build_sample_sentence(forms={0: "The\u0301"})
    system = build_sample_sentence(forms={0: "Th e\u0301"})
    # A pickle covers every field, including those that `==` ignores.
    snapshot = pickle.dumps((gold, system))
    evaluate([gold], [system])
    assert pickle.dumps((gold, system)) == snapshot


@pytest.mark.parametrize("system_text", ["a b / c", "a / b c", "ab / c", "abc"])
def test_evaluate_long_streams_retain_few_sentences(system_text):
    class CountedSentence(Sentence):
        instance_count = 0

        def __del__(self):
            CountedSentence.instance_count -= 1

    def generate_sentences(text):
        for _ in range(100):
            for sentence in build_unannotated_sentences(text):
                CountedSentence.instance_count += 1
                assert CountedSentence.instance_count < 15
                yield CountedSentence.from_forms(sentence.forms)

    scores = evaluate(generate_sentences("a b / c"), generate_sentences(system_text))
    assert scores["Sentences"].gold_count == 200
