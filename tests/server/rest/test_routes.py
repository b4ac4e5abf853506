"""The routes of the JSON API."""

import json

import pytest
from support.helpers import parse_sentences
from support.sample_data import IMPLAUSIBLE_TREE

from treewright.render.json_output import OptionalFields, format_document_json
from treewright.server.rest.schemas import BatchResponse, ParseResponse

CONLLU_REQUEST = {"text": IMPLAUSIBLE_TREE, "input": "conllu", "output": "conllu"}


def test_parse_with_hints_and_optional_fields_matches_schema(server):
    hints = [{"sentence": 2, "dependent": 3, "head": 1, "deprel": "appos"}]
    options = dict.fromkeys(["split_lines", "chunks", "phrases", "triples"], True)
    response = server.post(
        "/parse", json={"text": "I don't know.\nThey chased cats.", "hints": hints, **options}
    )
    parsed = ParseResponse.model_validate_json(response.content)
    assert parsed.model_dump(mode="json", exclude_unset=True) == response.json()
    word = parsed.sentences[1].words[2]
    assert word.form == "cats"
    assert word.head == 1
    assert word.deprel == "appos"
    assert word.span == (26, 30)
    assert parsed.sentences[0].chunks
    assert parsed.sentences[0].phrases
    assert parsed.sentences[0].triples


def test_parse_complete_conllu_is_unchanged(server):
    assert server.post("/parse", json=CONLLU_REQUEST).text == IMPLAUSIBLE_TREE


def test_parse_conllu_with_overwrite_is_reparsed(server, reparsed_implausible_tree):
    response = server.post("/parse", json=CONLLU_REQUEST | {"overwrite": True})
    assert parse_sentences(response.text) == [reparsed_implausible_tree]


def test_parse_svg_output_returns_markup(server):
    assert server.post("/parse", json=CONLLU_REQUEST | {"output": "svg"}).text.startswith("<svg")


@pytest.mark.parametrize(
    ("body", "expected_status", "expected_message"),
    [
        ('{"text": "Go", "model": "../models/base"}', 400, "unknown model"),
        ('{"text": "Go", "lang": "en,xx"}', 400, "no language 'xx'"),
        ('{"text": "Go", "triples": true, "output": "svg"}', 400, "triples need json or csv"),
        ('{"text": "Go", "hints": [{"dependent": 1, "head": 9}]}', 400, "head 9"),
        ('{"text": "Go", "hints": [{"sentence": 2, "dependent": 1, "head": 0}]}', 400, "sentence 2"),
        ('{"text": "1\\tGo", "input": "conllu"}', 400, "text:1: expected 10"),
        ('{"text": "\\ud83d"}', 422, "text"),
        ('{"txet": "Go"}', 422, "txet"),
        ('{"text": ', 422, "JSON"),
    ],
)
def test_parse_invalid_request_returns_error_detail(server, body, expected_status, expected_message):
    response = server.post("/parse", content=body, headers={"Content-Type": "application/json"})
    assert response.status_code == expected_status
    assert expected_message in response.json()["detail"]


@pytest.mark.parametrize("is_sure", [True, False])
@pytest.mark.parametrize(
    ("deprel", "expected_status"), [("nonsense", 400), ("obj:a|b", 400), ("obj", 200), ("obl:custom", 200)]
)
def test_parse_hint_label_must_be_a_relation(server, deprel, expected_status, is_sure):
    hint = {"dependent": 3, "head": 2, "deprel": deprel, "sure": is_sure}
    response = server.post("/parse", json={"text": "They chased cats.", "hints": [hint]})
    assert response.status_code == expected_status
    assert expected_status == 200 or repr(deprel) in response.json()["detail"]


def test_parse_conllu_hint_applies_to_its_sentence_only(server):
    unparsed_conllu = "".join(
        f"{index}\t{form}" + "\t_" * 8 + "\n" for index, form in enumerate(["We", "left"], 1)
    )
    hint = {"sentence": 2, "dependent": 1, "head": 2, "deprel": "vocative"}
    response = server.post(
        "/parse", json=CONLLU_REQUEST | {"text": (unparsed_conllu + "\n") * 3, "hints": [hint]}
    )
    deprels = [sentence.deprels[0] for sentence in parse_sentences(response.text)]
    assert deprels == ["nsubj", "vocative", "nsubj"]


def test_parse_batch_document_matches_json_output(server, nlp):
    text = "Ann sells  hats\nEu gosto do mar"
    request = {"texts": [text], "lang": "pt, en", "split_lines": True, "phrases": True, "triples": True}
    (actual,) = server.post("/parse/batch", json=request).json()["documents"]
    document = nlp.with_options(lang="en,pt", split_lines=True)(text)
    expected = json.loads(format_document_json(document, OptionalFields(phrases=True, triples=True)))
    assert {"id": None, **actual} == expected


def test_parse_batch_returns_one_document_per_text(server):
    response = server.post("/parse/batch", json={"texts": ["Go.\n\nStop.", "", None, "Wait."]})
    documents = BatchResponse.model_validate_json(response.content).documents
    texts = [[sentence.text for sentence in document.sentences] for document in documents]
    assert texts == [["Go.", "Stop."], [], [], ["Wait."]]


def test_health_lists_model_languages(server):
    assert "bg" in server.get("/health").json()["models"]["base"]
