"""Tests of extracting a lexicon from treebanks."""

import pytest
from support.helpers import build_conllu

from treewright.rules.lexicon_mining import mine_lexicon, read_annotated_sentences


def build_cupt(*rows):
    return "".join(build_conllu(row).strip() + f"\t{expression}\n" for row, expression in rows) + "\n"


@pytest.fixture
def annotated_sentences(tmp_path):
    idiom = build_cupt(
        ("1 kicked kick VERB _ _ 0 root", "1:VID"),
        ("2 the the DET _ _ 3 det", "1"),
        ("3 bucket _ NOUN _ _ 1 obj", "1"),
    )
    particle_verb = build_conllu("1 gave give VERB _ _ 0 root", "2 up up ADP _ _ 1 compound:prt")
    fixed_expression = build_conllu("1 as _ ADV _ _ 0 root", "2 well _ ADV _ _ 1 fixed")
    counterexample = build_conllu("1 as _ ADV _ _ 2 advmod", "2 well _ ADV _ _ 0 root")
    (tmp_path / "mixed.cupt").write_text(
        idiom * 3 + particle_verb * 2 + fixed_expression * 3 + counterexample
    )
    return read_annotated_sentences(tmp_path / "mixed.cupt", "utf-8")


def test_mine_lexicon_high_thresholds_drop_rare_and_imprecise_entries(annotated_sentences):
    lines = mine_lexicon(annotated_sentences, min_count=3, min_precision=0.95)
    assert lines == ["{kick}[VERB] the>3:det bucket>1:obj  # 3 matches, 100% right"]


def test_mine_lexicon_low_thresholds_keep_all_entries(annotated_sentences, load_lexicon):
    lines = mine_lexicon(annotated_sentences, min_count=2, min_precision=0.5)
    assert lines[0] == "as well>1:fixed  # 4 matches, 75% right"
    assert lines[2].split("  ")[0] == "{give}[VERB] up>1:compound:prt"
    assert len(load_lexicon("\n".join(lines)).entries) == 3
