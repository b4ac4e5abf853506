"""Read and write either a path or a file that the caller has opened."""

import codecs
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, TextIO, cast

from treewright.errors import InputError
from treewright.filesystem.text_files import PathLike, normalize_encoding, open_output, open_text

PathOrFile = PathLike | IO[str] | IO[bytes]


def is_file_object(value: object) -> bool:
    """Return whether `value` is a readable file. Iterating over it would yield lines that look like paths."""
    return hasattr(value, "read")


def get_file_path(file: PathOrFile) -> PathLike:
    """Return the path or name of `file` for messages and generated ids, or "file" if it has no name."""
    if isinstance(file, str | os.PathLike):
        return file
    name = getattr(file, "name", None)
    return name.strip("<>") if name and isinstance(name, str) else "file"


@contextmanager
def open_readable(file: PathOrFile, encoding: str) -> Iterator[TextIO]:
    """Call `open_text` for a path. An open file stays open, and `encoding` applies if it is binary."""
    if isinstance(file, str | os.PathLike):
        with open_text(file, encoding) as stream:
            yield stream
        return
    is_binary = isinstance(file.read(0), bytes)
    try:
        yield cast(
            "TextIO", codecs.getreader(normalize_encoding(encoding))(cast("Any", file)) if is_binary else file
        )
    except UnicodeDecodeError as error:
        suggestion = "set encoding" if is_binary else "open the file with its encoding"
        raise InputError(f"{get_file_path(file)}: not valid {error.encoding}; {suggestion}") from None


@contextmanager
def open_writable(file: PathOrFile) -> Iterator[TextIO]:
    """Call `open_output` for a path. An open file stays open, and receives UTF-8 if it is binary."""
    if isinstance(file, str | os.PathLike):
        with open_output(file) as stream:
            yield stream
        return
    writer: Any = file
    try:
        writer.write("")  # Wrappers such as `NamedTemporaryFile` have no base class that shows their mode.
    except TypeError:
        writer = codecs.getwriter("utf-8")(writer)
    yield writer
