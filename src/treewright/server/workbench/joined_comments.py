"""Merge the comments of joined sentences, and restore their ids when the sentence is split again.

A join writes the ids of the second sentence as `# joined_with…` comments, followed by `# joined_at`, which is
the offset of that sentence in the text.
"""

from collections.abc import Container
from itertools import count
from typing import NamedTuple

from treewright.document.attributes import get_comment_key
from treewright.document.review_status import set_comment
from treewright.document.sentence import Sentence
from treewright.server.workbench.status_edits import REOPENED_KEY

_ID_KEY = "joined_with"
_OFFSET_KEY = "joined_at"
_PARAGRAPH_ID_KEY = "joined_with_newpar_id"


class _Join(NamedTuple):
    """The ids of a joined sentence by comment key. `offset` is None in files that did not record it."""

    ids: dict[str, str]
    offset: int | None


def merge_comments(result: Sentence, first: Sentence, second: Sentence, offset: int) -> None:
    """Add the comments of `second`, whose text starts at `offset`. Translations are concatenated."""
    other_lines, later_joins = _extract_joins(second)
    ids = {}
    for line in other_lines:
        key = get_comment_key(line)
        first_value, second_value = first.comment(key), line.partition("=")[2].strip()
        if key == "status":
            continue
        is_different = first_value and first_value != second_value
        if key == "sent_id":
            ids[_ID_KEY] = second_value
        elif key == "newpar id" or (key.endswith("_id") and is_different):
            # Ids cannot contain spaces, so they are not concatenated.
            ids[f"{_ID_KEY}_{key.replace(' ', '_')}"] = second_value
        elif is_different and second_value:
            set_comment(result, key, f"{result.comment(key)} {second_value}")
        elif line not in result.comments and not key.startswith("newpar"):
            result.comments.append(line)
    result.comments += _format_joins([_Join(ids, 0), *later_joins], offset)


def split_comments(
    sentence: Sentence, offset: int, used_ids: Container[str], *, starts_paragraph: bool
) -> tuple[list[str], list[str]]:
    """Return the comments of the two parts of `sentence`. The text of the second starts at `offset`.

    The second part gets the ids of the joined sentence that starts nearest to `offset`, or else a new id.
    """
    first_lines, joins = _extract_joins(sentence)
    joins = joins or [_Join({}, None)]
    index = min(range(len(joins)), key=lambda index: abs((joins[index].offset or offset) - offset))
    ids = joins[index].ids
    second_lines = []
    if starts_paragraph:
        paragraph_id = ids.pop(_PARAGRAPH_ID_KEY, None)
        second_lines.append(f"# newpar id = {paragraph_id}" if paragraph_id else "# newpar")
    ids.pop(_PARAGRAPH_ID_KEY, None)
    restored_id = ids.pop(_ID_KEY, None)
    if restored_id and restored_id != sentence.id and restored_id not in used_ids:
        second_lines.append(f"# sent_id = {restored_id}")
    elif sentence.id:
        new_ids = (f"{sentence.id}-{suffix}" for suffix in count(2))
        second_lines.append(f"# sent_id = {next(new_id for new_id in new_ids if new_id not in used_ids)}")
    second_lines += (f"# {key.removeprefix(_ID_KEY + '_')} = {value}" for key, value in ids.items())
    second_lines += (line for line in first_lines if get_comment_key(line) == REOPENED_KEY)
    return (
        first_lines + _format_joins(joins[:index], 0),
        second_lines + _format_joins(joins[index + 1 :], -offset),
    )


def _extract_joins(sentence: Sentence) -> tuple[list[str], list[_Join]]:
    """Return the comments that are not about joins, and the joins in text order."""
    other_lines, joins = [], []
    ids: dict[str, str] = {}
    for line in sentence.comments:
        key, value = get_comment_key(line), line.partition("=")[2].strip()
        if key == _OFFSET_KEY or key in ids:
            joins.append(_Join(ids, int(value[:9]) if key == _OFFSET_KEY and value.isdecimal() else None))
            ids = {}
        if key.startswith(_ID_KEY):
            ids[key] = value
        elif key != _OFFSET_KEY:
            other_lines.append(line)
    return other_lines, [*joins, _Join(ids, None)] if ids else joins


def _format_joins(joins: list[_Join], shift: int) -> list[str]:
    lines = []
    for ids, offset in joins:
        lines += [f"# {key} = {value}" for key, value in ids.items()]
        if ids and offset is not None:
            lines.append(f"# {_OFFSET_KEY} = {offset + shift}")
    return lines
