"""The spaCy pipeline, and the conversion of documents to `Doc` objects."""

import pickle

import pytest
import spacy
from hypothesis import example, given, settings
from hypothesis import strategies as st
from spacy.matcher import DependencyMatcher
from spacy.tokens import DocBin
from support.helpers import build_sentence, parse_sentences
from support.sample_data import GAPPING_CONLLU

from treewright import Document, InputError
from treewright.integrations.spacy import load
from treewright.integrations.spacy_conversion import convert_to_spacy_doc

TEXT = "\n The old dog, which\nbarked, chased a  cat. It didn't\tstop.\n\n"
WORD_FRAGMENTS = ["do", "Ann's", "cafe\u0301", "à", "comprá-la", "🙂", "Go", "."]
WHITESPACE_FRAGMENTS = [" ", "  ", "\n", "\r\n\r\n", "\u00a0"]


@pytest.fixture(scope="module")
def pipeline():
    return load()


def snapshot_tokens(doc):
    return [
        (token.text, token.lemma_, token.pos_, token.tag_, str(token.morph), token.head.i, token.dep_)
        for token in doc
    ]


def test_pipeline_sentences_and_tokens_match_treewright(pipeline, nlp):
    doc, document = pipeline(TEXT), nlp(TEXT)
    expected_texts = [sentence.word(sentence.heads.index(0) + 1).phrase.text for sentence in document]
    assert [sentence.text.strip() for sentence in doc.sents] == expected_texts
    actual_tokens = [
        (token.idx, token.lemma_, token.pos_, token.tag_, token.head.idx, token.dep_.lower())
        for token in doc
        if not token.is_space
    ]
    expected_tokens = [
        (word.span[0], word.lemma, word.upos, word.xpos, (word.parent or word).span[0], word.deprel)
        for sentence in document
        for word in sentence.words
    ]
    assert actual_tokens == expected_tokens


def test_pipeline_noun_chunks_match_treewright(pipeline, nlp):
    doc = pipeline(TEXT)
    actual = [
        [(chunk.start_char, chunk.end_char) for chunk in sentence.noun_chunks] for sentence in doc.sents
    ]
    expected = [[chunk.span for chunk in sentence.chunks if chunk.label == "NP"] for sentence in nlp(TEXT)]
    assert actual == expected
    assert any(expected)
    assert len(list(doc.noun_chunks)) == sum(map(len, expected))


@settings(max_examples=40)
@given(st.lists(st.sampled_from(WORD_FRAGMENTS + WHITESPACE_FRAGMENTS), max_size=12).map("".join))
@example("")
@example(" \n ")
def test_pipeline_arbitrary_whitespace_preserves_text(pipeline, nlp, text):
    doc = pipeline(text)
    assert doc.text == text
    assert sum(token.dep_ == "ROOT" for token in doc) == len(nlp(text))
    assert all(chunk.text.strip() == chunk.text for chunk in doc.noun_chunks)


def test_pipeline_contraction_is_one_token_with_words_extension(pipeline):
    token = pipeline("Eu gosto muito do mar.")[3]
    assert token.text == "do"
    assert token.pos_ == "ADP"
    assert token.dep_ == "case"
    assert token.head.text == "mar"
    assert [(word["form"], word["deprel"]) for word in token._.words] == [("de", "case"), ("o", "det")]


def test_pipeline_doc_renders_with_displacy(pipeline):
    assert "nsubj" in spacy.displacy.render(pipeline("The dog chased a cat."), style="dep", jupyter=False)


def test_pipeline_doc_supports_dependency_matcher(pipeline):
    doc = pipeline("The dog chased a cat.")
    matcher = DependencyMatcher(pipeline.vocab)
    verb_pattern = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"ORTH": "chased"}}
    object_pattern = {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": "object", "RIGHT_ATTRS": {"DEP": "obj"}}
    matcher.add("verb_object", [[verb_pattern, object_pattern]])
    assert [[doc[index].text for index in indices] for _, indices in matcher(doc)] == [["chased", "cat"]]


def test_pipeline_and_doc_serialization_round_trips(tmp_path):
    (tmp_path / "terms.txt").write_text("old dog\n")
    pipeline = load(lexicon=tmp_path / "terms.txt")
    doc = pipeline(TEXT)
    doc_bytes = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (restored_doc,) = DocBin().from_bytes(doc_bytes).get_docs(pipeline.vocab)
    restored_arcs = [list(map(tuple, token._.enhanced)) for token in restored_doc]
    assert restored_arcs == [token._.enhanced for token in doc]
    assert snapshot_tokens(restored_doc) == snapshot_tokens(doc)
    pipeline.to_disk(tmp_path)
    for restored_pipeline in (spacy.load(tmp_path), pickle.loads(pickle.dumps(pipeline))):
        assert snapshot_tokens(restored_pipeline(TEXT)) == snapshot_tokens(doc)


def test_pipe_runs_added_components():
    pipeline = load(lang="en")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "PET", "pattern": [{"LEMMA": "dog"}]}])
    pairs = [("The dogs bark.", 1), ("", 2), (pipeline.make_doc("A dog."), 3)]
    actual = [
        (doc.text, [entity.text for entity in doc.ents], context)
        for doc, context in pipeline.pipe(pairs, as_tuples=True)
    ]
    assert actual == [("The dogs bark.", ["dogs"], 1), ("", [], 2), ("A dog.", ["dog"], 3)]
    (doc,) = pipeline.pipe([TEXT])
    assert snapshot_tokens(doc) == snapshot_tokens(pipeline(TEXT))
    assert doc[1].is_stop


def test_pipe_dropped_document_keeps_contexts_aligned():
    @spacy.Language.component("reject_cats")
    def reject_cats(doc):
        assert "Cats" not in doc.text
        return doc

    pipeline = load(lang="en")
    pipeline.add_pipe("reject_cats")
    pipeline.set_error_handler(spacy.util.ignore_error)
    pairs = [("Cats purr.", 1), ("Dogs bark.", 2), (pipeline.make_doc("Go.").to_bytes(), 3)]
    actual = [(doc.text, context) for doc, context in pipeline.pipe(pairs, as_tuples=True)]
    assert actual == [("Dogs bark.", 2), ("Go.", 3)]


def test_load_task_without_trees_raises():
    with pytest.raises(InputError, match="requires a tree"):
        load(task="chunk")


def test_convert_to_spacy_doc_enhanced_arcs_resolve_empty_nodes(pipeline):
    (sentence,) = parse_sentences(GAPPING_CONLLU)
    text = "  Ann didn't order tea,\nBo coffee."
    sentence.spans = [(text.index(form), text.index(form) + len(form)) for form in sentence.forms]
    doc = convert_to_spacy_doc(Document(text, [sentence]), pipeline.vocab)
    arcs_by_form = {
        token.text: [(doc[head].text, label) for head, label in token._.enhanced] for token in doc
    }
    assert arcs_by_form["tea"] == [("order", "obj"), ("order", "obl:own")]
    assert arcs_by_form["Bo"] == [("order", "nsubj")]
    assert [chunk.text for chunk in doc.noun_chunks] == ["Ann", "tea", "Bo", "coffee"]


def test_convert_to_spacy_doc_non_ud_tag_becomes_fine_grained_tag(pipeline):
    sentence = build_sentence("1 Go go V _ _ 0 root")
    sentence.spans = [(0, 2)]
    (token,) = convert_to_spacy_doc(Document("Go", [sentence]), pipeline.vocab)
    assert token.pos_ == ""
    assert token.tag_ == "V"
