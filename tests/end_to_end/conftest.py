"""Clients that run a test through the Python API, the command line and HTTP."""

import pytest
from support.interface_clients import (
    BUNDLED_MODEL_NAMES,
    CliClient,
    HttpClient,
    PythonClient,
    load_cached_pipeline,
)
from support.server_process import start_server

from treewright import pipeline


@pytest.fixture(scope="session")
def http_client():
    with start_server(
        "--threads", 2, *(part for name in BUNDLED_MODEL_NAMES for part in ("--model", name))
    ) as server:
        yield server


@pytest.fixture
def cli_client(model, tmp_path, monkeypatch):
    monkeypatch.setattr(pipeline, "load", load_cached_pipeline)
    return CliClient(model, tmp_path)


@pytest.fixture(params=["python", "cli", "http"])
def client(request, model, tmp_path):
    if request.param == "http":
        return HttpClient(model, request.getfixturevalue("http_client"))
    return (
        PythonClient(model, tmp_path) if request.param == "python" else request.getfixturevalue("cli_client")
    )
