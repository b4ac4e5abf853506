"""The LAS errors of two systems, by relation, by error type and by sentence."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Literal, NamedTuple

from treewright.comparison.error_types import ErrorType, WordResult, classify_words
from treewright.comparison.scored_runs import AlignedPassage, Segment
from treewright.document.sentence import Sentence, Word
from treewright.document.tagsets import strip_subtype

SystemId = Literal["a", "b"]


@dataclass(slots=True)
class ErrorCounts:
    """Counts of gold words.

    In the counts of one error type, `only_a_correct_count` is the number of B's errors of that type on words
    for which A is correct, and conversely for `only_b_correct_count`.
    """

    word_count: int = 0
    error_count_a: int = 0
    error_count_b: int = 0
    only_a_correct_count: int = 0
    only_b_correct_count: int = 0


class RelationConfusion(NamedTuple):
    """The number of times that each system predicted one relation instead of another, with any head."""

    gold_relation: str
    predicted_relation: str
    count_a: int
    count_b: int


class ExclusiveError(NamedTuple):
    """A word for which exactly one system is correct."""

    correct_system: SystemId
    error_type: ErrorType
    gold_word: Word
    incorrect_word: Word | None
    """The aligned word of the incorrect system."""


class Disagreement(NamedTuple):
    """A text segment, usually one sentence, in which the systems predict different arcs for some word."""

    gold_sentences: list[Sentence]
    sentences_a: list[Sentence]
    sentences_b: list[Sentence]
    results_a: list[WordResult]
    results_b: list[WordResult]
    exclusive_errors: list[ExclusiveError]


@dataclass(slots=True)
class ErrorAnalysis:
    """The error counts and disagreements of two systems."""

    total: ErrorCounts = field(default_factory=ErrorCounts)
    by_error_type: dict[ErrorType, ErrorCounts] = field(
        default_factory=lambda: {error_type: ErrorCounts() for error_type in ErrorType}
    )
    by_relation: dict[str, ErrorCounts] = field(default_factory=lambda: defaultdict(ErrorCounts))
    """In descending order of the number of exclusive errors."""
    confusions: list[RelationConfusion] = field(default_factory=list)
    """In descending order of frequency."""
    disagreement_count: int = 0
    disagreements: list[Disagreement] = field(default_factory=list)
    """The first disagreements, and those that contain `examples`, in text order."""
    examples: list[ExclusiveError] = field(default_factory=list)
    """Errors of each system and error type, one per sentence, from the shortest sentences."""


class _Example(NamedTuple):
    sentence_length: int
    disagreement_index: int
    error: ExclusiveError
    disagreement: Disagreement


class _DisagreementSampler:
    """Retains the first `max_count` disagreements, and `example_count` examples per system and error type."""

    def __init__(self, max_count: int, example_count: int) -> None:
        self._max_count = max_count
        self._example_count = example_count
        self.disagreement_count = 0
        self._first_disagreements: list[Disagreement] = []
        self._example_groups: dict[tuple[SystemId, ErrorType], list[_Example]] = {
            (system_id, error_type): [] for system_id in ("a", "b") for error_type in ErrorType
        }

    def add_disagreement(self, disagreement: Disagreement) -> None:
        if self.disagreement_count < self._max_count:
            self._first_disagreements.append(disagreement)
        first_errors: dict[tuple[SystemId, ErrorType, int], ExclusiveError] = {}
        for error in disagreement.exclusive_errors:
            first_errors.setdefault(
                (error.correct_system, error.error_type, id(error.gold_word.sentence)), error
            )
        for error in first_errors.values():
            group = self._example_groups[error.correct_system, error.error_type]
            example = _Example(len(error.gold_word.sentence), self.disagreement_count, error, disagreement)
            insort(group, example, key=attrgetter("sentence_length"))
            del group[self._example_count :]
        self.disagreement_count += 1

    def list_examples(self) -> list[ExclusiveError]:
        return [example.error for group in self._example_groups.values() for example in group]

    def list_disagreements(self) -> list[Disagreement]:
        disagreement_by_index = dict(enumerate(self._first_disagreements))
        for group in self._example_groups.values():
            disagreement_by_index |= {example.disagreement_index: example.disagreement for example in group}
        return [disagreement_by_index[index] for index in sorted(disagreement_by_index)]


def analyze_errors(
    segments: Iterable[Segment], *, example_count: int, max_disagreement_count: int
) -> ErrorAnalysis:
    """Compare the errors of two runs. As in LAS, a word needs the correct head and universal relation.

    Only the sentences of the examples and of the first `max_disagreement_count` disagreements stay in memory.
    """
    analysis = ErrorAnalysis()
    sampler = _DisagreementSampler(max_disagreement_count, example_count)
    confusion_counts_a: Counter[tuple[str, str]] = Counter()
    confusion_counts_b: Counter[tuple[str, str]] = Counter()
    for passages_a, passages_b in segments:
        results_a, results_b = _classify_segment(passages_a), _classify_segment(passages_b)
        confusion_counts_a.update(_iter_confused_relations(results_a))
        confusion_counts_b.update(_iter_confused_relations(results_b))
        for result_a, result_b in zip(results_a, results_b, strict=True):
            _update_error_counts(analysis, result_a, result_b)
        if list(map(_make_comparison_key, results_a)) != list(map(_make_comparison_key, results_b)):
            disagreement = Disagreement(
                gold_sentences=[sentence for passage in passages_a for sentence in passage.gold.sentences],
                sentences_a=_list_system_sentences(passages_a),
                sentences_b=_list_system_sentences(passages_b),
                results_a=results_a,
                results_b=results_b,
                exclusive_errors=list(_find_exclusive_errors(results_a, results_b)),
            )
            sampler.add_disagreement(disagreement)
    analysis.disagreement_count = sampler.disagreement_count
    analysis.disagreements, analysis.examples = sampler.list_disagreements(), sampler.list_examples()
    analysis.by_relation = dict(sorted(analysis.by_relation.items(), key=_make_relation_sort_key))
    analysis.confusions = [
        RelationConfusion(*relations, confusion_counts_a[relations], confusion_counts_b[relations])
        for relations, _ in (confusion_counts_a + confusion_counts_b).most_common()
    ]
    return analysis


def _classify_segment(passages: list[AlignedPassage]) -> list[WordResult]:
    return [result for passage in passages for result in classify_words(passage)]


def _update_error_counts(analysis: ErrorAnalysis, result_a: WordResult, result_b: WordResult) -> None:
    error_a, error_b = result_a.error_type, result_b.error_type
    shared_counts = [analysis.total, analysis.by_relation[strip_subtype(result_a.gold.deprel)]]
    error_type_counts = [analysis.by_error_type[error] for error in {error_a, error_b} if error]
    for counts in shared_counts + error_type_counts:
        counts.word_count += 1
    if error_a:
        for counts in [*shared_counts, analysis.by_error_type[error_a]]:
            counts.error_count_a += 1
            if not error_b:
                counts.only_b_correct_count += 1
    if error_b:
        for counts in [*shared_counts, analysis.by_error_type[error_b]]:
            counts.error_count_b += 1
            if not error_a:
                counts.only_a_correct_count += 1


def _make_relation_sort_key(item: tuple[str, ErrorCounts]) -> tuple[int, str]:
    relation, counts = item
    return -(counts.only_a_correct_count + counts.only_b_correct_count), relation


def _iter_confused_relations(results: list[WordResult]) -> Iterator[tuple[str, str]]:
    for gold_word, system_word, error_type in results:
        if (
            error_type
            and system_word
            and strip_subtype(gold_word.deprel) != strip_subtype(system_word.deprel)
        ):
            yield strip_subtype(gold_word.deprel), strip_subtype(system_word.deprel)


def _make_comparison_key(result: WordResult) -> tuple[object, ...]:
    """Return a key that is equal for two systems if both are correct, or if both make the same error."""
    _, word, error_type = result
    if word is None or error_type is None:
        return (error_type,)
    # Word ids depend on the sentence segmentation, so heads are compared by their relative offset.
    head_offset = word.head - word.id if word.head else word.head
    return error_type, head_offset, strip_subtype(word.deprel)


def _find_exclusive_errors(
    results_a: list[WordResult], results_b: list[WordResult]
) -> Iterator[ExclusiveError]:
    for result_a, result_b in zip(results_a, results_b, strict=True):
        if result_b.error_type and not result_a.error_type:
            yield ExclusiveError("a", result_b.error_type, result_b.gold, result_b.system)
        elif result_a.error_type and not result_b.error_type:
            yield ExclusiveError("b", result_a.error_type, result_a.gold, result_a.system)


def _list_system_sentences(passages: list[AlignedPassage]) -> list[Sentence]:
    return [sentence for passage in passages for sentence in passage.system.sentences]
