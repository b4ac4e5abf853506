"""Tests of terms with labels: their syntax, their matching, and their output in every interface."""

import json
from pathlib import Path

import pytest
from support.helpers import build_tagged_sentence, invoke_cli, parse_sentences
from support.server_process import start_server

import treewright
from treewright import InputError
from treewright.document.extraction.terms import merge_term_chunks
from treewright.rules.lexicon_syntax import LabelledTerm, LexiconEntry, parse_lexicon_line
from treewright.rules.rule_set import RuleSet

LEXICON = "Bank of England\tORG\nEngland\tGPE\ninterest rate\n"
TEXT = "The Bank of England raised interest rates."
EXPECTED_TERMS = [
    ("ORG", "Bank of England", (4, 19)),
    ("GPE", "England", (12, 19)),
    (None, "interest rates", (27, 41)),
]


@pytest.fixture(scope="module")
def lexicon_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("lexicon") / "terms.tsv"
    path.write_text(LEXICON)
    return path


@pytest.fixture(scope="module")
def term_pipeline(lexicon_path):
    return treewright.load("fast", lang="en", lexicon=lexicon_path)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("Bank of England\tORG", LabelledTerm("Bank of England", "ORG")),
        ("1.\tC# \t\t Programming language\t# comment", LabelledTerm("C#", "Programming language")),
        ('"age > 65"\t"CRITERION" # comment', LabelledTerm("age > 65", "CRITERION")),
        ('"The ""Best"" Inc"\tORG', LabelledTerm('The "Best" Inc', "ORG")),
        ("salt,pepper\tСПЕЦИИ", LabelledTerm("salt,pepper", "СПЕЦИИ")),
        # These lines were valid before there were labels.
        ("1.\tNew York", "New York"),
        ("•\tNew York\t# a city", "New York"),
        ('"New\tYork"', "New\tYork"),
        ("# term\tlabel", ""),
    ],
)
def test_parse_lexicon_line_tab_separates_a_label(line, expected):
    assert parse_lexicon_line(line, "a:1") == expected


def test_parse_lexicon_line_tab_in_an_entry_separates_words():
    entry = parse_lexicon_line("the>2:det\tbucket", "a:1")
    assert isinstance(entry, LexiconEntry)
    assert entry.trie_keys == ("the", "bucket")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("New York\tGPE\tQ60", "several columns"),
        ("Label\tTerm", "swap the columns"),
        ("Oslo\tGPE\0", "control character"),
    ],
)
def test_load_lexicon_invalid_columns_raise(load_lexicon, line, message):
    with pytest.raises(InputError, match=f"words.txt:1: .*{message}"):
        load_lexicon(line)


@pytest.mark.parametrize(
    ("lexicon", "text", "expected_labels"),
    [
        ("US\tGPE", "us/X US/X Us/X", {(2, 2): "GPE"}),
        (
            "apple\tFOOD\nApple\tORG",
            "apple/X Apple/X APPLE/X",
            {(1, 1): "FOOD", (2, 2): "ORG", (3, 3): "ORG"},
        ),
        ("Москва\tGPE", "в/X Москве/X/_/Москва", {(2, 2): "GPE"}),
        ("New York\nNew York\tGPE\nnew york\tORG", "new/X york/X", {(1, 2): "GPE"}),
        ("COVID-19\tDISEASE", "COVID-19/X COVID/X -/X 19/X", {(1, 1): "DISEASE", (2, 4): "DISEASE"}),
        ("Exported names\nTerm\tLabel\nname\ttype", "Term/X name/X", {(2, 2): "type"}),
    ],
)
def test_find_spans_labelled_terms_return_their_labels(load_lexicon, lexicon, text, expected_labels):
    entry_by_span = load_lexicon(lexicon).terms.find_spans(build_tagged_sentence(text))
    assert {span: entry.label for span, entry in entry_by_span.items()} == expected_labels


def test_find_terms_first_file_with_a_label_takes_precedence(tmp_path):
    for name, line in {"a": "New York", "b": "New York\tGPE", "c": "New York\tORG"}.items():
        (tmp_path / name).write_text(line)
    rule_set = RuleSet(lexicons=[tmp_path / name for name in "abc"])
    assert rule_set.find_terms(build_tagged_sentence("New/X York/X")) == {(1, 2): ("b:1", "GPE")}


@pytest.mark.parametrize(
    ("chunks", "term_spans", "heads", "expected_chunks"),
    [
        ([("NP", 1, 2), ("PP", 3, 3), ("NP", 4, 4)], [(2, 4)], [2, 0, 4, 2], [("NP", 1, 4)]),
        ([("NP", 1, 1), ("VP", 2, 2), ("NP", 3, 3)], [(1, 2)], [2, 0, 2], [("VP", 1, 2), ("NP", 3, 3)]),
        ([("VP", 1, 1), ("NP", 2, 3)], [(1, 3)], [None] * 3, [("VP", 1, 3)]),
        ([("NP", 1, 1), ("NP", 2, 3), ("NP", 4, 4)], [(1, 2), (3, 5)], [None] * 5, [("NP", 1, 5)]),
        ([("NP", 1, 1)], [(2, 3)], [None] * 3, [("NP", 1, 1)]),
    ],
)
def test_merge_term_chunks_overlapping_chunks_become_one(chunks, term_spans, heads, expected_chunks):
    assert merge_term_chunks(chunks, term_spans, heads) == expected_chunks


def test_sentence_terms_have_label_text_and_span(term_pipeline):
    (sentence,) = term_pipeline(TEXT)
    assert [(term.label, term.text, term.span) for term in sentence.terms] == EXPECTED_TERMS
    assert sentence.terms[0].rule == "terms.tsv:1"
    assert sentence.chunks[0].text == "The Bank of England"
    assert "TermTag" not in sentence.to_conllu()


def test_sentence_terms_in_markup_have_source_spans(term_pipeline):
    (sentence,) = term_pipeline("<p>The Bank <i>of</i>&#32;England agreed.", input="html")
    assert (sentence.terms[0].text, sentence.terms[0].span) == ("Bank of England", (7, 33))


def test_complete_given_tree_gets_terms_and_loses_stale_tags(term_pipeline):
    (sentence,) = parse_sentences(
        "1\tEngland\tEngland\tPROPN\t_\t_\t2\tnsubj\t_\t_\n2\twon\twin\tVERB\t_\t_\t0\troot\t_\tTermTag=B-OLD|A=b\n\n"
    )
    term_pipeline.with_options(terms=True).complete(sentence)
    assert sentence.misc == ["TermTag=B-GPE", "A=b"]


@pytest.mark.parametrize("command", [("parse", "--chunks"), ("chunk",)])
def test_command_writes_terms_to_json_and_misc(command, lexicon_path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(TEXT + "\n")
    invoke_cli(*command, "a.txt", "--lang", "en", "--lexicon", lexicon_path, "--terms", "-o", "a.json")
    (sentence,) = json.loads(Path("a.json").read_text())["sentences"]
    assert [
        (term["label"], term["text"], tuple(term["span"])) for term in sentence["terms"]
    ] == EXPECTED_TERMS
    assert sentence["chunks"][0]["text"] == "The Bank of England"
    tags = [word["misc"].partition("TermTag=")[2] for word in sentence["words"]]
    assert tags == ["", "B-ORG", "I-ORG", "I-ORG,B-GPE", "", "B", "I", ""]


def test_with_options_terms_without_lexicon_raises(nlp):
    with pytest.raises(InputError, match="set lexicon"):
        nlp.with_options(terms=True)


def test_fingerprint_has_the_terms_key_only_if_set(term_pipeline):
    assert "terms" not in term_pipeline.fingerprint()
    assert term_pipeline.with_options(terms=True).fingerprint()["terms"] is True


def test_parse_route_returns_terms(lexicon_path):
    with start_server("--model", "fast", "--lang", "en", "--lexicon", lexicon_path) as client:
        (sentence,) = client.post("/parse", json={"text": TEXT, "terms": True}).json()["sentences"]
    assert [
        (term["label"], term["text"], tuple(term["span"])) for term in sentence["terms"]
    ] == EXPECTED_TERMS
    assert sentence["words"][1]["misc"] == "TermTag=B-ORG"


@pytest.mark.parametrize("is_tokenized", [False, True])
def test_spacy_doc_has_terms_in_spans(lexicon_path, is_tokenized):
    from spacy.tokens import Doc

    from treewright.integrations.spacy import load

    nlp = load("fast", lang="en", lexicon=lexicon_path)
    doc = nlp(Doc(nlp.vocab, words=TEXT.replace(".", " .").split()) if is_tokenized else TEXT)
    spans = doc.spans["terms"]
    assert [
        (span.label_ or None, span.text, (span.start_char, span.end_char)) for span in spans
    ] == EXPECTED_TERMS
    assert next(doc.noun_chunks).text == "The Bank of England"
    assert list(nlp("Dogs bark.").spans["terms"]) == []
