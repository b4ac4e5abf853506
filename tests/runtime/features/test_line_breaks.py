"""Classification of line breaks by line lengths."""

import textwrap
import unicodedata

import pytest
from support.parse_results import PROSE

from treewright.runtime.features.line_breaks import classify_line_breaks
from treewright.runtime.features.pretokenizer import pretokenize_batch


def get_line_break_classes(*texts, start_column=0):
    """Return the class of each line break that the network receives, by the preceding pre-token."""
    pretokens, text_starts, _ = pretokenize_batch(list(texts))
    classes = classify_line_breaks(texts, [start_column] * len(texts), text_starts, pretokens.ends)
    return {form: value for form, value in zip(pretokens.texts, classes.tolist(), strict=True) if value}


@pytest.mark.parametrize("width", [25, 40, 72])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", " \n", "\u2028"])
def test_classify_line_breaks_ignores_hard_wrapping(width, line_end):
    assert get_line_break_classes(textwrap.fill(PROSE, width).replace("\n", line_end)) == {}


def test_classify_line_breaks_keeps_heading_and_list_next_to_wrapped_prose():
    text = (
        f"Agenda\n{textwrap.fill(PROSE + ' Bring', 40)}\n- a pen and a notebook with lined paper\n- a map\n\n"
    )
    assert list(get_line_break_classes(text)) == ["Agenda", "Bring", "paper"]


def test_classify_line_breaks_overlong_word_does_not_determine_width():
    text = textwrap.fill(f"{PROSE} See https://example.org/{'a' * 80} for it.", 40, break_long_words=False)
    assert get_line_break_classes(text) == {}


def test_classify_line_breaks_classes_are_frozen():
    assert get_line_break_classes("Eggs\nMilk", "News\nThe old bridge opens again on Friday.") == {
        "Eggs": 4,
        "News": 5,
    }


def test_classify_line_breaks_counts_lengths_in_nfc():
    text = "é" * 14 + " x\nA second line that is longer than it"
    assert get_line_break_classes(unicodedata.normalize("NFD", text)) == get_line_break_classes(text)


def test_classify_line_breaks_counts_start_column():
    text = "The end\nof a line that was wrapped at forty."
    assert list(get_line_break_classes(text)) == ["end"]
    assert get_line_break_classes(text, start_column=30) == {}
