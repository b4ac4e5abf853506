"""The network inputs and targets of all training words, as flat arrays."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple, Self

import numpy as np

from treewright.arrays import Array
from treewright.document.columns import Column
from treewright.model_format.directory import ModelData
from treewright.runtime.features.hashed_features import HASHED_FEATURE_COUNT, stack_hashed_features
from treewright.runtime.features.subwords import MAX_WINDOW_SUBWORD_COUNT, SubwordEncoder
from treewright.training.datasets.corpus import IGNORE_INDEX, UNKNOWN_CELL, Corpus
from treewright.training.datasets.target_encoder import TargetEncoder

ROOT_INDEX = 0  # of the root in every array over words, word types or forms

_MAX_WORD_SUBWORD_COUNT = 10
_SPECIAL_TOKEN_COUNT = 2
_FORMS_PER_CHUNK = 10_000
_LABEL_DTYPES = {Column.UPOS: np.int16, Column.XPOS: np.int32, Column.HEAD: np.int32, Column.DEPREL: np.int16}
_WINDOW_DTYPE = np.dtype(
    [
        ("start", np.int64),  # the index of the first word among all words
        ("word_count", np.int32),
        ("subword_count", np.int32),  # including the start and end tokens
        ("preceding_word_count", np.int32),  # in its sentence
        ("ends_sentence", bool),
        ("corpus_index", np.int32),
    ]
)


class FormFeatures(NamedTuple):
    """The inputs of the `pieces` stage for a sequence of forms."""

    subword_ids: Array
    """[forms, max subwords], padded with 0."""
    subword_counts: Array
    hashed_features: Array

    @classmethod
    def from_forms(cls, forms: list[str], subword_encoder: SubwordEncoder) -> Self:
        """Tokenize and hash `forms`."""
        features = cls(
            np.zeros((len(forms), _MAX_WORD_SUBWORD_COUNT), np.int32),
            np.zeros(len(forms), np.int8),
            np.zeros((len(forms), HASHED_FEATURE_COUNT), np.uint32),
        )
        for start in range(0, len(forms), _FORMS_PER_CHUNK):
            chunk = slice(start, start + _FORMS_PER_CHUNK)
            words = list(map(subword_encoder.encode_word, forms[chunk]))
            features.subword_counts[chunk] = [len(word.subword_ids) for word in words]
            is_subword = np.arange(_MAX_WORD_SUBWORD_COUNT) < features.subword_counts[chunk, None]
            features.subword_ids[chunk][is_subword] = [
                subword_id for word in words for subword_id in word.subword_ids
            ]
            features.hashed_features[chunk] = stack_hashed_features(word.hashed_features for word in words)
        return features


class EncodedWords:
    """The words of several corpora, preceded by one root. A word type is a form with a lemma in one corpus.

    `labels`, `type_ids` and `feats_ids` are indexed by word, the `type_*` arrays by word type, and `forms`
    and `form_features` by form id. `feature_values` [FEATS cells, features] is indexed by `feats_ids`.
    """

    def __init__(self, model: ModelData, corpora: list[Corpus]) -> None:
        self.target_encoder = TargetEncoder(model)
        self.subword_encoder = SubwordEncoder(model.tokenizer, model.manifest.encoder.n_positions)
        self.max_subword_count = min(MAX_WINDOW_SUBWORD_COUNT, model.manifest.encoder.n_positions)
        self.corpus_offsets = np.cumsum([1, *(corpus.word_count for corpus in corpora)])
        self.labels = {
            column: np.full(self.corpus_offsets[-1], IGNORE_INDEX, dtype)
            for column, dtype in _LABEL_DTYPES.items()
        }
        for corpus, words in self._iter_word_ranges(corpora):
            for column, labels in self.labels.items():
                labels[words] = self.target_encoder.encode_labels(corpus, column)
        self._encode_feats(corpora)
        self._encode_word_types(corpora)
        self.windows = np.concatenate(
            [self._split_into_windows(corpus, index) for index, corpus in enumerate(corpora)]
        )

    def _iter_word_ranges(self, corpora: list[Corpus]) -> Iterator[tuple[Corpus, slice]]:
        return zip(corpora, map(slice, self.corpus_offsets, self.corpus_offsets[1:]), strict=True)

    def _encode_feats(self, corpora: list[Corpus]) -> None:
        self.feats_ids = np.zeros(self.corpus_offsets[-1], np.int32)
        value_rows = [self.target_encoder.encode_feats(UNKNOWN_CELL)]
        masks = self.target_encoder.find_unannotated_features(corpora)
        for (corpus, words), is_unannotated in zip(self._iter_word_ranges(corpora), masks, strict=True):
            cells, _, cell_indices = corpus.sentences.find_distinct_rows(Column.FEATS)
            self.feats_ids[words] = cell_indices + len(value_rows)
            value_rows += [
                np.where(is_unannotated, IGNORE_INDEX, self.target_encoder.encode_feats(feats))
                for (feats,) in cells
            ]
        self.feature_values = np.array(value_rows)

    def _encode_word_types(self, corpora: list[Corpus]) -> None:
        self.type_ids = np.zeros(self.corpus_offsets[-1], np.int32)
        id_by_form: dict[str, int] = defaultdict(count(1).__next__, {"": ROOT_INDEX})
        form_ids, lemmas, lemma_targets = [ROOT_INDEX], [""], [np.full((1, 2), IGNORE_INDEX, np.int32)]
        for corpus, words in self._iter_word_ranges(corpora):
            word_types, _, type_indices = corpus.sentences.find_distinct_rows(Column.FORM, Column.LEMMA)
            self.type_ids[words] = type_indices + len(form_ids)
            form_ids += [id_by_form[form] for form, _ in word_types]
            lemmas += [lemma for _, lemma in word_types]
            targets = (self.target_encoder.encode_lemma(form, lemma) for form, lemma in word_types)
            lemma_targets.append(np.fromiter(targets, (np.int32, 2)))
        self.type_form_ids = np.array(form_ids, np.int32)
        self.type_lemmas = np.array(lemmas, object)
        self.type_lemma_targets = np.concatenate(lemma_targets)
        self.forms = np.array(list(id_by_form), object)
        self.form_features = FormFeatures.from_forms(list(id_by_form), self.subword_encoder)
        empty_window = self.subword_encoder.build_word_inputs([])
        self.form_features.subword_ids[ROOT_INDEX, 0], self.end_subword_id = empty_window["pieces"][0]
        self.form_features.subword_counts[ROOT_INDEX] = 1

    def _split_into_windows(self, corpus: Corpus, corpus_index: int) -> Array:
        """Return one record per sentence, or several for a sentence that the encoder reads in windows."""
        corpus_start, corpus_end = self.corpus_offsets[corpus_index : corpus_index + 2]
        word_counts = corpus.sentences.word_counts
        starts = word_counts.cumsum() - word_counts
        form_ids = self.type_form_ids[self.type_ids[corpus_start:corpus_end]]
        subword_counts = np.add.reduceat(self.form_features.subword_counts[form_ids], starts, dtype=np.int32)
        records = np.zeros(len(word_counts), _WINDOW_DTYPE)
        records["start"], records["word_count"] = corpus_start + starts, word_counts
        records["subword_count"] = subword_counts + _SPECIAL_TOKEN_COUNT
        records["ends_sentence"], records["corpus_index"] = True, corpus_index
        is_long = records["subword_count"] > self.max_subword_count
        long_records = [
            (
                start + window.start,
                len(window.words),
                window.subword_count,
                window.start,
                window.end == len(sentence),
                corpus_index,
            )
            for start, sentence in zip(records["start"][is_long], corpus.sentences[is_long], strict=True)
            for window in self.subword_encoder.split_into_windows(sentence.forms)
        ]
        return np.concatenate([records[~is_long], np.array(long_records, _WINDOW_DTYPE)])
