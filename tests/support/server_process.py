"""Run `treewright serve` as a subprocess, on a free loopback port."""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import httpx

_TIMEOUT_SECONDS = 120
_POLL_INTERVAL_SECONDS = 0.02


@contextmanager
def start_server(*arguments):
    """Yield an HTTP client with `process`, `address` and `read_log`. Fail if the server logs a traceback."""
    command = [sys.executable, "-m", "treewright", "serve", "--port", "0", *map(str, arguments)]
    with tempfile.NamedTemporaryFile() as log_file, subprocess.Popen(command, stderr=log_file) as process:
        log_path = Path(log_file.name)
        try:
            while not (match := re.search(r"http://127\.0\.0\.1:\d+", log_path.read_text())):
                assert process.poll() is None, log_path.read_text()
                time.sleep(_POLL_INTERVAL_SECONDS)
            with httpx.Client(base_url=match[0], timeout=_TIMEOUT_SECONDS, trust_env=False) as client:
                client.process, client.address, client.read_log = process, match[0], log_path.read_text
                yield client
        finally:
            process.kill()
        log_text = log_path.read_text()
        assert "Traceback" not in log_text, log_text


@contextmanager
def open_request(server, path, body):
    """Send `body` as JSON, and yield the connection without reading the response."""
    with closing(
        HTTPConnection(server.base_url.host, server.base_url.port, timeout=_TIMEOUT_SECONDS)
    ) as connection:
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        yield connection
