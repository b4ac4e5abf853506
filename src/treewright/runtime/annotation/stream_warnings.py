"""Warnings about unexpected results, issued once per stream or per source."""

import warnings
from collections.abc import Callable, Iterable, Iterator

from treewright.document.sentence import BLANK
from treewright.errors import TreewrightWarning
from treewright.model_format.directory import ModelData
from treewright.progress import WarningDeduplicator
from treewright.rules.enhanced.enhancer import build_deps_conflict_warning
from treewright.runtime.annotation.blocks import Block, Paragraph
from treewright.runtime.annotation.foreign_text import ForeignTextSummary
from treewright.runtime.annotation.language_checks import build_script_warning
from treewright.runtime.options import PipelineTask


class StreamWarnings:
    """Checks the annotated blocks of one stream, and issues each type of warning at most once."""

    def __init__(self, model: ModelData, task: PipelineTask) -> None:
        self._model = model
        self._task = task
        self._deduplicator = WarningDeduplicator()
        self._foreign_text = ForeignTextSummary(model.manifest)
        self._has_tree_with_deps = False
        self._has_tree_without_deps = False

    def check_block(self, block: Block) -> None:
        """Run the checks that have not yet issued a warning."""
        if self._task == PipelineTask.tokenize:  # No language is detected.
            return
        for sentence in block.network_sentences:
            self._foreign_text.add_sentence(sentence)
        self._run_check("unsupported_script", self._build_script_warning, block)
        if self._task == PipelineTask.parse:
            self._run_check("deps_conflict", self._build_deps_conflict_warning, block)
            self._run_check("mixed_deps", self._build_mixed_deps_warning, block)

    def warn_about_foreign_text(self) -> None:
        """Issue the summary of the sentences that were marked as foreign. Call this after the last block."""
        if message := self._foreign_text.build_warning():
            self._deduplicator.warn_once("foreign_text", message)

    def _run_check(self, key: str, build_warning: Callable[[Block], str | None], block: Block) -> None:
        if not self._deduplicator.has_warned(key) and (message := build_warning(block)):
            self._deduplicator.warn_once(key, message)

    def _build_script_warning(self, block: Block) -> str | None:
        return build_script_warning(self._model.manifest.name, block.unknown_subword_rate)

    def _build_deps_conflict_warning(self, block: Block) -> str | None:
        given_paragraphs = (paragraph for paragraph in block.paragraphs if not paragraph.is_raw)
        sentences = (sentence for paragraph in given_paragraphs for sentence in paragraph.sentences)
        return next(filter(None, map(build_deps_conflict_warning, sentences)), None)

    def _build_mixed_deps_warning(self, block: Block) -> str | None:
        for sentence in block.sentences:
            if sentence.deps and None not in sentence.heads:
                if sentence.deps[0] == BLANK:
                    self._has_tree_without_deps = True
                else:
                    self._has_tree_with_deps = True
        if self._has_tree_with_deps and self._has_tree_without_deps:
            return (
                "only some sentences have DEPS, which UD does not allow; "
                "run `treewright enhance` to add it to the others"
            )
        return None


def warn_about_given_trees(paragraphs: Iterable[Paragraph], *, overwrite: bool) -> Iterator[Paragraph]:
    """Yield `paragraphs`, and warn about each source that has no head to predict.

    Otherwise, evaluating the output would silently compare the gold trees with themselves.
    """
    has_sentences = has_missing_head = False
    for paragraph in paragraphs:
        if paragraph.is_end_of_source:
            if has_sentences and not has_missing_head and (source := paragraph.source):
                message = f"{source.name}: every HEAD was given, so no tree was predicted"
                if not overwrite:
                    message += "; set overwrite (--overwrite) to replace the given trees"
                warnings.warn(message, TreewrightWarning, stacklevel=2)
            has_sentences = has_missing_head = False
        elif paragraph.sentences:  # Unsegmented text has no given heads.
            has_sentences = True
            has_missing_head = has_missing_head or None in paragraph.sentences[0].heads
        yield paragraph
