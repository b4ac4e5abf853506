"""The result type of `check`, and the evidence that findings are built from."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from treewright.document.columns import Column
from treewright.document.sentence import Sentence

Suggestion = dict[str, str | int]
"""New cell values, keyed by the names of `Word` attributes."""


class Category(StrEnum):
    """The check that produced a finding. The values up to `guideline` are definite errors."""

    syntax = "syntax"
    tree = "tree"
    unknown = "unknown"
    guideline = "guideline"
    inconsistent = "inconsistent"
    rare = "rare"
    improbable = "improbable"


@dataclass(frozen=True, slots=True, kw_only=True)
class Finding:
    """A likely error in one word. `score` is 1 for a definite error, and otherwise an estimate below 1."""

    sentence: Sentence | None
    """None if the sentence is not readable as CoNLL-U."""
    sent_id: str | None
    location: str | None
    """The file and line, or None for a sentence that was not read from a file."""
    word: int | None
    """The id of the word. None if a syntax error is not in the row of a word."""
    form: str | None
    category: Category
    reason: str
    suggestion: Suggestion = field(default_factory=dict)
    score: float

    @property
    def is_definite(self) -> bool:
        """Whether the annotation is invalid, as opposed to improbable."""
        return self.score == 1

    def to_dict(self) -> dict[str, Any]:
        """Return all fields except `sentence` as JSON-serializable data."""
        return {
            "sent_id": self.sent_id,
            "location": self.location,
            "word": self.word,
            "form": self.form,
            "category": self.category.value,
            "reason": self.reason,
            "suggestion": self.suggestion,
            "score": self.score,
        }


@dataclass(slots=True)
class Evidence:
    """The result of one check for one cell. HEAD and DEPREL count as one cell, under `Column.HEAD`."""

    sentence_index: int
    word_id: int
    column: Column
    category: Category
    reason: str
    suggestion: Suggestion = field(default_factory=dict)
    log_odds: float = float("inf")
    """The log odds that the cell is incorrect. Infinite for a definite error."""
    related_word_ids: tuple[int, ...] = ()
    """The ids of other words whose arcs may be the cause of the error."""

    @property
    def cell(self) -> tuple[int, int, Column]:
        """The key by which evidence is merged."""
        return self.sentence_index, self.word_id, self.column
