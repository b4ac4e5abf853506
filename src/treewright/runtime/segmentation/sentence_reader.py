"""Read a source of any format as paragraphs of sentences."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

from treewright.concurrency.batching import batch_by_size, group_into_blocks
from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.filesystem.line_reader import split_lines
from treewright.formats.conllu import parse_conllu
from treewright.formats.detection import MARKUP_FORMATS, InputFormat, detect_format
from treewright.formats.markup.extracted_text import ExtractedText
from treewright.formats.markup.extraction import extract_text
from treewright.formats.plain_text import parse_pretokenized_line
from treewright.formats.sentence_ids import assign_fallback_ids, get_record_id_stem
from treewright.formats.sources import InputSource
from treewright.formats.token_lists import PretokenizedText
from treewright.runtime.segmentation.segmenter import Segmenter
from treewright.runtime.segmentation.text_segments import (
    TextSegment,
    iter_line_segments,
    iter_paragraph_segments,
)

_MAX_BATCH_CHARACTER_COUNT = 5000
_MAX_SENTENCE_LINE_CHARACTER_COUNT = 100_000
# Estimates that give already segmented items a size in characters.
_CHARACTERS_PER_ITEM = 10
_CHARACTERS_PER_WORD = 5


class EndOfSource:
    """The marker that follows the last paragraph of a source."""


_Item = TextSegment | list[Sentence] | EndOfSource


class SentenceReader(NamedTuple):
    """Reads sources, and runs the segmenter on those that contain raw text."""

    segmenter: Segmenter
    lang: str | None = None
    split_lines: bool = False

    def read_paragraphs(self, sources: Iterable[InputSource]) -> Iterator[tuple[InputSource, list[Sentence]]]:
        """Yield each non-empty paragraph with its source."""
        for source, item in self.read_with_end_markers(sources):
            if isinstance(item, list):
                yield source, item

    def read_with_end_markers(
        self, sources: Iterable[InputSource], *, defer_segmentation: bool = False
    ) -> Iterator[tuple[InputSource, _Item]]:
        """Yield each non-empty paragraph with its source, and an `EndOfSource` after each source.

        Short sources are segmented in one batch. With `defer_segmentation`, a paragraph of plain text can be
        a `TextSegment` instead, for `segment_paragraphs`.
        """
        for block in group_into_blocks(
            self._iter_items(sources),
            lambda entry: _estimate_character_count(entry[1]),
            max_size=_MAX_BATCH_CHARACTER_COUNT,
        ):
            segments = [
                item
                for _, item, extracted_text in block
                if isinstance(item, TextSegment) and (extracted_text or not defer_segmentation)
            ]
            sentence_lists = self.segment_paragraphs(segments, map)
            for source, item, extracted_text in block:
                if isinstance(item, EndOfSource) or (defer_segmentation and not extracted_text):
                    yield source, item
                elif sentences := next(sentence_lists) if isinstance(item, TextSegment) else item:
                    if extracted_text:
                        _map_spans_to_source(sentences, extracted_text)
                    yield source, sentences

    def segment_paragraphs(
        self, segments: list[TextSegment], map_batches: BatchMapper
    ) -> Iterator[list[Sentence]]:
        """Return the sentences of each of `segments`."""
        batches = batch_by_size(segments, _estimate_character_count, _MAX_BATCH_CHARACTER_COUNT)
        results = map_batches(partial(self.segmenter.segment_texts, lang=self.lang), batches)
        return (sentences for batch_results in results for sentences, _ in batch_results)

    def segment_text(self, text: str) -> Iterator[Sentence]:
        """Yield the sentences of one raw text."""
        for _, sentences in self.read_paragraphs([InputSource([text], InputFormat.text, "text")]):
            yield from sentences

    def _iter_items(
        self, sources: Iterable[InputSource]
    ) -> Iterator[tuple[InputSource, _Item, ExtractedText | None]]:
        """Yield each item with its source, and for markup, with the text that its offsets refer to."""
        for source in map(_resolve_format, sources):
            plain_source, extracted_text = source, None
            if source.format in MARKUP_FORMATS:
                extracted_text = extract_text("".join(source.text_blocks), source.format)
                plain_source = source._replace(text_blocks=[extracted_text.text], format=InputFormat.text)
            for item in filter(None, self._split_source(plain_source)):
                yield source, item, extracted_text
            yield source, EndOfSource(), None

    def _split_source(self, source: InputSource) -> Iterator[TextSegment | list[Sentence]]:
        """Return the parts of `source`: text that still needs the segmenter, or finished sentences."""
        match source.text_blocks:
            case [PretokenizedText() as text]:
                return ([sentence] for sentence in text.iter_sentences(source.name))
        if source.format == InputFormat.conllu:
            sentences = parse_conllu(split_lines(source.text_blocks, source.name), source.name)
            if source.stem:
                sentences = assign_fallback_ids(sentences, get_record_id_stem(source.stem))
            return ([sentence] for sentence in sentences)
        if source.format == InputFormat.text:
            return iter_paragraph_segments(
                source.text_blocks,
                lambda segment: self.segmenter.segment_texts([segment], self.lang)[0],
                split_lines=self.split_lines,
            )
        lines = iter_line_segments(source.text_blocks, source.name)
        return map(_parse_token_line if source.format == InputFormat.tokens else validate_line_length, lines)


def validate_line_length(line: TextSegment) -> TextSegment:
    """Return `line`, or raise `InputError` if it is too long to be one sentence."""
    if (character_count := len(line.text.strip())) > _MAX_SENTENCE_LINE_CHARACTER_COUNT:
        raise InputError(
            f"{line.origin}: the line has {character_count} characters, but the limit for one sentence is "
            f"{_MAX_SENTENCE_LINE_CHARACTER_COUNT}; split it, or set input (--input) to text"
        )
    return line


def _map_spans_to_source(sentences: list[Sentence], extracted_text: ExtractedText) -> None:
    for sentence in sentences:
        sentence.spans = list(map(extracted_text.map_span, sentence.spans or ()))


def _resolve_format(source: InputSource) -> InputSource:
    if source.format != InputFormat.auto:
        return source
    input_format, text_blocks = detect_format(source.name, iter(source.text_blocks))
    return source._replace(format=input_format, text_blocks=text_blocks)


def _estimate_character_count(item: _Item) -> int:
    if isinstance(item, TextSegment):
        return len(item.text)
    if isinstance(item, EndOfSource):
        return _CHARACTERS_PER_ITEM
    return _CHARACTERS_PER_ITEM + _CHARACTERS_PER_WORD * sum(map(len, item))


def _parse_token_line(line: TextSegment) -> list[Sentence]:
    sentence = parse_pretokenized_line(line.text, line.start)
    assert sentence
    sentence.source_info.origin = line.origin
    sentence.comments = ["# newpar"] if line.starts_paragraph else []
    return [sentence]
