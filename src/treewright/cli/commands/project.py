"""The `treewright project` command."""

from typing import Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import check_output_not_input, resolve_input_paths
from treewright.cli.output import OutputFormat, resolve_output_format, write_output
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.detection import InputFormat
from treewright.transfer.options import DEFAULT_TRANSLATOR_TIMEOUT, EnhancementSource, ProjectionMethod


def run_project_command(
    target: Annotated[
        str | None,
        typer.Argument(metavar="TARGET", help="Text or CoNLL-U file, optionally gzipped. Default: stdin."),
    ] = None,
    sources: Annotated[
        list[str] | None,
        typer.Option("--source", metavar="FILE...", help="Translations: one sentence per line, or CoNLL-U."),
    ] = None,
    translate: Annotated[
        list[str] | None,
        typer.Option(
            metavar="COMMAND", help="Command that translates stdin line by line. Repeat to chain commands."
        ),
    ] = None,
    vote: Annotated[
        bool,
        typer.Option(
            "--vote", help="Use the output of every chained command as a source, not only the last output."
        ),
    ] = False,
    timeout: Annotated[
        float, typer.Option(metavar="SECONDS", help="Timeout for one run of a translator.")
    ] = DEFAULT_TRANSLATOR_TIMEOUT,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    model: options.ModelOption = "base",
    lang: Annotated[
        str | None,
        typer.Option(metavar="CODE", help="Language code of the target. The model need not support it."),
    ] = None,
    method: Annotated[
        ProjectionMethod,
        typer.Option(help="hints: the parser completes the confident arcs. projection: use only the votes."),
    ] = ProjectionMethod.hints,
    encoder: options.EncoderOption = None,
    enhance: Annotated[
        EnhancementSource | None,
        typer.Option(help="Method that writes DEPS. Default: both, or projection with --method paper."),
    ] = None,
    profile: options.ProfileOption = None,
    dictionary: options.DictionariesOption = None,
    subtypes: Annotated[
        str | None,
        typer.Option(metavar="LABEL,...", help="The only label subtypes to keep, as in acl:relcl,aux:pass."),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option(
            "--overwrite", help="Replace the given annotation, except pinned cells and done sentences."
        ),
    ] = False,
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Write each arc's confidence to MISC.")
    ] = False,
    input_format: options.InputFormatOption = InputFormat.auto,
    output_format: options.OutputFormatOption = None,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
    force: options.ForceOption = False,
) -> None:
    """Annotate a text by projecting the parses of its translations."""
    from treewright.transfer.projection.stream import project

    output_format = resolve_output_format(output_format, output_path)
    sources = list(sources or ())
    if target is None and len(sources) > 1:
        raise InputError("--source consumes all files that follow it; pass TARGET first, or - for stdin")
    target_path, *_ = resolve_input_paths([target or STANDARD_STREAM, *sources])
    output_preserves_target = output_format == OutputFormat.conllu
    check_output_not_input(
        [*sources, *(dictionary or ()), profile, None if output_preserves_target else target_path],
        output_path,
    )
    sentences = project(
        target_path,
        sources=sources,
        translate=translate or (),
        vote=vote,
        timeout=timeout,
        model=model,
        lang=lang,
        method=method,
        encoder=encoder,
        enhance=enhance,
        profile=profile,
        dictionary=dictionary,
        subtypes=None if subtypes is None else subtypes.replace(",", " ").split(),
        overwrite=overwrite,
        confidence=confidence,
        input=input_format,
        encoding=encoding,
        threads=threads,
    )
    write_output(output_format, sentences, output_path, force=force, encoding=encoding)
