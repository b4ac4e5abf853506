"""Inheritance of top-level settings, and expansion of `grid` tables, in an experiment file."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from treewright.config import merge_settings
from treewright.errors import InputError
from treewright.training.recipe_loader import merge_recipes

Settings = dict[str, Any]

GRID_KEY = "grid"


class _Axis(NamedTuple):
    key_path: tuple[str, ...]
    """The keys of the setting, without the leading "grid"."""
    values: list[Any]


def inherit_settings(defaults: Settings, row: Settings) -> Settings:
    """Merge `row` over `defaults`. `model` and the training settings exclude each other."""
    if "model" in row:
        defaults = _remove_keys(defaults, "recipe", "train")
    elif "recipe" in row or "train" in row:
        defaults = _remove_keys(defaults, "model")
    settings = merge_settings(defaults, row)
    if all(isinstance(section.get("train"), dict) for section in (defaults, row)):
        settings["train"] = merge_recipes(defaults["train"], row["train"])
    return settings


def expand_grid(section: Settings, default_name: str) -> Iterator[Settings]:
    """Yield `section` once for each combination of its grid values, which are appended to its name.

    A section without a name or a grid is named after its gold file, model or recipe, or else `default_name`.
    """
    axes = list(_iter_axes(section.get(GRID_KEY, {}), ()))
    labels = _make_axis_labels(axes)
    fixed_settings = {key: value for key, value in section.items() if key != GRID_KEY}
    for values in product(*(axis.values for axis in axes)):
        settings, name_parts = fixed_settings, [fixed_settings.get("name", "")]
        for axis, label, value in zip(axes, labels, values, strict=True):
            settings = merge_settings(settings, _nest_value(axis.key_path, value))
            name_parts.append(f"{label}={_format_value(value)}")
        file_name = next(
            (settings[key] for key in ("gold", "model", "recipe") if key in settings), default_name
        )
        name = ", ".join(str(part) for part in name_parts if part)
        yield settings | {"name": name or Path(str(file_name)).stem}


def _remove_keys(section: Settings, *removed_keys: str) -> Settings:
    """Return `section` without `removed_keys`, which are also removed from its grid."""
    return {
        key: _remove_keys(value, *removed_keys) if key == GRID_KEY and isinstance(value, dict) else value
        for key, value in section.items()
        if key.partition(".")[0] not in removed_keys
    }


def _iter_axes(grid: object, key_path: tuple[str, ...]) -> Iterator[_Axis]:
    if isinstance(grid, dict):
        for key, value in grid.items():
            yield from _iter_axes(value, (*key_path, *key.split(".")))
    elif isinstance(grid, list) and grid and key_path:
        yield _Axis(key_path, grid)
    else:
        setting_name = ".".join((GRID_KEY, *key_path))
        raise InputError(
            f"{setting_name} must list values, but is {grid!r}; "
            'an example is grid.train.parser.hints = ["10%", "20%"]'
        )


def _make_axis_labels(axes: list[_Axis]) -> list[str]:
    """Label each axis with its last key, or with its full key path if the last key is ambiguous."""
    last_key_counts = Counter(axis.key_path[-1] for axis in axes)
    return [
        key_path[-1] if last_key_counts[key_path[-1]] == 1 else ".".join(key_path) for key_path, _ in axes
    ]


def _nest_value(key_path: tuple[str, ...], value: Any) -> Settings:
    for key in reversed(key_path):
        value = {key: value}
    return value


def _format_value(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
