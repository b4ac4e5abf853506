"""The routes of the JSON API: `/parse`, `/parse/batch` and `/health`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib.metadata import version
from itertools import tee
from typing import Any

from fastapi import APIRouter, Response

from treewright.document.hints import Hint, validate_hint_labels
from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.filesystem.line_reader import split_lines
from treewright.formats.concatenation import concatenate_documents
from treewright.formats.conllu import parse_conllu
from treewright.formats.conllu_writer import iter_conllu
from treewright.formats.detection import InputFormat
from treewright.formats.records import Record
from treewright.pipeline import Pipeline
from treewright.render.diagram import Figure
from treewright.render.json_output import OptionalFields, build_sentence_record
from treewright.render.rows import iter_csv_table
from treewright.render.svg import iter_svg_document, limit_svg_sentences
from treewright.render.tikz import iter_tikz_document
from treewright.runtime.options import PipelineTask
from treewright.server.model_registry import MAX_CACHED_PIPELINE_COUNT, ModelRegistry
from treewright.server.request_batcher import DocumentIterator, RequestBatcher
from treewright.server.responses import (
    JSON_MEDIA_TYPE,
    LanguageSampler,
    build_spooled_response,
    iter_json_object,
)
from treewright.server.rest import schemas
from treewright.server.rest.batch_items import build_batch_records
from treewright.server.sentence_limit import validate_sentence_sizes

ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Problem, "description": description}
    for status, description in {
        400: "The input or the hints are invalid",
        413: "The body is too large",
        422: "A field is missing, unknown or of the wrong type",
        503: "The queue is full, or the server is shutting down",
    }.items()
}
_MEDIA_TYPE_BY_OUTPUT = {
    "conllu": "text/plain",
    "csv": "text/csv",
    "svg": "image/svg+xml",
    "tikz": "text/x-tex",
}
_NON_JSON_RESPONSES: dict[int | str, dict[str, Any]] = {
    200: {"content": {media_type: {} for media_type in _MEDIA_TYPE_BY_OUTPUT.values()}}
}


def create_rest_router(models: ModelRegistry, batcher: RequestBatcher) -> APIRouter:
    """Create the router. The names of its route functions are OpenAPI operation ids, and must not change."""
    router = APIRouter(tags=["Parsing"])
    health_response = schemas.Health(
        version=version("treewright"),
        models={name: models.get_languages(nlp) for name, nlp in models.pipelines_by_name.items()},
    )

    def select_pipeline(settings: schemas.Settings) -> Pipeline:
        return models.select_pipeline(
            settings.model,
            settings.lang,
            task=PipelineTask(settings.task),
            enhance=settings.enhance,
            chunks=settings.chunks,
            terms=settings.terms,
            split_lines=settings.split_lines,
        )

    # Only requests with the same pipeline object can share a batch.
    set_output_format = lru_cache(MAX_CACHED_PIPELINE_COUNT)(Pipeline._with_output_format)

    def enable_preformatting(nlp: Pipeline, settings: schemas.Settings, output: str) -> Pipeline:
        return nlp if settings.phrases or settings.triples else set_output_format(nlp, output)

    @router.get("/health")
    async def health() -> schemas.Health:
        """Return the version and the loaded models. This responds even when all workers are busy."""
        return health_response

    @router.post(
        "/parse", response_model=schemas.ParseResponse, responses=ERROR_RESPONSES | _NON_JSON_RESPONSES
    )
    async def parse(request: schemas.ParseRequest) -> Response:
        """Parse a text or complete CoNLL-U, with the hints as constraints."""
        OptionalFields(request.phrases, request.triples).validate(request.output, request.task)
        if request.hints and request.task != PipelineTask.parse:
            raise InputError(f"hints need a tree, but task is {request.task}")
        nlp = select_pipeline(request)
        if request.input == InputFormat.conllu:
            return await batcher.run_in_worker(
                lambda: _build_parse_response(nlp, request, _complete_conllu(nlp, request)), len(request.text)
            )

        def build_response(documents: DocumentIterator) -> Response:
            return _build_parse_response(nlp, request, _apply_request_hints(nlp, request, next(documents)))

        if not request.hints:
            nlp = enable_preformatting(nlp, request, request.output)
        return await batcher.parse_texts(nlp, InputFormat(request.input), [request.text], build_response)

    @router.post("/parse/batch", response_model=schemas.BatchResponse, responses=ERROR_RESPONSES)
    async def parse_batch(request: schemas.BatchRequest) -> Response:
        """Parse several texts, and return one document per text, in input order."""
        OptionalFields(request.phrases, request.triples).validate("json", request.task)
        records = build_batch_records(request)
        texts = [record.text for record in records]
        nlp = enable_preformatting(select_pipeline(request), request, "json")

        def build_response(documents: DocumentIterator) -> Response:
            sampler = LanguageSampler(nlp)
            serialized_documents = (
                _serialize_record(record) | _serialize_document(sampler.sample_sentences(document), request)
                for record, document in zip(records, documents, strict=True)
            )
            return _build_model_response(nlp, {"documents": serialized_documents}, sampler)

        return await batcher.parse_texts(nlp, InputFormat(request.input), texts, build_response)

    return router


def _complete_conllu(nlp: Pipeline, request: schemas.ParseRequest) -> Iterator[Sentence]:
    """Yield the completed sentences. Sentences without hints are parsed in batches."""
    validate_sentence_sizes(request.text, request.input)
    hinted_numbers = {hint.sentence for hint in request.hints}
    numbered_sentences, lookahead = tee(enumerate(parse_conllu(split_lines([request.text]), "text"), 1))
    completed_sentences = nlp.complete_all(
        (sentence for number, sentence in lookahead if number not in hinted_numbers),
        overwrite=request.overwrite,
    )
    sentences = (
        sentence if number in hinted_numbers else next(completed_sentences)
        for number, sentence in numbered_sentences
    )
    return _apply_request_hints(nlp, request, sentences, overwrite=request.overwrite)


def _apply_request_hints(
    nlp: Pipeline, request: schemas.ParseRequest, sentences: Iterable[Sentence], *, overwrite: bool = False
) -> Iterator[Sentence]:
    """Yield all `sentences`, after re-parsing those for which `request` has hints."""
    hints_by_sentence = defaultdict(list)
    for hint in request.hints:
        hints_by_sentence[hint.sentence].append(Hint(hint.dependent, hint.head, hint.deprel, hint.sure))
    sentence_number = 0
    for sentence_number, sentence in enumerate(sentences, 1):
        if sentence_number in hints_by_sentence:
            hints = hints_by_sentence.pop(sentence_number)
            validate_hint_labels(sentence, hints, nlp.manifest.labels.deprels)
            yield nlp.complete(sentence, hints, overwrite=overwrite)
        else:
            yield sentence
    if hints_by_sentence:
        raise InputError(
            f"a hint refers to sentence {min(hints_by_sentence)}, but the sentence count is {sentence_number}"
        )


def _build_parse_response(
    nlp: Pipeline, request: schemas.ParseRequest, sentences: Iterable[Sentence]
) -> Response:
    sampler = LanguageSampler(nlp)
    sentences = sampler.sample_sentences(sentences)
    if request.output == "json":
        return _build_model_response(nlp, _serialize_document(sentences, request), sampler)
    if request.output == "svg":
        fragments = iter_svg_document(map(Figure, limit_svg_sentences(sentences, "split the text")))
    elif request.output == "tikz":
        fragments = iter_tikz_document(map(Figure, sentences))
    elif request.output == "csv":
        sentences = concatenate_documents(sentences, "text")  # This assigns the missing sentence ids.
        fragments = iter_csv_table(sentences, OptionalFields(request.phrases, request.triples))
    else:
        fragments = iter_conllu(concatenate_documents(sentences, "text"))
    media_type = _MEDIA_TYPE_BY_OUTPUT[request.output]
    return build_spooled_response(map(str.encode, fragments), media_type, sampler.get_warning)


def _build_model_response(nlp: Pipeline, content: dict[str, Any], sampler: LanguageSampler) -> Response:
    """Build a JSON response with the model name, the lazy `content`, and the warning if there is one."""
    get_warning = cache(sampler.get_warning)

    def iter_fields() -> Iterator[tuple[str, object]]:
        yield "model", nlp.name
        yield from content.items()
        if warning := get_warning():
            yield "warning", warning

    return build_spooled_response(iter_json_object(iter_fields()), JSON_MEDIA_TYPE, get_warning)


def _serialize_record(record: Record) -> dict[str, Any]:
    values = {"id": record.id, "fields": record.fields or None, "error": record.error}
    return {key: value for key, value in values.items() if value is not None}


def _serialize_document(sentences: Iterable[Sentence], settings: schemas.Settings) -> dict[str, Any]:
    optional_fields = OptionalFields(settings.phrases, settings.triples)
    return {"sentences": (build_sentence_record(sentence, optional_fields) for sentence in sentences)}
