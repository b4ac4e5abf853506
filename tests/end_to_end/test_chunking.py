"""Tests of chunking with the bundled model."""

import pytest

import treewright
from treewright.render.brackets import format_brackets


@pytest.mark.parametrize("task", ["parse", "chunk"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("O senador catarinense ainda hesita.", ["O senador catarinense"]),
        ("O cachorro cansado dormiu na sombra fresca.", ["O cachorro cansado", "a sombra fresca"]),
        ("O 7 e Meio é um ex-libris da noite algarvia.", ["O 7 e Meio", "um ex-libris", "a noite algarvia"]),
    ],
)
def test_chunking_oliveira_et_al_examples_finds_noun_phrases(task, text, expected):
    (sentence,) = treewright.load(task=task)(text)
    assert [chunk.text for chunk in sentence.chunks if chunk.label == "NP"] == expected


def test_chunk_task_without_tree_provides_spans_and_heads():
    text = "The tired guard dog slept in New York."
    (sentence,) = treewright.load(task="chunk")(text)
    assert format_brackets(sentence) == "[NP The tired guard dog] [VP slept] [PP in] [NP New York] .\n"
    assert text[slice(*sentence.chunks[0].span)] == "The tired guard dog"
    assert sentence.chunks[0].head.form == "dog"
