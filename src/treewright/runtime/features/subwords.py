"""Encode words as subwords, and split long sentences into overlapping windows."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from tokenizers import Encoding, Tokenizer

from treewright.arrays import StageInputs
from treewright.runtime.features.hashed_features import (
    WORD_CACHE_SIZE,
    hash_word_features,
    normalize_form,
    stack_hashed_features,
)

# Encoders accept more, but treebanks have too few longer sentences to train the later position embeddings.
MAX_WINDOW_SUBWORD_COUNT = 256
MAX_UNKNOWN_SUBWORD_RATE = 0.02

# A word above either limit is truncated in the middle.
_MAX_WORD_SUBWORD_COUNT = 10
_MAX_FORM_CHARACTER_COUNT = 100
_SPECIAL_TOKEN_COUNT = 2  # The start and end tokens of each window.


class EncodedWord(Struct, eq=False, gc=False):
    """The network inputs of one word form. Instances are hashed by identity, so they are cheap keys."""

    subword_ids: tuple[int, ...]
    hashed_features: bytes
    unknown_letter_count: int
    """Out-of-vocabulary letters. Emoji and other symbols are not counted."""
    vector: bytes = b""
    """The float32 output of a context-free `pieces` stage, which `Encoder` caches here."""


class Window(NamedTuple):
    """The words `start` to `end` (exclusive) of a sentence, which are encoded together."""

    words: list[EncodedWord]
    subword_count: int
    """Including the start and end tokens."""
    start: int
    end: int
    output_range: range
    """The indices of the words whose predictions come from this window. The others are only context."""


class SubwordEncoder:
    """Converts word forms to the inputs of the `pieces` stage, with an LRU cache per form."""

    def __init__(
        self, tokenizer: Tokenizer, max_positions: int, *, cache_size: int | None = WORD_CACHE_SIZE
    ) -> None:
        self._encode_text, get_token_id = _compile_tokenizer(tokenizer)
        self._start_id, self._end_id = self._encode_text("").ids
        self._unknown_ids = {get_token_id(token) for token in ("<unk>", "[UNK]")}
        self.root_word = EncodedWord((self._start_id,), hash_word_features(""), 0)
        self._capacity = min(MAX_WINDOW_SUBWORD_COUNT, max_positions) - _SPECIAL_TOKEN_COUNT
        self.encode_word = lru_cache(maxsize=cache_size)(self._encode_word)

    def split_into_windows(self, forms: list[str]) -> list[Window]:
        """Return one window, or for a long sentence several that give each word context on both sides."""
        words = list(map(self.encode_word, forms))
        word_lengths = [len(word.subword_ids) for word in words]
        if (subword_count := sum(word_lengths)) <= self._capacity:
            return [Window(words, subword_count + _SPECIAL_TOKEN_COUNT, 0, len(words), range(len(words)))]
        offsets = list(accumulate(word_lengths, initial=0))
        # The late positions of a full window are rare in training, so shorter windows are more accurate.
        capacity = self._capacity // 2
        margin = capacity // 4
        windows: list[Window] = []
        output_start = 0
        while output_start < len(words):
            start = bisect_left(offsets, min(offsets[output_start] - margin, offsets[-1] - capacity))
            end = max(bisect_right(offsets, offsets[start] + capacity) - 1, output_start + 1)
            if end == len(words):
                output_end = end
            else:
                output_end = max(bisect_left(offsets, offsets[end] - margin), output_start + 1)
            subword_count = offsets[end] - offsets[start] + _SPECIAL_TOKEN_COUNT
            windows.append(
                Window(words[start:end], subword_count, start, end, range(output_start, output_end))
            )
            output_start = output_end
        return windows

    def build_word_inputs(self, words: list[EncodedWord]) -> StageInputs:
        """Put any number of `words` in one row, for a small network, which encodes them without context."""
        subword_count = _SPECIAL_TOKEN_COUNT + sum([len(word.subword_ids) for word in words])
        return self.build_inputs([Window(words, subword_count, 0, len(words), range(len(words)))])

    def build_inputs(self, windows: Sequence[Window]) -> StageInputs:
        """Return the inputs of the `pieces` stage.

        `pieces` [windows, max subwords] has the padded subword ids. The other arrays have one row for the
        root and each word of every window: `spelling` has its hashed features, and `first` and `last` have
        the flat indices of its first and last subword in `pieces`.
        """
        words = [word for window in windows for word in (self.root_word, *window.words)]
        word_lengths = np.array([len(word.subword_ids) for word in words])
        subword_counts = np.array([window.subword_count for window in windows])
        max_subword_count = int(subword_counts.max())
        subword_ids = np.full((len(windows), max_subword_count), self._end_id, np.int64)
        is_word = np.arange(max_subword_count) < subword_counts[:, None] - 1
        subword_ids[is_word] = list(chain.from_iterable([word.subword_ids for word in words]))
        last_indices = np.flatnonzero(is_word)[word_lengths.cumsum() - 1]
        return {
            "pieces": subword_ids,
            "spelling": stack_hashed_features([word.hashed_features for word in words]),
            "first": last_indices - word_lengths + 1,
            "last": last_indices,
        }

    def _encode_word(self, form: str) -> EncodedWord:
        form = normalize_form(form)
        if len(form) > _MAX_FORM_CHARACTER_COUNT:
            form = form[: _MAX_FORM_CHARACTER_COUNT // 2] + form[-_MAX_FORM_CHARACTER_COUNT // 2 :]
        # Tokenizers split uppercase words into many subwords. The word shape feature preserves the casing.
        if form[1:] and form.isupper():
            subword_ids = min(map(self._tokenize_form, (form.lower(), form.capitalize(), form)), key=len)
        else:
            subword_ids = self._tokenize_form(form)
        unknown_letter_count = 0
        if not self._unknown_ids.isdisjoint(subword_ids):
            unknown_letter_count = sum(map(self._is_unknown_letter, filter(str.isalpha, form)))
        if len(subword_ids) > _MAX_WORD_SUBWORD_COUNT:
            subword_ids = (
                subword_ids[: _MAX_WORD_SUBWORD_COUNT // 2] + subword_ids[-_MAX_WORD_SUBWORD_COUNT // 2 :]
            )
        return EncodedWord(
            tuple(subword_ids) or (self._end_id,), hash_word_features(form), unknown_letter_count
        )

    def _tokenize_form(self, form: str) -> list[int]:
        return self._encode_text(f" {form}", add_special_tokens=False).ids

    def _is_unknown_letter(self, letter: str) -> bool:
        return not self._unknown_ids.isdisjoint(self._encode_text(letter, add_special_tokens=False).ids)


@lru_cache(maxsize=4)  # Compiling is slow, and each pipeline of a model has its own `SubwordEncoder`.
def _compile_tokenizer(tokenizer: Tokenizer) -> tuple[Callable[..., Encoding], Callable[[str], int | None]]:
    """Return `encode` and `token_to_id`. Input such as "<s>" is encoded as text, not as a special token."""
    if hasattr(tokenizer, "compile"):  # tokenizers 1.0 and later
        compiled = tokenizer.compile()
        return partial(compiled.encode, encode_special_tokens=True), compiled.token_to_id
    tokenizer.encode_special_tokens = True
    return tokenizer.encode, tokenizer.token_to_id


def compute_unknown_subword_rate(words: Sequence[EncodedWord]) -> float:
    """Return the fraction of subwords that represent out-of-vocabulary letters."""
    unknown_count = sum(
        [min(word.unknown_letter_count, len(word.subword_ids)) for word in words if word.unknown_letter_count]
    )
    if not unknown_count:
        return 0.0
    return unknown_count / sum([len(word.subword_ids) for word in words])
