"""Read, merge and validate recipes, and resolve their paths."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from treewright.config import merge_settings, read_toml
from treewright.config_schema import convert_settings
from treewright.errors import InputError
from treewright.filesystem.text_files import expand_user_path
from treewright.model_format.directory import BUNDLED_MODEL_NAMES
from treewright.rules.language_data import find_bundled_file
from treewright.rules.rule_set import BUNDLED_RULES_NAME
from treewright.training.recipe import LANGUAGE_CODE_PATTERN, NetworkSettings, Recipe, validate_hint_schedule

_MODEL_KEYS = ("from", "encoder", "teacher")
_PATH_KEYS = ("extends", "data")


def build_recipe(
    path: Path | None,
    overrides: dict[str, Any],
    *,
    data_directory: Path | None = None,
    lang: str | None = None,
) -> Recipe:
    """Return the validated recipe in the file `path`, if any, with `overrides` applied.

    An override of None is ignored. `lang` is the default for treebanks without one. `data_directory`
    replaces the directory that the recipe's data files are relative to.
    """
    settings = _read_recipe_settings(path, ()) if path else {}
    default_data_directory = Path(settings.pop("data", ""))
    try:
        recipe = convert_settings(merge_recipes(settings, overrides), Recipe)
        if lang is not None and not re.fullmatch(LANGUAGE_CODE_PATTERN, lang):
            raise InputError(f"lang (--lang) is {lang!r}; it must be one language code")
        for treebank in recipe.treebanks:
            treebank.lang = treebank.lang or lang
        validate_hint_schedule(recipe.parser.hints)
        _validate_data_sources(recipe)
        _validate_initial_model(recipe)
        _validate_teachers(recipe)
    except InputError as error:
        raise InputError(f"{path}: {error}" if path else str(error)) from None
    _resolve_data_paths(recipe, data_directory or default_data_directory)
    _resolve_rule_paths(recipe, path.parent if path else Path())
    return recipe


def read_recipe_data(path: Path, data_directory: Path | None) -> Recipe:
    """Return the recipe in `path` with its data paths resolved, without validating its input models."""
    settings = _read_recipe_settings(path, ())
    default_data_directory = Path(settings.pop("data", ""))
    recipe = convert_settings(settings, Recipe, location=path)
    _resolve_data_paths(recipe, data_directory or default_data_directory)
    return recipe


def merge_recipes(defaults: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    """Merge recipe settings. Either `from` or `encoder` in `overrides` replaces both in `defaults`."""
    if overrides.get("from") or overrides.get("encoder"):
        defaults = {key: value for key, value in defaults.items() if key not in ("from", "encoder")}
    return merge_settings(defaults, overrides)


def resolve_relative_path(settings_path: Path, path: str) -> str:
    """Return `path` as an absolute path, resolved against the directory of `settings_path`."""
    return str((settings_path.parent / expand_user_path(path)).absolute())


def resolve_model_path(settings_path: Path, model: str) -> str:
    """Return `model` as an absolute path, or unchanged if it is the name of a bundled or Hub model.

    It is a path if it starts with "." or "~", or if that directory exists and no bundled model has its name.
    """
    path = resolve_relative_path(settings_path, model)
    is_path = model.startswith((".", "~")) or (model not in BUNDLED_MODEL_NAMES and Path(path).is_dir())
    return path if is_path else model


def resolve_model_paths(settings_path: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of the recipe `settings` with `resolve_model_path` applied to every model."""

    def resolve_keys(table: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
        model_keys = (key for key in keys if table.get(key) and isinstance(table[key], str))
        return table | {key: resolve_model_path(settings_path, table[key]) for key in model_keys}

    settings = resolve_keys(settings, _MODEL_KEYS)
    if isinstance(segmenter := settings.get("segmenter"), dict):
        settings["segmenter"] = resolve_keys(segmenter, ["from"])
    if isinstance(teachers := settings.get("teachers"), dict):
        settings["teachers"] = resolve_keys(teachers, teachers.keys())
    return settings


def _read_recipe_settings(path: Path, visited_paths: tuple[Path, ...]) -> dict[str, Any]:
    """Read `path` and merge it over the recipe that it extends, with model and directory paths resolved."""
    if path.resolve() in visited_paths:
        raise InputError(f"{path}: the recipe extends itself")
    settings = read_toml(path, normalize=False)
    for key in (*_PATH_KEYS, *_MODEL_KEYS):
        if not isinstance(value := settings.get(key, ""), str):
            raise InputError(f"{path}: {key} must be a string, but it is {value!r}")
        if value and key in _PATH_KEYS:
            settings[key] = resolve_relative_path(path, value)
    settings = resolve_model_paths(path, settings)
    base_path = settings.pop("extends", None)
    defaults = _read_recipe_settings(Path(base_path), (*visited_paths, path.resolve())) if base_path else {}
    if "data" not in defaults and settings.keys() & {"treebank", "raw", "lemmas"}:
        settings.setdefault("data", str(path.parent))
    return merge_recipes(defaults, settings)


def _resolve_data_paths(recipe: Recipe, data_directory: Path) -> None:
    def resolve_paths(paths: list[str]) -> list[str]:
        return [str(data_directory / expand_user_path(path)) for path in paths]

    for treebank in recipe.treebanks:
        treebank.train = resolve_paths(treebank.train)
        treebank.dev = resolve_paths(treebank.dev)
        if treebank.test:
            treebank.test = resolve_paths(treebank.test)
    for raw_text in recipe.raw:
        raw_text.files = resolve_paths(raw_text.files)
    for lemma_list in recipe.lemmas or []:
        lemma_list.files = resolve_paths(lemma_list.files)


def _resolve_rule_paths(recipe: Recipe, recipe_directory: Path) -> None:
    def resolve_paths(paths: list[str]) -> list[str]:
        return [
            path if path == BUNDLED_RULES_NAME else str(recipe_directory / expand_user_path(path))
            for path in paths
        ]

    recipe.parser.grammar = resolve_paths(recipe.parser.grammar)
    recipe.parser.lexicon = resolve_paths(recipe.parser.lexicon)
    if recipe.graph and recipe.graph.profile:
        recipe.graph.profile = str(recipe_directory / expand_user_path(recipe.graph.profile))


def _validate_data_sources(recipe: Recipe) -> None:
    if not any(treebank.train for treebank in recipe.treebanks):
        raise InputError('no training files; add a [[treebank]] with train = ["FILE"]')
    for treebank in recipe.treebanks:
        if treebank.dev and (treebank.own_conventions or treebank.model_labelled):
            raise InputError(
                f"dev is {treebank.dev}, but a treebank with own_conventions or model_labelled cannot select "
                "checkpoints; remove dev"
            )
    for lang in filter(None, (source.lang for source in (*recipe.treebanks, *recipe.raw))):
        # Language codes are case-sensitive, so the model would not use that language's bundled rules.
        if lang != lang.lower() and find_bundled_file(lang.lower(), "*"):
            raise InputError(f"lang {lang!r} would define a new language; use {lang.lower()!r}")


def _validate_initial_model(recipe: Recipe) -> None:
    network = recipe.network
    if recipe.parent and recipe.encoder:
        raise InputError("set `from` or `encoder`, not both")
    if recipe.parent and network != NetworkSettings():
        raise InputError(
            "a fine-tuned model keeps the architecture of the model in `from`; "
            "remove [network], or set `encoder` instead"
        )
    if network.small and (network.layers or network.frozen_layers or network.piece_layers):
        raise InputError(
            "network.small uses none of the encoder's layers; remove layers, frozen_layers and piece_layers"
        )
    if recipe.segmenter_teacher and (recipe.parent or network.small):
        raise InputError("[segmenter_teacher] needs the layers of `encoder`; remove `from` and network.small")
    if recipe.frozen and recipe.lemmas:
        raise InputError("a frozen model keeps its parent's lemma tables; remove [[lemmas]]")
    if recipe.frozen and recipe.segmenter.parent:
        raise InputError("a frozen model keeps its parent's segmenter; remove `from` in [segmenter]")
    if recipe.frozen and recipe.graph and recipe.graph.train_encoder:
        raise InputError("a frozen model keeps its parent's encoder; remove frozen or graph.train_encoder")
    if recipe.frozen and not (recipe.parent and (recipe.chunker or recipe.graph or recipe.segmenter.epochs)):
        raise InputError("frozen requires a model in `from`, and [chunker], [graph] or segmenter.epochs")


def _validate_teachers(recipe: Recipe) -> None:
    if recipe.teacher and not recipe.raw:
        raise InputError("teacher requires text to parse; add a [[raw]] section to the recipe")
    raw_languages = {raw_text.lang for raw_text in recipe.raw}
    if unused_languages := sorted(recipe.teachers.keys() - raw_languages):
        raise InputError(
            f"teachers has an entry for {', '.join(unused_languages)}, but no [[raw]] section has that lang"
        )
    missing_languages = sorted(raw_languages - recipe.teachers.keys())
    if recipe.teachers and not recipe.teacher and missing_languages:
        raise InputError(
            f"the raw text in {', '.join(missing_languages)} has no teacher; set teacher (--teacher)"
        )
