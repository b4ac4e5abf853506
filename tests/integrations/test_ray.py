"""Shards as Ray tasks, and the Ray Data callable. They share a module so that Ray starts only once."""

import json
import os
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from datetime import UTC, datetime
from ipaddress import ip_address
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pytest
import ray
from support.helpers import assert_cli_error, format_jsonl, read_concatenated_shards, run_cli, wait_until

from treewright import InputError, Record, TreewrightWarning
from treewright.integrations.ray import Parse
from treewright.integrations.ray_tasks import connect_to_cluster, run_shard_tasks
from treewright.render.json_output import OptionalFields, format_document_json

TEXTS_BY_ID = {index: f"Ann, who has {index} cats, feeds them. Bo does not" for index in range(60)} | {
    60: None
}

LARGE_IDS = [2**62 + 1, 2**62 + 2, None]
TABLE = pa.table(
    {
        "id": LARGE_IDS,
        "text": ["Dogs bark.", None, "Go"],
        "time": pa.array([datetime(2020, 1, 1, tzinfo=UTC)] * 3, pa.timestamp("us", "Europe/Sofia")),
        "tags": [["a"], [], None],
    }
)


@pytest.fixture(scope="module")
def cluster_address():
    """Start Ray on the loopback interface. conftest.py sets the variables that Ray reads on import."""
    with tempfile.TemporaryDirectory() as directory, pytest.MonkeyPatch.context() as monkeypatch:
        # Without this file, Ray queries cloud metadata services even if usage statistics are disabled.
        Path(directory, "ray_bootstrap_config.yaml").write_text("{}")
        monkeypatch.setenv("HOME", directory)
        context = ray.init(
            "local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},
            include_dashboard=False,
            object_store_memory=100_000_000,
            _temp_dir=directory,
        )
        try:
            yield context.address_info["gcs_address"]
        finally:
            ray.shutdown()


def find_busy_worker():
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if "".join(process.cmdline()).startswith("ray::_process_shard"):
                return process
    return None


def test_run_shard_tasks_killed_worker_gives_identical_output(cluster_address, tmp_path):
    (tmp_path / "in.jsonl").write_text(format_jsonl(TEXTS_BY_ID | {61: "漢字 " * 40}))
    arguments = ["parse", tmp_path / "in.jsonl", "--output", "json", "--triples"]
    ray_arguments = ["--ray", cluster_address, "--output-dir", tmp_path / "out", "--shard-size", "10"]
    command = [sys.executable, "-m", "treewright", *arguments, *ray_arguments]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        wait_until(find_busy_worker).kill()
        assert "cannot tokenize" in process.stderr.read()  # the driver reissues a worker's warning
    assert process.returncode == 0
    assert read_concatenated_shards(tmp_path / "out") == run_cli(*arguments).stdout


def test_run_shard_tasks_worker_error_is_reported_in_one_line(cluster_address, tmp_path):
    result = run_cli("parse", "--ray", cluster_address, "--output-dir", tmp_path, stdin="1\tbroken\t_\n")
    assert_cli_error(result, "stdin:1: expected 10 tab-separated columns")


def test_parse_callable_in_map_batches_matches_pipeline(cluster_address, nlp):
    rows = [{"id": record_id, "text": text} for record_id, text in TEXTS_BY_ID.items()]
    dataset = ray.data.from_items(rows, override_num_blocks=2).map_batches(
        Parse,
        fn_constructor_kwargs={"triples": True},
        batch_size=16,
        compute=ray.data.ActorPoolStrategy(size=1),
    )
    actual = {row["id"]: json.loads(row["parse"]) for row in dataset.take_all()}
    expected = {
        document.id: json.loads(format_document_json(document, OptionalFields(triples=True)))
        for document in nlp.pipe(Record(*item) for item in TEXTS_BY_ID.items())
    }
    assert actual == expected


def test_parse_callable_pyarrow_batches_are_lossless(cluster_address):
    dataset = ray.data.from_arrow(TABLE).map_batches(
        Parse,
        fn_constructor_args=["fast"],
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=1),
    )
    table = dataset.take_batch(batch_format="pyarrow")
    assert table.drop_columns("parse").equals(TABLE)
    assert [json.loads(line)["id"] for line in table["parse"].to_pylist()] == LARGE_IDS


def test_parse_callable_dataframe_columns_are_unchanged():
    frame = TABLE.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get).set_axis([7, 5, 3])
    result = Parse("fast")(frame)
    assert "parse" not in frame
    pd.testing.assert_frame_equal(result.drop(columns="parse"), frame)
    assert [json.loads(line)["id"] for line in result["parse"]] == LARGE_IDS


def test_parse_callable_numpy_columns_are_unchanged():
    batch = {"text": np.array(["Go", "Stop"], object), "score": np.ma.masked_array([1, 2], [False, True])}
    result = Parse("fast")(batch)
    assert all(result[name] is column for name, column in batch.items())


def test_parse_callable_ids_rounded_by_numpy_format_raise():
    with pytest.raises(InputError, match='batch_format="pyarrow"'):
        Parse("fast")({name: TABLE[name].to_numpy() for name in ("id", "text")})


@pytest.mark.parametrize("record_ids", [[7, None], [7.5, None]])
def test_parse_callable_numpy_ids_with_null_keep_their_type(record_ids):
    table = pa.table({"id": record_ids, "text": ["Go", "Stop"]})
    result = Parse("fast")({name: table[name].to_numpy() for name in table.column_names})
    assert [str(json.loads(line)["id"]) for line in result["parse"]] == list(map(str, record_ids))


def test_cluster_fixture_listens_on_loopback_only(cluster_address):
    hosts = set()
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            connections = process.net_connections()
            hosts |= {
                connection.laddr.ip for connection in connections if connection.status == psutil.CONN_LISTEN
            }
    assert hosts
    assert all(ip_address(host.removeprefix("::ffff:")).is_loopback for host in hosts)


def test_parse_callable_dataframe_reports_invalid_record():
    parse_batch = Parse(text_field="body", on_error="record")
    json_lines = parse_batch(pd.DataFrame({"id": ["a", "b"], "body": ["Dogs bark.", 7]}))["parse"]
    documents = list(map(json.loads, json_lines))
    assert [document["id"] for document in documents] == ["a", "b"]
    assert ["error" in document for document in documents] == [False, True]


def test_parse_callable_missing_field_raises():
    with pytest.raises(InputError, match="no field 'body'; available fields: 'text'"):
        Parse(text_field="body")(pd.DataFrame({"text": ["Dogs bark."]}))


def test_connect_to_cluster_without_cluster_raises(monkeypatch):
    monkeypatch.setenv("RAY_ADDRESS", "local")
    with socket.socket() as non_listening_socket:
        non_listening_socket.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{non_listening_socket.getsockname()[1]}", "local", "", "auto"):
            with (
                pytest.raises(InputError, match="cannot connect to a Ray cluster"),
                connect_to_cluster(address),
            ):
                pytest.fail(f"connected to {address!r}")


def test_run_shard_tasks_without_large_enough_node_warns(monkeypatch):
    nodes = [{"Alive": True, "Resources": {"CPU": 2.0}}, {"Alive": False, "Resources": {"CPU": 8.0}}]
    monkeypatch.setattr(ray, "nodes", lambda: nodes)
    with pytest.raises(TreewrightWarning, match=r"\(--threads\) is 4, but no Ray node has that many CPUs"):
        next(run_shard_tasks(None, [], 4))


def test_parse_ray_option_missing_extra_reports_install_command(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys\nsys.modules['ray'] = None\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    result = run_cli("parse", "--ray", "auto", "--output-dir", tmp_path / "out", env=environment)
    assert_cli_error(result, 'pip install ".[ray]"')
