"""The credits and the licence of a model, derived from all of its training sources."""

import warnings
from pathlib import Path

from msgspec.structs import replace

from treewright.errors import InputError, TreewrightWarning
from treewright.model_format.directory import find_model_directory, read_manifest, read_verified_manifest
from treewright.model_format.manifest import Credit, is_non_commercial
from treewright.training.recipe import DEFAULT_ENCODER, DataSource, LemmaList, Recipe

_LICENCE_BY_ENCODER = {
    DEFAULT_ENCODER: "Apache 2.0",
    "FacebookAI/xlm-roberta-base": "MIT",
    "FacebookAI/xlm-roberta-large": "MIT",
}


def collect_credits(recipe: Recipe) -> list[Credit]:
    """Return the distinct sources of the model: its encoder, its data, and those of parents and teachers."""
    credits = []
    if not recipe.parent:
        encoder = recipe.encoder or DEFAULT_ENCODER
        encoder_name = Path(encoder).name if Path(encoder).is_dir() else encoder
        credits.append(Credit(name=encoder_name, licence=recipe.encoder_licence or ""))
    for model in recipe.list_input_models():
        credits += read_verified_manifest(find_model_directory(model)).credits
    sources: list[tuple[DataSource | LemmaList, list[str]]] = [
        (treebank, treebank.train) for treebank in recipe.list_training_treebanks()
    ]
    sources += [(raw_text, raw_text.files) for _, raw_text in recipe.list_distillation_sources()]
    sources += [(lemma_list, lemma_list.files) for lemma_list in recipe.lemmas or []]
    credits += [
        Credit(name=source.name or Path(paths[0]).name, licence=source.licence, url=source.url)
        for source, paths in sources
        if paths
    ]
    return list(dict.fromkeys(map(add_encoder_licence, credits)))


def add_encoder_licence(credit: Credit) -> Credit:
    """Return `credit` with its licence and URL filled in, if it names a known encoder and has no licence."""
    if credit.licence or credit.name not in _LICENCE_BY_ENCODER:
        return credit
    return replace(
        credit, licence=_LICENCE_BY_ENCODER[credit.name], url=f"https://huggingface.co/{credit.name}"
    )


def resolve_licence(recipe: Recipe) -> str:
    """Return the licence of the model: the recipe's, or else the parent's, or "" if neither applies.

    If a source forbids commercial use, its licence replaces a default licence that allows it.
    Raises `InputError` if `recipe.licence` allows commercial use and a source of the model does not.
    """
    manifests = {
        model: read_verified_manifest(find_model_directory(model)) for model in recipe.list_input_models()
    }
    sources = [
        *(
            Credit(name=f"the model {manifest.name}", licence=manifest.licence)
            for manifest in manifests.values()
        ),
        *collect_credits(recipe),
    ]
    licence = recipe.licence or (manifests[recipe.parent].licence if recipe.parent else "")
    restricted_source = next((source for source in sources if is_non_commercial(source.licence)), None)
    if restricted_source is None or is_non_commercial(licence):
        return licence
    if recipe.licence:
        raise InputError(
            f"licence is {recipe.licence!r}, but {restricted_source.name} has the non-commercial licence "
            f"{restricted_source.licence!r}; set a non-commercial licence, or train without that source"
        )
    return restricted_source.licence


def warn_of_restricted_licence(recipe: Recipe, licence: str) -> None:
    """Warn if the parent model allows commercial use, and `licence`, that of the new model, does not."""
    if not recipe.parent or recipe.licence or not is_non_commercial(licence):
        return
    parent_manifest = read_manifest(find_model_directory(recipe.parent))
    if parent_manifest.allows_commercial_use:
        message = (
            f"{recipe.parent} has the licence {parent_manifest.licence!r}, but a source of this run forbids "
            f"commercial use, so the new model has the licence {licence!r}"
        )
        warnings.warn(message, TreewrightWarning, stacklevel=2)
