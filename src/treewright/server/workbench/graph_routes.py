"""Add or remove enhanced graphs, so that joined files have DEPS in every sentence or in none."""

from fastapi import APIRouter, Response

from treewright.document.columns import Column
from treewright.document.review_status import unpin_cells
from treewright.document.sentence import Sentence, has_complete_tree
from treewright.rules.enhanced.enhancer import Enhancer, write_enhanced_graph
from treewright.rules.enhanced.input_language import assign_languages
from treewright.server.model_registry import ModelRegistry
from treewright.server.responses import build_json_response
from treewright.server.workbench.schemas import SentencesRequest
from treewright.server.workbench.serializers import serialize_entry
from treewright.server.workbench.status_edits import find_tree_error


def add_graph_routes(router: APIRouter, models: ModelRegistry, enhancer: Enhancer) -> None:
    """Add the routes. Neither changes the basic tree, the tags or the status of a sentence."""

    @router.post("/add-graphs")
    def add_graphs(request: SentencesRequest) -> Response:
        sentences = request.parse_sentences()
        lang = models.get_fixed_language(request.lang)
        for sentence in sentences if lang else assign_languages(sentences):
            if has_complete_tree(sentence) and find_tree_error(sentence) is None:
                graph = enhancer.build_graph(sentence, lang or sentence.lang)
                write_enhanced_graph(sentence, *graph.to_conllu_cells())
        return build_json_response(list(map(serialize_entry, sentences)))

    @router.post("/remove-graphs")
    def remove_graphs(request: SentencesRequest) -> Response:
        sentences = request.parse_sentences()
        for sentence in sentences:
            _remove_graph(sentence)
        return build_json_response(list(map(serialize_entry, sentences)))


def _remove_graph(sentence: Sentence) -> None:
    sentence.empty_nodes = []
    for index in range(len(sentence)):
        unpin_cells(sentence, index, [Column.DEPS])
    sentence.clear_graph()
