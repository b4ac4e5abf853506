"""The route `/search`, with its request and response schemas."""

import io
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Any, Literal

import msgspec
from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict, Field

from treewright.errors import InputError
from treewright.filesystem.line_reader import read_text_blocks
from treewright.formats.concatenation import concatenate_documents
from treewright.formats.detection import InputFormat
from treewright.formats.sources import InputSource
from treewright.query.block_search import KeyValues, search_blocks
from treewright.query.blocks import Block, iter_conllu_blocks, iter_sentence_blocks
from treewright.query.missing_annotation import compute_annotation_level, detect_missing_annotation
from treewright.query.records import build_count_records, build_count_rows, iter_match_records
from treewright.query.syntax import parse_key, parse_request
from treewright.server.cancellation import raise_if_cancelled
from treewright.server.middleware import MIB
from treewright.server.model_registry import ModelRegistry
from treewright.server.request_batcher import DocumentIterator, RequestBatcher
from treewright.server.responses import (
    JSON_MEDIA_TYPE,
    LanguageSampler,
    build_spooled_response,
    iter_json_object,
)
from treewright.server.rest import schemas
from treewright.server.rest.routes import ERROR_RESPONSES

_MAX_MATCH_BYTES = 64 * MIB  # Each match repeats the text of its sentence.


class SearchRequest(schemas.Strict):
    """The body of `/search`."""

    model_config = ConfigDict(
        json_schema_extra={"examples": [{"pattern": "pattern { V -[obj]-> O }", "text": "I saw men."}]}
    )

    pattern: str
    """A request in the syntax of Grew."""
    text: str
    input: Literal["text", "lines", "tokens", "conllu", "html", "markdown"] = "text"
    """The text is parsed first, unless it is CoNLL-U that has the annotation that the pattern reads."""
    count: list[str] = Field([], max_length=20)
    """Keys such as `V.lemma`. If the list is not empty, the response has `counts` instead of `matches`."""
    limit: int = Field(1000, ge=0, le=100_000)
    """The maximum number of matches or counts in the response. It does not affect `total`."""
    model: str | None = None
    lang: str | None = None
    split_lines: bool = False


class SearchMatch(BaseModel):
    """One assignment of the variables of the pattern."""

    sent_id: str | None
    text: str
    nodes: dict[str, schemas.Word | schemas.EmptyNode | None]
    """The node of each variable. Null represents the artificial root node."""
    labels: dict[str, str | None]
    """The label of each named arc."""


class SearchResponse(BaseModel):
    """The result of `/search`."""

    total: int
    """The number of matches."""
    matches: list[SearchMatch] | None = None
    counts: list[dict[str, str | int | None]] | None = None
    """The value of each key and `count`, by descending count."""
    warnings: list[str]


class _PreparedSearch:
    """The state of one request. The constructor validates the pattern and the keys."""

    def __init__(self, body: SearchRequest) -> None:
        self._body = body
        self._request = parse_request(body.pattern)
        self._keys = [parse_key(key, self._request) for key in body.count]

    def build_conllu_response(self) -> Response | None:
        """Search the text as CoNLL-U, or return None if it must be parsed first."""
        text_blocks = read_text_blocks(io.StringIO(self._body.text, newline=""), "text")
        source, needs_parse = detect_missing_annotation(
            InputSource(text_blocks, InputFormat.conllu, "text"),
            compute_annotation_level(self._request, self._keys),
        )
        return None if needs_parse else self.build_response(iter_conllu_blocks(source))

    def build_response(self, blocks: Iterable[Block], sampler: LanguageSampler | None = None) -> Response:
        body, warnings = self._body, list[str]()
        counts: Counter[KeyValues] = Counter()
        matches: list[msgspec.Raw] = []
        remaining_bytes = _MAX_MATCH_BYTES
        for result in search_blocks(self._request, blocks, lambda result: result, warn=warnings.append):
            raise_if_cancelled()
            counts.update(result.count_values(self._keys))
            remaining_count = 0 if body.count else body.limit - len(matches)
            for record in iter_match_records(islice(result.iter_matches(), remaining_count)):
                matches.append(msgspec.Raw(msgspec.json.encode(record)))
                if (remaining_bytes := remaining_bytes - len(matches[-1])) < 0:
                    raise InputError(f"the matches exceed {_MAX_MATCH_BYTES // MIB} MiB; set a lower limit")
        content: dict[str, Any] = {"total": counts.total()}
        if body.count:
            content["counts"] = build_count_records(body.count, build_count_rows(counts)[: body.limit])
        else:
            content["matches"] = matches
        language_warning = sampler.get_warning() if sampler else None
        content["warnings"] = [*warnings, *filter(None, [language_warning])]
        return build_spooled_response(iter_json_object(content), JSON_MEDIA_TYPE, lambda: language_warning)


def create_search_router(models: ModelRegistry, batcher: RequestBatcher) -> APIRouter:
    """Create the router. The name of its route function is an OpenAPI operation id, and must not change."""
    router = APIRouter(tags=["Search"])

    @router.post("/search", response_model=SearchResponse, responses=ERROR_RESPONSES)
    async def search(request: SearchRequest) -> Response:
        """Find or count the matches of a pattern in CoNLL-U, or in a text that is parsed first."""
        prepared_search = await batcher.run_in_worker(lambda: _PreparedSearch(request), len(request.pattern))
        if request.input == InputFormat.conllu and (
            response := await batcher.run_in_worker(prepared_search.build_conllu_response, len(request.text))
        ):
            return response
        nlp = models.select_pipeline(request.model, request.lang, split_lines=request.split_lines)

        def build_response(documents: DocumentIterator) -> Response:
            sampler = LanguageSampler(nlp)
            sentences = concatenate_documents(sampler.sample_sentences(next(documents)), "text")
            return prepared_search.build_response(iter_sentence_blocks(sentences), sampler)

        return await batcher.parse_texts(nlp, InputFormat(request.input), [request.text], build_response)

    return router
