"""`search` and `count_matches`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import groupby
from typing import TYPE_CHECKING, Any, Literal

from treewright.concurrency.thread_pool import resolve_thread_count
from treewright.config import parse_enum_option
from treewright.document.sentence import Document, Sentence
from treewright.errors import InputError
from treewright.filesystem.file_objects import PathOrFile, is_file_object
from treewright.filesystem.text_files import DEFAULT_ENCODING
from treewright.formats.conllu import read
from treewright.formats.detection import InputFormat, InputFormatName
from treewright.formats.directories import expand_directories
from treewright.formats.records import Record
from treewright.formats.sources import read_inputs
from treewright.query.block_search import BlockResult, KeyValues, search_blocks
from treewright.query.blocks import Block, iter_input_blocks, iter_sentence_blocks
from treewright.query.match import Match
from treewright.query.missing_annotation import AnnotationLevel, compute_annotation_level
from treewright.query.request import GroupingKey, Request
from treewright.query.syntax import parse_key, parse_request

if TYPE_CHECKING:
    from treewright.pipeline import Pipeline

Corpus = PathOrFile | Sentence | Record | Iterable[PathOrFile | Sentence | Document | Record]


def search(
    pattern: str,
    corpus: Corpus,
    *,
    nlp: "Pipeline | None" = None,
    input: InputFormatName = InputFormat.auto,
    encoding: str = DEFAULT_ENCODING,
    threads: int | None = None,
) -> Iterator[Match]:
    """Stream the matches of a request in the syntax of Grew.

    Args:
        pattern: The request. A syntax error raises `InputError` before any input is read.
        corpus: One or more paths, open CoNLL-U files, records, sentences or documents. The path "-" is stdin.
        nlp: The pipeline for input that must be parsed. Defaults to `load()`.
        input: The format of the files.
        encoding: The encoding of the files.
        threads: The number of worker processes. Defaults to the usable CPU cores, up to 8.
    """
    request, process_count = parse_request(pattern), resolve_thread_count(threads)
    blocks = _iter_corpus_blocks(
        corpus, nlp, input, encoding, process_count, compute_annotation_level(request)
    )
    return iter_matches(request, blocks, process_count)


def count_matches(
    pattern: str,
    corpus: Corpus,
    keys: str | Iterable[str] = (),
    *,
    nlp: "Pipeline | None" = None,
    input: InputFormatName = InputFormat.auto,
    encoding: str = DEFAULT_ENCODING,
    threads: int | None = None,
) -> Counter[KeyValues]:
    """Count the matches by the tuple of their values of `keys`, such as "V.lemma". A missing value is None.

    The other parameters are those of `search`.
    """
    request, process_count = parse_request(pattern), resolve_thread_count(threads)
    parsed_keys = [parse_key(key, request) for key in ([keys] if isinstance(keys, str) else keys)]
    level = compute_annotation_level(request, parsed_keys)
    blocks = _iter_corpus_blocks(corpus, nlp, input, encoding, process_count, level)
    return count_values(request, blocks, parsed_keys, process_count)


def iter_matches(request: Request, blocks: Iterable[Block], process_count: int = 1) -> Iterator[Match]:
    """Stream the matches of `request` in `blocks`."""
    results = search_blocks(request, blocks, lambda result: list(result.iter_matches()), process_count)
    return (match for matches in results for match in matches)


def count_values(
    request: Request, blocks: Iterable[Block], keys: list[GroupingKey], process_count: int = 1
) -> Counter[KeyValues]:
    """Count the matches of `request` in `blocks` by their values of `keys`."""
    counts: Counter[KeyValues] = Counter()
    for block_counts in search_blocks(
        request, blocks, partial(BlockResult.count_values, keys=keys), process_count
    ):
        counts.update(block_counts)
    return counts


def _iter_corpus_blocks(
    corpus: Corpus,
    nlp: "Pipeline | None",
    input_format: str,
    encoding: str,
    thread_count: int,
    level: AnnotationLevel,
) -> Iterator[Block]:
    @cache
    def get_pipeline() -> "Pipeline":
        from treewright.pipeline import load

        return nlp or load(threads=thread_count)

    is_single_item = isinstance(corpus, str | os.PathLike | Sentence | Record) or is_file_object(corpus)
    items: Any = [corpus] if is_single_item else corpus
    for item_type, group in groupby(items, _classify_corpus_item):
        if item_type == "sentence":
            yield from iter_sentence_blocks(group)
        elif item_type == "file":
            for file in group:
                yield from iter_sentence_blocks(read(file, encoding=encoding))
        elif item_type == "record":
            yield from iter_input_blocks(group, get_pipeline, encoding, level)
        else:
            requested_format = parse_enum_option(InputFormat, input_format, "input")
            paths = expand_directories(group, requested_format, prefer_conllu=True)
            inputs = read_inputs(paths, input_format, encoding)
            yield from iter_input_blocks(inputs, get_pipeline, encoding, level)


def _classify_corpus_item(item: object) -> Literal["sentence", "path", "record", "file"]:
    if isinstance(item, Sentence | Document):
        return "sentence"
    if isinstance(item, str | os.PathLike):
        return "path"
    if isinstance(item, Record):
        return "record"
    if is_file_object(item):
        return "file"
    raise InputError(
        f"corpus contains a {type(item).__name__}; pass paths, open files, records, sentences or documents"
    )
