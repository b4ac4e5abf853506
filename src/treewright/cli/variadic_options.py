"""Options that accept several values, such as an expanded glob, and options that must not be repeated."""

from itertools import takewhile
from typing import Any

from typer.core import TyperCommand, TyperGroup

from treewright.errors import InputError

_SINGLE_FIELD_OPTIONS = ("--text-field", "--id-field")


class CommandGroup(TyperGroup):
    """Rejects a repeated field option in any command. Typer would silently use only its last value."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Validate `args`, which are the command name and its arguments, and look up the command."""
        option_names = [argument.partition("=")[0] for argument in takewhile("--".__ne__, args)]
        for option_name in _SINGLE_FIELD_OPTIONS:
            if (occurrence_count := option_names.count(option_name)) > 1:
                raise InputError(
                    f"{option_name} is given {occurrence_count} times, but it selects one field; "
                    "run the command once for each field, or join the fields in the input"
                )
        return super().resolve_command(ctx, args)


def create_variadic_command(*option_names: str) -> type[TyperCommand]:
    """Return a command class in which each of `option_names` consumes all values up to the next option."""

    class VariadicCommand(TyperCommand):
        def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
            expanded_arguments: list[str] = []
            active_option = None
            for previous_argument, argument in zip(["", *args], args, strict=False):
                if argument.startswith("-"):
                    active_option = argument if argument in option_names else None
                elif active_option and previous_argument != active_option:
                    expanded_arguments.append(active_option)
                expanded_arguments.append(argument)
            return super().parse_args(ctx, expanded_arguments)

    return VariadicCommand
