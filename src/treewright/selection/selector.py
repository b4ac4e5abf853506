"""`select`: choose the sentences of a treebank to review next."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from treewright.checking.checker import TreebankInput, iter_treebank_items, load_check_pipeline
from treewright.checking.findings import Finding
from treewright.document.provenance import has_done_status
from treewright.document.sentence import Sentence
from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.text_files import DEFAULT_ENCODING, PathLike
from treewright.runtime.options import Enhance, PipelineTask
from treewright.selection.confidence import iter_scored_copies
from treewright.selection.ranking import ErrorProfile, rank_drafts

if TYPE_CHECKING:
    from treewright.pipeline import Pipeline


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """A sentence to review."""

    sentence: Sentence
    index: int
    """The 0-based index of the sentence in the input."""
    expected_errors: float
    """The expected number of words with an incorrect head or label."""
    score: float
    """The expected errors that no done or earlier selected sentence covers, per unit of effort."""

    def to_dict(self) -> dict[str, Any]:
        """Return JSON-serializable data, with the id, location, text and length in place of `sentence`."""
        return {
            "index": self.index,
            "sent_id": self.sentence.id,
            "location": self.sentence.source_info.origin,
            "text": self.sentence.text,
            "word_count": len(self.sentence),
            "expected_errors": self.expected_errors,
            "score": self.score,
        }


def select(
    treebank: TreebankInput,
    count: int = 20,
    *,
    model: "PathLike | Pipeline" = "base",
    lang: str | None = None,
    threads: int | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> list[Selection]:
    """Return the `count` sentences with the most expected errors for the effort, best first.

    Done sentences are never selected, and sentences that repeat a done or selected one rank lower. The input
    is not changed.

    Args:
        treebank: One or more CoNLL-U paths, directories, open files, sentences or documents.
        count: The maximum number of sentences.
        model: A model name, a model directory or a pipeline.
        lang: A language code, or several such as "en,pt". By default the language is detected.
        threads: The number of threads. Defaults to the usable CPU cores, up to 8.
        encoding: The encoding of the files.
    """
    if not isinstance(count, int) or count < 1:
        raise InputError(f"count is {count!r}, but it must be a positive integer")
    if (nlp := load_check_pipeline(model, lang, threads)) is None:
        raise InputError("model is None, but select requires a model, such as base")
    selections = select_sentences(iter_treebank_items(treebank, encoding), count, nlp)
    warn_if_empty(selections)
    return selections


def select_sentences(
    items: Iterable[Sentence | Finding],
    count: int,
    nlp: "Pipeline",
    observe_drafts: Callable[[Iterable[Sentence]], Iterable[Sentence]] = iter,
) -> list[Selection]:
    """Rank the sentences in `items`. A `Finding` stands for a syntax error, and raises `InputError`.

    The stream of scored drafts passes through `observe_drafts`, for example to display progress.
    """
    if nlp._options.task != PipelineTask.parse:
        raise InputError(f"model has the task {nlp._options.task}, but select requires the task parse")
    sentences = list(map(_require_sentence, items))
    draft_indices = [index for index, item in enumerate(sentences) if len(item) and not has_done_status(item)]
    scored_drafts = iter_scored_copies(
        nlp.with_options(enhance=Enhance.none), [sentences[index] for index in draft_indices]
    )
    profiles = list(map(ErrorProfile.from_sentence, observe_drafts(scored_drafts)))
    done_forms = (ErrorProfile.from_sentence(item).forms for item in filter(has_done_status, sentences))
    return [
        Selection(
            sentence=sentences[draft_indices[index]],
            index=draft_indices[index],
            expected_errors=round(sum(profiles[index].error_probabilities), 3),
            score=round(score, 5),
        )
        for index, score in islice(rank_drafts(profiles, done_forms), min(count, len(profiles)))
    ]


def warn_if_empty(selections: list[Selection]) -> None:
    """Issue a warning that explains an empty result."""
    if not selections:
        message = "the input has no sentence to select; sentences with `# status = done` are never selected"
        warnings.warn(message, TreewrightWarning, stacklevel=3)


def _require_sentence(item: Sentence | Finding) -> Sentence:
    if isinstance(item, Finding):
        raise InputError(f"{item.location}: {item.reason}")
    return item
