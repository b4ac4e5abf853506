"""Scores from raw text of the model that `treewright train` builds from a UD directory with its defaults."""

import shutil
import tempfile
from pathlib import Path

from accuracy import measure_valid_percentage, parse_and_score
from common import (
    create_argument_parser,
    get_treebank_language,
    get_treebank_path,
    join_sentence_texts,
    print_rows,
    run_program,
    time_call,
)

import treewright

METRICS = ("Words", "Sentences", "UPOS", "UFeats", "Lemmas", "UAS", "LAS")


def main() -> None:
    parser = create_argument_parser(__doc__, has_model_option=False)
    parser.add_argument("--treebank", default="gl_treegal")
    parser.add_argument("--trained", type=Path, help="a model to score instead of training one")
    parser.add_argument("--alias", help="a language code to train under, so that no bundled file applies")
    parser.add_argument("--from", dest="parent", help="the model to start from, instead of the default")
    parser.add_argument("--minutes", help="the time budget of the training run")
    options = parser.parse_args()
    lang = get_treebank_language(options.treebank)
    train_arguments = ["--from", options.parent] if options.parent else []
    train_arguments += ["--minutes", options.minutes] if options.minutes else []
    gold_path = get_treebank_path(options, options.treebank)
    with tempfile.TemporaryDirectory() as directory:
        model_directory = options.trained or Path(directory, "model")
        if not options.trained:
            for path in gold_path.parent.glob(f"{options.treebank}-ud-*.conllu"):
                shutil.copy(path, Path(directory, (options.alias or lang) + path.name.removeprefix(lang)))
            seconds = time_call(
                run_program, "treewright", "train", directory, "-o", model_directory, *train_arguments
            )
            print(f"Training took {seconds / 60:.1f} minutes.")
        text_path = Path(directory, "text.txt")
        text_path.write_text(join_sentence_texts(list(treewright.read(gold_path))), encoding="utf-8")
        scores = parse_and_score(text_path, gold_path, str(model_directory))
        valid_percentage = measure_valid_percentage(text_path.with_suffix(".parsed"), lang)
    cells = {metric: scores[metric] for metric in METRICS}
    print_rows({options.treebank: cells | {"Valid sentences": f"{valid_percentage:.1f}%"}})


if __name__ == "__main__":
    main()
