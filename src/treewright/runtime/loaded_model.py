"""A model that is ready for inference: its data and its stage functions."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Self

from treewright.model_format.directory import (
    PARENT_DIRECTORY_NAME,
    ModelData,
    list_stage_names,
    read_model,
    read_verified_manifest,
)
from treewright.runtime.dictionary.entries import Dictionary
from treewright.runtime.features.known_words import KnownWordCounter
from treewright.runtime.features.language_router import LanguageRouter
from treewright.runtime.onnx_sessions import StageFunctions, open_stage_functions
from treewright.runtime.options import DEFAULT_BATCH_ROWS
from treewright.runtime.parsing.parser import Parser
from treewright.runtime.segmentation.routed_segmenter import RoutedSegmenter
from treewright.runtime.segmentation.row_slicing import run_in_row_slices
from treewright.runtime.segmentation.segmenter import Segmenter
from treewright.runtime.segmentation.sentence_reader import SentenceReader
from treewright.runtime.stage_cache import cache_stage_function


@dataclass(frozen=True)
class LoadedModel:
    """Model data with one function per network stage, backed by ONNX Runtime or by PyTorch."""

    data: ModelData
    stage_functions: StageFunctions
    parent: "LoadedModel | None" = None
    """The model that parses `Manifest.parent_languages`."""

    @classmethod
    def from_directory(cls, directory: Path, *, skipped_stages: Collection[str] = ()) -> Self:
        """Verify a model directory, and open an ONNX session for each stage not in `skipped_stages`."""
        manifest = read_verified_manifest(directory)
        stage_names = [name for name in list_stage_names(manifest) if name not in skipped_stages]
        # Sessions are opened first, so that the tables reuse the memory that session creation frees.
        stage_functions = open_stage_functions(directory, stage_names)
        parent = None
        if manifest.parent_languages:
            parent = cls.from_directory(directory / PARENT_DIRECTORY_NAME, skipped_stages=skipped_stages)
        return cls(read_model(directory, manifest), stage_functions, parent)

    @cached_property
    def known_word_counter(self) -> KnownWordCounter:
        """The index of the model's known words, which all of its pipelines share."""
        return KnownWordCounter(self.data.tables.lemmas)

    @cached_property
    def router(self) -> LanguageRouter:
        """The router of a model that has a `parent`."""
        return LanguageRouter(self.data)

    def with_encoder_cache(self) -> Self:
        """Return a model that caches the recent outputs of the stages that do not depend on hints."""
        cached_functions = {
            name: cache_stage_function(self.stage_functions[name]) for name in ("pieces", "lower")
        }
        return replace(self, stage_functions={**self.stage_functions, **cached_functions})

    def select_network(self, lang: str | None, text: str = "") -> "LoadedModel":
        """Return this model or the ancestor whose own network parses `lang`, or `text` if `lang` is None.

        Without evidence, the result is the first ancestor, which is the least specialized.
        """
        if self.parent is None or lang in self.data.manifest.own_languages:
            return self
        is_own_text = lang is None and text and self.router.score_text(text) > 0
        return self if is_own_text else self.parent.select_network(lang, text)

    def create_parser(
        self, *, batch_rows: int = DEFAULT_BATCH_ROWS, languages: Sequence[str] = (), argmax: bool = False
    ) -> Parser:
        """Create a parser. A non-empty `languages` restricts language detection to those codes."""
        languages = languages or self.data.manifest.own_languages
        return Parser(
            self.data, self.stage_functions, batch_rows=batch_rows, languages=languages, argmax=argmax
        )

    def create_reader(
        self, lang: str | None = None, *, split_lines: bool = False, dictionary: Dictionary | None = None
    ) -> SentenceReader:
        """Create a sentence reader with its own segmenter. If `lang` is None, the language is detected."""
        context_row_count = sum(self.data.manifest.segmenter.dilations)
        run_network = partial(run_in_row_slices, self.stage_functions["segmenter"], context_row_count)
        arguments = self.data, run_network, dictionary
        if self.parent:
            parent_segmenter = self.parent.create_reader(dictionary=dictionary).segmenter
            return SentenceReader(
                RoutedSegmenter(*arguments, parent_segmenter, self.router), lang, split_lines
            )
        return SentenceReader(Segmenter(*arguments), lang, split_lines)
