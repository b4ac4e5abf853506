"""Results do not depend on batching, threads, processes or concurrent requests."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.helpers import generate_random_texts, snapshot_document
from support.interface_clients import HttpClient, load_cached_pipeline
from support.parse_results import get_word_fields


@pytest.mark.filterwarnings("ignore:.*marked as foreign")
def test_pipe_results_are_independent_of_order_and_threads(model):
    nlp, texts = load_cached_pipeline(model), ["Stop!", *generate_random_texts(300)]
    expected = [snapshot_document(nlp(text)) for text in texts]
    assert list(map(snapshot_document, nlp.with_options(threads=1).pipe(texts))) == expected
    assert list(map(snapshot_document, nlp.with_options(threads=3).pipe(texts[::-1]))) == expected[::-1]
    assert [sentence.confidences for sentence in nlp("\n\n".join(texts))] == [
        values for _, confidences in expected for values in confidences
    ]


@pytest.mark.filterwarnings("ignore:.*marked as foreign")
def test_parse_result_is_independent_of_batch(client, model):
    other_texts = [*generate_random_texts(20), *["Go"] * 980]
    batched = client.parse_records([*other_texts[:500], "Stop!", *other_texts[500:]])[500]
    (unbatched,) = client.parse_records(["Stop!"])
    (expected,) = load_cached_pipeline(model, threads=1)("Stop!")
    fields = "head", "deprel", "confidence"
    words = [[getattr(word, name) for name in fields] for word in expected.words]
    assert get_word_fields(batched, *fields) == get_word_fields(unbatched, *fields) == [words]


def test_pipeline_in_threads_and_spawned_processes_matches_serial(model):
    nlp, texts = load_cached_pipeline(model), generate_random_texts(12)
    expected = [snapshot_document(nlp(text)) for text in texts]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(snapshot_document, pool.map(nlp, texts))) == expected
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        assert list(map(snapshot_document, pool.map(nlp, texts, chunksize=6))) == expected


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="this system cannot fork")
def test_pipeline_forked_after_use_matches_parent(model):
    nlp, text = load_cached_pipeline(model), " ".join(generate_random_texts(120))
    expected = snapshot_document(nlp(text))
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    child = context.Process(target=lambda: results.put(snapshot_document(nlp(text))), daemon=True)
    child.start()
    assert results.get(timeout=60) == expected
    child.join()


def test_server_concurrent_requests_match_single_request(model, http_client):
    client, texts = HttpClient(model, http_client), generate_random_texts(12)
    with ThreadPoolExecutor(4) as pool:
        assert [
            document for (document,) in pool.map(lambda text: client.parse_records([text]), texts)
        ] == client.parse_records(texts)
