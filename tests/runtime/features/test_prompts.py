"""The encoding of hints, on which the trained prompt embeddings depend."""

import pytest

from treewright import Hint
from treewright.model_format.manifest import Labels
from treewright.runtime.features.prompts import Prompt, PromptEncoder
from treewright.runtime.features.subwords import EncodedWord, Window

LABELS = Labels(languages=["en"], upos=["_"], xpos=["_"], features=[], deprels=["_", "obj"])
WINDOW = Window([EncodedWord((0,), b"", 0)] * 2, 4, 0, 2, range(2))


@pytest.mark.parametrize(
    ("hint", "expected_hint_type"),
    [
        (Hint(1, deprel="unknown"), 0),
        (Hint(1, deprel="obj", sure=False), 1),
        (Hint(1, deprel="obj"), 2),
        (Hint(1, head=2, sure=False), 3),
        (Hint(1, head=2), 4),
    ],
)
def test_build_inputs_hint_type_values_are_frozen(hint, expected_hint_type):
    inputs = PromptEncoder(LABELS).build_inputs([WINDOW], [Prompt([hint])])
    assert inputs["marks"][0, 1, 0] == expected_hint_type
