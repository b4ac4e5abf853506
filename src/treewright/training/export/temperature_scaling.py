"""Temperature scaling, which calibrates the confidences of heads and labels."""

from dataclasses import replace

import numpy as np
from msgspec import structs

from treewright.arrays import Array
from treewright.document.sentence import Sentence
from treewright.formats.plain_text import strip_annotation
from treewright.model_format.directory import ModelData
from treewright.model_format.manifest import Temperatures
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.parsing.arc_decoder import log_softmax
from treewright.runtime.parsing.parser import build_arc_decoder_input
from treewright.runtime.parsing.sentence_state import ParseInput
from treewright.training.datasets.corpus import Corpus, sample_items

_CANDIDATE_TEMPERATURES = np.geomspace(0.5, 6, 51)
_MAX_SENTENCES_PER_CORPUS = 500
_CALIBRATION_BATCH_ROWS = 1000
_CONFIDENCE_EPSILON = 1e-4
# The weight of a penalty on log(temperature / previous)². It equals the loss of a few words, so it only
# affects very small dev sets, where it keeps the temperature near its previous value, which is 1 or
# that of the parent.
_REGULARIZATION_WEIGHT = 2
# A target that equals no prediction: an unannotated head, or a label that the model lacks.
_NO_CLASS = -1
_BLANK_LABEL_INDEX = 0


def fit_temperatures(
    model: ModelData, stage_functions: StageFunctions, dev_corpora: list[Corpus]
) -> Temperatures:
    """Return the temperatures at which the top head's and top label's probabilities best predict correctness.

    The label temperature is fitted on the words whose head is correct.
    """
    previous = model.manifest.temperatures
    model = replace(model, manifest=structs.replace(model.manifest, temperatures=Temperatures()))
    parser = LoadedModel(model, stage_functions).create_parser(batch_rows=_CALIBRATION_BATCH_ROWS)
    labels = model.manifest.labels
    deprel_indices = {deprel: index for index, deprel in enumerate(labels.deprels)}
    head_losses, label_losses = np.zeros((2, len(_CANDIDATE_TEMPERATURES)))
    for corpus in dev_corpora:
        sample = sample_items(corpus.sentences, _MAX_SENTENCES_PER_CORPUS)
        language_index = labels.languages.index(corpus.lang) if corpus.lang in labels.languages else 0
        encoded_sentences = parser.encoder.encode_sentences(
            [ParseInput.from_sentence(strip_annotation(sentence)) for sentence in sample]
        )
        for encoded_sentence in encoded_sentences:
            encoded_sentence.language_index = language_index
        for indices in parser.batch_indices_for_arcs(encoded_sentences):
            gold_heads, gold_labels = _encode_gold_arcs([sample[index] for index in indices], deprel_indices)
            inputs = [build_arc_decoder_input(encoded_sentences[index], prompted=False) for index in indices]
            head_logits, dependent_vectors, head_vectors = parser.arc_decoder.score_heads(inputs)
            predicted_heads = head_logits.argmax(axis=2)
            label_logits = parser.arc_decoder.score_labels(
                inputs, predicted_heads, dependent_vectors, head_vectors
            )
            has_gold_head = gold_heads != _NO_CLASS
            head_losses += _compute_log_losses(head_logits[has_gold_head], gold_heads[has_gold_head])
            is_label_scored = (predicted_heads == gold_heads) & (gold_labels != _BLANK_LABEL_INDEX)
            label_losses += _compute_log_losses(label_logits[is_label_scored], gold_labels[is_label_scored])
    return Temperatures(
        head=_select_temperature(head_losses, previous.head),
        label=_select_temperature(label_losses, previous.label),
    )


def _encode_gold_arcs(sentences: list[Sentence], deprel_indices: dict[str, int]) -> tuple[Array, Array]:
    """Return heads and label indices [sentences, 1 + words] for `sentences` of equal length."""
    heads = [
        [_NO_CLASS, *(_NO_CLASS if head is None else head for head in sentence.heads)]
        for sentence in sentences
    ]
    labels = [
        [_BLANK_LABEL_INDEX, *(deprel_indices.get(deprel, _NO_CLASS) for deprel in sentence.deprels)]
        for sentence in sentences
    ]
    return np.array(heads), np.array(labels)


def _compute_log_losses(logits: Array, targets: Array) -> Array:
    """Return, for each candidate temperature, the log loss of the top probability as P(correct)."""
    is_correct = logits.argmax(axis=1) == targets
    log_confidences = [
        log_softmax(logits / float(temperature)).max(axis=1) for temperature in _CANDIDATE_TEMPERATURES
    ]
    confidences = np.exp(log_confidences).clip(_CONFIDENCE_EPSILON, 1 - _CONFIDENCE_EPSILON)
    return -np.log(np.where(is_correct, confidences, 1 - confidences)).sum(axis=1)


def _select_temperature(losses: Array, previous_temperature: float) -> float:
    penalties = _REGULARIZATION_WEIGHT * np.log(_CANDIDATE_TEMPERATURES / previous_temperature) ** 2
    return round(float(_CANDIDATE_TEMPERATURES[(losses + penalties).argmin()]), 3)
