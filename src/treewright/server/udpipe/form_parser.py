"""Parse form parameters as strict UTF-8. Starlette's parser accepts invalid bytes and corrupts the text."""

import re
from io import BytesIO
from urllib.parse import unquote_to_bytes

from python_multipart import parse_form
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import Field, File

from treewright.errors import InputError

# `unquote_to_bytes` creates an object for each escape, so a value is decoded in slices that end before a "%".
_SLICE_PATTERN = re.compile(rb".{1,65536}[^%]*", re.DOTALL)
_FIELD_PATTERN = re.compile(rb"[^&]+")


def parse_form_parameters(query_string: bytes, body: bytes, content_type: str) -> dict[str, str]:
    """Return the query parameters, overridden by those of a URL-encoded or multipart body."""
    is_multipart = content_type.lower().startswith("multipart/")
    try:
        body_parameters = _parse_multipart(body, content_type) if is_multipart else _parse_urlencoded(body)
        return _parse_urlencoded(query_string) | body_parameters
    except UnicodeError:
        raise InputError("the request is not valid UTF-8; convert the text to UTF-8") from None
    except FormParserError as error:
        raise InputError(f"the multipart body is malformed: {error}") from None


def _parse_urlencoded(data: bytes) -> dict[str, str]:
    fields = (match[0].partition(b"=") for match in _FIELD_PATTERN.finditer(data))
    return {_unquote(name): _unquote(value) for name, _, value in fields}


def _unquote(value: bytes) -> str:
    return b"".join(map(unquote_to_bytes, _SLICE_PATTERN.findall(value.replace(b"+", b" ")))).decode()


def _parse_multipart(body: bytes, content_type: str) -> dict[str, str]:
    fields: list[Field] = []
    files: list[File] = []
    parse_form({"Content-Type": content_type.encode()}, BytesIO(body), fields.append, files.append)
    values_by_name = {field.field_name: field.value for field in fields}
    for file in files:
        with file.file_object as stream:
            stream.seek(0)
            values_by_name[file.field_name] = stream.read()
    return {name.decode(): (value or b"").decode() for name, value in values_by_name.items() if name}
