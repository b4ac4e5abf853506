"""Run the segmenter, tagger and parser separately, because alignment happens between tagging and parsing."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.concurrency.batching import batch_by_size
from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.provenance import is_fully_annotated
from treewright.document.sentence import Sentence
from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.text_files import PathLike
from treewright.formats.detection import InputFormat
from treewright.formats.sources import InputSource
from treewright.model_format.directory import ALL_STAGE_NAMES, CORE_STAGE_NAMES, find_model_directory
from treewright.runtime.dictionary.reader import load_dictionary
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.parsing.sentence_state import EncodedSentence, ParseInput
from treewright.runtime.segmentation.text_segments import TextSegment

_SEGMENTER_BATCH_CHARACTERS = 8000


class ModelStages:
    """The core stages of one model.

    If a method's `lang` is None or unsupported, the closest supported language is detected and used.
    """

    def __init__(self, model: PathLike, target_dictionaries: Sequence[str] = ()) -> None:
        unused_stages = set(ALL_STAGE_NAMES).difference(CORE_STAGE_NAMES)
        loaded_model = LoadedModel.from_directory(find_model_directory(model), skipped_stages=unused_stages)
        # Alignment compares the states of two languages, which needs a network that was trained on both.
        loaded_model = loaded_model.select_network(None)
        self.model_data = loaded_model.data
        self.model_name = self.model_data.manifest.name
        self.deprels_by_language = {
            lang: self.model_data.tables.usage[lang].deprels
            for lang in self.model_data.manifest.own_languages
        }
        self._reader = loaded_model.create_reader()
        self._target_dictionary = load_dictionary(target_dictionaries, self.model_data.manifest.labels.upos)
        self._target_reader = loaded_model.create_reader(dictionary=self._target_dictionary)
        self._parser = loaded_model.create_parser()
        self._known_word_counter = loaded_model.known_word_counter
        self.subword_encoder = self._parser.encoder.subword_encoder

    def segment_text(self, text_blocks: Iterable[str], lang: str | None) -> Iterator[Sentence]:
        """Split the raw text of a target into tokenized sentences."""
        source = InputSource(text_blocks, InputFormat.text, "text")
        reader = self._target_reader._replace(lang=self._resolve_language(lang))
        for _, sentences in reader.read_paragraphs([source]):
            yield from sentences

    def tokenize_lines(
        self, lines: Sequence[TextSegment], lang: str | None, *, is_target: bool = False
    ) -> list[Sentence | None]:
        """Tokenize each of `lines` as one sentence. The result is None for a line without tokens."""
        segmenter = (self._target_reader if is_target else self._reader).segmenter
        return [
            sentences[0] if sentences else None
            for batch in batch_by_size(list(lines), lambda line: len(line.text), _SEGMENTER_BATCH_CHARACTERS)
            for sentences, _ in segmenter.segment_texts(batch, self._resolve_language(lang))
        ]

    def predict_tags(
        self,
        sentences: Sequence[Sentence],
        lang: str | None,
        map_batches: BatchMapper,
        *,
        is_target: bool = False,
    ) -> list[EncodedSentence]:
        """Encode `sentences`, and write their missing tags and lemmas in place."""
        paragraphs = [[ParseInput.from_sentence(sentence)] for sentence in sentences]
        encoded_sentences = self._parser.encode_and_detect_language(
            paragraphs, self._resolve_language(lang), map_batches, keep_subword_states=True
        )
        self._parser.predict_tags(
            [encoded for encoded in encoded_sentences if not is_fully_annotated(encoded.sentence)],
            map_batches,
            self._target_dictionary if is_target else None,
        )
        return encoded_sentences

    def predict_trees(self, encoded_sentences: list[EncodedSentence], map_batches: BatchMapper) -> None:
        """Complete the trees in place, prompted with each sentence's `soft_hints` and `given_upos`."""
        self._parser.predict_trees(encoded_sentences, map_batches)

    def compute_unknown_word_rate(self, encoded: EncodedSentence) -> float:
        """Return the fraction of words, except names, that the model's closest language does not have."""
        lang = self.model_data.manifest.labels.languages[encoded.language_index]
        ((known_count, word_count),) = self._known_word_counter.count_words([encoded.sentence.forms], [lang])
        return float((word_count - known_count) / max(word_count, 1))

    def validate_target_language(self, lang: str | None) -> None:
        """Reject a malformed `lang`, and report a variant of a supported language code.

        Every unsupported code denotes a new language, so a typo would otherwise go unnoticed.
        """
        if lang is None or lang in self.deprels_by_language:
            return
        if not re.fullmatch(r"[\w-]+", lang):
            raise InputError(f"lang (--lang) is {lang!r}, but it must be a single language code")
        primary_code = re.split(r"[-_]", lang)[0].lower()
        if primary_code in self.deprels_by_language:
            message = (
                f"lang (--lang) is {lang!r}, which the model {self.model_name} treats as an unsupported "
                f"language; the supported code is {primary_code}"
            )
            if primary_code == lang.lower():
                raise InputError(message)
            warnings.warn(message, TreewrightWarning, stacklevel=3)

    def _resolve_language(self, lang: str | None) -> str | None:
        return lang if lang in self.deprels_by_language else None


class InterpolationSource(NamedTuple):
    """A source sentence whose word states are interpolated into those of a target."""

    encoded: EncodedSentence
    index_pairs: list[tuple[int, int]]
    """Zero-based (source, target) indices of the aligned words."""
    weight: float
    """The weight of a source state, relative to a weight of 1 for the target state."""


def interpolate_states(target: EncodedSentence, sources: Iterable[InterpolationSource]) -> EncodedSentence:
    """Return a copy of `target` in which each word state is a weighted mean with its aligned words."""
    state_sums = np.zeros((len(target.sentence), target.states[0].shape[1]), np.float32)
    total_weights = np.ones((len(state_sums), 1), np.float32)
    for source, index_pairs, weight in sources:
        source_indices, target_indices = np.array(index_pairs, int).reshape(-1, 2).T
        state_sums[target_indices] += weight * np.concatenate(list(source.iter_word_states()))[source_indices]
        total_weights[target_indices] += weight
    interpolated_states = [states.copy() for states in target.states]
    for window, states in zip(target.windows, interpolated_states, strict=True):
        states[1:] += state_sums[window.start : window.end]
        states[1:] /= total_weights[window.start : window.end]
    return replace(target, states=interpolated_states)


def extract_word_vectors(encoded: EncodedSentence) -> Array:
    """Return [2, words, width]: the output of the subword layers, and the input of the tagger."""
    rows = [*encoded.iter_word_states(encoded.subword_states), *encoded.iter_word_states()]
    return np.concatenate(rows).reshape(2, len(encoded.sentence), -1)
