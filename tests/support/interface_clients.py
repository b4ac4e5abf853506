"""Test clients with the same methods for the three interfaces: Python, the command line and HTTP."""

import json
from functools import cache
from itertools import count

import treewright
from treewright import InputError, pipeline
from treewright.cli.application import app
from treewright.formats.conllu import parse_conllu_string
from treewright.model_format.directory import BUNDLED_MODELS_DIRECTORY, MANIFEST_FILE_NAME
from treewright.render.diagram import Figure
from treewright.render.json_output import format_document_json
from treewright.render.svg import iter_svg_document

BUNDLED_MODEL_NAMES = sorted(
    path.parent.name for path in BUNDLED_MODELS_DIRECTORY.glob(f"*/{MANIFEST_FILE_NAME}")
)

load_cached_pipeline = cache(pipeline.load)


class InterfaceClient:
    """Base class of the clients.

    `parse_text` returns the output in document format, and `parse_records` returns the JSON of each record.
    """

    def __init__(self, model, base_directory):
        self.model = model
        self._base_directory = base_directory
        self._directory_numbers = count()

    def parse_to_sentences(self, text, **options):
        """Return the sentences of the CoNLL-U output."""
        return parse_conllu_string(self.parse_text(text, "conllu", **options), "output")

    def _create_unique_path(self, name):
        directory = self._base_directory / str(next(self._directory_numbers))
        directory.mkdir()
        return directory / name


class PythonClient(InterfaceClient):
    def parse_text(self, text, output, input="text"):
        document = load_cached_pipeline(self.model)(text, input=input)
        if output == "svg":
            return "".join(iter_svg_document(map(Figure, document)))
        treewright.write([document], path := self._create_unique_path("out.conllu"))
        return path.read_bytes().decode()

    def parse_records(self, texts, on_error="stop"):
        return [
            json.loads(format_document_json(document))
            for document in load_cached_pipeline(self.model).pipe(texts, on_error=on_error)
        ]


class CliClient(InterfaceClient):
    """Runs the command in this process, because starting a subprocess takes longer than most tests."""

    def parse_text(self, text, output, input="text"):
        return self.run_parse_command(text, "--output", output, "--input", input)

    def parse_records(self, texts, on_error="stop"):
        records = "".join(
            json.dumps({"id": record_id, "text": text}) + "\n" for record_id, text in enumerate(texts, 1)
        )
        lines = self.run_parse_command(records, "--output", "json", "--on-error", on_error).split("\n")[:-1]
        return list(map(json.loads, lines))

    def run_parse_command(self, text, *options):
        input_path, output_path = self._create_unique_path("text"), self._create_unique_path("out")
        input_path.write_bytes(text.encode())
        app(
            ["parse", str(input_path), "-o", str(output_path), "--model", self.model, *options],
            standalone_mode=False,
        )
        return output_path.read_bytes().decode()


class HttpClient(InterfaceClient):
    def __init__(self, model, client):
        self.model, self._client = model, client

    def parse_text(self, text, output, input="text"):
        return self.post_json("/parse", text=text, output=output, input=input).text

    def parse_records(self, texts, on_error="stop"):
        return self.post_json("/parse/batch", texts=texts, on_error=on_error).json()["documents"]

    def post_json(self, path, **fields):
        # json.dumps escapes non-ASCII characters, so the body can contain a lone surrogate.
        body = json.dumps({"model": self.model, **fields})
        response = self._client.post(path, content=body, headers={"Content-Type": "application/json"})
        if response.status_code == 400:
            raise InputError(response.json()["detail"])
        return response.raise_for_status()
