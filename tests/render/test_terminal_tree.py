"""Tests of trees drawn as terminal text."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from treewright.document.sentence import Sentence
from treewright.render.terminal_tree import MAX_LANE_COUNT, format_tree


def build_from_heads(heads, forms=None):
    sentence = Sentence.from_forms(forms or ["w"] * len(heads))
    sentence.heads = list(heads)
    return sentence


def format_word_lines(sentence):
    return format_tree(sentence).split("\n")[1:-2]


def draw_arc_rows(heads):
    return [line.partition(" w")[0] for line in format_word_lines(build_from_heads(heads))]


def decode_heads(rows):
    """Recover the heads from a diagram: trace each arrow to its vertical line, and the line to its head."""

    def find_line_head(y, x):
        while rows[y][x] not in "┌┬":
            y -= 1
        while not (rows[y][x] in "┬┼┴" or (rows[y][x] in "┌├└" and rows[y][-1] != "►")):
            assert rows[y][x] in "┌├│"
            y += 1
        return y + 1

    heads = []
    for y, row in enumerate(rows):
        start = len(row.rstrip("►─│┬┼┴")) - 1
        heads.append(None if row[-1] != "►" else 0 if start < 0 else find_line_head(y, start))
    return heads


def generate_random_forest(rng, word_count):
    order = rng.sample(range(1, word_count + 1), word_count)
    heads = {word_id: rng.choice(order[:index]) if index else 0 for index, word_id in enumerate(order)}
    return [rng.choice([None, 0]) if rng.random() < 0.1 else heads[word_id] for word_id in sorted(heads)]


def test_format_tree_projective_tree_matches_example():
    sentence = build_from_heads([2, 0, 4, 2, 2], ["She", "kicked", "the", "bucket", "."])
    sentence.deprels = ["nsubj", "root", "det", "obj", "punct"]
    sentence.upos = ["PRON", "VERB", "DET", "NOUN", "PUNCT"]
    sentence.lemmas = ["she", "kick", "the", "bucket", "."]
    sentence.misc[3] = "SpaceAfter=No"
    assert format_tree(sentence) == (
        "She kicked the bucket.\n"
        "  ┌───► She     nsubj  PRON   she\n"
        "──┼───► kicked  root   VERB   kick\n"
        "  │ ┌─► the     det    DET    the\n"
        "  ├─┴─► bucket  obj    NOUN   bucket\n"
        "  └───► .       punct  PUNCT  .\n"
        "\n"
    )


def test_format_tree_confidence_is_last_column():
    sentence = build_from_heads([0, 1])
    sentence.misc[1] = "SpaceAfter=No|Confidence=0.87"
    assert format_word_lines(sentence) == ["──┬─► w  _  _  _", "  └─► w  _  _  _  0.87"]


def test_format_tree_crossing_arcs_have_no_junction():
    assert draw_arc_rows([3, 0, 2]) == ["    ┌─►", "──┬─│─►", "  └─┴─►"]


def test_format_tree_missing_head_has_no_arrowhead():
    assert draw_arc_rows([2, None, None]) == ["  ┌─►", "  └──", "     "]


def test_format_tree_random_forest_heads_are_recoverable():
    rng = random.Random(0)
    for _ in range(500):
        heads = generate_random_forest(rng, rng.randrange(1, 25))
        assert decode_heads(draw_arc_rows(heads)) == heads


def test_format_tree_wide_and_combining_characters_keep_columns_aligned():
    lines = format_word_lines(build_from_heads([0, 1, 1, 1], ["日本語", "за\u0301мок", "a", "👍"]))
    assert len({cell_len(line[: line.index("_")]) for line in lines}) == 1


def test_format_tree_long_cell_does_not_widen_other_rows():
    assert format_word_lines(build_from_heads([0, 1], ["see", "x" * 500]))[0] == "──┬─► see  _  _  _"


@settings(max_examples=50, deadline=None)
@given(st.text(st.characters(categories=["Cc", "Cs", "Zl", "Zp"]) | st.sampled_from("\u202e\u2066a[")))
def test_format_tree_control_characters_are_escaped_in_every_cell(text):
    sentence = build_from_heads([0], [text])
    sentence.lemmas = sentence.upos = sentence.deprels = [text]
    sentence.misc = [f"Confidence={text}"]
    lines = format_tree(sentence).split("\n")
    assert len(lines) == 4
    assert all(map(str.isprintable, lines))


@pytest.mark.parametrize(
    ("heads", "expected"),
    [([2, 1, None], ["2 ─► 1", "1 ─► 2", "     3"]), ([1], ["1 ─► 1"]), ([], [])],
)
def test_format_tree_cycle_falls_back_to_word_ids(heads, expected):
    assert draw_arc_rows(heads) == expected


def test_format_tree_chain_above_max_lanes_falls_back_to_word_ids():
    assert decode_heads(draw_arc_rows(range(MAX_LANE_COUNT + 1))) == list(range(MAX_LANE_COUNT + 1))
    assert draw_arc_rows(range(3000))[-1] == "2999 ─► 3000"


def test_format_tree_long_sentence_draws_every_word():
    heads = [index // 10 * 10 + 1 if index % 10 else min(index, 1) for index in range(3000)]
    assert decode_heads(draw_arc_rows(heads)) == heads
    assert len(draw_arc_rows(generate_random_forest(random.Random(0), 3000))) == 3000
