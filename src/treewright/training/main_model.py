"""Train and export the segmenter and the parser of one run."""

import shutil
from dataclasses import dataclass
from pathlib import Path

import torch

from treewright.model_format.directory import ModelData
from treewright.progress import logger
from treewright.runtime.onnx_sessions import open_stage_functions
from treewright.runtime.options import Enhance, Options
from treewright.training.adaptation import (
    Adaptation,
    attach_parent,
    compare_with_parent,
    find_unchanged_stages,
)
from treewright.training.datasets.corpus import Corpus
from treewright.training.export.activation_ranges import observe_activation_ranges
from treewright.training.export.model_card import format_segmenter_section, write_card_section
from treewright.training.export.onnx_io import export_stages, load_onnx_weights
from treewright.training.export.publishing import export_model
from treewright.training.initialization import (
    InitialModel,
    copy_frozen_parent,
    initialize_from_encoder,
    initialize_from_parent,
    restrict_languages,
)
from treewright.training.networks.devices import (
    create_torch_stage_function,
    create_torch_stage_functions,
    get_inference_batch_rows,
)
from treewright.training.networks.model import Networks
from treewright.training.networks.segmenter_teacher import (
    SEGMENTER_TEACHER_FILE_NAME,
    ModelWithSegmenterTeacher,
    save_segmenter_teacher,
)
from treewright.training.optimization.checkpoints import CheckpointStore
from treewright.training.optimization.loop import TrainingTask, run_training_loop
from treewright.training.optimization.time_budget import TimeBudget, estimate_export_seconds
from treewright.training.optimization.validation import DevEvaluator
from treewright.training.recipe import Recipe
from treewright.training.tasks.fine_tuning import FineTuningTask
from treewright.training.tasks.joint_graph_parser import JointGraphParserTask
from treewright.training.tasks.parser import ParserTask
from treewright.training.tasks.segmenter import SegmenterTask
from treewright.training.tasks.segmenter_teacher import SegmenterTeacherTask

# At the full learning rate, a small dataset would cause catastrophic forgetting in a pretrained segmenter.
_SEGMENTER_RATE_FACTOR = 0.1
_NEW_LANGUAGE_SEGMENTER_RATE_FACTOR = 1.0
# Fractions of the remaining time budget.
_SEGMENTER_TIME_FRACTION = 0.2
_PARSER_TIME_FRACTION_WITH_TEACHER = 0.7


@dataclass(frozen=True, slots=True)
class TrainingRun:
    """The inputs of one run. `directory` holds its checkpoints and the staging directory."""

    recipe: Recipe
    train_corpora: list[Corpus]
    dev_corpora: list[Corpus]
    test_corpora: list[Corpus]
    directory: Path
    device: torch.device
    encoding: str
    adaptation: Adaptation | None
    """Set if the run fine-tunes a parent model."""
    time_budget: TimeBudget

    @property
    def staging_directory(self) -> Path:
        """The directory in which the model is assembled before it replaces the output directory."""
        return self.directory / "staging"

    @property
    def dev_word_count(self) -> int:
        """The number of words in all dev corpora."""
        return sum(corpus.word_count for corpus in self.dev_corpora)


def build_main_model(run: TrainingRun, parent_directory: Path | None) -> ModelData:
    """Fill the staging directory with a parser and a segmenter, trained or copied from a frozen parent."""
    recipe, corpora = run.recipe, run.train_corpora
    word_count = sum(corpus.word_count for corpus in corpora)
    languages = ", ".join(sorted({corpus.lang for corpus in corpora}))
    logger.info(f"training on {word_count:,} words ({languages}) on the {run.device.type.upper()}")
    shutil.rmtree(run.staging_directory, ignore_errors=True)
    run.staging_directory.mkdir(parents=True)
    adaptation = run.adaptation
    if adaptation is None and parent_directory:
        return copy_frozen_parent(recipe, parent_directory, corpora, run.staging_directory)
    if adaptation and recipe.frozen:
        model = copy_frozen_parent(recipe, adaptation.source_directory, corpora, run.staging_directory)
        restrict_languages(model.manifest, corpora)
        attach_parent(adaptation, model, corpora, run.staging_directory)
        if recipe.segmenter.epochs:
            _fine_tune_segmenter(run, model)
        return model
    if adaptation:
        initial_model = initialize_from_parent(
            recipe, adaptation.source_directory, corpora, run.device, run.encoding
        )
        attach_parent(adaptation, initial_model.model, corpora, run.staging_directory)
    else:
        initial_model = initialize_from_encoder(recipe, corpora, run.device, run.encoding)
    _train_segmenter_and_parser(run, initial_model)
    _train_segmenter_teacher(run, initial_model)
    model, networks = initial_model.model, initial_model.networks
    export_model(
        model,
        networks,
        corpora,
        run.dev_corpora,
        run.staging_directory,
        unchanged_stage_paths=find_unchanged_stages(adaptation, networks) if adaptation else {},
    )
    if adaptation:
        compare_with_parent(adaptation, model, run.dev_corpora, run.staging_directory)
    return model


def _train_segmenter_and_parser(run: TrainingRun, initial_model: InitialModel) -> None:
    recipe = run.recipe
    model, has_teacher = initial_model.model, initial_model.segmenter_teacher is not None
    parser_task = _create_parser_task(run, initial_model)
    if recipe.segmenter.epochs or not recipe.segmenter.parent:
        _run_task(
            run, _create_segmenter_task(run, model, initial_model.networks), model, _SEGMENTER_TIME_FRACTION
        )
    _run_task(run, parser_task, model, _PARSER_TIME_FRACTION_WITH_TEACHER if has_teacher else 1)


def _run_task(run: TrainingRun, task: TrainingTask, model: ModelData, time_fraction: float) -> None:
    """Train `task` for at most `time_fraction` of the time that the budget leaves before the export."""
    test_word_count = sum(corpus.word_count for corpus in run.test_corpora)
    export_seconds = estimate_export_seconds(model.manifest.encoder, run.dev_word_count, test_word_count)
    task.config = run.time_budget.limit_config(task.config, time_fraction, export_seconds)
    run_training_loop(task, CheckpointStore(run.directory, task.name), run.recipe.seed)


def _train_segmenter_teacher(run: TrainingRun, initial_model: InitialModel) -> None:
    """Train the segmenter teacher, if the recipe has one, and write it to the staging directory."""
    model, network, config = (
        initial_model.model,
        initial_model.segmenter_teacher,
        run.recipe.segmenter_teacher,
    )
    if network is None or not config:
        return
    stage_functions = create_torch_stage_functions(initial_model.networks)
    stage_functions["segmenter"] = create_torch_stage_function(network.to(run.device))
    dev_evaluator = DevEvaluator(
        run.dev_corpora, model, stage_functions, Options(enhance=Enhance.none), ModelWithSegmenterTeacher
    )
    task = SegmenterTeacherTask(
        model,
        network,
        config,
        corpora=run.train_corpora,
        raw_texts=run.recipe.raw,
        encoding=run.encoding,
        dev_evaluator=dev_evaluator,
    )
    _run_task(run, task, model, 1)
    save_segmenter_teacher(network, run.staging_directory / SEGMENTER_TEACHER_FILE_NAME)


def _create_parser_task(run: TrainingRun, initial_model: InitialModel) -> TrainingTask:
    model, networks, config = initial_model.model, initial_model.networks, run.recipe.parser
    parser_task = ParserTask(
        model,
        networks,
        config,
        corpora=run.train_corpora,
        dev_evaluator=_create_torch_evaluator(run, model, networks),
        pretrained_names=initial_model.pretrained_names,
    )
    task: TrainingTask = parser_task
    new_row_starts = initial_model.new_row_starts
    if run.recipe.graph and run.recipe.graph.train_encoder:
        task = JointGraphParserTask(parser_task, model.manifest, run.recipe.graph, run.train_corpora)
        new_row_starts = new_row_starts | dict.fromkeys(task.graph_parameter_names, 0)
    if not run.adaptation:
        return task
    rate_factor = 1 if config.encoder_learning_rate else run.adaptation.rate_factor
    logger.info(f"parser: fine-tuning at {rate_factor:.2g} times the learning rates")
    return FineTuningTask(
        task,
        rate_factor,
        dev_word_count=run.dev_word_count,
        new_row_starts=new_row_starts,
        has_new_labels=model.manifest.labels != run.adaptation.source.manifest.labels,
    )


def _fine_tune_segmenter(run: TrainingRun, model: ModelData) -> None:
    """Continue training the segmenter of a frozen model, and replace it in the staging directory."""
    recipe, staging_directory = run.recipe, run.staging_directory
    networks = Networks(model, segmenter_dropout=recipe.segmenter.dropout)
    load_onnx_weights(networks, staging_directory)
    networks.to(run.device)
    task = _create_segmenter_task(run, model, networks)
    _run_task(run, task, model, 1)
    with observe_activation_ranges(networks) as params_by_layer:
        task.validate()
    export_stages(
        networks, model.manifest.encoder, params_by_layer, staging_directory, only_stage="segmenter"
    )
    onnx_stages = open_stage_functions(staging_directory)
    onnx_evaluator = DevEvaluator(run.dev_corpora, model, onnx_stages, Options(enhance=Enhance.none))
    scores = list(onnx_evaluator.evaluate_raw_text())
    write_card_section(staging_directory, format_segmenter_section(run.dev_corpora, scores))


def _create_torch_evaluator(run: TrainingRun, model: ModelData, networks: Networks) -> DevEvaluator:
    options = Options(enhance=Enhance.none, threads=1, batch_rows=get_inference_batch_rows(run.device))
    return DevEvaluator(run.dev_corpora, model, create_torch_stage_functions(networks), options)


def _create_segmenter_task(run: TrainingRun, model: ModelData, networks: Networks) -> TrainingTask:
    model.manifest.segmenter.extended_features = True
    config = run.recipe.segmenter
    task = SegmenterTask(
        model,
        networks.segmenter,
        config,
        corpora=run.train_corpora,
        raw_texts=run.recipe.raw,
        encoding=run.encoding,
        dev_evaluator=_create_torch_evaluator(run, model, networks),
    )
    if not (run.recipe.parent or config.parent):
        return task
    has_new_language = bool(run.adaptation and run.adaptation.has_new_language)
    rate_factor = _NEW_LANGUAGE_SEGMENTER_RATE_FACTOR if has_new_language else _SEGMENTER_RATE_FACTOR
    return FineTuningTask(
        task, rate_factor, dev_word_count=run.dev_word_count, has_new_labels=has_new_language
    )
