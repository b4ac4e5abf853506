"""An index of the nodes in a block of CoNLL-U bytes. It is built with NumPy, and creates no `Sentence`."""

from collections import defaultdict
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from treewright.document.attributes import parse_attributes
from treewright.document.sentence import BLANK, Sentence
from treewright.formats.conllu_plus import CONLLU_HEADER
from treewright.normalization import normalize_nfc

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_NODE = -1

_COLUMN_INDEX_BY_NAME = {name.lower(): index for index, name in enumerate(CONLLU_HEADER)}
_VALUE_COLUMNS = ("form", "lemma", "upos", "xpos", "deprel")
_TAB, _NEWLINE = b"\t\n"
_PADDING = b"\n\n"
_ANCHOR_CELL = b"\n"
_MAX_ID_DIGITS = 9
_KEY_BYTES = 8


class NonCanonicalInputError(Exception):
    """The block is invalid, or requires normalization by `parse_conllu`."""


class EncodedValues(NamedTuple):
    """A dictionary-encoded array: element `i` is `dictionary[codes[i]]`. None is a missing value."""

    codes: Indices
    dictionary: list[Any]

    def decode(self) -> NDArray[np.object_]:
        """Return the elements as an array of objects."""
        return np.fromiter(self.dictionary, object, len(self.dictionary))[self.codes]


def encode_values(elements: list[Any]) -> EncodedValues:
    """Return the dictionary encoding of `elements`."""
    code_by_element: dict[Any, int] = defaultdict(count().__next__)
    codes = np.fromiter(map(code_by_element.__getitem__, elements), np.intp, len(elements))
    return EncodedValues(codes, list(code_by_element))


class NodeTable:
    """The nodes of consecutive sentences, numbered in linear order. Lines must end in a line feed.

    The nodes of a sentence are its anchor (the head of the root, with id 0), its words and its empty nodes.
    The constructor rejects every structure that the CoNLL-U reader rejects.

    Attributes:
        anchors: The anchor node of each sentence.
        sentence_indices: The sentence of each node.
        word_ids: The id of each node. An empty node has the id of the preceding word.
        heads: The head node of each node, or `NO_NODE`.
    """

    def __init__(self, conllu: bytes) -> None:
        self._data = b"".join([_PADDING, conllu, _PADDING * _KEY_BYTES])
        self._bytes = np.frombuffer(self._data, np.uint8)
        self._unaligned_integers = np.ndarray(len(self._data) - _KEY_BYTES, "<i8", self._data, strides=(1,))
        # One comparison finds tabs and line feeds, but also the control characters that precede them.
        delimiters = np.flatnonzero(self._bytes <= _NEWLINE)
        delimiter_bytes = self._bytes[delimiters]
        if delimiter_bytes.min() < _TAB:
            delimiters = delimiters[delimiter_bytes >= _TAB]
            delimiter_bytes = self._bytes[delimiters]
        self._delimiters = delimiters
        newlines = np.flatnonzero(delimiter_bytes == _NEWLINE)
        self._line_starts = delimiters[newlines[:-1]] + 1
        first_bytes = self._bytes[self._line_starts]
        is_blank, is_comment = first_bytes == _NEWLINE, first_bytes == ord("#")
        is_row = ~(is_blank | is_comment)
        _require_canonical(np.diff(newlines)[is_row] == len(CONLLU_HEADER))
        _require_canonical(~(is_row[:-1] & is_comment[1:]))

        # The blank line before a sentence represents its anchor.
        self._anchor_lines = np.flatnonzero(is_blank[:-1] & ~is_blank[1:])
        self._end_lines = np.flatnonzero(~is_blank[:-1] & is_blank[1:]) + 1
        is_row[self._anchor_lines] = True
        lines = np.flatnonzero(is_row)
        is_node = self._index_rows(self._line_starts[lines], is_blank[lines])
        self._node_lines = lines[is_node]
        self._first_delimiters = newlines[self._node_lines]
        self.heads = self._read_heads()
        self._full_columns: dict[str, EncodedValues] = {}

    def __len__(self) -> int:
        return len(self.word_ids)

    def has_nonstandard_cells(self) -> bool:
        """Return whether the reader may convert some cells: a label such as `ROOT`, or CoNLL-X columns."""
        root_candidates = np.flatnonzero(
            (self.heads == NO_NODE) | (self.heads == self.anchors[self.sentence_indices])
        )
        labels = self.get_cells(root_candidates, "deprel").dictionary
        first_deps = self.get_cells(self.anchors + 1, "deps").dictionary
        return any(b"root" in label.lower() and b"root" not in label for label in labels) or any(
            cell.strip().isdigit() for cell in first_deps
        )

    def get_cells(self, nodes: Indices, column: str) -> EncodedValues:
        """Return the undecoded cells of `nodes` in `column`, which is a lowercase CoNLL-U column name."""
        if column not in self._full_columns:
            if 2 * len(nodes) < len(self):
                return self._read_cells(nodes, column)
            self._full_columns[column] = self._read_cells(np.arange(len(self)), column)
        codes, dictionary = self._full_columns[column]
        return EncodedValues(codes[nodes], dictionary)

    def get_attribute(self, nodes: Indices, name: str) -> EncodedValues:
        """Return a column of `nodes`, or else the attribute `name` of FEATS or MISC, in NFC."""
        if name in _VALUE_COLUMNS:
            codes, cells = self.get_cells(nodes, name)
            blank_value = BLANK if name == "form" else None
            return EncodedValues(codes, [decode_cell(cell, blank_value) for cell in cells])
        codes, cells = self.get_cells(nodes, "feats")
        values = [_decode_attributes(cell).get(name) for cell in cells]
        is_missing = np.array([value is None for value in values], bool)[codes]
        misc_codes, misc_cells = self.get_cells(nodes[is_missing], "misc")
        codes[is_missing] = misc_codes + len(values)
        return EncodedValues(codes, values + [_decode_attributes(cell).get(name) for cell in misc_cells])

    def get_comment(self, sentence_indices: Indices, key: str) -> EncodedValues:
        """Return the value of the comment `# key = value` of each sentence, in NFC."""
        unique_indices, codes = np.unique(sentence_indices, return_inverse=True)
        starts = self._line_starts[self._anchor_lines[unique_indices] + 1]
        ends = self._line_starts[self._node_lines[self.anchors[unique_indices] + 1]]
        sentence, values = Sentence.from_forms([]), []
        for text in self._slice_data(starts, ends):
            sentence.comments = normalize_nfc(text.decode()).split("\n")[:-1]
            values.append(sentence.comment(key))
        return EncodedValues(codes, values)

    def get_sentence_text(self, sentence_index: int) -> tuple[int, str]:
        """Return the 0-based index of the first line of a sentence in the block, and its CoNLL-U."""
        anchor_line = int(self._anchor_lines[sentence_index])
        start, end = self._line_starts[anchor_line + 1], self._line_starts[self._end_lines[sentence_index]]
        return anchor_line, self._data[start:end].decode()

    def _index_rows(self, starts: Indices, is_anchor: Mask) -> Mask:
        """Validate the ID cells at `starts`, and return which rows are nodes and not multiword tokens."""
        ids, id_ends = self._parse_integers(starts)
        separators = self._bytes[id_ends]
        is_word, is_range, is_empty = (separators == separator for separator in b"\t-.")
        _require_canonical(is_anchor | ((is_word | is_range | is_empty) & (id_ends > starts)))
        sentence_indices = np.cumsum(is_anchor) - 1
        cumulative_word_counts = np.cumsum(is_word)
        word_offsets = cumulative_word_counts[is_anchor]
        self._word_counts = np.diff(word_offsets, append=is_word.sum())
        _require_canonical(self._word_counts > 0)
        _require_canonical(ids == cumulative_word_counts - word_offsets[sentence_indices] + is_range)

        has_suffix = is_range | is_empty
        suffixes, suffix_ends = self._parse_integers(id_ends[has_suffix] + 1)
        _require_canonical((self._bytes[suffix_ends] == _TAB) & (suffix_ends > id_ends[has_suffix] + 1))
        first_ids, last_ids = ids[is_range], suffixes[is_range[has_suffix]]
        range_sentences = sentence_indices[is_range]
        _require_canonical((first_ids <= last_ids) & (last_ids <= self._word_counts[range_sentences]))
        _require_canonical((last_ids[:-1] < first_ids[1:]) | (np.diff(range_sentences) > 0))

        is_node = ~is_range
        self.is_word: Mask = is_word[is_node]
        self.is_anchor: Mask = is_anchor[is_node]
        self.is_empty: Mask = is_empty[is_node]
        self.anchors: Indices = np.flatnonzero(self.is_anchor)
        self.sentence_indices: Indices = sentence_indices[is_node]
        self.word_ids: Indices = ids[is_node]
        return is_node

    def _read_heads(self) -> Indices:
        words = np.flatnonzero(self.is_word)
        starts, ends = self._get_cell_offsets(words, "head")
        head_ids, number_ends = self._parse_integers(starts)
        is_blank = (self._bytes[starts] == ord(BLANK)) & (ends == starts + 1)
        _require_canonical(is_blank | ((number_ends == ends) & (ends > starts)))
        _require_canonical(head_ids <= self._word_counts[self.sentence_indices[words]])
        heads = np.full(len(self), NO_NODE)
        heads[words] = np.where(is_blank, NO_NODE, self.find_words(self.sentence_indices[words], head_ids))
        return heads

    def find_words(self, sentence_indices: Indices, word_ids: Indices) -> Indices:
        """Return the node of each word id in its sentence, or `NO_NODE` if the id is out of range."""
        basic_nodes = np.flatnonzero(~self.is_empty)
        is_valid = word_ids <= self._word_counts[sentence_indices]
        anchor_ranks = np.flatnonzero(self.is_anchor[basic_nodes])
        return np.where(is_valid, basic_nodes[anchor_ranks[sentence_indices] + word_ids * is_valid], NO_NODE)

    def _parse_integers(self, starts: Indices) -> tuple[Indices, Indices]:
        """Return the value and end offset of the digits at each of `starts`. A leading 0 ends its number."""
        numbers, ends = np.zeros(len(starts), np.intp), starts.copy()
        for digit_index in range(_MAX_ID_DIGITS):
            digits = self._bytes[ends] - np.uint8(ord("0"))
            is_digit = (digits <= 9) & (numbers > 0) if digit_index else digits <= 9
            if not is_digit.any():
                break
            numbers = np.where(is_digit, 10 * numbers + digits, numbers)
            ends += is_digit
        return numbers, ends

    def _get_cell_offsets(self, nodes: Indices, column: str) -> tuple[Indices, Indices]:
        indices = self._first_delimiters[nodes] + _COLUMN_INDEX_BY_NAME[column]
        return self._delimiters[indices] + 1, self._delimiters[indices + 1]

    def _read_cells(self, nodes: Indices, column: str) -> EncodedValues:
        starts, ends = self._get_cell_offsets(nodes, column)
        is_anchor = self.is_anchor[nodes]
        starts[is_anchor], ends[is_anchor] = 0, len(_ANCHOR_CELL)  # The padding supplies this cell.
        # A short cell, such as a tag, fits into an integer together with its length, which NumPy can sort.
        lengths = ends - starts
        is_short = lengths < _KEY_BYTES
        short_starts, short_lengths = starts[is_short], lengths[is_short]
        keys = (self._unaligned_integers[short_starts] << 8 * (_KEY_BYTES - short_lengths)) | short_lengths
        unique_keys, short_codes = np.unique(keys, return_inverse=True)
        short_cells = [
            key.to_bytes(_KEY_BYTES, "little", signed=True)[_KEY_BYTES - key % _KEY_BYTES :]
            for key in unique_keys.tolist()
        ]
        long_codes, long_cells = encode_values(self._slice_data(starts[~is_short], ends[~is_short]))
        codes = np.empty(len(nodes), np.intp)
        codes[is_short], codes[~is_short] = short_codes, long_codes + len(short_cells)
        return EncodedValues(codes, short_cells + long_cells)

    def _slice_data(self, starts: Indices, ends: Indices) -> list[bytes]:
        data = self._data
        return [data[start:end] for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def is_canonical(conllu: bytes) -> bool:
    """Return whether a `NodeTable` can index `conllu`."""
    try:
        NodeTable(conllu)
    except NonCanonicalInputError:
        return False
    return True


def count_lines(data: bytes) -> int:
    """Return the number of line feeds, several times faster than `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == _NEWLINE))


def decode_cell(cell: bytes, blank_value: str | None = None) -> str | None:
    """Return the text of `cell` in NFC, `blank_value` if it is blank, and None for an anchor."""
    if cell == _ANCHOR_CELL:
        return None
    text = cell.strip(b" ").decode()
    return blank_value if text in ("", BLANK) else normalize_nfc(text)


@lru_cache(maxsize=8192)
def _decode_attributes(cell: bytes) -> dict[str, str]:
    return parse_attributes(decode_cell(cell) or BLANK)


def _require_canonical(conditions: Mask) -> None:
    if not conditions.all():
        raise NonCanonicalInputError
