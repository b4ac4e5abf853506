"""Temperature scaling, on stages whose confidence and error rate are known."""

import math

import pytest
from support.helpers import (
    build_conllu,
    parse_sentences,
)

from treewright.model_format.directory import find_model_directory, read_model
from treewright.model_format.manifest import Temperatures
from treewright.runtime.onnx_sessions import open_stage_functions
from treewright.training.datasets.corpus import Corpus
from treewright.training.export.temperature_scaling import fit_temperatures

SENTENCE_COUNT = 300
PREDICTED_HEADS = [2, 0, 2]


def build_fixed_stages(model, head_margin, label_margin):
    """Return stages that always predict `PREDICTED_HEADS` and `nsubj`, by the given logit margins."""
    stages = open_stage_functions(find_model_directory("fast"))
    run_upper, run_labels = stages["upper"], stages["labels"]

    def predict_fixed_heads(inputs):
        logits, *label_vectors = run_upper(inputs)
        logits[:] = -1e4
        logits[:, [1, 2, 3], [3, 1, 1]] = 0  # one competing head per word
        logits[:, [1, 2, 3], PREDICTED_HEADS] = head_margin
        return [logits, *label_vectors]

    def predict_fixed_labels(inputs):
        (logits,) = run_labels(inputs)
        logits[:] = -1e4
        logits[:, model.manifest.labels.deprels.index("obj")] = 0
        logits[:, model.manifest.labels.deprels.index("nsubj")] = label_margin
        return [logits]

    return stages | {"upper": predict_fixed_heads, "labels": predict_fixed_labels}


def build_dev_corpus():
    """Return a corpus in which 80% of the predicted heads are correct, and 75% of their labels."""
    sentences = parse_sentences(build_conllu("1 dogs", "2 chase", "3 cats") * SENTENCE_COUNT)
    for index, sentence in enumerate(sentences):
        sentence.heads = [3, 1, 0] if index % 5 == 0 else list(PREDICTED_HEADS)
        label = "obj" if index % 5 == 1 else "nsubj"
        sentence.deprels = [label, "_", label]
    return Corpus("toy", "en", sentences)


@pytest.mark.parametrize(("head_margin", "label_margin"), [(4.0, 1.0), (1.0, 4.0)])
def test_fit_temperatures_makes_confidence_equal_accuracy(head_margin, label_margin):
    """With two candidates, sigmoid(margin / temperature) = accuracy gives the exact optimum."""
    model = read_model(find_model_directory("fast"))
    model.manifest.temperatures = Temperatures()
    stages = build_fixed_stages(model, head_margin, label_margin)
    temperatures = fit_temperatures(model, stages, [build_dev_corpus()])
    assert temperatures.head == pytest.approx(head_margin / math.log(0.8 / 0.2), rel=0.08)
    assert temperatures.label == pytest.approx(label_margin / math.log(0.75 / 0.25), rel=0.08)
