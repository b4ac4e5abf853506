from random import Random

from support.helpers import build_tree
from support.scoring import GOLD_TREE, replace_arcs

from treewright.comparison.error_analysis import ErrorCounts, RelationConfusion, analyze_errors
from treewright.comparison.error_types import ErrorType
from treewright.comparison.scored_runs import create_scorers, iter_shared_segments
from treewright.scoring.metrics import evaluate


def analyze_systems(gold, system_a, system_b, example_count=5):
    segments = iter_shared_segments(*create_scorers(gold, [("a", system_a), ("b", system_b)]))
    return analyze_errors(segments, example_count=example_count, max_disagreement_count=2)


def test_analyze_errors_long_input_retains_only_first_disagreements_and_shortest_examples():
    gold = [GOLD_TREE] * 50 + [build_tree("Go/VERB/0/root home/NOUN/1/obl")]
    system_b = [replace_arcs({"cat": (4, "obj")})] * 50 + [build_tree("Go/VERB/0/root home/NOUN/1/obj")]
    analysis = analyze_systems(iter(gold), iter(gold), iter(system_b), example_count=1)
    assert analysis.disagreement_count == 51
    assert [disagreement.gold_sentences for disagreement in analysis.disagreements] == [gold[:1]] * 2 + [
        gold[-1:]
    ]
    assert [error.gold_word.form for error in analysis.examples] == ["home"]


def test_analyze_errors_reports_exclusive_errors():
    gold = [GOLD_TREE] * 3
    system_a = [replace_arcs({"mats": (3, "nmod")}), replace_arcs({"old": (3, "amod")}), GOLD_TREE]
    system_b = [replace_arcs({"cat": (4, "obj")}), replace_arcs({"old": (7, "det")}), GOLD_TREE]
    analysis = analyze_systems(gold, system_a, system_b)
    assert analysis.total == ErrorCounts(
        word_count=24, error_count_a=2, error_count_b=2, only_a_correct_count=1, only_b_correct_count=1
    )
    assert analysis.by_error_type[ErrorType.label] == ErrorCounts(
        word_count=2, error_count_b=2, only_a_correct_count=1
    )
    assert analysis.by_relation["obl"] == ErrorCounts(word_count=3, error_count_a=1, only_b_correct_count=1)
    assert RelationConfusion("obl", "nmod", 1, 0) in analysis.confusions
    assert [len(disagreement.exclusive_errors) for disagreement in analysis.disagreements] == [2, 0]
    examples = analysis.examples
    assert [(error.correct_system, error.error_type, error.gold_word.form) for error in examples] == [
        ("a", ErrorType.label, "cat"),
        ("b", ErrorType.prepositional, "mats"),
    ]


def test_analyze_errors_random_heads_totals_match_las():
    random = Random(0)
    gold = [GOLD_TREE] * 40

    def corrupt_tree():
        return replace_arcs(
            {form: (random.randint(0, 8), "obl") for form in random.sample(GOLD_TREE.forms, 3)}
        )

    system_a = [corrupt_tree() for _ in gold]
    system_b = [corrupt_tree() for _ in gold]
    analysis = analyze_systems(gold, system_a, system_b)
    word_count = sum(map(len, gold))
    error_count_a = word_count - evaluate(gold, system_a)["LAS"].correct_count
    error_count_b = word_count - evaluate(gold, system_b)["LAS"].correct_count
    for breakdown in (analysis.by_error_type.values(), analysis.by_relation.values()):
        assert sum(counts.error_count_a for counts in breakdown) == error_count_a
        assert sum(counts.error_count_b for counts in breakdown) == error_count_b
        net_gain = sum(counts.only_b_correct_count - counts.only_a_correct_count for counts in breakdown)
        assert net_gain == error_count_a - error_count_b


def test_analyze_errors_different_segmentation_counts_each_word_once():
    gold = [build_tree(f"{form}/X/0/root") for form in "abcd"]
    system_a = [build_tree("a/X/0/root b/X/1/dep"), *gold[2:]]
    system_b = [gold[0], build_tree("b/X/0/root c/X/1/dep"), gold[3]]
    assert analyze_systems(gold, system_a, system_b).total == ErrorCounts(
        word_count=4, error_count_a=1, error_count_b=1, only_a_correct_count=1, only_b_correct_count=1
    )
