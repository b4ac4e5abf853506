"""Store the entries of a user's dictionary, and look them up by form or by sentence."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.document.sentence import BLANK, Sentence
from treewright.model_format.manifest import hash_form
from treewright.runtime.features.hashed_features import WORD_CACHE_SIZE, normalize_form

_CANDIDATE_BUCKET_COUNT = 1 << 21


class Entry(NamedTuple):
    """One row of a dictionary. An empty string is a cell that the model predicts.

    In a contraction, `words` and each other non-empty cell have one space-separated value per word.
    """

    lemma: str
    upos: str
    xpos: str
    feats: str
    words: str
    is_case_folded: bool = False
    """Whether the form matched only after case folding, so the word could be an unlisted proper noun."""

    @property
    def cells(self) -> tuple[str, ...]:
        """LEMMA, UPOS, XPOS and FEATS."""
        return self.lemma, self.upos, self.xpos, self.feats

    def split_into_words(self) -> list["Entry"]:
        """Return an entry for each word of a contraction."""
        word_count = len(self.words.split())
        lemmas, upos, xpos, feats = (cell.split() or [""] * word_count for cell in self.cells)
        return [
            Entry("" if lemma == BLANK else lemma, "" if tag == BLANK else tag, xpos_tag, features, "")
            for lemma, tag, xpos_tag, features in zip(lemmas, upos, xpos, feats, strict=True)
        ]


Entries = tuple[Entry, ...]

_get_upos = attrgetter("upos")


def make_dictionary_key(text: str) -> str:
    """Return `text` with normalized characters and single spaces. Its case is kept."""
    return normalize_form(text) if text.isalnum() else " ".join(map(normalize_form, text.split()))


class Dictionary:
    """The entries of dictionary files by form. `reader.load_dictionary` creates one."""

    def __init__(self, rows_by_key: dict[str, str], contraction_keys: set[str]) -> None:
        """Index `rows_by_key`, whose values have a line for each entry, with tabs between its five cells.

        Strings take less memory than objects, and the garbage collector does not traverse them.
        """
        self._rows_by_key = rows_by_key
        self.get_entries = lru_cache(maxsize=WORD_CACHE_SIZE)(self._find_entries)
        self._get_word_entries = lru_cache(maxsize=2 * WORD_CACHE_SIZE)(self._find_word_entries)
        self.max_length_by_initial: dict[str, int] = {}
        """The maximum form length, by lowercase first character."""
        self.phrase_prefixes: set[str] = set()
        """The lowercase part before each space of each form."""
        for key in rows_by_key:
            if len(key) > self.max_length_by_initial.get(initial := key[0].lower(), 0):
                self.max_length_by_initial[initial] = len(key)
            while " " in key:
                key = key.rpartition(" ")[0]
                self.phrase_prefixes.add(key.lower())
        self.contraction_keys = {key.lower() for key in contraction_keys}
        candidate_keys = self.phrase_prefixes | self.contraction_keys
        self._is_candidate_bucket = np.zeros(_CANDIDATE_BUCKET_COUNT, bool)
        self._is_candidate_bucket[[hash_form(key) % _CANDIDATE_BUCKET_COUNT for key in candidate_keys]] = True

    def find_match_candidates(self, form_hashes: Array) -> Array:
        """Return whether each form can be in `phrase_prefixes` or `contraction_keys`, judging by its hash."""
        return self._is_candidate_bucket[form_hashes % _CANDIDATE_BUCKET_COUNT]

    def find_word_entries(self, sentence: Sentence, normalized_forms: Sequence[str]) -> list[Entries]:
        """Return the entries of each word that agree with its given cells.

        `normalized_forms` are looked up where the forms of `sentence` have no entry.
        """
        forms = sentence.forms
        word_entries = list(map(self._get_word_entries, forms))
        if normalized_forms is not forms:
            fallbacks = map(self._get_word_entries, normalized_forms)
            word_entries = [
                entries or fallback for entries, fallback in zip(word_entries, fallbacks, strict=True)
            ]
        # The first word is capitalized whether or not it is a name.
        first_index = next((index for index, form in enumerate(forms) if form[:1].isalpha()), 0)
        if word_entries[first_index] and word_entries[first_index][0].is_case_folded:
            word_entries[first_index] = tuple([Entry(*entry[:-1]) for entry in word_entries[first_index]])
        for token in sentence.multiword_tokens if self.contraction_keys else ():
            word_range = slice(token.first - 1, token.last)
            words = make_dictionary_key(" ".join(forms[word_range])).lower()
            analyses = [
                entry.split_into_words()
                for entry in self.get_entries(token.form)
                if any(entry.cells) and make_dictionary_key(entry.words).lower() == words
            ]
            if analyses:
                word_entries[word_range] = zip(*analyses, strict=True)
        columns = sentence.lemmas, sentence.upos, sentence.xpos, sentence.feats
        if any(column.count(BLANK) < len(column) for column in columns):
            return list(map(_filter_by_given_cells, word_entries, zip(*columns, strict=True)))
        return word_entries

    def _find_entries(self, form: str) -> Entries:
        """Return the entries of `form`, or else those of its lowercase or capitalized spelling."""
        key, rows_by_key = make_dictionary_key(form), self._rows_by_key
        rows = exact_rows = rows_by_key.get(key)
        if not rows and not key.islower():
            rows = rows_by_key.get(key.lower()) or (
                rows_by_key.get(key.capitalize()) if key.isupper() else None
            )
        if not rows:
            return ()
        return tuple(
            [Entry._make((*row.split("\t"), not exact_rows)) for row in dict.fromkeys(rows.split("\n"))]
        )

    def _find_word_entries(self, form: str) -> Entries:
        return tuple([entry for entry in self._find_entries(form) if not entry.words and any(entry[:4])])


def has_listed_upos(entries: Entries) -> bool:
    """Return whether `entries` limit the UPOS of their word."""
    return bool(entries) and all(map(_get_upos, entries))


def _filter_by_given_cells(entries: Entries, given_cells: tuple[str, ...]) -> Entries:
    return tuple(
        entry
        for entry in entries
        if all(
            given == BLANK or cell in ("", given)
            for cell, given in zip(entry.cells, given_cells, strict=True)
        )
    )
