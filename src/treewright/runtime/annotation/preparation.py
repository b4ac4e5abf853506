"""Clear and validate the cells of input sentences, and select those that need the network."""

from treewright.document.extraction.chunk_tags import get_chunk_tags
from treewright.document.hints import (
    validate_complete_tree,
    validate_partial_tree,
)
from treewright.document.provenance import (
    clear_arcs,
    clear_chunks,
    clear_predictions,
    has_done_status,
    is_fully_annotated,
)
from treewright.document.sentence import BLANK, Sentence, has_complete_tree
from treewright.formats.sentence_ids import add_text_comment
from treewright.model_format.manifest import UNKNOWN_LANGUAGE, Manifest
from treewright.rules.rule_set import RuleSet
from treewright.runtime.annotation.blocks import Paragraph
from treewright.runtime.annotation.foreign_text import (
    has_foreign_annotation,
    remove_language_comment,
)
from treewright.runtime.annotation.language_checks import (
    get_single_language,
    parse_language_codes,
    validate_languages,
)
from treewright.runtime.options import Options, PipelineTask
from treewright.runtime.parsing.sentence_state import ParseInput


class SentencePreparer:
    """Converts sentences to the paragraphs that an `Annotator` with the same options accepts."""

    def __init__(self, manifest: Manifest, options: Options, rule_set: RuleSet) -> None:
        self._manifest = manifest
        self._options = options
        self._rule_set = rule_set
        self._requested_languages = parse_language_codes(options.lang)
        self._rules_lang = get_single_language(options.lang)
        if options.task in (PipelineTask.tokenize, PipelineTask.tag, PipelineTask.parse):
            self._validate_requested_languages()

    def prepare_paragraph(self, sentences: list[Sentence], overwrite: bool = False) -> Paragraph:
        """Clear the cells to be predicted again, validate the given cells, and build the parser inputs."""
        return Paragraph(sentences, [self._prepare_sentence(sentence, overwrite) for sentence in sentences])

    def clear_predictions(self, sentence: Sentence, *, overwrite: bool) -> None:
        """Clear the cells to be predicted again. A single `lang` also removes the mark of foreign text."""
        task = self._options.task
        if task == PipelineTask.tokenize:
            return
        is_foreign_overridden = self._rules_lang and has_foreign_annotation(sentence)
        clear_predictions(sentence, overwrite=overwrite, only_tags=task == PipelineTask.tag)
        if is_foreign_overridden and not has_foreign_annotation(sentence):
            remove_language_comment(sentence)

    def _prepare_sentence(self, sentence: Sentence, overwrite: bool) -> ParseInput | None:
        task = self._options.task
        if task == PipelineTask.hints:
            clear_arcs(sentence)
        sentence.hints, sentence.term_entries = [], {}
        self.clear_predictions(sentence, overwrite=overwrite and task != PipelineTask.chunk)
        if (
            overwrite
            and (task == PipelineTask.chunk or self._options.chunks)
            and not has_done_status(sentence)
        ):
            clear_chunks(sentence)
        if self._needs_network(sentence):
            self._validate_requested_languages()
            add_text_comment(sentence)
            return ParseInput.from_sentence(sentence)
        if has_complete_tree(sentence):
            validate_complete_tree(sentence)
        else:
            validate_partial_tree(sentence)
        return None

    def _validate_requested_languages(self) -> None:
        """Reject unsupported codes. A model that was trained without a language code accepts any."""
        if self._requested_languages and (supported_languages := self._manifest.languages) != [
            UNKNOWN_LANGUAGE
        ]:
            validate_languages(self._requested_languages, supported_languages, self._manifest.name)

    def _needs_network(self, sentence: Sentence) -> bool:
        task = self._options.task
        if task in (PipelineTask.tokenize, PipelineTask.tag, PipelineTask.parse):
            return not is_fully_annotated(sentence)
        if task == PipelineTask.chunk:
            return not (is_fully_annotated(sentence) or any(get_chunk_tags(sentence.misc)))
        needs_detection = self._rule_set.depends_on_language and not self._rules_lang
        return needs_detection or BLANK in sentence.upos or sentence.lemmas.count(BLANK) == len(sentence)
