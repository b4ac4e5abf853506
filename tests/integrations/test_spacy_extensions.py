"""The token extensions, after the operations that change token indices."""

import subprocess
import sys

import pytest
import spacy
from spacy.pipeline import merge_noun_chunks
from spacy.tokens import Doc, DocBin
from support.helpers import parse_sentences

from treewright import Document
from treewright.integrations.spacy_conversion import convert_to_spacy_doc, iter_noun_chunks

ROWS = [
    [
        "The DET 3 det",
        "old ADJ 3 amod",
        "dog NOUN 4 nsubj",
        "saw VERB 0 root",
        "a DET 6 det",
        "cat NOUN 4 obj",
    ],
    ["Birds NOUN 2 nsubj", "sing VERB 0 root"],
]


@pytest.fixture
def doc():
    conllu = ""
    for rows in ROWS:
        for word_id, (form, upos, head, deprel) in enumerate(map(str.split, rows), 1):
            conllu += f"{word_id}\t{form}\t_\t{upos}\t_\t_\t{head}\t{deprel}\t{head}:{deprel}\t_\n"
        conllu += "\n"
    sentences = parse_sentences(conllu)
    text = "The old dog saw a cat Birds sing"
    for sentence in sentences:
        starts = [f" {text} ".index(f" {form} ") for form in sentence.forms]
        sentence.spans = [
            (start, start + len(form)) for start, form in zip(starts, sentence.forms, strict=True)
        ]
    vocab = spacy.blank("xx").vocab
    vocab.get_noun_chunks = iter_noun_chunks
    return convert_to_spacy_doc(Document(text, sentences), vocab)


def list_arcs(doc):
    return [(token.text, doc[head].text, label) for token in doc for head, label in token._.enhanced]


def test_enhanced_after_merge_points_at_merged_tokens(doc):
    assert list_arcs(merge_noun_chunks(doc)) == [
        ("The old dog", "saw", "nsubj"),
        ("saw", "saw", "root"),
        ("a cat", "saw", "obj"),
        ("Birds", "sing", "nsubj"),
        ("sing", "sing", "root"),
    ]


def test_enhanced_after_split_points_at_same_words(doc):
    expected = [arc for arc in list_arcs(doc) if arc[0] != "old"]
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["o", "ld"], heads=[doc[2], doc[2]])
    assert [arc for arc in list_arcs(doc) if arc[0] != "o"] == expected


@pytest.mark.parametrize(
    ("start", "end", "expected"),
    [
        (6, 8, [("Birds", "sing", "nsubj"), ("sing", "sing", "root")]),
        (1, 3, [("old", "dog", "amod")]),
        (4, 6, [("a", "cat", "det")]),
    ],
)
def test_enhanced_in_slice_omits_external_heads(doc, start, end, expected):
    assert list_arcs(doc[start:end].as_doc(copy_user_data=True)) == expected


def test_enhanced_after_concatenation_stays_in_each_part(doc):
    joined = Doc.from_docs([doc, doc])
    expected = [[(head + len(doc), label) for head, label in token._.enhanced] for token in doc]
    assert [token._.enhanced for token in joined[len(doc) :]] == expected
    assert list_arcs(joined) == list_arcs(doc) * 2


def test_enhanced_after_reordering_slices_has_no_false_arc(doc):
    slices = [sentence.as_doc(copy_user_data=True) for sentence in doc.sents]
    assert set(list_arcs(Doc.from_docs(slices[::-1]))) == set(list_arcs(doc))


def test_enhanced_stored_by_first_release_is_readable(doc):
    old_doc = Doc(doc.vocab, ["Go"], user_data={("._.", "enhanced", 0, None): [(0, "root")]})
    doc_bytes = DocBin(docs=[old_doc], store_user_data=True).to_bytes()
    (restored_doc,) = DocBin().from_bytes(doc_bytes).get_docs(doc.vocab)
    assert list_arcs(restored_doc) == [("Go", "Go", "root")]


def test_import_preserves_extension_of_other_library():
    script = """
from spacy.tokens import Token
Token.set_extension("enhanced", default="other")
from treewright.integrations.spacy import load
(token,) = load("fast")("Go")
print(token._.enhanced, token._.treewright_enhanced)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "other [(0, 'root')]\n"
