"""Run the arc and tag scorers over the sentences of a treebank, in blocks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import chain

from treewright.checking.arc_scorer import ArcScorer
from treewright.checking.findings import Evidence
from treewright.checking.tag_scorer import TagScorer
from treewright.concurrency.batching import batch_by_size
from treewright.concurrency.thread_pool import BatchMapper, get_block_scheduler, process_blocks
from treewright.document.hints import HintMode, extract_hard_hints
from treewright.document.limits import MAX_SENTENCE_WORDS
from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.pipeline import Pipeline
from treewright.progress import track_progress
from treewright.runtime.annotation.language_checks import get_single_language, parse_language_codes
from treewright.runtime.options import PipelineTask
from treewright.runtime.parsing.sentence_state import ParseInput

MIN_LOG_ODDS = -4.6
"""The model's evidence is dropped below this value, which is a score of 0.01."""

_ROUTED_SENTENCE_COUNT = 100  # The text of this many sentences selects the network of a fine-tuned model.
_BLOCK_WORDS = 8000
# If the treebank has at least this many arcs, a subtype that does not occur in it is never suggested.
_MIN_ARCS_FOR_LABEL_INVENTORY = 2000


@dataclass(slots=True)
class ModelEvidence:
    """The result of scoring the sentences with `sentence_indices`. `warning` explains skipped sentences."""

    sentence_indices: list[int] = field(default_factory=list)
    evidence: list[Evidence] = field(default_factory=list)
    warning: str | None = None


@dataclass(slots=True)
class _Block(ModelEvidence):
    sentences: list[Sentence] = field(default_factory=list)
    """The sentences with `sentence_indices`. A block scheduler computes the size of a block from them."""


class ModelScorer:
    """Scores sentences of `treebank` with the model and options of `nlp`."""

    def __init__(self, nlp: Pipeline, treebank: Sequence[Sentence], tree_indices: Collection[int]) -> None:
        """Create the scorers. Arcs are scored only in the sentences with `tree_indices`."""
        options = nlp._options
        sample_text = " ".join(sentence.text for sentence in treebank[:_ROUTED_SENTENCE_COUNT])
        model = nlp._model.select_network(get_single_language(options.lang), sample_text)
        if options.task != PipelineTask.parse:
            raise InputError(f"model has the task {options.task}, but check requires the task parse")
        self._nlp, self._treebank, self._tree_indices = nlp, treebank, tree_indices
        network_languages = model.data.manifest.own_languages
        languages = [lang for lang in parse_language_codes(options.lang) if lang in network_languages]
        self._parser = model.create_parser(batch_rows=options.batch_rows, languages=languages)
        labels = [label for sentence in treebank if None not in sentence.heads for label in sentence.deprels]
        self._arc_scorer = ArcScorer(
            model.data,
            self._parser.arc_decoder,
            set(labels) if len(labels) >= _MIN_ARCS_FOR_LABEL_INVENTORY else None,
            prompted=options.hint_mode == HintMode.prompted,
        )
        self._tag_scorer = TagScorer(model, treebank)

    def score_sentences(self, sentence_count: int, *, show_progress: bool) -> ModelEvidence:
        """Score the first `sentence_count` sentences, except those that are too long for the parser."""
        treebank = self._treebank
        indices = [index for index in range(sentence_count) if 0 < len(treebank[index]) <= MAX_SENTENCE_WORDS]
        blocks = (
            _Block(batch, sentences=[treebank[index] for index in batch])
            for batch in batch_by_size(indices, lambda index: len(treebank[index]), _BLOCK_WORDS)
        )
        result = ModelEvidence()
        for block in track_progress(
            get_block_scheduler(process_blocks)(self._score_block, blocks, self._nlp._thread_count),
            "sentences",
            get_size=lambda block: len(block.sentence_indices),
            enabled=show_progress,
        ):
            if block.warning:
                result.warning = result.warning or block.warning
            else:
                result.sentence_indices += block.sentence_indices
                result.evidence += block.evidence
        return result

    def _score_block(self, block: _Block, map_batches: BatchMapper) -> None:
        indices = block.sentence_indices
        parse_inputs = list(map(self._build_parse_input, indices))
        encoded_sentences = self._parser.encode_and_detect_language([parse_inputs], None, map_batches)
        # In an unsupported language, the model's false positives would outrank the other findings.
        if not self._nlp._options.lang and self._nlp.language_warning(
            [item.sentence for item in parse_inputs]
        ):
            block.warning = (
                f"{block.sentences[0].location}: this part of the input does not look like a "
                f"language of the model {self._nlp.name}, and was checked without it; set model (--model) to "
                "a model of that language, or set lang (--lang) to use this model regardless"
            )
            return
        for index, encoded in zip(indices, encoded_sentences, strict=True):
            block.evidence += self._tag_scorer.find_improbable_tags(encoded, index, MIN_LOG_ODDS)
        trees = [
            pair for pair in zip(indices, encoded_sentences, strict=True) if pair[0] in self._tree_indices
        ]

        def score_batch(batch: list[int]) -> list[Evidence]:
            batch_indices, batch_sentences = zip(*(trees[index] for index in batch), strict=True)
            return list(self._arc_scorer.find_improbable_arcs(batch_sentences, batch_indices, MIN_LOG_ODDS))

        batches = self._parser.batch_indices_for_arcs([encoded for _, encoded in trees])
        block.evidence += chain.from_iterable(map_batches(score_batch, batches))

    def _build_parse_input(self, index: int) -> ParseInput:
        sentence = self._treebank[index].copy()  # Language detection assigns `Sentence.lang`.
        hints = extract_hard_hints(sentence) if index in self._tree_indices else []
        return ParseInput(sentence, hints, (), sentence.upos)
