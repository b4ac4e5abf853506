"""Copies of gold sentences as system input, and validation of system output."""

from collections.abc import Iterable
from pathlib import Path

from common import run_program

import treewright
from treewright import Sentence
from treewright.document.columns import PredictedCells


def copy_without_graphs(gold: list[Sentence]) -> list[Sentence]:
    copies = [sentence.copy() for sentence in gold]
    for sentence in copies:
        sentence.deps, sentence.empty_nodes = ["_"] * len(sentence), []
        sentence.predictions = PredictedCells()
    return copies


def copy_without_trees(gold: list[Sentence]) -> list[Sentence]:
    copies = copy_without_graphs(gold)
    for sentence in copies:
        sentence.heads, sentence.deprels = [None] * len(sentence), ["_"] * len(sentence)
    return copies


def validate_sentences(sentences: Iterable[Sentence], directory: Path) -> list[Sentence]:
    """Write `sentences`, check the file with the UD validator, and return its sentences."""
    path = directory / "system.conllu"
    treewright.write(sentences, path)
    run_program("udvalidate", "--lang", "ud", "--level", 2, "--quiet", path)
    return list(treewright.read(path))
