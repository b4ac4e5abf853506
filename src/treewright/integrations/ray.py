"""A callable for Ray Data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from treewright.errors import InputError
from treewright.extras import require_extra
from treewright.filesystem.text_files import PathLike
from treewright.formats.detection import InputFormat, InputFormatName
from treewright.formats.records import (
    DEFAULT_ID_FIELD,
    DEFAULT_TEXT_FIELD,
    OnError,
    OnErrorName,
    Record,
    format_missing_field_error,
    is_valid_record_id,
)
from treewright.pipeline import load
from treewright.render.json_output import OptionalFields, format_document_json

require_extra("ray", "Ray Data")

import pyarrow as pa

_MIN_INEXACT_FLOAT = 2**53


class Parse:
    """A `Dataset.map_batches` callable that adds a column with each row's `--output json` line.

    Ray creates one instance per worker, so each worker loads the model once. `options` are passed to `load`.
    """

    def __init__(
        self,
        model: PathLike = "base",
        *,
        input: InputFormatName = InputFormat.text,
        text_field: str = DEFAULT_TEXT_FIELD,
        id_field: str | None = None,
        output_field: str = "parse",
        on_error: OnErrorName = OnError.stop,
        phrases: bool = False,
        triples: bool = False,
        threads: int = 1,
        **options: Any,
    ) -> None:
        self._nlp = load(model, threads=threads, **options)
        self._input = input
        self._text_field = text_field
        self._id_field = id_field
        self._output_field = output_field
        self._on_error = on_error
        self._optional_fields = OptionalFields(phrases, triples)

    def __call__(self, batch: Any) -> Any:
        """Return `batch` with the output column added. Its type and its other columns are unchanged.

        `batch` is a dictionary of NumPy arrays, a pandas DataFrame or a pyarrow Table.
        """
        is_table = isinstance(batch, pa.Table)
        field_names = batch.column_names if is_table else list(batch)
        for option, field in (("text_field", self._text_field), ("id_field", self._id_field)):
            if field and field not in field_names:
                raise InputError(format_missing_field_error(field, option, field_names))
        if self._output_field in field_names:
            raise InputError(f"the field {self._output_field!r} already exists; set a different output_field")
        texts = _convert_column_to_list(batch[self._text_field])
        id_field = self._id_field or DEFAULT_ID_FIELD
        record_ids = (
            _read_record_ids(batch[id_field], id_field) if id_field in field_names else [None] * len(texts)
        )
        documents = self._nlp.pipe(map(Record, record_ids, texts), input=self._input, on_error=self._on_error)
        json_lines = [format_document_json(document, self._optional_fields) for document in documents]
        if is_table:
            return batch.append_column(self._output_field, pa.array(json_lines, pa.string()))
        output_column = {self._output_field: np.array(json_lines, dtype=object)}
        return {**batch, **output_column} if isinstance(batch, Mapping) else batch.assign(**output_column)


def _convert_column_to_list(column: Any) -> list[Any]:
    return column.to_pylist() if isinstance(column, pa.ChunkedArray) else column.tolist()


def _read_record_ids(column: Any, field_name: str) -> list[Any]:
    """Return the ids, with None for each invalid id. Raise if Ray has rounded the ids to floats."""
    record_ids = [value if is_valid_record_id(value) else None for value in _convert_column_to_list(column)]
    # NumPy has no nullable integers, so Ray converts an integer column that contains a null to floats.
    float_ids = [value for value in record_ids if isinstance(value, float)]
    if None not in record_ids or not all(value.is_integer() for value in float_ids):
        return record_ids
    if any(abs(value) >= _MIN_INEXACT_FLOAT for value in float_ids):
        raise InputError(
            f"the field {field_name!r} has nulls, so Ray has rounded its 64-bit ids to floats; "
            'pass batch_format="pyarrow" to map_batches'
        )
    return [int(value) if isinstance(value, float) else value for value in record_ids]
