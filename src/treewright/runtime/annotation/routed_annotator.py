"""Annotate each sentence with either a fine-tuned model's own network or its unchanged parent model."""

from collections.abc import Sequence
from dataclasses import replace

from treewright.concurrency.thread_pool import BatchMapper
from treewright.document.sentence import Sentence
from treewright.model_format.manifest import Manifest
from treewright.rules.rule_set import RuleSet
from treewright.runtime.annotation.annotator import Annotator
from treewright.runtime.annotation.blocks import Block
from treewright.runtime.annotation.language_checks import parse_language_codes
from treewright.runtime.dictionary.entries import Dictionary
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.options import Enhance, Options, PipelineTask

# Added, in nats, to each sentence's score for the network that its paragraph selects.
_PARAGRAPH_BONUS = 8.0
# In a language that the parent detects, a paragraph skips that detection only if it exceeds both limits.
_MIN_CERTAIN_SCORE = 12.0
_MIN_CERTAIN_KNOWN_WORD_RATE = 0.75


def create_annotator(
    model: LoadedModel,
    options: Options,
    rule_set: RuleSet | None = None,
    dictionary: Dictionary | None = None,
    outer_manifests: Sequence[Manifest] = (),
) -> Annotator:
    """Create the annotator of `model`. The parameters are those of `Annotator`."""
    annotator_class = RoutedAnnotator if model.parent else Annotator
    return annotator_class(model, options, rule_set, dictionary, outer_manifests)


class RoutedAnnotator(Annotator):
    """The annotator of a model that has `parent_languages`.

    The router selects the sentences that go directly to the model's own network. The parent annotates the
    others, except those that it detects as one of that network's languages.
    """

    def __init__(
        self,
        model: LoadedModel,
        options: Options,
        rule_set: RuleSet | None,
        dictionary: Dictionary | None,
        outer_manifests: Sequence[Manifest],
    ) -> None:
        assert model.parent
        manifest, parent_manifest = model.data.manifest, model.parent.data.manifest
        self._own_languages = manifest.own_languages
        self._has_new_language = not set(self._own_languages) <= set(parent_manifest.languages)
        # Text in a language of the parent has already passed the parent's test for foreign text.
        own_options = replace(options, mark_foreign=options.mark_foreign and self._has_new_language)
        super().__init__(model, own_options, rule_set, dictionary, outer_manifests)
        if options.enhance == Enhance.model and not parent_manifest.graph:
            options = replace(options, enhance=Enhance.rules)
        self._parent_annotator = create_annotator(
            model.parent, options, self.rule_set, dictionary, [*outer_manifests, manifest]
        )
        self._router = model.router
        self._known_word_counter = model.known_word_counter
        routes = {lang in self._own_languages for lang in parse_language_codes(options.lang)}
        self._fixed_route = routes.pop() if len(routes) == 1 else None

    def annotate_block(self, block: Block, map_batches: BatchMapper) -> None:
        """Annotate each sentence of `block` with the network of its language."""
        if self._fixed_route or self._options.task == PipelineTask.tokenize:
            super().annotate_block(block, map_batches)
            return
        routes = [self._route_sentences(paragraph.sentences) for paragraph in block.paragraphs]
        parent_block = block.select_sentences([[not is_own for is_own in values] for values in routes])
        self._parent_annotator.annotate_block(parent_block, map_batches)
        for paragraph, values in zip(block.paragraphs, routes, strict=True):
            for index, parse_input in enumerate(paragraph.parse_inputs):
                values[index] |= parse_input is not None and parse_input.sentence.lang in self._own_languages
        own_block = block.select_sentences(routes)
        super().annotate_block(own_block, map_batches)
        block.unknown_subword_rate = max(parent_block.unknown_subword_rate, own_block.unknown_subword_rate)

    def _route_sentences(self, sentences: list[Sentence]) -> list[bool]:
        """Return whether each sentence of a paragraph goes directly to the model's own network."""
        if self._fixed_route is not None:
            return [self._fixed_route] * len(sentences)
        texts = [sentence.text for sentence in sentences]
        if not self._has_new_language:
            return [self._is_certain(sentences, texts)] * len(sentences)
        scores = list(map(self._router.score_text, texts))
        paragraph_score = scores[0] if len(scores) == 1 else self._router.score_text(" ".join(texts))
        bonus = _PARAGRAPH_BONUS if paragraph_score > 0 else -_PARAGRAPH_BONUS
        return [score + bonus > 0 for score in scores]

    def _is_certain(self, sentences: list[Sentence], texts: list[str]) -> bool:
        """Return whether the parent would certainly detect a language of the model's own network."""
        scores = list(map(self._router.sum_word_scores, texts))
        if sum(scores) < _MIN_CERTAIN_SCORE or min(scores) < -_PARAGRAPH_BONUS:
            return False
        forms = [form for sentence in sentences for form in sentence.forms]
        word_counts = self._known_word_counter.count_words(
            [forms] * len(self._own_languages), self._own_languages
        )
        return any(known_count > _MIN_CERTAIN_KNOWN_WORD_RATE * count for known_count, count in word_counts)
