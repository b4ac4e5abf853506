import pytest

from treewright.transfer.fragments import translate_in_fragments


def translate_without_bad_words(fragment):
    return None if "bad" in fragment else f"[{fragment.upper()}]"


@pytest.mark.parametrize(
    ("line", "expected_translation"),
    [
        ("a b c d", "[A B] [C D]"),
        ("a b, c d e f", "[A B,] [C D E F]"),
        ("a, b c d e f", "[A, B C] [D E F]"),
        ("a b c bad e f g h", "[A B] [C] bad [E F G H]"),
        ("bad b c bad", "bad [B] [C] bad"),
        ("bad bad c", None),
        ("bad", None),
        ("", None),
    ],
)
def test_translate_in_fragments_copies_only_failing_words(line, expected_translation):
    assert translate_in_fragments(line, translate_without_bad_words) == expected_translation


def test_translate_in_fragments_stops_after_half_of_words_fail():
    fragments = []
    assert translate_in_fragments("a b c d e f g h", fragments.append) is None
    assert [fragment for fragment in fragments if " " not in fragment] == list("abcde")
