"""The `treewright fetch` command."""

from pathlib import Path
from typing import Annotated

import typer

from treewright.cli import options


def run_fetch_command(
    recipe_path: Annotated[
        Path,
        typer.Argument(metavar="RECIPE.toml", help="Training recipe whose treebanks have a url and a tag."),
    ],
    data_directory: options.DataDirectoryOption = None,
) -> None:
    """Download the missing treebank files of a recipe from their git repositories."""
    from treewright.training.recipe_loader import read_recipe_data
    from treewright.training.treebank_fetching import fetch_treebanks

    fetch_treebanks(read_recipe_data(recipe_path, data_directory))
