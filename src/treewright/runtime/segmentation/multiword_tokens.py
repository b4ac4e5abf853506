"""Expand a multiword token into its words."""

import re
import unicodedata
from collections.abc import Mapping
from itertools import accumulate, pairwise

from treewright.document.extraction.phrases import find_word_offsets
from treewright.document.sentence import Span
from treewright.model_format.manifest import MultiwordTables
from treewright.normalization import normalize_nfc, normalize_punctuation
from treewright.runtime.features.hashed_features import copy_casing

_MAX_AFFIX_LENGTH = 16

# Portuguese mesoclisis puts clitics between the stem and the ending of a future or conditional verb.
ACCUSATIVE_CLITICS = ("lo", "la", "los", "las")
OTHER_CLITICS = (
    *("me", "te", "se", "lhe", "lhes", "nos", "vos", "no", "vo"),
    *(dative + accusative for dative in ("m", "t", "lh") for accusative in ("o", "a", "os", "as")),
)
FUTURE_ENDINGS = ("ei", "ás", "á", "emos", "eis", "ão", "ia", "ias", "íamos", "íeis", "iam")
_MESOCLISIS_PATTERN = re.compile(
    rf"(.+?[ráêiíô])((?:-(?:{'|'.join(ACCUSATIVE_CLITICS + OTHER_CLITICS)})){{1,2}})"
    rf"-({'|'.join(FUTURE_ENDINGS)})"
)
# Before an accusative clitic, the stem loses its "r", and its last vowel is accented.
_STEM_ENDINGS = {"r": "r", "á": "ar", "ê": "er", "i": "ir", "í": "ir", "ô": "or"}


def make_multiword_key(form: str) -> str:
    """Return the key of `form` in `MultiwordTables`: lowercase, normalized, and of the same length."""
    return normalize_punctuation("".join(character.lower()[0] for character in form))


def split_multiword_token(
    form: str, tables: MultiwordTables, *, expand_mesoclisis: bool = False
) -> list[str]:
    """Return the words of a predicted multiword token, or `[form]` if no table entry matches."""
    key = make_multiword_key(form)
    words = _split_mesoclisis(key) if expand_mesoclisis else None
    words = words or tables.tokens.get(key) or _split_by_affix(key, tables)
    if not words:
        return [form]
    if "".join(words) == key:
        return [form[start:end] for start, end in pairwise(accumulate(map(len, words), initial=0))]
    if len(form) > 1 and form.isupper():
        return [normalize_nfc(word.upper()) for word in words]
    return [normalize_nfc(copy_casing(form, words[0])), *words[1:]]


def compute_word_spans(original_form: str, start: int, words: list[str]) -> list[Span]:
    """Return the span of each word of a token that begins at offset `start`.

    If the words are not substrings of the token, as in a contraction, each gets the span of the whole token.
    """
    nfc_form = normalize_nfc(original_form)
    nfc_spans = find_word_offsets(nfc_form, words)
    if nfc_spans is None:
        return [(start, start + len(original_form))] * len(words)
    offsets = range(len(original_form) + 1)
    original_offsets: Mapping[int, int] | range = offsets  # indexed by the offset in `nfc_form`
    if nfc_form != original_form:
        original_offsets = {len(normalize_nfc(original_form[:offset])): offset for offset in offsets}
    return [
        (start + original_offsets[nfc_start], start + original_offsets[nfc_end])
        for nfc_start, nfc_end in nfc_spans
    ]


def _split_mesoclisis(key: str) -> list[str] | None:
    """Split a form such as "enviá-lo-ei" into the verb "enviarei" and its clitics."""
    if not (match := _MESOCLISIS_PATTERN.fullmatch(key)):
        return None
    stem, clitics, ending = match.groups()
    return [stem[:-1] + _STEM_ENDINGS[stem[-1]] + ending, *clitics[1:].split("-")]


def _split_by_affix(key: str, tables: MultiwordTables) -> list[str] | None:
    """Split `key` at its longest listed suffix or prefix."""
    for length in range(min(len(key) - 1, _MAX_AFFIX_LENGTH), 0, -1):
        if words := tables.suffixes.get(key[-length:]):
            return [key[:-length] + words[0], *words[1:]]
        if (words := tables.prefixes.get(key[:length])) and not unicodedata.combining(key[length]):
            return [*words[:-1], words[-1] + key[length:]]
    return None
