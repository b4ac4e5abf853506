"""Table 1 of Shishkina and Lyashevskaya for transfer.py: graphs by transfer, and from a trained parser."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from common import get_treebank_path, print_rows
from sentence_copies import copy_without_graphs, copy_without_trees, validate_sentences
from translations import load_translations

import treewright
from treewright import Sentence
from treewright.formats.plain_text import strip_annotation
from treewright.scoring.metrics import evaluate


def format_scores(gold: list[Sentence], system: Iterable[Sentence], *metrics: str) -> dict[str, str]:
    """Return the F1 of `metrics`, and the precision and the share of the enhanced-only arcs."""
    scores = evaluate(gold, system)
    enhanced_only = scores["EnhancedOnly"]
    return {metric: f"{scores[metric].f1:.2f}" for metric in metrics} | {
        "Precision": f"{enhanced_only.precision / 100:.3f}",
        "Enhanced-only arcs, %": f"{100 * enhanced_only.system_count / scores['ELAS'].system_count:.0f}",
    }


def parse_translations(texts: list[str], model: str, lang: str) -> list[Sentence]:
    """Parse each text as one sentence, with the graph parser if `model` has one, or else with the rules."""
    # A sentence without a translation would get the output of the rules, which define the gold graphs.
    if not all(texts):
        raise SystemExit(f"{texts.count('')} of {len(texts)} sentences have no translation into {lang}")
    enhance = "model" if treewright.load(model).manifest.graph else "rules"
    return list(treewright.load(model, lang=lang, enhance=enhance)("\n".join(texts), input="lines"))


def score_paper_transfer(options: Namespace, directory: Path) -> None:
    """Score the paper's method. As in the paper, it gets the gold trees and the relation subtypes of HSE."""
    gold, translations = load_translations(options, directory)
    train_sentences = treewright.read(get_treebank_path(options, "be_hse", "train"))
    subtypes = {deprel for sentence in train_sentences for deprel in sentence.deprels if ":" in deprel}
    rows = {}
    for model in options.source_models:
        for lang, texts in translations.items():
            system = treewright.project(
                copy_without_graphs(gold),
                sources=[parse_translations(texts, model, lang)],
                model=options.source_models[0],
                lang="be",
                method="paper",
                encoder=options.encoder,
                subtypes=subtypes,
            )
            rows[f"From {lang}, `{Path(model).name}`"] = format_scores(
                gold, validate_sentences(system, directory), "ELAS", "EULAS"
            )
    print_rows(rows)


def score_trained_models(options: Namespace, _: Path) -> None:
    """Score each model's graph parser and the rules on the same predicted trees."""
    gold = list(treewright.read(get_treebank_path(options, "be_hse")))
    rows = {}
    for model in options.graph_models:
        for enhance in ("model", "rules"):
            nlp = treewright.load(model, lang="be", enhance=enhance)
            inputs = {"words": map(strip_annotation, gold), "words, lemmas, tags": copy_without_trees(gold)}
            for input_name, sentences in inputs.items():
                rows[f"`{Path(model).name}`, {enhance}, gold {input_name}"] = format_scores(
                    gold, nlp.complete_all(sentences), "LAS", "ELAS", "EULAS"
                )
    print_rows(rows)
