"""Encode hints and given UPOS tags as inputs of the upper layers."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from treewright.arrays import StageInputs
from treewright.document.hints import Hint
from treewright.model_format.manifest import Labels
from treewright.runtime.features.subwords import Window


class HintType(IntEnum):
    """What a word's hint specifies. The values index a trained embedding, and must not change."""

    NONE = 0
    SOFT_LABEL = 1
    SURE_LABEL = 2
    SOFT_HEAD = 3
    SURE_HEAD = 4


HINT_TYPE_COUNT = len(HintType)


class Prompt(NamedTuple):
    """The hints and given UPOS of one sentence. If a word has several hints, the last is used."""

    hints: Sequence[Hint] = ()
    upos: Sequence[str] = ()


class PromptEncoder:
    """Converts prompts to arrays of class indices."""

    def __init__(self, labels: Labels) -> None:
        self._deprel_indices = {deprel: index for index, deprel in enumerate(labels.deprels)}
        self._upos_indices = {upos: index for index, upos in enumerate(labels.upos)}

    def build_inputs(self, windows: Sequence[Window], prompts: Sequence[Prompt]) -> StageInputs:
        """Return the prompt inputs of the `upper` stage.

        `marks` [windows, 1 + max words, 3] has each word's `HintType`, deprel and UPOS, with 0 for none.
        `dependents` and `heads` [hinted arcs] are flat indices into the first two axes of `marks`.
        """
        length = 1 + max(len(window.words) for window in windows)
        prompt_features = np.zeros((len(windows), length, 3), np.int64)
        dependents, heads = [], []
        for row, (window, prompt) in enumerate(zip(windows, prompts, strict=True)):
            if prompt.upos:
                upos = prompt.upos[window.start : window.end]
                prompt_features[row, 1 : len(upos) + 1, 2] = [self._upos_indices.get(tag, 0) for tag in upos]
            if not prompt.hints:
                continue
            for hint in {hint.dependent: hint for hint in prompt.hints}.values():
                dependent = find_window_position(window, hint.dependent)
                if dependent is None:
                    continue
                head = None if hint.head is None else find_window_position(window, hint.head)
                deprel_index = self.get_deprel_index(hint.deprel)
                if head is not None:
                    dependents.append(row * length + dependent)
                    heads.append(row * length + head)
                    hint_type = HintType.SURE_HEAD if hint.sure else HintType.SOFT_HEAD
                elif deprel_index:
                    hint_type = HintType.SURE_LABEL if hint.sure else HintType.SOFT_LABEL
                else:
                    continue
                # NumPy converts a plain int much faster than an enum member.
                prompt_features[row, dependent, :2] = int(hint_type), deprel_index
        return {
            "marks": prompt_features,
            "dependents": np.array(dependents, np.int64),
            "heads": np.array(heads, np.int64),
        }

    def get_deprel_index(self, deprel: str | None) -> int:
        """Return the class of `deprel`, or of its universal relation if the subtype is unknown, or 0."""
        if deprel is None:
            return 0
        return self._deprel_indices.get(deprel) or self._deprel_indices.get(deprel.partition(":")[0], 0)


def find_window_position(window: Window, word_id: int) -> int | None:
    """Return the row of word `word_id` in `window` (0 for the root), or None if it is outside the window."""
    if word_id == 0:
        return 0
    return word_id - window.start if window.start < word_id <= window.end else None
