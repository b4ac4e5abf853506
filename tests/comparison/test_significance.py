import pytest
from scipy.stats import binom, t
from support.helpers import build_sentence, build_tree

from treewright.comparison.scored_runs import RunScorer, iter_shared_segments, score_run
from treewright.comparison.significance import compute_differences, compute_two_sided_t_probability
from treewright.scoring.metrics import evaluate

CORRECT_TREE = build_tree("Go/VERB/0/root")
INCORRECT_TREE = build_tree("Go/VERB/0/dep")


def build_run(correct_count, sentence_count):
    system = [CORRECT_TREE] * correct_count + [INCORRECT_TREE] * (sentence_count - correct_count)
    return score_run([CORRECT_TREE] * sentence_count, system)


def compute_las_difference(correct_counts_a, correct_counts_b, sentence_count=100):
    """Compare two systems that have one run for each of their counts of correct sentences."""
    runs_a = [build_run(correct_count, sentence_count) for correct_count in correct_counts_a]
    runs_b = [build_run(correct_count, sentence_count) for correct_count in correct_counts_b]
    return compute_differences(runs_a, runs_b)["LAS"]


def test_bootstrap_different_segmentation_resamples_shared_segments():
    gold = [build_tree(f"{form}/X/0/root") for form in "abcd"]
    system_a = [build_tree("a/X/0/root b/X/1/dep"), *gold[2:]]
    system_b = [gold[0], build_tree("b/X/0/root c/X/1/dep"), gold[3]]
    run_a, run_b = score_run(gold, system_a), score_run(gold, system_b)
    expected_scores = evaluate(gold, system_a)
    segments = iter_shared_segments(RunScorer(gold, system_a), RunScorer(gold, system_b))
    assert [list(map(len, segment)) for segment in segments] == [[2, 2], [1, 1]]
    assert run_a.scores == expected_scores
    difference = compute_differences([run_a], [run_b])["Sentences"]
    assert difference.mean_a == pytest.approx(expected_scores["Sentences"].f1)


def test_bootstrap_whitespace_only_sentence_joins_adjacent_segment():
    gold = [CORRECT_TREE, CORRECT_TREE]
    blank_sentence = build_sentence("1 \u00a0 _ X _ _ 0 root")
    run_b = score_run(gold, [blank_sentence, *gold, blank_sentence])
    difference = compute_differences([score_run(gold, gold)], [run_b])["LAS"]
    assert difference.mean_b == pytest.approx(run_b.scores["LAS"].f1)


def test_bootstrap_matches_binomial_distribution():
    """Only B is correct in 4 of 100 sentences, so the gain of a resample is binomial."""
    difference = compute_las_difference([80], [84])
    assert difference.mean_a == pytest.approx(80)
    assert difference.mean_b == pytest.approx(84)
    assert difference.p_value == pytest.approx(binom.pmf(0, 100, 0.04) + binom.sf(7, 100, 0.04), abs=0.01)
    assert difference.confidence_interval == pytest.approx(binom.interval(0.95, 100, 0.04))


def test_bootstrap_swapped_systems_have_same_p_value():
    assert compute_las_difference([84], [80]).p_value == compute_las_difference([80], [84]).p_value


def test_bootstrap_equal_systems_have_p_value_one():
    assert compute_las_difference([80], [80]).p_value == 1


def test_bootstrap_large_difference_has_small_p_value():
    assert compute_las_difference([50], [90]).p_value < 0.001


def test_bootstrap_single_sentence_has_no_p_value():
    assert compute_las_difference([0], [1], sentence_count=1).p_value is None


def test_t_test_paired_runs_match_closed_form():
    """Gains of 1, 2 and 3 give t = 2√3, and with two degrees of freedom p = 1 - t / √(2 + t²)."""
    t_test = compute_las_difference([50, 70, 90], [51, 72, 93]).t_test
    assert t_test.statistic == pytest.approx(12**0.5)
    assert t_test.p_value == pytest.approx(1 - (12 / 14) ** 0.5)


def test_t_test_equal_runs_have_p_value_one():
    assert compute_las_difference([50, 70, 90], [50, 70, 90]).t_test.p_value == 1


@pytest.mark.parametrize(
    "correct_counts_b", [[51, 72], [51, 71, 91]], ids=["unequal run counts", "constant gain"]
)
def test_t_test_undefined_returns_none(correct_counts_b):
    assert compute_las_difference([50, 70, 90], correct_counts_b).t_test is None


@pytest.mark.parametrize("degrees_of_freedom", [1, 2, 5, 30, 200])
@pytest.mark.parametrize("statistic", [0.0, -0.3, 2.5, 40.0])
def test_t_probability_matches_scipy(statistic, degrees_of_freedom):
    expected = 2 * t.sf(abs(statistic), degrees_of_freedom)
    assert compute_two_sided_t_probability(statistic, degrees_of_freedom) == pytest.approx(expected, 1e-9, 0)
