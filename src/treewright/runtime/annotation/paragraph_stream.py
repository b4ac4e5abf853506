"""Stream input through a block processor, on threads or in worker processes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

from treewright.concurrency.batching import group_into_blocks
from treewright.concurrency.process_pool import process_blocks_in_workers
from treewright.concurrency.thread_pool import get_block_scheduler, process_blocks
from treewright.document.sentence import Document, Sentence
from treewright.formats.detection import MARKUP_FORMATS, InputFormat
from treewright.formats.kept_fields import add_field_comments
from treewright.formats.records import OnError, Record, convert_to_records
from treewright.formats.sentence_ids import assign_record_ids
from treewright.formats.sources import InputSource
from treewright.formats.token_lists import PretokenizedText
from treewright.runtime.annotation.block_processor import BlockProcessor
from treewright.runtime.annotation.blocks import Block, Paragraph, number_sentences
from treewright.runtime.annotation.preformatting import WordFormat
from treewright.runtime.annotation.stream_warnings import StreamWarnings, warn_about_given_trees
from treewright.runtime.options import PipelineTask
from treewright.runtime.segmentation.sentence_reader import EndOfSource
from treewright.runtime.segmentation.text_segments import TextSegment


@dataclass(frozen=True, slots=True)
class ParagraphStreamer:
    """Reads and annotates paragraphs lazily, in input order. It keeps no state between calls."""

    processor: BlockProcessor
    thread_count: int
    word_format: WordFormat | None = None

    def parse_records(
        self, records: Iterable[tuple[Record, tuple[Any, ...]]], input_format: InputFormat
    ) -> Iterator[Any]:
        """Yield the document of each (record, context) pair, in a pair with its context if it has one."""
        pending_documents: deque[tuple[Document, tuple[Any, ...]]] = deque()

        def iter_texts() -> Iterator[str]:
            for record, context in records:
                document = Document(str(record.text), [], record.id, record.error, dict(record.fields))
                pending_documents.append((document, context))
                yield record.text

        for paragraph in self.parse_texts(iter_texts(), input_format):
            document, context = pending_documents[0]
            document.sentences += paragraph.sentences
            if paragraph.is_end_of_source:
                pending_documents.popleft()
                assign_record_ids(document)
                add_field_comments(document)
                yield (document, *context) if context else document

    def iter_documents(self, texts: list[str], input_format: InputFormat) -> Iterator[Iterator[Sentence]]:
        """Validate and parse `texts` and stream the sentences of each text."""
        valid_texts = (record.text for record, _ in convert_to_records(texts, OnError.stop))
        paragraphs = self.parse_texts(valid_texts, input_format)
        for _ in texts:
            text_paragraphs = takewhile(lambda paragraph: not paragraph.is_end_of_source, paragraphs)
            yield (sentence for paragraph in text_paragraphs for sentence in paragraph.sentences)
            deque(text_paragraphs, maxlen=0)  # Skip the paragraphs that the caller has not read.

    def parse_texts(self, texts: Iterable[str], input_format: InputFormat) -> Iterator[Paragraph]:
        """Yield the annotated paragraphs of each text, and then its end-of-source marker."""
        pending_texts: deque[str] = deque()

        def iter_sources() -> Iterator[InputSource]:
            for text_number, text in enumerate(texts, 1):
                pending_texts.append(str(text))
                text_format = InputFormat.tokens if isinstance(text, PretokenizedText) else input_format
                yield InputSource([text], text_format, f"text {text_number}")

        for paragraph in self.parse_sources(iter_sources()):
            if input_format not in MARKUP_FORMATS:  # A slice of markup is not the text of a phrase.
                for sentence in paragraph.sentences:
                    sentence.source_info.input_text = pending_texts[0]
            if paragraph.is_end_of_source:
                pending_texts.popleft()
            yield paragraph

    def parse_sources(
        self,
        sources: Iterable[InputSource],
        overwrite: bool = False,
        needs_parse: Callable[[Sentence], bool] | None = None,
    ) -> Iterator[Paragraph]:
        """Return the annotated paragraphs of each source, each followed by an end-of-source marker.

        With `needs_parse`, return only the paragraphs in which it is true for a sentence.
        """
        # `needs_parse` can depend on the sentence ids, and so on the segmentation of all earlier text.
        paragraphs = self._read_paragraphs(sources, overwrite, defer_segmentation=needs_parse is None)
        if self.processor.options.task == PipelineTask.parse:
            paragraphs = warn_about_given_trees(paragraphs, overwrite=overwrite)
        if needs_parse is None:
            return number_sentences(self.annotate_paragraphs(paragraphs, overwrite))
        return self.annotate_paragraphs(
            paragraph
            for paragraph in number_sentences(paragraphs)
            if sum(map(needs_parse, paragraph.sentences))
        )

    def annotate_paragraphs(
        self, paragraphs: Iterable[Paragraph], overwrite: bool = False
    ) -> Iterator[Paragraph]:
        """Process `paragraphs` in blocks, on threads or in worker processes, and yield them in order."""
        processor = self.processor
        blocks = (
            Block(group, overwrite=overwrite, word_format=self.word_format)
            for group in group_into_blocks(
                paragraphs,
                Paragraph.count_words,
                max_size=processor.max_block_size,
                is_growth_linear=processor.prefers_processes,
            )
        )
        stream_warnings = StreamWarnings(processor.model.data, processor.options.task)
        schedule_blocks = get_block_scheduler(
            process_blocks_in_workers if processor.prefers_processes else process_blocks
        )
        for block in schedule_blocks(processor, blocks, self.thread_count):
            stream_warnings.check_block(block)
            yield from block.paragraphs
            if block.error:
                raise block.error
        stream_warnings.warn_about_foreign_text()

    def _read_paragraphs(
        self, sources: Iterable[InputSource], overwrite: bool, *, defer_segmentation: bool
    ) -> Iterator[Paragraph]:
        prepare_paragraph = self.processor.annotator.preparer.prepare_paragraph
        for source, item in self.processor.reader.read_with_end_markers(
            sources, defer_segmentation=defer_segmentation
        ):
            if isinstance(item, TextSegment):
                yield Paragraph([], [], source=source, is_raw=True, segment=item)
            elif isinstance(item, EndOfSource):
                yield Paragraph([], [], is_end_of_source=True, source=source)
            elif defer_segmentation and source.format in (InputFormat.text, *MARKUP_FORMATS):
                yield Paragraph(item, [], source=source, is_raw=True)
            else:
                yield Paragraph(item, prepare_paragraph(item, overwrite).parse_inputs, source=source)
