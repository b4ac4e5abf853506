"""Sentences stored as integer arrays, which take a fraction of the memory of `Sentence` objects."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple, Self, overload

import numpy as np
from msgspec import msgpack

from treewright.arrays import Array
from treewright.document.columns import Column
from treewright.document.sentence import EmptyNode, MultiwordToken, Sentence, get_column

_METADATA_DECODER = msgpack.Decoder(tuple[list[str], list[MultiwordToken], list[EmptyNode], str | None])


class _Storage(NamedTuple):
    """The arrays of all sentences of one file. Both offset arrays are [sentences + 1]."""

    cell_ids: dict[Column, Array]
    """For each column, the index of each word's cell in `cell_values`."""
    cell_values: dict[Column, Array]
    word_offsets: Array
    metadata: bytearray
    """The comments, multiword tokens, empty nodes and origin of each sentence, as MessagePack."""
    metadata_offsets: Array


class PackedSentences(Sequence[Sentence]):
    """An immutable sequence that builds a new `Sentence` on each access. Slices share the arrays."""

    __slots__ = ("_indices", "_storage")

    def __init__(self, storage: _Storage, indices: Array) -> None:
        self._storage = storage
        self._indices = indices

    @classmethod
    def from_sentences(cls, sentences: Iterable[Sentence]) -> Self:
        """Consume `sentences` one at a time, keeping their CoNLL-U content and their origin."""
        id_by_value: dict[Column, dict[Any, int]] = {
            column: defaultdict(count().__next__) for column in Column
        }
        cell_ids = {column: array("I") for column in Column}
        word_offsets, metadata, metadata_offsets = array("q", [0]), bytearray(), array("q", [0])
        for sentence in sentences:
            for column, ids in cell_ids.items():
                ids.extend(map(id_by_value[column].__getitem__, get_column(sentence, column)))
            word_offsets.append(word_offsets[-1] + len(sentence))
            metadata += msgpack.encode(
                (
                    sentence.comments,
                    sentence.multiword_tokens,
                    sentence.empty_nodes,
                    sentence.source_info.origin,
                )
            )
            metadata_offsets.append(len(metadata))
        storage = _Storage(
            {
                column: np.array(cell_ids.pop(column), np.min_scalar_type(len(values)))
                for column, values in id_by_value.items()
            },
            {column: np.array(list(values), object) for column, values in id_by_value.items()},
            np.array(word_offsets),
            metadata,
            np.array(metadata_offsets),
        )
        return cls(storage, np.arange(len(word_offsets) - 1))

    def __len__(self) -> int:
        return len(self._indices)

    def __iter__(self) -> Iterator[Sentence]:
        return map(self._build_sentence, self._indices)

    @overload
    def __getitem__(self, key: int) -> Sentence: ...
    @overload
    def __getitem__(self, key: slice | Array) -> "PackedSentences": ...
    def __getitem__(self, key: int | slice | Array) -> "Sentence | PackedSentences":
        if isinstance(key, slice | np.ndarray):
            return PackedSentences(self._storage, self._indices[key])
        return self._build_sentence(self._indices[key])

    @property
    def word_counts(self) -> Array:
        """The number of words in each sentence."""
        word_offsets = self._storage.word_offsets
        return word_offsets[self._indices + 1] - word_offsets[self._indices]

    def count_values(self, column: Column) -> dict[Any, int]:
        """Return the number of words that have each value of `column`."""
        rows, counts, _ = self.find_distinct_rows(column)
        return {value: word_count for (value,), word_count in zip(rows, counts, strict=True)}

    def find_distinct_rows(self, *columns: Column) -> tuple[list[tuple[Any, ...]], list[int], Array]:
        """Return the distinct combinations of cells in `columns`, their counts, and each word's row index."""
        word_indices = self._get_word_indices()
        value_arrays = [self._storage.cell_values[column] for column in columns]
        shape = [max(len(values), 1) for values in value_arrays]
        keys = np.ravel_multi_index(
            [self._storage.cell_ids[column][word_indices] for column in columns], shape
        )
        distinct_keys, counts = np.unique(keys, return_counts=True)
        id_arrays = np.unravel_index(distinct_keys, shape)
        cells = [values[ids].tolist() for values, ids in zip(value_arrays, id_arrays, strict=True)]
        return list(zip(*cells, strict=True)), counts.tolist(), distinct_keys.searchsorted(keys)

    def encode_column(self, column: Column, encode_value: Callable[[Any], int]) -> Array:
        """Return int32 [words], calling `encode_value` once for each distinct value of `column`."""
        codes = np.fromiter(map(encode_value, self._storage.cell_values[column]), np.int32)
        return codes[self._storage.cell_ids[column][self._get_word_indices()]]

    def _get_word_indices(self) -> Array:
        word_counts = self.word_counts
        shifts = self._storage.word_offsets[self._indices] - (word_counts.cumsum() - word_counts)
        word_indices = shifts.repeat(word_counts)
        word_indices += np.arange(len(word_indices))
        return word_indices

    def _build_sentence(self, index: int) -> Sentence:
        storage = self._storage
        words = slice(*storage.word_offsets[index : index + 2].tolist())
        sentence = Sentence(
            **{
                column.value: storage.cell_values[column].take(ids[words]).tolist()
                for column, ids in storage.cell_ids.items()
            }
        )
        start, end = storage.metadata_offsets[index : index + 2].tolist()
        sentence.comments, sentence.multiword_tokens, sentence.empty_nodes, sentence.source_info.origin = (
            _METADATA_DECODER.decode(storage.metadata[start:end])
        )
        return sentence
