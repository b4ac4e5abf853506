"""Measure the server under load: latency during large requests, abandoned requests, and memory."""

import json
import select
import time
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles

import psutil
from common import (
    create_argument_parser,
    print_table,
    read_english_lines,
    run_benchmarks,
    send_request,
    start_server,
    time_call,
)

from treewright.server.middleware import MIB
from treewright.server.request_lifecycle import TOTAL_BODY_FACTOR

SMALL_REQUEST = {"text": "The old dog chased a cat"}
SMALL_REQUEST_COUNT = 200
REQUEST_INTERVAL_SECONDS = 0.02
DEFAULT_MAX_BODY_MIB = 16


def build_body(options: Namespace, byte_count: int) -> bytes:
    """Return a `/parse` body of English paragraphs with almost exactly `byte_count` bytes."""
    paragraphs, remaining_bytes = [], byte_count - len('{"text": ""}')
    for line in read_english_lines(options, byte_count // 3):
        remaining_bytes -= len(json.dumps(line + "\n\n")) - len('""')
        if remaining_bytes < 0:
            break
        paragraphs.append(line + "\n\n")
    return json.dumps({"text": "".join(paragraphs)}).encode()


@contextmanager
def open_requests(port: int, body: bytes, request_count: int) -> Iterator[list[HTTPConnection]]:
    """Send `body` on `request_count` connections, and yield them without reading the responses."""
    with ExitStack() as stack:
        connections = [
            stack.enter_context(closing(HTTPConnection("127.0.0.1", port))) for _ in range(request_count)
        ]
        for connection in connections:
            connection.request("POST", "/parse", body, {"Content-Type": "application/json"})
        yield connections


def has_response(connections: list[HTTPConnection], timeout_seconds: float) -> bool:
    return bool(select.select([connection.sock for connection in connections], [], [], timeout_seconds)[0])


def get_cpu_seconds(process: psutil.Process) -> float:
    return sum(sum(member.cpu_times()[:2]) for member in (process, *process.children()))


def get_memory_bytes(process: psutil.Process) -> int:
    """Return the memory of the server and its workers, with shared pages counted once where possible."""
    usages = [member.memory_full_info() for member in (process, *process.children())]
    return sum(getattr(usage, "pss", usage.rss) for usage in usages)


def measure_latency(options: Namespace, _: Path) -> None:
    """Time a six-word request while two 1 MB requests run. Both are resent when either completes."""
    body = build_body(options, 1_000_000)
    with start_server(options.model) as (port, _), closing(HTTPConnection("127.0.0.1", port)) as connection:
        send_request(connection, "/parse", SMALL_REQUEST)
        idle_latencies = [
            time_call(send_request, connection, "/parse", SMALL_REQUEST) for _ in range(SMALL_REQUEST_COUNT)
        ]
        loaded_latencies: list[float] = []
        while len(loaded_latencies) < SMALL_REQUEST_COUNT:
            with open_requests(port, body, 2) as large_connections:
                while len(loaded_latencies) < SMALL_REQUEST_COUNT and not has_response(
                    large_connections, REQUEST_INTERVAL_SECONDS
                ):
                    loaded_latencies.append(time_call(send_request, connection, "/parse", SMALL_REQUEST))
    print_table(
        {
            "Idle server": summarize_latencies(idle_latencies),
            "During two 1 MB requests": summarize_latencies(loaded_latencies),
        }
    )


def summarize_latencies(latencies: list[float]) -> dict[str, str]:
    percentiles = quantiles(latencies, n=100, method="inclusive")
    return {
        "Six words, median, ms": f"{1000 * percentiles[49]:.0f}",
        "Six words, 99th percentile, ms": f"{1000 * percentiles[98]:.0f}",
    }


def measure_abandoned_requests(options: Namespace, _: Path) -> None:
    body = build_body(options, 1_000_000)
    with start_server(options.model) as (port, process):
        with open_requests(port, body, 2):
            time.sleep(2)
        start_seconds, previous_seconds = get_cpu_seconds(process), 0.0
        while (cpu_seconds := get_cpu_seconds(process)) - previous_seconds > 0.02:
            previous_seconds = cpu_seconds
            time.sleep(1)
    cell = f"{cpu_seconds - start_seconds:.2f}"
    print_table({"CPU seconds": {"Two 1 MB requests, after their clients disconnect": cell}})


def measure_memory(options: Namespace, _: Path) -> None:
    """Sample the resident memory for `--seconds` while large requests reach the total body size limit."""
    megabytes_by_label = {}
    for body_mib in (DEFAULT_MAX_BODY_MIB, DEFAULT_MAX_BODY_MIB // 4):
        body = build_body(options, body_mib * MIB)
        request_count = TOTAL_BODY_FACTOR * DEFAULT_MAX_BODY_MIB // body_mib
        with start_server(options.model) as (port, process):
            with closing(HTTPConnection("127.0.0.1", port)) as connection:
                send_request(connection, "/parse", SMALL_REQUEST)
            megabytes_by_label["Idle"] = sample_peak_megabytes(process, 0)
            with open_requests(port, body, request_count + 1) as connections:
                if (status := connections[-1].getresponse().status) != 503:
                    raise SystemExit(f"a request above the limit on the total body size has status {status}")
                label = f"{request_count} requests of {body_mib} MiB"
                megabytes_by_label[label] = sample_peak_megabytes(process, options.seconds)
    print_table({"Peak memory, MB": megabytes_by_label})


def sample_peak_megabytes(process: psutil.Process, duration_seconds: float) -> str:
    deadline = time.monotonic() + duration_seconds
    peak_bytes = get_memory_bytes(process)
    while time.monotonic() < deadline:
        time.sleep(0.2)
        peak_bytes = max(peak_bytes, get_memory_bytes(process))
    return f"{peak_bytes / 1e6:.0f}"


def measure_stalled_readers(options: Namespace, _: Path) -> None:
    """Measure the memory that each additional unread response to a 1 MB request retains."""
    body = build_body(options, 1_000_000)
    resident_bytes = []
    with start_server(options.model, "--client-timeout", 3600) as (port, process), ExitStack() as stack:
        for _ in range(3):
            has_response(stack.enter_context(open_requests(port, body, 1)), 3600)
            time.sleep(0.5)
            resident_bytes.append(get_memory_bytes(process))
    rows = {
        f"Unread responses: {response_count}": f"{byte_count / 1e6:.0f}"
        for response_count, byte_count in enumerate(resident_bytes, 1)
    }
    print_table({"Memory, MB": rows})


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--seconds", type=float, default=30, help="duration of each memory measurement")
    run_benchmarks(
        parser,
        latency=measure_latency,
        abandoned=measure_abandoned_requests,
        memory=measure_memory,
        stalled_readers=measure_stalled_readers,
    )
