"""Score `treewright parse` with the UD scorer, and check its output with the UD validator."""

import re
import subprocess
import tempfile
from pathlib import Path

from common import (
    TREEBANKS,
    create_argument_parser,
    get_program_path,
    get_treebank_language,
    get_treebank_path,
    join_sentence_texts,
    print_table,
    run_program,
    score_with_udeval,
)

import treewright
from treewright.formats.plain_text import strip_annotation

GOLD_WORD_METRICS = ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS")
RAW_TEXT_METRICS = ("Words", "Sentences", "UPOS", "Lemmas", "UAS", "LAS")


def parse_and_score(input_path: Path, gold_path: Path, model: str) -> dict[str, str]:
    parsed_path = input_path.with_suffix(".parsed")
    run_program("treewright", "parse", input_path, "--model", model, "-o", parsed_path)
    return score_with_udeval(gold_path, parsed_path)


def measure_valid_percentage(path: Path, lang: str) -> float:
    """Return the percentage of sentences without errors at the validator's highest level."""
    command = [get_program_path("udvalidate"), "--lang", lang, "--level", "5", "--max-err", "0", path]
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    invalid_ids = set(re.findall(r"Sent ([^\]\s]+)[^\]]*\]: \[L\d (?!WARNING)", result.stdout, re.IGNORECASE))
    if bool(invalid_ids) != bool(result.returncode):
        raise SystemExit(f"cannot parse the validator's report:\n{result.stdout[-1000:]}")
    sentence_count = sum(1 for _ in treewright.read(path))
    return 100 - 100 * len(invalid_ids) / sentence_count


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--treebanks", nargs="+", default=TREEBANKS)
    options = parser.parse_args()
    columns = {}
    for treebank in options.treebanks:
        gold_path = get_treebank_path(options, treebank)
        gold = list(treewright.read(gold_path))
        with tempfile.TemporaryDirectory() as directory:
            words_path, text_path = Path(directory, "words.conllu"), Path(directory, "text.txt")
            treewright.write(map(strip_annotation, gold), words_path)
            text_path.write_text(join_sentence_texts(gold), encoding="utf-8")
            word_scores = parse_and_score(words_path, gold_path, options.model)
            text_scores = parse_and_score(text_path, gold_path, options.model)
            lang = get_treebank_language(treebank)
            valid_percentage = measure_valid_percentage(text_path.with_suffix(".parsed"), lang)
        columns[treebank] = {f"{metric}, gold words": word_scores[metric] for metric in GOLD_WORD_METRICS}
        columns[treebank] |= {f"{metric}, raw text": text_scores[metric] for metric in RAW_TEXT_METRICS}
        columns[treebank]["Valid sentences, %"] = f"{valid_percentage:.1f}"
    print_table(columns)


if __name__ == "__main__":
    main()
