"""Time one parse of a file through each interface, in a new process so that no run warms the next."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from common import CORE_COUNT, start_server, time_command

CLIENT_COUNT = 16
PARAGRAPHS_PER_LARGE_REQUEST = 5000

_PIPE_SCRIPT = """
import os, sys, threading, time, treewright
path, threads, model, start_method = sys.argv[1:]
if start_method == "spawn":  # A process with another thread, such as a Jupyter kernel, does not fork.
    threading.Thread(target=threading.Event().wait, daemon=True).start()
nlp = treewright.load(*filter(None, [model]), threads=int(threads))
paragraphs = open(path, encoding="utf-8").read().split("\\n\\n")
start_time, start_cpu_time = time.perf_counter(), time.process_time()
word_count = sum(len(sentence) for document in nlp.pipe(paragraphs) for sentence in document)
main_seconds, worker_seconds = time.process_time() - start_cpu_time, sum(os.times()[2:4])
print(time.perf_counter() - start_time, main_seconds, worker_seconds, word_count)
"""
_COMMAND_SCRIPT = """
import atexit, os, time, treewright.cli
atexit.register(lambda: print(time.process_time(), sum(os.times()[2:4])))
treewright.cli.main()
"""


class Timing(NamedTuple):
    elapsed_seconds: float
    main_cpu_seconds: float
    """The CPU time of the calling process or the server, without its worker processes."""
    worker_cpu_seconds: float
    word_count: int = 0
    """Set only by `time_pipe`."""


def time_pipe(
    model: str, path: Path, *, start_method: str = "fork", source_directory: Path | None = None
) -> Timing:
    """Time `nlp.pipe` on the paragraphs of `path`, without loading. The model "" is the default model."""
    environment = ["env", f"PYTHONPATH={source_directory}"] if source_directory else []
    command = [*environment, sys.executable, "-c", _PIPE_SCRIPT, path, CORE_COUNT, model, start_method]
    *seconds, word_count = time_command(*command).stdout.split()
    return Timing(*map(float, seconds), int(word_count))


def time_cli(model: str, *arguments: object) -> Timing:
    """Time a command, including its start. `arguments` must direct its output to a file."""
    options = ["--model", model, "--threads", CORE_COUNT]
    measurement = time_command(sys.executable, "-c", _COMMAND_SCRIPT, *arguments, *options)
    return Timing(measurement.elapsed_seconds, *map(float, measurement.stdout.split()))


def time_large_requests(model: str, path: Path) -> Timing:
    """Time one client that sends `PARAGRAPHS_PER_LARGE_REQUEST` paragraphs at a time, for CoNLL-U."""
    paragraphs, size = path.read_text(encoding="utf-8").split("\n\n"), PARAGRAPHS_PER_LARGE_REQUEST
    texts = ["\n\n".join(paragraphs[start : start + size]) for start in range(0, len(paragraphs), size)]
    return _time_requests(model, [{"text": text, "output": "conllu"} for text in texts], 1)


def time_paragraph_requests(model: str, path: Path) -> Timing:
    """Time `CLIENT_COUNT` clients that each send one paragraph at a time, for JSON."""
    paragraphs = path.read_text(encoding="utf-8").split("\n\n")
    return _time_requests(model, [{"text": paragraph} for paragraph in paragraphs], CLIENT_COUNT)


def _time_requests(model: str, bodies: list[dict[str, str]], client_count: int) -> Timing:
    header = b"POST /parse HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    encoded_bodies = [json.dumps(body).encode() for body in bodies]
    requests = iter(
        [b"%bContent-Length: %d\r\n\r\n%b" % (header, len(body), body) for body in encoded_bodies]
    )
    with start_server(model) as (port, server):

        def get_cpu_seconds() -> tuple[float, float]:
            return sum(server.cpu_times()[:2]), sum(sum(child.cpu_times()[:2]) for child in server.children())

        async def run_clients() -> None:
            await asyncio.gather(*(_send_requests(port, requests) for _ in range(client_count)))

        asyncio.run(_send_requests(port, iter([b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"])))
        start_values = time.perf_counter(), *get_cpu_seconds()
        asyncio.run(run_clients())
        end_values = time.perf_counter(), *get_cpu_seconds()
    return Timing(*(end - start for start, end in zip(start_values, end_values, strict=True)))


async def _send_requests(port: int, requests: Iterator[bytes]) -> None:
    """Send `requests` in sequence. This client is minimal, because it shares the cores with the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for request in requests:
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        body = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise SystemExit(f"{head.splitlines()[0].decode()}: {body.decode()}")
    writer.close()
