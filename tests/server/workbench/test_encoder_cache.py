"""A re-parse reuses the output of the encoder stages that do not depend on hints."""

from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from treewright import Sentence
from treewright.pipeline import Pipeline
from treewright.rules.enhanced.enhancer import Enhancer
from treewright.runtime.stage_cache import cache_stage_function
from treewright.server.workbench.edit_types import Edit, EditAction
from treewright.server.workbench.editor import Editor


def test_edit_skips_lower_layers_and_has_uncached_result(editor):
    call_counts = Counter()
    model = editor.nlp._model

    def run_counted(name, inputs):
        call_counts[name] += 1
        return model.stage_functions[name](inputs)

    functions = {name: partial(run_counted, name) for name in model.stage_functions}
    options = replace(editor.nlp._options, cache_encodings=True)
    cached_editor = Editor(Pipeline(replace(model, stage_functions=functions), options), Enhancer())
    drafts = cached_editor.complete_sentences([Sentence.from_forms(["We", "saw", "her", "duck", "."])])
    edit = Edit(EditAction.head, 3, "4")

    (actual,) = cached_editor.apply_edit(edit, drafts).sentences
    (expected,) = editor.apply_edit(edit, drafts).sentences
    assert (call_counts["lower"], call_counts["upper"]) == (1, 2)
    assert (actual.heads, actual.deprels) == (expected.heads, expected.deprels)
    assert actual.confidences == expected.confidences


def test_cache_distinguishes_inputs_and_copies_outputs():
    run_cached = cache_stage_function(lambda inputs: [inputs["states"] + 1])
    for states in (np.zeros(2), np.zeros(2), np.ones(2), np.zeros((1, 2)), np.zeros(2, np.int64)):
        (output,) = run_cached({"states": states})
        np.testing.assert_array_equal(output, states + 1, strict=True)
        output[:] = -1
