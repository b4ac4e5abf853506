"""Merge pre-tokens into tokens with their forms, spacing and spans."""

from functools import lru_cache
from typing import NamedTuple
from unicodedata import is_normalized

import numpy as np

from treewright.arrays import Array
from treewright.document.attributes import encode_spacing, escape_misc_value, replace_attribute
from treewright.document.sentence import Span
from treewright.normalization import normalize_nfc
from treewright.runtime.features.pretokenizer import Pretokens, convert_to_characters


class Tokens(NamedTuple):
    """The tokens of all segments in a batch, as parallel lists."""

    forms: list[str]
    misc: list[str]
    spans: list[Span]
    original_forms: list[str]
    """Before Unicode normalization."""
    multiword_indices: list[int]
    """The sorted indices of the tokens that were predicted to be multiword tokens."""


def build_tokens(
    pretokens: Pretokens,
    token_ends: Array,
    is_multiword: Array,
    segment_end_offsets: Array,
    span_shifts: Array,
) -> Tokens:
    """Merge pre-tokens into tokens.

    The arrays are [tokens]: the index of the token's last pre-token, whether it is a multiword token, the
    offset at which its segment ends, and the value that converts an offset in the batch text to one in the
    source. `is_multiword` is cleared in place for a token that contains whitespace.
    """
    text = pretokens.text
    starts, ends = pretokens.starts[np.append(0, token_ends[:-1] + 1)], pretokens.ends[token_ends]
    whitespace_ends = np.minimum(np.append(starts[1:], len(text)), segment_end_offsets)
    original_forms = _slice_text(text, starts, ends)
    forms = original_forms[:] if is_normalized("NFC", text) else list(map(normalize_nfc, original_forms))
    misc = _encode_spacing_cells(text, ends, whitespace_ends)
    has_inner_space = pretokens.has_space_after
    has_inner_space[token_ends] = False
    for index in set(token_ends.searchsorted(np.flatnonzero(has_inner_space)).tolist()):
        is_multiword[index] = False
        if (form := " ".join(forms[index].split())) != forms[index]:
            misc[index] = replace_attribute(misc[index], "SpacesInToken", escape_misc_value(forms[index]))
        forms[index] = form
    spans = list(zip((starts + span_shifts).tolist(), (ends + span_shifts).tolist(), strict=True))
    return Tokens(forms, misc, spans, original_forms, np.flatnonzero(is_multiword).tolist())


def _slice_text(text: str, starts: Array, ends: Array) -> list[str]:
    return [text[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def _encode_spacing_cells(text: str, starts: Array, ends: Array) -> list[str]:
    """Return the MISC cell of each token, whose following whitespace is `text[start:end]`."""
    cells = [_encode_spacing_after(" ")] * len(starts)
    is_one_space = (ends - starts == 1) & (convert_to_characters(text).take(starts, mode="clip") == " ")
    indices = np.flatnonzero(~is_one_space)
    for index, start, end in zip(
        indices.tolist(), starts[indices].tolist(), ends[indices].tolist(), strict=True
    ):
        cells[index] = _encode_spacing_after(text[start:end])
    return cells


@lru_cache(maxsize=64)
def _encode_spacing_after(whitespace: str) -> str:
    return encode_spacing("", normalize_nfc(whitespace))
