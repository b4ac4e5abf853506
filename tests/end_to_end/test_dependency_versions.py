"""`make test` also runs this file with the oldest ONNX Runtime and with tokenizers 1.0."""

import json
import tomllib
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from support.interface_clients import load_cached_pipeline
from tokenizers import Tokenizer

from treewright import Hint, Sentence
from treewright.document.sentence import has_complete_tree
from treewright.model_format.directory import find_model_directory, get_stage_path
from treewright.runtime.features.subwords import SubwordEncoder
from treewright.runtime.onnx_sessions import run_with_nonempty_arcs

REPOSITORY_ROOT = Path(__file__).parents[2]
TEXT = "The dog chased a cat and slept. Ele gosta do mar. Те ходят там всяко лято."


def test_makefile_pins_the_oldest_allowed_onnxruntime():
    requirements = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    (requirement,) = (line for line in requirements if line.startswith("onnxruntime"))
    assert requirement.replace(">=", "==") in (REPOSITORY_ROOT / "Makefile").read_text().split()


def test_parse_without_hints_returns_trees(model):
    document = load_cached_pipeline(model)(TEXT)
    assert all(map(has_complete_tree, document))
    assert document.sentences[0].heads[:3] == [2, 3, 0]


def test_complete_with_hint_keeps_the_arc(model):
    sentence = Sentence.from_forms(["Time", "flies", "fast"])
    assert load_cached_pipeline(model).complete(sentence, [Hint(2, 1)]).heads[1] == 1


def test_chunk_task_returns_chunks(nlp):
    assert nlp.with_options(task="chunk")("The dog slept.").sentences[0].chunks[0].text == "The dog"


def test_run_with_nonempty_arcs_leaves_the_outputs_unchanged(model):
    directory = find_model_directory(model)
    session = onnxruntime.InferenceSession(get_stage_path(directory, "upper"))
    run_stage = partial(session.run, None)
    width = load_cached_pipeline(model).manifest.encoder.width
    states = np.random.default_rng(0).standard_normal((3, 5, width), np.float32)
    marks = np.zeros((3, 5, 3), np.int64)
    last_window_arc = {"dependents": np.array([12]), "heads": np.array([13])}
    expected_outputs = run_stage({"states": states, "marks": marks, **last_window_arc})
    no_arcs = dict.fromkeys(last_window_arc, np.array([], np.int64))
    outputs = run_with_nonempty_arcs(run_stage, {"states": states[:2], "marks": marks[:2], **no_arcs})
    for output, expected_output in zip(outputs, expected_outputs, strict=True):
        np.testing.assert_array_equal(output, expected_output[:2])


def test_subword_encoder_treats_special_tokens_as_text():
    token_ids = {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2, "[": 3, "SEP": 4, "]": 5}
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    definition = {
        "version": "1.0",
        "added_tokens": [{"id": 2, "content": "[SEP]", "special": True, **flags}],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "sep": ["[SEP]", 2], "cls": ["[CLS]", 1]},
        "model": {
            "type": "WordPiece",
            "vocab": token_ids,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    encoder = SubwordEncoder(Tokenizer.from_str(json.dumps(definition)), 512)
    assert encoder.encode_word("a[SEP]").subword_ids == (0, 3, 4, 5)
