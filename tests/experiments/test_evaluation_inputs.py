from support.helpers import build_tree

from treewright.experiments.evaluation_inputs import mask_gold_sentences
from treewright.experiments.schema import EvaluationConfig

GOLD_TREE = build_tree("The/DET/2/det dog/NOUN/3/nsubj barked/VERB/0/root")


def mask_sentences(gold_sentences, seed=0, **settings):
    return mask_gold_sentences(gold_sentences, EvaluationConfig(name="t", gold="", **settings), "en", seed)


def test_mask_gold_sentences_seed_determines_sampled_heads():
    sentences = mask_sentences([GOLD_TREE] * 200, seed=1, hints="20%")
    assert sentences == mask_sentences([GOLD_TREE] * 200, seed=1, hints="20%")
    assert sentences != mask_sentences([GOLD_TREE] * 200, seed=2, hints="20%")


def test_mask_gold_sentences_rate_keeps_only_sampled_heads():
    sentences = mask_sentences([GOLD_TREE] * 200, seed=1, hints="20%")
    hinted_words = [word for sentence in sentences for word in sentence.words if word.head is not None]
    assert 90 < len(hinted_words) < 150
    for word in hinted_words:
        assert word.head == GOLD_TREE.heads[word.index]
        assert word.deprel == "_"
        assert word.upos == "_"


def test_mask_gold_sentences_correct_rules_keep_only_gold_arcs():
    irregular_tree = build_tree("The/DET/3/det dog/NOUN/3/nsubj barked/VERB/0/root")
    sentences = mask_sentences([GOLD_TREE, irregular_tree], hints="correct-rules")
    assert [sentence.heads[0] for sentence in sentences] == [2, None]


def test_mask_gold_sentences_keeps_only_given_columns():
    gold = GOLD_TREE.copy()
    gold.misc[0] = "Chunk=B-NP|SpaceAfter=No"
    (sentence,) = mask_sentences([gold], given=["upos"])
    assert sentence.upos == GOLD_TREE.upos
    assert sentence.lemmas[0] == "_"
    assert sentence.heads[0] is None
    assert sentence.misc[0] == "SpaceAfter=No"
