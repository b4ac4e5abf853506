"""Tests of parsing lexicon lines."""

import pytest

from treewright import InputError
from treewright.rules.lexicon_syntax import parse_lexicon_line


@pytest.mark.parametrize(
    ("entry", "expected_message"),
    [
        ("a b>3", "word 2 has the head 3, but the entry has words 1 to 2"),
        ("a>2 b>1", "form a cycle"),
        ("a b>1:objt", "'objt' is not a UD relation"),
        ("{kick} the bucket", "has no arc"),
        ("{kick the>1", "cannot read '{kick'"),
        ("a[NUON] b>1", "NUON is not a UPOS tag"),
        ("a b>1:det:Foo!", "is not a UD relation"),
        ("sure: the bucket", "has no arc"),
        ("the bucket\t12", "several columns"),
        ("pizza with olives,food", "several columns"),
        ('"pizza with olives";"food"', "several columns"),
        ("det:DET @NOUN -> NP", "is a grammar rule"),
        ("age > 65", "if it is a term, put it in quotes"),
        ("a b>1 ...", "must be between two words"),
    ],
)
def test_lexicon_invalid_entry_reports_location_and_cause(load_lexicon, entry, expected_message):
    with pytest.raises(InputError, match=f"words.txt:2: .*{expected_message}"):
        load_lexicon(f"New York\n{entry}")


@pytest.mark.parametrize("term", ["pizza with olives", "N,N-dimethyl 1,000", "Paris, Texas"])
@pytest.mark.parametrize("template", ["{}", "- {}", "• {};", '"{}",', "* “{}”", "1. {}", "12)\t{}", "•\t{}"])
def test_parse_lexicon_line_list_formatting_is_removed(term, template):
    assert parse_lexicon_line(template.format(term), "list:1") == term
