"""Build a recipe from the directory of a UD treebank: its files, credits, starting model and schedule."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

import regex
from msgspec.structs import asdict

from treewright.errors import InputError
from treewright.filesystem.text_files import DEFAULT_ENCODING, get_base_name
from treewright.formats.conllu import read
from treewright.model_format.directory import ModelData, find_model_directory, read_manifest, read_model
from treewright.model_format.manifest import is_non_commercial
from treewright.progress import logger
from treewright.rules.language_identifier import get_file_name_language
from treewright.runtime.features.subwords import (
    MAX_UNKNOWN_SUBWORD_RATE,
    SubwordEncoder,
    compute_unknown_subword_rate,
)
from treewright.training.datasets.corpus import sample_items
from treewright.training.networks.devices import select_device
from treewright.training.recipe import DEFAULT_ENCODER, Recipe
from treewright.training.recipe_loader import build_recipe, merge_recipes
from treewright.training.ud_credits import read_treebank_credit

_DEFAULT_PARENT = "base"
_GPU_ENCODER = "FacebookAI/xlm-roberta-base"
# With this many words, a GPU trains a larger encoder from its pretrained weights instead of `base`.
_MIN_LARGE_TREEBANK_WORD_COUNT = 100_000
_COVERAGE_SAMPLE_WORD_COUNT = 20_000
# The margin keeps a file that differs from the sample below the limit that training enforces.
_MAX_PARENT_UNKNOWN_SUBWORD_RATE = MAX_UNKNOWN_SUBWORD_RATE / 2
# The parent's vocabulary has some letters of other scripts, but none of their words.
_MAX_OTHER_SCRIPT_WORD_FRACTION = 0.2
_MAX_DEV_SENTENCE_COUNT = 500
# The number of epochs is inversely proportional to the square root of the number of words.
_REFERENCE_WORD_COUNT = 40_000
_REFERENCE_EPOCH_COUNT = 10
_MIN_EPOCH_COUNT, _MAX_EPOCH_COUNT = 2, 30
_GPU_EPOCH_FACTOR = 2
# A segmenter without a parent starts from random weights, and its epochs are much faster than the parser's.
_NEW_SEGMENTER_EPOCH_FACTOR = 3

_FILE_STEM_PATTERN = re.compile(
    r"(?P<prefix>.*[-_.]|)(?P<split>train|dev|test)(?P<part>[-_].+)?", re.IGNORECASE
)
_OTHER_SCRIPT_PATTERN = regex.compile(r"[^\P{L}\p{Latin}\p{Cyrillic}\p{Common}]")
_MAX_LISTED_NAME_COUNT = 3


def build_directory_recipe(
    directory: Path,
    overrides: dict[str, Any] | None = None,
    *,
    lang: str | None = None,
    device: str | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Recipe:
    """Return the recipe for the treebank in `directory`, with the recipe settings `overrides` applied."""
    overrides = overrides or {}
    treebank = _find_splits(directory) | asdict(read_treebank_credit(directory))
    logger.info(f"{treebank['name']}; licence: {treebank['licence'] or 'not stated'}")
    forms = [
        form
        for path in treebank["train"]
        for sentence in read(path, encoding=encoding)
        for form in sentence.forms
    ]
    has_gpu = select_device(device).type == "cuda"
    if overrides.get("from") or overrides.get("encoder"):
        settings = {key: overrides.get(key) for key in ("from", "encoder")}
    else:
        settings = _select_initial_model(forms, treebank["licence"], has_gpu)

    is_known_language = False
    if parent := settings.get("from"):
        parent_languages = read_manifest(find_model_directory(parent)).languages
        is_known_language = (lang or get_file_name_language(treebank["train"][0])) in parent_languages
    else:
        settings["licence"] = treebank["licence"]
    settings |= _select_schedule(
        len(forms), has_gpu=has_gpu, has_parent=bool(parent), is_known_language=is_known_language
    )
    settings |= {"dev_sentences": _MAX_DEV_SENTENCE_COUNT, "treebank": [treebank]}
    return build_recipe(None, merge_recipes(merge_recipes({}, settings), overrides), lang=lang)


def _find_splits(directory: Path) -> dict[str, Any]:
    """Return the paths of the train, dev and test files. The parts of a split are used if it has no file."""
    matches = {
        path: match
        for path in sorted(directory.iterdir())
        if path.is_file()
        and not path.name.startswith(".")
        and (name := get_base_name(path)).suffix.lower() == ".conllu"
        and (match := _FILE_STEM_PATTERN.fullmatch(name.stem))
    }
    # Other files, such as a parser's output, do not belong to a treebank that has UD's file names.
    matches = {path: match for path, match in matches.items() if get_file_name_language(path)} or matches
    if len(prefixes := sorted({match["prefix"].lower() for match in matches.values()})) > 1:
        patterns = _format_names([f"{prefix}*" for prefix in prefixes])
        raise InputError(
            f"{directory}: has the files of several treebanks ({patterns}); "
            "select files with --train and --dev, or with a recipe"
        )
    path_by_part: dict[str, dict[str | None, str]] = defaultdict(dict)
    for path, match in matches.items():
        path_by_part[match["split"].lower()].setdefault(match["part"], str(path))
    if "train" not in path_by_part and "dev" in path_by_part:
        logger.info("the treebank has no train file: training on its dev file")
        path_by_part["train"] = path_by_part.pop("dev")
    if "train" not in path_by_part:
        raise InputError(
            f"{directory}: has no train file such as xx_name-ud-train.conllu, but "
            f"{_describe_contents(directory, list(matches))}"
        )
    return {
        split: [paths[None]] if None in paths else list(paths.values())
        for split, paths in path_by_part.items()
    }


def _describe_contents(directory: Path, test_paths: list[Path]) -> str:
    """Return what `directory` has instead of a train file, and the remedy."""
    if test_paths:
        return (
            f"only {_format_names([path.name for path in test_paths])}; a model that learns a test file "
            f"cannot be evaluated on it; to train on it regardless, pass --train {test_paths[0]} instead of "
            f"the directory, with --from {_DEFAULT_PARENT} for the Latin or Cyrillic script"
        )
    if subdirectory_names := sorted({path.parent.name for path in directory.glob("*/*-ud-*.conllu*")}):
        return f"treebanks in subdirectories ({_format_names(subdirectory_names)}); pass one of those"
    if archive_names := sorted(path.name for path in directory.glob("*train*.conllu.*")):
        return f"only {_format_names(archive_names)}; decompress or rename it to .conllu or .conllu.gz"
    return "no file of a UD treebank; to train on other files, pass --train FILE..."


def _format_names(names: list[str]) -> str:
    return ", ".join(names[:_MAX_LISTED_NAME_COUNT]) + (", ..." if names[_MAX_LISTED_NAME_COUNT:] else "")


def _select_initial_model(forms: list[str], licence: str, has_gpu: bool) -> dict[str, Any]:
    """Return the recipe setting `from` or `encoder` for a treebank with `forms` and `licence`."""
    model = read_model(find_model_directory(_DEFAULT_PARENT))
    if not _has_script_coverage(model, sample_items(forms, _COVERAGE_SAMPLE_WORD_COUNT)):
        reason = f"{_DEFAULT_PARENT} lacks its script"
    elif has_gpu and len(forms) >= _MIN_LARGE_TREEBANK_WORD_COUNT:
        reason = "it is large, and a GPU is available"
    else:
        advice = "" if is_non_commercial(licence) else "; for commercial use, pass --from commercial"
        logger.info(
            f"fine-tuning {_DEFAULT_PARENT}, whose licence ({model.manifest.licence}) the new model keeps"
            + advice
        )
        return {"from": _DEFAULT_PARENT}
    encoder = _GPU_ENCODER if has_gpu else DEFAULT_ENCODER
    logger.info(f"training the treebank on the encoder {encoder}, because {reason}")
    return {"encoder": encoder}


def _has_script_coverage(model: ModelData, forms: list[str]) -> bool:
    encode_word = SubwordEncoder(model.tokenizer, model.manifest.encoder.n_positions).encode_word
    other_script_count = sum(bool(_OTHER_SCRIPT_PATTERN.search(form)) for form in forms)
    return (
        other_script_count <= _MAX_OTHER_SCRIPT_WORD_FRACTION * len(forms)
        and compute_unknown_subword_rate(list(map(encode_word, forms))) <= _MAX_PARENT_UNKNOWN_SUBWORD_RATE
    )


def _select_schedule(
    word_count: int, *, has_gpu: bool, has_parent: bool, is_known_language: bool
) -> dict[str, Any]:
    """Return the recipe sections with the numbers of epochs. An omitted section keeps its default."""
    epoch_count = _REFERENCE_EPOCH_COUNT * (_REFERENCE_WORD_COUNT / max(word_count, 1)) ** 0.5
    epoch_count = min(max(round(epoch_count), _MIN_EPOCH_COUNT), _MAX_EPOCH_COUNT)
    if has_gpu:
        epoch_count *= _GPU_EPOCH_FACTOR
    if word_count < _REFERENCE_WORD_COUNT:
        # The default reaches a minimum number of steps.
        is_tiny = epoch_count >= _MAX_EPOCH_COUNT
        return {} if is_known_language or is_tiny else {"parser": {"epochs": epoch_count}}
    # Unlike `epochs`, `max_epochs` replaces a parent's weights only for a clear gain.
    return {
        "parser": {"max_epochs" if is_known_language else "epochs": epoch_count},
        "segmenter": {"max_epochs": epoch_count * (1 if has_parent else _NEW_SEGMENTER_EPOCH_FACTOR)},
    }
