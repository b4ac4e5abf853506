"""Open text files, gzip files and standard streams."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from treewright.errors import InputError
from treewright.filesystem.atomic_write import replace_file_atomically

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
DEFAULT_ENCODING = "utf-8-sig"

_GZIP_SUFFIX = ".gz"
_DESCRIPTOR_PATH_PATTERN = re.compile(r"/dev/(stdout|stderr|fd/)|/proc/\w+/fd/")
# Decoding never produces a lone surrogate, so one can mark the position of invalid bytes.
# With a low byte that is rare in text, `str.partition` finds it at the speed of memchr.
_INVALID_BYTES_SENTINEL = "\udbfe"
_ERROR_HANDLER_NAME = "treewright.mark"

codecs.register_error(_ERROR_HANDLER_NAME, lambda error: (_INVALID_BYTES_SENTINEL, error.end))


class _LineCountingReader(io.TextIOWrapper):
    """A text stream that raises `UnicodeError` for invalid bytes, with `line_number` set to their line."""

    def __init__(self, buffer: Any, encoding: str) -> None:
        super().__init__(buffer, encoding, _ERROR_HANDLER_NAME, newline="")
        self.line_number = 1
        self._follows_carriage_return = False

    def read(self, size: int | None = -1, /) -> str:
        return self._validate_text(super().read(size))

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        return self._validate_text(super().readline(size))

    def _validate_text(self, text: str) -> str:
        valid_text, sentinel, _ = text.partition(_INVALID_BYTES_SENTINEL)
        self.line_number += valid_text.count("\n") - (self._follows_carriage_return and text[:1] == "\n")
        if "\r" in valid_text:
            self.line_number += valid_text.count("\r") - valid_text.count("\r\n")
        self._follows_carriage_return = text.endswith("\r")
        if sentinel:
            raise UnicodeError
        return text


def get_display_name(path: PathLike) -> str:
    """Return the name of `path` for messages and ids.

    Python represents the bytes that the locale cannot decode as surrogates, which cannot be written as UTF-8.
    They are decoded again as UTF-8, or replaced.
    """
    name = "stdin" if path == STANDARD_STREAM else str(path)
    return name.encode(errors="surrogateescape").decode(errors="replace")


def get_base_name(path: PathLike) -> Path:
    """Return the file name without its directory and without `.gz`."""
    directory, name = os.path.split(get_display_name(path))
    if name in ("", "."):  # `Path` ignores these components, but takes much longer than `os.path`.
        name = Path(directory).name
    return Path(name[: -len(_GZIP_SUFFIX)] if is_gzip_path(path) else name)


def expand_user_path(path: PathLike) -> Path:
    """Expand a leading `~`. Unlike `Path.expanduser`, this does not raise for an unknown user name."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def is_gzip_path(path: PathLike) -> bool:
    """Return whether `path` ends in `.gz`, ignoring case."""
    return str(path).lower().endswith(_GZIP_SUFFIX)


def normalize_encoding(encoding: str) -> str:
    """Return the canonical codec name. UTF-8 maps to `utf-8-sig`, which accepts a byte order mark."""
    try:
        codec_name = codecs.lookup(encoding).name
    except LookupError:
        raise _build_encoding_error(encoding) from None
    return DEFAULT_ENCODING if codec_name == "utf-8" else codec_name


@contextmanager
def open_text(path: PathLike, encoding: str | None = DEFAULT_ENCODING) -> Iterator[TextIO]:
    """Open a file, a `.gz` file or stdin ("-"). Newlines are not translated, so that offsets stay valid.

    Pass `encoding=None` for rule and settings files, which are UTF-8 regardless of the encoding option.
    """
    name = get_display_name(path)
    if path == STANDARD_STREAM and sys.stdin is None:
        raise InputError("stdin is closed; pass the path of an input file")
    suggestion = "set encoding (--encoding)" if encoding else "save it as UTF-8"
    encoding = encoding or DEFAULT_ENCODING
    with ExitStack() as stack:
        open_file = gzip.open if is_gzip_path(path) else open
        buffer = sys.stdin.buffer if path == STANDARD_STREAM else stack.enter_context(open_file(path, "rb"))
        try:
            stream = _LineCountingReader(buffer, normalize_encoding(encoding))
        except LookupError:  # A codec that is not a text encoding, such as hex.
            raise _build_encoding_error(encoding) from None
        stack.callback(stream.detach)
        try:
            yield stream
        except UnicodeError:
            location = f"{name}:{stream.line_number}"
            raise InputError(f"{location}: not valid {encoding.removesuffix('-sig')}; {suggestion}") from None
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{name}: not a complete gzip file ({error})") from None


@contextmanager
def open_output(path: PathLike, validate_content: Callable[[Path], None] | None = None) -> Iterator[TextIO]:
    """Open stdout ("-") or a file for UTF-8 text. A regular file is replaced atomically on success.

    `validate_content` receives the complete temporary file, and may raise to prevent the replacement.
    """
    if path == STANDARD_STREAM:
        if sys.stdout is None:
            raise InputError("stdout is closed; set an output path (-o)")
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="\n")
        yield sys.stdout
        sys.stdout.flush()
        return
    if is_stream_path(path):
        with _open_file_writer(Path(path), "ab", is_compressed=is_gzip_path(path)) as stream:
            yield stream
        return
    with replace_file_atomically(Path(path)) as temporary_path:
        with _open_file_writer(temporary_path, "wb", is_compressed=is_gzip_path(path)) as stream:
            yield stream
        if validate_content:
            validate_content(temporary_path)


def is_stream_path(path: PathLike) -> bool:
    """Return whether `path` is stdout, a device, a pipe or a file descriptor, which are not replaced."""
    is_descriptor = path == STANDARD_STREAM or _DESCRIPTOR_PATH_PATTERN.match(str(path))
    return bool(is_descriptor) or (Path(path).exists() and not Path(path).is_file())


@contextmanager
def _open_file_writer(path: Path, mode: str, *, is_compressed: bool) -> Iterator[TextIO]:
    with path.open(mode) as file:
        # Omit the file name and the timestamp from the gzip header, so that the output is reproducible.
        buffer: Any = gzip.GzipFile("", mode, fileobj=file, mtime=0) if is_compressed else file
        with io.TextIOWrapper(buffer, encoding="utf-8", newline="\n") as stream:
            yield stream


def _build_encoding_error(encoding: str) -> InputError:
    return InputError(f"unknown encoding {encoding!r}; try utf-8, utf-16, cp1251 or cp1252")
