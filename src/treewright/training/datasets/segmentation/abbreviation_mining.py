"""Find the abbreviations of a language in unlabelled text, with the contexts in which they occur."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import Enum, auto

# Up to six letters, or a dotted sequence such as "U.S", then a period.
_CANDIDATE_PATTERN = re.compile(r"\(?((?:[^\W\d_]{1,2}\.){1,3}[^\W\d_]|[^\W\d_]{1,6})\.")
_MIN_INTERNAL_COUNT = 2
# A candidate is an abbreviation if, for one of these pairs, at least the first fraction of its occurrences
# have a period, and at least the second fraction of those periods appear to be inside a sentence.
_MIN_FRACTION_PAIRS = ((0.9, 0.4), (0.5, 0.7))
# A frequent candidate needs no first fraction, because it may be the homograph of a word.
_HOMOGRAPH_MIN_COUNT = 8
_HOMOGRAPH_MIN_INTERNAL_FRACTION = 0.75
_MIN_NAME_FRACTION = 0.9  # of the occurrences of a word that are capitalized
_MIN_SENTENCE_END_FRACTION = 0.1
# Unlike a name, a sentence opener such as "However" mostly starts a line or follows a period.
_MIN_OPENER_COUNT = 20
_MIN_OPENER_FRACTION = 0.6


class Context(Enum):
    """What follows the period of an abbreviation."""

    proper_name = auto()
    number = auto()
    lowercase = auto()
    sentence_end = auto()
    """The end of the line, or a sentence opener."""
    other = auto()


AbbreviationCounts = dict[Context, dict[str, int]]
"""The frequency of each abbreviation, without its final period, in each context."""


def mine_abbreviations(lines: Iterable[str]) -> AbbreviationCounts:
    """Return the words of `lines` that are mostly followed by a period which does not end a sentence."""
    word_counts: Counter[str] = Counter()
    opener_counts: Counter[str] = Counter()
    pair_counts: Counter[tuple[str, str]] = Counter()
    for line in lines:
        words = line.split()
        word_counts.update(words)
        opener_counts.update(words[:1])
        for word, next_word in zip(words, [*words[1:], ""], strict=False):
            if word[-1] == ".":
                opener_counts[next_word] += 1
                if match := _CANDIDATE_PATTERN.fullmatch(word):
                    pair_counts[match[1], next_word] += 1
    contexts_by_candidate: dict[str, Counter[Context]] = defaultdict(Counter)
    for (candidate, next_word), count in sorted(pair_counts.items()):
        contexts_by_candidate[candidate][_classify_context(next_word, word_counts, opener_counts)] += count
    abbreviations: AbbreviationCounts = {context: {} for context in Context}
    for candidate, counts in contexts_by_candidate.items():
        if _is_abbreviation(counts, word_counts[candidate] + word_counts[f"{candidate},"]):
            for context, count in counts.items():
                if context is not Context.sentence_end or _can_end_sentence(candidate, counts):
                    abbreviations[context][candidate] = count
    return abbreviations


def _classify_context(next_word: str, word_counts: Counter[str], opener_counts: Counter[str]) -> Context:
    if next_word[:1].isdigit():
        return Context.number
    if next_word[:1].islower():
        return Context.lowercase
    count = word_counts[next_word]
    is_opener = count >= _MIN_OPENER_COUNT and opener_counts[next_word] >= _MIN_OPENER_FRACTION * count
    is_name = next_word[:1].isupper() and count >= _MIN_NAME_FRACTION * (
        count + word_counts[next_word.lower()]
    )
    if is_opener or not next_word:
        return Context.sentence_end
    return Context.proper_name if is_name else Context.other


def _can_end_sentence(abbreviation: str, counts: Counter[Context]) -> bool:
    """Return whether `abbreviation` is an acronym or often ends a sentence, unlike a title such as "Mr"."""
    is_acronym = "." in abbreviation and abbreviation.isupper()
    min_count = max(counts[Context.proper_name], _MIN_SENTENCE_END_FRACTION * counts.total())
    return counts[Context.sentence_end] >= (_MIN_INTERNAL_COUNT if is_acronym else min_count)


def _is_abbreviation(counts: Counter[Context], bare_count: int) -> bool:
    """Classify a candidate by its `counts` with a period, and its `bare_count` without one."""
    period_count = counts.total()
    internal_count = period_count - counts[Context.sentence_end] - counts[Context.other]
    internal_fraction = internal_count / period_count
    if internal_count >= _HOMOGRAPH_MIN_COUNT and internal_fraction >= _HOMOGRAPH_MIN_INTERNAL_FRACTION:
        return True
    return internal_count >= _MIN_INTERNAL_COUNT and any(
        period_count >= min_period_fraction * (period_count + bare_count)
        and internal_fraction >= min_internal_fraction
        for min_period_fraction, min_internal_fraction in _MIN_FRACTION_PAIRS
    )
