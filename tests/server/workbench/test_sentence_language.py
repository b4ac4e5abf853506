"""A short sentence keeps the language in which it was parsed."""

from functools import cache

import pytest

from treewright.server.workbench.sentence_language import recover_language

CONTEXT = "Вона дуже любить цей старий човен.", "Ми поїдемо до нього завтра вранці."
SHORT_TEXTS = ["Так.", "Нова школа.", "Вода.", "Мама дома.", "Добре."]


@pytest.fixture(scope="module")
def select_pipeline(nlp):
    return cache(lambda lang: nlp.with_options(lang=lang, threads=1))


@pytest.fixture(scope="module")
def ambiguous_pairs(nlp):
    """The parses of a text in its paragraph and alone, for the texts whose language differs between them."""
    pairs = [(nlp(f"{CONTEXT[0]} {text} {CONTEXT[1]}")[1], nlp(text)[0]) for text in SHORT_TEXTS]
    return [pair for pair in pairs if pair[0].lang != pair[1].lang and pair[0].xpos != pair[1].xpos]


@pytest.mark.parametrize("index", [0, 1], ids=["parsed in paragraph", "parsed alone"])
def test_recover_language_returns_language_of_parse(select_pipeline, ambiguous_pairs, index):
    sentences = [pair[index] for pair in ambiguous_pairs]
    assert sentences
    actual = [recover_language(sentence, CONTEXT, select_pipeline) for sentence in sentences]
    assert actual == [sentence.lang for sentence in sentences]
