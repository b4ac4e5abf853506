import csv
import io

import pytest

from treewright.render.csv_output import escape_formula, iter_csv_lines


@pytest.mark.parametrize(
    "text",
    ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", " =A1", "\t=A1", "\r=A1", "＝A1", "-ing", "-e5"],
)
def test_escape_formula_prefixes_a_formula(text):
    assert escape_formula(text) == f"'{text}"


@pytest.mark.parametrize(
    "text",
    ["word", "кто-то", "'s", "a=b", "", "-", "--", "+", "=", "@", "-5", "+3.5", "-1,5", "-1e-3", "-5%"],
)
def test_escape_formula_keeps_words_numbers_and_operators(text):
    assert escape_formula(text) == text


def test_iter_csv_lines_round_trips_through_a_reader():
    text = "".join(iter_csv_lines([['a"b', "c,d", "e\rf", "g\r\n"], [-1, 0.5, None, "=x"]]))
    assert list(csv.reader(io.StringIO(text, newline=""))) == [
        ['a"b', "c,d", "e\rf", "g\r\n"],
        ["-1", "0.5", "", "'=x"],
    ]
    assert text.endswith(",'=x\n")
