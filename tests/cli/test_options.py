from importlib.metadata import version

import typer
from typer.testing import CliRunner

from treewright.cli.application import app


def test_version_option_prints_package_version():
    result = CliRunner().invoke(app, ["--version"])
    assert result.exit_code == 0
    assert result.stdout == f"treewright {version('treewright')}\n"


def test_variadic_options_consume_values_up_to_next_option():
    command = typer.main.get_command(app).commands["train"]
    context = command.make_context("train", ["--train", "a", "b", "--dev", "c", "d", "-o", "model"])
    assert list(context.params["train_files"]) == ["a", "b"]
    assert list(context.params["dev_files"]) == ["c", "d"]
