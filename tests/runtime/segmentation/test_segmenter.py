"""The inputs that the segmenter passes to its network."""

import textwrap

import numpy as np
import pytest

from treewright.model_format.directory import find_model_directory, get_stage_path, read_model
from treewright.runtime.features.pretokenizer import LINE_BREAK_STRIDE
from treewright.runtime.onnx_sessions import open_stage_function
from treewright.runtime.segmentation.segmenter import Segmenter
from treewright.runtime.segmentation.sentence_reader import SentenceReader


def record_line_break_classes(text, *, extended_features):
    """Segment `text`, and return the line break class of every row that the network received."""
    directory = find_model_directory("fast")
    model, run_network = read_model(directory), open_stage_function(get_stage_path(directory, "segmenter"))
    model.manifest.segmenter.extended_features = extended_features
    classes = []

    def record_inputs(inputs):
        classes.extend(inputs["context"] // LINE_BREAK_STRIDE)
        return run_network(inputs | {"context": inputs["context"] % LINE_BREAK_STRIDE})

    list(SentenceReader(Segmenter(model, record_inputs)).segment_text(text))
    return classes


@pytest.mark.parametrize(("extended_features", "expected_count"), [(False, 0), (True, 1)])
def test_segmenter_passes_line_breaks_only_with_extended_features(extended_features, expected_count):
    classes = record_line_break_classes("Weather\nIt rained all day.", extended_features=extended_features)
    assert np.count_nonzero(classes) == expected_count


def test_segmenter_ignores_hard_wrapping_across_partial_segments():
    text = textwrap.fill("It rained all day, so we stayed in the house. " * 1500, 72)
    assert not any(record_line_break_classes(text, extended_features=True))
