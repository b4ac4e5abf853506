"""Measure the accuracy gain from hints and the calibration of confidences."""

from statistics import fmean, stdev

import numpy as np
from common import TREEBANKS, create_argument_parser, get_treebank_path, print_table

import treewright
from treewright import Pipeline, Sentence
from treewright.experiments.evaluation_inputs import mask_gold_sentences
from treewright.experiments.schema import EvaluationConfig
from treewright.formats.plain_text import strip_annotation
from treewright.scoring.metrics import evaluate

HINT_CONFIG = EvaluationConfig(name="hints", gold="", hints="20%")
BIN_COUNT = 10


def score_uas_with_hints(nlp: Pipeline, gold: list[Sentence], seed: int) -> float:
    """Return UAS with 20% of the gold heads given without labels. The given heads count in the score."""
    inputs = mask_gold_sentences(gold, HINT_CONFIG, None, seed)
    parsed = list(nlp.complete_all(mask_gold_sentences(gold, HINT_CONFIG, None, seed)))
    for input_sentence, parsed_sentence in zip(inputs, parsed, strict=True):
        for given_head, parsed_head in zip(input_sentence.heads, parsed_sentence.heads, strict=True):
            if given_head not in (None, parsed_head):
                raise SystemExit(f"the given head {given_head} was changed to {parsed_head}")
    return evaluate(gold, parsed)["UAS"].f1


def measure_calibration(nlp: Pipeline, gold: list[Sentence]) -> dict[str, str]:
    gold_words = [word for sentence in gold for word in sentence.words]
    parsed_words = [
        word for sentence in nlp.complete_all(map(strip_annotation, gold)) for word in sentence.words
    ]
    is_correct = np.array(
        [
            (gold_word.head, gold_word.deprel) == (parsed_word.head, parsed_word.deprel)
            for gold_word, parsed_word in zip(gold_words, parsed_words, strict=True)
        ]
    )
    confidences = np.array([word.confidence for word in parsed_words])
    bin_indices = np.minimum(confidences * BIN_COUNT, BIN_COUNT - 1).astype(int)
    calibration_error = abs(np.bincount(bin_indices, confidences - is_correct)).sum() / len(is_correct)
    lowest_decile_indices = np.argsort(confidences, kind="stable")[: len(is_correct) // 10]
    error_recall = (~is_correct[lowest_decile_indices]).sum() / (~is_correct).sum()
    return {
        "Mean confidence, %": f"{100 * confidences.mean():.1f}",
        "Head and full label correct, %": f"{100 * is_correct.mean():.1f}",
        "Expected calibration error, %": f"{100 * calibration_error:.1f}",
        "Error recall in the lowest confidence decile, %": f"{100 * error_recall:.0f}",
    }


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--draws", type=int, default=5)
    options = parser.parse_args()
    prompted_nlp = treewright.load(options.model, hint_mode="prompted", enhance="none").with_options(
        mark_foreign=False
    )
    corrected_nlp = treewright.load(options.model, hint_mode="corrected", enhance="none").with_options(
        mark_foreign=False
    )
    gold_by_treebank = {name: list(treewright.read(get_treebank_path(options, name))) for name in TREEBANKS}
    columns = {}
    for treebank in ("en_gum", "bg_btb"):
        prompted_scores, corrected_scores = (
            [score_uas_with_hints(nlp, gold_by_treebank[treebank], seed) for seed in range(options.draws)]
            for nlp in (prompted_nlp, corrected_nlp)
        )
        gains = np.subtract(prompted_scores, corrected_scores).tolist()
        columns[treebank] = {
            "UAS, corrected": f"{fmean(corrected_scores):.2f}",
            "UAS, prompted": f"{fmean(prompted_scores):.2f}",
            "Gain (standard deviation over draws)": f"{fmean(gains):.2f} ({stdev(gains):.2f})",
        }
    print_table(columns)
    print_table({name: measure_calibration(prompted_nlp, gold) for name, gold in gold_by_treebank.items()})


if __name__ == "__main__":
    main()
