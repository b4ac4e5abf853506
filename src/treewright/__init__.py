"""A Universal Dependencies parser that accepts partial annotation as constraints."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from treewright.checking.checker import check
    from treewright.checking.findings import Finding
    from treewright.document.extraction.phrases import Chunk, Phrase
    from treewright.document.extraction.terms import Term
    from treewright.document.extraction.triples import Triple
    from treewright.document.hints import Hint
    from treewright.document.sentence import Document, Sentence, Word
    from treewright.errors import (
        HintError,
        InputError,
        MissingExtraError,
        ModelError,
        TreewrightError,
        TreewrightWarning,
    )
    from treewright.formats.conllu import read
    from treewright.formats.records import Record
    from treewright.formats.sources import read_records
    from treewright.pipeline import Pipeline, load
    from treewright.query.api import count_matches, search
    from treewright.query.match import Match
    from treewright.render.output_formats import write
    from treewright.rules.enhanced.enhancer import enhance
    from treewright.selection.selector import Selection, select
    from treewright.transfer.alignment.aligner import align
    from treewright.transfer.projection.stream import project

__all__ = [
    "Chunk",
    "Document",
    "Finding",
    "Hint",
    "HintError",
    "InputError",
    "Match",
    "MissingExtraError",
    "ModelError",
    "Phrase",
    "Pipeline",
    "Record",
    "Selection",
    "Sentence",
    "Term",
    "TreewrightError",
    "TreewrightWarning",
    "Triple",
    "Word",
    "align",
    "check",
    "count_matches",
    "enhance",
    "load",
    "project",
    "read",
    "read_records",
    "search",
    "select",
    "write",
]

# Every name is imported on first use. Reading CoNLL-U then does not import ONNX Runtime, and the command
# installs its SIGINT handler before any slow import.
_MODULE_BY_LAZY_NAME = {
    "Chunk": "document.extraction.phrases",
    "Phrase": "document.extraction.phrases",
    "Term": "document.extraction.terms",
    "Hint": "document.hints",
    "Document": "document.sentence",
    "Sentence": "document.sentence",
    "Word": "document.sentence",
    "HintError": "errors",
    "InputError": "errors",
    "MissingExtraError": "errors",
    "ModelError": "errors",
    "TreewrightError": "errors",
    "TreewrightWarning": "errors",
    "read": "formats.conllu",
    "write": "render.output_formats",
    "Record": "formats.records",
    "check": "checking.checker",
    "Finding": "checking.findings",
    "select": "selection.selector",
    "Selection": "selection.selector",
    "Pipeline": "pipeline",
    "load": "pipeline",
    "enhance": "rules.enhanced.enhancer",
    "read_records": "formats.sources",
    "Triple": "document.extraction.triples",
    "Match": "query.match",
    "search": "query.api",
    "count_matches": "query.api",
    "align": "transfer.alignment.aligner",
    "project": "transfer.projection.stream",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULE_BY_LAZY_NAME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULE_BY_LAZY_NAME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
