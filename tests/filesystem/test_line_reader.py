"""Splitting text blocks into lines."""

from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treewright import InputError, Record, read_records
from treewright.filesystem import line_reader
from treewright.filesystem.line_reader import split_lines


@given(st.lists(st.text("a\r\n", max_size=5)))
def test_split_lines_is_independent_of_block_boundaries(text_blocks):
    assert list(split_lines(text_blocks)) == "".join(text_blocks).splitlines(keepends=True)


@given(st.lists(st.text('a"\r\n', max_size=8)))
def test_split_lines_limit_is_exact_at_any_block_boundary(text_blocks):
    expected_lines = [
        (True, '"' * (line.count('"') % 2)) if len(line.rstrip("\r\n")) > 3 else (False, line)
        for line in "".join(text_blocks).splitlines(keepends=True)
    ]
    with patch.object(line_reader, "MAX_LINE_CHARACTERS", 3):
        lines = list(split_lines(text_blocks, mark_overlong_lines=True))
    assert [(isinstance(line, line_reader.OverlongLine), line) for line in lines] == expected_lines


def test_split_lines_one_character_over_limit_raises():
    line = "a" * line_reader.MAX_LINE_CHARACTERS
    with pytest.raises(InputError, match="input:2: this line has over 20,000,000 characters"):
        list(split_lines([line + "\r\n", line, "a\n"]))


@pytest.mark.parametrize(
    ("name", "header", "row"), [("a.jsonl", "\n", '{"text": "%s"}\n'), ("a.csv", "text\n", '"%s"\n')]
)
def test_read_records_overlong_line_is_one_invalid_record(tmp_path, name, header, row):
    (tmp_path / name).write_text(header + row % ("a" * 20_100_000) + row % "Next")
    invalid_record, next_record = read_records(tmp_path / name, on_error="record")
    assert f"{name}:2: record a-1: this line has over" in invalid_record.error
    assert next_record == Record("a-2", "Next")
