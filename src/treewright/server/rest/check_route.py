"""The route `/check` and its schemas."""

import io

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from treewright.checking import findings
from treewright.checking.checker import run_checks
from treewright.checking.reader import parse_treebank_lines
from treewright.document.sentence import Sentence
from treewright.server.model_registry import ModelRegistry
from treewright.server.request_batcher import RequestBatcher
from treewright.server.responses import JSON_MEDIA_TYPE, build_spooled_response, iter_json_object
from treewright.server.rest.routes import ERROR_RESPONSES
from treewright.server.rest.schemas import Strict


class CheckRequest(Strict):
    """The body of `/check`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"text": "1\tYes\tyes\tINTJJ\t_\t_\t0\troot\t_\t_"}]}
    )

    text: str
    """The CoNLL-U text to check."""
    reference: str = ""
    """CoNLL-U text that is included in the consistency and frequency statistics, but is not checked."""
    model: str | None = None
    """A model name that /health lists. Default: the first model."""
    lang: str | None = None
    """A language code, or several such as `en,pt`. Default: the server's `--lang`, or else detected."""
    use_model: bool = True
    """If false, run only the checks that need no model."""
    limit: int | None = Field(None, ge=1)
    """The maximum number of findings."""
    min_score: float = Field(0, ge=0, le=1)
    """Omit findings with a lower score. 1 keeps only definite errors."""


class Finding(BaseModel):
    """A likely error in one word. `score` is 1 for a definite error."""

    sent_id: str | None
    location: str
    word: int | None
    form: str | None
    category: findings.Category
    reason: str
    suggestion: dict[str, str | int]
    score: float


class CheckResponse(BaseModel):
    """The findings, most likely first. `model` is null if `use_model` was false."""

    model: str | None
    warning: str | None = None
    findings: list[Finding]


def create_check_router(models: ModelRegistry, batcher: RequestBatcher) -> APIRouter:
    """Create the router. The name of its route function is an OpenAPI operation id, and must not change."""
    router = APIRouter(tags=["Checking"])

    @router.post("/check", response_model=CheckResponse, responses=ERROR_RESPONSES)
    async def check(request: CheckRequest) -> Response:
        """List the likely annotation errors of a treebank, most likely first."""
        nlp = models.select_pipeline(request.model, request.lang) if request.use_model else None

        def build_response() -> Response:
            reference = _parse_field(request.reference, "reference")
            result = run_checks(_parse_field(request.text, "text"), nlp, reference=reference)
            selected_findings = result.select_findings(request.min_score, request.limit)
            content = {
                "model": nlp and nlp.name,
                **({"warning": result.warning} if result.warning else {}),
                "findings": (finding.to_dict() for finding in selected_findings),
            }
            return build_spooled_response(iter_json_object(content), JSON_MEDIA_TYPE, lambda: result.warning)

        return await batcher.run_in_worker(build_response, len(request.text) + len(request.reference))

    return router


def _parse_field(text: str, field_name: str) -> list[Sentence | findings.Finding]:
    return parse_treebank_lines(io.StringIO(text, newline=""), field_name)
