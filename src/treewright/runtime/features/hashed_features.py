"""Normalize word forms, and hash their prefixes, suffixes and shapes."""

import sys
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from struct import Struct
from zlib import crc32

import numpy as np
import regex

from treewright.arrays import Array
from treewright.normalization import (
    STRESS_MARK_PATTERN,
    normalize_nfc,
    normalize_punctuation,
    replace_backtick_apostrophes,
)

HASHED_FEATURE_COUNT = 8
WORD_CACHE_SIZE = 10_900  # Above 2**15 / 3 entries, the hash table of a full LRU cache doubles in size.

# Control and format characters, except joiners and modifiers of letters and emoji; Cyrillic stress marks.
_IGNORED_CHARACTERS = regex.compile(
    r"[[\p{Cc}\p{Cf}]--[\u200d\p{GCB=Extend}]]|" + STRESS_MARK_PATTERN, regex.V1
)
_MAX_SHAPE_INPUT_CHARACTER_COUNT = 40
_MAX_SHAPE_LENGTH = 8
_MAX_DIGIT_RUN_LENGTH, _MAX_OTHER_RUN_LENGTH = 5, 3
# The segmenter hashes each new word of a block, and the parser then finds it in the cache.
_HASH_CACHE_SIZE = WORD_CACHE_SIZE // 2
_HASH_STRUCT = Struct(f"{HASHED_FEATURE_COUNT}I")


class _CategoryTable(dict[int, str]):
    """A table for `str.translate` that maps each character to its Unicode category."""

    def __missing__(self, code_point: int) -> str:
        return self.setdefault(code_point, sys.intern(unicodedata.category(chr(code_point))))


_CATEGORY_TABLE = _CategoryTable()


def normalize_form(form: str) -> str:
    """Return `form` in NFC, with ASCII apostrophes and hyphens, and without `_IGNORED_CHARACTERS`."""
    if form.isascii() and form.isprintable():
        return replace_backtick_apostrophes(form) if "`" in form else form
    if form.isalpha() and "ʼ" not in form:
        return normalize_nfc(form)
    return normalize_punctuation(_IGNORED_CHARACTERS.sub("", normalize_nfc(form))) or form


def copy_casing(form: str, lowercase_text: str) -> str:
    """Return `lowercase_text` with an uppercase letter at each index where `form` has one."""
    pairs = zip(form, lowercase_text, strict=False)
    prefix = "".join(
        [character.upper() if form_character.isupper() else character for form_character, character in pairs]
    )
    return prefix + lowercase_text[len(form) :]


def count_common_prefix(first: str, second: str) -> int:
    """Return the length of the longest common prefix of two strings."""
    pairs = enumerate(zip(first, second, strict=False))
    return next((index for index, (left, right) in pairs if left != right), min(len(first), len(second)))


@lru_cache(maxsize=_HASH_CACHE_SIZE)
def hash_word_features(form: str) -> bytes:
    """Hash a normalized form, its affixes and its word shape, packed for `stack_hashed_features`."""
    lower = form.lower()
    return _HASH_STRUCT.pack(
        crc32(lower.encode()),
        # CRC is linear, so the same form with another seed would have the same collisions.
        crc32(lower[::-1].encode()),
        crc32(lower[:3].encode(), 2),
        crc32(lower[-1:].encode(), 3),
        crc32(lower[-2:].encode(), 4),
        crc32(lower[-3:].encode(), 5),
        crc32(lower[-4:].encode(), 6),
        _hash_word_shape(form[:_MAX_SHAPE_INPUT_CHARACTER_COUNT].translate(_CATEGORY_TABLE)),
    )


def stack_hashed_features(packed_features: Iterable[bytes]) -> Array:
    """Convert the results of `hash_word_features` to an array [words, HASHED_FEATURE_COUNT]."""
    hashes = np.frombuffer(b"".join(packed_features), np.uint32)
    return hashes.reshape(-1, HASHED_FEATURE_COUNT).astype(np.int64)


@lru_cache(maxsize=2000)
def _hash_word_shape(categories: str) -> int:
    """Hash two-letter categories with runs truncated: "Paris" and "Minsk" match, but "UN" does not."""
    word_shape: list[str] = []
    for start in range(0, len(categories), 2):
        category = categories[start : start + 2]
        max_run_length = _MAX_DIGIT_RUN_LENGTH if category == "Nd" else _MAX_OTHER_RUN_LENGTH
        if word_shape[-max_run_length:].count(category) < max_run_length:
            word_shape.append(category)
    return crc32("".join(word_shape[:_MAX_SHAPE_LENGTH]).encode(), 7)
