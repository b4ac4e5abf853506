"""The `project` function: read a target and its translations, and stream the annotated sentences."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial

from treewright.concurrency.batching import group_into_blocks
from treewright.concurrency.thread_pool import resolve_thread_count
from treewright.config import parse_enum_option
from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, PathLike
from treewright.formats.detection import InputFormat, InputFormatName
from treewright.rules.rule_set import RuleFiles, normalize_rule_paths
from treewright.transfer.alignment.aligner import Aligner
from treewright.transfer.block_task import MAX_TRANSFER_BLOCK_WORD_COUNT, BlockTask
from treewright.transfer.options import (
    DEFAULT_TRANSLATOR_TIMEOUT,
    AlignmentMethod,
    EnhancementSource,
    EnhancementSourceName,
    ProjectionMethod,
    ProjectionMethodName,
)
from treewright.transfer.parallel_corpus import (
    ParallelInput,
    get_input_name,
    read_input_rows,
    read_parallel_rows,
)
from treewright.transfer.projection.preparation import ProjectionStream
from treewright.transfer.projection.projector import ProjectionInput, Projector
from treewright.transfer.translator import Translator

_SUBTYPE_LABEL = re.compile(r"[a-z]+:[a-z]+")


def project(
    target: ParallelInput,
    *,
    sources: PathLike | Sequence[ParallelInput] = (),
    translate: str | Sequence[str] = (),
    vote: bool = False,
    timeout: float = DEFAULT_TRANSLATOR_TIMEOUT,
    model: PathLike = "base",
    lang: str | None = None,
    method: ProjectionMethodName = ProjectionMethod.hints,
    encoder: str | None = None,
    enhance: EnhancementSourceName | None = None,
    profile: PathLike | None = None,
    dictionary: RuleFiles = None,
    subtypes: Collection[str] | None = None,
    overwrite: bool = False,
    confidence: bool = False,
    input: InputFormatName = InputFormat.auto,
    encoding: str = DEFAULT_ENCODING,
    threads: int | None = None,
) -> Iterator[Sentence]:
    """Annotate `target` from the parses of its translations, and return an iterator over its sentences.

    `target` and each of `sources` is a file path, or an iterable with one `Sentence` or string per sentence.
    Target sentences are annotated in place. `translate` is a command or a chain of commands. The output of
    the last command is a source; with `vote`, the output of every command is. `method` is "hints",
    "projection" or "paper". `enhance` is "both", "projection", "rules" or "none". `subtypes` lists the
    relation subtypes that the target may have. `dictionary` applies to the target only.
    """
    source_inputs: Sequence[ParallelInput] = [sources] if isinstance(sources, str | os.PathLike) else sources
    commands = [translate] if isinstance(translate, str) else translate
    if not source_inputs and not commands:
        raise InputError("there are no translations; set sources (--source) or translate (--translate)")
    _validate_subtypes(subtypes or ())
    thread_count = resolve_thread_count(threads)
    projection_method = parse_enum_option(ProjectionMethod, method, "method")
    if projection_method == ProjectionMethod.paper:
        alignment_method, default_enhance = AlignmentMethod.paper, EnhancementSource.projection
    else:
        alignment_method, default_enhance = AlignmentMethod.assignment, EnhancementSource.both
    enhancement_source = parse_enum_option(EnhancementSource, enhance or default_enhance, "enhance")
    input_format = parse_enum_option(InputFormat, input, "input")
    translators = [Translator(command, timeout) for command in commands]
    rows = None
    if source_inputs:  # validated before the model is loaded
        rows = read_parallel_rows(target, source_inputs, input_format, encoding, needs_target=True)

    aligner = Aligner(model, alignment_method, encoder, normalize_rule_paths(dictionary))
    projector = Projector(
        aligner,
        lang=lang,
        method=projection_method,
        enhance=enhancement_source,
        profile=profile,
        subtypes=subtypes,
    )
    if rows is None:
        segment_text = partial(aligner.stages.segment_text, lang=lang)
        rows = ([row] for row in read_input_rows(target, input_format, encoding, segment_text))

    stream = ProjectionStream(target, aligner, projector, translators, vote=vote)
    source_names = [get_input_name(source, "the source") for source in source_inputs]
    prepared_rows = stream.prepare_targets(
        rows, lang, is_pretokenized=input_format == InputFormat.tokens, overwrite=overwrite
    )
    row_blocks = group_into_blocks(
        prepared_rows, lambda row: len(row.target), max_size=MAX_TRANSFER_BLOCK_WORD_COUNT
    )
    input_blocks = (stream.collect_sources(block, source_names) for block in row_blocks)
    task = BlockTask(projector.annotate_block, _count_item_words)
    annotated_blocks = task.iter_results(input_blocks, thread_count, use_processes=aligner.uses_processes)
    return stream.iter_results(annotated_blocks, lang, write_confidence=confidence)


def _count_item_words(item: ProjectionInput) -> int:
    return len(item.target) + sum(map(len, item.sources))


def _validate_subtypes(subtypes: Collection[str]) -> None:
    for label in subtypes:
        if not _SUBTYPE_LABEL.fullmatch(label):
            raise InputError(
                f"subtypes (--subtypes) contains {label!r}, but each value must be a relation with a "
                "subtype, such as acl:relcl"
            )
