"""The metrics of the CoNLL 2018 shared task, with the names that UD's scorer uses."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress
from operator import and_, itemgetter

from treewright.document.sentence import Span
from treewright.errors import InputError
from treewright.formats.concatenation import SentenceInput, flatten_sentences
from treewright.scoring.chunk_metrics import CHUNK_METRIC, score_chunks
from treewright.scoring.enhanced_metrics import GRAPH_DETAIL_METRICS, GRAPH_METRICS, score_graphs
from treewright.scoring.passages import Passage, pair_passages
from treewright.scoring.score import Counts, Score
from treewright.scoring.word_alignment import AlignedPairs, align_words
from treewright.scoring.word_metrics import WordMatches, compare_words

SEGMENTATION_METRICS = ("Tokens", "Sentences", "Words")


def evaluate(gold: SentenceInput, system: SentenceInput) -> dict[str, Score]:
    """Score `system` against `gold`, and return the scores by metric name.

    The metrics are Tokens, Sentences, Words, UPOS, XPOS, UFeats, AllTags, Lemmas, UAS, LAS, CLAS, MLAS, BLEX,
    ELAS and EULAS, followed by the enhancement types if `gold` has DEPS, and by chunks if it has chunk tags.

    The tokenization and sentence segmentation of the inputs may differ. They are read in lockstep, and
    sentences are buffered only until both inputs have a sentence boundary at the same offset.

    A metric excludes a gold word that lacks a HEAD, DEPREL or UPOS that it needs, and the aligned system
    word. It also excludes "_" in LEMMA, XPOS or FEATS of a gold word without a UPOS. Missing system
    annotation is incorrect. Raises InputError if the texts differ in more than spaces, or if both are empty.
    """
    totals = ScoreTotals()
    for passages in pair_passages(flatten_sentences(gold), flatten_sentences(system)):
        totals.add_scores(score_passage(*passages, align_words(*passages)))
    return totals.build_scores()


class ScoreTotals:
    """The sum of the scores of passages, by metric."""

    def __init__(self) -> None:
        self._counts_by_metric: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])

    def add_scores(self, scores: Iterable[tuple[str, Counts]]) -> None:
        """Add the scores of one passage."""
        for metric, (correct_count, gold_count, system_count, aligned_count) in scores:
            totals = self._counts_by_metric[metric]
            totals[0] += correct_count
            totals[1] += gold_count
            totals[2] += system_count
            totals[3] += aligned_count

    def build_scores(self) -> dict[str, Score]:
        """Return the totals in report order."""
        totals = {metric: Score(*counts) for metric, counts in self._counts_by_metric.items()}
        if not totals:
            raise InputError("cannot compute scores: neither gold nor system has any sentences")
        graph_metrics = GRAPH_METRICS + GRAPH_DETAIL_METRICS if "ELAS" in totals else GRAPH_METRICS
        graph_totals = {metric: totals.pop(metric, Score()) for metric in graph_metrics}
        chunk_totals = {
            metric: totals.pop(metric) for metric in sorted(totals) if metric.startswith(CHUNK_METRIC)
        }
        return totals | graph_totals | chunk_totals


def score_passage(gold: Passage, system: Passage, pairs: AlignedPairs) -> Iterator[tuple[str, Counts]]:
    """Yield the name and the counts of each metric for one pair of passages."""
    yield "Tokens", _score_tokens(gold, system)
    yield "Sentences", _score_spans(gold.compute_sentence_spans(), system.compute_sentence_spans())
    yield "Words", (len(pairs), len(gold), len(system), len(pairs))
    for matches in compare_words(gold, system, pairs):
        yield matches.metric, _score_words(gold, system, pairs, matches)
    yield from score_graphs(gold, system, pairs)
    yield from score_chunks(gold, system, pairs)


def _score_tokens(gold: Passage, system: Passage) -> Counts:
    if gold.token_forms == system.token_forms:
        return (len(gold.token_forms),) * 4
    return _score_spans(gold.compute_token_spans(), system.compute_token_spans())


def _score_spans(gold: list[Span], system: list[Span]) -> Counts:
    match_count = len(gold) if gold == system else (Counter(gold) & Counter(system)).total()
    return (match_count, len(gold), len(system), match_count)


def _score_words(gold: Passage, system: Passage, pairs: AlignedPairs, matches: WordMatches) -> Counts:
    _, is_correct, is_annotated, content_masks = matches
    is_fully_annotated = all(is_annotated)
    if is_fully_annotated and content_masks is None:
        return (sum(is_correct), len(gold), len(system), len(pairs))
    gold_mask, system_mask = content_masks or ([True] * len(gold), [True] * len(system))
    if not is_fully_annotated:
        gold_mask = list(map(and_, gold_mask, is_annotated))
        system_mask = list(map(and_, system_mask, _project_gold_mask(gold, system, pairs, is_annotated)))
    pair_mask = [gold_mask[gold_index] for gold_index, _ in pairs]
    return (sum(compress(is_correct, pair_mask)), sum(gold_mask), sum(system_mask), sum(pair_mask))


def _project_gold_mask(
    gold: Passage, system: Passage, pairs: AlignedPairs, gold_mask: list[bool]
) -> Iterator[bool]:
    """Yield, per system word, the mask of its aligned gold word, or else of any overlapping gold word."""
    gold_index_by_system_index = {system_index: gold_index for gold_index, system_index in pairs}
    for system_index, (start, end) in enumerate(system.word_spans):
        if system_index in gold_index_by_system_index:
            yield gold_mask[gold_index_by_system_index[system_index]]
        else:
            start_index = bisect_right(gold.word_spans, start, key=itemgetter(1))
            end_index = bisect_left(gold.word_spans, end, key=itemgetter(0))
            yield any(gold_mask[start_index:end_index])
