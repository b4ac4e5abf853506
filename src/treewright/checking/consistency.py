"""Detection of inconsistent annotation in identical contexts, and of rare tag and label combinations."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple

from treewright.checking.findings import Category, Evidence, Suggestion
from treewright.document.columns import Column
from treewright.document.sentence import BLANK, Sentence, get_column
from treewright.normalization import lowercase_nfc

# Priors that are added to log(majority_count / value_count).
_VARIATION_LOG_ODDS = -2.0
_RARE_LOG_ODDS = -5.5
_MAX_SCORED_RATIO = 500  # A large treebank has correct combinations at any ratio.
_MIN_RARE_RATIO = 20
_MAX_RARE_COUNT = 3
_MIN_RARE_RATIO_ABOVE_MAX_COUNT = 1000

_Observation = tuple[int, Hashable, Any]
"""A word id, its context, and its value in that context."""
_ObservationExtractor = Callable[[Sentence], Iterator[_Observation]]


class _MinorityValue(NamedTuple):
    """A word whose value is no more frequent in its context than another value."""

    sentence_index: int
    word_id: int
    context: Any
    value: Any
    value_count: int
    majority_value: Any
    majority_count: int

    def build_evidence(
        self, column: Column, category: Category, reason: str, suggestion: Suggestion
    ) -> Evidence:
        bias = _RARE_LOG_ODDS if category == Category.rare else _VARIATION_LOG_ODDS
        log_odds = bias + math.log(min(self.majority_count / self.value_count, _MAX_SCORED_RATIO))
        return Evidence(self.sentence_index, self.word_id, column, category, reason, suggestion, log_odds)

    def format_counts(self, majority_text: str, value_text: str) -> str:
        return f"{majority_text} in {self.majority_count} and {value_text} in {self.value_count} cases"


def find_variation(sentences: Sequence[Sentence]) -> Iterator[Evidence]:
    """Yield the words that are annotated differently from the same words in the same context."""
    for column, iter_observations, context_text in (
        (Column.UPOS, _iter_tags_in_context, "between the same words"),
        (Column.FEATS, _iter_features_in_context, "between the same words"),
        (Column.LEMMA, _iter_lemmas, "with the same form and tags"),
        (Column.DEPREL, _iter_labels_in_context, "between the same words and with the same head"),
    ):
        for minority in _find_minority_values(sentences, iter_observations, min_ratio=1):
            counts_text = minority.format_counts(minority.majority_value, minority.value)
            yield minority.build_evidence(
                Column.HEAD if column == Column.DEPREL else column,
                Category.inconsistent,
                f"{context_text}, {column.name} is {counts_text}",
                {column.name.lower(): minority.majority_value},
            )
    for minority in _find_minority_values(sentences, _iter_heads_in_context, min_ratio=1):
        (offset, head_form), (_, given_head_form) = minority.majority_value, minority.value
        head, forms = minority.word_id + offset, sentences[minority.sentence_index].forms
        # The majority head may be outside the context window, and therefore absent from this sentence.
        if 0 < head <= len(forms) and lowercase_nfc(forms[head - 1]) == head_form:
            counts_text = minority.format_counts(repr(head_form), repr(given_head_form))
            reason = f"between the same words, the head is {counts_text}"
            yield minority.build_evidence(Column.HEAD, Category.inconsistent, reason, {"head": head})


def find_rare_combinations(sentences: Sequence[Sentence]) -> Iterator[Evidence]:
    """Yield the arcs whose label is rare for the tags of their words."""
    for minority in _find_rare_values(sentences, _iter_labels_by_tag):
        counts_text = minority.format_counts(minority.majority_value, minority.value)
        yield minority.build_evidence(Column.HEAD, Category.rare, f"{minority.context} is {counts_text}", {})
    for minority in _find_rare_values(sentences, _iter_labels_by_tag_pair):
        counts_text = minority.format_counts(minority.majority_value, minority.value)
        reason = "{} {} its {} head is ".format(*minority.context) + counts_text
        yield minority.build_evidence(Column.HEAD, Category.rare, reason, {"deprel": minority.majority_value})
    for minority in _find_rare_values(sentences, _iter_head_tags_by_label):
        counts_text = minority.format_counts(
            *("{} its {} head".format(*value) for value in (minority.majority_value, minority.value))
        )
        reason = "{} with the label {} is ".format(*minority.context) + counts_text
        yield minority.build_evidence(Column.HEAD, Category.rare, reason, {})


def _find_rare_values(
    sentences: Sequence[Sentence], iter_observations: _ObservationExtractor
) -> Iterator[_MinorityValue]:
    for minority in _find_minority_values(sentences, iter_observations, min_ratio=_MIN_RARE_RATIO):
        ratio = minority.majority_count / minority.value_count
        if minority.value_count <= _MAX_RARE_COUNT or ratio >= _MIN_RARE_RATIO_ABOVE_MAX_COUNT:
            yield minority


def _find_minority_values(
    sentences: Sequence[Sentence], iter_observations: _ObservationExtractor, *, min_ratio: float
) -> Iterator[_MinorityValue]:
    """Yield the words in whose context another value is at least `min_ratio` times as frequent."""
    pair_counts = Counter(
        (context, value) for sentence in sentences for _, context, value in iter_observations(sentence)
    )
    distinct_value_counts = Counter(context for context, _ in pair_counts)
    counts_by_context: dict[Hashable, Counter[Any]] = defaultdict(Counter)
    for (context, value), count in pair_counts.items():
        if distinct_value_counts[context] > 1:
            counts_by_context[context][value] = count
    majority_by_pair = {}
    for context, counts in counts_by_context.items():
        first_item, second_item = counts.most_common(2)
        for value, count in counts.items():
            majority = second_item if value == first_item[0] else first_item
            if majority[1] >= min_ratio * count:
                majority_by_pair[context, value] = majority
    for sentence_index, sentence in enumerate(sentences if majority_by_pair else ()):
        for word_id, context, value in iter_observations(sentence):
            if (pair := (context, value)) in majority_by_pair:
                yield _MinorityValue(
                    sentence_index, word_id, *pair, pair_counts[pair], *majority_by_pair[pair]
                )


def _list_ngrams(sentence: Sentence, radius: int) -> list[tuple[str, ...]]:
    """Return the lowercase form of each word with `radius` forms on both sides, padded with ""."""
    forms = [*[""] * radius, *map(lowercase_nfc, sentence.forms), *[""] * radius]
    return list(zip(*(forms[start:] for start in range(2 * radius + 1)), strict=False))


def _iter_given_cells(sentence: Sentence, column: Column) -> Iterator[tuple[int, str]]:
    return ((index, cell) for index, cell in enumerate(get_column(sentence, column)) if cell != BLANK)


def _iter_arcs(sentence: Sentence) -> Iterator[tuple[int, int, str]]:
    """Yield the dependent's index, the head's index and the label of each labelled arc between words."""
    for index, (head, deprel) in enumerate(zip(sentence.heads, sentence.deprels, strict=True)):
        if head and deprel != BLANK:
            yield index, head - 1, deprel


def _iter_tags_in_context(sentence: Sentence) -> Iterator[_Observation]:
    trigrams = _list_ngrams(sentence, 1)
    return ((index + 1, trigrams[index], tag) for index, tag in _iter_given_cells(sentence, Column.UPOS))


def _iter_features_in_context(sentence: Sentence) -> Iterator[_Observation]:
    trigrams = _list_ngrams(sentence, 1)
    # "_" is a value of FEATS only in a sentence that has features.
    if sentence.feats.count(BLANK) < len(sentence):
        for index, tag in _iter_given_cells(sentence, Column.UPOS):
            yield index + 1, (trigrams[index], tag), sentence.feats[index]


def _iter_lemmas(sentence: Sentence) -> Iterator[_Observation]:
    for index, lemma in _iter_given_cells(sentence, Column.LEMMA):
        yield index + 1, (sentence.forms[index], sentence.upos[index], sentence.feats[index]), lemma


def _iter_labels_in_context(sentence: Sentence) -> Iterator[_Observation]:
    trigrams = _list_ngrams(sentence, 1)
    for index, head_index, deprel in _iter_arcs(sentence):
        yield index + 1, (trigrams[index], head_index - index, trigrams[head_index][1]), deprel


def _iter_heads_in_context(sentence: Sentence) -> Iterator[_Observation]:
    ngrams = _list_ngrams(sentence, 2)
    for index, head_index, _ in _iter_arcs(sentence):
        yield index + 1, ngrams[index], (head_index - index, ngrams[head_index][2])


def _iter_tagged_arcs(sentence: Sentence) -> Iterator[tuple[int, str, str, str, str]]:
    """Yield the word id, tag, side, head tag and label of each arc between tagged words."""
    upos = sentence.upos
    for index, head_index, deprel in _iter_arcs(sentence):
        if BLANK not in (upos[index], upos[head_index]):
            yield (
                index + 1,
                upos[index],
                "before" if index < head_index else "after",
                upos[head_index],
                deprel,
            )


def _iter_labels_by_tag(sentence: Sentence) -> Iterator[_Observation]:
    return ((word_id, tag, deprel) for word_id, tag, _, _, deprel in _iter_tagged_arcs(sentence))


def _iter_labels_by_tag_pair(sentence: Sentence) -> Iterator[_Observation]:
    for word_id, tag, side, head_tag, deprel in _iter_tagged_arcs(sentence):
        yield word_id, (tag, side, head_tag), deprel


def _iter_head_tags_by_label(sentence: Sentence) -> Iterator[_Observation]:
    for word_id, tag, side, head_tag, deprel in _iter_tagged_arcs(sentence):
        yield word_id, (tag, deprel), (side, head_tag)
