"""Split text into pre-tokens, the units that no token boundary divides."""

import re
from functools import lru_cache, partial
from struct import Struct
from typing import NamedTuple

import numpy as np
import regex

from treewright.arrays import Array, StageInputs
from treewright.normalization import replace_backtick_apostrophes
from treewright.runtime.features.hashed_features import (
    HASHED_FEATURE_COUNT,
    WORD_CACHE_SIZE,
    hash_word_features,
    normalize_form,
)
from treewright.runtime.features.line_breaks import NO_LINE_BREAK

# Control and format characters are attached to the adjacent pre-token. They are invisible, but UD requires
# every non-whitespace character to be in some FORM.
_INVISIBLE = r"[\p{Cc}\p{Cf}]"
_COMBINING_MARK = r"[\p{GCB=Extend}\p{GCB=SpacingMark}\u200d]"
_UNSPACED_SCRIPTS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[\p{{L}}--[{_UNSPACED_SCRIPTS}ʼ]]"
# The first alternative is a special case of the second that needs no backtracking.
_LETTERS = (
    rf"{_LETTER}{{1,201}}+(?!{_COMBINING_MARK}|{_INVISIBLE})"
    rf"|{_LETTER}(?:{_LETTER}|{_COMBINING_MARK}|{_INVISIBLE}{{1,20}}(?={_LETTER})){{0,200}}"
)
_DIGITS = rf"(?:\p{{Nd}}(?!{_COMBINING_MARK})){{1,200}}"

_URL_CHARACTER = r"[[\w\p{P}$+=|~^]--[\"«»“”„‘’()\[\]{}…—]]"
_URL_PATH = rf"(?:{_URL_CHARACTER}|\({_URL_CHARACTER}{{0,200}}\)){{0,2000}}(?<![.,;:!?'*])"
_DOMAIN_LABEL = r"\w[\w\-]{0,62}"
# Domains that are also common words ("it", "in") are omitted: they would join sentences that lack a space.
_TOP_LEVEL_DOMAIN = "com|org|net|edu|gov|mil|info|biz|io|br|pt|ru|ua|by|bg|uk|eu|fr|ca|au|ch|pl|рф|укр|бел|бг"
_FILE_EXTENSION = "pdf|docx?|xlsx?|pptx?|html?|txt|csv|zip|jpe?g|png|gif|mp[34]|exe"
# URLs, email addresses, domain and file names, hashtags, mentions and markup tags.
_URL_LIKE = (
    r"(?=\w[\w+%'’\-]{0,63}+[.:@][\w/])(?:"
    rf"(?i:(?:https?|ftps?|file)://|www\.(?=\w)){_URL_PATH}"
    rf"|(?i:mailto:)?\w[\w.+%'’\-]{{0,63}}@{_DOMAIN_LABEL}(?:\.{_DOMAIN_LABEL}){{1,8}}"
    rf"|(?:{_DOMAIN_LABEL}\.){{1,8}}(?:{_TOP_LEVEL_DOMAIN}|{_FILE_EXTENSION})(?![\w@])(?::\d{{2,5}})?(?:/{_URL_PATH})?"
    r")|(?<![\w&])(?:#\p{L}\w{0,200}|@\p{L}\w{0,63}(?:[.\-]\w{1,63}){0,8})"
    r"|</?[A-Za-z]\w{0,20}(?:=[^\s<>]{0,2000})?/?>"
)
_PATH_SEGMENT = r"[\w.$%@+~\-]{0,100}[\w%+]"
# A file path that is a whole whitespace-delimited fragment, apart from enclosing punctuation.
_PATH_FRAGMENT_PATTERN = re.compile(
    r"([(\[\"'`«“„‘]{0,5})("
    rf"(?:(?:~|\.\.?|[A-Za-z]:|\$[A-Z_]{{1,50}}|%\w{{1,50}}%)[/\\]|\\\\|/(?=[A-Za-z.][\w.\-]{{2}}))"
    rf"(?:{_PATH_SEGMENT}[/\\]|\.\.[/\\]){{0,50}}(?:{_PATH_SEGMENT})?"
    rf"|(?=[A-Za-z.])(?:{_PATH_SEGMENT}[/\\]){{1,50}}{_PATH_SEGMENT}\.[a-z][a-z\d]{{1,4}}"
    r")([.,;:!?…)\]\"'`»”“’]{0,5})"
)
_PRETOKEN_BODY = rf"(?:{_URL_LIKE}|{_LETTERS}|{_DIGITS}|\X)"
_PRETOKEN_PATTERN = regex.compile(rf"({_INVISIBLE}{{0,20}}{_PRETOKEN_BODY}{_INVISIBLE}{{0,20}})", regex.V1)
# Most new fragments match this, and their letters are one pre-token that is already normalized.
_PLAIN_WORD_PATTERN = re.compile(r"([A-Za-zÀ-ÖØ-öø-ÿЀ-ҁҊ-ӿ]{1,200})([,.:;?!]?)")
_URL_LIKE_PATTERN = regex.compile(_URL_LIKE, regex.V1)
_EMOJI_PATTERN = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]|.\ufe0f?\u20e3")

_ORDINARY_TYPE, _EMOJI_TYPE, _URL_LIKE_TYPE = range(3)
_URL_LIKE_FORM = "a.org"

# The `context` input is the sum of a context ID and a line break class times this stride. A segmenter that
# was trained with line breaks therefore also works in a release that does not classify them.
LINE_BREAK_STRIDE = 1 << 16

_MAX_CACHED_FRAGMENT_LENGTH = 30
_PRETOKEN_CACHE_SIZE = 1024  # for the punctuation and digits of new fragments
_LENGTH_AND_TYPE_STRUCT = Struct("2I")
_ROW_WIDTH = HASHED_FEATURE_COUNT + 2  # uint32 values per pre-token: its hashes, length and type


class Pretokens(NamedTuple):
    """The pre-tokens of `text`. Each array has one row per pre-token."""

    text: str
    starts: Array
    ends: Array
    hashed_features: Array
    types: Array

    @property
    def texts(self) -> list[str]:
        """The text of each pre-token."""
        return [
            self.text[start:end] for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        ]

    @property
    def form_hashes(self) -> Array:
        """The `hash_form` of each normalized, lowercase pre-token, unless it `has_placeholder_features`."""
        return self.hashed_features[:, 0]

    @property
    def has_placeholder_features(self) -> Array:
        """Whether each pre-token is an emoji or URL-like, and so has the features of its whole type."""
        return self.types != _ORDINARY_TYPE

    @property
    def has_space_after(self) -> Array:
        """Whether whitespace or the end of the text follows each pre-token."""
        return self.ends != np.append(self.starts[1:], -1)


def pretokenize(text: str, *, keep_paths: bool = False) -> Pretokens:
    """Split `text` into runs of letters, runs of digits, URL-like strings, and single grapheme clusters.

    A URL-like string (see `_URL_LIKE`) is always exactly one token. With `keep_paths`, so is a file path.
    """
    pack_cached = _CACHED_FRAGMENT_PACKERS[keep_paths]
    packed_fragments = [
        pack_cached(fragment)
        if len(fragment) <= _MAX_CACHED_FRAGMENT_LENGTH
        else _pack_fragment(keep_paths, fragment)
        for fragment in text.split()
    ]
    table = np.frombuffer(b"".join(packed_fragments), np.uint32).reshape(-1, _ROW_WIDTH).astype(np.int64)
    lengths, types = table[:, HASHED_FEATURE_COUNT:].T
    # The pre-tokens cover exactly the characters that are not whitespace.
    covered_offsets = np.flatnonzero(~np.strings.isspace(convert_to_characters(text)))
    ends = covered_offsets[lengths.cumsum() - 1] + 1
    return Pretokens(text, ends - lengths, ends, table[:, :HASHED_FEATURE_COUNT], types)


def convert_to_characters(text: str) -> Array:
    """Return the characters of `text` as an array."""
    return np.frombuffer(text.encode("utf-32-le"), "<U1")


def pretokenize_batch(texts: list[str], *, keep_paths: bool = False) -> tuple[Pretokens, Array, Array]:
    """Pretokenize `texts` joined by spaces.

    Return the pre-tokens, the start offsets of the texts [texts + 1], and the text index [pre-tokens].
    """
    pretokens = pretokenize(" ".join(texts), keep_paths=keep_paths)
    text_starts = np.cumsum([0] + [len(text) + 1 for text in texts])
    return pretokens, text_starts, text_starts.searchsorted(pretokens.ends) - 1


def build_segmenter_inputs(
    pretokens: Pretokens,
    paragraph_indices: Array,
    language_ids: Array | int,
    padding_row_count: int,
    line_break_classes: Array | int = NO_LINE_BREAK,
) -> tuple[StageInputs, Array]:
    """Return the inputs of the `segmenter` stage, and the row of each pre-token in them.

    `paragraph_indices` is [pre-tokens]. Paragraphs are separated by `padding_row_count` rows, so that no
    convolution spans two of them. `language_ids` start at 1, and 0 means unknown.
    """
    rows = np.arange(len(paragraph_indices)) + padding_row_count * paragraph_indices
    row_count = rows[-1] + 1
    inputs: StageInputs = {
        "spelling": np.zeros((row_count, HASHED_FEATURE_COUNT), np.int64),
        "context": np.zeros(row_count, np.int64),
        "is_atom": np.zeros((row_count, 1), np.float32),
    }
    inputs["spelling"][rows] = pretokens.hashed_features
    context_ids = 2 * language_ids + pretokens.has_space_after  # two embeddings per language
    inputs["context"][rows] = context_ids + LINE_BREAK_STRIDE * line_break_classes
    inputs["is_atom"][rows] = 1
    return inputs, rows


def find_forced_boundaries(pretokens: Pretokens, *, spaces_in_tokens: bool) -> Array:
    """Return whether a token must end after each pre-token, regardless of the network scores."""
    types = pretokens.types
    is_boundary = (types == _URL_LIKE_TYPE) | (types != np.append(types[1:], -1))
    return is_boundary if spaces_in_tokens else is_boundary | pretokens.has_space_after


def _pack_fragment(keep_paths: bool, fragment: str) -> bytes:
    """Pack the hashed features, length and type of each pre-token of a string without whitespace."""
    if match := _PLAIN_WORD_PATTERN.fullmatch(fragment):
        word, punctuation = match.groups()
        packed_word = hash_word_features(word) + _LENGTH_AND_TYPE_STRUCT.pack(len(word), _ORDINARY_TYPE)
        return packed_word + _pack_pretoken(punctuation) if punctuation else packed_word
    has_separator = keep_paths and ("/" in fragment or "\\" in fragment)
    if has_separator and (match := _PATH_FRAGMENT_PATTERN.fullmatch(fragment)):
        prefix, path, suffix = match.groups()
        packed_path = hash_word_features(_URL_LIKE_FORM) + _LENGTH_AND_TYPE_STRUCT.pack(
            len(path), _URL_LIKE_TYPE
        )
        return _pack_fragment(False, prefix) + packed_path + _pack_fragment(False, suffix)
    return b"".join(map(_pack_pretoken, _PRETOKEN_PATTERN.findall(replace_backtick_apostrophes(fragment))))


@lru_cache(maxsize=_PRETOKEN_CACHE_SIZE)
def _pack_pretoken(pretoken: str) -> bytes:
    form, pretoken_type = normalize_form(pretoken), _ORDINARY_TYPE
    # All emoji share one set of features, and so do all URL-like strings.
    if _EMOJI_PATTERN.match(form):
        form, pretoken_type = "🙂", _EMOJI_TYPE
    elif not form.isalnum() and _URL_LIKE_PATTERN.match(form):
        form, pretoken_type = _URL_LIKE_FORM, _URL_LIKE_TYPE
    return hash_word_features(form) + _LENGTH_AND_TYPE_STRUCT.pack(len(pretoken), pretoken_type)


# Indexed by `keep_paths`. A cache whose key is a single string is faster and smaller.
_CACHED_FRAGMENT_PACKERS = [
    lru_cache(maxsize=WORD_CACHE_SIZE)(partial(_pack_fragment, keep_paths)) for keep_paths in (False, True)
]
