"""Tests of the table formats."""

from treewright.render.tables import Table

TABLE = Table(["Name", "F1"], [["a", "9.50"], ["overflow", ""]], note="A note.")


def test_format_text_sizes_columns_to_content():
    assert TABLE.format_text() == "Name        F1\na         9.50\noverflow\nA note."


def test_format_fixed_width_long_cell_shifts_only_its_row():
    assert TABLE.format_fixed_width((5, 0)) == "Name   F1\na      9.50\noverflow  \nA note."


def test_format_markdown_escapes_markup_but_not_numbers():
    markdown = Table(["", "p"], [["a|b *c* <i>\nhint_mode", "<0.001"]]).format_markdown()
    assert markdown.splitlines()[2] == r"| a\|b \*c\* \<i> hint_mode | <0.001 |"


def test_format_compact_markdown_keeps_links():
    markdown = Table(["Source", "Licence"], [["[a](b)", "-"]]).format_compact_markdown()
    assert markdown == "| Source | Licence |\n| --- | --- |\n| [a](b) | - |"
