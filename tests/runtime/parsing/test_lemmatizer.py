"""Lemma selection with fixed tables, the bundled lists, and a network with fixed scores."""

from itertools import product

import numpy as np
import pytest

from treewright.model_format.manifest import LemmaRule, LemmaTables
from treewright.runtime.parsing.lemmatizer import Lemmatizer

RUSSIAN_VERBS = {stem + "ает": stem + "ать" for stem in map("".join, product("бвгджзклм", repeat=3))}


def predict_lemma(form, lang, score_by_edit, correct_upos=None, upos="VERB", casing_index=0, **table_by_lang):
    """`score_by_edit` is keyed by "old suffix>new suffix", optionally after "old prefix>new prefix>"."""
    rules = [LemmaRule(*["", "", *edit.split(">")][-4:]) for edit in score_by_edit]
    tables = LemmaTables(rules=rules, rules_of_upos={upos: list(range(len(rules)))})
    for table_lang, table in table_by_lang.items():
        tables.set_language(table_lang, {upos: table}, {})
    scores = np.array([list(score_by_edit.values())], np.float32)
    lemmatizer = Lemmatizer(tables, [upos, "NOUN"], lambda inputs: [scores])
    return lemmatizer.predict_lemmas(
        [form], lang, np.zeros(1, int), np.zeros((1, 1)), 9 * np.eye(4)[[casing_index]], correct_upos
    )[0]


@pytest.mark.parametrize(
    ("form", "upos", "lowercase_lemma", "expected_lemma"),
    [
        ("ЗП", "NOUN", "зарплата", "зарплата"),
        ("MICE", "NOUN", "mouse", "mouse"),
        ("МОСКВЫ", "PROPN", "москва", "Москва"),
        ("ВУЗОВ", "NOUN", "вуз", "ВУЗ"),
        ("ME", "PRON", "i", "I"),
        ("iPhones", "PROPN", "iphone", "iPhone"),
    ],
)
def test_predict_lemmas_copies_capitals_only_to_letters_of_form(form, upos, lowercase_lemma, expected_lemma):
    table = {form.lower(): lowercase_lemma}
    assert predict_lemma(form, "xx", {">": 0}, upos=upos, casing_index=1, xx=table) == expected_lemma


def test_predict_lemmas_does_not_inflect_unknown_acronym():
    assert predict_lemma("ЗУПА", "xx", {"а>": 9, ">": 0}, upos="PROPN", casing_index=1) == "ЗУПА"
    assert predict_lemma("Зупа", "xx", {"а>": 9, ">": 0}, upos="PROPN", casing_index=1) == "Зуп"
    assert predict_lemma("ЗУПА", "xx", {"а>": 9, ">": 0}, upos="NOUN", casing_index=1) == "ЗУПА"
    assert predict_lemma("tvOS", "xx", {"s>": 9, ">": 0}, upos="PROPN", casing_index=1) == "tvOS"


def test_predict_lemmas_inflects_uppercase_noun_with_lowercase_lemma():
    assert predict_lemma("КОЗИ", "xx", {"и>а": 9, ">": 0}, upos="NOUN", xx={"рози": "роза"}) == "коза"


@pytest.mark.parametrize(("casing_index", "expected_lemma"), [(1, "НАТО"), (2, "Ната")])
def test_predict_lemmas_casing_decides_between_acronym_and_listed_name(casing_index, expected_lemma):
    assert predict_lemma("НАТО", "uk", {">": 0}, upos="PROPN", casing_index=casing_index) == expected_lemma


@pytest.mark.parametrize("score_by_edit", [{"йте>м-(се)": 9}, {"йте>м": 9}])
def test_predict_lemmas_uses_marker_of_known_lemma(score_by_edit):
    table = {f"{stem}ваш": f"{stem}вам-се" for stem in ("надя", "появя", "шегу", "сбогу", "стара")}
    assert predict_lemma("шегувайте", "bg", score_by_edit, bg=table) == "шегувам-се"


def test_predict_lemmas_rare_hyphenated_lemma_is_no_marker():
    assert predict_lemma("санкта", "xx", {"а>": 9}, xx={"спб": "санкт-петербург"}) == "санкт"


def test_predict_lemmas_looks_up_form_without_removed_prefix():
    assert predict_lemma("по-тесни", "bg", {"по->>>": 9}, upos="ADJ", bg={"тесни": "тесен"}) == "тесен"


def test_predict_lemmas_without_list_prefers_ending_of_known_lemmas():
    table = {stem + "оши": stem + "оша" for stem in map("".join, product("бвгджзклм", repeat=3))}
    assert predict_lemma("пуши", "bg", {"и>я": 3, "и>а": 0}, upos="ADJ", bg=table) == "пуша"
    assert predict_lemma("пуши", "bg", {"и>я": 3, "и>а": 0}, upos="ADJ", bg={"роши": "роша"}) == "пушя"


@pytest.mark.parametrize(
    ("form", "upos", "expected_lemma"),
    [
        ("looooved", "VERB", "love"),
        ("coooool", "ADJ", "cool"),
        ("sssmallll", "ADJ", "small"),
        ("xiii", "NOUN", "xiii"),
        ("ooo", "X", "ooo"),
    ],
)
def test_predict_lemmas_elongated_word_gets_lemma_of_known_word(form, upos, expected_lemma):
    assert predict_lemma(form, "en", {">": 0}, upos=upos, en={}) == expected_lemma


def test_predict_lemmas_does_not_truncate_pronoun_to_unknown_stem():
    assert predict_lemma("нему", "ru", {"му>": 9, "нему>он": 0}, upos="PRON", ru={"ему": "он"}) == "он"


def test_predict_lemmas_prefers_listed_noun_to_unlisted_verb():
    assert predict_lemma("newlywed", "en", {"ed>": 9, ">": 0}, en={}) == "newlywed"
    assert predict_lemma("unfriended", "en", {"ed>": 9, ">": 0}, en={}) == "unfriend"


def test_predict_lemmas_inflected_homograph_gets_irregular_lemma():
    assert predict_lemma("slew", "en", {"ed>": 9, ">": 0}, en={}) == "slay"
    assert predict_lemma("slew", "en", {"ed>": 0, ">": 9}, en={}) == "slew"


def test_predict_lemmas_skips_rule_of_other_language():
    tables = {"ru": {"любим": "любить"}, "be": {"робім": "рабіць"}}
    assert predict_lemma("шмуглим", "ru", {"м>ць": 9, "м>ть": 0}, **tables) == "шмуглить"


def test_predict_lemmas_prefers_listed_lemma_to_known_lemma_of_other_form():
    assert predict_lemma("moped", "en", {"ed>": 5, "d>": 0}, en={"mopped": "mop"}) == "mope"


def test_predict_lemmas_finds_irregular_form_without_rule():
    assert predict_lemma("forsook", "en", {">": 5}, en={"ran": "run"}) == "forsake"


def test_predict_lemmas_chooses_among_listed_lemmas_by_rule_score():
    assert predict_lemma("лечу", "ru", {"у>ить": 1, "чу>теть": 2}, ru={}) == "лететь"
    assert predict_lemma("лечу", "ru", {"у>ить": 2, "чу>теть": 1}, ru={}) == "лечить"


def test_predict_lemmas_lookup_table_overrides_list():
    table = {"forsook": "forsook", "ran": "run", "ate": "eat", "sang": "sing"}
    assert predict_lemma("forsook", "en", {">": 5}, en=table) == "forsook"


def test_predict_lemmas_ignores_list_of_model_with_other_convention():
    table = {"making": "mak", "taking": "tak", "hoping": "hop"}
    assert predict_lemma("baking", "en", {"ing>": 5}, en=table) == "bak"


def test_predict_lemmas_unlisted_verb_gets_citation_ending():
    assert predict_lemma("шмуглает", "ru", {">": 9, "ет>ть": 0}, ru=RUSSIAN_VERBS) == "шмуглать"


def test_predict_lemmas_listed_noun_with_verb_tag_is_retagged():
    def correct_upos(index, tags):
        return ["VERB", "NOUN"].index(*tags)

    assert predict_lemma("оттепели", "ru", {"ли>ть": 9}, correct_upos, ru=RUSSIAN_VERBS) == "оттепель"


def test_predict_lemmas_uses_spelling_of_treebank():
    assert predict_lemma("жмёт", "ru", {">": 0}, ru={"жмет": "жать"}) == "жать"


def test_predict_lemmas_keeps_case_of_url():
    assert predict_lemma("https://example.org/aB", "en", {">": 0}, en={}) == "https://example.org/aB"
