"""Mining abbreviations from unlabelled text."""

from treewright.training.datasets.segmentation.abbreviation_mining import Context, mine_abbreviations

LINES = [
    "They met Lt. Ames in the park.",
    "It is on fol. 12 of the book. They read it.",
    "We buy figs, nuts etc. for the park. They like figs, nuts etc.",
    "They left the park. Ames stayed in the park all day.",
    "Ask Ames or Ames's son, if Ames is out.",
] * 20


def test_mine_abbreviations_finds_each_context_and_no_ordinary_word():
    assert mine_abbreviations(LINES) == {
        Context.proper_name: {"Lt": 20},
        Context.number: {"fol": 20},
        Context.lowercase: {"etc": 20},
        Context.sentence_end: {"etc": 20},
        Context.other: {},
    }


def test_mine_abbreviations_finds_frequent_homograph_of_a_word():
    lines = ["Мы дали им книгу"] * 100 + ["Это завод им. Лихачёва в Москве"] * 10
    assert mine_abbreviations(lines)[Context.proper_name] == {"им": 10}
