"""Fixtures shared by the rule tests."""

import pytest

from treewright.rules.lexicon_matcher import Lexicon


@pytest.fixture
def load_lexicon(tmp_path):
    """Return a function that saves a text as words.txt and loads it as a lexicon."""

    def load_lexicon(text):
        (tmp_path / "words.txt").write_text(text, encoding="utf-8", newline="")
        return Lexicon.from_file(tmp_path / "words.txt", "words.txt")

    return load_lexicon
