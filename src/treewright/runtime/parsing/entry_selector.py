"""Select one dictionary entry for each listed word by the network's scores, and write its cells."""

from collections.abc import Callable, Sequence
from math import inf
from typing import NamedTuple

from treewright.arrays import Array
from treewright.document.columns import Column
from treewright.document.sentence import BLANK
from treewright.model_format.manifest import Labels
from treewright.runtime.dictionary.entries import Entries, Entry


class CellScores(NamedTuple):
    """The network's XPOS, feature and lemma scores for the words of a batch."""

    xpos: Array
    """[words, xpos_classes]"""
    xpos_classes: Array
    features: Array
    """[words, feature classes]"""
    choose_lemma: Callable[[int, list[str]], str]
    """Takes a word index and candidate lemmas."""


class EntrySelector:
    """Filters the entries of each word by UPOS, and then by FEATS, XPOS and lemma."""

    def __init__(self, labels: Labels) -> None:
        self._upos_labels = labels.upos
        self._upos_indices = {tag: index for index, tag in enumerate(labels.upos)}
        self._xpos_indices = {tag: index for index, tag in enumerate(labels.xpos)}
        self._feature_indices = {feature: index for index, feature in enumerate(labels.features)}

    def restrict_upos(
        self, word_entries: list[Entries], upos_indices: Array, upos_scores: Array
    ) -> list[Entries]:
        """Change `upos_indices` [words] to listed tags, and return the entries that fit each word's tag.

        An unlisted name, such as "Bill" with the entry "bill", loses its entries in `word_entries`.
        """
        selected_entries = word_entries[:]
        for index, (entries, tag_index) in enumerate(
            zip(selected_entries, upos_indices.tolist(), strict=True)
        ):
            tag = self._upos_labels[tag_index]
            if not entries or (len(entries) == 1 and entries[0].upos == tag):
                continue
            matching_entries = [entry for entry in entries if entry.upos == tag or not entry.upos]
            if not matching_entries and tag == "PROPN" and entries[0].is_case_folded:
                word_entries[index] = ()
            elif not matching_entries:
                tag = max(
                    [entry.upos for entry in entries],
                    key=lambda tag: (
                        upos_scores[index, self._upos_indices[tag]] if tag in self._upos_indices else -inf
                    ),
                )
                upos_indices[index] = self._upos_indices.get(tag, tag_index)
                matching_entries = [entry for entry in entries if entry.upos == tag]
            selected_entries[index] = tuple(matching_entries)
        return selected_entries

    def write_entries(
        self, word_entries: list[Entries], columns: dict[Column, list[str]], scores: CellScores
    ) -> None:
        """Replace the predicted cells in `columns` with those of each word's best entry."""
        lemmas, upos, xpos, feats = (
            columns[column] for column in (Column.LEMMA, Column.UPOS, Column.XPOS, Column.FEATS)
        )
        for index, entries in enumerate(word_entries):
            if not entries:
                continue
            entry = entries[0]
            if len(entries) > 1:
                entry = self._select_entry(entries, index, lemmas[index], xpos[index], feats[index], scores)
            lemmas[index], upos[index] = entry.lemma or lemmas[index], entry.upos or upos[index]
            xpos[index], feats[index] = entry.xpos or xpos[index], entry.feats or feats[index]

    def _select_entry(
        self, entries: Sequence[Entry], index: int, lemma: str, xpos: str, feats: str, scores: CellScores
    ) -> Entry:
        """Return the best entry of word `index`. A predicted cell is the best value, and needs no scoring."""
        for entry in entries:
            if entry.feats in (feats, "") and entry.xpos in (xpos, "") and entry.lemma in (lemma, ""):
                return entry
        if len(values := [entry.feats or feats for entry in entries]) > values.count(values[0]):
            if feats not in values:
                feature_scores = scores.features[index].data
                feats = max(values, key=lambda cell: self._score_feats(cell, feature_scores))
            entries = [entry for entry, value in zip(entries, values, strict=True) if value == feats]
        if len(values := [entry.xpos or xpos for entry in entries]) > values.count(values[0]):
            if xpos not in values:
                score_by_class = dict(
                    zip(scores.xpos_classes.tolist(), scores.xpos[index].tolist(), strict=True)
                )
                xpos = max(values, key=lambda tag: score_by_class.get(self._xpos_indices.get(tag), -inf))
            entries = [entry for entry, value in zip(entries, values, strict=True) if value == xpos]
        values = [entry.lemma or lemma for entry in entries]
        if lemma not in values:
            lemma = scores.choose_lemma(index, values) if len(set(values)) > 1 else values[0]
        return entries[values.index(lemma)]

    def _score_feats(self, cell: str, feature_scores: Sequence[float]) -> float:
        """Return the sum of the scores of the features that the model has. An empty cell scores 0."""
        indices = [] if cell == BLANK else map(self._feature_indices.get, cell.split("|"))
        return sum([feature_scores[index] for index in indices if index is not None])
