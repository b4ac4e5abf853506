"""Chunks from trees and from IOB tags."""

import pytest
from support.helpers import build_sentence, build_tree

from treewright.document.extraction.chunk_tags import decode_iob_tags, encode_iob_tags
from treewright.render.brackets import format_brackets


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "O/DET/2/det cachorro/NOUN/4/nsubj cansado/ADJ/2/amod dormiu/VERB/0/root em/ADP/7/case "
            "a/DET/7/det sombra/NOUN/4/obl fresca/ADJ/7/amod",
            "[NP O cachorro cansado] [VP dormiu] [PP em] [NP a sombra fresca]",
        ),
        (
            "Ann/PROPN/8/nmod:poss 's/PART/1/case two/NUM/8/nummod very/ADV/5/advmod old/ADJ/8/amod "
            ",/PUNCT/7/punct grey/ADJ/8/amod cats/NOUN/0/root ,/PUNCT/8/punct",
            "[NP Ann 's two very old , grey cats] ,",
        ),
        (
            "He/PRON/5/nsubj also/ADV/5/advmod has/AUX/5/aux not/PART/5/advmod gone/VERB/0/root "
            "far/ADV/5/advmod",
            "[NP He] [ADVP also] [VP has not gone] [ADVP far]",
        ),
        ("Is/AUX/4/cop it/PRON/4/nsubj too/ADV/4/advmod late/ADJ/0/root", "[VP Is] [NP it] [ADJP too late]"),
        ("o/DET/2/det cão/NOUN/0/root cansado/VERB/2/acl", "[NP o cão cansado]"),
        ("cão/NOUN/0/root visto/VERB/1/acl ontem/ADV/2/advmod", "[NP cão] [VP visto] [ADVP ontem]"),
        ("cats/NOUN/0/root and/CCONJ/3/cc dogs/NOUN/1/conj", "[NP cats] and [NP dogs]"),
        ("Rio/PROPN/0/root de/ADP/3/case Janeiro/PROPN/1/flat:name", "[NP Rio] [PP de] [NP Janeiro]"),
        ("because/ADP/3/case of/ADP/1/fixed it/PRON/0/root", "[PP because of] [NP it]"),
        ("os/DET/3/det «/PUNCT/3/punct donos/NOUN/0/root »/PUNCT/3/punct", "[NP os « donos »]"),
    ],
)
def test_extract_chunks_tree_yields_minimal_chunks(text, expected):
    assert format_brackets(build_tree(text)) == expected + "\n"


def test_chunk_split_contraction_has_text_and_head():
    sentence = build_sentence(
        "1-2 do",
        "1 de _ ADP _ _ 3 case",
        "2 o _ DET _ _ 3 det",
        "3 mar _ NOUN _ _ 0 root _ SpaceAfter=No",
        "4 - _ PUNCT _ _ 5 punct _ SpaceAfter=No",
        "5 alto _ ADJ _ _ 3 amod",
    )
    assert [(chunk.text, chunk.head.form) for chunk in sentence.chunks] == [
        ("de", "de"),
        ("o mar-alto", "mar"),
    ]


def test_chunks_given_tags_override_tree():
    sentence = build_sentence("1 a _ DET _ _ 2 det _ Chunk=O", "2 b _ NOUN _ _ 0 root _ X=1|Chunk=B-Term")
    assert [(chunk.label, chunk.first, chunk.last) for chunk in sentence.chunks] == [("Term", 2, 2)]


def test_iob_tags_decode_and_encode_consistently():
    spans = list(decode_iob_tags(["I-NP", "I-NP", "B-NP", "I-VP", None, "O", "B-PP"]))
    assert spans == [("NP", 1, 2), ("NP", 3, 3), ("VP", 4, 4), ("PP", 7, 7)]
    assert encode_iob_tags(spans, 7) == ["B-NP", "I-NP", "B-NP", "B-VP", "O", "O", "B-PP"]
