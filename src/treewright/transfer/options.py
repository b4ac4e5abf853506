"""Option enums and defaults of word alignment and annotation projection."""

from enum import StrEnum
from typing import Literal

DEFAULT_TRANSLATOR_TIMEOUT = 30.0  # seconds per translator process
PAPER_ENCODER = "google-bert/bert-base-multilingual-cased"


class AlignmentMethod(StrEnum):
    """The algorithm that converts word similarities to links."""

    assignment = "assignment"
    mutual = "mutual"
    paper = "paper"


class ProjectionMethod(StrEnum):
    """The algorithm that converts projected arcs to a tree."""

    hints = "hints"
    projection = "projection"
    paper = "paper"


class EnhancementSource(StrEnum):
    """The source of the DEPS column of a projected sentence."""

    both = "both"
    projection = "projection"
    rules = "rules"
    none = "none"


AlignmentMethodName = AlignmentMethod | Literal["assignment", "mutual", "paper"]
ProjectionMethodName = ProjectionMethod | Literal["hints", "projection", "paper"]
EnhancementSourceName = EnhancementSource | Literal["both", "projection", "rules", "none"]
