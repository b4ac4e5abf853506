"""The biases of sentence ends and the repair of dotted numbers, with fixed tables and scores."""

import re

import numpy as np
import pytest

from treewright.model_format.manifest import LemmaRule, LemmaTables, hash_form
from treewright.runtime.features.pretokenizer import pretokenize
from treewright.runtime.segmentation.boundary_priors import SentenceEndPrior, iter_partly_split_numbers
from treewright.runtime.segmentation.lexical_evidence import LexicalEvidence


def build_tables(noun_count=10_000):
    tables = LemmaTables(rules=[LemmaRule("", "", "им", "они")], rules_of_upos={"PRON": [0]})
    english_hashes = {
        "NOUN": [hash_form("cat"), hash_form("fig"), hash_form("plan"), *range(noun_count)],
        "PRON": [hash_form("he")],
        "PROPN": [hash_form("lisbon"), hash_form("gen")],
        "DET": [hash_form("the")],
    }
    tables.set_language("en", {"NOUN": {"fig.": "figure"}, "PRON": {"them": "they"}}, english_hashes)
    russian_lemmas = {
        "PRON": {"их": "они"},
        "NOUN": {"им.": "имя", "парка": "парк"},
        "VERB": {"верим": "верить"},
    }
    tables.set_language("ru", russian_lemmas, {})
    return tables


def is_sentence_end(text, score, *, lang=None, noun_count=10_000, is_within_line=True, tables=None):
    """Return whether a sentence ends at the first "|" of `text`, or else at its first period or comma.

    That boundary has `score`, a "#" marks a certain end, and all other boundaries are no ends.
    """
    marked_text = text if "|" in text else re.sub(r"(?<=[.,])", "|", text, count=1)
    pretokens = pretokenize(re.sub("[|#]", "", marked_text))
    scores, indices = np.full(len(pretokens.ends), -9.0), []
    for mark_count, match in enumerate(re.finditer("[|#]", marked_text)):
        indices.append(pretokens.ends.searchsorted(match.start() - mark_count))
        scores[indices[-1]] = score if match[0] == "|" else 9
    within_line = np.full(len(scores), is_within_line)
    within_line[-1] = False
    evidence = LexicalEvidence(tables or build_tables(noun_count))
    SentenceEndPrior(evidence).adjust_scores(scores, pretokens, within_line, lang)
    return scores[indices[0]] > 0


@pytest.mark.parametrize(
    ("text", "score", "expected"),
    [
        ("near blvd. Haussmann", 1, False),
        ("see fig. 4", 1, False),
        ("Acme Mfg. Co. won", 3.5, False),
        ("with Zed. Yes.", 1, True),
        ("with Zed. Abc.com", 1, True),
        ("Thanks, Ann", 1, False),
        ("near blvd. Haussmann", 3.5, True),
        ("near blvd. They", 1, True),
        ("the cat. Tom", 1, True),
        ("with Zed. Tom", 1, True),
        ("at Corvo Ltd. They", -2, True),
        ("to Lisbon. Tom", -2, True),
        ("у парка С. Они", -2, True),
        ("at Corvo Ltd. They", -5, False),
        ("with Gen. Okafor", -2, False),
        ("Lions vs. The Bears", -2, False),
        ("8. They", -2, False),
        ("a paper by J. He", -2, False),
        ("J. He", -2, False),
        ("our plan B. He", -2, True),
        ("from A to B. The", -2, True),
        ("in the U.S.| He", -2, True),
        ("мы верим им. Олег", -2, True),
        ("мы верим им. Олег", 1, True),
        ("у парка им. Горького", 1, False),
        ("у парка им. Горького", -2, False),
        ("Thanks, Ann.# Bye", 1, False),
        ("Thanks, Ann# Here it is", 1, True),
        ("Кто там?..| — шепнул дед", 3, False),
        ("«Стой!»| -- крикнул он", 3, False),
        ("Кто там?| — Это я", 3, True),
        ("Кто там?| —", 3, True),
        ("well...| maybe", 3, False),
        ("well…| maybe", 3, False),
        ("well...| Maybe", 3, True),
        ("well. maybe", 3, True),
        ("with Bertolt| Brecht", 0.5, False),
        ("Local news| The bridge", 0.5, True),
        ("Local news| Brecht", 2, True),
        ("great 😍| Plan ahead", -1, True),
        ("my cat 🐱| Biscuit", -1, False),
        ("great| 😍 Plan ahead", 2, False),
        ("great.| 😍 Plan ahead", 2, True),
        ("photo ©| Plan Ltd", -1, False),
        ("Corvo®| Server runs", 2, False),
        ("by Corvo®| The end", 2, True),
        ('"Look out!"| Ben yelled from the roof', 3, False),
        ("“Is it late?”| Mrs. Hale asks", 3, False),
        ('"Is it late?"| Ben closed the door', 3, True),
        ('"Is it late?"| He said nothing', 3, True),
        ('Ann asked, "Is it late?"| Ben said no', 3, True),
        ("great 😍| @ann thanks", -1, True),
        ("love 😍| Lisbon", -1, False),
        ("great 😍| see you", -1, False),
    ],
)
def test_adjust_scores_changes_only_uncertain_ends_with_lexical_evidence(text, score, expected):
    assert is_sentence_end(text, score) == expected


def test_adjust_scores_keeps_end_at_line_break():
    assert is_sentence_end("Thanks,\nAnn", 1, is_within_line=False)


def test_adjust_scores_ignores_words_of_other_line():
    pretokens = pretokenize("мы верим им. Олег")
    scores, is_within_line = np.full(5, -2.0), np.array([True, False, True, True, False])
    SentenceEndPrior(LexicalEvidence(build_tables())).adjust_scores(scores, pretokens, is_within_line, None)
    assert scores[3] == -2


def test_adjust_scores_does_not_decode_whole_table(monkeypatch):
    tables = build_tables()
    monkeypatch.delattr(LemmaTables, "get_known_lemmas")
    assert not is_sentence_end("near blvd. Haussmann", 1, tables=tables)


def test_adjust_scores_small_table_is_no_evidence_of_abbreviation():
    assert is_sentence_end("near blvd. Haussmann", 1, noun_count=100)


def test_adjust_scores_uses_only_table_of_given_language():
    assert not is_sentence_end("at Corvo Ltd. They", -2, lang="ru")


@pytest.mark.parametrize(
    ("tokens", "expected"),
    [("on 21.04 . 2018 .", [slice(1, 5)]), ("on 21 . 04 . 2018 .", []), ("on 21 .", [])],
)
def test_iter_partly_split_numbers_skips_completely_split_number(tokens, expected):
    first_token, *other_tokens = tokens.split()
    pretokens = pretokenize(f"{first_token} {''.join(other_tokens)}")
    is_token_end = pretokenize(tokens).has_space_after
    assert list(iter_partly_split_numbers(pretokens, is_token_end, pretokens.has_space_after)) == expected
