"""The `treewright train` command."""

import time
from pathlib import Path
from typing import Annotated

import typer

from treewright.cli import options
from treewright.errors import InputError
from treewright.extras import require_extra
from treewright.filesystem.text_files import DEFAULT_ENCODING


def run_train_command(
    output_directory: Annotated[
        Path, typer.Option("-o", metavar="DIR", help="Output directory for the model.")
    ],
    input_path: Annotated[
        Path | None,
        typer.Argument(
            metavar="[UD_DIRECTORY|RECIPE.toml]",
            help="Directory of a UD treebank, or a training recipe. Options override its settings.",
        ),
    ] = None,
    train_files: Annotated[
        list[str] | None, typer.Option("--train", metavar="FILE...", help="CoNLL-U training files.")
    ] = None,
    dev_files: Annotated[
        list[str] | None,
        typer.Option(
            "--dev", metavar="FILE...", help="CoNLL-U dev files. Default: hold out 10% of the training data."
        ),
    ] = None,
    parent_model: Annotated[
        str | None,
        typer.Option("--from", metavar="MODEL", help="Model to fine-tune, such as base or commercial."),
    ] = None,
    encoder: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|DIR", help="Pretrained BERT- or RoBERTa-family encoder to initialize from."
        ),
    ] = None,
    lang: Annotated[
        str | None,
        typer.Option(
            metavar="CODE", help="Language code. Default: from file names such as pt_bosque-ud-train.conllu."
        ),
    ] = None,
    epochs: Annotated[
        int | None,
        typer.Option(metavar="N", help="Number of epochs. Default: 10, or more for small datasets."),
    ] = None,
    minutes: Annotated[
        float | None,
        typer.Option(metavar="N", help="Time budget of the whole run. The schedule is shortened to fit it."),
    ] = None,
    hints: Annotated[
        str | None,
        typer.Option(
            metavar="SCHEDULE",
            help="Hint schedule: mixed (default), none, 0+40, a rate such as 20%, or rules.",
        ),
    ] = None,
    seed: Annotated[int | None, typer.Option(metavar="N", help="Random seed. Default: 0.")] = None,
    teacher: Annotated[
        str | None,
        typer.Option(metavar="MODEL", help="Teacher model for distillation on the recipe's raw text."),
    ] = None,
    data_directory: options.DataDirectoryOption = None,
    checkpoint_directory: Annotated[
        Path | None,
        typer.Option(
            "--checkpoints",
            metavar="DIR",
            help="Checkpoint directory. Default: DIR.checkpoints, removed after training.",
        ),
    ] = None,
    processes: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            min=1,
            help="Number of teacher labelling processes. Default: one per core, up to 8.",
        ),
    ] = None,
    device: options.DeviceOption = None,
    encoding: options.EncodingOption = DEFAULT_ENCODING,
) -> None:
    """Train a model from a UD directory, CoNLL-U files or a recipe. Rerun it to resume."""
    start_time = time.monotonic()

    from treewright.training.recipe_loader import build_recipe

    if (input_path is None) == (not train_files) or (input_path and dev_files):
        raise InputError(
            "pass either a treebank directory, a recipe, or --train FILE... with or without --dev FILE..."
        )
    if parent_model and encoder:
        raise InputError("pass --from or --encoder, not both")
    overrides = {
        "from": parent_model,
        "encoder": encoder,
        "seed": seed,
        "teacher": teacher,
        "minutes": minutes,
        "parser": {"epochs": epochs, "hints": hints},
        "treebank": None if input_path else [{"train": train_files, "dev": dev_files or []}],
    }
    if input_path and input_path.is_dir():
        require_extra("train", "training")

        from treewright.training.ud_directory import build_directory_recipe

        recipe = build_directory_recipe(input_path, overrides, lang=lang, device=device, encoding=encoding)
    else:
        recipe = build_recipe(input_path, overrides, data_directory=data_directory, lang=lang)
        require_extra("train", "training")

    from treewright.training.train_model import train_model

    train_model(
        recipe,
        output_directory,
        checkpoint_directory=checkpoint_directory,
        device=device,
        encoding=encoding,
        processes=processes,
        start_time=start_time,
    )
