"""`load` and `Pipeline`: annotate texts, files and partially annotated sentences."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar, get_args, overload

from treewright.concurrency.thread_pool import resolve_thread_count
from treewright.config import parse_enum_option
from treewright.document.hints import Hint, HintMode, apply_hints
from treewright.document.provenance import has_done_status
from treewright.document.sentence import Document, Sentence
from treewright.errors import HintError, InputError
from treewright.filesystem.checksums import compute_sha256
from treewright.filesystem.text_files import DEFAULT_ENCODING, PathLike
from treewright.formats.concatenation import SentenceInput, flatten_sentences
from treewright.formats.detection import RECORD_FORMATS, InputFormat, InputFormatName
from treewright.formats.records import OnError, OnErrorName, Record, convert_to_records
from treewright.formats.sources import InputSource, Paths, read_inputs
from treewright.formats.token_lists import TokenLists
from treewright.model_format.directory import MANIFEST_FILE_NAME, find_model_directory
from treewright.rules.rule_set import BUNDLED_RULES_NAME, RuleFiles, normalize_rule_paths
from treewright.runtime.annotation.block_processor import BlockProcessor
from treewright.runtime.annotation.fingerprint import (
    compute_fingerprint,
    get_portable_model_name,
    make_options_portable,
)
from treewright.runtime.annotation.paragraph_stream import ParagraphStreamer
from treewright.runtime.annotation.preformatting import WordFormat
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.options import Enhance, EnhanceName, HintModeName, Options, PipelineTask, TaskName

T = TypeVar("T")
TextInput = str | TokenLists | Record | None


def load(
    model: PathLike = "base",
    *,
    lang: str | None = None,
    threads: int | None = None,
    task: TaskName = PipelineTask.parse,
    hint_mode: HintModeName = HintMode.prompted,
    grammar: RuleFiles = None,
    lexicon: RuleFiles = None,
    dictionary: RuleFiles = None,
    enhance: EnhanceName = Enhance.rules,
    profile: PathLike | None = None,
    chunks: bool = False,
    confidence: bool = False,
    ranges: bool = False,
    terms: bool = False,
    split_lines: bool = False,
) -> "Pipeline":
    """Load a bundled model by name, or a model directory by path, and return a pipeline.

    Args:
        model: "base", "fast", "commercial", or the path of a model directory.
        lang: A language code, or several such as "en,pt" to restrict detection. By default the language of
            each paragraph is detected. Unless it is one code, text in a language that the model lacks is
            annotated as foreign.
        threads: The number of threads or worker processes. Defaults to the usable CPU cores, up to 8.
        task: "tokenize" or "tag" to stop after that stage, or the command "parse", "chunk" or "hints".
        hint_mode: "prompted" passes given arcs to the network; "corrected" only enforces them in decoding.
        grammar: Grammar files, or "bundled".
        lexicon: Lexicon files, or "bundled".
        dictionary: TSV or CSV files of forms that are one token, with their lemmas, tags or words.
        enhance: The source of the DEPS column: "rules", "model" or "none".
        profile: A settings file for the enhancement rules.
        chunks: Write chunk tags to MISC.
        confidence: Write arc confidences to MISC.
        ranges: Write token ranges to MISC.
        terms: Write the tags of the matched terms to MISC.
        split_lines: End a sentence at every line break.
    """
    grammars, lexicons = normalize_rule_paths(grammar), normalize_rule_paths(lexicon)
    if task == PipelineTask.hints and not grammars + lexicons:
        grammars = lexicons = (BUNDLED_RULES_NAME,)
    options = Options(
        lang=lang,
        threads=threads,
        task=parse_enum_option(PipelineTask, task, "task"),
        hint_mode=parse_enum_option(HintMode, hint_mode, "hint_mode"),
        grammars=grammars,
        lexicons=lexicons,
        dictionaries=normalize_rule_paths(dictionary),
        enhance=parse_enum_option(Enhance, enhance, "enhance"),
        profile=profile and os.fspath(profile),  # type: ignore[arg-type]
        chunks=chunks,
        confidence=confidence,
        ranges=ranges,
        terms=terms,
        split_lines=split_lines,
        mark_foreign=True,
    )
    return _open_pipeline(find_model_directory(model), options)


class Pipeline:
    """A model with its options, created by `load`. It is thread-safe and can be pickled."""

    def __init__(self, model: LoadedModel, options: Options, processor: BlockProcessor | None = None) -> None:
        self._model = model
        self.manifest = model.data.manifest
        self.name = self.manifest.name
        self.languages = self.manifest.languages
        self._thread_count = resolve_thread_count(options.threads)
        self._options = options
        self._portable_options = make_options_portable(options)
        self._processor = processor or BlockProcessor(model, options)
        self._model_directory = self._processor.model_directory
        self._annotator = self._processor.annotator
        self._reader = self._processor.reader
        self._streamer = ParagraphStreamer(self._processor, self._thread_count)

    @property
    def rules(self) -> dict[str, str]:
        """The text of each loaded rule and lexicon entry, keyed by its name in `Hint.rule`."""
        return self._annotator.rule_set.get_rule_texts()

    def fingerprint(self) -> dict[str, Any]:
        """Return everything that the results depend on, except the input, as JSON-serializable data."""
        assert self._model_directory
        return compute_fingerprint(self._model_directory, self._portable_options)

    def with_options(self, **overrides: Any) -> "Pipeline":
        """Return a pipeline with `overrides` applied, which shares the weights. `task` must not change."""
        options = replace(self._options, **overrides)
        return Pipeline(self._model, options, self._processor.with_options(options, overrides.keys()))

    def __reduce__(self) -> tuple[Any, ...]:
        model = self._model_directory and get_portable_model_name(self._model_directory)
        return _unpickle_pipeline, (model, self._portable_options)

    def __call__(
        self, text: str | TokenLists | None, *, input: InputFormatName = InputFormat.text
    ) -> Document:
        """Parse one text in the format `input`, a list of tokens, or one such list for each sentence."""
        item: Any = text
        # `pipe` would interpret a tuple of two tokens as a (text, context) pair.
        (document,) = self.pipe([list(item) if type(item) is tuple else item], input=input)
        return document

    @overload
    def pipe(
        self, texts: Iterable[TextInput], *, input: InputFormatName = ..., on_error: OnErrorName = ...
    ) -> Iterator[Document]: ...
    @overload
    def pipe(
        self,
        texts: Iterable[tuple[TextInput, T]],
        *,
        input: InputFormatName = ...,
        on_error: OnErrorName = ...,
    ) -> Iterator[tuple[Document, T]]: ...
    def pipe(
        self,
        texts: Iterable[Any],
        *,
        input: InputFormatName = InputFormat.text,
        on_error: OnErrorName = OnError.stop,
    ) -> Iterator[Any]:
        """Parse a stream of texts or records in batches, and yield one document for each, in order.

        A null value is an empty text. A (text, context) pair yields a (document, context) pair. With
        `on_error="record"`, an invalid item yields a document whose `error` is set.
        """
        input_format = parse_enum_option(InputFormat, input, "input")
        if input_format in RECORD_FORMATS:
            raise InputError(
                f"input is {input_format}, which is a file format; read the file with read_records"
            )
        records = convert_to_records(
            texts,
            parse_enum_option(OnError, on_error, "on_error"),
            allow_phrases=input_format == InputFormat.tokens,
        )
        yield from self._streamer.parse_records(records, input_format)

    def parse_files(
        self,
        paths: Paths,
        *,
        input: InputFormatName = InputFormat.auto,
        encoding: str = DEFAULT_ENCODING,
        overwrite: bool = False,
    ) -> Iterator[Sentence]:
        """Stream the parsed sentences of files of any size, or of directories. The path "-" is stdin."""
        return flatten_sentences(self.parse_inputs(read_inputs(paths, input, encoding), overwrite=overwrite))

    def parse_inputs(
        self,
        inputs: Iterable[InputSource | Record],
        *,
        overwrite: bool = False,
        needs_parse: Callable[[Sentence], bool] | None = None,
    ) -> Iterator[Sentence | Document]:
        """Yield a `Document` for each record. Stream the sentences of a source, which may exceed memory.

        A paragraph of a source is skipped if `needs_parse` is false for all of its sentences.
        """
        for text_format, group in groupby(inputs, lambda item: isinstance(item, Record) and item.text_format):
            items: Iterator[Any] = group
            if text_format:
                yield from self.pipe(items, input=text_format)
            else:
                for paragraph in self._streamer.parse_sources(items, overwrite, needs_parse):
                    yield from paragraph.sentences

    def complete(
        self, sentence: Sentence, hints: Iterable[Hint] = (), *, overwrite: bool = False
    ) -> Sentence:
        """Predict the unknown cells of `sentence` in place, subject to its given cells and `hints`.

        Earlier predictions do not count as given, and are predicted again. Sure hints become given cells.
        If no tree satisfies the hints, raise `HintError` and change nothing.
        """
        hints = list(hints)
        if hints and has_done_status(sentence):
            raise HintError(f"{sentence.location} has the status done, and accepts no hints")
        sentence_copy = sentence.copy()
        self._annotator.preparer.clear_predictions(sentence_copy, overwrite=overwrite)
        soft_hints = apply_hints(sentence_copy, hints)
        paragraph = self._annotator.preparer.prepare_paragraph([sentence_copy])
        for parse_input in filter(None, paragraph.parse_inputs):
            parse_input.soft_hints = soft_hints
        deque(self._streamer.annotate_paragraphs([paragraph]), maxlen=0)
        for field in fields(Sentence):
            setattr(sentence, field.name, getattr(sentence_copy, field.name))
        return sentence

    def complete_all(self, sentences: SentenceInput, *, overwrite: bool = False) -> Iterator[Sentence]:
        """Apply `complete`, without hints, to a stream of sentences in batches."""
        yield from self._complete_paragraphs(([item] for item in flatten_sentences(sentences)), overwrite)

    def _complete_paragraphs(
        self, paragraphs: Iterable[list[Sentence]], overwrite: bool
    ) -> Iterator[Sentence]:
        """Like `complete_all`, but the sentences of each paragraph share language detection."""
        prepare_paragraph = self._annotator.preparer.prepare_paragraph
        prepared_paragraphs = (prepare_paragraph(sentences, overwrite) for sentences in paragraphs)
        for paragraph in self._streamer.annotate_paragraphs(prepared_paragraphs):
            yield from paragraph.sentences

    def language_warning(self, parsed: Sequence[Sentence]) -> str | None:
        """Return the warning about an unsupported language or script for `parsed`, or None."""
        return self._annotator.build_warning(parsed)

    def _with_output_format(self, output_format: str) -> "Pipeline":
        """Return a pipeline whose workers can format the words. Its sentences must go straight to output."""
        word_format = next((name for name in get_args(WordFormat) if name == output_format), None)
        pipeline = Pipeline(self._model, self._options, self._processor)
        pipeline._streamer = replace(self._streamer, word_format=word_format)
        return pipeline

    def _iter_documents(self, texts: list[str], input_format: InputFormat) -> Iterator[Iterator[Sentence]]:
        """Validate and parse `texts` like `pipe`, but stream the sentences of each text."""
        return self._streamer.iter_documents(texts, input_format)


def _open_pipeline(model_directory: Path, options: Options) -> Pipeline:
    processor = BlockProcessor.from_directory(model_directory, options)
    return Pipeline(processor.model, options, processor)


def _unpickle_pipeline(model: PathLike, options: Options) -> Pipeline:
    """Return a cached pipeline, because a process pool unpickles its function again for every task."""
    model_directory = find_model_directory(model)
    return _open_cached_pipeline(
        model_directory, options, compute_sha256(model_directory / MANIFEST_FILE_NAME)
    )


@lru_cache(maxsize=1)
def _open_cached_pipeline(model_directory: Path, options: Options, manifest_checksum: str) -> Pipeline:
    """Open a pipeline. `manifest_checksum` is only a cache key, so that a replaced model is reloaded."""
    return _open_pipeline(model_directory, options)
