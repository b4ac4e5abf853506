"""Pipeline options."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from treewright.document.hints import HintMode
from treewright.errors import InputError

DEFAULT_BATCH_ROWS = 384


class PipelineTask(StrEnum):
    """The output of a pipeline: tokens, tags, complete parses, chunks, or the arcs that rules match."""

    tokenize = "tokenize"
    tag = "tag"
    parse = "parse"
    chunk = "chunk"
    hints = "hints"


class Enhance(StrEnum):
    """The source of enhanced dependencies (the DEPS column)."""

    rules = "rules"
    model = "model"
    none = "none"


TaskName = PipelineTask | Literal["tokenize", "tag", "parse", "chunk", "hints"]
HintModeName = HintMode | Literal["prompted", "corrected"]
EnhanceName = Enhance | Literal["rules", "model", "none"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """The settings of a pipeline. See `treewright.load` for the public settings."""

    lang: str | None = None
    threads: int | None = None
    task: PipelineTask = PipelineTask.parse
    hint_mode: HintMode = HintMode.prompted
    grammars: tuple[str, ...] = ()
    lexicons: tuple[str, ...] = ()
    dictionaries: tuple[str, ...] = ()
    enhance: Enhance
    profile: str | None = None
    chunks: bool = False
    confidence: bool = False
    ranges: bool = False
    terms: bool = False
    split_lines: bool = False
    mark_foreign: bool = False
    """Annotate text in an unsupported language as foreign, unless `lang` is a single code."""
    argmax: bool = False
    """For experiments: select the highest-scoring head of each word, even if the heads form no tree."""
    batch_rows: int = DEFAULT_BATCH_ROWS
    """Subwords or words per network call. This affects speed and memory, never results."""
    cache_encodings: bool = False
    """Reuse the encoder output of recent sentences, for repeated parses. This affects only speed."""


def validate_task_options(options: Options) -> None:
    """Reject the options that would be ignored."""
    if options.terms and not options.lexicons:
        raise InputError("terms (--terms) is set, but there is no lexicon to match; set lexicon (--lexicon)")
    if options.task not in (PipelineTask.tokenize, PipelineTask.tag):
        return
    for name, is_set in {
        "grammar": options.grammars,
        "lexicon": options.lexicons,
        "confidence": options.confidence,
        "chunks": options.chunks and options.task == PipelineTask.tokenize,
    }.items():
        if is_set:
            raise InputError(f"task (--task) is {options.task}, but {name} (--{name}) needs the task parse")
