"""Measure the peak memory and CPU time of loading a replicated treebank and building parser batches."""

import pickle
import resource
import time
from argparse import Namespace
from random import Random

import numpy as np
from common import create_argument_parser, print_table

from treewright.model_format.directory import find_model_directory, read_model
from treewright.rules.rule_set import RuleSet
from treewright.training.datasets.corpus import Corpus, read_treebanks
from treewright.training.datasets.parser_batches import ParserBatchBuilder
from treewright.training.recipe import Treebank

BATCH_COUNT = 20
SENTENCES_PER_BATCH = 500


def get_peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def read_corpora(options: Namespace) -> list[Corpus]:
    """Read the treebank once, and deep-copy it `--copies` times, so that no copy shares any memory."""
    path = str(options.data / f"treebanks/{options.treebank}-ud-train.conllu")
    (corpus,), _ = read_treebanks(
        [Treebank(train=[path], dev=[path.replace("-train", "-dev")])], "utf-8", None
    )
    serialized_corpus = pickle.dumps(corpus)
    return [pickle.loads(serialized_corpus) for _ in range(options.copies)]


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--treebank", default="ru_syntagrus")
    parser.add_argument("--copies", type=int, default=25)
    options = parser.parse_args()
    model = read_model(find_model_directory(options.model))
    initial_megabytes = get_peak_megabytes()
    corpora = read_corpora(options)
    builder = ParserBatchBuilder(model, corpora, "mixed", RuleSet())
    start_time = time.process_time()
    indices = np.flatnonzero(abs(builder.windows["word_count"] - 17) <= 2)
    batches = np.random.default_rng(0).choice(indices, (BATCH_COUNT, SENTENCES_PER_BATCH))
    row_count = sum(
        len(builder.build_batch(batch, Random(seed))["word_rows"]) for seed, batch in enumerate(batches)
    )
    cells = {
        "Words": f"{sum(corpus.word_count for corpus in corpora):,}",
        "Memory before reading, MB": f"{initial_megabytes:,.0f}",
        "Peak memory, MB": f"{get_peak_megabytes():,.0f}",
        "Preparation, CPU seconds": f"{start_time:.0f}",
        "Batches, words per CPU second": f"{row_count / (time.process_time() - start_time):,.0f}",
    }
    print_table({options.treebank: cells})


if __name__ == "__main__":
    main()
