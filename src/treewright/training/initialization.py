"""Initialize a model for training, from a pretrained encoder or from a parent model."""

import shutil
from bisect import bisect_right
from collections import Counter
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import torch
from msgspec.structs import replace

from treewright.concurrency.batching import group_into_blocks
from treewright.document.columns import Column
from treewright.errors import InputError
from treewright.filesystem.text_files import get_base_name, open_text
from treewright.formats.plain_text import strip_annotation
from treewright.model_format.directory import (
    ModelData,
    find_model_directory,
    get_stage_path,
    list_stage_names,
    read_model,
    read_verified_manifest,
)
from treewright.model_format.manifest import Labels, Manifest, SegmenterConfig
from treewright.runtime.features.pretokenizer import pretokenize
from treewright.runtime.features.subwords import (
    MAX_UNKNOWN_SUBWORD_RATE,
    SubwordEncoder,
    compute_unknown_subword_rate,
)
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.parsing.sentence_state import ParseInput
from treewright.training.datasets.corpus import Corpus, sample_items
from treewright.training.datasets.label_inventory import build_inventory
from treewright.training.datasets.lemma_lists import read_lemma_lists
from treewright.training.datasets.profile_learning import learn_profiles
from treewright.training.datasets.table_cleaning import clean_tables
from treewright.training.export.model_card import MODEL_CARD_FILE_NAME
from treewright.training.export.onnx_io import load_onnx_weights
from treewright.training.licences import collect_credits, resolve_licence
from treewright.training.networks.devices import create_torch_stage_functions, get_inference_batch_rows
from treewright.training.networks.model import Networks
from treewright.training.networks.parser import SubwordStage
from treewright.training.networks.segmenter_teacher import SegmenterTeacherNetwork
from treewright.training.pretrained.feedforward_pruning import ActivationRecorder, prune_feedforward
from treewright.training.pretrained.weight_mapping import extract_subword_layers, load_pretrained_encoder
from treewright.training.recipe import DEFAULT_ENCODER, Recipe

# If a smaller fraction of forms contain a space, allowing such tokens adds more errors than it removes.
_MIN_SPACED_FORM_FRACTION = 0.005
_PRUNING_SAMPLE_SENTENCE_COUNT = 3000
_COVERAGE_SAMPLE_SENTENCE_COUNT = 5000
_TEXT_BLOCK_CHARACTER_COUNT = 1_000_000
# The output heads, which may gain classes and therefore train at the higher learning rate.
_OUTPUT_HEAD_PREFIXES = ("tags.", "lemmas.", "labels.", "lower.language.")
_NEW_CLASS_LOGIT = -2.0


class InitialModel(NamedTuple):
    """A model before training."""

    model: ModelData
    networks: Networks
    pretrained_names: set[str]
    """The names of the parser's parameters that train at the encoder's learning rate."""
    new_row_starts: dict[str, int]
    """For each parameter of a parent's parser that has gained classes, the index of its first new row."""
    segmenter_teacher: SegmenterTeacherNetwork | None = None


def initialize_from_encoder(
    recipe: Recipe, corpora: list[Corpus], device: torch.device, encoding: str
) -> InitialModel:
    """Load the recipe's pretrained encoder, prune it, and add new output heads and a segmenter."""
    encoder_name = recipe.encoder or DEFAULT_ENCODER
    form_counts = _count_forms(recipe, corpora, encoding)
    encoder = load_pretrained_encoder(encoder_name, form_counts, recipe.network)
    tokenizer, encoder_config, weights = encoder
    labels, tables = build_inventory(corpora, None, read_lemma_lists(recipe.lemmas or [], encoding))
    manifest = Manifest(
        name=recipe.name,
        licence=resolve_licence(recipe),
        credits=collect_credits(recipe),
        encoder=encoder_config,
        segmenter=SegmenterConfig(
            width=recipe.network.segmenter_width, spaces_in_tokens=_has_spaces_in_tokens(corpora)
        ),
        labels=labels,
        profiles=learn_profiles(corpora, {}),
    )
    model = ModelData(manifest, tokenizer, tables)
    _validate_vocabulary_coverage(model, corpora, f"the encoder {encoder_name}")
    networks = _build_networks(model, recipe)
    networks.parser.load_state_dict(weights, strict=False)
    networks.to(device)
    segmenter_teacher = None
    if teacher_config := recipe.segmenter_teacher:
        _, teacher_architecture, teacher_weights = extract_subword_layers(encoder, teacher_config.layers)
        segmenter_teacher = SegmenterTeacherNetwork(teacher_architecture, labels, teacher_config.dropout)
        segmenter_teacher.load_state_dict(teacher_weights, strict=False)
    feedforward_width = recipe.network.feedforward_width
    if feedforward_width and feedforward_width < encoder_config.feedforward_width:
        _prune_encoder_layers(model, networks, corpora, feedforward_width, device)
    if isinstance(stage := networks.parser.pieces, SubwordStage) and recipe.network.frozen_layers:
        stage.freeze_layers(recipe.network.frozen_layers)
    return InitialModel(model, networks, set(weights), {}, segmenter_teacher)


def initialize_from_parent(
    recipe: Recipe, parent_directory: Path, corpora: list[Corpus], device: torch.device, encoding: str
) -> InitialModel:
    """Load the model in `parent_directory` for fine-tuning, extended with the new labels of `corpora`."""
    parent = _read_parent(parent_directory, recipe, corpora)
    labels, tables = build_inventory(corpora, parent, read_lemma_lists(recipe.lemmas or [], encoding))
    segmenter_config = parent.manifest.segmenter
    spaces_in_tokens = segmenter_config.spaces_in_tokens or _has_spaces_in_tokens(corpora)
    manifest = replace(
        parent.manifest,
        segmenter=replace(segmenter_config, spaces_in_tokens=spaces_in_tokens),
        labels=labels,
        # The auxiliary models depend on the encoder's states, which fine-tuning changes.
        chunker=None,
        graph=None,
        profiles=learn_profiles(corpora, parent.manifest.profiles),
    )
    restrict_languages(manifest, corpora)
    model = ModelData(manifest, parent.tokenizer, tables)
    networks = _build_networks(model, recipe)
    for stage_name in networks.get_stages():
        if stage_name != "segmenter" or not recipe.segmenter.parent:
            load_onnx_weights(networks, parent_directory, only_stage=stage_name)
    pretrained_names = {
        name for name, _ in networks.parser.named_parameters() if not name.startswith(_OUTPUT_HEAD_PREFIXES)
    }
    new_row_starts = _reset_new_classes(networks, parent)
    return InitialModel(model, networks.to(device), pretrained_names, new_row_starts)


def copy_frozen_parent(
    recipe: Recipe, parent_directory: Path, corpora: list[Corpus], staging_directory: Path
) -> ModelData:
    """Copy the parent's ONNX files and model card to `staging_directory`, and return its model data."""
    model = _read_parent(parent_directory, recipe, corpora)
    model.tables = clean_tables(model.tables)
    stage_paths = [get_stage_path(parent_directory, name) for name in list_stage_names(model.manifest)]
    for path in [*stage_paths, *parent_directory.glob(MODEL_CARD_FILE_NAME)]:
        shutil.copyfile(path, staging_directory / path.name)
    return model


def restrict_languages(manifest: Manifest, corpora: list[Corpus]) -> None:
    """Limit the network of `manifest` to the languages of `corpora`, because training degrades the others."""
    languages = sorted({corpus.lang for corpus in corpora})
    manifest.fine_tuned_languages = [] if set(languages) == set(manifest.labels.languages) else languages


def _reset_new_classes(networks: Networks, parent: ModelData) -> dict[str, int]:
    """Give new classes a low constant logit, so that `networks` starts with the predictions of `parent`.

    Return the first new row of each parser parameter that has any.
    """
    with torch.device("meta"):
        parent_parameters = dict(Networks(parent).parser.named_parameters())
    # The segmenter has two context rows per language. A new language starts from those for "unknown".
    context = networks.segmenter.context.weight.detach().unflatten(0, (-1, 2))
    context[1 + len(parent.manifest.labels.languages) :] = context[0].clone()
    new_row_starts = {}
    for name, parameter in networks.parser.named_parameters():
        if len(parameter) > (start := len(parent_parameters[name])):
            parameter.detach()[start:] = _NEW_CLASS_LOGIT if name.endswith("bias") else 0
            new_row_starts[name] = start
    return new_row_starts


def _count_forms(recipe: Recipe, corpora: list[Corpus], encoding: str) -> Counter[str]:
    """Count the forms that the vocabulary must cover: those of the treebanks and of the raw text."""
    form_counts: Counter[str] = Counter()
    # The text that a teacher has labelled is counted from its raw files.
    raw_names = {get_base_name(path).stem for raw_text in recipe.raw for path in raw_text.files}
    for corpus in corpora:
        if corpus.is_gold or corpus.name not in raw_names:
            form_counts.update(corpus.sentences.count_values(Column.FORM))
    for path in (path for raw_text in recipe.raw for path in raw_text.files):
        with open_text(path, encoding) as lines:
            for text in map("".join, group_into_blocks(lines, len, max_size=_TEXT_BLOCK_CHARACTER_COUNT)):
                form_counts.update(pretokenize(text).texts)
    return form_counts


def _read_parent(parent_directory: Path, recipe: Recipe, corpora: list[Corpus]) -> ModelData:
    """Read a model, and apply the name, licence and credits of `recipe` to its manifest."""
    model = read_model(parent_directory)
    manifest = model.manifest
    _validate_vocabulary_coverage(model, corpora, f"the model {manifest.name}")
    manifest.name = recipe.name
    manifest.licence = resolve_licence(recipe)
    manifest.credits = collect_credits(recipe)
    return model


def _load_segmenter_config(model_directory: Path, labels: Labels) -> SegmenterConfig:
    manifest = read_verified_manifest(model_directory)
    if (manifest.labels.languages, manifest.labels.upos) != (labels.languages, labels.upos):
        raise InputError(
            f"the segmenter of {manifest.name} was trained on other languages or UPOS tags than these "
            "treebanks have; remove `from` in [segmenter]"
        )
    return manifest.segmenter


def _build_networks(model: ModelData, recipe: Recipe) -> Networks:
    """Build randomly initialized networks, and load the segmenter of `recipe.segmenter.parent`, if set."""
    segmenter_source = find_model_directory(recipe.segmenter.parent) if recipe.segmenter.parent else None
    if segmenter_source:
        model.manifest.segmenter = _load_segmenter_config(segmenter_source, model.manifest.labels)
    torch.manual_seed(recipe.seed)
    networks = Networks(
        model, parser_dropout=recipe.parser.dropout, segmenter_dropout=recipe.segmenter.dropout
    )
    if segmenter_source:
        load_onnx_weights(networks, segmenter_source, only_stage="segmenter")
    return networks


def _has_spaces_in_tokens(corpora: list[Corpus]) -> bool:
    return any(
        sum(count for form, count in corpus.sentences.count_values(Column.FORM).items() if " " in form)
        > _MIN_SPACED_FORM_FRACTION * corpus.word_count
        for corpus in corpora
        if corpus.is_reference
    )


def _validate_vocabulary_coverage(model: ModelData, corpora: list[Corpus], model_description: str) -> None:
    subword_encoder = SubwordEncoder(model.tokenizer, model.manifest.encoder.n_positions)
    for corpus in (corpus for corpus in corpora if corpus.is_gold):
        sample = sample_items(corpus.sentences, _COVERAGE_SAMPLE_SENTENCE_COUNT)
        unknown_rate = compute_unknown_subword_rate(
            [subword_encoder.encode_word(form) for sentence in sample for form in sentence.forms]
        )
        if unknown_rate > MAX_UNKNOWN_SUBWORD_RATE:
            raise InputError(
                f"{corpus.name}: {model_description} cannot tokenize this text ({unknown_rate:.0%} unknown "
                "subwords); set encoder (--encoder) to one that supports its script, "
                "such as FacebookAI/xlm-roberta-base"
            )


def _prune_encoder_layers(
    model: ModelData, networks: Networks, corpora: list[Corpus], feedforward_width: int, device: torch.device
) -> None:
    """Prune every feed-forward block to `feedforward_width`, using activations on a sample of `corpora`."""
    gold_corpora = [corpus for corpus in corpora if corpus.is_gold] or corpora
    offsets = list(accumulate((len(corpus.sentences) for corpus in gold_corpora), initial=0))
    sample = []
    for index in sample_items(range(offsets[-1]), _PRUNING_SAMPLE_SENTENCE_COUNT):
        corpus_index = bisect_right(offsets, index) - 1
        sample.append(gold_corpora[corpus_index].sentences[index - offsets[corpus_index]])
    loaded_model = LoadedModel(model, create_torch_stage_functions(networks.eval(), use_float32=True))
    parser = loaded_model.create_parser(batch_rows=get_inference_batch_rows(device))
    with ActivationRecorder(networks) as recorder:
        parser.annotate([ParseInput.from_sentence(strip_annotation(sentence)) for sentence in sample])
    for layer in recorder.layers:
        prune_feedforward(layer, recorder.moments[layer.contract], feedforward_width)
    model.manifest.encoder.feedforward_width = feedforward_width
