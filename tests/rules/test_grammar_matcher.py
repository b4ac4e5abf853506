"""Tests of the arcs that grammar rules produce."""

import re
from random import Random

import pytest
from support.helpers import build_tagged_sentence

from treewright.rules.rule_set import RuleSet

UPOS_BY_LETTER = {"a": "ADJ", "d": "DET", "x": "X", "n": "NOUN"}


def load_grammar(directory, grammar):
    (directory / "rules.txt").write_text(grammar, encoding="utf-8", newline="")
    return RuleSet(directory / "rules.txt")


def format_arcs(rule_set, text):
    (hints,) = rule_set.find_hints([build_tagged_sentence(text)], None)
    return " ".join(
        f"{hint.dependent}>{hint.head}:{hint.deprel}" if hint.deprel else f"{hint.dependent}>{hint.head}"
        for hint in sorted(hints, key=lambda hint: hint.dependent)
    )


@pytest.mark.parametrize(
    ("grammar", "text", "expected"),
    [
        ("det:DET? amod:ADJ* @NOUN -> NP", "the/DET big/ADJ red/ADJ hat/NOUN", "1>4:det 2>4:amod 3>4:amod"),
        ("det:DET @NOUN -> NP\ncase:ADP @NP → PP", "in/ADP a/DET hat/NOUN", "1>3:case 2>3:det"),
        ("det:DET @NOUN -> NP\ncase:ADP @NOUN -> PP", "in/ADP a/DET hat/NOUN", "2>3:det"),
        ("DET none:ADJ @NOUN -> NP", "a/DET big/ADJ hat/NOUN", "1>3"),
        ("compound:NOUN* @NOUN -> NP", "a/NOUN b/NOUN c/NOUN x/X d/NOUN", "1>3:compound 2>3:compound"),
        ("compound:NOUN @NOUN -> NP", "a/NOUN b/NOUN c/NOUN", "1>2:compound"),
        ("det:ADJ amod:ADJ* @NOUN -> NP", "a/ADJ b/ADJ c/NOUN", "1>3:det 2>3:amod"),
        ("@NOUN amod:ADJ+ -> NP / _ ADJ", "a/NOUN b/ADJ c/ADJ d/ADJ", "2>1:amod 3>1:amod"),
        ("DET @NOUN -> NP / _ !NOUN", "a/DET b/NOUN c/NOUN d/DET e/NOUN", "4>5"),
        ("DET @NOUN -> NP / EDGE _", "a/DET b/NOUN d/DET e/NOUN", "1>2"),
        ("DET @NOUN -> NP / VERB ADV* _", "v/VERB x/ADV a/DET b/NOUN d/DET e/NOUN", "3>4"),
        ("ADJ* @NOUN ADJ* -> NP", "a/NOUN b/ADJ c/NOUN d/ADJ", "2>1 4>3"),
        (
            "sure: (DET|PRON)[Lemma=«a», Number[psor]=Sing] @NOUN -> NP",
            "a/DET/Number[psor]=Sing b/NOUN",
            "1>2",
        ),
        ("!NOUN+ @NOUN -> NP", "a/DET b/ADJ c/NOUN", "1>3 2>3"),
        ('"Don’t" @ANY -> VP', "don't/AUX go/VERB do/AUX it/X", "1>2"),
        ("@VERB[lemma=go|run, form=*ing] ADV -> VP", "going/VERB/_/go a/ADV goes/VERB/_/go b/ADV", "2>1"),
        (
            "ADJ[Case=Gen, Degree!=*] @NOUN -> NP",
            "a/ADJ/Case=Acc,Gen b/NOUN c/ADJ/Case=Gen|Degree=Sup d/NOUN",
            "1>2",
        ),
        (
            "ADJ[agree=Gender|Number]* @NOUN -> NP",
            "a/ADJ/Gender=Masc b/ADJ/Gender=Fem,Neut c/ADJ d/NOUN/Gender=Fem|Number=Sing",
            "2>4 3>4",
        ),
        (
            "Noun = NOUN\n # names too\n  | PROPN\nDET @Noun[Case=Nom]\n -> NP",
            "a/DET b/PROPN/Case=Nom",
            "1>2",
        ),
        ("DET @NOUN -> NP\n@VERB obj:NP[Case=Acc] -> VP", "v/VERB a/DET b/NOUN/Case=Acc", "2>3 3>1:obj"),
        ("\ufeff# note\r\n\r\n nmod:poss:PRON\t@NOUN -> ИГ  # why  ", "my/PRON b/NOUN", "1>2:nmod:poss"),
    ],
)
def test_grammar_rule_produces_expected_arcs(tmp_path, grammar, text, expected):
    assert format_arcs(load_grammar(tmp_path, grammar), text) == expected


def test_grammar_random_rules_match_like_regex(tmp_path):
    """With the head as the last element, the leftmost-longest matches are those of a greedy regex."""
    random = Random(0)
    for _ in range(40):
        elements = [
            (random.sample("adx", random.randint(1, 2)), random.choice(["", "?", "*", "+"])) for _ in range(3)
        ]
        rule = " ".join(
            f"({' | '.join(map(UPOS_BY_LETTER.get, letters))}){quantifier}"
            for letters, quantifier in elements
        )
        pattern = "".join(f"[{''.join(letters)}]{quantifier}" for letters, quantifier in elements) + "n"
        texts = ["".join(random.choices("aadxn", k=random.randint(1, 12))) for _ in range(30)]
        sentences = [
            build_tagged_sentence(" ".join(f"w/{UPOS_BY_LETTER[letter]}" for letter in text))
            for text in texts
        ]
        hint_lists = load_grammar(tmp_path, f"{rule} @NOUN -> NP").find_hints(sentences, None)
        for text, hints in zip(texts, hint_lists, strict=True):
            expected = {
                (index + 1, match.end())
                for match in re.finditer(pattern, text)
                for index in range(match.start(), match.end() - 1)
            }
            assert {(hint.dependent, hint.head) for hint in hints} == expected, (rule, text)


def test_grammar_many_repetitions_terminates_without_backtracking(tmp_path):
    rule_set = load_grammar(tmp_path, "VERB " + "ANY* " * 8 + "@NOUN -> NP")
    assert format_arcs(rule_set, "n/NOUN " * 1000) == ""
