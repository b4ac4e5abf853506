"""The workbench's import and file routes."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE
from support.server_process import start_server

JSONL_RECORD = '{"id": 1, "text": "Go"}'


def send_splice(server, revision, start, removed_count, conllu):
    body = {"revision": revision, "start": start, "n_removed": removed_count, "conllu": conllu}
    return server.patch("/workbench/file", json=body)


def fetch_revision(server):
    return server.get("/workbench/file").json()["revision"]


def test_import_record_file_is_rejected(server):
    response = server.post("/workbench/import", json={"text": JSONL_RECORD, "name": "a.jsonl"})
    assert response.status_code == 400
    assert "contains records" in response.text


def test_import_pasted_json_is_parsed_as_text(server):
    assert server.post("/workbench/import", json={"text": JSONL_RECORD}).status_code == 200


def test_save_file_accepts_only_valid_change_to_current_revision(file_server):
    path = file_server.path
    path.write_bytes(("\ufeff" + GAPPING_CONLLU + IMPLAUSIBLE_TREE).replace("\n", "\r\n").encode())
    old_revision = fetch_revision(file_server)
    new_revision = send_splice(file_server, old_revision, 1, 1, IMPLAUSIBLE_TREE * 2).json()["revision"]
    assert path.read_bytes() == (GAPPING_CONLLU + IMPLAUSIBLE_TREE * 2).replace("\n", "\r\n").encode()
    assert send_splice(file_server, old_revision, 0, 1, "").status_code == 409
    assert send_splice(file_server, new_revision, 0, 1, "not CoNLL-U").status_code == 400
    assert send_splice(file_server, new_revision, 3, 1, "").status_code == 400


def test_save_file_external_modification_is_not_overwritten(file_server):
    path = file_server.path
    path.write_bytes(IMPLAUSIBLE_TREE.encode())
    revision = fetch_revision(file_server)
    path.write_bytes(b"\xff external content")
    assert send_splice(file_server, revision, 0, 1, "").status_code == 409
    assert path.read_bytes() == b"\xff external content"
    assert list(path.parent.iterdir()) == [path]


def test_save_file_killed_server_leaves_complete_file(tmp_path):
    path = tmp_path / "work.conllu"
    padding = IMPLAUSIBLE_TREE.replace("gatos", "gatos" * 20_000) * 50
    path.write_bytes((IMPLAUSIBLE_TREE + padding).encode())
    with start_server("--file", path) as server, ThreadPoolExecutor(1) as executor:

        def save_repeatedly(revision):
            while True:
                for conllu in (GAPPING_CONLLU, IMPLAUSIBLE_TREE):
                    revision = send_splice(server, revision, 0, 1, conllu).json()["revision"]

        future = executor.submit(save_repeatedly, fetch_revision(server))
        while not (future.done() or any(tmp_path.glob(".*.part"))):
            time.sleep(0.001)
        server.process.kill()
        assert isinstance(future.exception(), httpx.TransportError)
    assert path.read_bytes().decode() in (IMPLAUSIBLE_TREE + padding, GAPPING_CONLLU + padding)
