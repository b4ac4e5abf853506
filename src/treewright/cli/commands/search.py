"""The `treewright search` command."""

import sys
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import check_output_not_input, open_inputs, resolve_corpus_paths
from treewright.cli.output import FIGURE_FORMATS, TIKZ_SUFFIXES, OutputFormat, validate_output_suffix
from treewright.errors import InputError
from treewright.filesystem.text_files import (
    DEFAULT_ENCODING,
    STANDARD_STREAM,
    get_base_name,
    get_display_name,
    open_text,
)
from treewright.formats.detection import CONLLU_SUFFIXES, JSON_SUFFIXES, InputFormat
from treewright.formats.records import OnError, RecordFields

if TYPE_CHECKING:
    from treewright.pipeline import Pipeline


class SearchFormat(StrEnum):
    """The values of `--output`."""

    concordance = "concordance"
    table = "table"
    csv = "csv"
    json = "json"
    conllu = "conllu"
    tree = "tree"
    svg = "svg"
    tikz = "tikz"


_COUNT_FORMATS = (SearchFormat.table, SearchFormat.csv, SearchFormat.json)
_FORMAT_BY_SUFFIX = {
    ".csv": SearchFormat.csv,
    **dict.fromkeys(JSON_SUFFIXES, SearchFormat.json),
    **dict.fromkeys(CONLLU_SUFFIXES, SearchFormat.conllu),
    ".tree": SearchFormat.tree,
    ".svg": SearchFormat.svg,
    **dict.fromkeys(TIKZ_SUFFIXES, SearchFormat.tikz),
}


def run_search_command(
    pattern: Annotated[
        str, typer.Argument(metavar="PATTERN", help="A Grew request, or @FILE to read it from a file.")
    ],
    files: options.InputFilesArgument = None,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    output_format: Annotated[
        SearchFormat | None,
        typer.Option(
            "--output", help="Output format. Default: concordance or table on a terminal, else conllu or csv."
        ),
    ] = None,
    output_directory: Annotated[
        str | None,
        typer.Option("--output-dir", metavar="DIR", help="Write one svg or tikz file per matching sentence."),
    ] = None,
    count: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="Count the matches by a key such as V.lemma. May be repeated."),
    ] = None,
    total: Annotated[bool, typer.Option("--total", help="Write only the number of matches.")] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Write only the first N matches or table rows.")
    ] = None,
    model: options.ModelOption = "base",
    lang: options.LanguageOption = None,
    input_format: options.InputFormatOption = InputFormat.auto,
    split_lines: Annotated[
        bool, typer.Option("--split-lines", help="End a sentence at every line break.")
    ] = False,
    grammar: options.GrammarsOption = None,
    lexicon: options.LexiconsOption = None,
    text_field: options.TextFieldOption = None,
    id_field: options.IdFieldOption = None,
    keep_field: options.KeepFieldsOption = None,
    on_error: options.OnErrorOption = OnError.stop,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
    force: options.ForceOption = False,
) -> None:
    """Find or count the matches of a tree pattern in CoNLL-U, or in raw text, which is parsed first."""
    from treewright.cli.search_output import SearchWriter
    from treewright.concurrency.thread_pool import resolve_thread_count
    from treewright.query.blocks import iter_input_blocks
    from treewright.query.missing_annotation import compute_annotation_level
    from treewright.query.syntax import parse_key, parse_request

    @cache
    def get_pipeline() -> "Pipeline":
        from treewright.pipeline import load

        return load(
            model, lang=lang, threads=threads, grammar=grammar, lexicon=lexicon, split_lines=split_lines
        )

    if total and (count or output_format or limit):
        raise InputError(
            "--total writes one number, and cannot be combined with --count, --output or --limit"
        )
    if output_directory is not None and (
        output_format not in FIGURE_FORMATS or count or output_path != STANDARD_STREAM
    ):
        raise InputError("--output-dir needs --output svg or tikz, and cannot be combined with -o or --count")
    pattern_path = pattern[1:] if pattern.startswith("@") else None
    if pattern_path:
        with open_text(pattern_path, None) as stream:
            request = parse_request(stream.read(), get_display_name(pattern_path))
    else:
        request = parse_request(pattern)
    keys = [parse_key(text, request) for text in count or ()]
    paths = resolve_corpus_paths(files, input_format, output_path, prefer_conllu=True)
    check_output_not_input([*paths, pattern_path, *(grammar or ()), *(lexicon or ())], output_path)
    fields = RecordFields.from_options(text_field, id_field, keep_field)
    inputs = open_inputs(paths, input_format, encoding, fields, on_error, output_path, OutputFormat.json)
    is_terminal = output_path == STANDARD_STREAM and sys.stdout is not None and sys.stdout.isatty()
    blocks = iter_input_blocks(inputs, get_pipeline, encoding, compute_annotation_level(request, keys))
    writer = SearchWriter(
        request, blocks, output_path, is_terminal, resolve_thread_count(threads), limit, force, fields.kept
    )
    if total:
        writer.write_total()
    elif output_directory is not None:
        writer.write_figure_files(Path(output_directory), str(output_format))
    elif count:
        writer.write_counts(
            count, keys, _resolve_search_format(output_format, output_path, is_terminal, has_keys=True)
        )
    else:
        writer.write_matches(_resolve_search_format(output_format, output_path, is_terminal, has_keys=False))


def _resolve_search_format(
    requested_format: SearchFormat | None, output_path: str, is_terminal: bool, *, has_keys: bool
) -> SearchFormat:
    """Return the requested format, or else the format of the file extension, or else the default."""
    if has_keys:
        default_format = SearchFormat.table if is_terminal else SearchFormat.csv
    else:
        default_format = SearchFormat.concordance if is_terminal else SearchFormat.conllu
    if requested_format is None:
        validate_output_suffix(
            output_path, _FORMAT_BY_SUFFIX, "use .conllu, .csv, .json, .svg or .tex, or set --output"
        )
    suffix = get_base_name(output_path).suffix.lower()
    output_format = requested_format or _FORMAT_BY_SUFFIX.get(suffix, default_format)
    if has_keys and output_format not in _COUNT_FORMATS:
        raise InputError(f"--count writes table, csv or json, but the output format is {output_format}")
    if not has_keys and output_format == SearchFormat.table:
        raise InputError("--output table needs --count; for a table of the matches, use --output csv")
    return output_format
