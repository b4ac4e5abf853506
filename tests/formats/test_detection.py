"""Detecting the input format."""

import pytest
from support.helpers import build_conllu

from treewright.formats.detection import detect_format


@pytest.mark.parametrize(
    ("name", "first_block", "expected"),
    [
        ("stdin", build_conllu("# sent_id = 1", "1 Go"), "conllu"),
        ("a.txt", "\r\n" + build_conllu("1-2 do", "1 de", "2 o").replace("\n", "\r\n"), "conllu"),
        ("stdin", "1 Dogs dog NOUN _ _ 2 nsubj _ _\n", "conllu"),
        ("stdin", "1\tDogs\t_\t_\n", "conllu"),
        ("a.CONLLU.gz", "anything", "conllu"),
        ("stdin", "# A heading\n\nSome text.\n", "text"),
        ("stdin", "1\tPreheat the oven.\n", "text"),
        ("stdin", "1 cup of flour mixed with 2 eggs and milk\n", "text"),
        ("stdin", "", "text"),
    ],
)
def test_detect_format_uses_extension_or_content(name, first_block, expected):
    detected_format, text_blocks = detect_format(name, iter([first_block]))
    assert detected_format == expected
    assert "".join(text_blocks) == first_block


@pytest.mark.parametrize(
    "text",
    [
        "1 Dogs\n2\tbark\tbark\tVERB\t_\t_\t0\troot\t_\t_\n",
        "l\tDogs\tdog\tNOUN\t_\t_\t2\tnsubj\t_\t_\r\n2\tbark\tbark\tVERB\t_\t_\t0\troot\t_\t_\r\n",
        "sent_id = 1\n# text = Go\n1\tGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n",
        "# sent_id = 1\n# text = Go\nGo\tgo\tVERB\t_\t_\t0\troot\t_\t_\n",
    ],
)
def test_detect_format_damaged_first_row_is_conllu(text):
    assert detect_format("pasted.txt", iter([text]))[0] == "conllu"


def test_detect_format_prose_after_text_comment_is_text():
    assert detect_format("notes.txt", iter(["# text = a note\n1 dog barks.\n2 cats sleep.\n"]))[0] == "text"
