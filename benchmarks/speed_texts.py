"""The input texts of `speed.py`."""

from argparse import Namespace
from collections.abc import Iterable
from itertools import accumulate, takewhile
from pathlib import Path

from common import TREEBANKS, get_treebank_language, get_treebank_path

import treewright
from treewright.formats.plain_text import reconstruct_raw_text

PARALLEL_TEXT_COPY_COUNT = 4
WORDS_PER_WHITESPACE_TOKEN = 1.17


def take_words(paragraphs: Iterable[str], word_count: int) -> str:
    """Join the first distinct `paragraphs`, up to about `word_count` words."""
    paragraphs = list(dict.fromkeys(filter(str.strip, paragraphs)))
    totals = accumulate((len(text.split()) * WORDS_PER_WHITESPACE_TOKEN for text in paragraphs), initial=0)
    return "\n\n".join(paragraphs[: len(list(takewhile(lambda total: total < word_count, totals)))])


def write_held_out_text(options: Namespace, directory: Path, lang: str, word_count: int) -> Path:
    """Write the text of the test and dev files of `lang`, on which no model was trained."""
    sentences = (
        sentence
        for split in ("test", "dev")
        for treebank in TREEBANKS
        if get_treebank_language(treebank) == lang
        for sentence in treewright.read(get_treebank_path(options, treebank, split))
    )
    paragraphs = reconstruct_raw_text(sentences).strip().split("\n\n")
    return write_text(directory / f"{lang}.txt", take_words(paragraphs, min(word_count, options.words)))


def write_text(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def write_parallel_text(options: Namespace, directory: Path, lang: str) -> Path:
    """Write the PUD sentences of `lang`. Their copies speed up parsing more than alignment."""
    sentences = treewright.read(options.data / f"parallel/{lang}_pud-first500.conllu")
    text = "".join(f"{sentence.text}\n" for sentence in sentences)
    return write_text(directory / f"parallel-{lang}.txt", text * PARALLEL_TEXT_COPY_COUNT)
