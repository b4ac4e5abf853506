"""Verify that a spawned worker would load the same files as its parent did."""

import stat
from contextlib import suppress
from pathlib import Path

from treewright.errors import InputError
from treewright.model_format.directory import MANIFEST_FILE_NAME
from treewright.rules.rule_set import BUNDLED_RULES_NAME
from treewright.runtime.options import Options

FileVersions = dict[str, tuple[int, int, int] | None]
"""The inode, size and modification time by path. None for a pipe, which cannot be read twice."""


def get_file_versions(options: Options, model_directory: Path | None) -> FileVersions:
    """Return the version of each file in `options`, and of the manifest, which has the model's checksums."""
    paths = [path for path in options.grammars + options.lexicons if path != BUNDLED_RULES_NAME]
    paths += filter(None, [*options.dictionaries, options.profile])
    if model_directory:
        paths.append(str(model_directory / MANIFEST_FILE_NAME))
    return {path: _get_file_version(path) for path in paths}


def verify_file_versions(file_versions: FileVersions) -> None:
    """Raise `InputError` unless every file still has its version in `file_versions`."""
    for path, version in file_versions.items():
        if version is None or version != _get_file_version(path):
            raise InputError(f"{path} has changed since it was loaded, or is not a regular file")


def _get_file_version(path: str) -> tuple[int, int, int] | None:
    with suppress(OSError, ValueError):
        status = Path(path).stat()
        if stat.S_ISREG(status.st_mode):
            return status.st_ino, status.st_size, status.st_mtime_ns
    return None
