"""Batching, scheduling and cancellation of concurrent requests."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from starlette.exceptions import HTTPException
from support.interface_clients import load_cached_pipeline

from treewright.document.sentence import Sentence, has_complete_tree
from treewright.formats.detection import InputFormat
from treewright.server.cancellation import cancel_request, open_cancellation_scope
from treewright.server.request_batcher import (
    MAX_BATCH_CHARACTER_COUNT,
    MAX_SMALL_CHARACTER_COUNT,
    RequestBatcher,
)


class RecordingPipeline:
    """A stub pipeline that records each batch, and returns each text as its own document."""

    def __init__(self):
        self.batches = []

    def pipe(self, texts, input):
        self.batches.append(texts)
        return iter(texts)

    def _iter_documents(self, texts, input_format):
        return self.pipe(texts, input_format)


def test_request_batcher_queued_requests_share_batch_within_limit():
    pipeline = RecordingPipeline()
    padding_texts = ["x" * MAX_SMALL_CHARACTER_COUNT]
    padding_request_count = MAX_BATCH_CHARACTER_COUNT // MAX_SMALL_CHARACTER_COUNT
    requests = [
        (InputFormat.text, ["a", "b"]),
        (InputFormat.lines, ["c", "d"]),
        *[(InputFormat.text, padding_texts)] * padding_request_count,
        (InputFormat.text, ["e", "f"]),
    ]

    async def submit_while_worker_is_blocked():
        batcher, all_queued = RequestBatcher(1), Event()

        async def unblock_worker():
            all_queued.set()

        # The coroutines start in argument order, so every request is queued before the worker is released.
        with open_cancellation_scope():
            _, *results, _ = await asyncio.gather(
                batcher.run_in_worker(all_queued.wait, 0),
                *(
                    batcher.parse_texts(pipeline, input_format, texts, list)
                    for input_format, texts in requests
                ),
                unblock_worker(),
            )
        return results

    results = asyncio.run(submit_while_worker_is_blocked())
    assert results == [texts for _, texts in requests]
    assert pipeline.batches == [
        ["a", "b", *padding_texts * (padding_request_count - 1), "e", "f"],
        ["c", "d"],
        padding_texts,
    ]


@pytest.mark.parametrize("character_count", [1, MAX_BATCH_CHARACTER_COUNT + 1])
def test_request_batcher_cancelled_request_stops_parsing(character_count):
    nlp = load_cached_pipeline("fast")
    started, cancelled, finished = Event(), Event(), Event()
    sentences = [Sentence.from_forms(["Dogs", "bark", "."]) for _ in range(20_000)]

    def parse_sentences():
        try:
            for _ in nlp.complete_all(sentences):
                started.set()
                cancelled.wait()
        finally:
            finished.set()

    async def cancel_after_first_block():
        with open_cancellation_scope() as cancellation:
            task = asyncio.create_task(RequestBatcher(2).run_in_worker(parse_sentences, character_count))
            await asyncio.to_thread(started.wait)
            cancel_request(cancellation, "test reason")
            cancelled.set()
            with pytest.raises(HTTPException, match="test reason"):
                await task
            await asyncio.to_thread(finished.wait)

    asyncio.run(cancel_after_first_block())
    assert 0 < sum(map(has_complete_tree, sentences)) < 1000


def test_request_batcher_concurrent_clients_get_own_responses(server, nlp):
    texts = [f"The {index} sailors rowed to island {index}. " * (1 + index % 3) for index in range(64)]
    requests = [{"text": text, "input": "lines"} for text in texts]
    invalid_index = 20
    requests[invalid_index]["text"] = "a " * 4001  # above the sentence length limit, so its batch fails
    with ThreadPoolExecutor(16) as executor:
        responses = list(executor.map(lambda request: server.post("/parse", json=request), requests))
    assert responses.pop(invalid_index).status_code == 400
    del texts[invalid_index]
    for response, (expected,) in zip(responses, nlp.pipe(texts, input="lines"), strict=True):
        words = response.json()["sentences"][0]["words"]
        assert [word["form"] for word in words] == expected.forms
        assert [word["head"] for word in words] == expected.heads
