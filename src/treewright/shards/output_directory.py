"""An output directory of shards that a later run can resume.

A shard's file name contains its index and the digest of its input. The atomic rename that completes a shard
therefore also records its input, and there is no separate manifest that could become inconsistent.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import msgspec
from filelock import FileLock, Timeout

from treewright.errors import InputError
from treewright.filesystem.atomic_write import replace_file_atomically
from treewright.shards.partitioning import Shard

# Spark, Arrow and Ray Data ignore files whose names start with "_" or ".".
_SETTINGS_FILE_NAME = "_settings.json"
_SUCCESS_FILE_NAME = "_SUCCESS"
_LOCK_FILE_NAME = ".lock"
_SHARD_NAME_PATTERN = re.compile(r"part-(\d{6,})-[0-9a-f]{16}\.\w+")
_DIRECTORY_SUGGESTION = "use a different output directory (--output-dir)"


class ShardDirectory:
    """A locked directory of shards. Create it with `open_output_directory`."""

    def __init__(self, path: Path, suffix: str, pending_renames: ExitStack) -> None:
        self.skipped_count = 0
        self._path = path
        self._suffix = suffix
        self._pending_renames = pending_renames
        self._unverified_paths_by_index = {
            int(match[1]): file_path
            for file_path in path.iterdir()
            if (match := _SHARD_NAME_PATTERN.fullmatch(file_path.name))
        }

    def iter_pending_shards(self, shards: Iterable[Shard]) -> Iterator[Shard]:
        """Yield the shards that have no file, and verify the digest of each existing file."""
        unverified_paths = self._unverified_paths_by_index
        for shard in shards:
            existing_path = unverified_paths.get(shard.shard_index)
            if existing_path is None:
                (self._path / _SUCCESS_FILE_NAME).unlink(missing_ok=True)
                yield shard
            elif existing_path != self._build_shard_path(shard):
                raise _create_input_mismatch_error(existing_path)
            else:
                del unverified_paths[shard.shard_index]
                self.skipped_count += 1
                self._commit_if_verified()
        if unverified_paths:
            raise _create_input_mismatch_error(unverified_paths[min(unverified_paths)])

    def write_shard(self, shard: Shard, output: Iterable[str]) -> None:
        """Write `output` to a temporary file, which is renamed once all existing shards are verified."""
        with ExitStack() as stack:
            temporary_path = stack.enter_context(replace_file_atomically(self._build_shard_path(shard)))
            with temporary_path.open("wb") as stream:
                stream.writelines(map(str.encode, output))
            self._pending_renames.enter_context(stack.pop_all())
        self._commit_if_verified()

    def _commit_if_verified(self) -> None:
        """Rename the new shards if the input digests of all existing shards are verified."""
        if not self._unverified_paths_by_index:
            self._pending_renames.close()

    def _build_shard_path(self, shard: Shard) -> Path:
        return self._path / f"part-{shard.shard_index:06}-{shard.compute_digest()}.{self._suffix}"


@contextmanager
def open_output_directory(path: Path, suffix: str, settings: dict[str, Any]) -> Iterator[ShardDirectory]:
    """Lock the directory `path` for a run with `settings`, and create `_SUCCESS` if the run succeeds."""
    if path.is_file():
        raise InputError(f"{path} is a file, not a directory; {_DIRECTORY_SUGGESTION}")
    path.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(path / _LOCK_FILE_NAME, timeout=0))
        except Timeout:
            raise InputError(
                f"{path}: another run is writing to this directory; "
                f"wait for it to finish, or {_DIRECTORY_SUGGESTION}"
            ) from None
        encoded_settings = msgspec.json.encode(settings)
        if any(path.glob("part-*")):
            _verify_run_settings(path, encoded_settings)
        else:
            with replace_file_atomically(path / _SETTINGS_FILE_NAME) as temporary_path:
                temporary_path.write_bytes(msgspec.json.format(encoded_settings) + b"\n")
        for stale_path in path.glob(".treewright-*.part"):  # temporary files of a killed run
            stale_path.unlink()
        yield ShardDirectory(path, suffix, stack.enter_context(ExitStack()))
        (path / _SUCCESS_FILE_NAME).touch()


def has_shards(path: Path) -> bool:
    """Return whether `path` is a directory of shards."""
    return (path / _SETTINGS_FILE_NAME).is_file() and any(path.glob("part-*"))


def read_stored_settings(directory: Path) -> dict[str, Any] | None:
    """Return the settings of the shards in `directory`, or None if it has no shards or no valid settings."""
    if not any(directory.glob("part-*")):
        return None
    try:
        return msgspec.json.decode((directory / _SETTINGS_FILE_NAME).read_bytes(), type=dict)
    except (FileNotFoundError, msgspec.DecodeError):
        return None


def _verify_run_settings(directory: Path, encoded_settings: bytes) -> None:
    """Raise `InputError` unless the existing shards in `directory` were written with the same settings."""
    if (stored_settings := read_stored_settings(directory)) is None:
        raise InputError(
            f"{directory} has shards, but no valid {_SETTINGS_FILE_NAME}; {_DIRECTORY_SUGGESTION}"
        )
    settings = msgspec.json.decode(encoded_settings)
    differences = [
        f"{name} was {stored_settings.get(name)!r:.24} and is {settings.get(name)!r:.24}"
        for name in settings | stored_settings
        if stored_settings.get(name) != settings.get(name)
    ]
    if differences:
        raise InputError(
            f"{directory} has shards that were written with different settings: {'; '.join(differences)}; "
            f"use the previous settings, or {_DIRECTORY_SUGGESTION}"
        )


def _create_input_mismatch_error(shard_path: Path) -> InputError:
    return InputError(
        f"{shard_path} was produced from different input; "
        f"delete it to recompute it, or {_DIRECTORY_SUGGESTION}"
    )
