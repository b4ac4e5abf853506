"""Tests of HTML and Markdown in requests."""

import pytest


@pytest.mark.parametrize(
    ("markup_format", "text"), [("html", "<b>Owls</b> hunt."), ("markdown", "***Owls***  hunt.")]
)
def test_routes_markup_input_returns_source_spans(server, markup_format, text):
    parsed = server.post("/parse", json={"text": text, "input": markup_format}).json()
    batch = server.post("/parse/batch", json={"texts": [text], "input": markup_format}).json()
    search_request = {"pattern": 'pattern { N [form="Owls"] }', "text": text, "input": markup_format}
    (sentence,) = parsed["sentences"]
    assert sentence["text"] == "Owls hunt."
    assert [word["span"] for word in sentence["words"]] == [[3, 7], [12, 16], [16, 17]]
    assert batch["documents"] == [{"sentences": [sentence]}]
    assert server.post("/search", json=search_request).json()["total"] == 1
