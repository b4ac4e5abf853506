"""Query whether a cell is given, pinned or predicted, and write and clear predictions."""

from collections.abc import Iterable, Sequence
from typing import Any

from treewright.document.attributes import get_comment_key, replace_attribute
from treewright.document.columns import Column
from treewright.document.extraction.chunk_tags import replace_chunk_tags
from treewright.document.pins import get_pinned_names
from treewright.document.sentence import BLANK, Sentence, get_column, has_complete_tree
from treewright.errors import InputError

# The columns that the parser predicts, by the name that `Pinned=` and recipes use for them.
COLUMN_BY_NAME = {
    "lemma": Column.LEMMA,
    "upos": Column.UPOS,
    "xpos": Column.XPOS,
    "feats": Column.FEATS,
    "head": Column.HEAD,
    "deprel": Column.DEPREL,
}
PINNABLE_COLUMN_BY_NAME = COLUMN_BY_NAME | {"deps": Column.DEPS}
# In these columns, "_" can also mean that the word has no such value.
OPTIONAL_COLUMNS = (Column.XPOS, Column.FEATS)
# In these columns, a pinned "_" is a given value. UD requires the lemma "_" for `goeswith`.
NULLABLE_COLUMNS = (Column.LEMMA, *OPTIONAL_COLUMNS)
_TAG_COLUMNS = (Column.LEMMA, Column.UPOS, Column.XPOS, Column.FEATS)
_BLANK_VALUE_BY_COLUMN = {column: None if column == Column.HEAD else BLANK for column in Column}


def get_blank_value(column: Column) -> str | None:
    """Return the value of an empty cell in `column`."""
    return _BLANK_VALUE_BY_COLUMN[column]


def has_done_status(sentence: Sentence) -> bool:
    """Return whether the sentence has `# status = done`."""
    return (sentence.comment("status") or "").lower() == "done"


def is_fully_annotated(sentence: Sentence) -> bool:
    """Return whether the parser must skip the sentence: it is done, or UPOS and tree are entirely given."""
    is_complete = BLANK not in sentence.upos and has_complete_tree(sentence)
    if is_complete and not any(map(sentence.predictions.get_indices, COLUMN_BY_NAME.values())):
        return True
    return has_done_status(sentence)


def get_pinned_columns(sentence: Sentence, index: int) -> set[Column]:
    """Return the columns that MISC lists for the word at `index`, as in `Pinned=Head,Deprel`."""
    misc = sentence.misc[index]
    if "Pinned=" not in misc:
        return set()
    names = get_pinned_names(misc)
    if unknown_names := names - PINNABLE_COLUMN_BY_NAME.keys():
        raise InputError(
            f"{sentence.location}: word {index + 1} pins {min(unknown_names)!r}; "
            "Pinned accepts Lemma, Upos, Xpos, Feats, Head, Deprel and Deps"
        )
    return {PINNABLE_COLUMN_BY_NAME[name] for name in names}


def find_unknown_cells(
    sentence: Sentence, column: Column, *, is_column_used: bool | None = None
) -> list[int]:
    """Return the word indices at which `column` is not given.

    In XPOS and FEATS, "_" is a given empty value if it is pinned, or if the word has a UPOS and the column is
    used. By default, the column counts as used if the sentence has an unpinned value in it: a pin implies
    nothing about other cells. After a sentence is parsed or cleared, only its predicted cells are unknown.
    In LEMMA, "_" is given only if it is pinned.
    """
    blank_value = get_blank_value(column)
    cells = get_column(sentence, column)
    blank_indices = [index for index, cell in enumerate(cells) if cell == blank_value]
    if column == Column.LEMMA:
        return [index for index in blank_indices if column not in get_pinned_columns(sentence, index)]
    if column not in OPTIONAL_COLUMNS:
        return blank_indices
    if sentence.predictions.has_column(column):
        predicted_indices = sentence.predictions.get_indices(column)
        return [index for index in blank_indices if index in predicted_indices]
    pinned_indices = {
        index
        for index, misc in enumerate(sentence.misc)
        if "Pinned=" in misc and column in get_pinned_columns(sentence, index)
    }
    if is_column_used is None:
        is_column_used = len(pinned_indices.union(blank_indices)) < len(cells)
    return [
        index
        for index in blank_indices
        if index not in pinned_indices and not (is_column_used and sentence.upos[index] != BLANK)
    ]


def write_predictions(
    sentence: Sentence, column: Column, indices: Sequence[int], values: Sequence[Any]
) -> None:
    """Write `values[index]` to `column` for each of `indices`, and record those cells as predicted."""
    cells = get_column(sentence, column)
    values_by_index = {index: values[index] for index in indices}
    sentence.predictions.record_predictions(column, values_by_index)
    for index, value in values_by_index.items():
        cells[index] = value


def write_predicted_columns(sentence: Sentence, values_by_column: dict[Column, list[Any]]) -> None:
    """Write predictions into the unknown cells of several columns. The lists may be stored without a copy."""
    if _is_unannotated(sentence, values_by_column):
        for column, values in values_by_column.items():
            setattr(sentence, column, values)
            sentence.predictions.record_column(column, values)
        return
    # The unknown cells of XPOS and FEATS depend on the given UPOS, so find them before writing any column.
    unknown_indices = {column: find_unknown_cells(sentence, column) for column in values_by_column}
    for column, values in values_by_column.items():
        write_predictions(sentence, column, unknown_indices[column], values)


def _is_unannotated(sentence: Sentence, columns: Iterable[Column]) -> bool:
    """Return whether no cell of `columns` is given, pinned or predicted."""
    word_count, has_column = len(sentence.forms), sentence.predictions.has_column
    for column in columns:
        if has_column(column) or getattr(sentence, column).count(_BLANK_VALUE_BY_COLUMN[column]) < word_count:
            return False
    return "Pinned=" not in "".join(sentence.misc)


def clear_predictions(sentence: Sentence, *, overwrite: bool, only_tags: bool = False) -> None:
    """Clear earlier predictions before a parse, or with `overwrite`, all cells that are not pinned.

    With `only_tags`, the tree and the annotation that is derived from it are kept.
    """
    predictions = sentence.predictions
    if has_done_status(sentence) or not (overwrite or predictions):
        return
    for column in _TAG_COLUMNS if only_tags else COLUMN_BY_NAME.values():
        predicted_values = predictions.get_values(column)
        cleared_indices = [
            index
            for index, cell in enumerate(get_column(sentence, column))
            if (overwrite or (index in predicted_values and predicted_values[index] == cell))
            and column not in get_pinned_columns(sentence, index)
        ]
        if overwrite or predictions.has_column(column):
            write_predictions(sentence, column, cleared_indices, [get_blank_value(column)] * len(sentence))
    if only_tags:
        return
    if predictions.has_chunk_tags:
        clear_chunks(sentence)
    predicted_deps = predictions.get_values(Column.DEPS)
    if overwrite:
        clear_derived_annotation(sentence)
    elif any(deps != BLANK for deps in predicted_deps.values()):
        sentence.clear_graph(
            [index for index, deps in predicted_deps.items() if sentence.deps[index] == deps]
        )


def clear_arcs(sentence: Sentence) -> None:
    """Remove all arcs, and the comments and MISC attributes that record their provenance."""
    sentence.heads = [None] * len(sentence)
    sentence.deprels = [BLANK] * len(sentence)
    sentence.empty_nodes = []
    sentence.comments = [line for line in sentence.comments if get_comment_key(line) != "status"]
    for name in ("Pinned", "Rule", "Term"):
        sentence.misc = [
            replace_attribute(misc, name, None) if name in misc else misc for misc in sentence.misc
        ]
    clear_derived_annotation(sentence)


def write_predicted_chunks(sentence: Sentence, tags: list[str]) -> None:
    """Write one IOB tag per word into MISC, and record the tags as predicted."""
    sentence.misc = replace_chunk_tags(sentence.misc, tags)
    sentence.predictions.has_chunk_tags = True


def clear_chunks(sentence: Sentence) -> None:
    """Remove the `Chunk=` attributes from MISC."""
    sentence.misc = replace_chunk_tags(sentence.misc, [None] * len(sentence))
    sentence.predictions.has_chunk_tags = False


def clear_derived_annotation(sentence: Sentence) -> None:
    """Remove the unpinned DEPS and the `Confidence=` attributes, which a change to the tree invalidates."""
    sentence.clear_graph()
    sentence.misc = [replace_attribute(misc, "Confidence", None) for misc in sentence.misc]


def update_confidence_attributes(sentence: Sentence, *, write_to_misc: bool) -> None:
    """Write `Confidence=` if `write_to_misc` is true, and otherwise remove it from predicted arcs."""
    if not write_to_misc and "Confidence=" not in "".join(sentence.misc):
        return
    for index, confidence in enumerate(sentence.confidences or ()):
        misc = sentence.misc[index]
        if write_to_misc:
            sentence.misc[index] = replace_attribute(misc, "Confidence", f"{confidence:.4f}")
        elif "Confidence=" in misc and index in sentence.predictions.get_indices(Column.HEAD):
            sentence.misc[index] = replace_attribute(misc, "Confidence", None)
