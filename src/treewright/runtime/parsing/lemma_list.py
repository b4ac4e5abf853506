"""The lemmas of a language with their inflected forms, stored as hashed stems and shared paradigms.

`scripts/build_lemma_lists.py` writes the bundled lists. Loading one decodes only arrays and paradigms, so
its cost does not depend on the number of forms.
"""

import gzip
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple
from zlib import crc32

import numpy as np
from msgspec import Struct, msgpack

from treewright.rules.language_data import find_bundled_file
from treewright.runtime.features.hashed_features import count_common_prefix

LEMMA_LIST_FILE_NAME = "lemmas.msgpack.gz"
LIST_TAGS_BY_UPOS = {
    "NOUN": ("NOUN", "PROPN", "ADJ"),
    "PROPN": ("PROPN", "NOUN"),
    "ADJ": ("ADJ",),
    "VERB": ("VERB",),
}
"""The tags in a list that apply to a word with a given UPOS, in order of preference."""

_MIN_STEM_LENGTH = 2
_MAX_SUFFIX_LENGTH = 12
# The high half of a stem's CRC-32 selects a bucket, and only the low half is stored.
_HALF_BITS = 16
_BUCKET_COUNT = 1 << _HALF_BITS
_UINT16 = np.dtype("<u2")

SpellingRules = Sequence[tuple[str, str]]
"""Regular expressions with replacements, which convert a form to the spelling of its treebank's lemmas."""


class Lexeme(NamedTuple):
    """A lemma with its UPOS and inflected forms, all normalized and lowercase."""

    lemma: str
    upos: str
    forms: Collection[str]


class _Paradigm(Struct, frozen=True, array_like=True, gc=False):
    """The suffixes that a stem accepts, and the edit that converts the stem to the lemma."""

    upos: str
    removed_length: int
    lemma_suffix: str
    suffixes: str
    """Each suffix is between two tabs."""


class _StoredList(Struct):
    """The schema of the file. The last two fields have one uint16 per stem, in the order of their hashes."""

    spelling_rules: list[tuple[str, str]]
    paradigms: list[_Paradigm]
    bucket_sizes: bytes
    low_hashes: bytes
    paradigm_indices: bytes


class LemmaList:
    """Finds the lemmas that have a given inflected form. `content` comes from `encode_lemma_list`."""

    def __init__(self, content: bytes) -> None:
        stored = msgpack.decode(gzip.decompress(content), type=_StoredList)
        self._spelling_rules = [(re.compile(pattern), text) for pattern, text in stored.spelling_rules]
        self._paradigms = stored.paradigms
        self._suffixes = frozenset("".join([paradigm.suffixes for paradigm in stored.paradigms]).split("\t"))
        self._bucket_starts = (
            np.append(0, np.frombuffer(stored.bucket_sizes, np.uint8)).cumsum(dtype=np.uint32).data
        )
        self._low_hashes = np.frombuffer(stored.low_hashes, _UINT16).astype(np.uint16).data
        self._paradigm_indices = np.frombuffer(stored.paradigm_indices, _UINT16).astype(np.uint16).data

    def normalize_spelling(self, form: str) -> str:
        """Apply the spelling rules of the language, such as Russian "ё" to "е"."""
        for pattern, replacement in self._spelling_rules:
            form = pattern.sub(replacement, form)
        return form

    def find_lemmas(self, form: str, upos: str) -> list[str]:
        """Return the lemmas of `form` under the first of the `LIST_TAGS_BY_UPOS` that has any."""
        if pairs := self.find_analyses(form):
            for tag in LIST_TAGS_BY_UPOS[upos]:
                if lemmas := [lemma for lemma, lemma_tag in pairs if lemma_tag == tag]:
                    return lemmas
        return []

    def find_analyses(self, form: str) -> list[tuple[str, str]]:
        """Return the (lemma, UPOS) pairs of a lowercase `form` that has a normalized spelling."""
        bucket_starts, low_hashes, pairs = self._bucket_starts, self._low_hashes, []
        for length in range(max(len(form) - _MAX_SUFFIX_LENGTH, _MIN_STEM_LENGTH), len(form) + 1):
            if (suffix := form[length:]) not in self._suffixes:
                continue
            stem_hash = crc32(form[:length].encode())
            bucket, low_hash = stem_hash >> _HALF_BITS, stem_hash % _BUCKET_COUNT
            end = bucket_starts[bucket + 1]
            index = bisect_left(low_hashes, low_hash, bucket_starts[bucket], end)
            while index < end and low_hashes[index] == low_hash:
                paradigm = self._paradigms[self._paradigm_indices[index]]
                if f"\t{suffix}\t" in paradigm.suffixes:
                    lemma = form[: length - paradigm.removed_length] + paradigm.lemma_suffix
                    pairs.append((lemma, paradigm.upos))
                index += 1
        return pairs


@cache
def load_lemma_list(lang: str) -> LemmaList | None:
    """Return the bundled list of `lang`, or None if there is none."""
    path = find_bundled_file(lang, LEMMA_LIST_FILE_NAME)
    return LemmaList(path.read_bytes()) if path else None


def encode_lemma_list(lexemes: Iterable[Lexeme], spelling_rules: SpellingRules = ()) -> bytes:
    """Return the content of a list file. It does not depend on the order of `lexemes`."""
    stems_by_paradigm: dict[_Paradigm, set[str]] = defaultdict(set)
    for lexeme in lexemes:
        for stem, paradigm in _split_lexeme(lexeme):
            stems_by_paradigm[paradigm].add(stem)
    paradigms = sorted(stems_by_paradigm, key=lambda paradigm: (paradigm.suffixes, repr(paradigm)))
    entries = sorted(
        (*divmod(crc32(stem.encode()), _BUCKET_COUNT), index)
        for index, paradigm in enumerate(paradigms)
        for stem in stems_by_paradigm[paradigm]
    )
    buckets, low_hashes, paradigm_indices = np.array(entries, _UINT16).T
    bucket_sizes = Counter(buckets.tolist())
    stored = _StoredList(
        list(spelling_rules),
        paradigms,
        bytes(bucket_sizes[bucket] for bucket in range(_BUCKET_COUNT)),
        low_hashes.tobytes(),
        paradigm_indices.tobytes(),
    )
    return gzip.compress(msgpack.encode(stored), mtime=0)


def _split_lexeme(lexeme: Lexeme) -> Iterator[tuple[str, _Paradigm]]:
    """Yield one stem with its paradigm, or several if the forms have no suitable common prefix."""
    groups: dict[str, list[str]] = defaultdict(list)
    prefix_length = max(max(map(len, lexeme.forms)) - _MAX_SUFFIX_LENGTH, _MIN_STEM_LENGTH)
    for form in sorted(lexeme.forms):
        if len(form) >= _MIN_STEM_LENGTH:
            groups[form[:prefix_length]].append(form)
    for forms in groups.values():
        stem = forms[0][: count_common_prefix(forms[0], forms[-1])]
        kept_length = count_common_prefix(stem, lexeme.lemma)
        suffixes = "\t".join(["", *[form[len(stem) :] for form in forms], ""])
        yield stem, _Paradigm(lexeme.upos, len(stem) - kept_length, lexeme.lemma[kept_length:], suffixes)
