"""The route `/select` and its schemas."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from treewright.formats.conllu import parse_conllu_string
from treewright.selection.selector import select_sentences
from treewright.server.model_registry import ModelRegistry
from treewright.server.request_batcher import RequestBatcher
from treewright.server.responses import (
    JSON_MEDIA_TYPE,
    LanguageSampler,
    build_spooled_response,
    iter_json_object,
)
from treewright.server.rest.routes import ERROR_RESPONSES
from treewright.server.rest.schemas import Strict
from treewright.server.sentence_limit import validate_sentence_sizes


class SelectRequest(Strict):
    """The body of `/select`."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"text": "1\tYes\t_\t_\t_\t_\t_\t_\t_\t_"}]})

    text: str
    """The treebank, as CoNLL-U."""
    count: int = Field(20, ge=1)
    """The maximum number of sentences."""
    model: str | None = None
    """A model name that /health lists. Default: the first model."""
    lang: str | None = None
    """A language code, or several such as `en,pt`. Default: the server's `--lang`, or else detected."""


class Selection(BaseModel):
    """A sentence to review. `index` is its 0-based index in `text`."""

    index: int
    sent_id: str | None
    location: str
    text: str
    word_count: int
    expected_errors: float
    score: float


class SelectResponse(BaseModel):
    """The selected sentences, best first."""

    model: str
    warning: str | None = None
    selections: list[Selection]


def create_select_router(models: ModelRegistry, batcher: RequestBatcher) -> APIRouter:
    """Create the router. The name of its route function is an OpenAPI operation id, and must not change."""
    router = APIRouter(tags=["Selection"])

    @router.post("/select", response_model=SelectResponse, responses=ERROR_RESPONSES)
    async def select(request: SelectRequest) -> Response:
        """List the sentences of a treebank that have the most expected errors for the effort."""
        nlp = models.select_pipeline(request.model, request.lang)

        def build_response() -> Response:
            validate_sentence_sizes(request.text, "conllu")
            sentences, sampler = parse_conllu_string(request.text, "text"), LanguageSampler(nlp)
            selections = select_sentences(sentences, request.count, nlp, sampler.sample_sentences)
            warning = sampler.get_warning()
            content = {
                "model": nlp.name,
                **({"warning": warning} if warning else {}),
                "selections": (selection.to_dict() for selection in selections),
            }
            return build_spooled_response(iter_json_object(content), JSON_MEDIA_TYPE, lambda: warning)

        return await batcher.run_in_worker(build_response, len(request.text))

    return router
