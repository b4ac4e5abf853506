"""Measure the loading time of a dictionary of a million entries, and its effect on throughput.

The dictionary has every analysis in the English train files, so that most words of the text have entries,
and generated words and product codes. All times are CPU seconds on one thread.
"""

import csv
import tempfile
import time
from argparse import Namespace
from collections import deque
from pathlib import Path

from common import create_argument_parser, get_treebank_path, print_table, read_english_lines

import treewright

ENTRY_COUNT = 1_000_000
ROUND_COUNT = 20
LETTERS_BY_DIGIT = str.maketrans("0123456789", "bcdfghjklm")


def write_dictionary(options: Namespace, path: Path) -> None:
    rows = sorted(
        {
            (*cells, "")
            for treebank in ("en_ewt", "en_gum")
            for sentence in treewright.read(get_treebank_path(options, treebank, "train"))
            for cells in zip(sentence.forms, sentence.lemmas, sentence.upos, sentence.feats, strict=True)
            if len(cells[0]) < 100
        }
    )
    rows += [("gonna", "", "", "", "gon na"), ("New York", "New York", "PROPN", "Number=Sing", "")]
    for entry_index in range(ENTRY_COUNT - len(rows)):
        lemma = str(entry_index).translate(LETTERS_BY_DIGIT) if entry_index % 10 else f"SKU-{entry_index}"
        rows.append((lemma + "s", lemma, "NOUN", "Number=Plur", ""))
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t").writerows([("form", "lemma", "upos", "feats", "words"), *rows])


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--words", type=int, default=100_000)
    options = parser.parse_args()
    pipelines, load_seconds = [], []
    with tempfile.TemporaryDirectory() as directory:
        write_dictionary(options, path := Path(directory, "dictionary.tsv"))
        for dictionary in (None, path):
            start_time = time.process_time()
            pipelines.append(treewright.load(options.model, lang="en", threads=1, dictionary=dictionary))
            load_seconds.append(time.process_time() - start_time)
    lines = read_english_lines(options, options.words)
    parse_seconds = [0.0, 0.0]
    for round_index in range(ROUND_COUNT):
        # The pipelines share a cache of pre-tokens, so each runs first in half of the rounds.
        for index in (0, 1) if round_index % 2 else (1, 0):
            start_time = time.process_time()
            deque(pipelines[index].pipe(lines[round_index::ROUND_COUNT]), maxlen=0)
            parse_seconds[index] += time.process_time() - start_time
    print_table(
        {
            name: {
                "Load, seconds": f"{load_seconds[index]:.1f}",
                "Parse, seconds": f"{parse_seconds[index]:.2f}",
            }
            for index, name in enumerate(("No dictionary", "A million entries"))
        }
    )


if __name__ == "__main__":
    main()
