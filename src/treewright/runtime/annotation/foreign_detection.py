"""Find the sentences of a block that are in a language that the model does not support.

The network can only choose among its own languages, so a language identifier decides. The result for a
paragraph depends on nothing outside that paragraph.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from treewright.arrays import Array
from treewright.document.sentence import BLANK
from treewright.model_format.manifest import LemmaTables
from treewright.rules.language_identifier import (
    IDENTIFIABLE_LANGUAGES,
    get_comment_language,
    has_identifiable_length,
    identify_language,
    is_identifiable_language,
    normalize_language_code,
    predict_language,
)
from treewright.runtime.features.known_words import KnownWordCounter
from treewright.runtime.parsing.sentence_state import EncodedSentence

# The network is uncertain if the margin between its two best languages, in nats, is below this.
_MIN_LANGUAGE_MARGIN = 6.0
# Text is in a model language if most of its words are known, and the unknown ones are within either limit.
# The limit on their count applies to short text, in which a few loanwords can mislead the identifier.
_MAX_UNKNOWN_WORD_RATE = 0.29
_MAX_UNKNOWN_WORD_COUNT = 3
_MAX_UNKNOWN_WORD_COUNT_IF_UNCERTAIN = 1
# Subwords after the first of each word, per character. Foreign words are split into more subwords.
_MAX_SUPPORTED_SPLIT_RATE = 0.08
_MIN_FOREIGN_SPLIT_RATE = 0.22
_SPECIAL_TOKEN_COUNT = 2
# The identifier's time is linear in its input, so a prefix of this length is tested first.
_PREFIX_CHARACTER_COUNT = 72
_MIN_PREFIX_PROBABILITY = 0.9
_MIN_WORD_COUNT = 5  # A shorter sentence is tested only as part of its paragraph.
# The identifier does not reliably separate the languages of one group.
_CONFUSABLE_LANGUAGE_GROUPS = ({"bs", "hr", "sr"}, {"id", "ms"}, {"da", "no"}, {"xh", "zu"})


class ForeignTextDetector:
    """Detects text that is in none of `model_languages`."""

    def __init__(
        self, model_languages: Sequence[str], known_word_counter: KnownWordCounter | None = None
    ) -> None:
        self._model_languages = model_languages
        self._known_word_counter = known_word_counter or KnownWordCounter(LemmaTables())
        self._codes = list(map(normalize_language_code, model_languages))
        self._supported_languages = set(self._codes).union(
            *(group for group in _CONFUSABLE_LANGUAGE_GROUPS if not group.isdisjoint(self._codes))
        )
        self._is_identifiable = list(map(is_identifiable_language, model_languages))

    def is_foreign_language(self, lang: str) -> bool:
        """Return whether `lang` is an identifiable language that the model does not support."""
        code = normalize_language_code(lang)
        return code in IDENTIFIABLE_LANGUAGES and code not in self._supported_languages

    def find_foreign_sentences(
        self, encoded_sentences: list[EncodedSentence], paragraph_sizes: list[int]
    ) -> Iterator[tuple[EncodedSentence, str]]:
        """Yield each foreign sentence that has no given annotation, with its language code."""
        ranges = pairwise(accumulate(filter(None, paragraph_sizes), initial=0))
        # A fragment can get any language from the network, and must not load that language's known words.
        paragraphs = [
            encoded_sentences[start:end]
            for start, end in ranges
            if end - start > 1 or has_identifiable_length("".join(encoded_sentences[start].sentence.forms))
        ]
        languages = self._identify_paragraphs(paragraphs) if paragraphs else []
        language_by_id = dict(zip(map(id, chain.from_iterable(paragraphs)), languages, strict=True))
        for encoded in encoded_sentences:
            declared_lang = get_comment_language(encoded.sentence)
            lang = (
                declared_lang if declared_lang in IDENTIFIABLE_LANGUAGES else language_by_id.get(id(encoded))
            )
            if lang and self.is_foreign_language(lang) and self._can_mark(encoded):
                yield encoded, lang

    def _identify_paragraphs(self, paragraphs: list[list[EncodedSentence]]) -> list[str | None]:
        """Return a language for each sentence of `paragraphs`, or None to keep the network's prediction."""
        encoded_sentences = list(chain.from_iterable(paragraphs))
        margins = _compute_language_margins(encoded_sentences)
        word_counts = self._known_word_counter.count_words(
            [encoded.sentence.forms for encoded in encoded_sentences],
            [self._model_languages[encoded.language_index] for encoded in encoded_sentences],
        )
        is_sentence_known = _has_known_words(word_counts, margins)
        offsets = list(accumulate(map(len, paragraphs), initial=0))
        starts = offsets[:-1]
        is_paragraph_known = _has_known_words(
            np.add.reduceat(word_counts, starts), np.minimum.reduceat(margins, starts)
        )
        margin_list: list[float] = margins.tolist()
        identified_languages: list[str | None] = [None] * len(encoded_sentences)
        for (start, end), is_known in zip(pairwise(offsets), is_paragraph_known, strict=True):
            if is_known and end - start == 1:
                continue
            paragraph, paragraph_margins = encoded_sentences[start:end], margin_list[start:end]
            paragraph_lang = None if is_known else self._identify_paragraph(paragraph, paragraph_margins)
            identified_languages[start:end] = self._identify_sentences(
                paragraph, paragraph_margins, is_sentence_known[start:end], paragraph_lang
            )
        return identified_languages

    def _identify_sentences(
        self,
        paragraph: list[EncodedSentence],
        margins: list[float],
        is_known: list[bool],
        paragraph_lang: str | None,
    ) -> list[str | None]:
        """Return a language for each sentence of a paragraph, or None to keep the network's prediction."""
        if len(paragraph) == 1:
            return [paragraph_lang]
        if paragraph_lang is None:
            return [
                None if is_sentence_known else self._identify_sentence(encoded, margin, None)
                for encoded, margin, is_sentence_known in zip(paragraph, margins, is_known, strict=True)
            ]
        # The network is overconfident on languages close to its own, so its prediction is then ignored.
        is_network_reliable = np.median(margins) < _MIN_LANGUAGE_MARGIN
        return [
            None
            if is_network_reliable and _is_likely_supported([encoded], margin)
            else self._identify_sentence(encoded, margin, paragraph_lang)
            for encoded, margin in zip(paragraph, margins, strict=True)
        ]

    def _identify_paragraph(self, paragraph: list[EncodedSentence], margins: list[float]) -> str | None:
        """Return the language of a foreign paragraph, or None."""
        if _is_likely_supported(paragraph, min(margins)):
            return None
        text = " ".join([encoded.sentence.text for encoded in paragraph])
        lang, probability = predict_language(text[:_PREFIX_CHARACTER_COUNT])
        if lang in self._supported_languages and probability >= _MIN_PREFIX_PROBABILITY:
            return None
        identification = identify_language(text)
        # A network with one language always has a margin of 0, which is not evidence.
        is_uncertain = len(self._codes) > 1 and max(margins) < _MIN_LANGUAGE_MARGIN
        is_corroborated = identification.is_likely and (
            is_uncertain or _compute_split_rate(paragraph) >= _MIN_FOREIGN_SPLIT_RATE
        )
        is_foreign = self.is_foreign_language(identification.lang)
        return (
            identification.lang if is_foreign and (identification.is_confident or is_corroborated) else None
        )

    def _identify_sentence(
        self, encoded: EncodedSentence, margin: float, paragraph_lang: str | None
    ) -> str | None:
        """Return `paragraph_lang`, unless the sentence is confidently identified as another language."""
        if paragraph_lang is None and (
            margin >= _MIN_LANGUAGE_MARGIN or len(encoded.sentence) < _MIN_WORD_COUNT
        ):
            return None
        identification = identify_language(encoded.sentence.text)
        agrees_with_network = (
            identification.lang == self._codes[encoded.language_index] and margin >= _MIN_LANGUAGE_MARGIN
        )
        return identification.lang if identification.is_confident or agrees_with_network else paragraph_lang

    def _can_mark(self, encoded: EncodedSentence) -> bool:
        # The identifier would assign some other language to a model language that it does not know.
        return self._is_identifiable[encoded.language_index] and not _has_given_annotation(encoded)


def _compute_language_margins(encoded_sentences: list[EncodedSentence]) -> Array:
    """Return each sentence's margin between its two best language scores, or 0 with one language."""
    scores = np.sort([encoded.language_scores for encoded in encoded_sentences])[:, -2:]
    return scores[:, -1] - scores[:, 0]


def _has_known_words(word_counts: Array, margins: Array) -> list[bool]:
    """Return whether the lemma tables confirm the network's language. `word_counts` is [texts, 2]."""
    known_counts, total_counts = word_counts.T
    unknown_counts = total_counts - known_counts
    count_limits = np.where(
        margins >= _MIN_LANGUAGE_MARGIN, _MAX_UNKNOWN_WORD_COUNT, _MAX_UNKNOWN_WORD_COUNT_IF_UNCERTAIN
    )
    limits = np.maximum(count_limits, _MAX_UNKNOWN_WORD_RATE * total_counts)
    return ((unknown_counts < known_counts) & (unknown_counts <= limits)).tolist()


def _is_likely_supported(sentences: list[EncodedSentence], margin: float) -> bool:
    """Return whether both the network and the vocabulary accept the sentences as a model language."""
    return margin >= _MIN_LANGUAGE_MARGIN and _compute_split_rate(sentences) <= _MAX_SUPPORTED_SPLIT_RATE


def _compute_split_rate(paragraph: list[EncodedSentence]) -> float:
    split_count = character_count = 0
    for encoded in paragraph:
        window = encoded.windows[0]
        split_count += window.subword_count - _SPECIAL_TOKEN_COUNT - len(window.words)
        character_count += len("".join(encoded.sentence.forms[: window.end]))
    return split_count / max(character_count, 1)


def _has_given_annotation(encoded: EncodedSentence) -> bool:
    sentence = encoded.sentence
    columns = (sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats, sentence.deprels, sentence.deps)
    return (
        bool(encoded.hard_hints or encoded.soft_hints)
        or any(cell != BLANK for column in columns for cell in column)
        or any("Pinned=" in misc for misc in sentence.misc)
    )
