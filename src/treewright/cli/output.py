"""Output of a command's sentences in the requested format."""

import sys
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from treewright.cli.output_protection import open_protected_output
from treewright.document.sentence import Document, Sentence
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.concatenation import flatten_sentences
from treewright.formats.conllu_writer import ensure_declaration
from treewright.formats.detection import JSON_SUFFIXES
from treewright.formats.sentence_ids import get_path_id_stem
from treewright.progress import track_progress
from treewright.render.output_formats import (
    FIGURE_FORMATS,
    FORMAT_BY_SUFFIX,
    TIKZ_SUFFIXES,
    OutputFormat,
    ParsedItems,
    get_suffix,
    is_format_suffix,
    render_output,
    write_csv_byte_order_mark,
)

if TYPE_CHECKING:
    from treewright.render.json_output import OptionalFields

__all__ = [
    "FIGURE_FORMATS",
    "TIKZ_SUFFIXES",
    "OutputFormat",
    "ParsedItems",
    "format_truncated_list",
    "render_output",
    "resolve_output_format",
    "resolve_report_format",
    "track_word_progress",
    "validate_output_suffix",
    "write_csv_byte_order_mark",
    "write_output",
]

_MAX_LISTED_NAME_COUNT = 10


def resolve_output_format(requested_format: OutputFormat | None, output_path: str) -> OutputFormat:
    """Return `requested_format`, or else the format of the file extension, or else CoNLL-U."""
    if requested_format:
        return requested_format
    validate_output_suffix(
        output_path, FORMAT_BY_SUFFIX, "use .conllu, .json, .csv, .svg or .tex, or set --output"
    )
    return FORMAT_BY_SUFFIX.get(get_suffix(output_path), OutputFormat.conllu)


def resolve_report_format(as_json: bool, output_path: str) -> bool:
    """Return whether a report is written as JSON: with `--json`, or to a file with a JSON extension."""
    if not as_json:
        validate_output_suffix(output_path, JSON_SUFFIXES, "use .txt or .json")
    return as_json or get_suffix(output_path) in JSON_SUFFIXES


def validate_output_suffix(
    output_path: str, supported_suffixes: Container[str] = (), suggestion: str = "use .txt"
) -> None:
    """Raise `InputError` if `output_path` has the extension of a format outside `supported_suffixes`."""
    suffix = get_suffix(output_path)
    if is_format_suffix(suffix) and suffix not in supported_suffixes:
        raise InputError(f"-o is {output_path}, but this command cannot write {suffix} files; {suggestion}")


def write_output(
    output_format: OutputFormat,
    items: ParsedItems,
    output_path: str,
    optional_fields: "OptionalFields | None" = None,
    *,
    field_names: Sequence[str] = (),
    force: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Write `items` to `output_path`, and display progress unless the output goes to the terminal.

    `force` and `encoding` are passed to `open_protected_output`.
    """
    is_conllu = output_format == OutputFormat.conllu
    with open_protected_output(output_path, force=force, is_conllu=is_conllu, encoding=encoding) as stream:
        if output_format == OutputFormat.csv:
            write_csv_byte_order_mark(stream, output_path)
        is_terminal_output = output_path == STANDARD_STREAM and sys.stdout.isatty()
        items = track_word_progress(items, enabled=not is_terminal_output)
        if output_format == OutputFormat.svg:
            from treewright.render.svg import limit_svg_sentences

            suggestion = "use parse with --sentence ID, or with --output-dir DIR for one file per sentence"
            items = limit_svg_sentences(flatten_sentences(items), suggestion)
        id_stem = get_path_id_stem(output_path)
        fragments = render_output(
            items,
            output_format=output_format,
            id_stem=id_stem,
            optional_fields=optional_fields,
            field_names=field_names,
        )
        stream.writelines(ensure_declaration(fragments, output_path) if is_conllu else fragments)


def track_word_progress(items: ParsedItems, *, enabled: bool = True) -> ParsedItems:
    """Yield `items`, and display the running word count."""
    return track_progress(items, "words", get_size=_count_words, enabled=enabled)


def format_truncated_list(names: list[str]) -> str:
    """Join `names` with commas, truncated to `_MAX_LISTED_NAME_COUNT` names and an ellipsis."""
    if len(names) > _MAX_LISTED_NAME_COUNT:
        names = [*names[:_MAX_LISTED_NAME_COUNT], "…"]
    return ", ".join(names)


def _count_words(item: Sentence | Document) -> int:
    return sum(map(len, flatten_sentences([item])))
