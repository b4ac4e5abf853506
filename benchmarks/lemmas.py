"""Score the lemmas of words that are not in the train files, and check the shape of Russian verb lemmas.

The input is gold words. It uses only the public API, so it also runs on an earlier release.
"""

import re
from argparse import Namespace
from functools import cache
from pathlib import Path

from common import TREEBANKS, create_argument_parser, get_treebank_language, get_treebank_path, print_rows

import treewright

INFINITIVE_PATTERN = re.compile(r".*(ть|ти|чь)(ся|сь)?")
# Taiga tags these as VERB, with these lemmas.
PREDICATIVES = {"можно", "надо", "нельзя", "нет", "жаль"}


@cache
def read_train_forms(data_directory: Path, lang: str) -> set[str]:
    """Return the lowercase forms in the train files of all treebanks of `lang`."""
    pattern = re.compile(r"^\d+\t([^\t]+)", re.MULTILINE)
    return {
        form.lower()
        for path in data_directory.glob(f"treebanks/{lang}_*-ud-train.conllu")
        for form in set(pattern.findall(path.read_text(encoding="utf-8")))
    }


def score_treebank(options: Namespace, nlp: treewright.Pipeline, treebank: str) -> dict[str, str]:
    lang = get_treebank_language(treebank)
    gold = list(treewright.read(get_treebank_path(options, treebank)))
    inputs = (treewright.Sentence.from_forms(sentence.forms[:]) for sentence in gold)
    words = [
        word
        for expected, actual in zip(gold, nlp.with_options(lang=lang).complete_all(inputs), strict=True)
        for word in zip(expected.forms, expected.lemmas, actual.lemmas, actual.upos, strict=True)
        if word[1] != "_"
    ]
    train_forms = read_train_forms(options.data, lang)
    unseen_results = [
        expected == actual for form, expected, actual, _ in words if form.lower() not in train_forms
    ]
    row = {
        "All words": f"{100 * sum(expected == actual for _, expected, actual, _ in words) / len(words):.2f}",
        "Unseen words": f"{100 * sum(unseen_results) / len(unseen_results):.1f}",
        "Unseen count": f"{len(unseen_results):,}",
    }
    if lang == "ru":
        verb_lemmas = [lemma.lower() for *_, lemma, upos in words if upos == "VERB"]
        error_count = sum(not INFINITIVE_PATTERN.fullmatch(lemma) for lemma in verb_lemmas)
        non_predicative_error_count = error_count - sum(lemma in PREDICATIVES for lemma in verb_lemmas)
        row["Verbs without an infinitive, %"] = f"{100 * error_count / len(verb_lemmas):.2f}"
        row["Verbs without an infinitive, excluding predicatives, %"] = (
            f"{100 * non_predicative_error_count / len(verb_lemmas):.2f}"
        )
    return row


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--treebanks", nargs="+", choices=TREEBANKS, default=TREEBANKS)
    options = parser.parse_args()
    nlp = treewright.load(options.model, enhance="none")
    print_rows({treebank: score_treebank(options, nlp, treebank) for treebank in options.treebanks})


if __name__ == "__main__":
    main()
