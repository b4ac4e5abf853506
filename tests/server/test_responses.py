"""Streamed responses and the unsupported-language warning."""

import asyncio
import json
import tempfile
import tracemalloc
from itertools import repeat

import pytest
from starlette.exceptions import HTTPException

from treewright.server.cancellation import open_cancellation_scope
from treewright.server.responses import build_spooled_response, iter_json_object


def spool_fragments(fragments):
    async def build_response():
        with open_cancellation_scope():
            return build_spooled_response(fragments, "text/plain")

    return asyncio.run(build_response())


def test_spooled_response_large_body_is_not_held_in_memory():
    tracemalloc.start()
    try:
        response = spool_fragments(repeat(b"x" * 1000, 30_000))
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    asyncio.run(response.background())
    assert response.headers["Content-Length"] == "30000000"
    assert peak_bytes < 3_000_000


def test_spooled_response_unwritable_directory_returns_507(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    with pytest.raises(HTTPException, match=r"507.*TMPDIR"):
        spool_fragments([b"x" * 2**20])


def test_iter_json_object_nested_iterators_become_arrays():
    content = {"a": iter([{"b": iter([1, 2]), "c": None}, {"b": iter([])}]), "d": '"'}
    expected = {"a": [{"b": [1, 2], "c": None}, {"b": []}], "d": '"'}
    assert json.loads(b"".join(iter_json_object(content))) == expected


def test_response_large_body_is_complete_with_hint_and_warning(server):
    german_text = "Der Hund ist mit dem Kind in das Haus gegangen, und sie haben ihn nicht gesehen.\n\n"
    text = "Go.\n\n" * 1100 + german_text * 900 + "The old  cats saw the young dogs.\n\n" * 100
    hint = {"sentence": 2099, "dependent": 7, "head": 3, "deprel": "appos"}
    # The hint counts sentences, and the segmenter may split German at a capitalized noun.
    response = server.post("/parse", json={"text": text, "input": "lines", "hints": [hint], "phrases": True})
    assert int(response.headers["Content-Length"]) == len(response.content)
    assert len(response.content) > 2 << 20
    assert "not in a language of the model" in response.json()["warning"]
    sentences = response.json()["sentences"]
    assert len(sentences) == 2100
    assert sentences[-2]["words"][6]["head"] == 3
    assert sentences[-1]["words"][6]["head"] == 4
    assert "The old  cats" in [phrase["text"] for phrase in sentences[-1]["phrases"]]


def test_language_sampler_single_unsupported_sentence_gives_no_warning(server):
    text = "Cats sleep.\n" * 1000 + "He said 你好."
    assert "warning" not in server.post("/parse", json={"text": text, "input": "lines"}).json()
