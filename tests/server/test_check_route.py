from support.helpers import build_conllu

CONLLU = build_conllu(
    "# sent_id = s1", "1 The the DET _ _ 3 det", "2 dogs dog NOUN _ _ 3 nsubjj", "3 bark bark VERB _ _ 0 root"
)


def test_check_route_lists_definite_error_before_model_finding(server):
    first, second = server.post("/check", json={"text": CONLLU, "limit": 2}).json()["findings"]
    assert (first["sent_id"], first["location"], first["score"]) == ("s1", "text:3", 1)
    assert (second["word"], second["suggestion"]) == (1, {"head": 2})


def test_check_route_without_model_has_no_model_finding(server):
    content = server.post("/check", json={"text": CONLLU, "use_model": False}).json()
    assert content["model"] is None
    assert [finding["category"] for finding in content["findings"]] == ["unknown"]


def test_check_route_plain_text_returns_400(server):
    response = server.post("/check", json={"text": "Dogs bark."})
    assert response.status_code == 400
    assert "text:1" in response.json()["detail"]


def test_check_route_large_request_scores_every_sentence(server):
    findings = server.post("/check", json={"text": CONLLU * 300, "lang": "en"}).json()["findings"]
    assert sum(finding["suggestion"] == {"head": 2} for finding in findings) == 300
