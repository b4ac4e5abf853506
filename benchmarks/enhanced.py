"""Score enhanced graphs from gold trees and from raw text, and time the rules against Udapi."""

import re
import subprocess
from argparse import Namespace
from pathlib import Path

from common import (
    TREEBANKS,
    create_argument_parser,
    get_program_path,
    get_treebank_language,
    get_treebank_path,
    join_sentence_texts,
    measure_median_seconds,
    print_table,
    run_benchmarks,
    run_evaluate,
    run_program,
    score_with_udeval,
)

import treewright
from treewright import Sentence
from treewright.document.enhanced_deps import iter_enhanced_arcs

ENHANCED_TREEBANKS = ("en_ewt", "en_gum", "bg_btb", "be_hse", "uk_iu", "ru_syntagrus")
DEV_ONLY_TREEBANK = "pt_porttinari"  # The data directory has no test file of it.
ARC_TYPES = ("EnhancedOnly", "Markers", "Parents", "Dependents", "Control", "Relatives")


def read_basic_trees(path: Path) -> list[Sentence]:
    sentences = list(treewright.read(path))
    for sentence in sentences:
        sentence.clear_graph()
    return sentences


def score_file(options: Namespace, gold_path: Path, system_path: Path) -> dict[str, dict[str, float]]:
    """Return the scores of `evaluate`, which udtools checks, with the file, unless `--no-udtools` is set."""
    if not options.no_udtools:
        score_with_udeval(gold_path, system_path)
    return run_evaluate(gold_path, system_path)


def format_f1(score: dict[str, float]) -> str:
    return f"{score['f1']:.2f}"


def score_gold_trees(options: Namespace, directory: Path) -> None:
    """Score the enhancement rules on gold trees."""
    columns = {}
    enhanced_path = directory / "enhanced.conllu"
    for treebank in (*ENHANCED_TREEBANKS, DEV_ONLY_TREEBANK):
        gold_path = get_treebank_path(options, treebank, "dev" if treebank == DEV_ONLY_TREEBANK else None)
        lang = get_treebank_language(treebank)
        run_program("treewright", "enhance", gold_path, "--lang", lang, "--overwrite", "-o", enhanced_path)
        scores = score_file(options, gold_path, enhanced_path)
        cells = columns[treebank] = {metric: format_f1(scores[metric]) for metric in ("ELAS", "EULAS")}
        for arc_type in ARC_TYPES:
            cells[arc_type] = f"{scores[arc_type]['f1']:.1f}" if scores[arc_type]["f1"] else "-"
        for metric in ("EmptyNodes", "GapArcs"):
            precision_and_recall = f"{scores[metric]['precision']:.0f} / {scores[metric]['recall']:.0f}"
            cells[f"{metric}, precision / recall"] = precision_and_recall if scores[metric]["f1"] else "-"
        if treebank != "bg_btb" and any(
            "orphan" in deps for sentence in treewright.read(enhanced_path) for deps in sentence.deps
        ):
            raise SystemExit(f"{treebank}: an orphan relation was not replaced with an empty node")
    print_table(columns)


def find_unknown_labels(options: Namespace, lang: str, parsed_path: Path) -> set[str]:
    """Return the enhanced labels that the validator rejects for `lang` and that no gold file uses."""
    command = [get_program_path("udvalidate"), "--lang", lang, "--level", "4", "--max-err", "0", parsed_path]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    labels = set(re.findall(r"unknown-edeprel\].*? '([^']+)' in", result.stdout + result.stderr))
    for path in options.data.glob(f"treebanks/{lang}_*.conllu"):
        if not labels:
            break
        for sentence in treewright.read(path):
            labels -= {label for *_, label in iter_enhanced_arcs(sentence)}.union(sentence.deprels)
    return labels


def score_raw_text(options: Namespace, directory: Path) -> None:
    """Score the enhancement rules on predicted trees."""
    columns = {}
    text_path, parsed_path = directory / "text.txt", directory / "parsed.conllu"
    for treebank in ENHANCED_TREEBANKS if options.no_udtools else TREEBANKS:
        gold_path, lang = get_treebank_path(options, treebank), get_treebank_language(treebank)
        text_path.write_text(join_sentence_texts(list(treewright.read(gold_path))), encoding="utf-8")
        run_program(
            "treewright", "parse", text_path, "--model", options.model, "--lang", lang, "-o", parsed_path
        )
        if not options.no_udtools and (unknown_labels := find_unknown_labels(options, lang, parsed_path)):
            raise SystemExit(f"{treebank}: the validator rejects the labels {sorted(unknown_labels)}")
        if treebank not in ENHANCED_TREEBANKS:
            continue
        scores = score_file(options, gold_path, parsed_path)
        columns[treebank] = {"LAS": format_f1(scores["LAS"]), "ELAS, rules": format_f1(scores["ELAS"])}
    print_table(columns)


def measure_speed(options: Namespace, directory: Path) -> None:
    """Time `enhance` against a Udapi command that only reads and writes the same file."""
    columns = {}
    input_path, output_path = directory / "trees.conllu", directory / "output.conllu"
    for treebank in ("pt_bosque", "en_gum"):
        treewright.write(read_basic_trees(get_treebank_path(options, treebank, "train")), input_path)
        lang = get_treebank_language(treebank)
        udapi_blocks = ("read.Conllu", f"files={input_path}", "write.Conllu", f"files={output_path}")
        enhance_seconds, udapi_seconds = measure_median_seconds(
            (get_program_path("treewright"), "enhance", input_path, "--lang", lang, "-o", output_path),
            (get_program_path("udapy"), "-q", *udapi_blocks),
        )
        columns[treebank] = {
            "`enhance`, seconds": f"{enhance_seconds:.2f}",
            "Udapi read and write, seconds": f"{udapi_seconds:.2f}",
            "Speed ratio": f"{udapi_seconds / enhance_seconds:.2f}",
        }
    print_table(columns)


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument(
        "--no-udtools", action="store_true", help="skip the slow checks with udvalidate and udeval"
    )
    run_benchmarks(parser, gold_trees=score_gold_trees, raw=score_raw_text, speed=measure_speed)
