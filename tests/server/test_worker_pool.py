"""Requests for a small network are parsed in worker processes, with identical responses."""

import json
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support.helpers import wait_until
from support.interface_clients import load_cached_pipeline
from support.server_process import start_server

from treewright.render.json_output import format_document_json

TEXTS = [f"Ann didn't see the {number} men with hats, and Bob the dogs." for number in range(400)]
LARGE_TEXT = "\n\n".join(TEXTS)


@pytest.fixture(scope="module")
def fast_server():
    with start_server("--model", "fast", "--threads", 2) as client:
        yield client


def get_workers(server):
    return psutil.Process(server.process.pid).children()


def get_worker_seconds(server):
    return sum(worker.cpu_times().user for worker in get_workers(server))


def parse_to_records(text, **options):
    document = load_cached_pipeline("fast", threads=1, **options)(text)
    return json.loads(format_document_json(document))["sentences"]


def test_large_request_is_parsed_in_workers(fast_server):
    initial_seconds = get_worker_seconds(fast_server)
    response = fast_server.post("/parse", json={"text": LARGE_TEXT, "output": "conllu"})
    assert response.text == load_cached_pipeline("fast", threads=1)(LARGE_TEXT).to_conllu()
    assert get_worker_seconds(fast_server) > initial_seconds


def test_large_batch_in_workers_applies_request_options(fast_server):
    response = fast_server.post("/parse/batch", json={"texts": [LARGE_TEXT], "task": "tag", "lang": "pt"})
    assert response.json()["documents"][0]["sentences"] == parse_to_records(LARGE_TEXT, task="tag", lang="pt")


def test_concurrent_small_requests_in_workers_get_own_responses(fast_server):
    with ThreadPoolExecutor(8) as executor:
        responses = executor.map(lambda text: fast_server.post("/parse", json={"text": text}), TEXTS[:24])
    assert [response.json()["sentences"] for response in responses] == list(map(parse_to_records, TEXTS[:24]))


def test_killed_workers_fail_one_request_each_and_are_replaced(fast_server):
    killed_workers = get_workers(fast_server)
    for worker in killed_workers:
        worker.kill()
    assert fast_server.post("/parse", json={"text": LARGE_TEXT}).status_code == 503
    response = wait_until(
        lambda: (result := fast_server.post("/parse", json={"text": LARGE_TEXT})).is_success and result
    )
    assert response.json()["sentences"] == parse_to_records(LARGE_TEXT)
    assert len(set(get_workers(fast_server)) - set(killed_workers)) == 2
