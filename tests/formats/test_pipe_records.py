"""The items that `Pipeline.pipe` converts to records."""

import numpy as np
import pandas as pd
import pytest

from treewright import InputError, Record


@pytest.mark.parametrize("dtype", [object, "str", "string"])
def test_pipe_accepts_pandas_series_with_nulls_but_not_data_frame(nlp, dtype):
    series = pd.Series(["Dogs bark.", None, np.nan, "Cats purr."], index=[9, 3, 5, 1], dtype=dtype)
    assert [len(document) for document in nlp.pipe(series)] == [1, 0, 0, 1]
    with pytest.raises(InputError, match="one column"):
        next(nlp.pipe(series.to_frame("text")))


def test_pipe_preserves_contexts_ids_and_errors(nlp):
    pairs = [("Dogs bark.", None), (7, {"n": 2}), (Record("r", "Cats purr."), (3, 4))]
    documents, contexts = zip(*nlp.pipe(pairs, on_error="record"), strict=True)
    assert contexts == (None, {"n": 2}, (3, 4))
    assert [document.id for document in documents] == [None, None, "r"]
    assert [[sentence.id for sentence in document] for document in documents] == [[None], [], ["r-1"]]
    assert [document.error for document in documents] == [None, "text 2 is of type int, not a string", None]
