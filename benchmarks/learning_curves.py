"""Measure what a grammar and a dictionary add to small networks that learn 50, 200 and 1,000 sentences.

All knowledge comes from the train file: the dictionary has the analyses of the sentences that no network
learns, and the bundled grammar was developed on that file.
"""

import csv
import tempfile
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path
from random import Random
from statistics import fmean

from common import create_argument_parser, get_treebank_path, print_table

import treewright
from treewright import Sentence
from treewright.comparison.scored_runs import ScoredRun, score_run
from treewright.comparison.significance import compute_differences
from treewright.formats.plain_text import strip_annotation
from treewright.rules.rule_set import BUNDLED_RULES_NAME
from treewright.training.recipe_loader import build_recipe

TREEBANK = "bg_btb"
LANG = "bg"
EPOCH_COUNT_BY_SENTENCE_COUNT = {50: 100, 200: 50, 1000: 20}


def train_small_network(options: Namespace, sentences: list[Sentence], model_directory: Path) -> None:
    """Train with one evaluation, so that the dev file selects no checkpoint."""
    from treewright.training.train_model import train_model

    train_path = model_directory.with_suffix(".conllu")
    treewright.write(sentences, train_path)
    dev_path = get_treebank_path(options, TREEBANK, "dev")
    settings = {
        "dev_sentences": 100,
        "network": {"vocabulary_size": 16_000, "small": {"layers": 4, "width": 128}, "segmenter_width": 32},
        "parser": {
            "epochs": EPOCH_COUNT_BY_SENTENCE_COUNT[len(sentences)],
            "batch_size": 400,
            "learning_rate": 2e-3,
            "dropout": 0.2,
            "evaluations": 1,
        },
        "segmenter": {"epochs": 1, "evaluations": 1},  # Scoring uses gold words.
        "treebank": [{"lang": LANG, "train": [str(train_path)], "dev": [str(dev_path)]}],
    }
    train_model(build_recipe(None, settings), model_directory)


def write_dictionary(sentences: Iterable[Sentence], path: Path) -> set[str]:
    """Write each distinct analysis in `sentences`, and return the lowercase forms."""
    rows = {
        cells
        for sentence in sentences
        for cells in zip(sentence.forms, sentence.lemmas, sentence.upos, sentence.feats, strict=True)
    }
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t").writerows([("form", "lemma", "upos", "feats"), *sorted(rows)])
    return {form.lower() for form, *_ in rows}


def format_gain(baseline: ScoredRun, run: ScoredRun) -> str:
    """Return the gain in LAS over `baseline`, with the 95% interval of a paired bootstrap."""
    difference = compute_differences([baseline], [run], ["LAS"])["LAS"]
    low, high = difference.confidence_interval
    return f"{difference.mean_b - difference.mean_a:+.2f} ({low:+.2f} to {high:+.2f})"


def score_model(model_directory: Path, gold: list[Sentence], dictionary_path: Path) -> dict[str, str]:
    """Return the scores on gold words without knowledge, and the gain from each type of knowledge."""
    grammar, dictionary = {"grammar": BUNDLED_RULES_NAME}, {"dictionary": dictionary_path}
    load_options_by_name = {
        "": {},
        "grammar": grammar,
        "dictionary": dictionary,
        "both": grammar | dictionary,
    }
    runs = {}
    for name, load_options in load_options_by_name.items():
        nlp = treewright.load(model_directory, lang=LANG, enhance="none", **load_options)
        runs[name] = score_run(gold, nlp.complete_all(map(strip_annotation, gold)))
    baseline = runs.pop("")
    cells = {"LAS, no knowledge": f"{baseline.scores['LAS'].f1:.2f}"}
    cells |= {f"LAS, {name}": format_gain(baseline, run) for name, run in runs.items()}
    for metric in ("UPOS", "UFeats", "Lemmas"):
        cells[f"{metric}, no knowledge → dictionary"] = " → ".join(
            f"{run.scores[metric].f1:.1f}" for run in (baseline, runs["dictionary"])
        )
    return cells


def main() -> None:
    parser = create_argument_parser(__doc__, has_model_option=False)
    sentence_counts = list(EPOCH_COUNT_BY_SENTENCE_COUNT)
    parser.add_argument("--sentences", type=int, nargs="+", choices=sentence_counts, default=sentence_counts)
    parser.add_argument("--models", type=Path, help="directory in which trained models are kept and reused")
    options = parser.parse_args()
    train_sentences = list(treewright.read(get_treebank_path(options, TREEBANK, "train")))
    Random(0).shuffle(train_sentences)
    gold = list(treewright.read(get_treebank_path(options, TREEBANK)))
    columns = {}
    with tempfile.TemporaryDirectory() as directory:
        dictionary_path = Path(directory, "dictionary.tsv")
        listed_forms = write_dictionary(train_sentences[max(sentence_counts) :], dictionary_path)
        coverage = fmean(form.lower() in listed_forms for sentence in gold for form in sentence.forms)
        print(f"The dictionary has {len(listed_forms):,} forms, and covers {coverage:.1%} of the words.\n")
        models_directory = options.models or Path(directory)
        models_directory.mkdir(parents=True, exist_ok=True)
        for sentence_count in options.sentences:
            model_directory = models_directory / f"{TREEBANK}-{sentence_count}"
            if not model_directory.exists():
                train_small_network(options, train_sentences[:sentence_count], model_directory)
            columns[f"{sentence_count:,} sentences"] = score_model(model_directory, gold, dictionary_path)
    print_table(columns)


if __name__ == "__main__":
    main()
