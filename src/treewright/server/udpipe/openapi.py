"""The OpenAPI description of `/process`. FastAPI cannot derive it, because the route parses its own form."""

from typing import Any

from treewright.server.udpipe.formats import INPUT_READERS, OUTPUT_FORMATS

_STAGE_DESCRIPTION = "If present and not `none`, this stage runs and overwrites its columns."
# Each parameter has an example, because Swagger UI would otherwise send the value "string".
_PARAMETERS: dict[str, dict[str, Any]] = {
    "data": {"description": "The input text.", "example": "I saw men with hats."},
    "model": {"description": "A name that /models lists, or a language code.", "example": ""},
    "tokenizer": {
        "description": "If present and not `none`, `data` is raw text. "
        "Options are separated by `;`: `normalized_spaces`, `presegmented`, `ranges`.",
        "example": "yes",
    },
    "input": {
        "description": f"The format if `tokenizer` is absent: {', '.join(INPUT_READERS)}, generic_tokenizer.",
        "example": "conllu",
    },
    "tagger": {"description": _STAGE_DESCRIPTION, "example": "yes"},
    "parser": {"description": _STAGE_DESCRIPTION, "example": "yes"},
    "output": {"description": "The format of `result`.", "enum": list(OUTPUT_FORMATS), "example": "conllu"},
}
_STRING = {"type": "string"}
_RESULT_SCHEMA = {
    "type": "object",
    "properties": {
        "model": _STRING,
        "acknowledgements": {"type": "array", "items": _STRING},
        "result": _STRING,
    },
}
_RESPONSES = {
    "200": {"content": {"application/json": {"schema": _RESULT_SCHEMA}}},
    "400": {"description": "The input or a parameter is invalid", "content": {"text/plain": {}}},
}


def build_process_operation(method: str) -> dict[str, Any]:
    """Return the parameters and responses of `/process`: query parameters for GET, and a form for POST."""
    schemas = {name: _STRING | schema for name, schema in _PARAMETERS.items()}
    if method == "GET":
        parameters = [
            {
                "name": name,
                "in": "query",
                "required": name == "data",
                "description": schema["description"],
                "schema": schema,
            }
            for name, schema in schemas.items()
        ]
        return {"parameters": parameters, "responses": _RESPONSES}
    form = {"schema": {"type": "object", "required": ["data"], "properties": schemas}}
    content = dict.fromkeys(["application/x-www-form-urlencoded", "multipart/form-data"], form)
    return {"requestBody": {"required": True, "content": content}, "responses": _RESPONSES}
