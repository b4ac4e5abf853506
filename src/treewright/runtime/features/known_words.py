"""Count the words of a text that a model's lemma tables contain."""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache, partial
from itertools import accumulate, chain

import numpy as np
import regex

from treewright.arrays import Array
from treewright.model_format.manifest import LemmaTables, hash_form
from treewright.normalization import normalize_nfc

PRONOMINAL_TAGS = ("PRON", "DET")
# Treebanks give these tags to the words of foreign names and quotations.
NON_WORD_TAGS = ("PROPN", "X")

_FORM_CACHE_SIZE = 8192
_MIN_NAME_LENGTH = 4
# `str.isalpha` rejects the vowel signs of scripts such as Devanagari and Thai.
_WORD_WITH_VOWEL_SIGNS_PATTERN = regex.compile(r"(?![\p{Latin}\p{Cyrillic}])\p{L}[\p{L}\p{M}]*")
_KNOWN, _IGNORED, _UNKNOWN = 1, 0, -1


class KnownWordCounter:
    """Looks up forms in the lemma table of a language, which is indexed on first use."""

    def __init__(self, tables: LemmaTables) -> None:
        self._get_form_classifier = cache(partial(_build_form_classifier, tables))

    def count_words(self, form_lists: Sequence[list[str]], languages: Sequence[str]) -> Array:
        """Return the counts [sentences, 2] of the known words and of all words, except names and non-words.

        `form_lists` has the forms of each sentence, none of which is empty, and `languages` has its language.
        """
        classifiers = map(self._get_form_classifier, languages)
        classes = np.fromiter(chain.from_iterable(map(map, classifiers, form_lists)), np.intp)
        starts = list(accumulate(map(len, form_lists[:-1]), initial=0))
        return np.add.reduceat(np.column_stack([classes == _KNOWN, classes != _IGNORED]), starts)


def _build_form_classifier(tables: LemmaTables, lang: str) -> Callable[[str], int]:
    known_forms: set[str] = set()
    known_hashes: set[int] = set()
    for upos, lemma_by_form in tables.get_known_lemmas(lang).items():
        if upos not in NON_WORD_TAGS:
            known_forms.update(lemma_by_form, lemma_by_form.values())
            known_hashes.update(tables.get_identity_hashes(lang, upos))

    @lru_cache(maxsize=_FORM_CACHE_SIZE)
    def classify_form(form: str) -> int:
        key = (form if form.isalpha() else normalize_nfc(form)).lower()
        if not (key.isalpha() or _WORD_WITH_VOWEL_SIGNS_PATTERN.fullmatch(key)):
            return _IGNORED
        if key in known_forms or hash_form(key) in known_hashes:
            return _KNOWN
        return _IGNORED if len(key) >= _MIN_NAME_LENGTH and form.istitle() else _UNKNOWN

    return classify_form
