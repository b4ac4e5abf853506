"""Conversion of an experiment file to rows, tests and seeds, which are validated before anything runs."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from treewright.config import merge_settings, read_toml
from treewright.config_schema import convert_settings
from treewright.errors import InputError, TreewrightError
from treewright.experiments.evaluation_inputs import validate_evaluation_config
from treewright.experiments.grid import GRID_KEY, Settings, expand_grid, inherit_settings
from treewright.experiments.schema import EvaluationConfig, ExperimentConfig, ParsingConfig, SystemConfig
from treewright.filesystem.text_files import expand_user_path
from treewright.model_format.directory import find_model_directory, read_verified_manifest
from treewright.model_format.manifest import UNKNOWN_LANGUAGE, Manifest
from treewright.rules.enhanced.enhancer import validate_profile
from treewright.rules.rule_set import BUNDLED_RULES_NAME, validate_rule_files
from treewright.runtime.annotation.language_checks import validate_languages
from treewright.runtime.options import Enhance
from treewright.training.datasets.corpus import get_declared_languages
from treewright.training.recipe import Recipe
from treewright.training.recipe_loader import (
    build_recipe,
    resolve_model_path,
    resolve_model_paths,
    resolve_relative_path,
)

_INHERITED_KEYS = {GRID_KEY, *SystemConfig.__struct_fields__} - {"name"}
_MAX_DIRECTORY_NAME_LENGTH = 100


class SystemPlan(NamedTuple):
    """A validated row of the experiment."""

    name: str
    source: Path | Recipe
    """The directory of a trained model, or the recipe to train once per seed."""
    seeds: list[int]
    parsing_by_test: dict[str, ParsingConfig]
    """The parsing options, keyed by test name."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ExperimentPlan:
    """A validated experiment, with expanded grids and absolute paths."""

    title: str
    rows: list[SystemPlan]
    tests: list[EvaluationConfig]
    metrics: list[str]
    baseline: SystemPlan | None


def read_plan(path: Path, *, data_directory: Path | None = None) -> ExperimentPlan:
    """Read and validate the experiment file at `path`. `data_directory` overrides its `data` setting."""
    settings = read_toml(path, normalize=False)
    with prefix_errors(str(path)):
        row_defaults = {key: settings.pop(key) for key in _INHERITED_KEYS & settings.keys()}
        config = convert_settings(settings, ExperimentConfig)
        if data_directory:
            data_directory = data_directory.absolute()
        elif config.data:
            data_directory = Path(resolve_relative_path(path, config.data))
        tests = [
            _build_test(test_settings, path, data_directory)
            for section in config.tests
            for test_settings in expand_grid(section, "test")
        ]
        if not tests:
            raise InputError('the experiment has no tests; add a [[test]] with gold = "FILE"')
        row_sections = [inherit_settings(row_defaults, section) for section in config.rows or [{}]]
        rows = [
            _build_row(row_settings, tests, path, data_directory)
            for section in row_sections
            for row_settings in expand_grid(section, "row")
        ]
        _check_unique_directory_names("rows", [row.name for row in rows])
        _check_unique_directory_names("tests", [test.name for test in tests])
        baseline = None if config.baseline is None else find_row_by_name(rows, config.baseline)
    return ExperimentPlan(
        title=config.title, rows=rows, tests=tests, metrics=config.metrics, baseline=baseline
    )


def find_row_by_name(rows: list[SystemPlan], name: str) -> SystemPlan:
    """Return the row called `name`, or raise `InputError`."""
    for row in rows:
        if row.name == name:
            return row
    raise InputError(f"no row is named {name!r}; the rows are {', '.join(repr(row.name) for row in rows)}")


def make_directory_name(name: str) -> str:
    """Convert the name of a row or test to a portable directory name."""
    return re.sub(r"[^\w+=.]+", "-", name.lower())[:_MAX_DIRECTORY_NAME_LENGTH].strip("-.")


@contextmanager
def prefix_errors(location: str) -> Iterator[None]:
    """Re-raise any `TreewrightError` as an `InputError` whose message starts with `location`."""
    try:
        yield
    except TreewrightError as error:
        raise InputError(f"{location}: {error}") from None


def _build_test(settings: Settings, plan_path: Path, data_directory: Path | None) -> EvaluationConfig:
    with prefix_errors(f"test {settings['name']!r}"):
        test = convert_settings(settings, EvaluationConfig)
        if data_directory:
            test.gold = str(data_directory / expand_user_path(test.gold))
        else:
            test.gold = resolve_relative_path(plan_path, test.gold)
        _check_data_file_exists(test.gold)
        test.grammar = _resolve_rule_files(test.grammar, plan_path)
        test.lexicon = _resolve_rule_files(test.lexicon, plan_path)
        validate_rule_files(test.grammar, test.lexicon)
        convert_settings(test.parse, ParsingConfig)  # Report an error under the test's name, not a row's.
    return test


def _build_row(
    settings: Settings, tests: list[EvaluationConfig], plan_path: Path, data_directory: Path | None
) -> SystemPlan:
    with prefix_errors(f"row {settings['name']!r}"):
        system = convert_settings(settings, SystemConfig)
        if bool(system.model) == bool(system.recipe or system.train):
            raise InputError(
                "set either model, or recipe or train; model cannot be combined with the other two"
            )
        source: Path | Recipe
        if system.model:
            source = find_model_directory(resolve_model_path(plan_path, system.model))
        else:
            source = _build_row_recipe(system, plan_path, data_directory)
        seeds = system.seeds or [source.seed if isinstance(source, Recipe) else 0]
        if len(set(seeds)) < len(seeds):
            raise InputError(
                f"seeds is {seeds}, which has a duplicate; runs with the same seed are identical"
            )
        parsing_by_test = {
            test.name: _build_parsing_config(merge_settings(system.parse, test.parse), test, plan_path)
            for test in tests
        }
        _check_model_capabilities(source, list(parsing_by_test.values()))
    return SystemPlan(system.name, source, seeds, parsing_by_test)


def _check_model_capabilities(source: Path | Recipe, parsing_configs: list[ParsingConfig]) -> None:
    """Raise `InputError` if the model will not support one of `parsing_configs`, before any training."""
    recipe = source if isinstance(source, Recipe) else None
    existing_model = recipe.parent if recipe else source
    manifest = None
    if isinstance(existing_model, str | Path):
        manifest = read_verified_manifest(find_model_directory(existing_model))
    languages = _collect_languages(manifest, recipe)
    inherits_graph_parser = manifest and manifest.graph and (recipe is None or recipe.frozen)
    has_graph_parser = inherits_graph_parser or (recipe and recipe.graph)
    for parsing in parsing_configs:
        accepts_any_language = UNKNOWN_LANGUAGE in languages or parsing.task != "parse"
        if parsing.lang and not accepts_any_language:
            validate_languages([parsing.lang], sorted(languages))
        if parsing.enhance == Enhance.model and not has_graph_parser:
            raise InputError(
                'enhance is "model", but the model has no graph parser; set enhance = "rules", '
                "or train a graph parser with [graph]"
            )


def _collect_languages(manifest: Manifest | None, recipe: Recipe | None) -> set[str]:
    """Return the languages of the existing model and those that training on `recipe` adds."""
    languages = set(manifest.languages) if manifest else set()
    if recipe:
        languages.update(raw_corpus.lang for raw_corpus in recipe.raw)
        for treebank in recipe.treebanks:
            if declared_languages := get_declared_languages(treebank):
                languages.update(declared_languages)
            elif manifest is None:  # With a parent model, training uses one of the parent's languages.
                languages.add(UNKNOWN_LANGUAGE)
    return languages


def _build_row_recipe(system: SystemConfig, plan_path: Path, data_directory: Path | None) -> Recipe:
    if "seed" in system.train:
        raise InputError(
            "train.seed would make all runs identical; list seeds instead, as in seeds = [1, 2, 3]"
        )
    overrides = _resolve_override_paths(system.train, plan_path)
    recipe_path = Path(_resolve_existing_file(system.recipe, plan_path)) if system.recipe else None
    if data_directory is None and (recipe_path is None or "treebank" in overrides):
        data_directory = plan_path.parent.absolute()  # The experiment file lists the treebanks.
    recipe = build_recipe(recipe_path, overrides, data_directory=data_directory)
    _validate_recipe_files(recipe)
    return recipe


def _resolve_override_paths(train_settings: Settings, plan_path: Path) -> Settings:
    """Resolve the model, rule and profile paths of a `train` table relative to the experiment file."""
    overrides = resolve_model_paths(plan_path, train_settings)
    for section_name, key in (("parser", "grammar"), ("parser", "lexicon"), ("graph", "profile")):
        if isinstance(section := overrides.get(section_name), dict) and key in section:
            paths: str | list[str] = convert_settings(section[key], str | list[str])  # type: ignore[arg-type]
            if isinstance(paths, list):
                overrides[section_name] = section | {key: _resolve_rule_files(paths, plan_path)}
            else:
                overrides[section_name] = section | {key: resolve_relative_path(plan_path, paths)}
    return overrides


def _validate_recipe_files(recipe: Recipe) -> None:
    treebank_paths = (treebank.train + treebank.dev for treebank in recipe.treebanks)
    for path in chain(*treebank_paths, *(raw_corpus.files for raw_corpus in recipe.raw)):
        _check_data_file_exists(path)
    for model in recipe.list_input_models():
        find_model_directory(model)  # Raises ModelError if the model does not exist.
    validate_rule_files(recipe.parser.grammar, recipe.parser.lexicon)
    if recipe.graph and recipe.graph.profile:
        _check_file_exists(recipe.graph.profile)
        validate_profile(recipe.graph.profile)


def _build_parsing_config(settings: Settings, test: EvaluationConfig, plan_path: Path) -> ParsingConfig:
    parsing = convert_settings(settings, ParsingConfig)
    parsing.grammar = _resolve_rule_files(parsing.grammar, plan_path)
    parsing.lexicon = _resolve_rule_files(parsing.lexicon, plan_path)
    if parsing.profile:
        parsing.profile = _resolve_existing_file(parsing.profile, plan_path)
    validate_rule_files(parsing.grammar, parsing.lexicon)
    validate_profile(parsing.profile)
    with prefix_errors(f"test {test.name!r}"):
        if parsing.decoder == "argmax" and (parsing.enhance != Enhance.none or parsing.chunks):
            raise InputError('enhance and chunks require a tree, which decoder = "argmax" does not guarantee')
        validate_evaluation_config(test, parsing.lang)
    return parsing


def _resolve_rule_files(paths: list[str], plan_path: Path) -> list[str]:
    return [path if path == BUNDLED_RULES_NAME else _resolve_existing_file(path, plan_path) for path in paths]


def _resolve_existing_file(path: str, plan_path: Path) -> str:
    resolved_path = resolve_relative_path(plan_path, path)
    _check_file_exists(resolved_path)
    return resolved_path


def _check_file_exists(path: str) -> None:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file")


def _check_data_file_exists(path: str) -> None:
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file; if the data is in another directory, set data (--data)")


def _check_unique_directory_names(section_type: str, names: list[str]) -> None:
    name_by_directory: dict[str, str] = {}
    for name in names:
        directory_name = make_directory_name(name)
        if directory_name in name_by_directory:
            raise InputError(
                f"the {section_type} {name_by_directory[directory_name]!r} and {name!r} have the same "
                f"directory name {directory_name!r}; rename one of them"
            )
        name_by_directory[directory_name] = name
