"""The subcommands. Each is imported and built on first use, which shortens the start of the others."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import Any

import typer

from treewright.cli.variadic_options import CommandGroup, create_variadic_command

# In the order of `--help`. The command NAME is `run_NAME_command` in `commands/NAME.py`.
_COMMAND_NAMES = (
    "parse",
    "search",
    "hints",
    "lexicon",
    "chunk",
    "enhance",
    "align",
    "project",
    "train",
    "fetch",
    "check",
    "select",
    "evaluate",
    "compare",
    "experiment",
    "serve",
)
_VARIADIC_OPTIONS = {"project": ("--source",), "train": ("--train", "--dev")}


class LazyCommandGroup(CommandGroup):
    """The group of all subcommands."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands: Any = _CommandTable()


class _CommandTable(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        if name not in _COMMAND_NAMES:
            raise KeyError(name)
        return _build_command(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_COMMAND_NAMES)

    def __len__(self) -> int:
        return len(_COMMAND_NAMES)


@cache
def _build_command(name: str) -> Any:
    function = getattr(import_module(f"treewright.cli.commands.{name}"), f"run_{name}_command")
    command_class = create_variadic_command(*_VARIADIC_OPTIONS[name]) if name in _VARIADIC_OPTIONS else None
    application = typer.Typer(add_completion=False, rich_markup_mode=None)
    application.command(name, cls=command_class)(function)
    return typer.main.get_command(application)
