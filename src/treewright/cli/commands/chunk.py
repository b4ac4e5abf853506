"""The `treewright chunk` command."""

from itertools import chain
from typing import Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import (
    check_output_not_input,
    open_inputs,
    read_conllu_files,
    resolve_corpus_paths,
)
from treewright.cli.output import OutputFormat, format_truncated_list, resolve_output_format, write_output
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.detection import InputFormat
from treewright.formats.records import OnError, RecordFields
from treewright.progress import logger


def run_chunk_command(
    files: options.InputFilesArgument = None,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    model: options.ModelOption = "base",
    lang: options.LanguageOption = None,
    input_format: options.InputFormatOption = InputFormat.auto,
    output_format: options.OutputFormatOption = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the given chunks.")] = False,
    constituency: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE", help="File of AD, SimTreeML or Penn trees whose noun phrases become chunks."
        ),
    ] = None,
    lexicon: options.LexiconsOption = None,
    terms: options.TermsOption = False,
    text_field: options.TextFieldOption = None,
    id_field: options.IdFieldOption = None,
    keep_field: options.KeepFieldsOption = None,
    on_error: options.OnErrorOption = OnError.stop,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
    force: options.ForceOption = False,
) -> None:
    """Write chunks to MISC. They are extracted from a given tree, or else predicted without parsing."""
    output_format = resolve_output_format(output_format, output_path)
    if constituency:
        if lexicon or terms:
            raise InputError("--constituency copies given chunks; omit --lexicon and --terms")
        _project_constituency_chunks(
            files, constituency, output_path, output_format, encoding, overwrite=overwrite, force=force
        )
        return
    from treewright.pipeline import load

    paths = resolve_corpus_paths(files, input_format, output_path)
    check_output_not_input(lexicon or (), output_path)
    nlp = load(model, lang=lang, threads=threads, task="chunk", lexicon=lexicon, terms=terms)
    fields = RecordFields.from_options(text_field, id_field, keep_field)
    inputs = open_inputs(paths, input_format, encoding, fields, on_error, output_path, output_format)
    write_output(
        output_format,
        nlp.parse_inputs(inputs, overwrite=overwrite),
        output_path,
        field_names=fields.kept,
        force=force,
        encoding=encoding,
    )


def _project_constituency_chunks(
    files: list[str] | None,
    tree_paths: list[str],
    output_path: str,
    output_format: OutputFormat,
    encoding: str,
    *,
    overwrite: bool,
    force: bool,
) -> None:
    from treewright.formats.constituency import read_constituency_trees
    from treewright.rules.constituency_chunks import ChunkProjector

    paths = resolve_corpus_paths(files, InputFormat.conllu, output_path)
    check_output_not_input([*paths, *tree_paths], output_path)
    projector = ChunkProjector(
        chain.from_iterable(read_constituency_trees(path, encoding) for path in tree_paths)
    )
    sentences = projector.project_chunks(read_conllu_files(paths, encoding), overwrite=overwrite)
    write_output(output_format, sentences, output_path, force=force, encoding=encoding)
    logger.info("merged sentences: %d", projector.projected_count)
    if projector.kept_count:
        logger.info("kept the given chunks of %d sentences; --overwrite replaces them", projector.kept_count)
    for reason, sentence_ids in (
        ("no tree", projector.missing_tree_ids),
        ("a tree whose words differ", projector.text_mismatch_ids),
    ):
        if sentence_ids:
            logger.info(
                "omitted sentences with %s (%d): %s",
                reason,
                len(sentence_ids),
                format_truncated_list(sentence_ids),
            )
