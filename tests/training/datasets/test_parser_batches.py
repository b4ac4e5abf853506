"""The parser's training batches, compared with the inputs that inference builds."""

from random import Random

import numpy as np
import pytest
from support.helpers import build_conllu, parse_sentences
from support.toy_models import build_toy_treebank

from treewright.model_format.directory import find_model_directory, read_model
from treewright.rules.rule_set import RuleSet
from treewright.runtime.features.prompts import Prompt, PromptEncoder
from treewright.runtime.features.subwords import MAX_WINDOW_SUBWORD_COUNT, SubwordEncoder
from treewright.training.datasets import hint_schedules, parser_batches
from treewright.training.datasets.corpus import IGNORE_INDEX, Corpus
from treewright.training.datasets.hint_schedules import find_rule_hints
from treewright.training.datasets.parser_batches import ParserBatchBuilder

LONG_SENTENCE_WORDS = 400
LONG_SENTENCE = build_conllu(
    "1 dog dog NOUN _ _ 0 root",
    *(f"{word_id} dog dog NOUN _ _ {word_id - 1} conj" for word_id in range(2, LONG_SENTENCE_WORDS + 1)),
)


@pytest.fixture(scope="module")
def fast_model():
    return read_model(find_model_directory("fast"))


@pytest.fixture(autouse=True)
def disable_augmentation(monkeypatch):
    monkeypatch.setattr(parser_batches, "augment_forms", lambda forms, rng: forms)
    monkeypatch.setattr(parser_batches, "_FINAL_PUNCTUATION_DROPOUT", 0)


def build_batch(model, corpora, schedule_name="none", rule_set=None):
    builder = ParserBatchBuilder(model, corpora, schedule_name, rule_set or RuleSet())
    return builder.build_batch(np.arange(len(builder.windows)), Random(0))


def split_into_windows(model, form_lists):
    encoder = SubwordEncoder(model.tokenizer, model.manifest.encoder.n_positions)
    return encoder, [window for forms in form_lists for window in encoder.split_into_windows(forms)]


def assert_contains_arrays(actual, expected):
    assert {name: actual[name].tolist() for name in expected} == {
        name: values.tolist() for name, values in expected.items()
    }


@pytest.mark.parametrize("convert_case", [str, str.upper])
def test_build_batch_has_subword_inputs_of_inference(fast_model, monkeypatch, convert_case):
    monkeypatch.setattr(parser_batches, "augment_forms", lambda forms, _: list(map(convert_case, forms)))
    sentences = parse_sentences(build_toy_treebank(8))
    batch = build_batch(fast_model, [Corpus("a", "en", sentences[:3]), Corpus("b", "en", sentences[3:])])
    encoder, windows = split_into_windows(
        fast_model, [list(map(convert_case, sentence.forms)) for sentence in sentences]
    )
    assert_contains_arrays(batch, encoder.build_inputs(windows))


def test_build_batch_rule_schedule_has_prompt_inputs_of_inference(fast_model, tmp_path):
    (tmp_path / "rules.txt").write_text("det:DET @NOUN -> NP\n@NP dep:VERB -> Incorrect")
    rule_set, corpus = (
        RuleSet(tmp_path / "rules.txt"),
        Corpus("toy", "en", parse_sentences(build_toy_treebank(8))),
    )
    _, windows = split_into_windows(fast_model, [sentence.forms for sentence in corpus.sentences])
    prompts = [
        Prompt(sorted(hints, key=lambda hint: hint.dependent))
        for hints in find_rule_hints("rules", [corpus], rule_set)
    ]
    expected = PromptEncoder(fast_model.manifest.labels).build_inputs(windows, prompts)
    assert_contains_arrays(build_batch(fast_model, [corpus], "rules", rule_set), expected)


def test_build_batch_targets_are_annotated_classes(fast_model):
    text = build_conllu("1 Dogs dog NOUN _ Number=Plur 2 nsubj", "2 bark _ _ _ _ _ _")
    batch = build_batch(fast_model, [Corpus("toy", "en", parse_sentences(text))])
    labels = fast_model.manifest.labels
    upos, _, lemma_rules, casings, heads, deprels = batch["targets"].tolist()
    assert upos == [IGNORE_INDEX, labels.upos.index("NOUN"), IGNORE_INDEX]
    assert fast_model.tables.lemmas.rules[lemma_rules[1]].old_suffix == "s"
    assert casings == [IGNORE_INDEX, 0, IGNORE_INDEX]
    assert heads == [IGNORE_INDEX, 2, IGNORE_INDEX]
    assert deprels == [IGNORE_INDEX, labels.deprels.index("nsubj"), IGNORE_INDEX]
    (group,) = np.flatnonzero(batch["features"][1])
    assert labels.features[batch["feature_classes"][group, batch["features"][1, group]]] == "Number=Plur"


def test_build_batch_long_sentence_has_heads_relative_to_each_window(fast_model):
    (sentence,) = parse_sentences(LONG_SENTENCE)
    batch = build_batch(fast_model, [Corpus("long", "en", [sentence])])
    encoder, windows = split_into_windows(fast_model, [sentence.forms])
    assert len(windows) > 1
    assert_contains_arrays(batch, encoder.build_inputs(windows))
    assert batch["targets"][4].tolist() == [
        head
        for window in windows
        for head in (IGNORE_INDEX, IGNORE_INDEX if window.start else 0, *range(1, len(window.words)))
    ]


def test_build_batch_drops_only_final_punctuation(fast_model, monkeypatch):
    monkeypatch.setattr(parser_batches, "_FINAL_PUNCTUATION_DROPOUT", 1)
    text = build_conllu("1 Go _ VERB", "2 ! _ PUNCT", "", "1 Go _ VERB", "2 home _ ADV", "", "1 ! _ PUNCT")
    batch = build_batch(fast_model, [Corpus("toy", "en", parse_sentences(text))])
    assert (batch["word_padding"] == 0).sum(axis=3).flatten().tolist() == [2, 3, 2]


def test_build_batch_marks_only_treebank_with_own_conventions(fast_model):
    sentences = parse_sentences(build_toy_treebank(1))
    corpora = [Corpus("main", "en", sentences), Corpus("other", "en", sentences, has_own_conventions=True)]
    unmarked, marked = np.split(build_batch(fast_model, corpora)["spelling"], 2)
    assert (unmarked != marked).sum(axis=1).tolist() == [1] * len(marked)
    assert unmarked.tolist() == build_batch(fast_model, corpora[:1])["spelling"].tolist()


def build_flat_sentence(forms):
    rows = (f"{word_id} {form} {form} NOUN _ Number=Sing 1 flat" for word_id, form in enumerate(forms, 1))
    (sentence,) = parse_sentences(
        build_conllu(f"1 {forms[0]} {forms[0]} NOUN _ Number=Sing 0 root", *list(rows)[1:])
    )
    return sentence


def list_word_hashes(batch):
    return [tuple(hashes) for hashes in batch["spelling"].tolist()]


@pytest.fixture
def give_upos_to_all_windows(monkeypatch):
    monkeypatch.setattr(hint_schedules, "_GIVEN_UPOS_PROBABILITY", 1)


@pytest.mark.usefixtures("give_upos_to_all_windows")
def test_build_batch_shuffles_rare_words_with_given_upos(fast_model):
    sentences = [build_flat_sentence(["dog"] * 9 + [f"cat{index}"]) for index in range(100)]
    corpora = [Corpus("toy", "en", sentences)]
    original, batch = build_batch(fast_model, corpora), build_batch(fast_model, corpora, "mixed")
    is_replaced = (batch["spelling"] != original["spelling"]).any(axis=1)
    is_rare = np.arange(len(is_replaced)) % 11 == 10
    given_upos = batch["marks"][:, :, 2].ravel()
    assert 0.25 < is_replaced[is_rare].mean() < 0.55
    assert is_replaced[~is_rare].mean() < 0.01
    assert set(given_upos[is_replaced]) == {fast_model.manifest.labels.upos.index("NOUN")}
    assert batch["targets"][4:].tolist() == original["targets"][4:].tolist()
    assert set(batch["targets"][0, is_replaced]) == {IGNORE_INDEX}
    assert set(batch["features"][is_replaced].ravel()) == {IGNORE_INDEX}


@pytest.mark.usefixtures("give_upos_to_all_windows")
def test_build_batch_shuffles_words_within_language(fast_model):
    corpora = [
        Corpus(lang, lang, [build_flat_sentence([f"{lang}{index}"]) for index in range(50)])
        for lang in ("en", "pt")
    ]
    original, shuffled = (
        list_word_hashes(build_batch(fast_model, corpora, name)) for name in ("none", "mixed")
    )
    assert shuffled != original
    assert sorted(shuffled[:100]) == sorted(original[:100])


@pytest.mark.usefixtures("give_upos_to_all_windows")
def test_build_batch_shuffled_windows_fit_encoder(fast_model):
    full_sentences = [build_flat_sentence([*["dog"] * 253, letter]) for letter in "abcdefghij"]
    long_words = [build_flat_sentence([f"qzxjqzxj{index}"]) for index in range(50)]
    batch = build_batch(fast_model, [Corpus("toy", "en", full_sentences + long_words)], "mixed")
    assert batch["pieces"].shape[1] == MAX_WINDOW_SUBWORD_COUNT
