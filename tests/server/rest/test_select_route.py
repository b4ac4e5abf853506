from support.helpers import build_conllu, parse_sentences
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE

import treewright


def test_select_route_equals_python_result(server, nlp):
    conllu = (GAPPING_CONLLU + IMPLAUSIBLE_TREE) * 2
    records = server.post("/select", json={"text": conllu, "count": 3}).json()["selections"]
    expected = treewright.select(parse_sentences(conllu), 3, model=nlp)
    assert [(record["index"], record["score"]) for record in records] == [
        (selection.index, selection.score) for selection in expected
    ]


def test_select_route_foreign_text_has_warning(server):
    text = "Der alte Hund jagte gestern die beiden Katzen durch den großen Garten des Nachbarn"
    conllu = build_conllu(*(f"{word_id} {form}" for word_id, form in enumerate(text.split(), 1)))
    assert "foreign" in server.post("/select", json={"text": conllu}).json()["warning"]


def test_select_route_plain_text_returns_400(server):
    response = server.post("/select", json={"text": "Dogs bark."})
    assert response.status_code == 400
    assert "text:1" in response.json()["detail"]
