"""The columns of a sentence, and the record of which of their cells were predicted."""

from collections.abc import Iterable, KeysView, Mapping
from copy import copy
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple


class Column(StrEnum):
    """A CoNLL-U column. The value is the name of the `Sentence` attribute that holds its cells."""

    FORM = "forms"
    LEMMA = "lemmas"
    UPOS = "upos"
    XPOS = "xpos"
    FEATS = "feats"
    HEAD = "heads"
    DEPREL = "deprels"
    DEPS = "deps"
    MISC = "misc"


class ColumnLayout(NamedTuple):
    """The column order and non-word cells of a CoNLL-U Plus sentence. See also `Sentence.extra_columns`."""

    names: tuple[str, ...]
    """The value of `# global.columns`."""
    non_word_cells: Mapping[str, Mapping[str, str]]
    """The extra cells of each empty node by its ID, and of each multiword token by its first word's ID."""


@dataclass(slots=True)
class PredictedCells:
    """The values that the parser wrote into a sentence, by column and word index.

    A re-parse overwrites the cells that still hold their predicted value, and treats all others as given.
    """

    _values_by_column: dict[Column, dict[int, Any] | tuple[Any, ...]] = field(default_factory=dict)
    """A tuple has one value per word. It is cheaper to build and to pickle, and is converted on access."""
    has_chunk_tags: bool = False
    """Whether the `Chunk=` attributes in MISC were predicted."""

    def __bool__(self) -> bool:
        return bool(self._values_by_column) or self.has_chunk_tags

    def __reduce__(self) -> tuple[Any, ...]:
        # Worker processes pickle every sentence, and the default protocol for slots is slow.
        return PredictedCells, (self._values_by_column, self.has_chunk_tags)

    def has_column(self, column: Column) -> bool:
        """Return whether `column` was predicted or cleared, even if all of its cells were given."""
        return column in self._values_by_column

    def has_cell(self, column: Column, index: int) -> bool:
        """Return whether the cell of `column` at word `index` was predicted."""
        values = self._values_by_column.get(column, {})
        return 0 <= index < len(values) if isinstance(values, tuple) else index in values

    def get_indices(self, column: Column) -> KeysView[int]:
        """Return the word indices of the predicted cells in `column`."""
        return self._get_dictionary(column).keys()

    def get_values(self, column: Column) -> Mapping[int, Any]:
        """Return the predicted values in `column` by word index."""
        return self._get_dictionary(column)

    def record_predictions(self, column: Column, values_by_index: dict[int, Any]) -> None:
        """Replace the predictions for `column`. The dictionary is not copied."""
        self._values_by_column[column] = values_by_index

    def record_column(self, column: Column, values: Iterable[Any]) -> None:
        """Replace the predictions for `column` with one value for each word."""
        self._values_by_column[column] = tuple(values)

    def record_prediction(self, column: Column, index: int, value: Any) -> None:
        """Add or replace the prediction for one cell."""
        self._values_by_column.setdefault(column, {})
        self._get_dictionary(column)[index] = value

    def discard_prediction(self, column: Column, index: int) -> None:
        """Mark one cell as given."""
        self._get_dictionary(column).pop(index, None)

    def copy(self) -> "PredictedCells":
        """Return a copy that shares no mutable state with this object."""
        values_by_column = {column: copy(values) for column, values in self._values_by_column.items()}
        return PredictedCells(values_by_column, self.has_chunk_tags)

    def _get_dictionary(self, column: Column) -> dict[int, Any]:
        values = self._values_by_column.get(column, {})
        if isinstance(values, tuple):
            values = self._values_by_column[column] = dict(enumerate(values))
        return values
