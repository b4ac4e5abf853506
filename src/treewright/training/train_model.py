"""One training run, from a recipe to a model directory."""

import hashlib
import shutil
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec

from treewright.concurrency.gc_tuning import reduce_gc_frequency
from treewright.concurrency.thread_pool import get_default_thread_count
from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.filesystem.checksums import compute_sha256
from treewright.filesystem.text_files import DEFAULT_ENCODING
from treewright.formats.plain_text import strip_annotation
from treewright.model_format.directory import MANIFEST_FILE_NAME, find_model_directory, read_manifest
from treewright.pipeline import load
from treewright.progress import logger
from treewright.rules.rule_set import BUNDLED_RULES_NAME
from treewright.training.adaptation import plan_adaptation
from treewright.training.auxiliary_models import plan_auxiliary_models, train_auxiliary_models
from treewright.training.datasets.corpus import Corpus, read_test_corpora, read_treebanks
from treewright.training.distillation import label_with_teacher
from treewright.training.export.publishing import (
    report_test_scores,
    validate_output_directory,
    write_model_directory,
)
from treewright.training.licences import resolve_licence, warn_of_restricted_licence
from treewright.training.main_model import TrainingRun, build_main_model
from treewright.training.networks.devices import select_device
from treewright.training.optimization.time_budget import TimeBudget
from treewright.training.recipe import Recipe

_LANGUAGE_DETECTION_SENTENCE_COUNT = 200
_FINGERPRINT_LENGTH = 12


@reduce_gc_frequency()
def train_model(
    recipe: Recipe,
    output_directory: Path,
    *,
    checkpoint_directory: Path | None = None,
    device: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    processes: int | None = None,
    start_time: float | None = None,
) -> None:
    """Train a model and write it to `output_directory`, resuming an interrupted run with the same inputs.

    Checkpoints in `checkpoint_directory` are kept. By default they are written next to `output_directory`,
    and deleted when the model is complete. `processes` is the process count for teacher labelling.
    `recipe.minutes` counts from `start_time`, a value of `time.monotonic`, or by default from this call.
    """
    time_budget = TimeBudget(recipe.minutes or None, start_time)
    validate_output_directory(output_directory, checkpoint_directory)
    warn_of_restricted_licence(recipe, resolve_licence(recipe))  # raises before any data is read
    torch_device = select_device(device)
    absolute_output = output_directory.resolve()
    recipe = msgspec.structs.replace(recipe, name=recipe.name or absolute_output.name)
    parent_directory = find_model_directory(recipe.parent) if recipe.parent else None
    train_corpora, dev_corpora, test_corpora = _read_gold_corpora(recipe, parent_directory, encoding)
    auxiliary_plan = plan_auxiliary_models(recipe, train_corpora)

    checkpoint_root = checkpoint_directory or absolute_output.with_name(f"{absolute_output.name}.checkpoints")
    run_directory = checkpoint_root / _compute_run_fingerprint(recipe, encoding)
    teacher_cache = checkpoint_root / "teacher" if checkpoint_directory else run_directory
    for teacher, raw_text in recipe.list_distillation_sources():
        train_corpora += label_with_teacher(
            teacher,
            raw_text,
            teacher_cache,
            torch_device,
            encoding,
            process_count=processes or get_default_thread_count(),
        )
    for corpus in train_corpora:
        corpus.weight *= recipe.weights.get(corpus.lang, 1)
    for corpus in dev_corpora:
        corpus.limit_sentences(recipe.dev_sentences)

    adaptation = None
    if parent_directory and _needs_adaptation(recipe, parent_directory):
        adaptation = plan_adaptation(
            parent_directory, train_corpora, keep_languages=recipe.keep_languages is not False
        )
        if recipe.frozen and adaptation.has_new_language:
            raise InputError(
                f"frozen is set, but no single network of {recipe.parent} parses all languages of the "
                f"training data ({', '.join(adaptation.languages)}); remove frozen"
            )
    run = TrainingRun(
        recipe,
        train_corpora,
        dev_corpora,
        test_corpora,
        run_directory,
        torch_device,
        encoding,
        adaptation,
        time_budget,
    )
    model = build_main_model(run, parent_directory)
    train_auxiliary_models(
        auxiliary_plan,
        model,
        train_corpora,
        dev_corpora,
        seed=recipe.seed,
        staging_directory=run.staging_directory,
        device=torch_device,
        adaptation=None if recipe.frozen else adaptation,
        time_budget=time_budget,
    )
    if test_corpora:
        report_test_scores(model, test_corpora, run.staging_directory)
    write_model_directory(model, run.staging_directory, output_directory)
    if checkpoint_directory is None:
        shutil.rmtree(run_directory)
        if not any(checkpoint_root.iterdir()):
            checkpoint_root.rmdir()


def _needs_adaptation(recipe: Recipe, parent_directory: Path) -> bool:
    """Return False if the run only adds auxiliary models to a frozen model that has one network."""
    has_parent = read_manifest(parent_directory).parent_languages
    return bool(not recipe.frozen or recipe.segmenter.epochs or has_parent)


def _read_gold_corpora(
    recipe: Recipe, parent_directory: Path | None, encoding: str
) -> tuple[list[Corpus], list[Corpus], list[Corpus]]:
    """Return the train, dev and test corpora, and validate the languages in `recipe.weights`."""
    detect_language = partial(_detect_corpus_language, parent_directory) if parent_directory else None
    train_corpora, dev_corpora = read_treebanks(recipe.list_training_treebanks(), encoding, detect_language)
    languages = {corpus.lang for corpus in train_corpora} | {raw_text.lang for raw_text in recipe.raw}
    if unused_languages := sorted(recipe.weights.keys() - languages):
        raise InputError(
            f"weights has an entry for {', '.join(unused_languages)}, but no training file has that language"
        )
    return train_corpora, dev_corpora, read_test_corpora(recipe.treebanks, encoding, detect_language)


def _detect_corpus_language(model_directory: Path, sentences: Sequence[Sentence]) -> str:
    """Return the language that the model assigns to the most words of the first sentences."""
    sample = map(strip_annotation, sentences[:_LANGUAGE_DETECTION_SENTENCE_COUNT])
    parsed = load(model_directory, enhance="none").complete_all(sample)
    ((lang, _),) = Counter(sentence.lang for sentence in parsed for _ in sentence.forms).most_common(1)
    logger.info(f"detected the language {lang}; if that is incorrect, set lang (--lang)")
    return str(lang)


def _compute_run_fingerprint(recipe: Recipe, encoding: str) -> str:
    """Hash the recipe and its input files. A run resumes only checkpoints with the same fingerprint."""
    paths = list(map(Path, recipe.list_data_files()))
    rule_paths = recipe.parser.grammar + recipe.parser.lexicon
    paths += [Path(path) for path in rule_paths if path != BUNDLED_RULES_NAME]
    if recipe.graph and recipe.graph.profile:
        paths.append(Path(recipe.graph.profile))
    paths += [find_model_directory(model) / MANIFEST_FILE_NAME for model in recipe.list_input_models()]
    serialized_inputs = msgspec.json.encode([recipe, encoding, list(map(compute_sha256, paths))])
    return hashlib.sha256(serialized_inputs).hexdigest()[:_FINGERPRINT_LENGTH]
