"""The stage that adds enhanced graphs, from rules or from the graph parser."""

from treewright.document.columns import Column
from treewright.document.enhanced_deps import has_complete_graph
from treewright.document.sentence import Sentence, has_complete_tree
from treewright.errors import InputError
from treewright.rules.enhanced.enhancer import Enhancer, can_add_empty_nodes, write_enhanced_graph
from treewright.rules.enhanced.graph_builder import EnhancedGraph
from treewright.rules.enhanced.label_encoding import expand_graph
from treewright.runtime.annotation.blocks import StageContext
from treewright.runtime.annotation.language_checks import get_single_language
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.options import Enhance, Options
from treewright.runtime.parsing.graph_parser import GraphParser, build_graph_inputs
from treewright.runtime.parsing.parser import Parser
from treewright.runtime.parsing.sentence_state import EncodedSentence, ParseInput


class GraphStage:
    """Fills DEPS from the source that `options.enhance` selects. `model_lang` is None for detection."""

    def __init__(self, model: LoadedModel, parser: Parser, options: Options, model_lang: str | None) -> None:
        manifest = model.data.manifest
        self._parser = parser
        self._options = options
        self._model_lang = model_lang
        self._rules_lang = get_single_language(options.lang)
        self._enhancer = Enhancer(options.profile, model_profiles=manifest.profiles)
        self._graph_parser = GraphParser(manifest.graph, model.stage_functions) if manifest.graph else None
        if options.enhance == Enhance.model and not self._graph_parser:
            raise InputError(
                f"the model {manifest.name} has no graph parser; set enhance (--enhance) to rules, or train "
                "a graph parser with a [graph] section in a recipe"
            )

    def add_graphs(self, context: StageContext) -> None:
        """Write DEPS for each sentence of the block that has a tree and no graph."""
        if self._options.enhance == Enhance.rules:
            self._add_rule_graphs(context)
        elif self._options.enhance == Enhance.model:
            pending_sentences = [
                encoded for encoded in context.encoded_sentences if _needs_graph(encoded.sentence)
            ]
            pending_sentences += self._encode_skipped_sentences(context)
            list(context.map_batches(self._predict_graphs, self._parser.batch_for_arcs(pending_sentences)))
        else:
            # A valid file has DEPS in all sentences or in none, so the basic tree replaces a cleared graph.
            for sentence in filter(_needs_graph, context.block.sentences):
                if sentence.predictions.has_column(Column.DEPS):
                    write_enhanced_graph(sentence, *EnhancedGraph(sentence).to_conllu_cells())

    def _add_rule_graphs(self, context: StageContext) -> None:
        if not self._rules_lang:
            self._encode_skipped_sentences(context)  # The detected language selects the profile.
        for sentence in filter(_needs_graph, context.block.sentences):
            graph = self._enhancer.build_graph(sentence, self._rules_lang or sentence.lang)
            write_enhanced_graph(sentence, *graph.to_conllu_cells())

    def _encode_skipped_sentences(self, context: StageContext) -> list[EncodedSentence]:
        """Encode the fully annotated sentences that need a graph, and set their `lang`."""
        sentences = filter(_needs_graph, context.block.skipped_sentences)
        paragraphs = [[ParseInput.from_sentence(sentence)] for sentence in sentences]
        return self._parser.encode_and_detect_language(paragraphs, self._model_lang, context.map_batches)

    def _predict_graphs(self, batch: list[EncodedSentence]) -> None:
        assert self._graph_parser
        predict_arcs = self._graph_parser.predict_arcs
        graph_inputs = build_graph_inputs(batch, self._parser.arc_decoder)
        if len(graph_inputs) == len(batch):
            sentence_arcs = predict_arcs(graph_inputs)
        else:  # The batch is one long sentence, whose windows differ in length.
            window_arcs = [predict_arcs([graph_input])[0] for graph_input in graph_inputs]
            sentence_arcs = [{arc: label for arcs in window_arcs for arc, label in arcs.items()}]
        for encoded, arcs in zip(batch, sentence_arcs, strict=True):
            sentence = encoded.sentence
            markers = self._enhancer.load_profile(self._rules_lang or sentence.lang).markers
            graph = expand_graph(
                sentence,
                arcs,
                markers,
                allow_empty_nodes=can_add_empty_nodes(sentence),
                model_labels=self._graph_parser.labels,
            )
            write_enhanced_graph(sentence, *graph.to_conllu_cells())


def _needs_graph(sentence: Sentence) -> bool:
    return not has_complete_graph(sentence) and has_complete_tree(sentence)
