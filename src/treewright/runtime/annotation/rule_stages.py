"""The stages that match grammars and lexicons."""

from collections import defaultdict
from dataclasses import replace

from treewright.document.extraction.terms import list_multiword_spans
from treewright.document.hints import (
    HintMode,
    write_rule_hints,
)
from treewright.document.sentence import Sentence
from treewright.rules.rule_set import RuleSet, select_compatible_hints
from treewright.runtime.annotation.blocks import Block, StageContext
from treewright.runtime.annotation.language_checks import (
    get_single_language,
)
from treewright.runtime.options import Options, PipelineTask


class RuleStages:
    """Adds the hints and terms of a rule set to sentences."""

    def __init__(self, rule_set: RuleSet, options: Options) -> None:
        self._rule_set = rule_set
        self._options = options
        self._rules_lang = get_single_language(options.lang)

    def load_rules(self, block: Block) -> None:
        """Load the rule files that apply to `block`, which a worker process has annotated."""
        task = self._options.task
        if self._rule_set and task in (PipelineTask.parse, PipelineTask.hints):
            sentences = block.sentences if task == PipelineTask.hints else block.network_sentences
            for lang in {self._rules_lang or sentence.lang for sentence in sentences}:
                self._rule_set.load_language_rules(lang)

    def match_terms(self, sentences: list[Sentence]) -> None:
        """Set only `Sentence.term_entries`, for sentences whose tree is not predicted."""
        if self._options.lexicons:
            for sentence in sentences:
                sentence.term_entries = self._rule_set.find_terms(sentence)

    def add_terms(self, context: StageContext) -> None:
        """Match the terms of all sentences of the block."""
        self.match_terms(context.block.sentences)

    def write_rule_hints(self, context: StageContext) -> None:
        """Write the arcs that the rules match into the cells of the sentences."""
        sentences = context.block.sentences
        self._match_rules(sentences)
        for sentence in sentences:
            sentence.hints = select_compatible_hints(
                sentence.hints, (), len(sentence), list_multiword_spans(sentence)
            )
            write_rule_hints(sentence)

    def add_rule_hints(self, context: StageContext) -> None:
        """Add the hints from rules to the parser inputs. The caller's hints take precedence."""
        if not self._rule_set:
            return
        self.match_terms(context.block.skipped_sentences)
        self._match_rules([encoded.sentence for encoded in context.encoded_sentences])
        for encoded in context.encoded_sentences:
            sentence = encoded.sentence
            hinted_word_ids = {hint.dependent for hint in encoded.soft_hints}
            candidates = [hint for hint in sentence.hints if hint.dependent not in hinted_word_ids]
            sentence.hints = select_compatible_hints(
                candidates, encoded.hard_hints, len(sentence), list_multiword_spans(sentence)
            )
            if self._options.hint_mode == HintMode.corrected:  # Soft hints have no effect in this mode.
                sentence.hints = [replace(hint, sure=True) for hint in sentence.hints]
            encoded.soft_hints = [*encoded.soft_hints, *(hint for hint in sentence.hints if not hint.sure)]
            encoded.hard_hints = [*encoded.hard_hints, *(hint for hint in sentence.hints if hint.sure)]

    def _match_rules(self, sentences: list[Sentence]) -> None:
        """Set `Sentence.hints` and `Sentence.term_entries` from the grammars and lexicons."""
        sentences_by_language = defaultdict(list)
        for sentence in sentences:
            sentences_by_language[self._rules_lang or sentence.lang].append(sentence)
        for lang, group in sentences_by_language.items():
            for sentence, hints in zip(group, self._rule_set.find_hints(group, lang), strict=True):
                sentence.hints, sentence.term_entries = hints, self._rule_set.find_terms(sentence)
