"""Identify the model and options of a pipeline across runs and machines."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from treewright.filesystem.checksums import compute_sha256
from treewright.model_format.directory import BUNDLED_MODELS_DIRECTORY, MANIFEST_FILE_NAME
from treewright.rules.rule_set import BUNDLED_RULES_NAME
from treewright.runtime.options import Options


def compute_fingerprint(model_directory: Path, options: Options) -> dict[str, Any]:
    """Return the settings that affect results, with files replaced by their checksums.

    `threads`, `batch_rows` and `cache_encodings` affect only speed, and are omitted. The keys are stored in
    the `_settings.json` of shard directories, so changing one prevents existing runs from resuming.
    """
    from importlib.metadata import version

    dictionary_checksums = [compute_sha256(Path(path)) for path in options.dictionaries]
    return {
        "release": version("treewright"),
        "model": compute_sha256(model_directory / MANIFEST_FILE_NAME),
        "lang": options.lang,
        "task": options.task,
        "hint_mode": options.hint_mode,
        "grammars": list(map(_hash_rule_file, options.grammars)),
        "lexicons": list(map(_hash_rule_file, options.lexicons)),
        "enhance": options.enhance,
        "profile": options.profile and compute_sha256(Path(options.profile)),
        "chunks": options.chunks,
        "confidence": options.confidence,
        "ranges": options.ranges,
        "split_lines": options.split_lines,
        "argmax": options.argmax,
        # The settings of version 0.1.0 lack these keys.
        **({} if options.mark_foreign else {"mark_foreign": False}),
        **({"terms": True} if options.terms else {}),
        **({"dictionaries": dictionary_checksums} if dictionary_checksums else {}),
    }


def make_options_portable(options: Options) -> Options:
    """Return `options` with absolute paths, for a process (such as a Ray worker) in another directory."""
    return replace(
        options,
        grammars=tuple(map(_make_path_absolute, options.grammars)),
        lexicons=tuple(map(_make_path_absolute, options.lexicons)),
        dictionaries=tuple(str(Path(path).absolute()) for path in options.dictionaries),
        profile=options.profile and _make_path_absolute(options.profile),
    )


def get_portable_model_name(model_directory: Path) -> str | Path:
    """Return the name of a bundled model, whose install path differs between machines, or else the path."""
    return model_directory.name if model_directory.parent == BUNDLED_MODELS_DIRECTORY else model_directory


def _hash_rule_file(path: str) -> str:
    return path if path == BUNDLED_RULES_NAME else compute_sha256(Path(path))


def _make_path_absolute(path: str) -> str:
    return path if path == BUNDLED_RULES_NAME else str(Path(path).absolute())
