"""Select and apply the capitalization of lemmas."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from treewright.arrays import Array
from treewright.normalization import normalize_nfc
from treewright.runtime.features.hashed_features import copy_casing, normalize_form

# Each takes a form and its lowercase lemma, and returns the cased lemma. The network predicts the index.
CASING_FUNCTIONS: tuple[Callable[[str, str], str], ...] = (
    lambda form, lemma: lemma,
    copy_casing,
    lambda form, lemma: lemma.capitalize(),
    lambda form, lemma: lemma.upper(),
)
LOWERCASE_INDEX, COPY_INDEX = range(2)

# The network scores the casing independently of the final UPOS, so these logits make the two agree.
_NAME_BIAS = -1.0  # for the lowercase lemma of a capitalized proper noun
_COMMON_WORD_BIAS = 2.0  # for the lowercase lemma of a lowercase word that is not a proper noun
_ACRONYM_BIAS_BY_UPOS = {"NOUN": 3.0, "PROPN": 1.5}  # for copying the capitals of a short uppercase noun
_MIXED_CASE_BIAS = 6.0  # for copying the capitals of a noun such as "PayPal" or "CEOs"
_MAX_BIAS = max(-_NAME_BIAS, _COMMON_WORD_BIAS, *_ACRONYM_BIAS_BY_UPOS.values(), _MIXED_CASE_BIAS)
_MAX_ACRONYM_LENGTH = 5
_CASING_CACHE_SIZE = 2048


def select_casings(
    scores: Array, forms: Sequence[str], upos_indices: Sequence[int], upos_labels: Sequence[str]
) -> Array:
    """Return each word's index in `CASING_FUNCTIONS`. `scores` is [words, casings]."""
    casing_indices = scores.argmax(axis=1)
    # The other words are lowercase with any bias.
    indices = np.flatnonzero(scores[:, LOWERCASE_INDEX] - _MAX_BIAS < scores[:, COPY_INDEX:].max(axis=1))
    for index, word_scores in zip(indices.tolist(), scores[indices].tolist(), strict=True):
        form, upos = forms[index], upos_labels[upos_indices[index]]
        if form.islower():
            word_scores[LOWERCASE_INDEX] += _COMMON_WORD_BIAS * (upos != "PROPN")
        elif upos in _ACRONYM_BIAS_BY_UPOS and form.isalpha() and not (form.istitle() or form.isupper()):
            word_scores[COPY_INDEX] += _MIXED_CASE_BIAS
        elif upos in _ACRONYM_BIAS_BY_UPOS and is_acronym(form):
            word_scores[COPY_INDEX] += _ACRONYM_BIAS_BY_UPOS[upos]
        elif upos == "PROPN":
            word_scores[LOWERCASE_INDEX] += _NAME_BIAS
        casing_indices[index] = word_scores.index(max(word_scores))
    return casing_indices


def is_acronym(form: str) -> bool:
    """Return whether `form` is a short run of uppercase letters, or ends in one, as "macOS" does."""
    is_long_uppercase_word = len(form) > _MAX_ACRONYM_LENGTH and form.isupper()
    return len(form) > 1 and form[-1].isupper() and form.isalpha() and not is_long_uppercase_word


@lru_cache(maxsize=_CASING_CACHE_SIZE)
def apply_casing(casing_index: int, form: str, lemma: str, is_name: bool) -> str:
    """Return the lowercase `lemma` with the casing `casing_index`."""
    form = normalize_form(form)
    cased_lemma = CASING_FUNCTIONS[casing_index](form, lemma)
    # The capitals of an uppercase form do not apply to an expansion or an irregular lemma.
    if form.isupper() and lemma.isalpha() and cased_lemma[1:] != lemma[1:] and lemma.upper() not in form:
        cased_lemma = lemma.capitalize() if is_name else lemma
    return normalize_nfc(cased_lemma)  # A case conversion can decompose a letter.
