"""Errors for gold and system texts that differ."""

import pytest

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.formats.conllu import parse_conllu
from treewright.scoring.metrics import evaluate


def parse_as_file(file_name, *sentence_texts):
    """Return unannotated sentences whose locations are lines of `file_name`."""
    lines = []
    for text in sentence_texts:
        lines += [f"{word_id}\t{form}" + "\t_" * 8 for word_id, form in enumerate(text.split(), 1)]
        lines.append("")
    return parse_conllu(lines, file_name)


def test_evaluate_text_mismatch_reports_both_locations():
    with pytest.raises(InputError) as exception_info:
        evaluate(parse_as_file("g", "Hi .", "The dog barks"), parse_as_file("s", "Hi . The dot barks"))
    assert str(exception_info.value) == (
        "the texts differ: gold has 'The dog barks' (g:4: sentence 'The dog barks', word 2), "
        "but system has 'Hi . The dot barks' (s:1: sentence 'Hi . The dot barks', word 4); "
        "both must contain the same text, apart from spaces"
    )


def test_evaluate_homoglyph_mismatch_reports_code_point():
    with pytest.raises(InputError, match=r"U\+0441"):
        evaluate([Sentence.from_forms(["\u0441afe"])], [Sentence.from_forms(["cafe"])])


@pytest.mark.parametrize(
    ("gold_texts", "system_texts", "expected_message"),
    [
        (["a", "b"], ["a"], r"gold has 'b' \(g:3.*system ends with 'a' \(s:1"),
        (["a"], ["a b"], r"gold ends with 'a' \(g:1.*system has 'a b' \(s:1.*word 2"),
        (["a"], [], "system has no sentences"),
        ([], ["a"], "gold has no sentences"),
        ([], [], "cannot compute scores"),
    ],
)
def test_evaluate_truncated_input_raises_input_error(gold_texts, system_texts, expected_message):
    with pytest.raises(InputError, match=expected_message):
        evaluate(parse_as_file("g", *gold_texts), parse_as_file("s", *system_texts))
