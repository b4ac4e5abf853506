"""Results, exceptions and cleanup of forked and spawned workers."""

import operator
import os
import signal
import sys
import threading
from contextlib import closing
from functools import partial

import psutil
import pytest

from treewright.concurrency.worker_process import (
    WorkerKilledError,
    WorkerProcess,
    decode_response,
    spawn_workers,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")


@pytest.fixture(params=["fork", "spawn"])
def start_worker(request):
    if request.param == "spawn":
        return lambda handle_request: spawn_workers(handle_request, 1)[0]
    if sys.platform != "linux":
        pytest.skip("only Linux forks")
    return WorkerProcess.from_fork


class UnloadableHandler:
    def __reduce__(self):
        return open, ("/no/such/file",)


def test_worker_responds_in_order_and_raises_in_parent(start_worker):
    with closing(start_worker(partial(operator.floordiv, 6))) as worker:
        for number in (2, 0, 3):
            worker.send_request(number)
        assert decode_response(worker.receive_response()) == 3
        with pytest.raises(ZeroDivisionError):
            decode_response(worker.receive_response())
        assert decode_response(worker.receive_response()) == 2


def test_worker_ignores_exit_signals(start_worker):
    with closing(start_worker(signal.raise_signal)) as worker:
        for signal_number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            worker.send_request(signal_number)
            assert decode_response(worker.receive_response()) is None


def test_worker_queued_messages_above_pipe_capacity_do_not_deadlock(start_worker):
    requests = [letter * 3_000_000 for letter in "abc"]
    with closing(start_worker(str.upper)) as worker:
        for request in requests:
            worker.send_request(request)
        assert [decode_response(worker.receive_response()) for _ in requests] == list(
            map(str.upper, requests)
        )


def test_worker_exit_during_request_raises(start_worker):
    with closing(start_worker(os._exit)) as worker:
        worker.send_request(1)
        with pytest.raises(WorkerKilledError):
            worker.receive_response()


def test_spawned_worker_output_does_not_corrupt_responses(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("print('banner', end='', flush=True)")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with closing(spawn_workers(partial(print, flush=True), 1)[0]) as worker:
        worker.send_request("text")
        assert decode_response(worker.receive_response()) is None


@pytest.mark.parametrize(
    "handle_request", [lambda request: request, partial(print, threading.Lock()), UnloadableHandler()]
)
def test_spawn_workers_untransferable_handler_leaves_no_process(handle_request):
    initial_children = psutil.Process().children()
    assert spawn_workers(handle_request, 2) == []
    assert psutil.Process().children() == initial_children


def test_spawn_workers_in_frozen_application_starts_nothing(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    assert spawn_workers(str.upper, 2) == []
