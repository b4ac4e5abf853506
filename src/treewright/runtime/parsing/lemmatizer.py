"""Lemmatize known forms by table lookup, and other forms with the rule scores of the network."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any

import numpy as np

from treewright.arrays import Array
from treewright.document.sentence import BLANK
from treewright.model_format.manifest import LemmaTables, hash_form
from treewright.runtime.features.hashed_features import WORD_CACHE_SIZE, normalize_form
from treewright.runtime.onnx_sessions import StageFunction
from treewright.runtime.parsing.lemma_casing import (
    COPY_INDEX,
    LOWERCASE_INDEX,
    apply_casing,
    is_acronym,
    select_casings,
)
from treewright.runtime.parsing.lemma_selector import LemmaSelector

_RULE_BATCH_WORD_COUNT = 48  # Each word has a score for each of thousands of rules.

_LookupResult = str | tuple[str, list[str]]
"""The lowercase lemma, or else the normalized form and its listed lemmas."""

UposCorrector = Callable[[int, list[str]], int]
"""Takes a word index and the tags that its form can have, and returns the index of its final UPOS."""


class Lemmatizer:
    """Predicts lemmas with the lemma tables and the `lemmas` stage of a model."""

    def __init__(self, tables: LemmaTables, upos_labels: list[str], stage_function: StageFunction) -> None:
        self._tables = tables
        self._upos_labels = upos_labels
        self._score_rules = stage_function
        self._get_selector = cache(lambda lang, index: LemmaSelector(tables, lang, upos_labels[index]))
        self._get_form_lookup = cache(self._build_form_lookup)

    def predict_lemmas(
        self,
        forms: list[str],
        lang: str,
        upos_indices: Array,
        vectors: Array,
        casing_scores: Array,
        correct_upos: UposCorrector | None = None,
    ) -> list[str]:
        """Return one lemma per form.

        `upos_indices` is [words], `vectors` is [words, width], and `casing_scores` is [words, casings].
        `correct_upos` is called for a predicted verb that the lemma list has only with other tags.
        """
        if not self._tables.has_lemmas(lang):
            return [BLANK] * len(forms)
        tag_indices = upos_indices.tolist()
        casing_indices = select_casings(casing_scores, forms, tag_indices, self._upos_labels)
        lemmas: list[Any] = list(map(self._get_form_lookup(lang), forms, tag_indices))
        # The index, key, selector and listed lemmas of each word that needs the rule scores.
        pending_words: list[tuple[int, str, LemmaSelector, list[str]]] = []
        for index in [index for index, lemma in enumerate(lemmas) if type(lemma) is tuple]:
            (key, listed_lemmas), selector = lemmas[index], self._get_selector(lang, tag_indices[index])
            if "://" in key:  # A URL is case-sensitive.
                lemmas[index], casing_indices[index] = forms[index], LOWERCASE_INDEX
                continue
            if is_acronym(forms[index]) and _is_uninflected(
                self._upos_labels[tag_indices[index]], casing_indices[index], listed_lemmas
            ):
                lemmas[index] = key
                continue
            if correct_upos and not listed_lemmas and (tags := selector.find_corrected_tags(key)):
                selector = self._get_selector(lang, correct_upos(index, tags))
                known_lemma = selector.lookup_table.get(key)
                listed_lemmas = [known_lemma] if known_lemma else selector.find_listed_lemmas(key)
            if len(listed_lemmas) == 1:
                lemmas[index] = listed_lemmas[0]
            else:
                pending_words.append((index, key, selector, listed_lemmas))
        for start in range(0, len(pending_words), _RULE_BATCH_WORD_COUNT):
            batch = pending_words[start : start + _RULE_BATCH_WORD_COUNT]
            (scores,) = self._score_rules({"vectors": vectors[[index for index, *_ in batch]]})
            for (index, key, selector, listed_lemmas), rule_scores in zip(batch, scores, strict=True):
                lemmas[index] = selector.select_lemma(key, listed_lemmas, rule_scores.data)
        cased_indices = np.flatnonzero(casing_indices)
        for index, casing_index in zip(
            cased_indices.tolist(), casing_indices[cased_indices].tolist(), strict=True
        ):
            is_name = self._upos_labels[tag_indices[index]] == "PROPN"
            lemmas[index] = apply_casing(casing_index, forms[index], lemmas[index], is_name)
        if (apostrophe := self._tables.apostrophes.get(lang, "'")) != "'":
            return [lemma.replace("'", apostrophe) if "'" in lemma[1:] else lemma for lemma in lemmas]
        return lemmas

    def choose_lemma(
        self, form: str, candidates: Sequence[str], lang: str, upos_index: int, vector: Array
    ) -> str:
        """Return the candidate whose edit rule scores highest for `vector` [width]. Ties select the first."""
        if not self._tables.has_lemmas(lang):
            return candidates[0]
        ((rule_scores,),) = self._score_rules({"vectors": vector[None]})
        score_lemma, key = (
            self._get_selector(lang, upos_index).rule_index.score_lemma,
            normalize_form(form).lower(),
        )
        return max(
            candidates, key=lambda lemma: score_lemma(key, normalize_form(lemma).lower(), rule_scores.data)
        )

    def _build_form_lookup(self, lang: str) -> Callable[[str, int], _LookupResult]:
        """Return a cached function of a form and a UPOS index that searches the table and the list."""
        get_selector, known_lemmas = self._get_selector, self._tables.get_known_lemmas(lang)
        lookup_tables = [known_lemmas.get(tag, {}) for tag in self._upos_labels]
        identity_hashes = [self._tables.get_identity_hashes(lang, tag) for tag in self._upos_labels]

        @lru_cache(maxsize=WORD_CACHE_SIZE)
        def look_up_form(form: str, tag_index: int) -> _LookupResult:
            key = normalize_form(form).lower()
            if lemma := lookup_tables[tag_index].get(key):
                return lemma
            if hash_form(key) in identity_hashes[tag_index]:
                return key
            if "://" in key:
                return key, []
            selector = get_selector(lang, tag_index)
            listed_lemmas = selector.find_listed_lemmas(key) or selector.find_unelongated_lemmas(key)
            is_final = len(listed_lemmas) == 1 and not is_acronym(form)
            return listed_lemmas[0] if is_final else (key, listed_lemmas)

        return look_up_form


def _is_uninflected(upos: str, casing_index: int, listed_lemmas: list[str]) -> bool:
    """Return whether a form that is shaped like an acronym is one, so that its last letter is no ending.

    The predicted casing distinguishes it from an ordinary word in uppercase text.
    """
    if upos == "PROPN":
        return not listed_lemmas or casing_index == COPY_INDEX
    return upos == "NOUN" and not listed_lemmas and casing_index != LOWERCASE_INDEX
