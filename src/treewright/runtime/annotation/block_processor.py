"""All the work on one block, from raw text to annotated sentences, on a thread or in a worker process."""

from collections.abc import Sequence, Set
from dataclasses import fields
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from treewright.concurrency.batching import batch_by_size
from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.hints import Hint
from treewright.document.provenance import update_confidence_attributes
from treewright.document.sentence import Sentence, SourceInfo
from treewright.errors import TreewrightError
from treewright.formats.token_ranges import add_token_ranges
from treewright.rules.rule_set import RuleSet
from treewright.runtime.annotation.blocks import Block, Paragraph
from treewright.runtime.annotation.file_versions import FileVersions, get_file_versions, verify_file_versions
from treewright.runtime.annotation.preformatting import WordFormat, decode_preformatted, encode_preformatted
from treewright.runtime.annotation.routed_annotator import create_annotator
from treewright.runtime.dictionary.entries import Dictionary
from treewright.runtime.dictionary.reader import load_dictionary
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.options import Options, PipelineTask
from treewright.runtime.parsing.sentence_state import ParseInput
from treewright.runtime.segmentation.text_segments import TextSegment

# The size of a block in units of `batch_rows`: enough words to fill a batch of each common sentence length.
_BATCHES_PER_BLOCK = 24
# The fixed cost of the one call for each sentence length is a larger part of a small network's time.
_BATCHES_PER_SMALL_NETWORK_BLOCK = 32
_TREE_STAGE_NAMES = ("upper", "labels")

# Worker messages have plain tuples, which pickle faster than instances of a class. `source_info` refers to
# the entire input text, and stays in the parent process.
_TRANSFERRED_FIELDS = tuple(field.name for field in fields(Sentence) if field.name != "source_info")
_SOURCE_INFO_INDEX = [field.name for field in fields(Sentence)].index("source_info")
_get_field_values = attrgetter(*_TRANSFERRED_FIELDS)

_FieldValues = tuple[Any, ...]
_SentenceRequest = tuple[_FieldValues, str | None, Sequence[Hint] | None]
"""The fields, the origin and the soft hints (None without a `ParseInput`)."""


class _RawSentences(NamedTuple):
    rows: list[_FieldValues]


_ParagraphRequest = TextSegment | _RawSentences | list[_SentenceRequest]
"""Raw text, its unprepared sentences, or prepared sentences."""


class _Request(NamedTuple):
    paragraphs: list[_ParagraphRequest]
    overwrite: bool
    word_format: WordFormat | None


class _Response(NamedTuple):
    paragraphs: list[list[_FieldValues | list[Any]]]
    """For each sentence, its fields, or the list that `encode_preformatted` returns."""
    unknown_subword_rate: float
    error: TreewrightError | None


class BlockProcessor:
    """A model with its options, as a `WorkerTask`. Unpickling it loads its files again."""

    def __init__(
        self,
        model: LoadedModel,
        options: Options,
        model_directory: Path | None = None,
        rule_set: RuleSet | None = None,
        dictionary: Dictionary | None = None,
    ) -> None:
        self.model, self.options, self.model_directory = model, options, model_directory
        batch_count = _BATCHES_PER_SMALL_NETWORK_BLOCK if self.prefers_processes else _BATCHES_PER_BLOCK
        self.max_block_size = batch_count * options.batch_rows
        self._file_versions = get_file_versions(options, model_directory)
        upos_tags = model.data.manifest.labels.upos
        self._dictionary = dictionary or load_dictionary(options.dictionaries, upos_tags)
        self.annotator = create_annotator(model, options, rule_set, self._dictionary)
        self.reader = model.create_reader(
            self.annotator.lang, split_lines=options.split_lines, dictionary=self._dictionary
        )

    @classmethod
    def from_directory(cls, model_directory: Path, options: Options) -> "BlockProcessor":
        """Load a model. Unused stages are not opened, because that would increase the startup time."""
        skipped_stages = () if options.task == PipelineTask.parse else _TREE_STAGE_NAMES
        model = LoadedModel.from_directory(model_directory, skipped_stages=skipped_stages)
        return cls(model, options, model_directory)

    def with_options(self, options: Options, changed_names: Set[str] = frozenset()) -> "BlockProcessor":
        """Return a processor that shares the weights, and the files of the options not in `changed_names`."""
        rule_set = None if changed_names & {"grammars", "lexicons"} else self.annotator.rule_set
        dictionary = None if "dictionaries" in changed_names else self._dictionary
        processor = BlockProcessor(self.model, options, self.model_directory, rule_set, dictionary)
        processor._file_versions |= self._file_versions
        return processor

    @property
    def prefers_processes(self) -> bool:
        """Whether so much of the time is spent in Python that processes are faster than threads."""
        return self.model.data.manifest.encoder.is_small or self.options.task == PipelineTask.tokenize

    def __reduce__(self) -> tuple[Any, ...]:
        if self.model_directory is None:
            raise TypeError("cannot pickle a model that was not loaded from a directory")
        return _reload_processor, (self.model_directory, self.options, self._file_versions)

    def __call__(self, block: Block, map_batches: BatchMapper) -> None:
        """Segment the raw text of `block`, and annotate all of its sentences in place."""
        self._segment_block(block, map_batches)
        # The word count of raw text was an estimate, and the network states must still fit in memory.
        for paragraphs in batch_by_size(
            block.paragraphs, Paragraph.count_words, 3 * self.max_block_size // 2
        ):
            part = Block(paragraphs)
            self.annotator.annotate_block(part, map_batches)
            self.annotator.finish_block(part)
            block.unknown_subword_rate = max(block.unknown_subword_rate, part.unknown_subword_rate)
        for sentence in block.network_sentences:
            update_confidence_attributes(sentence, write_to_misc=self.options.confidence)
            if self.options.ranges:
                add_token_ranges(sentence)

    def count_words(self, block: Block) -> int:
        """Return the approximate word count of `block`."""
        return sum(map(Paragraph.count_words, block.paragraphs))

    def build_request(self, block: Block) -> _Request:
        """Return the content of each paragraph. Sentences of raw text are moved, to free their memory."""
        paragraphs = list(map(_encode_paragraph, block.paragraphs))
        return _Request(paragraphs, block.overwrite, block.word_format)

    def handle_request(self, request: _Request) -> _Response:
        """Rebuild a block in a worker process, and process it."""
        block = Block(list(map(_decode_paragraph, request.paragraphs)), overwrite=request.overwrite)
        self(block, map)
        paragraphs = [_encode_results(paragraph, request.word_format) for paragraph in block.paragraphs]
        return _Response(paragraphs, block.unknown_subword_rate, block.error)

    def apply_response(self, block: Block, response: _Response) -> None:
        """Create the sentences of the raw text in `block`, and update its other sentences in place."""
        block.unknown_subword_rate, block.error = response.unknown_subword_rate, response.error
        del block.paragraphs[len(response.paragraphs) :]
        for paragraph, rows in zip(block.paragraphs, response.paragraphs, strict=True):
            if paragraph.is_raw:
                for values in rows:
                    sentence = _decode_result(values, paragraph.segment.origin if paragraph.segment else None)
                    paragraph.sentences.append(sentence)
                    paragraph.parse_inputs.append(ParseInput(sentence, (), (), ()))
                continue
            for sentence, field_values in zip(paragraph.sentences, rows, strict=True):
                for field_name, value in zip(_TRANSFERRED_FIELDS, field_values, strict=True):
                    setattr(sentence, field_name, value)
        self.annotator.load_rules(block)

    def _segment_block(self, block: Block, map_batches: BatchMapper) -> None:
        """Segment and prepare the raw paragraphs. At an invalid one, truncate `block` and set its error."""
        segments = [paragraph.segment for paragraph in block.paragraphs if paragraph.segment]
        sentence_lists = self.reader.segment_paragraphs(segments, map_batches)
        for index, paragraph in enumerate(block.paragraphs):
            if paragraph.segment:
                paragraph.sentences.extend(next(sentence_lists))
            if paragraph.is_raw:
                try:
                    prepared = self.annotator.preparer.prepare_paragraph(paragraph.sentences, block.overwrite)
                except TreewrightError as error:
                    block.paragraphs, block.error = block.paragraphs[:index], error
                    return
                paragraph.parse_inputs.extend(prepared.parse_inputs)


def _reload_processor(model_directory: Path, options: Options, file_versions: FileVersions) -> BlockProcessor:
    verify_file_versions(file_versions)
    return BlockProcessor.from_directory(model_directory, options)


def _encode_paragraph(paragraph: Paragraph) -> _ParagraphRequest:
    if paragraph.is_raw:
        request = paragraph.segment or _RawSentences(list(map(_get_field_values, paragraph.sentences)))
        paragraph.sentences.clear()
        return request
    return [
        (
            _get_field_values(sentence),
            sentence.source_info.origin,  # Error messages include it.
            None if parse_input is None else parse_input.soft_hints,
        )
        for sentence, parse_input in zip(paragraph.sentences, paragraph.parse_inputs, strict=True)
    ]


def _decode_paragraph(request: _ParagraphRequest) -> Paragraph:
    if isinstance(request, TextSegment):
        return Paragraph([], [], is_raw=True, segment=request)
    if isinstance(request, _RawSentences):
        return Paragraph([_build_sentence(values, None) for values in request.rows], [], is_raw=True)
    paragraph = Paragraph([], [])
    for field_values, origin, soft_hints in request:
        sentence = _build_sentence(field_values, origin)
        paragraph.sentences.append(sentence)
        paragraph.parse_inputs.append(
            None if soft_hints is None else ParseInput.from_sentence(sentence, soft_hints)
        )
    return paragraph


def _encode_results(paragraph: Paragraph, word_format: WordFormat | None) -> list[_FieldValues | list[Any]]:
    if not (word_format and paragraph.is_raw):
        return list(map(_get_field_values, paragraph.sentences))
    return [
        encode_preformatted(sentence, word_format) or _get_field_values(sentence)
        for sentence in paragraph.sentences
    ]


def _decode_result(values: _FieldValues | list[Any], origin: str | None) -> Sentence:
    return (
        decode_preformatted(values, origin) if isinstance(values, list) else _build_sentence(values, origin)
    )


def _build_sentence(field_values: _FieldValues, origin: str | None) -> Sentence:
    arguments = list(field_values)
    arguments.insert(_SOURCE_INFO_INDEX, SourceInfo(origin))
    return Sentence(*arguments)
