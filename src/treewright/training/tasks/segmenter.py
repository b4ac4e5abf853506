"""The segmenter's training task, on raw text that is reconstructed from a treebank's tokens."""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np
from torch import Tensor
from torch.nn import functional

from treewright.arrays import Array, StageInputs
from treewright.document.sentence import BLANK, Sentence
from treewright.filesystem.text_files import open_text
from treewright.model_format.directory import ModelData
from treewright.runtime.features.line_breaks import classify_line_breaks
from treewright.runtime.features.pretokenizer import Pretokens, build_segmenter_inputs, pretokenize_batch
from treewright.runtime.segmentation.segmenter import INSIDE_TOKEN
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.segmentation.paragraphs import ParagraphSampler
from treewright.training.datasets.segmentation.tokens import TokenList
from treewright.training.networks.segmenter import SegmenterNetwork
from treewright.training.networks.segmenter_teacher import SegmenterTeacherNetwork
from treewright.training.optimization.loop import (
    IGNORE_INDEX,
    TrainingTask,
    sample_by_weight,
    split_into_batches,
    sum_cross_entropy,
)
from treewright.training.optimization.validation import DevEvaluator
from treewright.training.recipe import RawText, TrainingConfig

# An example is a passage of consecutive sentences, which overlaps the next passage by one sentence.
_PASSAGE_STRIDE = 6
_GIVEN_LANGUAGE_PROBABILITY = 0.3
# Weights of the auxiliary losses.
_UPOS_LOSS_WEIGHT = 0.1
_LANGUAGE_LOSS_WEIGHT = 0.05

# Target columns: token boundary, sentence end, UPOS and language.
_BOUNDARY_COLUMN = 0
_SENTENCE_END_COLUMN = 1


class _Paragraph(NamedTuple):
    """Augmented text. `targets_by_offset` maps each token's end to its boundary, sentence end and UPOS."""

    text: str
    targets_by_offset: dict[int, tuple[int, int, int]]
    language_index: int
    is_language_given: bool
    has_gold_boundaries: bool


class SegmenterTask(TrainingTask):
    """Training of token and sentence boundaries, with UPOS and language as auxiliary targets."""

    name = "segmenter"
    default_epoch_count = 15
    min_step_count = 200

    def __init__(
        self,
        model: ModelData,
        network: SegmenterNetwork | SegmenterTeacherNetwork,
        config: TrainingConfig,
        *,
        corpora: list[Corpus],
        raw_texts: list[RawText],
        encoding: str,
        dev_evaluator: DevEvaluator,
    ) -> None:
        labels = model.manifest.labels
        self.network = self._segmenter_network = network
        self.config = config
        self._dev_evaluator = dev_evaluator
        self._padding_row_count = max(model.manifest.segmenter.dilations)
        self._upos_indices = {tag: index for index, tag in enumerate(labels.upos) if tag != BLANK}
        self._languages = labels.languages
        self._sampler_by_lang = {}
        for lang in {corpus.lang for corpus in corpora}:
            gold_corpora = [corpus for corpus in corpora if corpus.is_reference and corpus.lang == lang]
            sentences = [sentence for corpus in gold_corpora for sentence in corpus.sentences]
            paths = [path for raw_text in raw_texts if raw_text.lang == lang for path in raw_text.files]
            text_lines = _iter_text_lines(sentences, paths, encoding)
            self._sampler_by_lang[lang] = ParagraphSampler(lang, sentences, text_lines)
        self._passages = [
            (corpus, corpus.sentences[start : start + _PASSAGE_STRIDE + 1])
            for corpus in corpora
            for start in range(0, max(len(corpus.sentences) - 1, 1), _PASSAGE_STRIDE)
        ]
        self._word_counts = np.array([sentences.word_counts.sum() for _, sentences in self._passages])

    def plan_epoch(self, numpy_rng: np.random.Generator) -> list[Array]:
        """Return batches of shuffled passages."""
        indices = sample_by_weight(np.array([corpus.weight for corpus, _ in self._passages]), numpy_rng)
        return split_into_batches(indices, self._word_counts, self.config.batch_size)

    def build_batch(self, example_indices: Array, rng: Random) -> StageInputs:
        """Convert the passages to augmented paragraphs, and return inputs and targets for each pre-token."""
        paragraphs: list[_Paragraph] = []
        for example_index in example_indices.tolist():
            corpus, passage = self._passages[example_index]
            for sentences in self._sampler_by_lang[corpus.lang].sample_paragraphs(list(passage), rng):
                paragraphs.append(self._build_paragraph(sentences, corpus, rng))
        return self._encode_paragraphs(paragraphs)

    def compute_loss(self, batch: dict[str, Tensor]) -> Tensor:
        """Return the weighted sum of all losses, divided by the number of rows."""
        network = self._segmenter_network
        boundaries, sentence_ends, upos, languages = batch["targets"].T
        states = self._encode_rows(batch)
        sentence_logits = functional.pad(network.sentence(states), (1, 0))
        total_loss = (
            sum_cross_entropy(network.token(states), boundaries)
            + sum_cross_entropy(sentence_logits, sentence_ends)
            + _UPOS_LOSS_WEIGHT * sum_cross_entropy(network.upos(states), upos)
            + _LANGUAGE_LOSS_WEIGHT * sum_cross_entropy(network.language(states), languages)
        )
        return total_loss / len(states)

    def validate(self) -> tuple[float, str]:
        """Return the segmenter's dev score on raw text, and formatted metrics."""
        return self._dev_evaluator.score_segmenter()

    def _adapt_inputs(self, inputs: StageInputs, pretokens: Pretokens, rows: Array) -> StageInputs:
        """Return the inputs of the network. A subclass can derive other inputs from the text."""
        return inputs

    def _encode_rows(self, batch: dict[str, Tensor]) -> Tensor:
        assert isinstance(self._segmenter_network, SegmenterNetwork)
        return self._segmenter_network.encode_pretokens(batch["spelling"], batch["context"], batch["is_atom"])

    def _encode_paragraphs(self, paragraphs: list[_Paragraph]) -> StageInputs:
        texts = [paragraph.text for paragraph in paragraphs]
        pretokens, start_offsets, paragraph_indices = pretokenize_batch(texts, keep_paths=True)
        end_offsets = pretokens.ends - start_offsets[paragraph_indices]
        token_targets = [
            paragraphs[index].targets_by_offset.get(end_offset, (INSIDE_TOKEN, IGNORE_INDEX, IGNORE_INDEX))
            for index, end_offset in zip(paragraph_indices.tolist(), end_offsets.tolist(), strict=True)
        ]
        paragraph_attributes = np.array(
            [
                (paragraph.language_index, paragraph.is_language_given, paragraph.has_gold_boundaries)
                for paragraph in paragraphs
            ]
        )
        language_indices, is_language_given, has_gold_boundaries = paragraph_attributes[paragraph_indices].T
        targets = np.column_stack([token_targets, language_indices])
        # The end of a paragraph always ends a sentence, so it is not trained.
        is_paragraph_end = np.append(paragraph_indices[:-1] != paragraph_indices[1:], True)
        targets[is_paragraph_end, _SENTENCE_END_COLUMN] = IGNORE_INDEX
        targets[has_gold_boundaries == 0, _BOUNDARY_COLUMN] = IGNORE_INDEX
        language_ids = np.where(is_language_given, 1 + language_indices, 0)
        line_break_classes = classify_line_breaks(texts, [0] * len(texts), start_offsets, pretokens.ends)
        inputs, rows = build_segmenter_inputs(
            pretokens, paragraph_indices, language_ids, self._padding_row_count, line_break_classes
        )
        padded_targets = np.full((rows[-1] + 1, targets.shape[1]), IGNORE_INDEX)
        padded_targets[rows] = targets
        return self._adapt_inputs(inputs, pretokens, rows) | {"targets": padded_targets}

    def _build_paragraph(self, sentences: list[TokenList], corpus: Corpus, rng: Random) -> _Paragraph:
        text = ""
        targets_by_offset: dict[int, tuple[int, int, int]] = {}
        for tokens in sentences:
            for token in tokens:
                text += token.form
                targets_by_offset[len(text)] = (
                    IGNORE_INDEX if token.boundary is None else token.boundary,
                    token is tokens[-1],
                    self._upos_indices.get(token.upos, IGNORE_INDEX),
                )
                text += token.separator
        language_index = self._languages.index(corpus.lang)
        is_language_given = rng.random() < _GIVEN_LANGUAGE_PROBABILITY
        return _Paragraph(
            text, targets_by_offset, language_index, is_language_given, corpus.has_gold_tokenization
        )


def _iter_text_lines(sentences: list[Sentence], paths: list[str], encoding: str) -> Iterator[str]:
    """Yield the text of each sentence, and then the lines of the files at `paths`."""
    for sentence in sentences:
        yield sentence.text
    for path in paths:
        with open_text(path, encoding) as lines:
            yield from lines
