"""The `hints` command, and the `lexicon` command whose output it reads."""

import json

import pytest
from support.helpers import build_conllu, parse_sentences, run_cli

GOLD = build_conllu(
    "# sent_id = s1",
    "1 Sit sit VERB _ _ 0 root _ Bare|Bare",
    "2 on on ADP _ _ 4 case",
    "3 the the DET _ _ 4 det",
    "4 mat mat NOUN _ _ 1 obl",
)


def test_hints_json_scores_each_rule_with_stable_keys(tmp_path):
    grammar_path = tmp_path / "my.txt"
    grammar_path.write_text("@VERB compound:prt:ADP -> V\namod:DET @NOUN -> NP\nADJ @NP -> NP\n")
    scores = json.loads(run_cli("hints", "--grammar", grammar_path, "--json", stdin=GOLD).stdout)
    assert list(scores) == ["n_heads", "total", "by_rule", "unused"]
    for score in (scores["total"], *scores["by_rule"].values()):
        assert list(score) == ["text", "arcs", "right_heads", "right_labels", "mistake"]
    counts = {
        name: (score["arcs"], score["right_heads"], score["right_labels"])
        for name, score in scores["by_rule"].items()
    }
    assert counts == {"my.txt:1": (1, 0, 0), "my.txt:2": (1, 1, 0)}
    assert scores["unused"] == ["my.txt:3"]
    assert scores["by_rule"]["my.txt:1"]["mistake"].endswith("sentence s1: on → Sit, not mat")


@pytest.mark.parametrize(
    ("term", "expected_row"), [("the mat", "1 100.0 100.0 the mat"), ("on the", "1 0.0 0.0 on the")]
)
def test_hints_score_unsupported_language_scores_terms(tmp_path, term, expected_row):
    (tmp_path / "terms").write_text(f"{term}\nred hat")
    result = run_cli("hints", "--lexicon", tmp_path / "terms", "--lang", "de", "--score", stdin=GOLD)
    assert f"terms:1 {expected_row}" in " ".join(result.stdout.split())
    assert result.stdout.endswith("1 found nothing: terms:2\n")


def test_hints_without_rule_files_uses_bundled_rules():
    (sentence,) = parse_sentences(run_cli("hints", stdin="Cats sit on the mat").stdout)
    assert sentence.heads[0] is None
    assert sentence.heads[2:] == [5, 5, 2]
    assert "Rule=en/grammar.txt:" in sentence.misc[3]
    assert "Rule=en/lexicon.txt:" in sentence.misc[4]


def test_hints_accepts_mined_lexicon(tmp_path):
    run_cli("lexicon", "--min-count", "2", "-o", tmp_path / "mined.txt", stdin=GOLD * 2)
    (sentence,) = parse_sentences(run_cli("hints", "--lexicon", tmp_path / "mined.txt", stdin=GOLD).stdout)
    assert sentence.heads == [None, 4, None, 1]
