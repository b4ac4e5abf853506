"""Tests of grammars and lexicons with the bundled model."""

import pickle

import pytest
from support.helpers import assert_valid_tree, build_sentence

import treewright
from treewright import Hint

IMPLAUSIBLE_RULE = "@DET dep:NOUN -> DP"
TEXT = "She kicked the bucket."


@pytest.fixture
def load_with_rules(tmp_path):
    """Return a variant of `load` whose `grammar` and `lexicon` are file contents instead of paths."""

    def load_with_rules(**options):
        for name in {"grammar", "lexicon"} & options.keys():
            (tmp_path / f"{name}.txt").write_text(options[name], encoding="utf-8")
            options[name] = tmp_path / f"{name}.txt"
        return treewright.load(**options)

    return load_with_rules


def test_sure_rule_implausible_arc_is_enforced(load_with_rules):
    (sentence,) = load_with_rules(grammar=f"sure {IMPLAUSIBLE_RULE}")(TEXT)
    assert sentence.heads[3] == 3
    assert sentence.deprels[3] == "dep"
    assert sentence.hints[0].rule == "grammar.txt:1"


def test_soft_rule_implausible_arc_is_overruled(nlp, load_with_rules):
    (sentence,) = load_with_rules(grammar=IMPLAUSIBLE_RULE)(TEXT)
    assert sentence.heads[3] == 2
    assert sentence.hints == [Hint(4, 3, "dep", sure=False)]
    assert sentence.confidences != nlp(TEXT).sentences[0].confidences


def test_soft_rule_corrected_mode_is_enforced(load_with_rules):
    (sentence,) = load_with_rules(grammar=IMPLAUSIBLE_RULE, hint_mode="corrected")(TEXT)
    assert sentence.heads[3] == 3


def test_hint_precedence_is_user_then_lexicon_then_grammar(load_with_rules):
    nlp = load_with_rules(grammar=f"sure {IMPLAUSIBLE_RULE}", lexicon="sure: she ... kicked ... bucket>1")
    unpickled_nlp = pickle.loads(pickle.dumps(nlp))
    (sentence,) = unpickled_nlp(TEXT)
    assert sentence.heads[3] == 1
    assert unpickled_nlp.complete(sentence, [Hint(4, head=2)]).heads[3] == 2


@pytest.mark.parametrize("term", ["dog bites", "bites the old", "the dog bites the"])
def test_term_forms_one_subtree_unless_user_hints_conflict(load_with_rules, term):
    nlp = load_with_rules(lexicon=term)
    (sentence,) = nlp("Today the dog bites the old man .", input="tokens")
    start_index = next(
        index for index in range(len(sentence)) if " ".join(sentence.forms[index:]).startswith(term)
    )
    word_ids = range(start_index + 1, start_index + 1 + len(term.split()))
    assert sum(sentence.heads[word_id - 1] not in word_ids for word_id in word_ids) == 1
    nlp.complete(sentence, [Hint(word_id, head=1) for word_id in word_ids])
    assert_valid_tree(sentence)
    assert {sentence.heads[word_id - 1] for word_id in word_ids} == {1}


def test_hints_task_given_tags_outputs_only_rule_arcs(load_with_rules):
    nlp = load_with_rules(task="hints", grammar="det:DET @VERB -> VP", lexicon="big hat")
    rows = (
        "# status = done",
        "1 big big DET _ _ 2 amod 2:amod Pinned=Head",
        "2 hat hat VERB _ _ 0 root 0:root",
    )
    (actual,) = nlp.complete_all([build_sentence(*rows)])
    assert actual == build_sentence(
        "1 big big DET _ _ 2 det _ Rule=grammar.txt:1|Term=1-2", "2 hat hat VERB _ _ _ _ _ Term=1-2"
    )
