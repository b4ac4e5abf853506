"""Predict token and sentence boundaries in raw text, and build sentences with character spans."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from itertools import pairwise

import numpy as np

from treewright.arrays import Array, StageInputs
from treewright.document.attributes import escape_misc_value, replace_attribute
from treewright.document.sentence import BLANK, MultiwordToken, Sentence
from treewright.model_format.directory import ModelData
from treewright.model_format.manifest import MultiwordTables
from treewright.normalization import normalize_nfc
from treewright.runtime.dictionary.entries import Dictionary
from treewright.runtime.features.known_words import KnownWordCounter
from treewright.runtime.features.line_breaks import NO_LINE_BREAK, classify_line_breaks
from treewright.runtime.features.pretokenizer import (
    Pretokens,
    build_segmenter_inputs,
    find_forced_boundaries,
    pretokenize_batch,
)
from treewright.runtime.onnx_sessions import StageFunction
from treewright.runtime.segmentation.boundary_priors import SentenceEndPrior, iter_partly_split_numbers
from treewright.runtime.segmentation.dictionary_matcher import DictionaryMatcher, TokenMatch
from treewright.runtime.segmentation.foreign_contractions import ForeignContractionDetector
from treewright.runtime.segmentation.lexical_evidence import LexicalEvidence
from treewright.runtime.segmentation.multiword_tokens import compute_word_spans, split_multiword_token
from treewright.runtime.segmentation.text_segments import SegmentationResult, SegmentType, TextSegment
from treewright.runtime.segmentation.tokens import Tokens, build_tokens

# The classes that the network predicts for the boundary after a pre-token.
INSIDE_TOKEN, TOKEN_END, MULTIWORD_END = range(3)

MAX_SENTENCE_PRETOKEN_COUNT = 2000  # A longer sentence is split at its highest-scoring boundary.
# Training removes some final periods, which biases the network slightly towards ending a sentence.
_SENTENCE_END_THRESHOLD = 0.7
_EXTENDED_SENTENCE_END_THRESHOLD = 0.2  # The bias is smaller if line breaks mark most of those ends.
# In a partial segment, a sentence end with less right context is unreliable.
_MIN_LOOKAHEAD_PRETOKEN_COUNT = 32
_BLANK_MULTIWORD_CELLS = (BLANK,) * 7  # LEMMA to DEPS

_Splitter = Callable[[str], list[str]]
"""Maps a multiword token to its words."""


class Segmenter:
    """Splits text into sentences, tokens and words with the `segmenter` stage of a model."""

    def __init__(
        self, model: ModelData, stage_function: StageFunction, dictionary: Dictionary | None = None
    ) -> None:
        self._run_network = stage_function
        self._config = model.manifest.segmenter
        languages = model.manifest.labels.languages
        self._language_ids = {code: language_id for language_id, code in enumerate(languages, 1)}
        lexical_evidence = LexicalEvidence(model.tables.lemmas)
        self._sentence_end_prior = SentenceEndPrior(lexical_evidence)
        self._contraction_detector = ForeignContractionDetector(lexical_evidence)
        self._dictionary = dictionary
        self._dictionary_matcher = DictionaryMatcher(dictionary, lexical_evidence) if dictionary else None
        self._split_token = self._create_splitter(model.tables.multiword)
        self._splitter_by_lang = {
            lang: self._create_splitter(tables) for lang, tables in model.tables.multiword_by_language.items()
        }
        self._known_word_counter = KnownWordCounter(model.tables.lemmas)

    def segment_texts(
        self, segments: Sequence[TextSegment], lang: str | None = None
    ) -> list[SegmentationResult]:
        """Segment all `segments` in one network call. No result depends on the other segments."""
        texts = [segment.text for segment in segments]
        pretokens, segment_bounds, segment_indices = pretokenize_batch(
            texts, keep_paths=self._config.extended_features
        )
        if not len(pretokens.ends):
            return [([], 0) for _ in segments]
        line_break_classes: Array | int = NO_LINE_BREAK
        if self._config.extended_features:
            start_columns = [segment.start_column for segment in segments]
            line_break_classes = classify_line_breaks(texts, start_columns, segment_bounds, pretokens.ends)
        boundaries, sentence_ends = self._predict_boundaries(
            segments, pretokens, segment_indices, line_break_classes, lang
        )

        token_ends = np.flatnonzero(boundaries != INSIDE_TOKEN)
        token_segment_indices = segment_indices[token_ends]
        segment_end_offsets = segment_bounds[1:] - 1
        span_shifts = np.array([segment.start for segment in segments]) - segment_bounds[:-1]
        tokens = build_tokens(
            pretokens,
            token_ends,
            boundaries[token_ends] == MULTIWORD_END,
            segment_end_offsets[token_segment_indices],
            span_shifts[token_segment_indices],
        )
        return self._collect_sentences(segments, tokens, token_ends, sentence_ends, segment_indices, lang)

    def _create_splitter(self, tables: MultiwordTables) -> _Splitter:
        split_token = partial(
            split_multiword_token, tables=tables, expand_mesoclisis=self._config.extended_features
        )
        if self._dictionary_matcher:
            split_token = partial(self._dictionary_matcher.split_token, split_token)
        return lru_cache(maxsize=2000)(split_token)

    def _select_splitter(self, forms: list[str], lang: str | None) -> _Splitter:
        """Return the splitter of `lang`, or else of the language that knows the most of `forms`."""
        if lang not in self._splitter_by_lang:
            languages = list(self._splitter_by_lang)
            word_counts = self._known_word_counter.count_words([forms] * len(languages), languages)
            lang = languages[word_counts[:, 0].argmax()]
        return self._splitter_by_lang[lang]

    def _predict_boundaries(
        self,
        segments: Sequence[TextSegment],
        pretokens: Pretokens,
        segment_indices: Array,
        line_break_classes: Array | int,
        lang: str | None,
    ) -> tuple[Array, Array]:
        """Return the boundary class [pre-tokens], and the index of the last pre-token [sentences]."""
        language_id = self._language_ids.get(lang or "", 0)
        inputs, rows = build_segmenter_inputs(
            pretokens, segment_indices, language_id, max(self._config.dilations), line_break_classes
        )
        inputs = self._adapt_inputs(inputs, pretokens, rows)
        token_scores, sentence_scores = (scores[rows] for scores in self._run_network(inputs))
        is_segment_end = segment_indices != np.append(segment_indices[1:], -1)
        is_forced = find_forced_boundaries(pretokens, spaces_in_tokens=self._config.spaces_in_tokens)
        token_scores[is_forced | is_segment_end, INSIDE_TOKEN] = -np.inf
        boundaries = token_scores.argmax(axis=1)
        for inner_indices in iter_partly_split_numbers(pretokens, boundaries != INSIDE_TOKEN, is_forced):
            boundaries[inner_indices] = INSIDE_TOKEN
        sentence_scores -= (
            _EXTENDED_SENTENCE_END_THRESHOLD if self._config.extended_features else _SENTENCE_END_THRESHOLD
        )
        is_within_line = ~is_segment_end & (line_break_classes == NO_LINE_BREAK)
        self._sentence_end_prior.adjust_scores(sentence_scores, pretokens, is_within_line, lang)
        if self._dictionary_matcher:
            matches = self._dictionary_matcher.find_matches(
                pretokens, boundaries != INSIDE_TOKEN, is_segment_end, lang
            )
            _apply_dictionary_matches(matches, boundaries, sentence_scores)
        is_single_sentence = np.array([segment.segment_type is SegmentType.sentence for segment in segments])
        sentence_ends = _find_sentence_ends(
            boundaries, sentence_scores, is_segment_end, is_single_sentence[segment_indices]
        )
        return boundaries, sentence_ends

    def _adapt_inputs(self, inputs: StageInputs, pretokens: Pretokens, rows: Array) -> StageInputs:
        """Return the inputs of the stage function. A subclass can derive other inputs from the text."""
        return inputs

    def _collect_sentences(
        self,
        segments: Sequence[TextSegment],
        tokens: Tokens,
        token_ends: Array,
        sentence_ends: Array,
        segment_indices: Array,
        lang: str | None,
    ) -> list[SegmentationResult]:
        """Group the sentences by segment, omitting those near the end of a partial segment.

        `token_ends` [tokens] and `sentence_ends` [sentences] are pre-token indices.
        """
        segment_sentences: list[list[Sentence]] = [[] for _ in segments]
        consumed_lengths = [len(segment.text) for segment in segments]
        sentence_segment_indices = segment_indices[sentence_ends]
        lookahead_counts = segment_indices.searchsorted(sentence_segment_indices, "right") - sentence_ends - 1
        token_ranges = pairwise([0, *(token_ends.searchsorted(sentence_ends) + 1).tolist()])
        for (start, end), segment_index, lookahead_count in zip(
            token_ranges, sentence_segment_indices.tolist(), lookahead_counts.tolist(), strict=True
        ):
            segment, sentences = segments[segment_index], segment_sentences[segment_index]
            offset = tokens.spans[start][0] - segment.start
            if (
                segment.segment_type is SegmentType.partial
                and lookahead_count < _MIN_LOOKAHEAD_PRETOKEN_COUNT
            ):
                consumed_lengths[segment_index] = min(
                    consumed_lengths[segment_index], offset if sentences else 0
                )
                continue
            if offset and not sentences:
                spaces_before = escape_misc_value(normalize_nfc(segment.text[:offset]))
                tokens.misc[start] = replace_attribute(tokens.misc[start], "SpacesBefore", spaces_before)
            sentence = self._build_sentence(tokens, start, end, lang)
            sentence.source_info.origin = segment.origin
            if segment.starts_paragraph and not sentences:
                sentence.comments = ["# newpar"]
            sentences.append(sentence)
        return list(zip(segment_sentences, consumed_lengths, strict=True))

    def _build_sentence(self, tokens: Tokens, start: int, end: int, lang: str | None) -> Sentence:
        """Build a sentence from the tokens `start` to `end` (exclusive), expanding multiword tokens."""
        forms, misc, spans = tokens.forms[start:end], tokens.misc[start:end], tokens.spans[start:end]
        multiword_tokens = []
        candidates = tokens.multiword_indices
        split_token = self._select_splitter(forms, lang) if self._splitter_by_lang else self._split_token
        candidates = candidates[bisect_left(candidates, start) : bisect_left(candidates, end)]
        context_forms = forms[:]
        for token_index in reversed(candidates):
            del context_forms[token_index - start]
        for token_index in candidates:
            # Count from the end, because earlier tokens were expanded.
            index = token_index - end + len(forms)
            if len(words := split_token(forms[index])) > 1:
                if self._is_foreign_contraction(forms[index], words, context_forms, lang):
                    continue
                cells = [forms[index], *_BLANK_MULTIWORD_CELLS, misc[index]]
                multiword_tokens.append(MultiwordToken(index + 1, index + len(words), cells))
                forms[index : index + 1], misc[index : index + 1] = words, [BLANK] * len(words)
                spans[index : index + 1] = compute_word_spans(
                    tokens.original_forms[token_index], spans[index][0], words
                )
        sentence = Sentence.from_forms(forms)
        sentence.misc, sentence.spans, sentence.multiword_tokens = misc, spans, multiword_tokens
        return sentence

    def _is_foreign_contraction(
        self, form: str, words: list[str], context_forms: list[str], lang: str | None
    ) -> bool:
        """Return whether `words` would replace the letters of `form` with words of another language."""
        if "".join(words) == form or (self._dictionary and self._dictionary.get_entries(form)):
            return False
        return self._contraction_detector.is_foreign(words, context_forms, lang)


def _apply_dictionary_matches(
    matches: Iterable[TokenMatch], boundaries: Array, sentence_scores: Array
) -> None:
    """Make each match one token, by updating both arrays [pre-tokens] in place."""
    for first, last, is_contraction, can_end_sentence in matches:
        boundaries[first:last] = INSIDE_TOKEN
        boundaries[last] = max(boundaries[last], MULTIWORD_END if is_contraction else TOKEN_END)
        if first and boundaries[first - 1] == INSIDE_TOKEN:
            boundaries[first - 1] = TOKEN_END
        if not can_end_sentence:
            sentence_scores[last] = -np.inf


def _find_sentence_ends(
    boundaries: Array, scores: Array, is_segment_end: Array, is_single_sentence: Array
) -> Array:
    """Return the index of the last pre-token of each sentence. All arguments are [pre-tokens].

    A positive score ends a sentence.
    Where an overlong sentence is split, `boundaries` is updated in place so that a token ends there.
    """
    scores = np.where((boundaries == INSIDE_TOKEN) | is_single_sentence, -np.inf, scores)
    is_sentence_end = is_segment_end | (scores > 0)
    for start, end in pairwise([0, *(np.flatnonzero(is_sentence_end) + 1).tolist()]):
        while end - start > MAX_SENTENCE_PRETOKEN_COUNT and not is_single_sentence[start]:
            search_start = start + MAX_SENTENCE_PRETOKEN_COUNT // 2
            split_index = search_start + int(
                scores[search_start : start + MAX_SENTENCE_PRETOKEN_COUNT].argmax()
            )
            boundaries[split_index] = max(boundaries[split_index], TOKEN_END)
            is_sentence_end[split_index], start = True, split_index + 1
    return np.flatnonzero(is_sentence_end)
