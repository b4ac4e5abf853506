"""Decoding errors, and the metadata of a replaced file."""

import errno
import gzip
import os

import pytest

from treewright import InputError
from treewright.filesystem import atomic_write
from treewright.filesystem.line_reader import read_lines
from treewright.filesystem.text_files import open_output, open_text

requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change the owner of a file")


def write_text(path, text):
    with open_output(path) as stream:
        stream.write(text)


@pytest.fixture
def linked_paths(tmp_path):
    (tmp_path / "a").write_text("old text")
    (tmp_path / "b").hardlink_to(tmp_path / "a")
    return tmp_path / "a", tmp_path / "b"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("read_stream", [list, lambda stream: list(read_lines(stream, "a"))])
@pytest.mark.parametrize(("encoding", "invalid_bytes"), [("utf-8", b"\xff"), ("utf-16-le", b"\0\xdc")])
def test_open_text_invalid_bytes_report_line(tmp_path, newline, read_stream, encoding, invalid_bytes):
    (path := tmp_path / "a").write_bytes(f"Њ{newline}".encode(encoding) * 30_000 + invalid_bytes)
    with (
        pytest.raises(InputError, match=f"a:30001: not valid {encoding}"),
        open_text(path, encoding) as stream,
    ):
        read_stream(stream)


def test_open_output_gzip_header_has_no_name_or_time(tmp_path):
    write_text(path := tmp_path / "a.gz", "text")
    assert path.read_bytes()[3:8] == bytes(5)
    assert gzip.decompress(path.read_bytes()) == b"text"


@pytest.mark.parametrize("text", ["", "new", "a longer new text"])
def test_open_output_keeps_hard_links(tmp_path, linked_paths, text):
    write_text(linked_paths[0], text)
    assert linked_paths[1].read_text() == text
    assert sorted(tmp_path.iterdir()) == list(linked_paths)


@pytest.mark.parametrize(
    ("failing_offset", "error", "expected_text"),
    [(8, OSError(errno.ENOSPC, "full"), "old text"), (0, KeyboardInterrupt(), "a longer new text")],
)
def test_open_output_failed_copy_leaves_complete_file(
    tmp_path, linked_paths, monkeypatch, failing_offset, error, expected_text
):
    copy_file = atomic_write.shutil.copyfileobj

    def copy_or_raise_once(source, target):
        if source.tell() != failing_offset:
            return copy_file(source, target)
        monkeypatch.undo()
        target.write(source.read(2))
        raise error

    monkeypatch.setattr(atomic_write.shutil, "copyfileobj", copy_or_raise_once)
    with pytest.raises(type(error)):
        write_text(linked_paths[0], "a longer new text")
    assert linked_paths[1].read_text() == expected_text
    assert sorted(tmp_path.iterdir()) == list(linked_paths)


@requires_root
@pytest.mark.parametrize("can_change_owner", [True, False])
def test_open_output_keeps_owner_and_group(tmp_path, monkeypatch, can_change_owner):
    def raise_permission_error(*_):
        raise PermissionError

    (path := tmp_path / "a").write_text("old")
    os.chown(path, 1234, 5678)
    if not can_change_owner:
        monkeypatch.setattr(os, "chown", raise_permission_error)
    write_text(path, "new")
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)
    assert path.read_text() == "new"
