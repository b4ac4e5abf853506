"""Run shards as Ray tasks. Ray schedules the tasks, and retries a task if its worker crashes."""

import logging
import os
import pickle
import socket
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from treewright.errors import InputError, TreewrightError, TreewrightWarning, defer_input_error
from treewright.extras import require_extra
from treewright.shards.partitioning import Shard, ShardProcessor

require_extra("ray", "running on a cluster")

import ray
from ray.exceptions import RayError, RayTaskError

_CONNECT_TIMEOUT_SECONDS = 10
# This keeps every worker busy, and bounds the driver's memory use.
_PENDING_TASKS_PER_WORKER = 2


@contextmanager
def connect_to_cluster(address: str) -> Iterator[None]:
    """Connect to a running cluster. This never starts one, because Ray would open ports to the network."""
    if address == "auto":
        # Ray also reads RAY_ADDRESS, and would start a cluster if its value is "local".
        address = os.environ.get("RAY_ADDRESS") or address
    try:
        if address != "auto":
            url = urlsplit(address if "://" in address else f"//{address}")
            if not (url.hostname and url.port):
                raise ValueError("expected the format HOST:PORT")
            # Fail fast if the address is unreachable. `ray.init` would retry for minutes.
            socket.create_connection((url.hostname, url.port), _CONNECT_TIMEOUT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(
            f"cannot connect to a Ray cluster at {address!r} ({error}); "
            "start one with `ray start --head`, and set address (--ray) to its address or to auto"
        ) from None
    try:
        yield
    finally:
        ray.shutdown()


def run_shard_tasks(
    processor: ShardProcessor, shards: Iterable[Shard], cpus_per_task: int
) -> Iterator[tuple[Shard, list[str]]]:
    """Yield each shard with its output, in completion order.

    Workers need no access to the input files or the output directory.
    """
    _warn_if_unschedulable(cpus_per_task)
    remote_function = ray.remote(num_cpus=cpus_per_task)(_process_shard)
    pickled_processor = pickle.dumps(processor)
    fingerprint = processor.nlp.fingerprint()
    pending_shards_by_ref: dict[Any, Shard] = {}

    def collect_results(*, max_pending_count: int) -> Iterator[tuple[Shard, list[str]]]:
        while len(pending_shards_by_ref) > max_pending_count:
            (object_ref,), _ = ray.wait(list(pending_shards_by_ref))
            shard = pending_shards_by_ref.pop(object_ref)
            yield shard, [_fetch_output(object_ref, shard)]

    def submit_shards() -> Iterator[tuple[Shard, list[str]]]:
        for shard in shards:
            pending_shards_by_ref[remote_function.remote(pickled_processor, fingerprint, shard)] = shard
            yield from collect_results(max_pending_count=_compute_max_pending_count(cpus_per_task))

    # After invalid input, the shards that were already submitted are still collected.
    with defer_input_error(submit_shards(), InputError) as results:
        yield from results
        yield from collect_results(max_pending_count=0)


def _warn_if_unschedulable(cpus_per_task: int) -> None:
    """Warn if no node can run a task. Ray would wait indefinitely, and report it only in disabled logs."""
    nodes = ray.nodes()  # type: ignore[no-untyped-call]
    if not any(node["Alive"] and node["Resources"].get("CPU", 0) >= cpus_per_task for node in nodes):
        message = (
            f"threads (--threads) is {cpus_per_task}, but no Ray node has that many CPUs; waiting for a node"
        )
        warnings.warn(message, TreewrightWarning, stacklevel=1)


def _compute_max_pending_count(cpus_per_task: int) -> int:
    """Return the limit on pending tasks for the current cluster size, which can change during a run."""
    cpu_count = int(ray.cluster_resources().get("CPU", 0))
    return max(_PENDING_TASKS_PER_WORKER * cpu_count // cpus_per_task, _PENDING_TASKS_PER_WORKER)


def _process_shard(
    pickled_processor: bytes, driver_fingerprint: dict[str, Any], shard: Shard
) -> tuple[str, list[str]]:
    """Return the shard's output and warning messages. Unpickling loads the model once per worker."""
    processor = pickle.loads(pickled_processor)
    for key, worker_value in processor.nlp.fingerprint().items():
        if (driver_value := driver_fingerprint.get(key)) != worker_value:
            raise TreewrightError(
                f"Ray worker has {key}={worker_value!r}, but the driver has {driver_value!r}; "
                "use the same release and files on all nodes"
            )
    with warnings.catch_warnings(record=True) as caught_warnings:
        warnings.simplefilter("always", TreewrightWarning)
        output = "".join(processor(shard))
    messages = [str(warning.message) for warning in caught_warnings if warning.category is TreewrightWarning]
    return output, messages


def _fetch_output(object_ref: Any, shard: Shard) -> str:
    """Return a task's output, and reissue its warnings or raise its error in the driver."""
    try:
        output, warning_messages = ray.get(object_ref)
    except RayError as error:
        cause = error.cause if isinstance(error, RayTaskError) else error
        if isinstance(cause, TreewrightError):
            raise cause from None
        raise TreewrightError(
            f"shard {shard.shard_index} failed on Ray ({cause}); run the command again to resume"
        ) from None
    for message in warning_messages:
        warnings.warn(message, TreewrightWarning, stacklevel=1)
    return output
