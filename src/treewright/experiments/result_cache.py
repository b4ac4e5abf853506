"""The output directory of an experiment, as a content-addressed cache of models and parses."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.experiments.plan import SystemPlan, make_directory_name
from treewright.experiments.schema import EvaluationConfig, ParsingConfig
from treewright.filesystem.atomic_write import replace_file_atomically
from treewright.filesystem.checksums import compute_sha256
from treewright.filesystem.text_files import normalize_encoding
from treewright.formats.conllu import write
from treewright.model_format.directory import (
    BUNDLED_MODEL_NAMES,
    MANIFEST_FILE_NAME,
    find_model_directory,
    is_model_directory,
)
from treewright.training.recipe import Recipe

_MARKER_FILE_NAME = ".treewright-experiment"
_DIGEST_LENGTH = 12


class Trial(NamedTuple):
    """The evaluation of one row and seed on one test."""

    row: SystemPlan
    seed: int
    test: EvaluationConfig


class TrialMetadata(msgspec.Struct):
    """The JSON file that is written after a parse, and identifies the settings that produced it."""

    settings_digest: str = msgspec.field(name="settings")
    parse_checksum: str = msgspec.field(name="parse")
    given_head_count: int = msgspec.field(name="n_heads_given")


class ResultCache:
    """Identifies results by their settings and file contents, so the directory and the data can be moved."""

    def __init__(self, directory: Path, encoding: str) -> None:
        is_unmarked = directory.exists() and not (directory / _MARKER_FILE_NAME).exists()
        if is_unmarked and (directory.is_file() or any(directory.iterdir())):
            raise InputError(
                f"{directory}: exists and is not an experiment directory; set -o to another path"
            )
        self.directory = directory
        self.encoding = encoding
        self._compute_path_fingerprint = cache(_compute_path_fingerprint)

    def create_directory(self) -> None:
        """Create the output directory and its marker file, unless they exist."""
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / _MARKER_FILE_NAME).touch()

    def get_model_directory(self, row: SystemPlan, seed: int) -> Path:
        """Return the model directory of a run, which may not exist yet.

        Rows with identical training settings share a directory, which is named after the row that ran first.
        """
        if isinstance(row.source, Path):
            return row.source
        digest = self.compute_model_digest(row, seed)
        models_directory = self.directory / "models"
        if trained_directory := next(models_directory.glob(f"*-{digest}"), None):
            return trained_directory
        if checkpoint_directory := next(models_directory.glob(f"*-{digest}.checkpoints"), None):
            return checkpoint_directory.with_suffix("")
        return models_directory / f"{make_directory_name(row.name)}-{seed}-{digest}"

    def get_parse_path(self, trial: Trial) -> Path:
        """Return the path of the CoNLL-U output of `trial`."""
        row_directory = self.directory / "parses" / make_directory_name(trial.row.name)
        return row_directory / make_directory_name(trial.test.name) / f"seed-{trial.seed}.conllu"

    def read_valid_metadata(self, trial: Trial) -> TrialMetadata | None:
        """Return the metadata of `trial`, or None if its parse is missing, modified or out of date."""
        parse_path = self.get_parse_path(trial)
        try:
            metadata = msgspec.json.decode(parse_path.with_suffix(".json").read_bytes(), type=TrialMetadata)
            expected = self.compute_trial_digest(trial), compute_sha256(parse_path)
        except (FileNotFoundError, msgspec.DecodeError):
            return None
        return metadata if (metadata.settings_digest, metadata.parse_checksum) == expected else None

    def save_parse(self, trial: Trial, sentences: list[Sentence], given_head_count: int) -> None:
        """Write the output of `trial`, and then its metadata."""
        parse_path = self.get_parse_path(trial)
        parse_path.parent.mkdir(parents=True, exist_ok=True)
        write(sentences, parse_path)
        metadata = TrialMetadata(
            self.compute_trial_digest(trial), compute_sha256(parse_path), given_head_count
        )
        with replace_file_atomically(parse_path.with_suffix(".json")) as temporary_path:
            temporary_path.write_bytes(msgspec.json.encode(metadata))

    def compute_model_digest(self, row: SystemPlan, seed: int) -> str:
        """Return a digest of the trained model, or of the recipe, the seed and the models that it reads."""
        if not isinstance(row.source, Recipe):
            return self._compute_digest(str(row.source))
        bundled_directories = [
            str(find_model_directory(name))
            for name in row.source.list_input_models()
            if name in BUNDLED_MODEL_NAMES
        ]
        return self._compute_digest(replace(row.source, seed=seed), *bundled_directories)

    def compute_trial_digest(self, trial: Trial) -> str:
        """Return a digest of everything that the parse of `trial` depends on."""
        row, seed, test = trial
        model_digest = self.compute_model_digest(row, seed)
        parsing_settings = serialize_parsing_config(row.parsing_by_test[test.name])
        return self._compute_digest([model_digest, seed, serialize_evaluation_config(test), parsing_settings])

    def _compute_digest(self, *settings: object) -> str:
        values = self._replace_paths_with_fingerprints(msgspec.to_builtins(list(settings)))
        encoded = msgspec.json.encode([*values, normalize_encoding(self.encoding)], order="sorted")
        return hashlib.sha256(encoded).hexdigest()[:_DIGEST_LENGTH]

    def _replace_paths_with_fingerprints(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._replace_paths_with_fingerprints(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self._replace_paths_with_fingerprints, value))
        is_path = isinstance(value, str) and Path(value).is_absolute() and Path(value).exists()
        return self._compute_path_fingerprint(Path(value)) if is_path else value


def serialize_evaluation_config(test: EvaluationConfig) -> dict[str, Any]:
    """Return the digest input for `test`. Changing a key invalidates all stored parses."""
    return {
        "name": "",  # The name does not affect the parse.
        "gold": test.gold,
        "input": test.input,
        "given": test.given,
        "hints": test.hints,
        "grammar": test.grammar,
        "lexicon": test.lexicon,
        "parse": {},  # These settings are merged into the ParsingConfig of the trial.
    }


def serialize_parsing_config(parsing: ParsingConfig) -> dict[str, Any]:
    """Return the digest input for `parsing`. Changing a key invalidates all stored parses."""
    return {
        "lang": parsing.lang,
        "task": parsing.task,
        "hint_mode": parsing.hint_mode,
        "decoder": parsing.decoder,
        "grammar": parsing.grammar,
        "lexicon": parsing.lexicon,
        "enhance": parsing.enhance,
        "profile": parsing.profile,
        "chunks": parsing.chunks,
    }


def _compute_path_fingerprint(path: Path) -> list[str]:
    if not path.is_dir():
        return [path.name, compute_sha256(path)]  # The file name may determine the language.
    if is_model_directory(path):
        return [compute_sha256(path / MANIFEST_FILE_NAME)]  # It contains the checksums of the other files.
    return [compute_sha256(file_path) for file_path in sorted(path.iterdir()) if file_path.is_file()]
