"""Score system outputs passage by passage, for the comparison of two systems. No sentence is retained."""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, tee
from typing import NamedTuple

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.scoring.metrics import ScoreTotals, score_passage
from treewright.scoring.passages import Passage, pair_passages
from treewright.scoring.score import Score
from treewright.scoring.word_alignment import AlignedPairs, align_words

_END_INDEX = sys.maxsize


class AlignedPassage(NamedTuple):
    """A pair of passages with its word alignment."""

    gold: Passage
    system: Passage
    pairs: AlignedPairs


Segment = tuple[list[AlignedPassage], list[AlignedPassage]]
"""The passages of two runs between two boundaries that they share. It is usually one sentence."""


@dataclass(frozen=True, slots=True)
class ScoredRun:
    """One system output, scored against gold."""

    name: str
    start_indices: Sequence[int]
    """The index of the first gold sentence of each passage."""
    f1_counts: dict[str, Sequence[int]]
    """By metric, three items per passage that has it: its start index, and F1's numerator and denominator."""
    scores: dict[str, Score]
    """The totals, which equal the result of `evaluate`."""


class RunScorer:
    """Reads and scores `system` on demand. `name` identifies it in reports and errors."""

    def __init__(self, gold: Iterable[Sentence], system: Iterable[Sentence], name: str = "system") -> None:
        gold = iter(gold)
        if (first_sentence := next(gold, None)) is None:
            raise InputError("cannot compute scores: gold has no sentences")
        self._name = name
        self._passage_pairs = pair_passages(chain([first_sentence], gold), system, name)
        self._next_pair = next(self._passage_pairs, None)
        self._start_indices = array("i")
        self._f1_counts: dict[str, array[int]] = defaultdict(lambda: array("i"))
        self._totals = ScoreTotals()
        self.next_index = 0 if self._next_pair else _END_INDEX
        """The index of the first gold sentence that has not been scored."""

    def iter_passages(self, end_index: int = _END_INDEX) -> Iterator[AlignedPassage]:
        """Score and yield the remaining passages that start before the gold sentence at `end_index`."""
        while self._next_pair and self.next_index < end_index:
            passage = AlignedPassage(*self._next_pair, align_words(*self._next_pair))
            scores = list(score_passage(*passage))
            self._totals.add_scores(scores)
            self._start_indices.append(self.next_index)
            for metric, (correct_count, gold_count, system_count, _) in scores:
                self._f1_counts[metric].extend(
                    (self.next_index, 2 * correct_count, gold_count + system_count)
                )
            self._next_pair = next(self._passage_pairs, None)
            if self._next_pair is None:
                self.next_index = _END_INDEX
            elif self._next_pair[0].sentences:  # A final system sentence of only spaces has no gold sentence.
                self.next_index += len(passage.gold.sentences)
            yield passage

    def skip_passages(self, end_index: int = _END_INDEX) -> None:
        """Score the passages of `iter_passages`, and discard them."""
        for _ in self.iter_passages(end_index):
            pass

    def build_run(self) -> ScoredRun:
        """Score the rest of the input, and return the result."""
        self.skip_passages()
        return ScoredRun(self._name, self._start_indices, dict(self._f1_counts), self._totals.build_scores())


def score_run(gold: Iterable[Sentence], system: Iterable[Sentence], name: str = "system") -> ScoredRun:
    """Score all of `system` against `gold`."""
    return RunScorer(gold, system, name).build_run()


def create_scorers(
    gold: Iterable[Sentence], named_systems: Sequence[tuple[str, Iterable[Sentence]]]
) -> list[RunScorer]:
    """Return a scorer for each system. They share `gold`, so they should advance together."""
    return [
        RunScorer(gold_copy, system, name)
        for gold_copy, (name, system) in zip(tee(gold, len(named_systems)), named_systems, strict=True)
    ]


def iter_shared_segments(
    scorer_a: RunScorer, scorer_b: RunScorer, other_scorers: Sequence[RunScorer] = ()
) -> Iterator[Segment]:
    """Split two runs at the passage boundaries that they share, and advance `other_scorers` with them."""
    while (end_index := scorer_a.next_index) != _END_INDEX:
        passages_a = list(scorer_a.iter_passages(end_index + 1))
        passages_b: list[AlignedPassage] = []
        while scorer_a.next_index != scorer_b.next_index:
            end_index = max(scorer_a.next_index, scorer_b.next_index)
            passages_a += scorer_a.iter_passages(end_index)
            passages_b += scorer_b.iter_passages(end_index)
        for scorer in other_scorers:
            scorer.skip_passages(end_index)
        yield passages_a, passages_b
