"""The `treewright align` command."""

from typing import Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import check_output_not_input, resolve_input_paths
from treewright.cli.output import validate_output_suffix
from treewright.cli.output_protection import open_protected_output
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.detection import InputFormat
from treewright.transfer.options import AlignmentMethod


def run_align_command(
    source: Annotated[
        str,
        typer.Argument(metavar="SOURCE", help="CoNLL-U, or pre-tokenized text with one sentence per line."),
    ],
    target: Annotated[
        str,
        typer.Argument(metavar="TARGET", help="Translation of SOURCE. One of the two may be - for stdin."),
    ],
    output_path: options.OutputPathOption = STANDARD_STREAM,
    model: options.ModelOption = "base",
    lang: Annotated[
        str | None, typer.Option(metavar="CODE", help="Language code of the target. Default: detected.")
    ] = None,
    method: Annotated[
        AlignmentMethod,
        typer.Option(
            help="Alignment method. mutual: one-to-one links. paper: nearest multilingual BERT vector."
        ),
    ] = AlignmentMethod.assignment,
    encoder: options.EncoderOption = None,
    confidence: Annotated[bool, typer.Option("--confidence", help="Write links as i-j:0.97.")] = False,
    input_format: Annotated[
        InputFormat, typer.Option("--input", help="Input format of the target. Text is split only at spaces.")
    ] = InputFormat.auto,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
    force: options.ForceOption = False,
) -> None:
    """Align the words of parallel sentences. Each output line has the zero-based i-j links of one pair."""
    from treewright.transfer.alignment import aligner

    check_output_not_input(resolve_input_paths([source, target]), output_path)
    validate_output_suffix(output_path)
    alignments = aligner.align(
        source,
        target,
        model=model,
        lang=lang,
        method=method,
        encoder=encoder,
        input=input_format,
        encoding=encoding,
        threads=threads,
    )
    link_format = "{}-{}:{:.2f}" if confidence else "{}-{}"
    with open_protected_output(output_path, force=force) as stream:
        stream.writelines(
            " ".join(link_format.format(*link) for link in links) + "\n" for links in alignments
        )
