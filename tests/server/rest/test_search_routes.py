from support.helpers import build_conllu

CONLLU = build_conllu(
    "# sent_id = s", "1 Buy buy VERB _ _ 0 root", "2 tea _ NOUN _ _ 1 obj", "3 now _ ADV _ _ 1 advmod"
)


def post_search(server, pattern, **fields):
    return server.post("/search", json={"pattern": pattern, "text": CONLLU, "input": "conllu", **fields})


def test_search_limit_does_not_affect_total(server):
    response = post_search(server, "pattern { V [upos=VERB]; V -> D }", limit=1).json()
    assert response["total"] == 2
    assert [match["nodes"]["D"]["form"] for match in response["matches"]] == ["tea"]


def test_search_count_returns_a_frequency_table(server):
    response = post_search(server, "pattern { V [upos=VERB]; V -> D }", count=["V.lemma"]).json()
    assert response == {"total": 2, "counts": [{"V.lemma": "buy", "count": 2}], "warnings": []}


def test_search_text_is_parsed_and_has_spans(server):
    response = post_search(
        server, "pattern { X [form=tea, upos] }", text="We drink tea.", input="text", lang="en"
    )
    assert [match["nodes"]["X"]["span"] for match in response.json()["matches"]] == [[9, 12]]


def test_search_misspelled_tag_returns_a_warning(server):
    (warning,) = post_search(server, "pattern { V [upos=VERBB] }").json()["warnings"]
    assert "VERBB is not a UPOS tag" in warning


def test_search_syntax_error_returns_400(server):
    response = post_search(server, "pattern { V [")
    assert response.status_code == 400
    assert "pattern:1:14" in response.text


def test_search_conllu_without_trees_is_parsed(server):
    response = post_search(server, "pattern { H -[root]-> X }", text=build_conllu("1 Yes"), lang="en").json()
    assert (response["total"], response["warnings"]) == (1, [])
