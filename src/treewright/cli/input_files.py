"""Opening of input files, with checks that the output does not overwrite them."""

import os
import stat
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from treewright.cli.output import OutputFormat
from treewright.document.sentence import Sentence
from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.line_reader import read_text_blocks
from treewright.filesystem.text_files import STANDARD_STREAM, get_display_name, open_text
from treewright.formats.conllu import read
from treewright.formats.detection import MARKUP_FORMATS, InputFormat, detect_format
from treewright.formats.directories import DirectoryFile, expand_directories
from treewright.formats.records import OnError, Record, RecordFields
from treewright.formats.sources import InputSource, deduplicate_input_ids, read_inputs

_STDIN_DESCRIPTOR = 0
_STDOUT_DESCRIPTOR = 1


def resolve_input_paths(files: list[str] | None) -> list[str]:
    """Return `files`, or stdin by default. Raise if a file is missing or is the target of stdout."""
    paths = files or [STANDARD_STREAM]
    for path in set(paths) - {STANDARD_STREAM}:
        Path(path).stat()  # Report a missing file before the others are processed.
    for path in paths:
        if _is_same_file(path, _STDOUT_DESCRIPTOR):  # Appending to the input would never terminate.
            raise InputError(
                f"{get_display_name(path)} is both an input and the target of stdout; use -o to replace it"
            )
    return paths


def resolve_corpus_paths(
    files: list[str] | None,
    input_format: InputFormat,
    output_path: str,
    *,
    prefer_conllu: bool = False,
    output_directory: str | None = None,
) -> list[str]:
    """Apply `resolve_input_paths` after `expand_directories`. No directory may contain the output file."""
    paths = expand_directories(
        files or (), input_format, prefer_conllu=prefer_conllu, output_directory=output_directory
    )
    if output_path != STANDARD_STREAM and any(
        isinstance(path, DirectoryFile) and _is_same_file(path, output_path) for path in paths
    ):
        raise InputError(
            f"{output_path} is in an input directory, and would be read as input; set a different -o"
        )
    return resolve_input_paths(paths)


def open_inputs(
    paths: list[str],
    input_format: InputFormat,
    encoding: str,
    fields: RecordFields,
    on_error: OnError,
    output_path: str,
    output_format: OutputFormat,
) -> Iterator[InputSource | Record]:
    """Yield the sources and records in `paths`. Warn about invalid records, which only JSON output lists."""
    inputs = read_inputs(paths, input_format, encoding, fields, on_error)
    if output_format == OutputFormat.conllu:
        inputs = deduplicate_input_ids(inputs)
    else:
        check_output_not_input(paths, output_path)  # Only CoNLL-U output contains all of the input.
    has_records = has_markup = False
    for item in inputs:
        if isinstance(item, Record):
            if not has_records:
                check_output_not_input(paths, output_path)  # No output keeps a record's other fields.
            has_records = True
            if item.error:
                warnings.warn(item.error, TreewrightWarning, stacklevel=1)
        elif item.format in MARKUP_FORMATS and not has_markup:
            check_output_not_input(paths, output_path)  # No output keeps the markup.
            has_markup = True
        yield item


def read_conllu_files(files: list[str] | None, encoding: str) -> Iterator[Sentence]:
    """Return an iterator over the sentences of `files`, or of stdin if there are none."""
    return chain.from_iterable(read(path, encoding=encoding) for path in resolve_input_paths(files))


def can_contain_conllu(paths: list[str], input_format: InputFormat, encoding: str) -> bool:
    """Return False if no input is CoNLL-U. A pipe cannot be read twice, so its format counts as unknown."""
    if input_format != InputFormat.auto:
        return input_format == InputFormat.conllu
    for path in paths:
        if path == STANDARD_STREAM or not Path(path).is_file():
            return True
        with open_text(path, encoding) as stream:
            if detect_format(path, read_text_blocks(stream, get_display_name(path)))[0] == InputFormat.conllu:
                return True
    return False


def check_output_not_input(
    input_paths: Sequence[str | None], output_path: str, option_name: str = "-o"
) -> None:
    """Raise `InputError` if `output_path` is one of `input_paths`. None entries are ignored.

    Pass only the inputs whose contents the output does not preserve.
    """
    if output_path != STANDARD_STREAM and any(
        path and _is_same_file(path, output_path) for path in input_paths
    ):
        raise InputError(
            f"{output_path} is also an input and would be overwritten; set a different {option_name}"
        )


def _is_same_file(input_path: str, output: str | int) -> bool:
    """Return whether `input_path` and `output`, a path or file descriptor, are the same regular file.

    Redirected stdin is compared by its underlying file. Terminals and other devices never match.
    """
    with suppress(OSError):
        input_stat, output_stat = map(
            os.stat, (_STDIN_DESCRIPTOR if input_path == STANDARD_STREAM else input_path, output)
        )
        return stat.S_ISREG(input_stat.st_mode) and os.path.samestat(input_stat, output_stat)
    return False
