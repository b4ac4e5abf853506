"""Serialize sentences and errors for the workbench page. `page/types.d.ts` declares the same keys."""

from collections.abc import Iterable
from typing import Any

import msgspec

from treewright.document.columns import Column
from treewright.document.pins import find_pinned_deps, has_pinned_empty_nodes
from treewright.document.provenance import (
    COLUMN_BY_NAME,
    PINNABLE_COLUMN_BY_NAME,
    get_pinned_columns,
    is_fully_annotated,
)
from treewright.document.review_status import STATUS_DONE, STATUS_DRAFT, is_annotated
from treewright.document.sentence import BLANK, Sentence
from treewright.errors import HintError, InputError
from treewright.formats.conllu_plus import CONLLU_HEADER
from treewright.formats.conllu_writer import format_standalone_conllu
from treewright.render.svg import LOW_CONFIDENCE_THRESHOLD, format_svg
from treewright.selection.ranking import ErrorProfile
from treewright.server.workbench.metadata_edits import get_editable_comments, get_editable_misc
from treewright.server.workbench.status_edits import find_structure_error

_HINT_ERROR_SUGGESTION = "change or release the affected cells first"
_ENTRIES_PER_LINE = 1000


def serialize_entry(sentence: Sentence) -> dict[str, Any]:
    """Return the sentence's CoNLL-U, with the fields that the page needs to list it without parsing it.

    Browsers store these entries in IndexedDB, so the keys must not change.
    """
    _validate_pins(sentence)
    status = (sentence.comment("status") or "").lower()
    return {
        "conllu": format_standalone_conllu(sentence),
        "id": sentence.id,
        "text": sentence.text,
        "status": status if status in (STATUS_DONE, STATUS_DRAFT) else None,
        "isAnnotated": is_annotated(sentence),
        "isFinished": is_fully_annotated(sentence) or sentence.confidences is not None,
        "hasGraph": any(cell != BLANK for cell in sentence.deps),
        "labels": sorted({label for label in sentence.deprels if ":" in label}),
    }


def encode_entries(sentences: Iterable[Sentence]) -> msgspec.Raw:
    """Return a JSON array of entries. A long one has a batch on each line, which the page decodes in turn."""
    entries = list(map(serialize_entry, sentences))
    if len(entries) <= _ENTRIES_PER_LINE:
        return msgspec.Raw(msgspec.json.encode(entries))
    lines = (
        msgspec.json.encode(entries[start : start + _ENTRIES_PER_LINE])[1:-1]
        for start in range(0, len(entries), _ENTRIES_PER_LINE)
    )
    return msgspec.Raw(b"[\n%b\n]" % b"\n,".join(lines))


def summarize_uncertainty(sentence: Sentence) -> dict[str, Any]:
    """Return the sentence's input to `rank_drafts`, and its number of low-confidence arcs."""
    confidences = sentence.confidences or []
    return {
        "profile": ErrorProfile.from_sentence(sentence),
        "uncertainCount": sum(confidence < LOW_CONFIDENCE_THRESHOLD for confidence in confidences),
    }


def serialize_view(sentence: Sentence) -> dict[str, Any]:
    """Return the data that the page renders: the SVG tree and the rows of the word table."""
    word_rows = []
    pinned_deps_indices = find_pinned_deps(sentence)
    for word in sentence.words:
        pinned_columns = get_pinned_columns(sentence, word.index)
        if word.index in pinned_deps_indices:
            pinned_columns.add(Column.DEPS)
        word_rows.append(
            {
                "form": word.form,
                **{name: getattr(word, name) for name in COLUMN_BY_NAME},
                "deps": word.deps,
                "misc": get_editable_misc(word.misc),
                "pinned": [
                    name for name, column in PINNABLE_COLUMN_BY_NAME.items() if column in pinned_columns
                ],
                "confidence": word.confidence,
                "isDoubtful": word.confidence is not None and word.confidence < LOW_CONFIDENCE_THRESHOLD,
            }
        )
    node_rows = [
        {
            **dict(zip(map(str.lower, CONLLU_HEADER), node.cells, strict=True)),
            "misc": get_editable_misc(node.misc),
            "pinned": ["deps"] if has_pinned_empty_nodes(sentence) else [],
        }
        for node in sentence.empty_nodes
    ]
    structure_error = find_structure_error(sentence)
    return {
        "svg": format_svg(sentence),
        "words": word_rows,
        "emptyNodes": node_rows,
        "comments": get_editable_comments(sentence),
        "lang": sentence.lang,
        "uncertainty": summarize_uncertainty(sentence),
        "structureError": format_edit_error(structure_error, [sentence]) if structure_error else None,
    }


def format_edit_error(error: InputError, sentences: list[Sentence]) -> str:
    """Format `error` for the page, without the location, because the page already shows the sentence."""
    if isinstance(error, HintError):
        # The original suggestion applies to input files, not to the editor.
        return f"{error.reason}; {_HINT_ERROR_SUGGESTION}" if error.suggestion else error.reason
    message = str(error)
    for sentence in sentences:
        message = message.removeprefix(f"{sentence.location}: ")
    return message


def _validate_pins(sentence: Sentence) -> None:
    """Raise `InputError` for a misspelled `Pinned=` value, so that it is reported when a file is opened."""
    for index in range(len(sentence)):
        get_pinned_columns(sentence, index)
