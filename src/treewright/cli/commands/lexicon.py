"""The `treewright lexicon` command."""

from itertools import chain
from typing import Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import check_output_not_input, resolve_corpus_paths
from treewright.cli.output import validate_output_suffix
from treewright.cli.output_protection import open_protected_output
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.detection import InputFormat


def run_lexicon_command(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...", help="CoNLL-U or .cupt files, optionally gzipped. Default: stdin."
        ),
    ] = None,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    min_count: Annotated[
        int, typer.Option(metavar="N", min=1, help="Minimum number of matches of an entry.")
    ] = 3,
    min_precision: Annotated[
        float,
        typer.Option(
            metavar="PERCENT",
            min=0,
            max=100,
            help="Minimum percentage of an entry's matches that are correct.",
        ),
    ] = 95,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
    force: options.ForceOption = False,
) -> None:
    """Mine a lexicon: fixed expressions, verbs with their clitics and prepositions, and annotated idioms."""
    from treewright.rules.lexicon_mining import mine_lexicon, read_annotated_sentences

    paths = resolve_corpus_paths(files, InputFormat.conllu, output_path)
    check_output_not_input(paths, output_path)
    validate_output_suffix(output_path)
    annotated_sentences = chain.from_iterable(read_annotated_sentences(path, encoding) for path in paths)
    lines = mine_lexicon(annotated_sentences, min_count=min_count, min_precision=min_precision / 100)
    if not lines:
        raise InputError(
            f"no expression reaches --min-count {min_count} and --min-precision {min_precision:g}; "
            "lower one of them"
        )
    with open_protected_output(output_path, force=force) as stream:
        stream.writelines(f"{line}\n" for line in lines)
