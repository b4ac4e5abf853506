"""The routes that the workbench page calls.

The page holds the treebank, and each request contains the sentences to render or edit. Undo therefore needs
no parser, and the server's only state is the file of `--file`. These routes run on a separate thread pool,
so they do not queue behind API requests.
"""

import re
from collections.abc import Iterable
from http import HTTPStatus
from typing import Literal

from fastapi import APIRouter, HTTPException, Response
from pydantic import Field

from treewright.document.review_status import STATUS_DRAFT, set_comment
from treewright.document.sentence import BLANK, Sentence
from treewright.document.tagsets import UNIVERSAL_RELATIONS, UPOS_TAGS
from treewright.errors import InputError
from treewright.formats.conllu import parse_conllu_string
from treewright.formats.detection import RECORD_FORMATS, InputFormat, detect_format
from treewright.formats.sentence_ids import assign_sentence_id
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.runtime.options import Enhance
from treewright.server.middleware import WORKBENCH_PREFIX
from treewright.server.model_registry import ModelRegistry
from treewright.server.responses import build_json_response
from treewright.server.rest.schemas import Strict
from treewright.server.workbench.edit_types import Edit, EditAction
from treewright.server.workbench.editor import Editor
from treewright.server.workbench.graph_routes import add_graph_routes
from treewright.server.workbench.metadata_edits import delete_sentence, set_comments
from treewright.server.workbench.schemas import SentencesRequest, WorkbenchRequest
from treewright.server.workbench.sentence_language import MAX_AMBIGUOUS_WORD_COUNT, recover_language
from treewright.server.workbench.serializers import (
    encode_entries,
    format_edit_error,
    serialize_entry,
    serialize_view,
    summarize_uncertainty,
)
from treewright.server.workbench.status_edits import assign_initial_status
from treewright.server.workbench.treebank_file import TreebankFile
from treewright.server.workbench.unknown_labels import find_unknown_labels


# The field names of these models are the JSON keys that the page sends.
class _ImportRequest(WorkbenchRequest):
    text: str
    name: str | None = None
    input: Literal["text", "lines"] = "text"
    first_id: int = 1


class _InitialStatusRequest(SentencesRequest):
    is_human_annotated: bool


class _ViewRequest(SentencesRequest):
    context: tuple[str, str] = ("", "")
    """The text before and after the sentence in its paragraph."""


class _EditRequest(_ViewRequest):
    action: EditAction
    word: int = 1
    node: str = ""
    value: str = ""
    used_ids: tuple[str, ...] = ()


class _SentenceEditRequest(SentencesRequest):
    """An edit of the sentence at `index` that can also change the adjacent sentences."""

    action: Literal["comments", "delete"]
    index: int = Field(ge=0)
    value: str = ""
    used_ids: tuple[str, ...] = ()


class _SpliceRequest(Strict):
    revision: str
    start: int = Field(ge=0)
    n_removed: int = Field(ge=0)
    conllu: str


def create_workbench_router(
    models: ModelRegistry, enhancer: Enhancer, treebank_file: TreebankFile | None
) -> APIRouter:
    """Create the router. The `/file` routes exist only if `treebank_file` is given."""
    router = APIRouter(prefix=WORKBENCH_PREFIX, include_in_schema=False)

    @router.get("/settings")
    async def get_settings() -> Response:
        nlp = models.default_pipeline
        return build_json_response(
            {
                "model": nlp.name,
                "languages": models.get_languages(nlp),
                "lang": models.get_fixed_language(),
                "file": treebank_file.path.name if treebank_file else None,
                "upos": sorted({*UPOS_TAGS, *nlp.manifest.labels.upos} - {BLANK}),
                "deprels": sorted({*UNIVERSAL_RELATIONS, *nlp.manifest.labels.deprels} - {BLANK}),
            }
        )

    @router.post("/import")
    def import_text(request: _ImportRequest) -> Response:
        return _build_entries_response(_import_sentences(models, request))

    @router.post("/initial-status")
    def assign_statuses(request: _InitialStatusRequest) -> Response:
        return _build_entries_response(
            assign_initial_status(sentence, is_human_annotated=request.is_human_annotated)
            for sentence in request.parse_sentences()
        )

    @router.post("/sentence")
    def edit_sentence(request: _SentenceEditRequest) -> Response:
        sentences = request.parse_sentences()
        if request.index >= len(sentences):
            raise InputError(f"index is {request.index}, but conllu has {len(sentences)} sentences")
        if request.action == "delete":
            delete_sentence(sentences, request.index)
        else:
            set_comments(sentences, request.index, request.value, request.used_ids)
        return _build_entries_response(sentences)

    _add_editor_routes(router, models, enhancer)
    add_graph_routes(router, models, enhancer)
    if treebank_file is not None:
        _add_file_routes(router, treebank_file)
    return router


def _add_editor_routes(router: APIRouter, models: ModelRegistry, enhancer: Enhancer) -> None:
    def create_editor(request: WorkbenchRequest, lang: str | None = None) -> Editor:
        # The background batches must not evict the open sentence from the cache.
        is_open_sentence = isinstance(request, _ViewRequest)
        nlp = models.select_pipeline(
            None, lang or request.lang, enhance=Enhance.none, cache_encodings=is_open_sentence
        )
        return Editor(nlp, enhancer, models.get_fixed_language(lang or request.lang), request.has_graphs)

    def create_sentence_editor(
        request: _ViewRequest, sentence: Sentence, *, is_split: bool = False
    ) -> Editor:
        """Create an editor that keeps the language of a short sentence, and of the parts of a split one."""
        is_ambiguous = is_split or len(sentence) <= MAX_AMBIGUOUS_WORD_COUNT
        if not is_ambiguous or models.get_fixed_language(request.lang):
            return create_editor(request)
        lang = recover_language(sentence, request.context, lambda lang: create_editor(request, lang).nlp)
        return create_editor(request, lang)

    @router.post("/complete")
    def complete_sentences(request: SentencesRequest) -> Response:
        return _build_entries_response(create_editor(request).complete_sentences(request.parse_sentences()))

    @router.post("/uncertainties")
    def score_sentences(request: SentencesRequest) -> Response:
        sentences = create_editor(request).compute_confidences(request.parse_sentences())
        return build_json_response(list(map(summarize_uncertainty, sentences)))

    @router.post("/view")
    def render_sentence(request: _ViewRequest) -> Response:
        sentence = request.parse_sentences()[0]
        (sentence,) = create_sentence_editor(request, sentence).compute_confidences([sentence])
        return build_json_response(serialize_view(sentence))

    @router.post("/edit")
    def apply_edit(request: _EditRequest) -> Response:
        sentences = request.parse_sentences()
        edit = Edit(request.action, request.word, request.value, request.used_ids, request.node)
        try:
            is_split = edit.action == EditAction.split_sentence
            editor = create_sentence_editor(request, max(sentences, key=len), is_split=is_split)
            result = editor.apply_edit(edit, sentences)
        except InputError as error:
            raise InputError(format_edit_error(error, sentences)) from None
        return build_json_response(
            {
                "entries": list(map(serialize_entry, result.sentences)),
                "views": list(map(serialize_view, result.sentences)),
                "notes": result.notes,
                "unknownLabels": find_unknown_labels(edit, result.sentences[0], editor.nlp.manifest.labels),
            }
        )


def _add_file_routes(router: APIRouter, treebank_file: TreebankFile) -> None:
    @router.get("/file")
    def read_file() -> Response:
        revision, sentences = treebank_file.read_sentences()
        return build_json_response({"revision": revision, "entries": encode_entries(sentences)})

    @router.patch("/file")
    def save_file(request: _SpliceRequest) -> Response:
        try:
            revision = treebank_file.splice_sentences(
                request.revision, request.start, request.n_removed, request.conllu
            )
        except OSError as error:
            message = f"{treebank_file.path.name} cannot be written: {error.strerror}"
            raise HTTPException(HTTPStatus.INTERNAL_SERVER_ERROR, message) from None
        return build_json_response({"revision": revision})


def _import_sentences(models: ModelRegistry, request: _ImportRequest) -> list[Sentence]:
    """Read CoNLL-U unchanged, or parse raw text into drafts whose ids start at `request.first_id`."""
    text = request.text.removeprefix("\ufeff")
    source_name = request.name or "the text"
    if "\0" in text:
        line_number = len(re.split(r"\r\n?|\n", text[: text.index("\0")]))
        raise InputError(f"{source_name}:{line_number}: not text, or not UTF-8; save it as UTF-8")
    input_format, _ = detect_format(source_name, iter([text]))
    if input_format == InputFormat.conllu:
        return parse_conllu_string(text, source_name)
    if input_format in RECORD_FORMATS and request.name:
        raise InputError(
            f"{source_name} contains records; convert it to CoNLL-U with treewright parse, and open that"
        )
    nlp = models.select_pipeline(
        None, request.lang, enhance=Enhance.rules if request.has_graphs else Enhance.none
    )
    # The trailing space prevents a final SpaceAfter=No, which UD forbids if another text is appended.
    sentences = nlp(text.strip() + " ", input=request.input).sentences
    for sentence_id, sentence in enumerate(sentences, request.first_id):
        assign_sentence_id(sentence, str(sentence_id))
        set_comment(sentence, "status", STATUS_DRAFT)
    return sentences


def _build_entries_response(sentences: Iterable[Sentence]) -> Response:
    return build_json_response(encode_entries(sentences))
