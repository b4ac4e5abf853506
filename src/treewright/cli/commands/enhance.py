"""The `treewright enhance` command."""

import warnings
from collections.abc import Iterable, Iterator
from typing import Annotated

import typer

from treewright.cli.input_files import check_output_not_input, read_conllu_files, resolve_corpus_paths
from treewright.cli.options import (
    EncodingOption,
    ForceOption,
    OutputFormatOption,
    OutputPathOption,
    ProfileOption,
)
from treewright.cli.output import OutputFormat, resolve_output_format, write_output
from treewright.document.sentence import Sentence
from treewright.errors import TreewrightWarning
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.detection import InputFormat


def run_enhance_command(
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILE]...", help="CoNLL-U files, optionally gzipped. Default: stdin."),
    ] = None,
    output_path: OutputPathOption = STANDARD_STREAM,
    lang: Annotated[
        str | None,
        typer.Option(
            metavar="CODE", help="Language code that selects the profile. Default: detected per file."
        ),
    ] = None,
    profile: ProfileOption = None,
    enable_all: Annotated[
        bool, typer.Option("--all", help="Apply all six enhancements, regardless of the language's profile.")
    ] = False,
    without: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME,...",
            help="Enhancements to disable: gapping, markers, parents, dependents, control, relatives.",
        ),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace the given DEPS and empty nodes, except in done sentences."),
    ] = False,
    output_format: OutputFormatOption = None,
    encoding: EncodingOption = DEFAULT_ENCODING,
    force: ForceOption = False,
) -> None:
    """Write enhanced graphs to DEPS, derived from the basic trees by rules. No model is needed."""
    from treewright.rules.enhanced import enhancer

    output_format = resolve_output_format(output_format, output_path)
    paths = resolve_corpus_paths(files, InputFormat.conllu, output_path)
    unpreserved_inputs = [] if output_format == OutputFormat.conllu else paths
    check_output_not_input([profile, *unpreserved_inputs], output_path)
    sentences = enhancer.enhance(
        read_conllu_files(paths, encoding),
        lang=lang,
        profile=profile,
        all=enable_all,
        without=[name.strip() for names in without or () for name in names.split(",")],
        overwrite=overwrite,
    )
    if profile is None:
        sentences = _warn_about_missing_profiles(sentences, lang)
    write_output(output_format, sentences, output_path, force=force, encoding=encoding)


def _warn_about_missing_profiles(sentences: Iterable[Sentence], lang: str | None) -> Iterator[Sentence]:
    """Yield `sentences`, and then warn once if the neutral profile replaced the profile of a language."""
    from treewright.rules.enhanced.input_language import has_bundled_profile

    languages = set()
    for sentence in sentences:
        languages.add(lang or sentence.lang)
        yield sentence
    reasons = [
        f"{code} has no bundled profile"
        for code in sorted(filter(None, languages))
        if not has_bundled_profile(code)
    ]
    if None in languages:
        reasons.append("--lang is not set and the language was not identified")
    if reasons:
        warnings.warn(
            f"{', '.join(reasons)}, so the neutral profile was used", TreewrightWarning, stacklevel=1
        )
