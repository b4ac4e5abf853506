"""Tests of loading rule files and of resolving conflicts between hints."""

import pytest
from support.helpers import build_tagged_sentence

from treewright import Hint, InputError
from treewright.model_format.manifest import is_non_commercial
from treewright.rules.language_data import find_bundled_file
from treewright.rules.rule_set import RuleSet, select_compatible_hints, validate_rule_files


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("en", "in/ADP the/DET old/ADJ town/NOUN"),
        ("pt", "em/ADP a/DET velha/ADJ cidade/NOUN"),
        ("bg", "в/ADP този/DET стар/ADJ град/NOUN"),
        ("be", "у/ADP гэтым/DET/Case=Loc старым/ADJ/Case=Loc горадзе/NOUN/Case=Loc"),
        ("ru", "в/ADP этом/DET/Case=Loc старом/ADJ/Case=Loc городе/NOUN/Case=Loc"),
        ("uk", "у/ADP цьому/DET/Case=Loc старому/ADJ/Case=Loc місті/NOUN/Case=Loc"),
    ],
)
def test_rule_set_bundled_files_parse_prepositional_phrase(lang, text):
    rule_set, sentence = RuleSet("bundled", "bundled"), build_tagged_sentence(text)
    sentence.xpos[0] = "IN"
    (hints,) = rule_set.find_hints([sentence], lang)
    assert set(hints) == {
        Hint(word_id, 4, label, sure=False) for word_id, label in enumerate(["case", "det", "amod"], 1)
    }
    (grammar,), (lexicon,) = rule_set.load_language_rules(lang)
    assert len(grammar.rules) <= 60
    assert lexicon.entries


@pytest.mark.parametrize(
    ("candidates", "hard_hints", "term_spans", "expected"),
    [
        ([Hint(1, 2), Hint(1, 3)], [], [], [Hint(1, 2)]),
        ([Hint(1, 2), Hint(3, 2)], [Hint(1, deprel="obj")], [], [Hint(3, 2)]),
        ([Hint(1, 2), Hint(2, 3)], [Hint(3, 1)], [], [Hint(1, 2)]),
        ([Hint(1, 2), Hint(3, 2), Hint(4, 2)], [Hint(2, deprel="obj")], [], [Hint(1, 2), Hint(3, 2)]),
        ([Hint(1, 3), Hint(2, 3)], [], [(1, 2)], [Hint(1, 3)]),
        ([Hint(1, 3), Hint(3, 2)], [], [(1, 2)], [Hint(1, 3)]),
    ],
)
def test_select_compatible_hints_conflict_drops_later_candidate(candidates, hard_hints, term_spans, expected):
    assert select_compatible_hints(candidates, hard_hints, 4, term_spans) == expected


def test_find_terms_files_with_same_name_uses_full_path_and_drops_crossing_terms(tmp_path):
    paths = [tmp_path / "a/terms", tmp_path / "b/terms"]
    for path, terms in zip(paths, ["big red\nold hat", "red dog"], strict=True):
        path.parent.mkdir()
        path.write_text(terms)
    actual = RuleSet(None, paths).find_terms(build_tagged_sentence("big/X red/X dog/X old/X hat/X"))
    assert actual == {(4, 5): (f"{paths[0]}:2", None)}


def test_validate_rule_files_empty_grammar_raises(tmp_path):
    (tmp_path / "rules.txt").write_text("# only a comment")
    with pytest.raises(InputError, match="the grammar has no rules"):
        validate_rule_files(tmp_path / "rules.txt", "bundled")


@pytest.mark.parametrize("lang", ["be", "en", "pt", "ru", "uk"])
def test_rule_set_commercial_lexicon_has_no_non_commercial_source(lang):
    _, (lexicon,) = RuleSet(lexicons="bundled", is_commercial=True).load_language_rules(lang)
    file_name = lexicon.entries[0].source.removeprefix(f"{lang}/").partition(":")[0]
    header = find_bundled_file(lang, file_name).read_text(encoding="utf-8").splitlines()[:3]
    assert "CC BY-SA 4.0" in " ".join(header)
    assert not is_non_commercial(" ".join(header))
