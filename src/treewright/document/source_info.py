"""Metadata about the input of a sentence."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from treewright.document.columns import ColumnLayout


@dataclass(slots=True)
class SourceInfo:
    """Metadata about the input of a sentence, which error messages and writers use."""

    origin: str | None = None
    """The location of the sentence, as `file:line`."""
    input_text: str | None = None
    """The text that `Sentence.spans` index. None if the input is markup, or was streamed from a file."""
    fallback_id: str | None = None
    """An id that is unused in the input file, for a sentence that has no `# sent_id`."""
    starts_input: bool = False
    """Whether this is the first sentence of its input."""
    layout: ColumnLayout | None = None
    """The columns of the input, if it is CoNLL-U Plus."""
    fields: Mapping[str, Any] | None = None
    """The kept fields of the record that contains the sentence."""
