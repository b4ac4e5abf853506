"""Validate and normalize a value that the user typed, and write it to one cell."""

import re

from treewright.document.columns import Column
from treewright.document.hints import ROOT_LABEL, is_root_label
from treewright.document.provenance import COLUMN_BY_NAME, NULLABLE_COLUMNS
from treewright.document.review_status import ARC_COLUMNS, pin_cells, unpin_cells
from treewright.document.sentence import BLANK, Sentence, get_column
from treewright.document.tagsets import is_ud_relation, normalize_feats, normalize_upos
from treewright.errors import InputError
from treewright.model_format.manifest import Labels
from treewright.normalization import normalize_whitespace


def set_cell(sentence: Sentence, index: int, column_name: str, raw_value: str, labels: Labels) -> None:
    """Write and pin the cell of the word at `index`. The model's `labels` are valid in addition to UD's."""
    column = COLUMN_BY_NAME[column_name]
    value = normalize_whitespace(raw_value)
    if not value and column == Column.LEMMA:
        raise InputError("LEMMA cannot be empty; type _ for no lemma, or release the word's tags")
    if value in ("", BLANK) and column not in NULLABLE_COLUMNS:
        raise InputError(f"{column_name.upper()} cannot be empty; release it so that the parser predicts it")
    if column == Column.HEAD:
        _set_head(sentence, index, value)
    elif column == Column.DEPREL:
        _set_deprel(sentence, index, value, labels.deprels)
    else:
        get_column(sentence, column)[index] = normalize_tag_cell(column_name, value, labels)
        pin_cells(sentence, index, [column])


def normalize_tag_cell(column_name: str, raw_value: str, labels: Labels) -> str:
    """Return the valid form of a typed FORM, LEMMA, UPOS, XPOS or FEATS, or raise `InputError`."""
    value = normalize_whitespace(raw_value) or BLANK
    if column_name == "upos" and value != BLANK:
        return normalize_upos(value, labels.upos)
    if column_name == "feats":
        return normalize_feats(value)
    if column_name == "xpos" and " " in value:
        raise InputError(f"XPOS is {value!r}, but it cannot contain a space")
    return value


def _set_head(sentence: Sentence, index: int, value: str) -> None:
    if not re.fullmatch(r"[0-9]{1,9}", value) or int(value) > len(sentence):
        raise InputError(
            f"HEAD is {value!r}, but it must be a word id from 1 to {len(sentence)}, or 0 for the root"
        )
    head = int(value)
    if sentence.heads[index] not in (None, head):
        unpin_cells(sentence, index, [Column.DEPREL])  # The label was confirmed for another head.
    sentence.heads[index] = head
    if (head == 0) != is_root_label(sentence.deprels[index]):
        sentence.deprels[index] = BLANK if head else ROOT_LABEL
        unpin_cells(sentence, index, [Column.DEPREL])
    pin_cells(sentence, index, [Column.HEAD] if head else ARC_COLUMNS)


def _set_deprel(sentence: Sentence, index: int, value: str, model_deprels: list[str]) -> None:
    """Set the label, and also pin the head, because labelling an arc confirms it."""
    if value not in model_deprels:
        value = value.lower()
        if not is_ud_relation(value):
            raise InputError(
                f"{value!r} is not a relation of UD, such as obj, or a subtype, such as nsubj:pass"
            )
    if is_root_label(value):
        sentence.heads[index] = 0
    elif sentence.heads[index] == 0:
        raise InputError(f"{sentence.forms[index]!r} is the root; set its head before changing its label")
    sentence.deprels[index] = value
    pin_cells(sentence, index, [Column.DEPREL] if sentence.heads[index] is None else ARC_COLUMNS)
