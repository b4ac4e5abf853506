"""Fine-tune a parent model without regressions: the starting network, learning rates and retained languages.

The new network parses only the languages of the training data. The parent's network is copied unchanged into
the new model, and parses the others.
"""

import warnings
from dataclasses import dataclass
from pathlib import Path

from treewright.errors import TreewrightWarning
from treewright.model_format.directory import (
    PARENT_DIRECTORY_NAME,
    ModelData,
    copy_model,
    find_network_directory,
    get_stage_path,
    read_model,
    write_model,
)
from treewright.progress import logger
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import open_stage_functions
from treewright.runtime.options import Enhance, Options
from treewright.training.datasets.corpus import Corpus, sample_items
from treewright.training.datasets.router_table import build_router_table
from treewright.training.datasets.table_cleaning import clean_tables
from treewright.training.export.model_card import format_parent_section, write_card_section
from treewright.training.export.onnx_io import has_stored_weights
from treewright.training.networks.model import Networks
from treewright.training.optimization.validation import DevEvaluator, ScoresByMetric, compute_mean_f1

_SAMPLE_SENTENCES_PER_CORPUS = 200
# The rate factor is the parent's error rate on the training data, times (words / reference) ** exponent.
_ERROR_METRICS = ("LAS", "Labels", "UPOS")
_REFERENCE_WORD_COUNT = 10_000
_WORD_COUNT_EXPONENT = 0.25
_MIN_RATE_FACTOR = 0.02


@dataclass(frozen=True, slots=True)
class Adaptation:
    """The parent model, and the fine-tuning settings derived from it and from the training data."""

    parent: LoadedModel
    source_directory: Path
    """The parent, or the ancestor inside it, whose network is the starting point."""
    source: ModelData
    retained_directory: Path
    """The parent, or the ancestor inside it, that parses `retained_languages` in the new model."""
    languages: list[str]
    """The languages of the training data."""
    retained_languages: list[str]
    rate_factor: float
    """The multiplier of the default learning rates."""

    @property
    def has_new_language(self) -> bool:
        """Whether the training data has a language that the starting network does not parse."""
        return not set(self.languages) <= set(self.source.manifest.own_languages)


def plan_adaptation(parent_directory: Path, corpora: list[Corpus], *, keep_languages: bool) -> Adaptation:
    """Select the network to start from and the model to retain, and score the parent on `corpora`."""
    parent = LoadedModel.from_directory(parent_directory)
    languages = sorted({corpus.lang for corpus in corpora})
    main_lang = max(corpora, key=lambda corpus: corpus.word_count).lang
    # Repeated fine-tuning on the same languages replaces the previous network, so the model does not grow.
    retained_model, retained_directory = parent, parent_directory
    while retained_model.parent and set(retained_model.data.manifest.own_languages) <= set(languages):
        retained_model, retained_directory = retained_model.parent, retained_directory / PARENT_DIRECTORY_NAME
    other_languages = [lang for lang in parent.data.manifest.languages if lang not in languages]
    return Adaptation(
        parent,
        find_network_directory(parent_directory, main_lang),
        parent.select_network(main_lang).data,
        retained_directory,
        languages,
        other_languages if keep_languages else [],
        _compute_rate_factor(parent, corpora),
    )


def attach_parent(
    adaptation: Adaptation, model: ModelData, corpora: list[Corpus], staging_directory: Path
) -> None:
    """Copy the parent into `staging_directory` for the retained languages, and add the router to `model`."""
    model.manifest.parent_languages = adaptation.retained_languages
    model.tables.router = None
    if not adaptation.retained_languages:
        return
    copy_model(adaptation.retained_directory, staging_directory / PARENT_DIRECTORY_NAME)
    _clean_stored_tables(staging_directory / PARENT_DIRECTORY_NAME)
    parent_tables = {
        lang: adaptation.parent.select_network(lang).data.tables for lang in adaptation.retained_languages
    }
    own_tables = dict.fromkeys(adaptation.languages, model.tables)
    model.tables.router = build_router_table(corpora, own_tables, parent_tables)
    codes = [lang for lang, tables in parent_tables.items() if not tables.lemmas.get_known_lemmas(lang)]
    if codes and adaptation.has_new_language:
        message = (
            f"the parent model has no lemmas in {', '.join(codes)}, so the new model cannot reliably detect "
            "such text; set lang (--lang) to parse it"
        )
        warnings.warn(message, TreewrightWarning, stacklevel=2)
    logger.info(f"the unchanged parent model parses {', '.join(adaptation.retained_languages)}")


def find_unchanged_stages(adaptation: Adaptation, networks: Networks) -> dict[str, Path]:
    """Return the parent's ONNX file of each stage whose weights `networks` still has.

    Copying such a file saves its export, and avoids the noise of quantizing it again.
    """
    paths = {name: get_stage_path(adaptation.source_directory, name) for name in networks.get_stages()}
    if not adaptation.source.manifest.segmenter.extended_features:
        del paths["segmenter"]  # Training has enabled inputs that the parent's graph lacks.
    stages = networks.get_stages()
    return {name: path for name, path in paths.items() if has_stored_weights(stages[name], path)}


def compare_with_parent(
    adaptation: Adaptation, model: ModelData, dev_corpora: list[Corpus], staging_directory: Path
) -> None:
    """Log the dev scores of the parent and of the exported `model`, and add them to its card."""
    # Text that the parent marks as foreign would score nearly 0, which is no baseline.
    parent_scores, child_scores = (
        _score_model(scored_model, dev_corpora, mark_foreign=False)
        for scored_model in (adaptation.parent, LoadedModel(model, open_stage_functions(staging_directory)))
    )
    for corpus, parent_score, child_score in zip(dev_corpora, parent_scores, child_scores, strict=True):
        if parent_score["LAS"].gold_count:
            logger.info(
                f"{corpus.name}: LAS {child_score['LAS'].f1:.2f}; "
                f"the parent model has {parent_score['LAS'].f1:.2f}"
            )
    write_card_section(staging_directory, format_parent_section(dev_corpora, parent_scores, child_scores))


def _clean_stored_tables(directory: Path) -> None:
    """Clean the tables of a model and of its ancestors. Those of format version 1 can contain addresses."""
    model = read_model(directory)
    model.tables = clean_tables(model.tables)
    write_model(model, directory)
    if model.manifest.parent_languages:
        _clean_stored_tables(directory / PARENT_DIRECTORY_NAME)


def _compute_rate_factor(parent: LoadedModel, corpora: list[Corpus]) -> float:
    samples = [
        Corpus(corpus.name, corpus.lang, sample_items(corpus.sentences, _SAMPLE_SENTENCES_PER_CORPUS))
        for corpus in corpora
    ]
    # Text that the parent marks as foreign counts as errors, so its language trains at a higher rate.
    scores = _score_model(parent, samples, mark_foreign=True)
    f1_scores = [f1 for metric in _ERROR_METRICS if (f1 := compute_mean_f1(scores, metric)) is not None]
    error_rate = 1 - min(f1_scores, default=0) / 100
    word_count = sum(corpus.word_count for corpus in corpora)
    size_factor = (word_count / _REFERENCE_WORD_COUNT) ** _WORD_COUNT_EXPONENT
    return min(max(error_rate * size_factor, _MIN_RATE_FACTOR), 1)


def _score_model(model: LoadedModel, corpora: list[Corpus], *, mark_foreign: bool) -> list[ScoresByMetric]:
    """Score each corpus, on gold words, with the network that parses its language."""
    scores: list[ScoresByMetric] = []
    for corpus in corpora:
        network = model.select_network(corpus.lang)
        evaluator = DevEvaluator(
            [corpus],
            network.data,
            network.stage_functions,
            Options(enhance=Enhance.none, mark_foreign=mark_foreign),
        )
        scores += evaluator.evaluate_gold_words()
    return scores
