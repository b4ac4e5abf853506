"""Train the chunk tagger and the graph parser over an exported model, and add them to its directory."""

from pathlib import Path

import torch

from treewright.errors import InputError, ModelError
from treewright.model_format.directory import ModelData, get_stage_path
from treewright.progress import logger
from treewright.rules.enhanced.enhancer import validate_profile
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import open_stage_functions
from treewright.training.adaptation import Adaptation
from treewright.training.datasets.corpus import Corpus
from treewright.training.export.activation_ranges import observe_activation_ranges
from treewright.training.export.model_card import format_auxiliary_section, write_card_section
from treewright.training.export.onnx_io import export_stage, load_stage_weights
from treewright.training.optimization.checkpoints import CheckpointStore
from treewright.training.optimization.loop import TrainingTask, run_training_loop
from treewright.training.optimization.time_budget import TimeBudget
from treewright.training.recipe import AuxiliaryTrainingConfig, ChunkerTrainingConfig, Recipe
from treewright.training.tasks.chunker import ChunkerTask
from treewright.training.tasks.fine_tuning import FineTuningTask
from treewright.training.tasks.graph_parser import GraphParserTask
from treewright.training.tasks.joint_graph_parser import JointGraphParserTask, load_joint_arc_stage

# Quantization costs a fraction of an F1 point, whereas an export bug costs most of the score.
_MAX_F1_DROP = 10
# The F1 drop is checked only on corpora with more gold items than this.
_GOLD_COUNT_THRESHOLD = 100
_TIME_FRACTION = 0.4  # of the remaining time budget, for each task

AuxiliaryPlan = list[tuple[type[ChunkerTask | GraphParserTask], AuxiliaryTrainingConfig]]


def plan_auxiliary_models(recipe: Recipe, corpora: list[Corpus]) -> AuxiliaryPlan:
    """Return the auxiliary tasks to train, each with its configuration.

    A model that is not frozen gets a chunk tagger by default, if `corpora` have data for one. Auxiliary
    models are trained last, so a requested one without data raises `InputError` here, before any training.
    """
    candidates: AuxiliaryPlan = []
    if recipe.chunker or not recipe.frozen:
        candidates.append((ChunkerTask, recipe.chunker or ChunkerTrainingConfig()))
    if recipe.graph:
        validate_profile(recipe.graph.profile)
        candidates.append((GraphParserTask, recipe.graph))
    plan: AuxiliaryPlan = []
    for task_class, config in candidates:
        sentences = (sentence for corpus in corpora if corpus.is_reference for sentence in corpus.sentences)
        message = f"{task_class.name}: the training files have no annotation for this task"
        if any(task_class.can_learn(config, sentence) for sentence in sentences):  # type: ignore[arg-type]
            plan.append((task_class, config))
        elif config is recipe.chunker or config is recipe.graph:
            raise InputError(message)
        else:
            logger.info(message)
    return plan


def train_auxiliary_models(
    plan: AuxiliaryPlan,
    model: ModelData,
    train_corpora: list[Corpus],
    dev_corpora: list[Corpus],
    *,
    seed: int,
    staging_directory: Path,
    device: torch.device,
    adaptation: Adaptation | None,
    time_budget: TimeBudget,
) -> None:
    """Train each task of `plan` over the model in `staging_directory`, and export it to that directory."""
    parser = LoadedModel(model, open_stage_functions(staging_directory)).create_parser()
    parent_chunker = adaptation.source.manifest.chunker if adaptation else None
    for task_class, config in plan:
        torch.manual_seed(seed)
        task = task_class(model.manifest, parser, config, train_corpora, dev_corpora)  # type: ignore[arg-type]
        training_task: TrainingTask = task
        if (
            adaptation
            and isinstance(task, ChunkerTask)
            and parent_chunker
            and task.reuse_parent_tags(parent_chunker)
        ):
            load_stage_weights(task.network, "chunks", adaptation.source_directory)
            training_task = FineTuningTask(
                task, adaptation.rate_factor, dev_word_count=sum(corpus.word_count for corpus in dev_corpora)
            )
        if isinstance(task, GraphParserTask) and task.config.train_encoder:
            joint_checkpoints = CheckpointStore(staging_directory.parent, JointGraphParserTask.name)
            load_joint_arc_stage(task.arc_stage, joint_checkpoints)
        task.network.to(device)
        training_task.config = time_budget.limit_config(config, _TIME_FRACTION)
        run_training_loop(training_task, CheckpointStore(staging_directory.parent, task.name), seed)
        _export_task(task, staging_directory)


def _export_task(task: ChunkerTask | GraphParserTask, staging_directory: Path) -> None:
    """Export the stages of `task`, verify their dev scores, and add those to the model card."""
    with observe_activation_ranges(task.network) as params_by_layer:
        torch_scores = task.compute_dev_scores(task.create_stage_functions())
    stages = task.get_export_stages()
    for name, (stage, signature) in stages.items():
        export_stage(stage, signature, get_stage_path(staging_directory, name), params_by_layer)
    onnx_scores = task.compute_dev_scores(open_stage_functions(staging_directory, stages))
    for corpus_name, torch_score in torch_scores.items():
        onnx_f1 = onnx_scores[corpus_name].f1
        if torch_score.gold_count > _GOLD_COUNT_THRESHOLD and onnx_f1 < torch_score.f1 - _MAX_F1_DROP:
            raise ModelError(
                f"ONNX export of {task.name} lowered F1 on {corpus_name} from {torch_score.f1:.2f} "
                f"to {onnx_f1:.2f} (maximum drop: {_MAX_F1_DROP})"
            )
    section = format_auxiliary_section(task.card_title, task.card_metric, onnx_scores)
    write_card_section(staging_directory, section)
