"""The relations and features about which the page asks before it accepts them."""

import pytest
from support.helpers import parse_sentences
from support.sample_data import IMPLAUSIBLE_TREE

from treewright.server.workbench.edit_types import Edit
from treewright.server.workbench.unknown_labels import find_unknown_labels


@pytest.mark.parametrize(
    ("action", "value", "expected"),
    [
        ("feats", "Numbr=Plurr|Case=Acc,Nom|Number[psor]=Sing", {"Numbr=Plurr": "Number=Plur"}),
        ("feats", "", {}),
        ("deprel", "obj:zzz", {"obj:zzz": None}),
        ("deprel", "nsubj:pas", {"nsubj:pas": "nsubj:pass"}),
        ("deprel", "nsubj:pass", {}),
        ("deps", "1:obl:dog:gen|2:nsubj:xsubj|2:obj:zzz", {"obj:zzz": None}),
    ],
)
def test_find_unknown_labels_reports_probable_typos(editor, action, value, expected):
    edit = Edit(action, 3, value)
    (edited,), _ = editor.apply_edit(edit, parse_sentences(IMPLAUSIBLE_TREE))
    assert find_unknown_labels(edit, edited, editor.nlp.manifest.labels) == expected
