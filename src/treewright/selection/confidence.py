"""Estimate the confidence of the arcs that drafts already have, whichever parser predicted them."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from treewright.document.hints import validate_partial_tree
from treewright.document.provenance import has_done_status
from treewright.document.sentence import BLANK, Sentence, Word
from treewright.errors import HintError

if TYPE_CHECKING:
    from treewright.pipeline import Pipeline


def iter_scored_copies(nlp: "Pipeline", sentences: Sequence[Sentence]) -> Iterator[Sentence]:
    """Yield a copy of each sentence. If `can_reparse` accepts it, the copy has `confidences` and `lang`."""
    reparse_flags = list(map(can_reparse, sentences))
    drafts = (
        # Pinned DEPS do not affect the tree, but would cause a warning if they contradict the predicted one.
        replace(sentence.copy(), deps=[BLANK] * len(sentence), empty_nodes=[])
        for sentence, flag in zip(sentences, reparse_flags, strict=True)
        if flag
    )
    predictions = nlp.complete_all(drafts, overwrite=True)
    for sentence, is_reparsed in zip(sentences, reparse_flags, strict=True):
        result = sentence.copy()
        if is_reparsed:
            prediction = next(predictions)
            result.lang = prediction.lang
            result.confidences = list(map(_estimate_arc_confidence, result.words, prediction.words))
        yield result
    deque(predictions, maxlen=0)  # The pipeline issues its warnings at the end of the stream.


def can_reparse(sentence: Sentence) -> bool:
    """Return whether the sentence is not done, and its given arcs can be completed to a tree."""
    if has_done_status(sentence):
        return False
    try:
        validate_partial_tree(sentence)
    except HintError:
        return False
    return True


def _estimate_arc_confidence(given_word: Word, predicted_word: Word) -> float:
    """Return the confidence of the given arc, or an upper bound if it contradicts the predicted arc."""
    confidence = 1.0 if predicted_word.confidence is None else predicted_word.confidence
    if given_word.head in (None, predicted_word.head) and given_word.deprel in (BLANK, predicted_word.deprel):
        return confidence
    return min(confidence, 1 - confidence)
