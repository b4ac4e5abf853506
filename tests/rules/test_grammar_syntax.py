"""Tests of the error messages for invalid grammar files."""

import pytest

from treewright import InputError
from treewright.rules.grammar_syntax import read_grammar_rules


@pytest.mark.parametrize(
    ("rule", "expected_message"),
    [
        ("det:DET @NUON -> NP", "NUON is not a UPOS tag.*did you mean NOUN"),
        ("the @NOUN -> NP", 'quote it, as in "the"'),
        ("case:ADP @NP -> PP", "no earlier line defines it as a class or a chunk"),
        ("DET NOUN -> NP", "has 0 heads; mark exactly one"),
        ("DET @NOUN* -> NP", "cannot be optional or repeated"),
        ("DET @NOUN", "expected -> and a chunk name, but the line ends"),
        ("DET @NOUN[Case=Nom -> NP", "close the conditions"),
        ("DET | PRON @NOUN -> NP", "put alternatives in parentheses"),
        ("DET[Case=nom] @NOUN -> NP", "did you mean Nom"),
        ("DET[agree=Gendre] @NOUN -> NP", "did you mean Gender"),
        ('"kicked the" @NOUN -> NP', "more than one word"),
        ("Det:DET @NOUN -> NP", "did you mean det"),
        ("DET @NOUN[case=Nom] -> NP", "'case' is neither form"),
        ("dett:DET @NOUN -> NP", "'dett' is not a UD relation.*did you mean det"),
        ("DET @NOUN -> NP / VERB", "expected _ for the position of the chunk"),
        ("DET @NOUN -> NP / obj:VERB _", "context is outside the chunk"),
        ("EDGE @NOUN -> NP", "allowed only in the context"),
        ("DET @NOUN -> NOUN", "the name NOUN is already defined"),
    ],
)
def test_read_grammar_rules_invalid_rule_reports_location_and_cause(tmp_path, rule, expected_message):
    path = tmp_path / "rules.txt"
    path.write_text(f"# a grammar\nADV @ADJ -> AP\n{rule}\n", encoding="utf-8")
    with pytest.raises(InputError, match=rf"rules.txt:3: .*{expected_message}"):
        read_grammar_rules(path, path.name)
