from treewright.scoring.score import Score


def test_score_ratios_are_percentages():
    score = Score(correct_count=1, gold_count=4, system_count=1, aligned_count=2)
    assert score.precision == 100
    assert score.recall == 25
    assert score.f1 == 40
    assert score.aligned_accuracy == 50


def test_score_without_items_has_zero_ratios():
    assert Score().precision == 0
    assert Score().recall == 0
    assert Score().f1 == 0


def test_score_json_has_stable_keys_and_rounded_values():
    serialized = Score(correct_count=1, gold_count=3, system_count=1).to_json_dict()
    assert list(serialized.items()) == [("precision", 100), ("recall", 33.33), ("f1", 50)]
