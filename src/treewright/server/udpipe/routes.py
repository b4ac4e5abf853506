"""UDPipe's `/process` and `/models` routes, so that UDPipe clients work unchanged."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import tee
from typing import NamedTuple

import msgspec
from fastapi import APIRouter, Request, Response
from iso639 import Lang
from iso639.exceptions import DeprecatedLanguageValue, InvalidLanguageValue

from treewright.document.columns import Column
from treewright.document.provenance import clear_predictions, has_done_status
from treewright.document.review_status import ARC_COLUMNS, TAG_COLUMNS, set_comment
from treewright.document.sentence import BLANK, Sentence, get_column, set_column
from treewright.errors import InputError
from treewright.formats.detection import InputFormat
from treewright.formats.token_ranges import add_token_ranges
from treewright.normalization import normalize_nfc
from treewright.pipeline import Pipeline
from treewright.runtime.options import Enhance
from treewright.server.model_registry import ModelRegistry
from treewright.server.request_batcher import RequestBatcher
from treewright.server.responses import (
    JSON_MEDIA_TYPE,
    LanguageSampler,
    build_json_response,
    build_spooled_response,
)
from treewright.server.sentence_limit import validate_sentence_sizes
from treewright.server.udpipe.form_parser import parse_form_parameters
from treewright.server.udpipe.formats import (
    INPUT_READERS,
    OUTPUT_FORMATS,
    expand_unicode_escapes,
    remove_spacing_attributes,
)
from treewright.server.udpipe.openapi import build_process_operation

_COLUMNS_BY_STAGE = {"tagger": TAG_COLUMNS, "parser": ARC_COLUMNS}
_STAGES = ("tokenizer", *_COLUMNS_BY_STAGE)
_TOKENIZER_OPTIONS = ("normalized_spaces", "presegmented", "ranges")
_GENERIC_TOKENIZER = "generic_tokenizer"
_MAX_BYTES_PER_ENCODED_CHARACTER = 12  # Four bytes of UTF-8, each percent-encoded.


class _ModelVariant(NamedTuple):
    model_name: str
    lang: str | None
    """None if the language is detected."""


@dataclass(slots=True)
class _ProcessRequest:
    data: str
    model: str | None
    tokenizer_options: set[str] | None
    """None if `data` is already tokenized."""
    input_format: str
    columns: tuple[Column, ...]
    """The columns that the enabled stages predict."""
    output_format: str


def create_udpipe_router(models: ModelRegistry, batcher: RequestBatcher) -> APIRouter:
    """Create the router. The names of its route functions are OpenAPI operation ids, and must not change."""
    router = APIRouter(tags=["UDPipe"])
    variants_by_name, names_by_alias = _index_model_variants(models)
    default_name = models.default_pipeline.name

    async def list_models() -> Response:
        """List each model with language detection, and its variant for each fixed language."""
        return build_json_response(
            {"models": dict.fromkeys(variants_by_name, _STAGES), "default_model": default_name}
        )

    async def process(request: Request) -> Response:
        """Annotate `data`, with UDPipe's `model`, `tokenizer`, `input`, `tagger`, `parser` and `output`."""
        query_string, body = request.scope["query_string"], await request.body()
        content_type = request.headers.get("content-type", "")
        # Decoding a large body takes too long for the event loop.
        process_request = await batcher.run_in_worker(
            lambda: _parse_process_request(parse_form_parameters(query_string, body, content_type)),
            (len(query_string) + len(body)) // _MAX_BYTES_PER_ENCODED_CHARACTER,
        )
        name = names_by_alias.get(process_request.model or default_name)
        if name is None:
            raise InputError(
                f"unknown model {process_request.model!r}; this server has {', '.join(variants_by_name)}"
            )
        nlp = models.select_pipeline(*variants_by_name[name], enhance=Enhance.none)
        acknowledgements = [
            ", ".join(filter(None, [credit.name, credit.licence, credit.url]))
            for credit in nlp.manifest.credits
        ]

        def build_response(sentences: Iterable[Sentence]) -> Response:
            sampler = LanguageSampler(nlp)
            output_format = OUTPUT_FORMATS[process_request.output_format]
            fragments = _iter_process_json(
                {"model": name, "acknowledgements": acknowledgements},
                output_format.format_sentences(sampler.sample_sentences(sentences)),
            )
            return build_spooled_response(fragments, JSON_MEDIA_TYPE, sampler.get_warning)

        if process_request.tokenizer_options is None:
            return await batcher.run_in_worker(
                lambda: build_response(_annotate_tokenized_input(nlp, process_request)),
                len(process_request.data),
            )
        is_presegmented = "presegmented" in process_request.tokenizer_options
        return await batcher.parse_texts(
            nlp,
            InputFormat.lines if is_presegmented else InputFormat.text,
            [process_request.data],
            lambda documents: build_response(_apply_output_options(next(documents), process_request)),
        )

    for method in ("GET", "POST"):
        router.add_api_route("/models", list_models, methods=[method])
        router.add_api_route(
            "/process", process, methods=[method], openapi_extra=build_process_operation(method)
        )
    return router


def _iter_process_json(fields: dict[str, object], result_fragments: Iterable[str]) -> Iterator[bytes]:
    """Encode an object with `fields`, followed by the string `result`, which is encoded lazily."""
    yield msgspec.json.encode(fields).removesuffix(b"}") + b',"result":"'
    yield from (msgspec.json.encode(fragment)[1:-1] for fragment in result_fragments)
    yield b'"}'


def _index_model_variants(models: ModelRegistry) -> tuple[dict[str, _ModelVariant], dict[str, str]]:
    """Return the variants by the name that `/models` lists, and those names by each accepted alias."""
    variants_by_name = {name: _ModelVariant(name, None) for name in models.pipelines_by_name}
    names_by_alias = {name: name for name in variants_by_name}
    for model_name, nlp in models.pipelines_by_name.items():
        for lang in models.get_languages(nlp):
            name = f"{model_name}-{lang}"
            variants_by_name.setdefault(name, _ModelVariant(model_name, lang))
            prefixes = [name[:offset] for offset, character in enumerate(name) if character == "-"]
            aliases = [name, lang, *prefixes]
            with suppress(InvalidLanguageValue, DeprecatedLanguageValue):
                language = Lang(lang)
                aliases += [language.pt1, language.pt2b, language.pt3, language.name.lower()]
            # An alias keeps the first name that it was assigned.
            names_by_alias = dict.fromkeys(filter(None, aliases), name) | names_by_alias
    return variants_by_name, names_by_alias


def _parse_process_request(parameters: Mapping[str, str]) -> _ProcessRequest:
    if "data" not in parameters:
        raise InputError("the parameter data is missing")
    stages = [stage for stage in _STAGES if parameters.get(stage, "none") != "none"]
    input_format, _, input_options = (parameters.get("input") or "conllu").partition("=")
    tokenizer_options = None
    if "tokenizer" in stages:
        tokenizer_options = _parse_tokenizer_options(parameters["tokenizer"])
    elif input_format == _GENERIC_TOKENIZER:
        tokenizer_options = _parse_tokenizer_options(input_options)
    else:
        _validate_choice("input", input_format, (*INPUT_READERS, _GENERIC_TOKENIZER))
    output_format = (parameters.get("output") or "conllu").rstrip("=;")
    _validate_choice("output", output_format, tuple(OUTPUT_FORMATS))
    columns = tuple(column for stage in stages for column in _COLUMNS_BY_STAGE.get(stage, ()))
    # UDPipe normalizes its input first, so `TokenRange` counts the characters of the NFC text.
    data = normalize_nfc(parameters["data"].removeprefix("\ufeff"))
    return _ProcessRequest(
        data, parameters.get("model"), tokenizer_options, input_format, columns, output_format
    )


def _parse_tokenizer_options(value: str) -> set[str]:
    """Return the option names in `value`. Clients send "", "1" or "yes" only to enable the tokenizer."""
    options = {option.partition("=")[0].strip() for option in value.split(";")} - {"", "1", "yes"}
    for option in sorted(options):
        _validate_choice("a tokenizer option", option, _TOKENIZER_OPTIONS)
    return options


def _validate_choice(parameter_name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{parameter_name} is {value!r}; it must be one of {', '.join(choices)}")


def _apply_output_options(sentences: Iterable[Sentence], request: _ProcessRequest) -> Iterator[Sentence]:
    """Clear the columns that were not requested, assign ids, and apply the spacing and range options."""
    tokenizer_options = request.tokenizer_options or set()
    for sentence_number, sentence in enumerate(sentences, 1):
        for column in set(TAG_COLUMNS + ARC_COLUMNS).difference(request.columns):
            set_column(sentence, column, get_column(Sentence.from_forms(sentence.forms), column))
        _reset_comments(sentence, sentence_number)
        if "normalized_spaces" in tokenizer_options:
            remove_spacing_attributes(sentence)
        else:
            expand_unicode_escapes(sentence)
        if "ranges" in tokenizer_options:
            add_token_ranges(sentence)
        yield sentence


def _annotate_tokenized_input(nlp: Pipeline, request: _ProcessRequest) -> Iterator[Sentence]:
    """Predict the requested columns. Other columns are preserved, and their tags are inputs to the parser."""

    def needs_prediction(sentence: Sentence) -> bool:
        return bool(request.columns) and not has_done_status(sentence)

    validate_sentence_sizes(request.data, request.input_format)
    sentences = INPUT_READERS[request.input_format](request.data)
    sentences, lookahead = tee(sentences) if request.columns else (sentences, iter(()))
    predictions = nlp.complete_all(
        _copy_for_prediction(sentence, request) for sentence in filter(needs_prediction, lookahead)
    )
    for sentence_number, sentence in enumerate(sentences, 1):
        if needs_prediction(sentence):
            prediction = next(predictions)
            sentence.lang = prediction.lang
            if (lang := prediction.comment("lang")) and not sentence.comment("lang"):
                set_comment(sentence, "lang", lang)
            for column in request.columns:
                set_column(sentence, column, get_column(prediction, column))
            if Column.HEAD in request.columns and sentence.deps.count(BLANK) < len(sentence):
                sentence.deps, sentence.empty_nodes = prediction.deps, prediction.empty_nodes
        if request.input_format != "conllu":
            _reset_comments(sentence, sentence_number)
        yield sentence


def _copy_for_prediction(sentence: Sentence, request: _ProcessRequest) -> Sentence:
    prediction = sentence.copy()
    clear_predictions(prediction, overwrite=True)
    for column in set(TAG_COLUMNS).difference(request.columns):
        set_column(prediction, column, get_column(sentence, column)[:])
    return prediction


def _reset_comments(sentence: Sentence, sentence_number: int) -> None:
    """Keep only the document and paragraph markers, followed by `sent_id` and `text`, as UDPipe does.

    The `lang` of a foreign sentence is also kept.
    """
    text, lang = sentence.text, sentence.comment("lang")
    sentence.comments = [line for line in sentence.comments if line.startswith(("# newdoc", "# newpar"))]
    set_comment(sentence, "sent_id", str(sentence_number))
    set_comment(sentence, "text", text)
    if lang:
        set_comment(sentence, "lang", lang)
