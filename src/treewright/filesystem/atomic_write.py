"""Atomic replacement of files and directories."""

import errno
import os
import shutil
import tempfile
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from treewright.errors import InputError

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PRIVATE_MODE = 0o600


def fsync_file(path: Path) -> None:
    """Flush a file to disk before it is renamed.

    Otherwise a power failure after the rename could leave an empty file. Some file systems also report a
    full disk only at this point.
    """
    with path.open("ab") as stream:
        os.fsync(stream.fileno())


@contextmanager
def replace_file_atomically(path: Path) -> Iterator[Path]:
    """Provide a temporary path to write to, and rename it to `path` if the block succeeds.

    An existing file keeps its owner, group, permissions and hard links. If a rename cannot preserve them, the
    complete temporary file is copied into the existing one instead.
    """
    target_path = Path(os.path.realpath(path))  # `Path.resolve` raises on a symlink loop.
    if not target_path.parent.is_dir():
        raise InputError(f"{path}: the directory {path.parent} does not exist")
    temporary_path = target_path.with_name(f".treewright-{uuid.uuid4().hex[:12]}.part")
    try:
        can_rename = True
        if target_path.exists():
            temporary_path.touch(_PRIVATE_MODE)
            can_rename = target_path.stat().st_nlink <= 1 and _copy_ownership(target_path, temporary_path)
            if can_rename:
                shutil.copystat(target_path, temporary_path)
            else:
                target_path.open("r+b").close()  # Report a read-only file before the block runs.
        yield temporary_path
        fsync_file(temporary_path)
        if can_rename:
            temporary_path.replace(target_path)
        else:
            _copy_in_place(temporary_path, target_path)
    except OSError as error:
        if error.errno in _DISK_FULL_ERRNOS or str(error.filename) == str(temporary_path):
            error.filename = str(path)  # Report the path that the user passed, not the temporary one.
        raise
    finally:
        temporary_path.unlink(missing_ok=True)


def create_file(path: Path, content: bytes) -> bool:
    """Write a new file and return True, or return False if `path` exists. No partial file is left on error.

    There is no old content to protect, so the file is not flushed to disk, which takes longer than parsing a
    sentence. Use this only for output that can be computed again.
    """
    try:
        stream = path.open("xb")
    except FileExistsError:
        return False
    try:
        with stream:
            stream.write(content)
    except BaseException as error:
        path.unlink(missing_ok=True)
        if isinstance(error, OSError):
            error.filename = str(path)
        raise
    return True


def replace_directory(
    directory: Path, staging_directory: Path, *, obsolete_names: Collection[str] = ()
) -> None:
    """Copy the contents of `staging_directory` into `directory`, which is left unchanged on failure.

    Other files in `directory` are kept, except those in `obsolete_names`.
    """
    directory = directory.resolve()
    directory.parent.mkdir(parents=True, exist_ok=True)
    staged_names = [path.name for path in staging_directory.iterdir()]
    with tempfile.TemporaryDirectory(
        prefix=f".{directory.name}-", dir=directory.parent
    ) as temporary_directory:
        new_directory, backup_directory = Path(temporary_directory, "new"), Path(temporary_directory, "old")
        if directory.exists():
            # An existing file may be read-only or a link into another model, so it is never overwritten.
            skipped_names = {str(directory): [*staged_names, *obsolete_names]}
            shutil.copytree(
                directory,
                new_directory,
                symlinks=True,
                copy_function=_link_or_copy,
                ignore=lambda parent, _: skipped_names.get(parent, []),
            )
        new_directory.mkdir(exist_ok=True)
        for path in sorted(staging_directory.rglob("*")):
            new_path = new_directory / path.relative_to(staging_directory)
            if path.is_dir():
                new_path.mkdir()
            else:
                fsync_file(shutil.copyfile(path, new_path))
        for name in [".", *staged_names]:
            if (directory / name).exists():
                _copy_ownership(directory / name, new_directory / name)
        try:
            if directory.exists():
                directory.rename(backup_directory)
            new_directory.rename(directory)
        finally:
            if backup_directory.exists() and not directory.exists():
                backup_directory.rename(directory)


def _copy_ownership(source_path: Path, target_path: Path) -> bool:
    """Copy the owner and group of `source_path` to `target_path`, and return whether it succeeded."""
    source_stat, target_stat = source_path.stat(), target_path.stat()
    if (source_stat.st_uid, source_stat.st_gid) != (target_stat.st_uid, target_stat.st_gid):
        try:
            os.chown(target_path, source_stat.st_uid, source_stat.st_gid)
        except OSError:
            return False
    return True


def _link_or_copy(source_path: str, target_path: str) -> None:
    """Create a hard link, which preserves the owner and other links, or copy the file if that fails."""
    with suppress(OSError):
        os.link(source_path, target_path)
        return
    shutil.copy2(source_path, target_path)


def _copy_in_place(source_path: Path, target_path: Path) -> None:
    """Copy the content of `source_path` into `target_path`, which keeps its inode."""
    old_size_bytes = target_path.stat().st_size
    try:
        # Extend the file first, so that a full disk is reported while the old content is intact.
        _copy_from_offset(source_path, target_path, old_size_bytes)
    except BaseException:
        os.truncate(target_path, old_size_bytes)
        raise
    # If the overwrite fails, this file is the only complete copy, so it must outlive the caller's cleanup.
    recovery_path = source_path.rename(source_path.with_suffix(".new"))
    try:
        _overwrite_content(recovery_path, target_path)
    except OSError as error:
        message = f"{error.strerror}; the file is incomplete, and its new content is in {recovery_path}"
        raise OSError(error.errno, message, str(target_path)) from None
    except BaseException:  # Ctrl-C or a termination signal.
        _overwrite_content(recovery_path, target_path)
        raise


def _overwrite_content(source_path: Path, target_path: Path) -> None:
    """Move the content of `source_path` into `target_path`."""
    os.truncate(target_path, source_path.stat().st_size)
    _copy_from_offset(source_path, target_path, 0)
    source_path.unlink()


def _copy_from_offset(source_path: Path, target_path: Path, offset: int) -> None:
    with source_path.open("rb") as source, target_path.open("r+b") as target:
        source.seek(offset)
        target.seek(offset)
        shutil.copyfileobj(source, target)
    fsync_file(target_path)
