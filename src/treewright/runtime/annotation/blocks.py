"""Paragraphs and blocks, the units of work of a pipeline."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.sentence import Sentence
from treewright.errors import TreewrightError
from treewright.formats.detection import InputFormat
from treewright.formats.sentence_ids import assign_sentence_id, get_record_id_stem
from treewright.formats.sources import InputSource
from treewright.runtime.annotation.preformatting import WordFormat
from treewright.runtime.parsing.sentence_state import EncodedSentence, ParseInput
from treewright.runtime.segmentation.text_segments import TextSegment

_WORDS_PER_SPACE = 1.2  # Punctuation is not preceded by a space.
_MAX_CHARACTERS_PER_WORD = 8  # for text with few spaces


class Paragraph(NamedTuple):
    """Sentences that share language detection, with their parser inputs.

    In pre-segmented input each sentence is its own paragraph, so that adjacent ones cannot affect it.
    """

    sentences: list[Sentence]
    parse_inputs: list[ParseInput | None]
    """One entry per sentence: None if the network has nothing to predict for it."""
    is_end_of_source: bool = False
    """Set on the paragraph without sentences that carries an `EndOfSource` marker through a block."""
    source: InputSource | None = None
    is_raw: bool = False
    """Whether it is raw text. A `BlockProcessor` prepares its sentences, and can replace them by copies."""
    segment: TextSegment | None = None
    """The raw text, if it has not been segmented into `sentences` by the reader."""

    def count_words(self) -> int:
        """Return the word count, or an estimate for unsegmented text. An empty paragraph counts as 1."""
        if self.sentences or not self.segment:
            return sum(map(len, self.sentences)) + 1
        text = self.segment.text
        return max(int(text.count(" ") * _WORDS_PER_SPACE), len(text) // _MAX_CHARACTERS_PER_WORD) + 2


@dataclass(slots=True)
class Block:
    """Paragraphs that are annotated together."""

    paragraphs: list[Paragraph]
    unknown_subword_rate: float = 0.0
    """The fraction of out-of-vocabulary subwords. Set by `Annotator.annotate_block`."""
    overwrite: bool = False
    """The `overwrite` option for the sentences of raw text."""
    word_format: WordFormat | None = None
    """If set, a worker process can return each sentence of raw text as a `PreformattedSentence`."""
    error: TreewrightError | None = None
    """The error in the raw text that follows the last of `paragraphs`."""

    @property
    def sentences(self) -> list[Sentence]:
        """All sentences, in order."""
        return [sentence for paragraph in self.paragraphs for sentence in paragraph.sentences]

    @property
    def network_sentences(self) -> list[Sentence]:
        """The sentences that have a `ParseInput`."""
        return [
            parse_input.sentence
            for paragraph in self.paragraphs
            for parse_input in paragraph.parse_inputs
            if parse_input is not None
        ]

    def exclude_sentences(self, sentences: Iterable[Sentence]) -> "Block":
        """Return a block with the same sentence objects, except for `sentences`."""
        excluded_ids = set(map(id, sentences))
        return self.select_sentences(
            [
                [id(sentence) not in excluded_ids for sentence in paragraph.sentences]
                for paragraph in self.paragraphs
            ]
        )

    def select_sentences(self, masks: list[list[bool]]) -> "Block":
        """Return a block with the sentence objects whose item in their paragraph's mask is true."""
        return Block(
            [
                Paragraph(
                    list(compress(paragraph.sentences, mask)), list(compress(paragraph.parse_inputs, mask))
                )
                for paragraph, mask in zip(self.paragraphs, masks, strict=True)
                if any(mask)
            ]
        )

    @property
    def skipped_sentences(self) -> list[Sentence]:
        """The sentences that have no `ParseInput`."""
        return [
            sentence
            for paragraph in self.paragraphs
            for sentence, parse_input in zip(paragraph.sentences, paragraph.parse_inputs, strict=True)
            if parse_input is None
        ]


class StageContext(NamedTuple):
    """The argument of every stage of an `Annotator`."""

    block: Block
    encoded_sentences: list[EncodedSentence]
    """One for each of `block.network_sentences`."""
    map_batches: BatchMapper


def number_sentences(paragraphs: Iterable[Paragraph]) -> Iterator[Paragraph]:
    """Yield the segmented `paragraphs` of a stream of sources, adding `# newdoc` and missing sentence ids."""
    sentence_count = 0  # in the current source
    stem = None
    for paragraph in paragraphs:
        if paragraph.is_end_of_source:
            sentence_count = 0
        elif (sentences := paragraph.sentences) and (source := paragraph.source):
            if sentence_count == 0:
                _mark_source_start(sentences[0], source)
                stem = source.stem and get_record_id_stem(source.stem)  # UD reserves a path's slashes.
            if source.stem and any(paragraph.parse_inputs):
                for sentence_number, sentence in enumerate(sentences, sentence_count + 1):
                    if not sentence.id:
                        sentence_id = sentence.source_info.fallback_id or f"{stem}-{sentence_number}"
                        assign_sentence_id(sentence, sentence_id)
            sentence_count += len(sentences)
        yield paragraph


def _mark_source_start(sentence: Sentence, source: InputSource) -> None:
    sentence.source_info.starts_input = True
    if source.format != InputFormat.conllu:
        sentence.comments.insert(0, f"# newdoc id = {source.stem}" if source.stem else "# newdoc")
