"""Find, verify, read and write model directories."""

import codecs
import gzip
import hashlib
import shutil
import warnings
from dataclasses import dataclass
from pathlib import Path

import msgspec
from tokenizers import Tokenizer

from treewright.errors import ModelError, TreewrightWarning
from treewright.filesystem.checksums import compute_sha256
from treewright.filesystem.text_files import PathLike, expand_user_path
from treewright.model_format.manifest import (
    FORMAT_VERSION,
    LabelUsage,
    LemmaTables,
    Manifest,
    MultiwordTables,
    RouterTable,
)

BUNDLED_MODELS_DIRECTORY = Path(__file__).parent.parent / "models"
BUNDLED_MODEL_NAMES = "base", "fast", "commercial"
MANIFEST_FILE_NAME = "manifest.json"
PARENT_DIRECTORY_NAME = "parent"

# Each stage is stored as NAME.onnx.
CORE_STAGE_NAMES = ("segmenter", "pieces", "lower", "tags", "lemmas", "upper", "labels")
_CHUNKER_STAGE_NAMES = ("chunks",)
_GRAPH_PARSER_STAGE_NAMES = ("graph", "graph_labels")
ALL_STAGE_NAMES = CORE_STAGE_NAMES + _CHUNKER_STAGE_NAMES + _GRAPH_PARSER_STAGE_NAMES

_TOKENIZER_FILE_NAME = "tokenizer.json.gz"
_TABLES_FILE_NAME = "tables.json.gz"
_REINSTALL_SUGGESTION = "copy or install the model again"


class Tables(msgspec.Struct, kw_only=True):
    """The schema of `tables.json.gz`. `usage` is keyed by language code."""

    usage: dict[str, LabelUsage]
    lemmas: LemmaTables
    multiword: MultiwordTables
    router: RouterTable | None = None
    """Set if the manifest has `parent_languages`."""
    multiword_by_language: dict[str, MultiwordTables] = {}
    """Replaces `multiword` in segmentation. It is empty unless two languages expand a token differently."""


@dataclass(slots=True)
class ModelData:
    """All parts of a model except its weights."""

    manifest: Manifest
    tokenizer: Tokenizer
    tables: Tables


class _ManifestVersion(msgspec.Struct):
    format_version: int


def find_model_directory(model: PathLike) -> Path:
    """Resolve a bundled model name or a path to a model directory. `./base` selects a local directory."""
    if model in BUNDLED_MODEL_NAMES:
        if Path(model, MANIFEST_FILE_NAME).is_file():
            message = f"using the bundled model {model}; for the directory of that name, write ./{model}"
            warnings.warn(message, TreewrightWarning, stacklevel=2)
        return BUNDLED_MODELS_DIRECTORY / model
    directory = expand_user_path(model)
    if not directory.is_dir():
        raise ModelError(
            f"{model}: no such model directory; the bundled models are: {', '.join(BUNDLED_MODEL_NAMES)}"
        )
    if not (directory / MANIFEST_FILE_NAME).is_file():
        raise ModelError(f"{model}: not a model directory, because it has no {MANIFEST_FILE_NAME}")
    return directory.resolve()


def is_model_directory(directory: Path) -> bool:
    """Return whether `directory` has a manifest of this format. Other programs use the same file name."""
    try:
        read_manifest(directory)
    except (ModelError, OSError):
        return False
    return True


def list_stage_names(manifest: Manifest) -> tuple[str, ...]:
    """Return the names of the core stages, and of the optional stages that `manifest` declares."""
    stage_names: tuple[str, ...] = CORE_STAGE_NAMES
    if manifest.chunker:
        stage_names += _CHUNKER_STAGE_NAMES
    if manifest.graph:
        stage_names += _GRAPH_PARSER_STAGE_NAMES
    return stage_names


def list_model_files(manifest: Manifest) -> list[str]:
    """Return the names of the files that the model requires, except the manifest."""
    return [_TOKENIZER_FILE_NAME, _TABLES_FILE_NAME, *(f"{name}.onnx" for name in list_stage_names(manifest))]


def get_stage_path(directory: Path, stage_name: str) -> Path:
    """Return the path of the ONNX file of one stage."""
    return directory / f"{stage_name}.onnx"


def read_verified_manifest(directory: Path) -> Manifest:
    """Read the manifest of `directory`, and verify the checksum of every model file."""
    manifest_path = directory / MANIFEST_FILE_NAME
    manifest = read_manifest(directory)
    if (
        manifest.parent_languages
        and not (path := directory / PARENT_DIRECTORY_NAME / MANIFEST_FILE_NAME).is_file()
    ):
        raise ModelError(f"{path}: the file is missing; {_REINSTALL_SUGGESTION}")
    for file_name in list_model_files(manifest):
        path = directory / file_name
        if not path.is_file():
            raise ModelError(f"{path}: the file is missing; {_REINSTALL_SUGGESTION}")
        if compute_sha256(path) != manifest.files.get(file_name):
            raise ModelError(f"{path}: corrupt (checksum mismatch); {_REINSTALL_SUGGESTION}")
    if _compute_manifest_checksum(manifest) != manifest.files.get(MANIFEST_FILE_NAME):
        raise ModelError(
            f"{manifest_path}: the labels or dimensions do not match the checksum; {_REINSTALL_SUGGESTION}"
        )
    return manifest


def find_network_directory(directory: Path, lang: str | None) -> Path:
    """Return `directory`, or the nested parent directory, whose own network parses `lang`.

    For a language that the model lacks, return the innermost directory, which is the least specialized.
    """
    manifest = read_manifest(directory)
    if lang in manifest.own_languages or not manifest.parent_languages:
        return directory
    return find_network_directory(directory / PARENT_DIRECTORY_NAME, lang)


def copy_model(source_directory: Path, target_directory: Path) -> None:
    """Copy the files that a model requires, including its parent model, to a new directory."""
    manifest = read_manifest(source_directory)
    target_directory.mkdir()
    for file_name in (MANIFEST_FILE_NAME, *list_model_files(manifest)):
        shutil.copyfile(source_directory / file_name, target_directory / file_name)
    if manifest.parent_languages:
        copy_model(source_directory / PARENT_DIRECTORY_NAME, target_directory / PARENT_DIRECTORY_NAME)


def read_model(directory: Path, manifest: Manifest | None = None) -> ModelData:
    """Read the model data. Pass the result of `read_verified_manifest` to avoid verifying twice."""
    manifest = manifest or read_verified_manifest(directory)
    tokenizer = Tokenizer.from_str(gzip.decompress((directory / _TOKENIZER_FILE_NAME).read_bytes()).decode())
    tables = msgspec.json.decode(gzip.decompress((directory / _TABLES_FILE_NAME).read_bytes()), type=Tables)
    return ModelData(manifest, tokenizer, tables)


def write_model(model: ModelData, directory: Path) -> None:
    """Write the tokenizer, tables and manifest into `directory`, which must contain the ONNX files."""
    (directory / _TOKENIZER_FILE_NAME).write_bytes(gzip.compress(model.tokenizer.to_str().encode(), mtime=0))
    (directory / _TABLES_FILE_NAME).write_bytes(gzip.compress(msgspec.json.encode(model.tables), mtime=0))
    manifest = model.manifest
    manifest.format_version = FORMAT_VERSION
    manifest.files = {name: compute_sha256(directory / name) for name in list_model_files(manifest)}
    manifest.files[MANIFEST_FILE_NAME] = _compute_manifest_checksum(manifest)
    (directory / MANIFEST_FILE_NAME).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")


def read_manifest(directory: Path) -> Manifest:
    """Read the manifest of `directory`, without verifying the files that it lists."""
    path = directory / MANIFEST_FILE_NAME
    content = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    try:
        version = msgspec.json.decode(content, type=_ManifestVersion).format_version
        if version > FORMAT_VERSION:
            raise ModelError(
                f"{path}: format_version is {version}, but this release supports up to {FORMAT_VERSION}; "
                "upgrade treewright"
            )
        return msgspec.json.decode(content, type=Manifest)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise ModelError(f"{path}: corrupt ({error}); {_REINSTALL_SUGGESTION}") from None


def _compute_manifest_checksum(manifest: Manifest) -> str:
    """Hash the fields that must match the ONNX files. The name and the credits stay editable."""
    sizes = manifest.encoder.width, manifest.encoder.n_positions
    content = msgspec.json.encode(
        [
            manifest.labels,
            *sizes,
            *filter(
                None,
                [manifest.chunker, manifest.graph, manifest.fine_tuned_languages, manifest.parent_languages],
            ),
        ]
    )
    return hashlib.sha256(content).hexdigest()
