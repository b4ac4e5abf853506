"""Write the results of manual review: the MISC attribute `Pinned=` and the comment `# status`."""

from collections.abc import Iterable

from treewright.document.attributes import get_comment_key, replace_attribute
from treewright.document.columns import Column
from treewright.document.provenance import PINNABLE_COLUMN_BY_NAME, find_unknown_cells, get_pinned_columns
from treewright.document.sentence import BLANK, Sentence, get_column

ARC_COLUMNS = (Column.HEAD, Column.DEPREL)
TAG_COLUMNS = (Column.LEMMA, Column.UPOS, Column.XPOS, Column.FEATS)
STATUS_DRAFT = "draft"
STATUS_DONE = "done"

_PINNABLE_COLUMNS = ARC_COLUMNS + TAG_COLUMNS


def pin_cells(sentence: Sentence, index: int, columns: Iterable[Column]) -> None:
    """Add `columns` to the `Pinned=` attribute of the word at `index`."""
    _write_pins(sentence, index, get_pinned_columns(sentence, index).union(columns))


def unpin_cells(sentence: Sentence, index: int, columns: Iterable[Column] = tuple(Column)) -> None:
    """Remove `columns` from the `Pinned=` attribute of the word at `index`."""
    _write_pins(sentence, index, get_pinned_columns(sentence, index).difference(columns))


def pin_empty_nodes(sentence: Sentence, *, is_pinned: bool = True) -> None:
    """Write or remove `Pinned=Deps` on all empty nodes. It protects them and the arcs that they head."""
    for node in sentence.empty_nodes:
        node.misc = replace_attribute(node.misc, "Pinned", "Deps" if is_pinned else None)


def pin_given_cells(sentence: Sentence) -> None:
    """Pin every cell that has a value, and every "_" that means that the word has no such value."""
    unknown_indices = {column: set(find_unknown_cells(sentence, column)) for column in _PINNABLE_COLUMNS}
    for index in range(len(sentence)):
        given_columns = [column for column, indices in unknown_indices.items() if index not in indices]
        pin_cells(sentence, index, given_columns)


def is_annotated(sentence: Sentence) -> bool:
    """Return whether any word has a lemma, a tag, a head or a label."""
    return any(
        cell not in (BLANK, None) for column in _PINNABLE_COLUMNS for cell in get_column(sentence, column)
    )


def set_comment(sentence: Sentence, key: str, value: str) -> None:
    """Write `# key = value`, replacing the first comment with that key or else appending it."""
    keys = list(map(get_comment_key, sentence.comments))
    index = keys.index(key) if key in keys else len(keys)
    sentence.comments[index : index + 1] = [f"# {key} = {value}"]


def set_status(sentence: Sentence, status: str) -> None:
    """Write `# status`. A value from another convention, such as "reviewed", moves to `# former_status`."""
    former_status = sentence.comment("status")
    if former_status and former_status.lower() not in (STATUS_DRAFT, STATUS_DONE):
        set_comment(sentence, "former_status", former_status)
    set_comment(sentence, "status", status)


def _write_pins(sentence: Sentence, index: int, columns: set[Column]) -> None:
    if columns != get_pinned_columns(sentence, index):
        names = ",".join(
            name.title() for name, column in PINNABLE_COLUMN_BY_NAME.items() if column in columns
        )
        sentence.misc[index] = replace_attribute(sentence.misc[index], "Pinned", names or None)
