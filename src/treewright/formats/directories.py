"""Replace each directory among the input paths with the files that it contains."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.text_files import STANDARD_STREAM, PathLike, get_base_name, get_display_name
from treewright.formats.detection import FORMAT_BY_SUFFIX, InputFormat
from treewright.normalization import normalize_whitespace

_TEXT_SUFFIXES = ("", ".txt", ".text")
_SHARD_METADATA_NAMES = ("_settings.json", "_SUCCESS")
_MAX_LISTED_FILES = 3


class DirectoryFile(str):
    """The path of a file that was found in a directory. `document_id` is its relative path."""

    document_id: str


def expand_directories(
    paths: Iterable[PathLike],
    input_format: InputFormat = InputFormat.auto,
    *,
    prefer_conllu: bool = False,
    output_directory: PathLike | None = None,
) -> list[str]:
    """Return `paths`, with each directory replaced by its files of `input_format`, recursively and sorted.

    Args:
        paths: Files and directories. The ids of several directories are relative to their common parent.
        input_format: Selects the files by extension. If no file has one of its extensions, all are selected.
        prefer_conllu: With `auto`, select only the CoNLL-U files of a directory that has some. A treebank's
            directory also has a README, a licence and a copy of its text.
        output_directory: A directory to skip, because the caller writes to it.
    """
    names = [path if isinstance(path, str) else os.fspath(path) for path in paths]
    absolute_paths = {
        name: os.path.abspath(name)  # noqa: PTH100 (`Path.resolve` would follow links.)
        for name in names
        if name != STANDARD_STREAM and not isinstance(name, DirectoryFile) and name and Path(name).is_dir()
    }
    if not absolute_paths:
        return names
    id_root = os.path.commonpath(list(absolute_paths.values()))
    excluded_paths = frozenset([Path(output_directory).resolve()] if output_directory else [])
    expanded_paths: list[str] = []
    for name in names:
        if name not in absolute_paths:
            expanded_paths.append(name)
            continue
        if Path(name).resolve() in excluded_paths:
            raise InputError(f"{name} is also an input; choose another directory for --output-dir")
        id_parts, depth = Path(absolute_paths[name]).relative_to(id_root).parts, len(Path(name).parts)
        files = list(_iter_files(Path(name), excluded_paths))
        for path in _select_files(name, files, input_format, prefer_conllu):
            file = DirectoryFile(path)
            relative_path = Path(*id_parts, *path.parts[depth:])
            file.document_id = (
                normalize_whitespace(get_display_name(relative_path).replace(os.sep, "/")) or "_"
            )
            expanded_paths.append(file)
    return expanded_paths


def _iter_files(directory: Path, excluded_paths: frozenset[Path]) -> Iterator[Path]:
    """Yield the regular files below `directory` that are not hidden, sorted by their path components."""
    resolved_path = directory.resolve()
    if resolved_path in excluded_paths:  # It includes the ancestors, to which a symbolic link can lead.
        return
    for name in sorted(os.listdir(directory)):  # noqa: PTH208 (`Path` sorts differently on Windows.)
        path = directory / name
        if name.startswith(".") or name in _SHARD_METADATA_NAMES:
            continue
        if path.is_file() or not path.exists():  # Opening a dangling link reports the missing file.
            yield path
        elif path.is_dir():
            yield from _iter_files(path, excluded_paths | {resolved_path})


def _select_files(name: str, files: list[Path], input_format: InputFormat, prefer_conllu: bool) -> list[Path]:
    """Return the `files` of `input_format`, and warn about the others. `name` is that of their directory."""
    if not files:
        raise InputError(f"{get_display_name(name)}: the directory contains no files")
    file_formats = list(map(_get_suffix_format, files))
    selected_formats: set[InputFormat | None] = {input_format}
    if input_format in (InputFormat.lines, InputFormat.tokens):
        selected_formats = {InputFormat.text}
    elif input_format == InputFormat.auto:
        has_treebank = prefer_conllu and InputFormat.conllu in file_formats
        selected_formats = {InputFormat.conllu} if has_treebank else set(InputFormat)
    files_by_selection = defaultdict(list)
    for path, file_format in zip(files, file_formats, strict=True):
        files_by_selection[file_format in selected_formats].append(path)
    selected_files, skipped_files = files_by_selection[True], files_by_selection[False]
    if not selected_files and input_format == InputFormat.auto:
        raise InputError(
            f"{get_display_name(name)}: no file has the extension of a supported format "
            f"({_format_file_list(name, files)}); set input (--input) to read all of them"
        )
    # The other files of a treebank's directory never contain trees.
    if selected_files and skipped_files and input_format != InputFormat.conllu:
        warnings.warn(
            f"{get_display_name(name)}: skipped {len(skipped_files):,} of {len(files):,} files because of "
            f"their extension ({_format_file_list(name, skipped_files)}); to read one, pass its path",
            TreewrightWarning,
            stacklevel=1,
        )
    return selected_files or files


def _get_suffix_format(path: Path) -> InputFormat | None:
    suffix = get_base_name(path).suffix.lower()
    is_text = suffix in _TEXT_SUFFIXES or suffix[1:].isdigit()
    return InputFormat.text if is_text else FORMAT_BY_SUFFIX.get(suffix)


def _format_file_list(directory_name: str, files: list[Path]) -> str:
    names = [repr(get_display_name(path.relative_to(directory_name))) for path in files[:_MAX_LISTED_FILES]]
    return ", ".join(names + ["…"] * (len(files) > _MAX_LISTED_FILES))
