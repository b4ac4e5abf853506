"""Validating and applying hints."""

import pickle

import pytest
from support.helpers import build_sentence

from treewright import Hint, HintError
from treewright.document.hints import apply_hints, extract_hard_hints


def test_extract_hard_hints_root_label_implies_head():
    assert extract_hard_hints(build_sentence("1 Go _ _ _ _ _ root", "2 on")) == [Hint(1, 0, "root")]


@pytest.mark.parametrize(
    ("arcs", "expected_message"),
    [
        (["2 _", "1 _", "_ _"], r"arcs 1→2 and 2→1 form a cycle \('a', 'b'\)"),
        (["2 _", "3 _", "2 _"], r"arcs 2→3 and 3→2 form a cycle"),
        (["0 _", "_ _", "_ root"], r"words 1 \('a'\) and 3 \('c'\) are both given as the root"),
        (["1 _", "_ _", "_ _"], r"word 1 \('a'\) is given itself"),
        (["2 root", "_ _", "_ _"], r"word 1 \('a'\) is given the head 2 and the label root"),
        (["0 obj", "_ _", "_ _"], r"head 0 and the label obj"),
        (["2 _", "_ obj", "_ det"], r"none can be the root"),
    ],
)
def test_extract_hard_hints_invalid_arcs_name_sentence_and_words(arcs, expected_message):
    rows = [
        f"{word_id} {form} _ _ _ _ {arc}"
        for word_id, (form, arc) in enumerate(zip("abc", arcs, strict=True), 1)
    ]
    with pytest.raises(HintError, match=f"sentence s1: .*{expected_message}"):
        extract_hard_hints(build_sentence("# sent_id = s1", *rows))


@pytest.mark.parametrize(
    ("hints", "expected_message"),
    [
        ([Hint(3, 1)], "a hint is for word 3"),
        ([Hint(1, 9, sure=False)], "the head 9, but the sentence has 2 words"),
        ([Hint(1, 2), Hint(1, 0)], "two heads, 2 and 0"),
        ([Hint(1, deprel="obj"), Hint(1, deprel="det")], "two labels"),
    ],
)
def test_apply_hints_invalid_hints_raise(hints, expected_message):
    with pytest.raises(HintError, match=expected_message):
        apply_hints(build_sentence("1 a", "2 b"), hints)


def test_apply_hints_new_head_clears_label_and_graph():
    sentence = build_sentence(
        "1 a _ _ _ _ 2 det 2:det", "2 b _ _ _ _ 0 root 0:root", "3 c _ _ _ _ 2 obj 2:obj"
    )
    assert apply_hints(sentence, [Hint(1, 3), Hint(3, 1, sure=False)]) == [Hint(3, 1, sure=False)]
    assert sentence == build_sentence("1 a _ _ _ _ 3", "2 b _ _ _ _ 0 root", "3 c _ _ _ _ 2 obj")


def test_hint_error_attributes_survive_pickling():
    with pytest.raises(HintError) as exception_info:
        extract_hard_hints(build_sentence("# sent_id = s1", "1 a _ _ _ _ 0", "2 b _ _ _ _ 0"))
    error = pickle.loads(pickle.dumps(exception_info.value))
    assert error.location == "input:1: sentence s1"
    assert error.reason == "words 1 ('a') and 2 ('b') are both given as the root"
    assert error.suggestion == "keep one of them"
    assert str(error) == f"{error.location}: {error.reason}; {error.suggestion}"
