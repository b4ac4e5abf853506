"""Detect a predicted contraction of another language, such as the Portuguese "da" in "Leonardo da Vinci"."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from treewright.runtime.segmentation.lexical_evidence import LexicalEvidence

_MIN_WORD_COUNT = 2  # One word of another language can be a loanword.
_PREPOSITION_CACHE_SIZE = 64
_FORM_CACHE_SIZE = 4096


class _LanguageSplit(NamedTuple):
    """The languages of one script that have a preposition, and those whose large table lacks it."""

    native: tuple[str, ...]
    foreign: tuple[str, ...]


class ForeignContractionDetector:
    """The multiword table of a model is shared by its languages, so the lemma tables tell them apart."""

    def __init__(self, evidence: LexicalEvidence) -> None:
        self._evidence = evidence
        self._get_language_split = lru_cache(_PREPOSITION_CACHE_SIZE)(self._split_languages)
        self._is_exclusive = lru_cache(_FORM_CACHE_SIZE)(_is_exclusive)

    def is_foreign(self, words: Sequence[str], context_forms: Sequence[str], lang: str | None) -> bool:
        """Return whether the contraction of `words` belongs only to languages other than its sentence's.

        It belongs to those that have its first word as a preposition. `context_forms` are the tokens of the
        sentence that are not multiword tokens. They indicate its language if `lang` is None.
        """
        evidence, is_exclusive = self._evidence, self._is_exclusive
        if lang is not None and evidence.is_adposition(words[0], lang):
            return False
        native, foreign = self._get_language_split(words[0])
        if not (native and foreign):
            return False
        if lang is not None:
            return lang in foreign
        # Function words decide most sentences, and are much faster to look up.
        for is_known in (evidence.is_function_word, evidence.is_common_word):
            for form in context_forms:
                if is_exclusive(form, is_known, native, foreign):
                    return False
        word_count = sum(
            is_exclusive(form, evidence.is_common_word, foreign, native) for form in context_forms
        )
        return word_count >= _MIN_WORD_COUNT

    def _split_languages(self, preposition: str) -> _LanguageSplit:
        evidence = self._evidence
        languages = evidence.select_languages(preposition, None)
        native = tuple(lang for lang in languages if evidence.is_adposition(preposition, lang))
        foreign = tuple(lang for lang in languages if lang not in native and evidence.has_large_table(lang))
        return _LanguageSplit(native, foreign)


def _is_exclusive(
    form: str, is_known: Callable[[str, str], bool], included: tuple[str, ...], excluded: tuple[str, ...]
) -> bool:
    """Return whether `form` is a word of one of the `included` languages and of none of the `excluded`."""
    is_included = form.isalpha() and any(is_known(form, lang) for lang in included)
    return is_included and not any(is_known(form, lang) for lang in excluded)
