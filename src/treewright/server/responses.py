"""Build responses that can be large, with the unsupported-language warning."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from http import HTTPStatus
from random import Random
from tempfile import SpooledTemporaryFile

import msgspec
from starlette.background import BackgroundTask
from starlette.exceptions import HTTPException
from starlette.responses import Response, StreamingResponse

from treewright.document.sentence import Sentence
from treewright.pipeline import Pipeline
from treewright.runtime.annotation.foreign_text import ForeignTextSummary
from treewright.server.cancellation import raise_if_cancelled
from treewright.server.middleware import WARNING_HEADER

JSON_MEDIA_TYPE = "application/json"

_SAMPLE_SENTENCE_COUNT = 1000
# The maximum size of an in-memory body. A larger body is written to disk, and sent in slices of this size.
_SLICE_BYTES = 256 * 1024


class LanguageSampler:
    """Counts foreign sentences, and checks a reservoir sample for unsupported scripts, in bounded memory."""

    def __init__(self, nlp: Pipeline) -> None:
        self._nlp = nlp
        self._foreign_text = ForeignTextSummary(nlp.manifest)
        self._sample: list[Sentence] = []
        self._sentence_count = 0
        self._rng = Random(0)

    def sample_sentences(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Yield `sentences` unchanged, and add them to the uniform sample."""
        for sentence in sentences:
            self._foreign_text.add_sentence(sentence)
            self._sentence_count += 1
            if self._sentence_count <= _SAMPLE_SENTENCE_COUNT:
                self._sample.append(sentence)
            elif (index := self._rng.randrange(self._sentence_count)) < _SAMPLE_SENTENCE_COUNT:
                self._sample[index] = sentence
            yield sentence

    def get_warning(self) -> str | None:
        """Return the unsupported-language warning, or None."""
        return self._foreign_text.build_warning() or self._nlp.language_warning(self._sample)


def build_json_response(content: object) -> Response:
    """Encode `content` with msgspec, which is several times faster than validating it against a schema."""
    return Response(msgspec.json.encode(content), media_type=JSON_MEDIA_TYPE)


def build_spooled_response(
    fragments: Iterable[bytes], media_type: str, get_warning: Callable[[], str | None] = lambda: None
) -> Response:
    """Build a response of any size in constant memory, with the result of `get_warning` in a header.

    The body is completed in a temporary file before it is sent, so that a late error still sets the status.
    """
    with ExitStack() as cleanup:
        body_file = cleanup.enter_context(SpooledTemporaryFile(_SLICE_BYTES))
        try:
            for fragment in fragments:
                raise_if_cancelled()
                body_file.write(fragment)
            byte_count = body_file.tell()
            body_file.seek(0)
        except OSError as error:
            message = f"cannot write the response to the temporary directory (TMPDIR): {error.strerror}"
            raise HTTPException(HTTPStatus.INSUFFICIENT_STORAGE, message) from None
        headers = {"Content-Length": str(byte_count)}
        if warning := get_warning():
            headers[WARNING_HEADER] = json.dumps(warning)  # A header value must be a single line of ASCII.
        if byte_count <= _SLICE_BYTES:
            return Response(body_file.read(), headers=headers, media_type=media_type)
        cleanup.pop_all()
    slices = iter(partial(body_file.read, _SLICE_BYTES), b"")
    return StreamingResponse(
        slices, headers=headers, media_type=media_type, background=BackgroundTask(body_file.close)
    )


def iter_json_object(content: Mapping[str, object] | Iterable[tuple[str, object]]) -> Iterator[bytes]:
    """Encode an object lazily. A value that is an iterator becomes an array, and is encoded item by item."""
    yield b"{"
    for index, (key, value) in enumerate(content.items() if isinstance(content, Mapping) else content):
        yield b"," * bool(index) + msgspec.json.encode(key) + b":"
        if isinstance(value, Iterator):
            yield from _iter_json_array(value)
        else:
            yield msgspec.json.encode(value)
    yield b"}"


def _iter_json_array(items: Iterator[object]) -> Iterator[bytes]:
    yield b"["
    for index, item in enumerate(items):
        if index:
            yield b","
        if isinstance(item, dict) and any(isinstance(value, Iterator) for value in item.values()):
            yield from iter_json_object(item)
        else:
            yield msgspec.json.encode(item)
    yield b"]"
