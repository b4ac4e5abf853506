"""The limits on requests, timeouts for stalled clients, and cancellation."""

import json
import select
import signal
import socket
from contextlib import ExitStack
from http.client import IncompleteRead

import psutil
import pytest
from support.helpers import wait_until
from support.sample_data import IMPLAUSIBLE_TREE
from support.server_process import open_request, start_server

# Parsing this takes minutes, so a test that waits for it fails.
LARGE_REQUEST = {"text": "The old sailors rowed to the island, and slept there.\n\n" * 250_000}
# The response exceeds the kernel's socket buffers, and needs no inference.
ECHO_REQUEST = {
    "text": ("# note = " + "x" * 10_000 + "\n1\tGo\tgo\tVERB\tVB\t_\t0\troot\t0:root\t_\n\n") * 1200,
    "input": "conllu",
    "enhance": "none",
    "output": "conllu",
}


@pytest.fixture(scope="module")
def limited_server():
    with start_server("--model", "fast", "--threads", 2, "--max-queue", 3, "--client-timeout", 3) as client:
        yield client


def get_small_request_status(server):
    return server.post("/parse", json={"text": "Go"}).status_code


@pytest.mark.parametrize("path", ["/parse", "/process"])
@pytest.mark.parametrize("is_chunked", [False, True])
def test_lifecycle_middleware_oversized_body_returns_413(server, path, is_chunked):
    body = b"x" * (2**20 + 1)
    response = server.post(path, content=iter([body]) if is_chunked else body)
    assert response.status_code == 413
    assert "1 MiB" in response.text


def test_lifecycle_middleware_full_queue_returns_503_for_api_only(server):
    request_head = (
        b"POST /process HTTP/1.1\r\nHost: localhost\r\nContent-Length: 5\r\nExpect: 100-continue\r\n\r\n"
    )
    with ExitStack() as stack:
        address = server.base_url.host, server.base_url.port
        slow_clients = [stack.enter_context(socket.create_connection(address)) for _ in range(20)]
        for client in slow_clients:
            client.sendall(request_head)
            assert b"100 Continue" in client.recv(100)
        response = server.post("/parse", json={"text": "Go"})
        assert response.status_code == 503
        assert response.headers["retry-after"] == "1"
        assert server.get("/health").status_code == 200
        assert server.post("/workbench/view", json={"conllu": IMPLAUSIBLE_TREE}).status_code == 200
        for client in slow_clients[1:]:
            client.sendall(b"data=")
            assert b"200 OK" in client.recv(100)
    assert server.post("/parse", json={"text": "Go"}).status_code == 200


def test_lifecycle_middleware_unread_response_releases_queue_slot():
    data = ("# note = " + "x" * 10_000 + "\n1\tGo" + "\t_" * 8 + "\n\n") * 1500
    with (
        start_server("--max-queue", 1) as server,
        server.stream("POST", "/process", data={"data": data}) as unread_response,
    ):
        assert int(unread_response.headers["Content-Length"]) > 14 << 20
        assert server.post("/parse", json={"text": "Go"}).status_code == 200


def test_lifecycle_middleware_unread_responses_are_limited():
    with start_server("--model", "fast", "--max-queue", 1) as server, ExitStack() as stack:
        for _ in range(2):
            connection = stack.enter_context(open_request(server, "/parse", ECHO_REQUEST))
            response = stack.enter_context(connection.getresponse())
            assert response.status == 200
        assert get_small_request_status(server) == 503
        assert len(response.read()) == int(response.headers["Content-Length"])
        wait_until(lambda: get_small_request_status(server) == 200)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_lifecycle_middleware_total_body_size_rejects_only_large_requests(server, is_chunked):
    request_head = b"POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n" % 2**20
    body = b"x" * 2**17
    with ExitStack() as stack:
        for _ in range(4):
            client = stack.enter_context(
                socket.create_connection((server.base_url.host, server.base_url.port))
            )
            client.sendall(request_head + b"Expect: 100-continue\r\n\r\n")
            assert b"100 Continue" in client.recv(100)
        response = server.post("/parse", content=iter([body]) if is_chunked else body)
        assert response.status_code == 503
        assert "would exceed 4 MiB" in response.json()["detail"]
        assert get_small_request_status(server) == 200
    wait_until(lambda: server.post("/parse", content=body).status_code == 422)


@pytest.mark.parametrize(
    ("input_format", "separator"),
    [("tokens", " "), ("conllu", "\n"), ("horizontal", " "), ("vertical", "\r\n")],
)
def test_validate_sentence_sizes_oversized_sentence_returns_400(limited_server, input_format, separator):
    text = f"a{separator}" * 20_001
    if input_format in ("tokens", "conllu"):
        response = limited_server.post("/parse", json={"text": text, "input": input_format})
    else:
        response = limited_server.post("/process", data={"data": text, "input": input_format})
    assert response.status_code == 400
    assert "more than 20,000 words" in response.text


def test_large_requests_do_not_block_smaller_ones_and_end_on_disconnect(limited_server):
    with ExitStack() as stack:

        def send_large_request():
            return stack.enter_context(open_request(limited_server, "/parse", LARGE_REQUEST)).sock

        large_sockets = [send_large_request(), send_large_request()]
        for sentence_count in (1, 300, 2500):
            response = limited_server.post("/parse", json={"text": "Dogs bark.\n\n" * sentence_count})
            assert len(response.json()["sentences"]) == sentence_count
        assert select.select(large_sockets, [], [], 0)[0] == []
        send_large_request()
        assert get_small_request_status(limited_server) == 503
    wait_until(lambda: get_small_request_status(limited_server) == 200)


def test_stalled_upload_returns_408(limited_server):
    with socket.create_connection((limited_server.base_url.host, limited_server.base_url.port), 60) as client:
        client.sendall(b"POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
        response = client.makefile("rb").read()
    assert response.startswith(b"HTTP/1.1 408")
    assert b"--client-timeout" in response


def test_stalled_reader_is_disconnected(limited_server):
    with open_request(limited_server, "/parse", ECHO_REQUEST) as connection:
        client_port = connection.sock.getsockname()[1]
        response = connection.getresponse()
        process = psutil.Process(limited_server.process.pid)
        wait_until(lambda: not any(client_port in item.raddr for item in process.net_connections()))
        with pytest.raises((IncompleteRead, ConnectionResetError)):
            response.read()


@pytest.mark.parametrize("signals", [[signal.SIGTERM], [signal.SIGHUP], [signal.SIGINT, signal.SIGINT]])
def test_shutdown_with_open_requests_logs_one_line_and_returns_503(signals):
    with start_server("--model", "fast") as server, ExitStack() as stack:
        unread = stack.enter_context(open_request(server, "/parse", ECHO_REQUEST))
        stack.enter_context(unread.getresponse())
        connections = [
            stack.enter_context(open_request(server, path, LARGE_REQUEST))
            for path in ("/parse", "/workbench/import")
        ]
        for signal_number in signals:
            server.process.send_signal(signal_number)
            wait_until(lambda: not is_listening(server.process))
        for connection in connections:
            response = connection.getresponse()
            assert response.status == 503
            assert "shutting down" in json.load(response)["detail"]
        server.process.wait(60)  # The process exits only after its worker threads have stopped.
        assert server.read_log().splitlines()[1:] == [
            "treewright: shutting down; unfinished requests cancelled: 3"
        ]


def is_listening(process):
    return any(item.status == psutil.CONN_LISTEN for item in psutil.Process(process.pid).net_connections())
