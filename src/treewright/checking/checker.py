"""`check`: find the likely errors of a treebank."""

import os
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from treewright.checking.consistency import find_rare_combinations, find_variation
from treewright.checking.findings import Evidence, Finding
from treewright.checking.ranking import rank_findings
from treewright.checking.reader import read_treebank_file
from treewright.checking.tree_errors import find_guideline_errors, find_tree_errors
from treewright.checking.unknown_values import ValueCounts, find_unknown_values
from treewright.document.review_status import is_annotated
from treewright.document.sentence import Document, Sentence, has_complete_tree
from treewright.errors import InputError, TreewrightWarning
from treewright.filesystem.file_objects import PathOrFile, is_file_object
from treewright.filesystem.text_files import DEFAULT_ENCODING, PathLike
from treewright.formats.detection import InputFormat
from treewright.formats.directories import expand_directories

if TYPE_CHECKING:
    from treewright.pipeline import Pipeline

TreebankInput = PathOrFile | Sentence | Iterable[PathOrFile | Sentence | Document]


class CheckResult(NamedTuple):
    """The findings, most likely first, and a warning if any check was skipped."""

    findings: list[Finding]
    warning: str | None

    def select_findings(self, min_score: float, limit: int | None) -> list[Finding]:
        """Return the first `limit` findings (None for all) whose score is at least `min_score`."""
        return [finding for finding in self.findings if finding.score >= min_score][:limit]


def check(
    treebank: TreebankInput,
    *,
    model: "PathLike | Pipeline | None" = "base",
    lang: str | None = None,
    reference: TreebankInput = (),
    threads: int | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> list[Finding]:
    """Return the likely annotation errors of `treebank`, most likely first. The input is not changed.

    Args:
        treebank: One or more CoNLL-U paths, directories, open files, sentences or documents.
        model: A model name, a model directory or a pipeline. None runs only the checks that need no model.
        lang: A language code, or several such as "en,pt". By default the language is detected.
        reference: Further sentences that count toward what is consistent or rare, and are not reported.
        threads: The number of threads. Defaults to the usable CPU cores, up to 8.
        encoding: The encoding of the files.
    """
    result = run_checks(
        iter_treebank_items(treebank, encoding),
        load_check_pipeline(model, lang, threads),
        reference=iter_treebank_items(reference, encoding),
    )
    if result.warning:
        warnings.warn(result.warning, TreewrightWarning, stacklevel=2)
    return result.findings


def load_check_pipeline(
    model: "PathLike | Pipeline | None", lang: str | None, threads: int | None
) -> "Pipeline | None":
    """Load `model`, or apply `lang` and `threads` to it if it is a pipeline. Return None for None."""
    if model is None:
        return None
    from treewright.pipeline import Pipeline, load  # Deferred, because it imports the runtime.

    if not isinstance(model, Pipeline):
        return load(model, lang=lang, threads=threads)
    overrides = {name: value for name, value in (("lang", lang), ("threads", threads)) if value is not None}
    return model.with_options(**overrides) if overrides else model


def iter_treebank_items(treebank: TreebankInput, encoding: str) -> Iterator[Sentence | Finding]:
    """Yield the sentences of `treebank`, with a finding in place of each unreadable sentence of a file."""
    is_single_item = isinstance(treebank, str | os.PathLike | Sentence) or is_file_object(treebank)
    items: Any = [treebank] if is_single_item else treebank
    for item in items:
        if isinstance(item, Sentence):
            yield item
        elif isinstance(item, Document):
            yield from item.sentences
        elif is_file_object(item):
            yield from read_treebank_file(item, encoding)
        else:
            for path in expand_directories([item], InputFormat.conllu):
                yield from read_treebank_file(path, encoding)


def run_checks(
    items: Iterable[Sentence | Finding],
    nlp: "Pipeline | None",
    *,
    reference: Iterable[Sentence | Finding] = (),
    reference_counts: ValueCounts | None = None,
    show_progress: bool = False,
) -> CheckResult:
    """Check each `Sentence` in `items`. Each `Finding` in `items` precedes the new findings.

    `reference_counts` tells conventions from typos if the rest of the treebank is not passed as `reference`.
    """
    items = list(items)
    syntax_findings = [item for item in items if isinstance(item, Finding)]
    sentences = [item for item in items if isinstance(item, Sentence) and is_annotated(item)]
    if not sentences and not syntax_findings:
        return CheckResult([], "the input has no tags or arcs to check; `treewright parse` predicts them")
    sentence_ids = set(map(id, sentences))
    treebank = sentences + [
        item for item in reference if isinstance(item, Sentence) and id(item) not in sentence_ids
    ]
    for sentence in treebank:
        _validate_head_range(sentence)
    evidence, tree_indices = _check_trees(sentences)
    model_values = {*nlp.manifest.labels.deprels, *nlp.manifest.labels.features} if nlp else set()
    frequency_evidence = chain(
        find_unknown_values(treebank, model_values, reference_counts or {}),
        find_variation(treebank),
        find_rare_combinations(treebank),
    )
    evidence += (item for item in frequency_evidence if item.sentence_index < len(sentences))
    if nlp is None:
        return CheckResult(syntax_findings + rank_findings(sentences, evidence, ()), None)
    from treewright.checking.model_evidence import ModelScorer

    model_evidence = ModelScorer(nlp, treebank, tree_indices).score_sentences(
        len(sentences), show_progress=show_progress
    )
    findings = rank_findings(
        sentences, evidence + model_evidence.evidence, set(model_evidence.sentence_indices)
    )
    return CheckResult(syntax_findings + findings, model_evidence.warning)


def _validate_head_range(sentence: Sentence) -> None:
    """Raise `InputError` for a head that is out of range, which only assignment in Python can produce."""
    for word_id, head in enumerate(sentence.heads, 1):
        if head is not None and not 0 <= head <= len(sentence):
            raise InputError(
                f"{sentence.location}: HEAD of word {word_id} is {head}; it must be from 0 to {len(sentence)}"
            )


def _check_trees(sentences: list[Sentence]) -> tuple[list[Evidence], set[int]]:
    """Return the tree errors and guideline violations, and the indices of the complete and valid trees."""
    evidence: list[Evidence] = []
    tree_indices = set()
    for index, sentence in enumerate(sentences):
        if tree_errors := find_tree_errors(sentence, index):
            evidence += tree_errors
        elif has_complete_tree(sentence):
            tree_indices.add(index)
            evidence += find_guideline_errors(sentence, index)
    return evidence, tree_indices
