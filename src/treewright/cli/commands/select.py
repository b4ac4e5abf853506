"""The `treewright select` command."""

import json
from typing import Annotated

import typer

from treewright.cli import options
from treewright.cli.input_files import check_output_not_input, resolve_corpus_paths
from treewright.cli.output import validate_output_suffix
from treewright.cli.output_protection import open_protected_output
from treewright.filesystem.text_files import DEFAULT_ENCODING, STANDARD_STREAM
from treewright.formats.conllu_writer import ensure_declaration, iter_conllu
from treewright.formats.detection import CONLLU_SUFFIXES, JSON_SUFFIXES, InputFormat
from treewright.progress import track_progress
from treewright.render.output_formats import get_suffix


def run_select_command(
    files: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[FILE]...", help="CoNLL-U files, optionally gzipped, or directories. Default: stdin."
        ),
    ] = None,
    count: Annotated[int, typer.Option(metavar="N", min=1, help="Number of sentences to select.")] = 20,
    output_path: options.OutputPathOption = STANDARD_STREAM,
    force: options.ForceOption = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print one JSON object for each sentence, instead of CoNLL-U.")
    ] = False,
    model: options.ModelOption = "base",
    lang: options.LanguageOption = None,
    grammar: options.GrammarsOption = None,
    lexicon: options.LexiconsOption = None,
    dictionary: options.DictionariesOption = None,
    threads: options.ThreadsOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Print the sentences to review next: those with the most expected errors for the effort, best first."""
    from treewright.checking.checker import iter_treebank_items
    from treewright.pipeline import load
    from treewright.selection.selector import select_sentences, warn_if_empty

    paths = resolve_corpus_paths(files, InputFormat.conllu, output_path)
    check_output_not_input(paths, output_path)
    if not as_json:
        validate_output_suffix(output_path, {*CONLLU_SUFFIXES, *JSON_SUFFIXES}, "use .conllu or .json")
    as_json = as_json or get_suffix(output_path) in JSON_SUFFIXES
    with open_protected_output(output_path, force=force, is_conllu=not as_json, encoding=encoding) as stream:
        nlp = load(model, lang=lang, threads=threads, grammar=grammar, lexicon=lexicon, dictionary=dictionary)
        items = iter_treebank_items(paths, encoding)
        selections = select_sentences(items, count, nlp, lambda drafts: track_progress(drafts, "sentences"))
        warn_if_empty(selections)
        if as_json:
            stream.writelines(json.dumps(item.to_dict(), ensure_ascii=False) + "\n" for item in selections)
        else:
            fragments = iter_conllu(item.sentence for item in selections)
            stream.writelines(ensure_declaration(fragments, output_path))
