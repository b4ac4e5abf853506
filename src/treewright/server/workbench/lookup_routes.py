"""The workbench routes that read sentences without changing them: search, check, selection and figures."""

from itertools import islice
from typing import Literal

from fastapi import APIRouter, Response
from pydantic import Field

from treewright.checking.checker import run_checks
from treewright.checking.unknown_values import ValueCounts
from treewright.document.columns import Column
from treewright.render.diagram import Figure
from treewright.render.output_formats import render_figures
from treewright.selection.ranking import ErrorProfile, rank_drafts
from treewright.server.middleware import WORKBENCH_PREFIX
from treewright.server.model_registry import ModelRegistry
from treewright.server.responses import build_json_response
from treewright.server.workbench.find import find_matches
from treewright.server.workbench.schemas import SentencesRequest, WorkbenchRequest, parse_request_conllu


class _FindRequest(SentencesRequest):
    query: str = Field(pattern=r"\S")


class _CheckRequest(WorkbenchRequest):
    sentences: list[str]
    """The CoNLL-U of each sentence. The page cannot join a large treebank without freezing."""
    use_model: bool = True
    value_counts: dict[str, int] = Field({})
    """The frequency of labels and of single features in the rest of the treebank."""

    def group_value_counts(self) -> ValueCounts:
        counts: dict[Column, dict[str, int]] = {Column.DEPREL: {}, Column.FEATS: {}}
        for value, count in self.value_counts.items():
            counts[Column.FEATS if "=" in value else Column.DEPREL][value] = count
        return counts


class _SelectRequest(WorkbenchRequest):
    drafts: list[ErrorProfile]
    done_forms: list[str]
    count: int = Field(ge=1)


class _FigureRequest(SentencesRequest):
    output: Literal["svg", "tikz"]


def create_lookup_router(models: ModelRegistry) -> APIRouter:
    """Create the router. `page/types.d.ts` declares its responses."""
    router = APIRouter(prefix=WORKBENCH_PREFIX, include_in_schema=False)

    @router.post("/find")
    def find_in_sentences(request: _FindRequest) -> Response:
        warnings: list[str] = []
        matches = find_matches(request.query, request.parse_sentences(), warnings.append)
        return build_json_response({"matches": matches, "warnings": warnings})

    @router.post("/check")
    def check_sentences(request: _CheckRequest) -> Response:
        sentences = [sentence for conllu in request.sentences for sentence in parse_request_conllu(conllu)]
        result = run_checks(
            sentences,
            models.select_pipeline(None, request.lang) if request.use_model else None,
            reference_counts=request.group_value_counts(),
        )
        index_by_identity = {id(sentence): index for index, sentence in enumerate(sentences)}
        findings = [
            {"index": index_by_identity[id(finding.sentence)], **finding.to_dict()}
            for finding in result.findings
        ]
        return build_json_response({"findings": findings, "warning": result.warning})

    @router.post("/select")
    def select_drafts(request: _SelectRequest) -> Response:
        ranking = rank_drafts(request.drafts, request.done_forms)
        count = min(request.count, len(request.drafts))
        return build_json_response([index for index, _ in islice(ranking, count)])

    @router.post("/figure")
    def render_figure(request: _FigureRequest) -> Response:
        figures = map(Figure, request.parse_sentences()[:1])
        return build_json_response("".join(render_figures(figures, request.output)))

    return router
