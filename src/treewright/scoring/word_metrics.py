"""Word-level metrics from UPOS to BLEX: which words each one counts, and which of them are correct."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress
from operator import and_
from typing import NamedTuple

from treewright.document.columns import Column
from treewright.document.sentence import BLANK
from treewright.document.tagsets import (
    CONTENT_RELATIONS,
    FUNCTION_RELATIONS,
    UNIVERSAL_FEATURES,
    strip_subtype,
)
from treewright.scoring.passages import ROOT_INDEX, Passage
from treewright.scoring.word_alignment import AlignedPairs


class WordMatches(NamedTuple):
    """The result of comparing a pair of passages under one metric."""

    metric: str
    is_correct: list[bool]
    """For each aligned pair, whether the system annotation equals the gold annotation."""
    is_annotated: list[bool]
    """For each gold word, whether it has the annotation that the metric needs."""
    content_masks: tuple[list[bool], list[bool]] | None = None
    """The masks of the gold and system content words, if the metric counts only content words."""


@dataclass(slots=True)
class _ScoredColumns:
    """The annotation of a passage, without relation subtypes and language-specific features."""

    lemmas: list[str]
    upos: list[str]
    xpos: list[str]
    feats: list[str]
    heads: list[int | None]
    relations: list[str]

    @classmethod
    def from_passage(cls, passage: Passage) -> "_ScoredColumns":
        return cls(
            passage.get_column(Column.LEMMA),
            passage.get_column(Column.UPOS),
            passage.get_column(Column.XPOS),
            list(map(select_universal_features, passage.get_column(Column.FEATS))),
            passage.heads,
            list(map(strip_subtype, passage.get_column(Column.DEPREL))),
        )


@lru_cache(maxsize=8192)
def select_universal_features(feats: str) -> str:
    """Return the features of a FEATS cell that the CoNLL 2018 shared task scores, in sorted order."""
    features = feats.split("|")
    return "|".join(
        sorted(feature for feature in features if feature.partition("=")[0] in UNIVERSAL_FEATURES)
    )


def compare_words(
    gold_passage: Passage, system_passage: Passage, pairs: AlignedPairs
) -> Iterator[WordMatches]:
    """Yield the matches of each metric from UPOS to BLEX, given the aligned word indices in `pairs`."""
    gold, system = _ScoredColumns.from_passage(gold_passage), _ScoredColumns.from_passage(system_passage)
    gold_index_by_system_index = map_system_to_gold_indices(pairs)

    upos_matches = _compare_cells(gold.upos, system.upos, pairs)
    xpos_matches = _compare_cells(gold.xpos, system.xpos, pairs)
    feats_matches = _compare_cells(gold.feats, system.feats, pairs)
    lemma_matches = [
        gold.lemmas[gold_index] in (system.lemmas[system_index], BLANK) for gold_index, system_index in pairs
    ]
    head_matches = [
        gold.heads[gold_index] == gold_index_by_system_index.get(system.heads[system_index])
        for gold_index, system_index in pairs
    ]
    arc_matches = _intersect_masks(head_matches, _compare_cells(gold.relations, system.relations, pairs))
    morphology_matches = _intersect_masks(upos_matches, feats_matches)

    has_upos = [tag != BLANK for tag in gold.upos]
    has_xpos = _build_annotated_mask(gold.xpos, has_upos)
    has_feats = _build_annotated_mask(gold_passage.get_column(Column.FEATS), has_upos)
    has_lemma = _build_annotated_mask(gold.lemmas, has_upos)
    has_head = [head is not None for head in gold.heads]
    has_arc = _intersect_masks(has_head, [relation != BLANK for relation in gold.relations])
    has_tagged_arc = _intersect_masks(has_arc, has_upos)
    content_masks = _build_content_masks(gold, system, pairs)

    tagged_arc_matches = _intersect_masks(arc_matches, morphology_matches)
    correct_indices = {gold_index for gold_index, _ in compress(pairs, tagged_arc_matches)}
    heads_with_errors = _find_heads_with_function_word_errors(
        gold, system, gold_index_by_system_index, correct_indices, has_tagged_arc
    )
    function_word_matches = [gold_index not in heads_with_errors for gold_index, _ in pairs]
    mlas_matches = _intersect_masks(tagged_arc_matches, function_word_matches)
    blex_matches = _intersect_masks(arc_matches, lemma_matches)

    yield WordMatches("UPOS", upos_matches, has_upos)
    yield WordMatches("XPOS", xpos_matches, has_xpos)
    yield WordMatches("UFeats", feats_matches, has_feats)
    yield WordMatches("AllTags", _intersect_masks(morphology_matches, xpos_matches), has_upos)
    yield WordMatches("Lemmas", lemma_matches, has_lemma)
    yield WordMatches("UAS", head_matches, has_head)
    yield WordMatches("LAS", arc_matches, has_arc)
    yield WordMatches("CLAS", arc_matches, has_arc, content_masks)
    yield WordMatches("MLAS", mlas_matches, has_tagged_arc, content_masks)
    yield WordMatches("BLEX", blex_matches, _intersect_masks(has_arc, has_lemma), content_masks)


def map_system_to_gold_indices(pairs: AlignedPairs) -> dict[int | None, int]:
    """Map the index of each aligned system word, and `ROOT_INDEX`, to the corresponding gold index."""
    gold_indices: dict[int | None, int] = {system_index: gold_index for gold_index, system_index in pairs}
    gold_indices[ROOT_INDEX] = ROOT_INDEX
    return gold_indices


def _compare_cells(gold_cells: list[str], system_cells: list[str], pairs: AlignedPairs) -> list[bool]:
    return [gold_cells[gold_index] == system_cells[system_index] for gold_index, system_index in pairs]


def _intersect_masks(first_mask: list[bool], second_mask: list[bool]) -> list[bool]:
    return list(map(and_, first_mask, second_mask))


def _build_annotated_mask(cells: list[str], has_upos: list[bool]) -> list[bool]:
    # "_" means "no value" on a word with a UPOS, and "not annotated" on a word without one.
    return [is_tagged or cell != BLANK for cell, is_tagged in zip(cells, has_upos, strict=True)]


def _build_content_masks(
    gold: _ScoredColumns, system: _ScoredColumns, pairs: AlignedPairs
) -> tuple[list[bool], list[bool]]:
    gold_mask = [relation in CONTENT_RELATIONS for relation in gold.relations]
    system_mask = [relation in CONTENT_RELATIONS for relation in system.relations]
    if BLANK in system.relations:
        # A missing label on a content word must reduce precision as much as an incorrect label.
        for gold_index, system_index in pairs:
            if system.relations[system_index] == BLANK:
                system_mask[system_index] = gold_mask[gold_index]
    return gold_mask, system_mask


def _find_heads_with_function_word_errors(
    gold: _ScoredColumns,
    system: _ScoredColumns,
    gold_index_by_system_index: dict[int | None, int],
    correct_indices: set[int],
    is_annotated: list[bool],
) -> set[int | None]:
    """Return the gold indices of the words with a missing, extra or incorrect function word in `system`."""
    head_indices = {
        gold.heads[index]
        for index, relation in enumerate(gold.relations)
        if relation in FUNCTION_RELATIONS and is_annotated[index] and index not in correct_indices
    }
    for system_index, relation in enumerate(system.relations):
        if relation in FUNCTION_RELATIONS:
            gold_index = gold_index_by_system_index.get(system_index)
            if gold_index is None or (is_annotated[gold_index] and gold_index not in correct_indices):
                head_indices.add(gold_index_by_system_index.get(system.heads[system_index]))
    return head_indices
