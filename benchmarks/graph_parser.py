"""Compare a learned graph parser with the rules, as their replacement and as their corrector."""

import time
from argparse import Namespace
from collections import defaultdict
from collections.abc import Collection
from itertools import islice
from pathlib import Path

from common import (
    create_argument_parser,
    get_treebank_language,
    get_treebank_path,
    join_sentence_texts,
    print_table,
    run_benchmarks,
)
from enhanced import DEV_ONLY_TREEBANK, ENHANCED_TREEBANKS
from sentence_copies import copy_without_graphs

import treewright
from treewright import Pipeline, Sentence
from treewright.document.enhanced_deps import connect_graph, iter_enhanced_arcs, join_deps, list_word_ids
from treewright.document.tagsets import strip_subtype
from treewright.rules.enhanced.arc_types import classify_arc
from treewright.scoring.metrics import evaluate

# The arc types to correct, each with the basic relation without which a sentence has no such arc.
RELATION_BY_ARC_TYPE = {"Dependents": "conj", "Control": "xcomp", "GapArcs": "orphan"}
MAX_SENTENCE_COUNT = 2500  # Only the files of SynTagRus are longer.
TIMED_SENTENCE_COUNT = 400
TIMING_ROUND_COUNT = 3


def read_gold_treebanks(options: Namespace) -> dict[str, list[Sentence]]:
    treebanks = (*ENHANCED_TREEBANKS, DEV_ONLY_TREEBANK) if options.split == "dev" else ENHANCED_TREEBANKS
    return {
        treebank: list(islice(treewright.read(get_treebank_path(options, treebank)), MAX_SENTENCE_COUNT))
        for treebank in treebanks
    }


def load_pipeline(options: Namespace, treebank: str, enhance: str) -> Pipeline:
    return treewright.load(
        options.graph_model, lang=get_treebank_language(treebank), enhance=enhance, threads=1
    )


def needs_correction(sentence: Sentence, arc_types: Collection[str]) -> bool:
    relations = set(map(strip_subtype, sentence.deprels))
    return any(RELATION_BY_ARC_TYPE[arc_type] in relations for arc_type in arc_types)


def correct_graph(ruled: Sentence, learned: Sentence, arc_types: Collection[str]) -> Sentence:
    """Return the graph of `ruled` with its arcs of `arc_types` replaced by those of `learned`.

    The empty nodes of two graphs do not correspond, so a sentence with gapping takes one entire graph.
    """
    if not needs_correction(ruled, arc_types):
        return ruled
    if ruled.empty_nodes or learned.empty_nodes or "orphan" in ruled.deprels:
        return learned if "GapArcs" in arc_types else ruled
    arcs_by_word_id = defaultdict(list)
    for sentence in (ruled, learned):
        for word_id, head_id, label in iter_enhanced_arcs(sentence):
            is_corrected_type = classify_arc(sentence, int(word_id), int(head_id), label) in arc_types
            if is_corrected_type == (sentence is learned):
                arcs_by_word_id[word_id].append((head_id, label))
    corrected = ruled.copy()
    corrected.deps = [join_deps(arcs_by_word_id[word_id]) for word_id in list_word_ids(len(ruled))]
    connect_graph(corrected)
    return corrected


def measure_extra_seconds(
    nlp: Pipeline, baseline_nlp: Pipeline, sentences: list[Sentence]
) -> tuple[float, float]:
    """Return the CPU time of `nlp` minus that of `baseline_nlp` on the texts, and the latter time."""
    text = "\n".join(sentence.text for sentence in sentences)

    def measure_seconds(pipeline: Pipeline) -> float:
        start_seconds = time.process_time()
        pipeline(text, input="lines")
        return time.process_time() - start_seconds

    rounds = [(measure_seconds(nlp), measure_seconds(baseline_nlp)) for _ in range(TIMING_ROUND_COUNT)]
    seconds, baseline_seconds = map(min, zip(*rounds, strict=True))
    return seconds - baseline_seconds, baseline_seconds


def score_raw_text(options: Namespace, _: Path) -> None:
    """Print the ELAS gains over the rules on the same predicted trees, and their cost in parsing time."""
    columns = {}
    for treebank, gold in read_gold_treebanks(options).items():
        rule_nlp, graph_nlp, tree_nlp = (
            load_pipeline(options, treebank, enhance) for enhance in ("rules", "model", "none")
        )
        ruled, learned = (list(nlp(join_sentence_texts(gold))) for nlp in (rule_nlp, graph_nlp))
        systems = {"graph parser": learned}
        correctors = {name: [name] for name in RELATION_BY_ARC_TYPE} | {"all three": RELATION_BY_ARC_TYPE}
        for name, arc_types in correctors.items():
            systems[f"corrector of {name}"] = [
                correct_graph(*pair, arc_types) for pair in zip(ruled, learned, strict=True)
            ]
        rule_elas = evaluate(gold, ruled)["ELAS"].f1
        cells = columns[treebank] = {"ELAS, rules": f"{rule_elas:.2f}"}
        for name, system in systems.items():
            cells[f"Gain, {name}"] = f"{evaluate(gold, system)['ELAS'].f1 - rule_elas:+.2f}"

        sample = ruled[:TIMED_SENTENCE_COUNT]
        extra_seconds, rule_seconds = measure_extra_seconds(graph_nlp, rule_nlp, sample)
        cells["Time, graph parser"] = f"{extra_seconds / rule_seconds:+.0%}"
        for arc_type in ("Dependents", "Control"):
            candidates = [sentence for sentence in sample if needs_correction(sentence, [arc_type])]
            extra_seconds, _ = measure_extra_seconds(graph_nlp, tree_nlp, candidates)
            cells[f"Time, corrector of {arc_type}"] = f"{extra_seconds / rule_seconds:+.0%}"
    print_table(columns)


def score_gold_trees(options: Namespace, _: Path) -> None:
    """Print the F1 of the rules and of the graph parser, given the gold trees."""
    columns = {}
    for treebank, gold in read_gold_treebanks(options).items():
        rule_scores, learned_scores = (
            evaluate(gold, load_pipeline(options, treebank, enhance).complete_all(copy_without_graphs(gold)))
            for enhance in ("rules", "model")
        )
        columns[treebank] = {
            metric: f"{rule_scores[metric].f1:.{digit_count}f} / {learned_scores[metric].f1:.{digit_count}f}"
            if rule_scores[metric].gold_count
            else "-"
            for metric, digit_count in ({"ELAS": 2} | dict.fromkeys(RELATION_BY_ARC_TYPE, 0)).items()
        }
    print_table(columns)


if __name__ == "__main__":
    parser = create_argument_parser(__doc__, has_model_option=False)
    parser.add_argument("--graph-model", default="graph", help="model trained with recipes/graph.toml")
    run_benchmarks(parser, raw=score_raw_text, gold_trees=score_gold_trees)
