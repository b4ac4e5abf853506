"""Measure the tokenization conventions of a language's treebanks, which generated text must follow."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from treewright.document.sentence import Sentence
from treewright.training.datasets.corpus import sample_items
from treewright.training.datasets.segmentation.tokens import TokenList, extract_tokens

_MAX_SAMPLE_SENTENCE_COUNT = 15_000
_MIN_EVIDENCE_COUNT = 10  # With fewer split occurrences, a treebank is assumed to keep a pattern whole.
_DECIMAL_PATTERN = re.compile(r"(?<![\d.,])\d+[.,]\d+(?![.,]?\d)")
_DOTTED_DATE_PATTERN = re.compile(r"\b\d\d?\.\d\d?\.\d{2,4}\b")
_INTERNAL_PERIOD_PATTERN = re.compile(r"(?<!\S)[^\W\d_]{2,5}\.(?= \w)")
_ANSWER_TAGS = ("INTJ", "PART")
_MIN_ANSWER_COUNT = 3


@dataclass(frozen=True, slots=True)
class Conventions:
    """What the treebanks of one language keep as one token, and word lists from them."""

    has_whole_decimals: bool
    has_whole_dotted_dates: bool
    has_whole_abbreviations: bool
    """Whether the period is part of an abbreviation's token."""
    final_words: frozenset[str]
    """The lowercase words that precede a sentence-final period."""
    answers: list[str]
    """Sentence-initial words such as "No" that can be a sentence, repeated by frequency."""


def measure_conventions(sentences: list[Sentence]) -> Conventions:
    """Return the conventions of `sentences`, which are all in one language."""
    sample = list(map(extract_tokens, sample_items(sentences, _MAX_SAMPLE_SENTENCE_COUNT)))
    texts = ["".join(token.form + token.separator for token in tokens) for tokens in sample]

    def is_kept_whole(pattern: re.Pattern[str]) -> bool:
        counts = Counter(
            any(match in token.form for token in tokens)
            for tokens, text in zip(sample, texts, strict=True)
            for match in pattern.findall(text)
        )
        return counts[False] < max(counts[True], _MIN_EVIDENCE_COUNT)

    has_whole_decimals = is_kept_whole(_DECIMAL_PATTERN)
    return Conventions(
        has_whole_decimals=has_whole_decimals,
        has_whole_dotted_dates=has_whole_decimals and is_kept_whole(_DOTTED_DATE_PATTERN),
        has_whole_abbreviations=is_kept_whole(_INTERNAL_PERIOD_PATTERN),
        final_words=frozenset(
            word.lower()
            for sentence in sentences
            for word, last_word in pairwise(sentence.forms[-2:])
            if last_word == "."
        ),
        answers=_collect_answers(sample),
    )


def _collect_answers(sample: list[TokenList]) -> list[str]:
    counts = Counter(
        first.form
        for tokens in sample
        for first, second in pairwise(tokens[:2])
        if first.upos in _ANSWER_TAGS and first.form.istitle() and second.form in (",", ".")
    )
    return [form for form in counts.elements() if counts[form] >= _MIN_ANSWER_COUNT]
