"""The spaCy component, which parses documents that are already tokenized."""

import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest
import spacy
from spacy.tokens import Doc, Span

from treewright import TreewrightWarning
from treewright.integrations.spacy import create_component, load

WORDS = ["The", "dog", "chased", "a", "cat", ".", "We", "left", "New York", "."]


@pytest.fixture(scope="module")
def pipeline():
    return load("fast")


def create_blank_pipeline(lang="en", **config):
    blank_pipeline = spacy.blank(lang)
    blank_pipeline.add_pipe("treewright", config={"model": "fast", **config})
    return blank_pipeline


def test_pipeline_pretokenized_doc_is_parsed_with_its_tokens(pipeline, tmp_path):
    pipeline.to_disk(tmp_path)
    for nlp in (pipeline, spacy.load(tmp_path)):
        docs = [
            nlp(Doc(nlp.vocab, WORDS)),
            *nlp.pipe([Doc(nlp.vocab, WORDS), Doc(nlp.vocab, WORDS).to_bytes()]),
        ]
        for doc in docs:
            assert [token.text for token in doc] == WORDS
            assert [sentence.root.text for sentence in doc.sents] == ["chased", "left"]
            assert doc[1]._.enhanced == [(2, "nsubj")]
            assert doc[1].pos_ == "NOUN"


def test_component_marks_short_sentences_of_foreign_paragraph(pipeline):
    foreign_text = "Na gut . Wir sind gestern mit unserer Schwester sehr lange durch den Wald gelaufen ."
    foreign_words = foreign_text.split()
    words = [*foreign_words, "\n\n", "Dogs", "bark", "."]
    doc = Doc(pipeline.vocab, words, sent_starts=[word in ("Na", "Wir", "Dogs") for word in words])
    with pytest.warns(TreewrightWarning, match=r"\(de: 2\)"):
        doc = pipeline(doc)
    assert {token.pos_ for token in doc[: len(foreign_words)]} == {"X", "PUNCT"}
    assert [token.dep_ for token in doc[-3:]] == ["nsubj", "ROOT", "punct"]


def test_component_keeps_entities_and_sentence_starts():
    blank_pipeline = create_blank_pipeline()
    doc = Doc(blank_pipeline.vocab, WORDS, sent_starts=[index in (0, 3) for index in range(len(WORDS))])
    doc.ents = [Span(doc, 8, 9, "GPE")]
    assert blank_pipeline(doc) is doc
    assert [sentence.start for sentence in doc.sents] == [0, 3]
    assert [entity.text for entity in doc.ents] == ["New York"]


@pytest.mark.parametrize("text", ["", " \n", "\n The dog  chased a cat.\n\nWe left.\n"])
@pytest.mark.parametrize("has_sentencizer", [False, True])
def test_component_whitespace_tokens_join_a_sentence(text, has_sentencizer):
    blank_pipeline = create_blank_pipeline()
    if has_sentencizer:
        blank_pipeline.add_pipe("sentencizer", first=True)
    doc = blank_pipeline(text)
    assert doc.text == text
    assert sum(token.dep_ == "ROOT" for token in doc) == text.count(".")
    assert len(list(doc.noun_chunks)) == (3 if text.strip() else 0)


@pytest.mark.parametrize(
    ("overwrite", "expected"), [(False, ("PROPN", "vocative", 2)), (True, ("NOUN", "obj", 2))]
)
def test_component_given_annotation_is_kept_unless_overwritten(overwrite, expected):
    blank_pipeline = create_blank_pipeline(overwrite=overwrite)
    doc = Doc(blank_pipeline.vocab, WORDS)
    doc[4].pos_, doc[4].dep_, doc[4].head = "PROPN", "vocative", doc[2]
    token = blank_pipeline(doc)[4]
    assert (token.pos_, token.dep_, token.head.i) == expected
    assert doc.has_annotation("DEP", require_complete=True)


def test_component_contraction_is_parsed_as_its_words():
    token = create_blank_pipeline("pt")("Eu gosto muito do mar.")[3]
    assert [word["form"] for word in token._.words] == ["de", "o"]


def test_component_entry_point_resolves_to_factory():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert resolve_name(project["entry-points"]["spacy_factories"]["treewright"]) is create_component
