"""The Typer application. Each subcommand has its own module, and defers slow imports until it runs."""

import gc
import io
import logging
import os
import sys
import warnings
from typing import Annotated, NoReturn

import typer

from treewright.cli.command_table import LazyCommandGroup
from treewright.cli.signals import exit_on_signals
from treewright.errors import TreewrightError, TreewrightWarning
from treewright.progress import install_stderr_handler, logger

_GC_THRESHOLD = 50_000

app = typer.Typer(
    cls=LazyCommandGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        from importlib.metadata import version

        print(f"treewright {version('treewright')}")
        raise typer.Exit


@app.callback()
def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """A Universal Dependencies parser that uses what you already know."""  # noqa: D401 (the --help header)


def run_application() -> None:
    """Run the command line, and report each warning or error as one line on stderr."""
    # Sentences have no reference cycles, so frequent collections free nothing.
    gc.set_threshold(_GC_THRESHOLD)
    sys.stderr = sys.stderr or io.StringIO()  # If stderr is closed, `print` would write messages to stdout.
    install_stderr_handler()
    warnings.simplefilter("always", TreewrightWarning)
    warnings.showwarning = lambda message, *_, **__: _log_message(logging.WARNING, f"warning: {message}")
    try:
        with exit_on_signals():
            app(prog_name="treewright")
    except TreewrightError as error:
        _exit_with_error(str(error))
    except OSError as error:
        _exit_with_error(_format_os_error(error))
    finally:
        gc.freeze()  # Skip the full garbage collection at interpreter exit.


def _format_os_error(error: OSError) -> str:
    if error.filename:
        return f"{os.fsdecode(error.filename)}: {error.strerror}"
    return error.strerror or str(error)


def _log_message(level: int, message: str) -> None:
    from treewright.render.terminal_tree import escape_control_characters

    # A message can quote the input, such as the id of a record.
    logger.log(level, "treewright: %s", escape_control_characters(" ".join(message.splitlines())))


def _exit_with_error(message: str) -> NoReturn:
    _log_message(logging.ERROR, f"error: {message}")
    sys.exit(1)
