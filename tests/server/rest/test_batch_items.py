"""Records and token lists in `/parse/batch`, and the options that `/parse` shares with the command."""

import pytest


def get_forms(document):
    return [[word["form"] for word in sentence["words"]] for sentence in document["sentences"]]


def test_parse_batch_accepts_records_and_token_lists(server):
    items = [
        {"id": 0, "text": "Go", "stars": 5, "x": 1},
        ["can't", "go"],
        {"id": "b", "text": [["a"], ["b"]]},
    ]
    documents = server.post("/parse/batch", json={"texts": items, "keep_fields": ["stars"]}).json()[
        "documents"
    ]
    assert list(map(get_forms, documents)) == [[["Go"]], [["can't", "go"]], [["a"], ["b"]]]
    assert [document.get("id") for document in documents] == [0, None, "b"]
    assert [document.get("fields") for document in documents] == [{"stars": 5}, None, {"stars": None}]


@pytest.mark.parametrize(
    ("item", "expected_message"),
    [
        ({"id": "a", "body": "Go"}, "text 2 is an object without the field 'text'"),
        ({"id": [], "text": "Go"}, "text 2: its id is []"),
        ({"id": "a", "text": 7}, "the text of record a is of type int"),
        (["Go", 7], "text 2 has 7 as token 2"),
    ],
)
def test_parse_batch_invalid_item_follows_on_error(server, item, expected_message):
    response = server.post("/parse/batch", json={"texts": ["Go", item]})
    assert response.status_code == 400
    assert expected_message in response.json()["detail"]
    first, second = server.post("/parse/batch", json={"texts": ["Go", item], "on_error": "record"}).json()[
        "documents"
    ]
    assert get_forms(first) == [["Go"]]
    assert expected_message in second["error"]


@pytest.mark.parametrize(
    ("output", "media_type", "expected_fragment"),
    [("csv", "text/csv", "\n,text-1,en,1,Go,"), ("tikz", "text/x-tex", r"\deproot")],
)
def test_parse_writes_tables_and_tikz(server, output, media_type, expected_fragment):
    response = server.post("/parse", json={"text": "Go", "lang": "en", "output": output})
    assert response.headers["content-type"].startswith(media_type)
    assert expected_fragment in response.text


@pytest.mark.parametrize(("task", "has_tag"), [("tokenize", False), ("tag", True)])
def test_parse_task_stops_before_tree(server, task, has_tag):
    (sentence,) = server.post("/parse", json={"text": "Go", "task": task}).json()["sentences"]
    assert [(bool(word["upos"]), word["head"]) for word in sentence["words"]] == [(has_tag, None)]


def test_parse_svg_with_too_many_sentences_returns_400(server):
    response = server.post("/parse", json={"text": "Go\n" * 101, "input": "lines", "output": "svg"})
    assert response.status_code == 400
