"""Decode UPOS, XPOS, FEATS and lemmas, restricted to the labels of the sentence's language."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.document.columns import Column
from treewright.document.sentence import BLANK
from treewright.model_format.directory import ModelData
from treewright.runtime.dictionary.entries import Entries, has_listed_upos
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.entry_selector import CellScores, EntrySelector
from treewright.runtime.parsing.lemmatizer import Lemmatizer
from treewright.runtime.parsing.mst import MASKED_SCORE


def group_feature_classes(features: list[str]) -> list[list[int]]:
    """Group the indices of `Name=Value` classes by name, in the order that FEATS requires."""

    def get_sort_key(index: int) -> tuple[str, str]:
        name = features[index].partition("=")[0]
        return name.lower(), name

    return [list(group) for _, group in groupby(sorted(range(len(features)), key=get_sort_key), get_sort_key)]


def build_label_mask(
    labels: list[str], allowed_labels: Iterable[str], *, fallback: str | None = None
) -> Array:
    """Return an additive mask [labels] for `allowed_labels`, or for `fallback` if that is empty."""
    allowed_labels = set(allowed_labels) or {fallback or ""}
    return np.array([0 if label in allowed_labels else MASKED_SCORE for label in labels], np.float32)


class _LanguageMasks(NamedTuple):
    """Masks for the labels of one language. Those for UPOS and XPOS are additive."""

    upos: Array
    """[UPOS tags]"""
    xpos_classes: Array
    """The indices of the XPOS classes that the language uses."""
    xpos: Array
    """[UPOS tags, xpos_classes]"""
    features: Array
    """[UPOS tags, feature classes], true where allowed."""


class PredictedTags(NamedTuple):
    """The decoded cells of a sequence of words, and their masked UPOS scores [words, UPOS tags]."""

    columns: dict[Column, list[str]]
    upos_scores: Array
    word_entries: Sequence[Entries] = ()
    """The dictionary entries that apply to each word. Empty without a dictionary."""


class TagDecoder:
    """Runs the `tags` stage and the lemmatizer."""

    def __init__(self, model: ModelData, stage_functions: StageFunctions) -> None:
        labels = self._labels = model.manifest.labels
        self._stage_functions = stage_functions
        self._usages = [model.tables.usage[lang] for lang in labels.languages]
        self._upos_indices = {upos: index for index, upos in enumerate(labels.upos)}
        self._upos, self._xpos = np.array(labels.upos, object), np.array(labels.xpos, object)
        self._feature_groups = group_feature_classes(labels.features)
        self._group_by_class = np.zeros(len(labels.features), np.int64)
        for group_index, group in enumerate(self._feature_groups):
            self._group_by_class[group] = group_index
        self._lemmatizer = Lemmatizer(model.tables.lemmas, labels.upos, stage_functions["lemmas"])
        self._entry_selector = EntrySelector(labels)
        self._get_masks = lru_cache(maxsize=None)(self._build_masks)
        self._get_feats_cell = lru_cache(maxsize=20_000)(self._format_feats_cell)

    def decode(
        self,
        states: Array,
        forms: list[str],
        language_index: int,
        given_upos: list[str],
        word_entries: Sequence[Entries] = (),
    ) -> PredictedTags:
        """Decode words of one language from `states` [words, width].

        Where `given_upos` is not blank, it replaces the predicted UPOS and constrains the word's other tags.
        `word_entries` are dictionary entries that agree with it.
        """
        masks = self._get_masks(language_index)
        outputs = self._stage_functions["tags"]({"states": states, "xpos_classes": masks.xpos_classes})
        upos_scores, xpos_scores, feature_scores, casing_scores, lemma_vectors = outputs
        upos_scores += masks.upos
        upos_indices = upos_scores.argmax(axis=1)
        if given_upos.count(BLANK) < len(given_upos):
            given_indices = np.array([self._upos_indices.get(tag, 0) for tag in given_upos])
            upos_indices = np.where(given_indices > 0, given_indices, upos_indices)
        selected_entries: list[Entries] = []
        if word_entries := list(word_entries):
            selected_entries = self._entry_selector.restrict_upos(word_entries, upos_indices, upos_scores)

        def correct_upos(index: int, tags: list[str]) -> int:
            candidates = [self._upos_indices[tag] for tag in tags if tag in self._usages[language_index].upos]
            is_listed = word_entries and has_listed_upos(word_entries[index])
            if candidates and given_upos[index] == BLANK and not is_listed:
                upos_indices[index] = max(candidates, key=upos_scores[index].__getitem__)
            return int(upos_indices[index])

        lang = self._labels.languages[language_index]
        lemmas = self._lemmatizer.predict_lemmas(
            forms, lang, upos_indices, lemma_vectors, casing_scores, correct_upos
        )
        xpos_indices = masks.xpos_classes[(xpos_scores + masks.xpos[upos_indices]).argmax(axis=1)]
        columns = {
            Column.UPOS: self._upos[upos_indices].tolist(),
            Column.XPOS: self._xpos[xpos_indices].tolist(),
            Column.FEATS: self._decode_feats(feature_scores, masks.features[upos_indices]),
            Column.LEMMA: lemmas,
        }
        if any(selected_entries):

            def choose_lemma(index: int, candidates: list[str]) -> str:
                return self._lemmatizer.choose_lemma(
                    forms[index], candidates, lang, int(upos_indices[index]), lemma_vectors[index]
                )

            scores = CellScores(xpos_scores, masks.xpos_classes, feature_scores, choose_lemma)
            self._entry_selector.write_entries(selected_entries, columns, scores)
        return PredictedTags(columns, upos_scores, word_entries)

    def _build_masks(self, language_index: int) -> _LanguageMasks:
        labels, usage = self._labels, self._usages[language_index]
        upos_mask = build_label_mask(labels.upos, usage.upos, fallback=BLANK)
        xpos_masks = np.array(
            [build_label_mask(labels.xpos, usage.xpos.get(tag, ()), fallback=BLANK) for tag in labels.upos]
        )
        xpos_classes = np.flatnonzero((xpos_masks == 0).any(axis=0))
        feature_masks = [
            build_label_mask(labels.features or [BLANK], usage.features.get(tag, ())) for tag in labels.upos
        ]
        return _LanguageMasks(
            upos_mask,
            xpos_classes,
            xpos_masks[:, xpos_classes].copy(),
            np.array(feature_masks) == 0,
        )

    def _decode_feats(self, scores: Array, is_allowed: Array) -> list[str]:
        """Select each feature's best value from [words, feature classes]. An absent feature scores 0."""
        is_selected = (scores > 0) & is_allowed
        # Few classes are candidates, so they are compared as a sparse list.
        flat_indices = np.flatnonzero(is_selected)
        rows, classes = np.divmod(flat_indices, scores.shape[1])
        group_count = len(self._feature_groups)
        group_indices, values = rows * group_count + self._group_by_class[classes], scores.take(flat_indices)
        best_values = np.zeros(len(scores) * group_count, values.dtype)
        np.maximum.at(best_values, group_indices, values)
        is_selected.put(flat_indices[values < best_values[group_indices]], False)
        # Each word's selection becomes a byte string, which is the cache key of its FEATS cell.
        bitsets = np.packbits(is_selected, axis=1)
        return list(map(self._get_feats_cell, bitsets.view(f"V{bitsets.shape[1]}")[:, 0].tolist()))

    def _format_feats_cell(self, bitset: bytes) -> str:
        """Join the selected classes. If several values of a feature are tied, use the first."""
        classes = np.flatnonzero(np.unpackbits(np.frombuffer(bitset, np.uint8)))[::-1]
        class_by_group = dict(zip(self._group_by_class[classes].tolist(), classes.tolist(), strict=True))
        return (
            "|".join([self._labels.features[index] for _, index in sorted(class_by_group.items())]) or BLANK
        )
