"""Sampling of training hints."""

import numpy as np
import pytest
from support.helpers import parse_sentences
from support.toy_models import build_toy_treebank

from treewright import Hint
from treewright.rules.rule_set import RuleSet
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.hint_schedules import WordHints, find_rule_hints, sample_hints

PADDED_LENGTH = 10


def sample_toy_hints(schedule_name):
    """Return the gold annotation of 2,000 sentences, and the hints that the schedule samples from it."""
    sentences = parse_sentences(build_toy_treebank(2000))
    heads = np.full((len(sentences), PADDED_LENGTH), -1)
    for row, sentence in zip(heads, sentences, strict=True):
        row[1 : len(sentence) + 1] = sentence.heads
    classes = (heads >= 0) * np.arange(PADDED_LENGTH)
    gold = WordHints(heads, classes, np.ones(heads.shape, bool), classes)
    return gold, sample_hints(schedule_name, gold, 1 + (heads >= 0).sum(axis=1), np.random.default_rng(0))


@pytest.mark.parametrize(
    ("schedule_name", "hint_rate", "unhinted_fraction"),
    [("none", 0, 1), ("20%", 0.2, 0.22), ("0+40", 0.2, 0.51)],
)
def test_rate_schedule_samples_gold_heads_at_its_rate(schedule_name, hint_rate, unhinted_fraction):
    gold, hints = sample_toy_hints(schedule_name)
    has_head = hints.heads >= 0
    assert has_head.sum() / (gold.heads >= 0).sum() == pytest.approx(hint_rate, abs=0.02)
    assert (~has_head.any(axis=1)).mean() == pytest.approx(unhinted_fraction, abs=0.04)
    assert (hints.heads == gold.heads)[has_head].all()
    assert not hints.deprels.any()
    assert hints.is_sure[has_head].all()


def test_mixed_schedule_has_incorrect_heads_only_in_soft_hints():
    gold, hints = sample_toy_hints("mixed")
    has_head = hints.heads >= 0
    sure_and_correct_pairs = zip(hints.is_sure[has_head], (hints.heads == gold.heads)[has_head], strict=True)
    assert set(sure_and_correct_pairs) == {(True, True), (False, True), (False, False)}


def test_mixed_schedule_gives_hints_only_between_different_words_of_sentence():
    gold, hints = sample_toy_hints("mixed")
    assert not ((hints.heads >= 0) | (hints.deprels > 0) | (hints.upos > 0))[gold.heads < 0].any()
    assert (hints.heads != np.arange(PADDED_LENGTH)).all()
    assert (hints.heads <= (gold.heads >= 0).sum(axis=1, keepdims=True)).all()


def test_mixed_schedule_gives_upos_to_documented_fraction_of_sentences():
    _, hints = sample_toy_hints("mixed")
    assert hints.upos.any(axis=1).mean() == pytest.approx(0.12, abs=0.025)


def test_rule_schedules_take_hints_from_grammar(tmp_path):
    (tmp_path / "rules.txt").write_text("det:DET @NOUN -> NP\n@NP dep:VERB -> Incorrect")
    corpora = [Corpus("toy", "en", parse_sentences(build_toy_treebank(1)))]
    rule_set = RuleSet(tmp_path / "rules.txt")
    (all_hints,) = find_rule_hints("rules", corpora, rule_set)
    (correct_hints,) = find_rule_hints("correct-rules", corpora, rule_set)
    assert Hint(3, 2, "dep", sure=False) in all_hints
    assert correct_hints[:2] == [Hint(1, 2), Hint(4, 5)]
    assert Hint(3, 2) not in correct_hints
