"""Word alignment of a stream of sentence pairs."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from treewright.concurrency.batching import group_into_blocks
from treewright.concurrency.thread_pool import BatchMapper, resolve_thread_count
from treewright.config import parse_enum_option
from treewright.document.sentence import Sentence, has_complete_tree
from treewright.extras import require_extra
from treewright.filesystem.text_files import DEFAULT_ENCODING, PathLike
from treewright.formats.detection import InputFormat, InputFormatName
from treewright.normalization import normalize_nfc
from treewright.runtime.annotation.language_checks import build_language_warning
from treewright.runtime.features.subwords import compute_unknown_subword_rate
from treewright.runtime.parsing.sentence_state import EncodedSentence
from treewright.transfer.alignment.linking import AlignmentInput, InputPair, Link, link_words
from treewright.transfer.block_task import MAX_TRANSFER_BLOCK_WORD_COUNT, BlockTask
from treewright.transfer.input_checks import BlockReport, InputChecker
from treewright.transfer.model_stages import ModelStages, extract_word_vectors
from treewright.transfer.options import PAPER_ENCODER, AlignmentMethod, AlignmentMethodName
from treewright.transfer.parallel_corpus import ParallelInput, ParallelRow, get_input_name, read_parallel_rows

# A sentence with at least this rate of unknown subwords is out-of-vocabulary.
_OUT_OF_VOCABULARY_SENTENCE_RATE = 0.5


class Aligner:
    """A word aligner that compares the vectors of `model`, or those of a pretrained `encoder`."""

    def __init__(
        self,
        model: PathLike,
        method: AlignmentMethod,
        encoder: str | None,
        target_dictionaries: Sequence[str] = (),
    ) -> None:
        self._arguments = model, method, encoder, target_dictionaries
        self.stages = ModelStages(model, target_dictionaries)
        self.method = method
        encoder = encoder or (PAPER_ENCODER if method == AlignmentMethod.paper else None)
        self.encoder_name = f"the encoder {encoder}" if encoder else f"the model {self.stages.model_name}"
        self._pretrained_vectors = None
        if encoder:
            require_extra("train", self.encoder_name)
            from treewright.training.pretrained.word_vectors import PretrainedVectors

            self._pretrained_vectors = PretrainedVectors(encoder)
        self.subword_encoder = (self._pretrained_vectors or self.stages).subword_encoder
        self.uses_processes = self.stages.model_data.manifest.encoder.is_small and not encoder
        """Whether so much of the time is spent in Python that threads would not run in parallel."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Aligner, self._arguments  # A spawned worker loads the model again.

    def build_inputs(self, encoded_sentences: Sequence[EncodedSentence]) -> list[AlignmentInput]:
        """Pair each sentence with its word vectors."""
        if not self._pretrained_vectors:
            return [
                AlignmentInput(encoded.sentence, extract_word_vectors(encoded))
                for encoded in encoded_sentences
            ]
        sentence_vectors = self._pretrained_vectors([encoded.sentence.forms for encoded in encoded_sentences])
        inputs = []
        for encoded, word_vectors in zip(encoded_sentences, sentence_vectors, strict=True):
            sentence = encoded.sentence
            if not is_in_vocabulary(encoded):  # its predicted tags and tree are unreliable
                sentence = Sentence.from_forms(sentence.forms)
            inputs.append(AlignmentInput(sentence, word_vectors[None]))
        return inputs

    def tag_sources(
        self, sentences: Sequence[Sentence], map_batches: BatchMapper, report: BlockReport
    ) -> list[EncodedSentence]:
        """Encode and tag source sentences. Report if unparsed sources are in an unsupported language."""
        unparsed_sentences = [sentence for sentence in sentences if not has_complete_tree(sentence)]
        encoded_sentences = self.stages.predict_tags(sentences, None, map_batches)
        report.language_warning = build_language_warning(
            self.stages.model_data.manifest, unparsed_sentences, text_name="the source"
        )
        return encoded_sentences

    def align_pairs(self, pairs: Sequence[InputPair]) -> list[list[Link]]:
        """Return the links of each sentence pair."""
        return link_words(pairs, self.method)


def align(
    source: ParallelInput,
    target: ParallelInput,
    *,
    model: PathLike = "base",
    lang: str | None = None,
    method: AlignmentMethodName = AlignmentMethod.assignment,
    encoder: str | None = None,
    input: InputFormatName = InputFormat.auto,
    encoding: str = DEFAULT_ENCODING,
    threads: int | None = None,
) -> Iterator[list[Link]]:
    """Return an iterator over the word links of each sentence pair.

    `source` and `target` are each a file path, or an iterable of sentences or of strings with spaces between
    words. Given tags and trees improve the alignment, and the inputs are not modified. `lang` is the target
    language. `method` is "assignment", "mutual" or "paper". `encoder` names a pretrained encoder whose
    vectors replace those of `model`.
    """
    thread_count = resolve_thread_count(threads)
    alignment_method = parse_enum_option(AlignmentMethod, method, "method")
    input_format = parse_enum_option(InputFormat, input, "input")
    rows = read_parallel_rows(target, [source], input_format, encoding, needs_target=False)
    aligner = Aligner(model, alignment_method, encoder)
    aligner.stages.validate_target_language(lang)
    input_names = get_input_name(target, "the target"), get_input_name(source, "the source")
    task = BlockTask(partial(_align_rows, aligner, lang, input_names), _count_row_words)
    row_blocks = group_into_blocks(rows, _count_row_words, max_size=MAX_TRANSFER_BLOCK_WORD_COUNT)

    def iter_links() -> Iterator[list[Link]]:
        checker = InputChecker(aligner.encoder_name)
        for _, (row_links, report) in task.iter_results(
            row_blocks, thread_count, use_processes=aligner.uses_processes
        ):
            checker.check_report(report)
            yield from row_links

    return iter_links()


def _align_rows(
    aligner: Aligner,
    lang: str | None,
    input_names: tuple[str, str],
    rows: list[list[ParallelRow]],
    map_batches: BatchMapper,
) -> tuple[list[list[Link]], BlockReport]:
    """Return the links of each pair of rows. Both `rows` and `input_names` have the target first."""
    pairs = [_create_pair(*row) for row in rows]
    target_sentences = [pair[0] for pair in pairs if pair]
    source_sentences = [pair[1] for pair in pairs if pair]
    report = BlockReport()
    report.measure_coverage(aligner.subword_encoder, source_sentences, input_names[1])
    report.measure_coverage(aligner.subword_encoder, target_sentences, input_names[0])
    sources = aligner.tag_sources(source_sentences, map_batches, report)
    targets = aligner.stages.predict_tags(target_sentences, lang, map_batches)
    if aligner.method == AlignmentMethod.assignment:
        unparsed_sentences = [
            encoded for encoded in sources + targets if not has_complete_tree(encoded.sentence)
        ]
        aligner.stages.predict_trees(unparsed_sentences, map_batches)
    input_pairs = list(zip(aligner.build_inputs(sources), aligner.build_inputs(targets), strict=True))
    pair_links = iter(aligner.align_pairs(input_pairs))
    return [next(pair_links) if pair else [] for pair in pairs], report


def _create_pair(target_row: ParallelRow, source_row: ParallelRow) -> tuple[Sentence, Sentence] | None:
    """Return a new target and source, or None if either row is empty."""
    target, source = (
        Sentence.from_forms(normalize_nfc(row).split()) if isinstance(row, str) else row.copy()
        for row in (target_row, source_row)
    )
    return (target, source) if source and target else None


def _count_row_words(rows: list[ParallelRow]) -> int:
    """Return the word count plus 1, so that a run of empty pairs also fills a block."""
    return 1 + sum(len(row.split() if isinstance(row, str) else row) for row in rows)


def is_in_vocabulary(encoded: EncodedSentence) -> bool:
    """Return whether the model's vocabulary covers most of the sentence."""
    words = [word for window in encoded.windows for word in window.words]
    return compute_unknown_subword_rate(words) < _OUT_OF_VOCABULARY_SENTENCE_RATE
