"""Encode a block, and run the stages of the task on its sentences, excluding foreign sentences."""

from collections.abc import Callable, Sequence

from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.extraction.terms import write_term_tags
from treewright.document.hints import HintMode
from treewright.document.sentence import Sentence
from treewright.model_format.manifest import UNKNOWN_LANGUAGE, Manifest
from treewright.rules.language_identifier import get_comment_language
from treewright.rules.rule_set import RuleSet
from treewright.runtime.annotation.blocks import Block, StageContext
from treewright.runtime.annotation.chunk_stage import ChunkStage
from treewright.runtime.annotation.foreign_detection import ForeignTextDetector
from treewright.runtime.annotation.foreign_text import (
    ForeignTextSummary,
    has_foreign_annotation,
    write_foreign_annotation,
)
from treewright.runtime.annotation.graph_stage import GraphStage
from treewright.runtime.annotation.language_checks import (
    build_language_warning,
    build_script_warning,
    get_single_language,
    parse_language_codes,
)
from treewright.runtime.annotation.preparation import SentencePreparer
from treewright.runtime.annotation.rule_stages import RuleStages
from treewright.runtime.dictionary.entries import Dictionary
from treewright.runtime.features.subwords import compute_unknown_subword_rate
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.options import Options, PipelineTask, validate_task_options
from treewright.runtime.parsing.sentence_state import EncodedSentence

_Stage = Callable[[StageContext], None]


class Annotator:
    """Annotates blocks of sentences in place, according to the task and options of a pipeline."""

    def __init__(
        self,
        model: LoadedModel,
        options: Options,
        rule_set: RuleSet | None = None,
        dictionary: Dictionary | None = None,
        outer_manifests: Sequence[Manifest] = (),
    ) -> None:
        """Create the stages.

        `outer_manifests` are those of the fine-tuned models that contain `model`, outermost first. A sentence
        in one of their own languages only gets its `lang`.
        """
        manifest = self._manifest = (*outer_manifests, model.data.manifest)[0]
        self._options = options
        self._languages = set(manifest.languages)
        self._outer_languages = {lang for outer in outer_manifests for lang in outer.own_languages}
        languages = model.data.manifest.own_languages
        single_lang = get_single_language(options.lang)
        self.lang = single_lang if single_lang in self._languages else None
        self._network_lang = single_lang if single_lang in languages else None
        candidate_languages = [lang for lang in parse_language_codes(options.lang) if lang in languages]
        parser_model = model.with_encoder_cache() if options.cache_encodings else model
        self._parser = parser_model.create_parser(
            batch_rows=options.batch_rows, languages=candidate_languages, argmax=options.argmax
        )
        marks_foreign_text = options.mark_foreign and single_lang is None
        class_languages = [
            lang if lang in languages else UNKNOWN_LANGUAGE for lang in model.data.manifest.labels.languages
        ]
        self._foreign_detector = (
            ForeignTextDetector(class_languages, model.known_word_counter) if marks_foreign_text else None
        )
        self.rule_set = rule_set or RuleSet(
            options.grammars, options.lexicons, is_commercial=manifest.allows_commercial_use
        )
        self.preparer = SentencePreparer(manifest, options, self.rule_set)
        validate_task_options(options)
        self._rule_stages = RuleStages(self.rule_set, options)
        self._stages = self._build_stages(model, dictionary)

    def annotate_block(self, block: Block, map_batches: BatchMapper) -> None:
        """Encode the sentences of `block`, and run the stages of the task on them.

        A foreign sentence only gets its `lang`, and is annotated by `finish_block`.
        """
        if self._options.task == PipelineTask.tokenize:
            for sentence in block.network_sentences:
                sentence.lang = self.lang
            return
        paragraphs = [list(filter(None, paragraph.parse_inputs)) for paragraph in block.paragraphs]
        encoded_sentences = self._parser.encode_and_detect_language(
            paragraphs, self._network_lang, map_batches
        )
        self._detect_foreign_sentences(encoded_sentences, list(map(len, paragraphs)))
        parsed_languages = self._languages - self._outer_languages
        excluded_sentences = [
            encoded.sentence for encoded in encoded_sentences if encoded.sentence.lang not in parsed_languages
        ]
        if excluded_sentences:
            encoded_sentences = [
                encoded for encoded in encoded_sentences if encoded.sentence.lang in parsed_languages
            ]
        block.unknown_subword_rate = compute_unknown_subword_rate(
            [word for encoded in encoded_sentences for window in encoded.windows for word in window.words]
        )
        parsed_block = block.exclude_sentences(excluded_sentences) if excluded_sentences else block
        context = StageContext(parsed_block, encoded_sentences, map_batches)
        for run_stage in self._stages:
            run_stage(context)

    def build_warning(self, parsed: Sequence[Sentence]) -> str | None:
        """Return the warning about an unsupported language or script for `parsed`, or None."""
        manifest = self._manifest
        summary = ForeignTextSummary(manifest)
        for sentence in parsed:
            summary.add_sentence(sentence)
        if warning := summary.build_warning():
            return warning
        sentences = [sentence for sentence in parsed if sentence.lang in self._languages]
        encode_word = self._parser.encoder.subword_encoder.encode_word
        forms = [form for sentence in sentences for form in sentence.forms]
        # Testing the few distinct characters is faster than encoding the forms that are not cached.
        has_unknown_letter = any(encode_word(letter).unknown_letter_count for letter in set("".join(forms)))
        unknown_rate = (
            compute_unknown_subword_rate(list(map(encode_word, forms))) if has_unknown_letter else 0
        )
        return build_script_warning(manifest.name, unknown_rate) or build_language_warning(
            manifest, sentences
        )

    def finish_block(self, block: Block) -> None:
        """Annotate the foreign sentences and write the term tags, after `annotate_block`."""
        foreign_sentences = list(filter(self._is_foreign, block.network_sentences))
        for sentence in foreign_sentences:
            write_foreign_annotation(sentence, self._options)
        self._rule_stages.match_terms(foreign_sentences)
        if self._options.terms:
            for sentence in block.sentences:
                write_term_tags(sentence)
        if foreign_sentences:
            block = block.exclude_sentences(foreign_sentences)
        for sentence in filter(has_foreign_annotation, block.skipped_sentences):
            sentence.lang = get_comment_language(sentence)

    def load_rules(self, block: Block) -> None:
        """Load the rule files that a worker process applied to `block`, for `Pipeline.rules` and warnings."""
        if self.rule_set:
            foreign_sentences = filter(self._is_foreign, block.network_sentences)
            self._rule_stages.load_rules(block.exclude_sentences(foreign_sentences))

    def _detect_foreign_sentences(
        self, encoded_sentences: list[EncodedSentence], paragraph_sizes: list[int]
    ) -> None:
        """Set the `lang` of the sentences in a language that the network lacks and no parent model parses."""
        if self._foreign_detector is None:
            return
        for encoded, lang in self._foreign_detector.find_foreign_sentences(
            encoded_sentences, paragraph_sizes
        ):
            if lang not in self._languages or lang in self._outer_languages:
                encoded.sentence.lang = lang

    def _is_foreign(self, sentence: Sentence) -> bool:
        return sentence.lang is not None and sentence.lang not in self._languages

    def _build_stages(self, model: LoadedModel, dictionary: Dictionary | None) -> list[_Stage]:
        # A stage that refers to `self` would create a reference cycle that keeps the ONNX sessions in memory.
        parser, options, rules = self._parser, self._options, self._rule_stages

        def add_tags(context: StageContext) -> None:
            parser.predict_tags(context.encoded_sentences, context.map_batches, dictionary)

        def add_trees(context: StageContext) -> None:
            prompted = options.hint_mode == HintMode.prompted
            parser.predict_trees(context.encoded_sentences, context.map_batches, prompted=prompted)

        add_graphs = GraphStage(model, parser, options, self._network_lang).add_graphs
        add_chunks = ChunkStage(model, options.batch_rows).add_chunks
        optional_stages = [add_chunks] if options.chunks else []
        stages_by_task: dict[PipelineTask, list[_Stage]] = {
            PipelineTask.tokenize: [],
            PipelineTask.tag: [add_tags, *optional_stages],
            PipelineTask.parse: [add_tags, rules.add_rule_hints, add_trees, add_graphs, *optional_stages],
            PipelineTask.chunk: [add_tags, rules.add_terms, add_chunks],
            PipelineTask.hints: [add_tags, rules.write_rule_hints],
        }
        return stages_by_task[options.task]
