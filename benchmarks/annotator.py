"""The simulated annotator of workbench.py, who corrects heads until each tree equals the gold tree."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from treewright import Pipeline, Sentence
from treewright.formats.plain_text import strip_annotation

ArcOrder = Callable[[Sentence], Iterable[int]]
"""Returns the word indices of a parse, in the order in which the annotator inspects their arcs."""


class Effort(NamedTuple):
    initial_error_count: int
    """The number of incorrect heads in the first parse."""
    correction_count: int
    inspected_count: int
    """The number of arcs that were confirmed or corrected before the tree was correct."""


def order_left_to_right(parsed: Sentence) -> Iterable[int]:
    return range(len(parsed))


def order_by_confidence(parsed: Sentence) -> Iterable[int]:
    return sorted(range(len(parsed)), key=parsed.confidences.__getitem__)


def simulate_corrections(
    nlp: Pipeline, gold: list[Sentence], order_arcs: ArcOrder, *, include_labels: bool, is_stepwise: bool
) -> Effort:
    """Pin arcs as `order_arcs` orders them. Re-parse after each correction or, if `is_stepwise`, each arc."""
    pinned_sentences = list(map(strip_annotation, gold))
    pairs = list(zip(gold, pinned_sentences, strict=True))
    initial_error_count, correction_count = None, 0
    while pairs:
        parses = list(nlp.complete_all(pinned.copy() for _, pinned in pairs))
        if initial_error_count is None:
            initial_error_count = sum(map(count_head_errors, gold, parses))
        remaining_pairs = []
        for (expected, pinned), parsed in zip(pairs, parses, strict=True):
            if parsed.heads == expected.heads:
                continue
            remaining_pairs.append((expected, pinned))
            for index in (index for index in order_arcs(parsed) if pinned.heads[index] is None):
                pinned.heads[index] = expected.heads[index]
                if include_labels:
                    pinned.deprels[index] = expected.deprels[index]
                is_incorrect = parsed.heads[index] != expected.heads[index]
                correction_count += is_incorrect
                if is_incorrect or is_stepwise:
                    break
        pairs = remaining_pairs
    inspected_count = sum(head is not None for pinned in pinned_sentences for head in pinned.heads)
    return Effort(initial_error_count or 0, correction_count, inspected_count)


def count_head_errors(expected: Sentence, parsed: Sentence) -> int:
    return sum(head != parsed_head for head, parsed_head in zip(expected.heads, parsed.heads, strict=True))
