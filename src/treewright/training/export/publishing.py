"""Export and verify trained networks, and write the model directory atomically."""

import shutil
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path

import numpy as np

from treewright.arrays import Array, StageInputs
from treewright.errors import InputError, ModelError, TreewrightWarning
from treewright.filesystem.atomic_write import replace_directory
from treewright.formats.plain_text import reconstruct_raw_text, strip_annotation
from treewright.model_format.directory import (
    ALL_STAGE_NAMES,
    PARENT_DIRECTORY_NAME,
    ModelData,
    get_stage_path,
    is_model_directory,
    read_manifest,
    write_model,
)
from treewright.progress import logger
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import StageFunctions, open_stage_functions
from treewright.runtime.options import Enhance, Options
from treewright.runtime.parsing.sentence_state import ParseInput
from treewright.training.datasets.corpus import Corpus
from treewright.training.export.activation_ranges import observe_activation_ranges
from treewright.training.export.model_card import (
    MODEL_CARD_FILE_NAME,
    format_credits_section,
    format_model_card,
    format_segmenter_section,
    format_test_section,
    format_test_summary,
    write_card_section,
)
from treewright.training.export.onnx_io import export_stages
from treewright.training.export.temperature_scaling import fit_temperatures
from treewright.training.networks.devices import create_torch_stage_functions, get_inference_batch_rows
from treewright.training.networks.model import Networks
from treewright.training.networks.segmenter_teacher import SEGMENTER_TEACHER_FILE_NAME
from treewright.training.optimization.validation import DevEvaluator, ScoresByMetric, compute_mean_f1

# Quantization changes a stage's outputs by a few percent, whereas an export bug changes them by about 100%.
_MAX_RELATIVE_ERROR = 0.3
# A greater loss of LAS from quantization causes a warning, if the dev data is large enough to measure it.
_MAX_LAS_DROP = 0.5
_MIN_DEV_WORDS_FOR_WARNING = 2000
# With fewer dev words, training sentences also calibrate the activation ranges.
_MIN_ACTIVATION_SAMPLE_WORD_COUNT = 4000
# Sentences per corpus.
_ACTIVATION_SAMPLE_SENTENCE_COUNT = 200
_VERIFICATION_SENTENCE_COUNT = 5
_SAMPLE_BATCH_ROWS = 1000


def validate_output_directory(output_directory: Path, checkpoint_directory: Path | None) -> None:
    """Raise `InputError`, before any training, if the model must not replace `output_directory`."""
    if output_directory.exists() and not _is_replaceable(output_directory):
        raise InputError(
            f"{output_directory}: exists and is not a model directory; set a different output directory (-o)"
        )
    if checkpoint_directory and checkpoint_directory.resolve().is_relative_to(output_directory.resolve()):
        raise InputError(
            f"{checkpoint_directory}: the checkpoint directory (--checkpoints) cannot be inside the output "
            f"directory {output_directory}"
        )
    if Path.cwd().is_relative_to(output_directory.resolve()):
        raise InputError(
            f"{output_directory}: cannot replace the working directory; set a different output directory (-o)"
        )


def export_model(
    model: ModelData,
    networks: Networks,
    train_corpora: list[Corpus],
    dev_corpora: list[Corpus],
    staging_directory: Path,
    *,
    unchanged_stage_paths: Mapping[str, Path],
) -> None:
    """Write the ONNX files and the model card to `staging_directory`, and calibrate `model`.

    The stages in `unchanged_stage_paths` are copied from those files instead of being exported.
    """
    dev_word_count = sum(corpus.word_count for corpus in dev_corpora)
    device = next(networks.parameters()).device
    torch_stages = create_torch_stage_functions(networks.eval(), use_float32=True)
    torch_options = Options(enhance=Enhance.none, threads=1, batch_rows=get_inference_batch_rows(device))
    torch_evaluator = DevEvaluator(dev_corpora, model, torch_stages, torch_options)
    with observe_activation_ranges(networks) as params_by_layer:
        float_las = compute_mean_f1(list(torch_evaluator.evaluate_gold_words()), "LAS")
        has_enough_dev_words = dev_word_count >= _MIN_ACTIVATION_SAMPLE_WORD_COUNT
        sample_corpora = dev_corpora if has_enough_dev_words else dev_corpora + train_corpora
        _run_samples(model, torch_stages, sample_corpora, _ACTIVATION_SAMPLE_SENTENCE_COUNT)

    logger.info("exporting to ONNX")
    for name in networks.get_stages():
        if name in unchanged_stage_paths:
            shutil.copyfile(unchanged_stage_paths[name], get_stage_path(staging_directory, name))
        else:
            export_stages(
                networks, model.manifest.encoder, params_by_layer, staging_directory, only_stage=name
            )
    onnx_stages = open_stage_functions(staging_directory)
    verify_export(model, onnx_stages, torch_stages, dev_corpora)
    model.manifest.temperatures = fit_temperatures(model, onnx_stages, dev_corpora)

    onnx_evaluator = DevEvaluator(dev_corpora, model, onnx_stages, Options(enhance=Enhance.none))
    gold_word_scores = list(onnx_evaluator.evaluate_gold_words())
    card_text = format_model_card(
        model.manifest,
        train_corpora=train_corpora,
        dev_corpora=dev_corpora,
        gold_word_scores=gold_word_scores,
        float_las=float_las,
    )
    (staging_directory / MODEL_CARD_FILE_NAME).write_text(card_text, encoding="utf-8")
    raw_text_scores = list(onnx_evaluator.evaluate_raw_text())
    write_card_section(staging_directory, format_segmenter_section(dev_corpora, raw_text_scores))
    int8_las = compute_mean_f1(gold_word_scores, "LAS")
    if float_las is not None and int8_las is not None:
        _report_quantization_loss(float_las, int8_las, dev_word_count)


def report_test_scores(model: ModelData, test_corpora: list[Corpus], staging_directory: Path) -> None:
    """Log the exported model's scores on the raw text of `test_corpora`, and add them to its card."""
    stage_functions = open_stage_functions(staging_directory)
    scores: list[ScoresByMetric] = []
    for corpus in test_corpora:
        lang = corpus.lang if corpus.lang in model.manifest.own_languages else None
        evaluator = DevEvaluator([corpus], model, stage_functions, Options(lang=lang, enhance=Enhance.none))
        scores += evaluator.evaluate_parsed_raw_text()
        logger.info(f"{corpus.name}, from raw text: {format_test_summary(corpus, scores[-1])}")
    write_card_section(staging_directory, format_test_section(test_corpora, scores))


def write_model_directory(model: ModelData, staging_directory: Path, output_directory: Path) -> None:
    """Add the credits, manifest and tables to `staging_directory`, and move it to `output_directory`."""
    write_card_section(staging_directory, format_credits_section(model.manifest))
    write_model(model, staging_directory)
    stage_file_names = {get_stage_path(output_directory, name).name for name in ALL_STAGE_NAMES}
    obsolete_names = {*stage_file_names, SEGMENTER_TEACHER_FILE_NAME}
    if is_model_directory(output_directory) and read_manifest(output_directory).parent_languages:
        obsolete_names.add(PARENT_DIRECTORY_NAME)
    replace_directory(output_directory, staging_directory, obsolete_names=obsolete_names)
    shutil.rmtree(staging_directory)
    logger.info(f"wrote {output_directory}; its scores are in {output_directory / MODEL_CARD_FILE_NAME}")


def verify_export(
    model: ModelData, onnx_stages: StageFunctions, torch_stages: StageFunctions, dev_corpora: list[Corpus]
) -> None:
    """Raise `ModelError` if any output of an ONNX stage differs too much from PyTorch on dev sentences."""

    def run_and_compare(stage_name: str, inputs: StageInputs) -> list[Array]:
        outputs = onnx_stages[stage_name](inputs)
        for actual, expected in zip(outputs, torch_stages[stage_name](inputs), strict=True):
            reference_norm = max(float(np.linalg.norm(expected)), expected.size**0.5)
            relative_error = np.linalg.norm(actual - expected) / reference_norm
            if not relative_error <= _MAX_RELATIVE_ERROR:  # also true for NaN
                raise ModelError(
                    f"the exported {stage_name} graph differs from PyTorch by {relative_error:.0%} "
                    f"(maximum: {_MAX_RELATIVE_ERROR:.0%})"
                )
        return outputs

    comparing_stages = {name: partial(run_and_compare, name) for name in onnx_stages}
    _run_samples(model, comparing_stages, dev_corpora, _VERIFICATION_SENTENCE_COUNT)


def _is_replaceable(path: Path) -> bool:
    return is_model_directory(path) or (path.is_dir() and not any(path.iterdir()))


def _report_quantization_loss(float_las: float, int8_las: float, dev_word_count: int) -> None:
    logger.info(f"dev LAS {int8_las:.2f} in int8 ONNX, {float_las:.2f} in PyTorch")
    if float_las - int8_las > _MAX_LAS_DROP and dev_word_count >= _MIN_DEV_WORDS_FOR_WARNING:
        message = f"int8 quantization lowers this model's LAS by {float_las - int8_las:.2f}"
        warnings.warn(message, TreewrightWarning, stacklevel=3)


def _run_samples(
    model: ModelData, stage_functions: StageFunctions, corpora: list[Corpus], sentence_count: int
) -> None:
    """Segment the first `sentence_count` sentences of each corpus, and parse them with every third head."""
    samples = [sentence for corpus in corpora for sentence in corpus.sentences[:sentence_count]]
    loaded_model = LoadedModel(model, stage_functions)
    list(loaded_model.create_reader().segment_text(reconstruct_raw_text(samples)))
    parse_inputs = []
    for gold in samples:
        sentence = strip_annotation(gold)
        sentence.heads[1::3] = gold.heads[1::3]
        parse_inputs.append(ParseInput.from_sentence(sentence))
    loaded_model.create_parser(batch_rows=_SAMPLE_BATCH_ROWS).annotate(parse_inputs)
