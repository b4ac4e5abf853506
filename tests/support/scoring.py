"""Sample data and helpers for the tests of scoring and comparison."""

from support.helpers import build_sentence, build_tree

from treewright.scoring.metrics import evaluate

GOLD_TREE = build_tree(
    "Ann/PROPN/3/nmod:poss 's/PART/1/case cat/NOUN/4/nsubj sat/VERB/0/root on/ADP/7/case old/ADJ/7/amod "
    "mats/NOUN/4/obl ./PUNCT/4/punct"
)


def replace_arcs(arc_by_form):
    """Return a copy of `GOLD_TREE` in which the words in `arc_by_form` have a new (head, deprel)."""
    sentence = GOLD_TREE.copy()
    for word in sentence.words:
        word.head, word.deprel = arc_by_form.get(word.form, (word.head, word.deprel))
    return sentence


def get_counts(score):
    return score.correct_count, score.gold_count, score.system_count


def evaluate_rows(gold_rows, system_rows):
    """Score one sentence, and return (correct_count, gold_count, system_count) by metric."""
    scores = evaluate([build_sentence(*gold_rows)], [build_sentence(*system_rows)])
    return {metric: get_counts(score) for metric, score in scores.items()}
