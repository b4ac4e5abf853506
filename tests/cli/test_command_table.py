"""Subcommands are listed completely, and imported only when they are used."""

import pkgutil
import subprocess
import sys

import typer

from treewright.cli import commands
from treewright.cli.application import app

IMPORT_LISTING_SCRIPT = """
import sys
from treewright.cli.application import app
app(["parse", "--help"], standalone_mode=False)
print(*sys.modules)
"""


def test_command_table_lists_every_command_module():
    module_names = {module.name for module in pkgutil.iter_modules(commands.__path__)}
    assert set(typer.main.get_command(app).commands) == module_names


def test_command_help_imports_no_other_command_or_numpy():
    output = subprocess.check_output([sys.executable, "-c", IMPORT_LISTING_SCRIPT], text=True)
    module_names = output.splitlines()[-1].split()
    assert [name for name in module_names if ".commands." in name] == ["treewright.cli.commands.parse"]
    assert "numpy" not in module_names
