"""The output formats of sentences, their file extensions, and `write`. Renderers are imported on use."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import chain, islice
from typing import TYPE_CHECKING, Literal, TextIO

from treewright.config import parse_enum_option
from treewright.document.sentence import Document, Sentence
from treewright.errors import InputError
from treewright.filesystem.file_objects import PathOrFile, get_file_path, open_writable
from treewright.filesystem.text_files import (
    get_base_name,
    is_stream_path,
)
from treewright.formats import conllu
from treewright.formats.concatenation import SentenceInput, concatenate_documents, flatten_sentences
from treewright.formats.conllu_writer import iter_conllu
from treewright.formats.detection import CONLLU_SUFFIXES, JSON_SUFFIXES
from treewright.formats.sentence_ids import get_path_id_stem

if TYPE_CHECKING:
    from treewright.render.diagram import Figure
    from treewright.render.json_output import OptionalFields

ParsedItems = Iterable[Sentence | Document]


class OutputFormat(StrEnum):
    """The values of `--output`."""

    conllu = "conllu"
    json = "json"
    csv = "csv"
    tree = "tree"
    svg = "svg"
    tikz = "tikz"
    brackets = "brackets"


OutputFormatName = OutputFormat | Literal["conllu", "json", "csv", "tree", "svg", "tikz", "brackets"]

FIGURE_FORMATS: tuple[str, ...] = (OutputFormat.svg, OutputFormat.tikz)
TIKZ_SUFFIXES = (".tex", ".tikz")
FORMAT_BY_SUFFIX = (
    dict.fromkeys(CONLLU_SUFFIXES, OutputFormat.conllu)
    | dict.fromkeys(JSON_SUFFIXES, OutputFormat.json)
    | dict.fromkeys(TIKZ_SUFFIXES, OutputFormat.tikz)
    | {".csv": OutputFormat.csv}
    | {".svg": OutputFormat.svg, ".tree": OutputFormat.tree, ".brackets": OutputFormat.brackets}
)
# Other extensions, such as .txt or .out, imply no format.
_UNSUPPORTED_SUFFIX_PATTERN = re.compile(
    r"\.(tsv|xlsx?|ods|parquet|arrow|feather|avro|sqlite|db|pkl|pickle|spacy|xml|tei|ya?ml|toml|html?"
    r"|pdf|docx?|odt|rtf|dot|png|jpe?g|gif|webp|eps|zip|tar|tgz|bz2|xz|zst|7z)"
)


def write(annotated: SentenceInput, path: PathOrFile, *, output: OutputFormatName | None = None) -> None:
    """Write sentences or documents to an open file, or atomically to a path. "-" is stdout.

    `output` defaults to the format of the file extension, or else CoNLL-U.
    """
    file_path = str(get_file_path(path))
    suffix = get_suffix(file_path)
    if output is None and suffix not in FORMAT_BY_SUFFIX and is_format_suffix(suffix):
        raise InputError(
            f"{file_path}: cannot write {suffix} files; use .conllu, .json, .csv, .svg or .tex, or set output"
        )
    output_format = parse_enum_option(
        OutputFormat, output or FORMAT_BY_SUFFIX.get(suffix, OutputFormat.conllu), "output"
    )
    items: ParsedItems = [annotated] if isinstance(annotated, Sentence | Document) else annotated
    if output_format == OutputFormat.conllu:
        conllu.write(annotated, path)
        return
    if output_format == OutputFormat.svg:
        from treewright.render.svg import limit_svg_sentences

        items = limit_svg_sentences(flatten_sentences(items), "write one file per sentence")
    with open_writable(path) as stream:
        remaining_items = iter(items)
        first_items = list(islice(remaining_items, 1))
        if output_format == OutputFormat.csv and not hasattr(path, "write"):
            write_csv_byte_order_mark(stream, file_path)
        for fragment in render_output(
            chain(first_items, remaining_items),
            output_format=output_format,
            id_stem=get_path_id_stem(file_path),
            optional_fields=None,
            field_names=[key for item in first_items if isinstance(item, Document) for key in item.fields],
        ):
            stream.write(fragment)


def get_suffix(path: str) -> str:
    """Return the lowercase extension of `path`, without `.gz`."""
    return get_base_name(path).suffix.lower()


def is_format_suffix(suffix: str) -> bool:
    """Return whether `suffix` implies a file format, which may be unsupported."""
    return suffix in FORMAT_BY_SUFFIX or bool(_UNSUPPORTED_SUFFIX_PATTERN.fullmatch(suffix))


def write_csv_byte_order_mark(stream: TextIO, output_path: str) -> None:
    """Write a byte order mark if `output_path` is a `.csv` file, which Excel otherwise reads as ANSI."""
    if output_path.lower().endswith(".csv") and not is_stream_path(output_path):
        stream.write("\ufeff")


def render_output(
    items: ParsedItems,
    is_last: bool = True,
    *,
    output_format: OutputFormat,
    id_stem: str,
    optional_fields: "OptionalFields | None",
    field_names: Sequence[str] = (),
) -> Iterator[str]:
    """Return the text of an output, or of one shard, as an iterator of strings.

    `is_last` is false if another shard follows. Generated sentence ids start with `id_stem`.
    `field_names` are the keys of `Document.fields` that become CSV columns.
    """
    if output_format == OutputFormat.conllu:
        return iter_conllu(concatenate_documents(items, id_stem, is_last=is_last))
    if output_format == OutputFormat.json:
        from treewright.render.json_output import iter_json_lines

        return iter_json_lines(items, optional_fields)
    if output_format == OutputFormat.csv:
        from treewright.render.json_output import OptionalFields
        from treewright.render.rows import iter_csv_table

        return iter_csv_table(items, optional_fields or OptionalFields(), field_names)
    if output_format in FIGURE_FORMATS:
        from treewright.render.diagram import Figure

        return render_figures(map(Figure, flatten_sentences(items)), output_format)
    from treewright.render.brackets import format_brackets
    from treewright.render.terminal_tree import format_tree

    format_sentence = format_tree if output_format == OutputFormat.tree else format_brackets
    return map(format_sentence, flatten_sentences(items))


def render_figures(figures: Iterable["Figure"], output_format: str) -> Iterator[str]:
    """Return the fragments of one file in `output_format`, which is svg or tikz."""
    from treewright.render.svg import iter_svg_document
    from treewright.render.tikz import iter_tikz_document

    return iter_svg_document(figures) if output_format == "svg" else iter_tikz_document(figures)
