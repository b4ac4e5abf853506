"""Classification of the words that LAS counts as incorrect."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from treewright.comparison.scored_runs import AlignedPassage
from treewright.document.sentence import BLANK, Word
from treewright.document.tagsets import strip_subtype
from treewright.scoring.passages import ROOT_INDEX, Passage
from treewright.scoring.word_metrics import compare_words, map_system_to_gold_indices


class ErrorType(StrEnum):
    """The type of a LAS error. The values appear in the reports and as JSON keys."""

    reversed = "reversed arc"
    root = "wrong root"
    prepositional = "prepositional attachment"
    attachment = "other attachment"
    label = "label only"
    punctuation = "punctuation"
    segmentation = "segmentation"
    unattached = "no head"


class WordResult(NamedTuple):
    """A gold word, its aligned system word if there is one, and the error type if the arc is incorrect."""

    gold: Word
    system: Word | None
    error_type: ErrorType | None


def classify_words(passage: AlignedPassage) -> Iterator[WordResult]:
    """Yield a result for each gold word that has a head and a label."""
    gold, system, pairs = passage
    las_matches = next(matches for matches in compare_words(gold, system, pairs) if matches.metric == "LAS")
    correct_indices = {
        gold_index
        for (gold_index, _), is_correct in zip(pairs, las_matches.is_correct, strict=True)
        if is_correct
    }
    system_words = _list_words(system)
    aligned_words = {gold_index: system_words[system_index] for gold_index, system_index in pairs}
    gold_index_by_system_index = map_system_to_gold_indices(pairs)
    # The predicted heads as gold indices. The value is None if the head is missing or is not aligned.
    predicted_heads = {
        gold_index: gold_index_by_system_index.get(system.heads[system_index])
        for gold_index, system_index in pairs
    }
    for gold_index, gold_word in enumerate(_list_words(gold)):
        if not las_matches.is_annotated[gold_index]:
            continue
        system_word = aligned_words.get(gold_index)
        error_type = None
        if gold_index not in correct_indices:
            error_type = _classify_error(gold_word, system_word, gold_index, gold, predicted_heads)
        yield WordResult(gold_word, system_word, error_type)


def _list_words(passage: Passage) -> list[Word]:
    return [word for sentence in passage.sentences for word in sentence.words]


def _classify_error(
    gold_word: Word,
    system_word: Word | None,
    gold_index: int,
    gold: Passage,
    predicted_heads: dict[int, int | None],
) -> ErrorType:
    """Return the first error type that applies."""
    gold_head, predicted_head = gold.heads[gold_index], predicted_heads.get(gold_index)
    if system_word is not None and system_word.head is None:
        return ErrorType.unattached
    if predicted_head is None or (gold_head != ROOT_INDEX and gold_head not in predicted_heads):
        return ErrorType.segmentation
    if strip_subtype(gold_word.deprel) == "punct":
        return ErrorType.punctuation
    if predicted_head == gold_head:
        return ErrorType.label
    if ROOT_INDEX in (predicted_head, gold_head):
        return ErrorType.root
    if gold.heads[predicted_head] == gold_index or predicted_heads[gold_head] == gold_index:
        return ErrorType.reversed
    return ErrorType.prepositional if _is_prepositional_phrase_head(gold_word) else ErrorType.attachment


def _is_prepositional_phrase_head(word: Word) -> bool:
    # The UPOS condition excludes the possessive 's, whose relation is also `case`.
    return strip_subtype(word.deprel) in ("nmod", "obl") and any(
        child.head == word.id and strip_subtype(child.deprel) == "case" and child.upos in ("ADP", BLANK)
        for child in word.sentence.words
    )
