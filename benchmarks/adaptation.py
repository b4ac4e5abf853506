"""Scores from raw text before and after fine-tuning a model on the first sentences of one treebank."""

import tempfile
from argparse import Namespace
from itertools import islice
from pathlib import Path

from common import (
    create_argument_parser,
    get_treebank_language,
    get_treebank_path,
    print_rows,
    run_program,
)

import treewright
from treewright import Sentence
from treewright.scoring.metrics import evaluate

SCORED_TREEBANKS = ("en_ewt", "pt_bosque", "bg_btb", "be_hse", "uk_iu", "ru_taiga")
SCORED_SENTENCE_COUNT = 300


def read_scored_sentences(options: Namespace, treebank: str) -> list[Sentence]:
    """Return evenly spaced sentences of `--split`, or of the test file of a treebank without that split."""
    path = get_treebank_path(options, treebank)
    sentences = list(treewright.read(path if path.exists() else get_treebank_path(options, treebank, "test")))
    return sentences[:: max(len(sentences) // SCORED_SENTENCE_COUNT, 1)][:SCORED_SENTENCE_COUNT]


def score_model(model: str | Path, gold_by_treebank: dict[str, list[Sentence]]) -> dict[str, str]:
    """Return each treebank's LAS, and the percentage of sentences whose language is detected correctly.

    Each sentence is a separate input, so that detection has no context.
    """
    nlp = treewright.load(model, enhance="none")
    cells = {}
    for treebank, gold in gold_by_treebank.items():
        lang = get_treebank_language(treebank)
        # A model would mark a language that it lacks as foreign, which is no baseline.
        treebank_nlp = nlp.with_options(mark_foreign=lang in nlp.languages)
        documents = treebank_nlp.pipe((sentence.text for sentence in gold), input="lines")
        predicted = [sentence for document in documents for sentence in document]
        detection_rate = sum(sentence.lang == lang for sentence in predicted) / len(predicted)
        cells[treebank] = f"{evaluate(gold, predicted)['LAS'].f1:.1f} ({detection_rate:.1%})"
    return cells


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--treebank", default="bg_btb")
    parser.add_argument("--sentences", type=int, nargs="*", default=[40, 400, 4000])
    parser.add_argument("--trained", nargs="+", default=[], help="fine-tuned models to score as they are")
    parser.add_argument("--minutes", help="time budget of each training run")
    parser.set_defaults(split="dev")
    options = parser.parse_args()
    languages = treewright.load(options.model).languages
    other_treebanks = [name for name in SCORED_TREEBANKS if get_treebank_language(name) in languages]
    gold_by_treebank = {
        treebank: read_scored_sentences(options, treebank)
        for treebank in dict.fromkeys((options.treebank, *other_treebanks))
    }
    rows = {model: score_model(model, gold_by_treebank) for model in (options.model, *options.trained)}
    source_path = get_treebank_path(options, options.treebank, "train")
    for sentence_count in options.sentences:
        with tempfile.TemporaryDirectory() as directory:
            train_path, model_directory = Path(directory, source_path.name), Path(directory, "model")
            treewright.write(islice(treewright.read(source_path), sentence_count), train_path)
            arguments = ["--train", train_path, "--from", options.model, "-o", model_directory]
            run_program(
                "treewright",
                "train",
                *arguments,
                *(["--minutes", options.minutes] if options.minutes else []),
            )
            rows[f"{sentence_count} sentences"] = score_model(model_directory, gold_by_treebank)
    print_rows(rows)


if __name__ == "__main__":
    main()
