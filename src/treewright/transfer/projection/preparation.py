"""Tokenize the targets and translations for the projector, and report on its results."""

import os
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import NamedTuple

from treewright.concurrency.batching import group_into_blocks
from treewright.document.hints import validate_complete_tree, validate_partial_tree
from treewright.document.provenance import (
    clear_predictions,
    has_done_status,
    is_fully_annotated,
    update_confidence_attributes,
)
from treewright.document.sentence import Sentence, has_complete_tree
from treewright.errors import InputError, TreewrightWarning
from treewright.formats.plain_text import parse_pretokenized_line
from treewright.formats.sentence_ids import add_text_comment, assign_sentence_id, get_path_id_stem
from treewright.runtime.segmentation.sentence_reader import validate_line_length
from treewright.runtime.segmentation.text_segments import SegmentType, TextSegment
from treewright.transfer.alignment.aligner import Aligner
from treewright.transfer.input_checks import BlockReport, InputChecker
from treewright.transfer.parallel_corpus import (
    ParallelInput,
    ParallelRow,
    get_input_name,
)
from treewright.transfer.projection.projector import ProjectionInput, Projector
from treewright.transfer.translator import TranslationFailure, Translator

_PROJECTION_COMMENT = re.compile(r"# (source_text(_\d+)?|projection) =")
_SENTENCE_FIELD_NAMES = [field.name for field in fields(Sentence)]
# Sentences are buffered until the first successful translation, so that a failed run writes no output.
_MAX_BUFFERED_SENTENCE_COUNT = 1000
_MAX_TEXT_EXCERPT_CHARACTER_COUNT = 60
_TOKENIZED_ROW_COUNT = 64


class _PreparedRow(NamedTuple):
    target: Sentence
    source_rows: list[ParallelRow]


class ProjectionStream:
    """The steps before and after the projector for one target input, and the warnings about that input."""

    def __init__(
        self,
        target: ParallelInput,
        aligner: Aligner,
        projector: Projector,
        translators: list[Translator],
        *,
        vote: bool,
    ) -> None:
        self._target_name = get_input_name(target, "the target")
        self._id_stem = get_path_id_stem(target) if isinstance(target, str | os.PathLike) else None
        self._aligner = aligner
        self._projector = projector
        self._translators = translators
        self._uses_every_translator = vote
        self._has_missing_head = False
        self._translated_count = 0
        self._untranslated_count = 0
        self._last_failure_reason = ""

    def prepare_targets(
        self, rows: Iterable[list[ParallelRow]], lang: str | None, *, is_pretokenized: bool, overwrite: bool
    ) -> Iterator[_PreparedRow]:
        """Tokenize, clear and validate each target sentence, and yield it with its source rows."""
        sentence_count = 0
        for target, source_rows in self._tokenize_targets(rows, lang, is_pretokenized=is_pretokenized):
            if target is None:
                continue
            sentence_count += 1
            clear_predictions(target, overwrite=overwrite)
            _validate_given_arcs(target)
            if None in target.heads:
                self._has_missing_head = True
            if not is_fully_annotated(target):
                add_text_comment(target)
                if self._id_stem and target.id is None:
                    sentence_id = target.source_info.fallback_id or f"{self._id_stem}-{sentence_count}"
                    assign_sentence_id(target, sentence_id)
            yield _PreparedRow(target, source_rows)

    def collect_sources(self, block: list[_PreparedRow], source_names: list[str]) -> list[ProjectionInput]:
        """Collect the sources of each incomplete target, from the source files and from the translators."""
        items = [ProjectionInput(row.target, self._target_name) for row in block]
        pending_indices = [
            index for index, item in enumerate(items) if self._projector.is_incomplete(item.target)
        ]
        pending_items = [items[index] for index in pending_indices]
        for target in (item.target for item in pending_items if not is_fully_annotated(item.target)):
            target.comments = [line for line in target.comments if not _PROJECTION_COMMENT.match(line)]
        for source_index, source_name in enumerate(source_names):
            source_rows = [block[index].source_rows[source_index] for index in pending_indices]
            self._add_source(pending_items, source_rows, source_name)
        texts: list[str | TranslationFailure] = [item.target.text for item in pending_items]
        for translator in self._translators:
            texts = translator.translate_texts(texts)
            if self._uses_every_translator or translator is self._translators[-1]:
                self._add_source(pending_items, texts, "the translation")
        for item in pending_items:
            if item.sources:
                self._translated_count += 1
                continue
            self._untranslated_count += 1
            if not is_fully_annotated(item.target):
                item.target.comments.append("# projection = none")
        return items

    def iter_results(
        self,
        blocks: Iterable[tuple[list[ProjectionInput], tuple[list[Sentence], BlockReport]]],
        lang: str | None,
        *,
        write_confidence: bool,
    ) -> Iterator[Sentence]:
        """Yield the annotated targets, and then report errors and warnings about the whole input."""
        language_counts: Counter[str] = Counter()
        output_count = 0
        buffered_items: list[ProjectionInput] = []
        checker = InputChecker(self._aligner.encoder_name)
        for items, (annotated_targets, report) in blocks:
            checker.check_report(report)
            for item, annotated_target in zip(items, annotated_targets, strict=True):
                for name in _SENTENCE_FIELD_NAMES:  # A worker process has annotated a copy.
                    setattr(item.target, name, getattr(annotated_target, name))
            buffered_items += items
            if self._has_only_failures() and len(buffered_items) < _MAX_BUFFERED_SENTENCE_COUNT:
                continue
            for item in buffered_items:
                update_confidence_attributes(item.target, write_to_misc=write_confidence)
                if item.target.lang:
                    language_counts[item.target.lang] += 1
                output_count += 1
                yield item.target
            buffered_items = []
        if self._has_only_failures():
            raise InputError(
                f"no sentence of {self._target_name} has a translation: {self._last_failure_reason}"
            )
        if output_count and not self._has_missing_head:
            _issue_warning(
                f"{self._target_name}: every HEAD was given, so no tree was projected; "
                "set overwrite (--overwrite) to replace the given trees"
            )
        if language_counts and lang is None:
            ((detected_lang, _),) = language_counts.most_common(1)
            _issue_warning(
                f"lang (--lang) is not set, so the target language was detected as {detected_lang}"
            )

    def _has_only_failures(self) -> bool:
        return self._untranslated_count > 0 and self._translated_count == 0

    def _add_source(
        self, items: list[ProjectionInput], rows: Sequence[ParallelRow | TranslationFailure], source_name: str
    ) -> None:
        """Append each of `rows` to the sources of its item, and warn about the missing translations."""
        failed_ids_by_reason = defaultdict(list)
        for item, source in zip(items, self._build_sources(rows, source_name), strict=True):
            target = item.target
            if isinstance(source, TranslationFailure):
                self._last_failure_reason = source.reason
                failed_ids_by_reason[source.reason].append(
                    target.id
                    or target.source_info.origin
                    or repr(target.text[:_MAX_TEXT_EXCERPT_CHARACTER_COUNT])
                )
                continue
            if has_done_status(source) and not has_complete_tree(source):
                raise InputError(f"{source.location} has the status done, but no complete tree to project")
            item.sources.append(source)
            item.source_names.append(source_name)
            if not is_fully_annotated(target):
                key = "source_text" if len(item.sources) == 1 else f"source_text_{len(item.sources)}"
                target.comments.append(f"# {key} = {source.text}")
        for reason, failed_ids in failed_ids_by_reason.items():
            id_prefix = "sentence" if len(failed_ids) == 1 else f"{len(failed_ids)} sentences:"
            _issue_warning(f"{reason} for {id_prefix} {', '.join(failed_ids)}")

    def _build_sources(
        self, rows: Sequence[ParallelRow | TranslationFailure], source_name: str
    ) -> Iterator[Sentence | TranslationFailure]:
        """Yield for each row a new sentence that the projector may modify, or a `TranslationFailure`."""
        lines = [_create_line(row, source_name) for row in rows if isinstance(row, str)]
        sentences = iter(self._aligner.stages.tokenize_lines(lines, None))
        for row in rows:
            if isinstance(row, str):
                yield next(sentences) or TranslationFailure(f"{source_name} has a blank line")
            elif isinstance(row, Sentence):
                _validate_given_arcs(row)
                yield row.copy()
            else:
                yield row

    def _tokenize_targets(
        self, rows: Iterable[list[ParallelRow]], lang: str | None, *, is_pretokenized: bool
    ) -> Iterator[tuple[Sentence | None, list[ParallelRow]]]:
        """Yield each target, or None for a blank line, with its source rows."""

        def convert_row(row: ParallelRow, line_number: int) -> Sentence | TextSegment | None:
            if isinstance(row, Sentence):
                return row
            origin = f"{self._target_name}:{line_number}"
            if not is_pretokenized:
                return _create_line(row, origin)
            if sentence := parse_pretokenized_line(f"{row.strip()} ", 0):
                sentence.source_info.origin = origin
            return sentence

        converted_rows = ((convert_row(row[0], number), row[1:]) for number, row in enumerate(rows, 1))
        for block in group_into_blocks(converted_rows, lambda _: 1, max_size=_TOKENIZED_ROW_COUNT):
            lines = [target for target, _ in block if isinstance(target, TextSegment)]
            sentences = iter(self._aligner.stages.tokenize_lines(lines, lang, is_target=True))
            for target, source_rows in block:
                yield next(sentences) if isinstance(target, TextSegment) else target, source_rows


def _create_line(text: str, origin: str) -> TextSegment:
    """Return `text` as one sentence. Its final space prevents SpaceAfter=No on the last token."""
    return validate_line_length(TextSegment(f"{text.strip()} ", 0, SegmentType.sentence, False, origin))


def _validate_given_arcs(sentence: Sentence) -> None:
    if has_complete_tree(sentence):
        validate_complete_tree(sentence)
    else:
        validate_partial_tree(sentence)


def _issue_warning(message: str) -> None:
    warnings.warn(message, TreewrightWarning, stacklevel=3)
