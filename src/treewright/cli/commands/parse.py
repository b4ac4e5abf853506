"""The `treewright parse` command."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from treewright.cli import options
from treewright.cli.input_files import (
    can_contain_conllu,
    check_output_not_input,
    open_inputs,
    resolve_corpus_paths,
)
from treewright.cli.output import (
    FIGURE_FORMATS,
    OutputFormat,
    ParsedItems,
    resolve_output_format,
    track_word_progress,
    write_output,
)
from treewright.cli.output_protection import check_output_replaceable
from treewright.cli.sentence_selection import SentenceSelector
from treewright.document.hints import HintMode
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.concatenation import flatten_sentences
from treewright.formats.detection import InputFormat
from treewright.formats.records import OnError, RecordFields
from treewright.runtime.options import Enhance


def run_parse_command(
    files: options.InputFilesArgument = None,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    model: options.ModelOption = "base",
    lang: options.LanguageOption = None,
    input_format: options.InputFormatOption = InputFormat.auto,
    split_lines: Annotated[
        bool, typer.Option("--split-lines", help="End a sentence at every line break, as in chat logs.")
    ] = False,
    task: Annotated[
        Literal["tokenize", "tag", "parse"], typer.Option(help="The last stage to run.")
    ] = "parse",
    output_format: options.OutputFormatOption = None,
    sentence_ids: Annotated[
        list[str] | None,
        typer.Option(
            "--sentence", metavar="ID", help="Write only the sentence with this id. May be repeated."
        ),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace the given annotation, except pinned cells and done sentences."
        ),
    ] = False,
    hint_mode: Annotated[
        HintMode,
        typer.Option(help="Use of given arcs. corrected: enforce them without prompting the network."),
    ] = HintMode.prompted,
    grammar: options.GrammarsOption = None,
    lexicon: options.LexiconsOption = None,
    dictionary: options.DictionariesOption = None,
    enhance: Annotated[Enhance, typer.Option(help="Method that writes DEPS.")] = Enhance.rules,
    profile: options.ProfileOption = None,
    chunks: Annotated[bool, typer.Option("--chunks", help="Write each word's chunk to MISC.")] = False,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Write each arc's probability to MISC.")
    ] = False,
    ranges: Annotated[bool, typer.Option("--ranges", help="Write each token's span to MISC.")] = False,
    terms: options.TermsOption = False,
    phrases: Annotated[
        bool, typer.Option("--phrases", help="Add each word's phrase to JSON or CSV.")
    ] = False,
    triples: Annotated[
        bool,
        typer.Option("--triples", help="Add subject-predicate-object triples to JSON, or write them as CSV."),
    ] = False,
    text_field: options.TextFieldOption = None,
    id_field: options.IdFieldOption = None,
    keep_field: options.KeepFieldsOption = None,
    on_error: options.OnErrorOption = OnError.stop,
    output_directory: Annotated[
        str | None,
        typer.Option(
            "--output-dir",
            metavar="DIR",
            help="Output directory for resumable shards, or for one svg or tikz file per sentence.",
        ),
    ] = None,
    shard_size: Annotated[
        int, typer.Option(metavar="N", min=1, help="Maximum number of documents per shard.")
    ] = 10_000,
    ray_address: Annotated[
        str | None,
        typer.Option("--ray", metavar="ADDRESS", help="Parse the shards on this running Ray cluster."),
    ] = None,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
    force: options.ForceOption = False,
) -> None:
    """Parse raw text or records, or complete partially annotated CoNLL-U."""
    from treewright.pipeline import load
    from treewright.render.json_output import OptionalFields

    output_format = resolve_output_format(output_format, output_path)
    optional_fields = OptionalFields(phrases, triples)
    optional_fields.validate(output_format, task)
    writes_figure_files = _is_figure_directory(output_directory, output_format)
    if sentence_ids and output_directory is not None and not writes_figure_files:
        raise InputError("--sentence cannot be combined with shards; use -o instead of --output-dir")
    if output_directory is not None and output_path != STANDARD_STREAM:
        raise InputError("-o and --output-dir are mutually exclusive")
    if ray_address is not None:
        if output_directory is None:
            raise InputError("--ray needs --output-dir for the shard files")
        if writes_figure_files:
            raise InputError(
                f"--ray writes shards, but --output {output_format} writes one file per sentence"
            )
        threads = 1 if threads is None else threads  # Ray starts one worker per core.
    paths = resolve_corpus_paths(files, input_format, output_path, output_directory=output_directory)
    check_output_not_input(paths if sentence_ids else [], output_path)
    check_output_not_input([*(grammar or ()), *(lexicon or ()), *(dictionary or ()), profile], output_path)
    if not force:
        check_output_replaceable(
            output_path, lambda: can_contain_conllu(paths, input_format, encoding), encoding
        )
    nlp = load(
        model,
        lang=lang,
        threads=threads,
        task=task,
        hint_mode=hint_mode,
        grammar=grammar,
        lexicon=lexicon,
        dictionary=dictionary,
        enhance=enhance,
        profile=profile,
        chunks=chunks or output_format == OutputFormat.brackets,
        confidence=confidence,
        ranges=ranges,
        terms=terms,
        split_lines=split_lines,
    )
    if not (any(optional_fields) or sentence_ids):
        nlp = nlp._with_output_format(output_format)
    fields = RecordFields.from_options(text_field, id_field, keep_field)
    inputs = open_inputs(paths, input_format, encoding, fields, on_error, output_path, output_format)
    if output_directory is None or writes_figure_files:
        selector = SentenceSelector(sentence_ids) if sentence_ids else None
        items = nlp.parse_inputs(
            inputs, overwrite=overwrite, needs_parse=selector.needs_parse if selector else None
        )
        if selector:
            items = selector.select_sentences(items)
        if output_directory is None:
            write_output(
                output_format,
                items,
                output_path,
                optional_fields,
                field_names=fields.kept,
                force=force,
                encoding=encoding,
            )
        else:
            _write_figures(items, Path(output_directory), output_format, force=force)
        return
    from treewright.cli.shard_output import write_shards

    write_shards(
        nlp,
        inputs,
        Path(output_directory),
        input_format=input_format,
        output_format=output_format,
        optional_fields=optional_fields,
        field_names=fields.kept,
        overwrite=overwrite,
        shard_size=shard_size,
        ray_address=ray_address,
        cpus_per_task=threads or 1,
    )


def _is_figure_directory(output_directory: str | None, output_format: OutputFormat) -> bool:
    """Return whether `output_directory` gets one file per sentence. A shard directory is resumed."""
    if output_directory is None or output_format not in FIGURE_FORMATS:
        return False
    from treewright.shards.output_directory import has_shards

    return not has_shards(Path(output_directory))


def _write_figures(items: ParsedItems, directory: Path, output_format: OutputFormat, *, force: bool) -> None:
    from treewright.cli.figure_output import write_figure_files
    from treewright.render.diagram import Figure

    write_figure_files(
        map(Figure, flatten_sentences(track_word_progress(items))), directory, output_format, force=force
    )
