"""Measure shallow syntax: the bundled grammars and lexicons, their effect on LAS, and chunk taggers."""

import json
import time
from argparse import Namespace
from itertools import islice, product
from pathlib import Path
from random import Random

from common import (
    TREEBANKS,
    create_argument_parser,
    get_treebank_language,
    get_treebank_path,
    print_table,
    run_benchmarks,
    run_evaluate,
    run_program,
)

import treewright
from treewright import Sentence
from treewright.concurrency.batching import group_into_blocks
from treewright.formats.plain_text import reconstruct_raw_text, strip_annotation
from treewright.rules.rule_set import BUNDLED_RULES_NAME, RuleSet, select_compatible_hints
from treewright.scoring.metrics import evaluate

LARGE_LEXICON_ENTRY_COUNT = 100_000
MAX_BLOCK_WORD_COUNT = 9000
MAX_TIMED_SENTENCE_COUNT = 6000


def score_rule_precision(options: Namespace, _: Path) -> None:
    """Score the bundled rules on gold tags."""
    columns = {}
    for treebank in options.treebanks:
        cells = columns[treebank] = {}
        command = ("hints", get_treebank_path(options, treebank), "--lang", get_treebank_language(treebank))
        for rule_type in ("grammar", "lexicon"):
            scores = json.loads(
                run_program("treewright", *command, f"--{rule_type}", BUNDLED_RULES_NAME, "--json")
            )
            arc_count, correct_count = scores["total"]["arcs"], scores["total"]["right_heads"]
            cells[f"{rule_type.title()}: heads given, %"] = f"{100 * arc_count / scores['n_heads']:.1f}"
            cells[f"{rule_type.title()}: precision, %"] = f"{100 * correct_count / arc_count:.2f}"
    print_table(columns)


def copy_words_and_tags(gold: Sentence) -> Sentence:
    sentence = strip_annotation(gold)
    sentence.lemmas = gold.lemmas[:]
    sentence.upos = gold.upos[:]
    sentence.xpos = gold.xpos[:]
    sentence.feats = gold.feats[:]
    return sentence


def score_rule_effect(options: Namespace, _: Path) -> None:
    """Print LAS on gold words, with and without the bundled grammar."""
    input_builders = {"Predicted tags": strip_annotation, "Gold tags": copy_words_and_tags}
    grammars = {"no rules": None, "grammar": BUNDLED_RULES_NAME}
    columns = {}
    for treebank in options.treebanks:
        gold = list(treewright.read(get_treebank_path(options, treebank)))
        lang = get_treebank_language(treebank)
        columns[treebank] = {}
        for (input_name, build_input), (grammar_name, grammar) in product(
            input_builders.items(), grammars.items()
        ):
            nlp = treewright.load(options.model, lang=lang, grammar=grammar, enhance="none")
            las = evaluate(gold, nlp.complete_all(map(build_input, gold)))["LAS"].f1
            columns[treebank][f"{input_name}, {grammar_name}"] = f"{las:.2f}"
    print_table(columns)


def score_chunk_tagger(model: object, gold_path: Path, directory: Path) -> dict[str, dict[str, float]]:
    """Return the scores of the chunk tagger of `model` on gold words."""
    words_path, predicted_path = directory / "words.conllu", directory / "predicted.conllu"
    treewright.write(list(map(strip_annotation, treewright.read(gold_path))), words_path)
    run_program("treewright", "chunk", words_path, "--overwrite", "--model", model, "-o", predicted_path)
    return run_evaluate(gold_path, predicted_path)


def score_chunks(options: Namespace, directory: Path) -> None:
    """Score the chunk tagger against the chunks of gold trees."""
    columns = {}
    gold_path = directory / "gold.conllu"
    for treebank in options.treebanks:
        run_program("treewright", "chunk", get_treebank_path(options, treebank), "-o", gold_path)
        scores = score_chunk_tagger(options.model, gold_path, directory)
        columns[treebank] = {
            "NP F1": f"{scores['Chunks:NP']['f1']:.2f}",
            "All chunks": f"{scores['Chunks']['f1']:.2f}",
        }
    print_table(columns)


def score_noun_phrases(options: Namespace, directory: Path) -> None:
    """Score `--chunk-models` against the noun phrases of the constituency Bosque."""
    gold_path = options.data / f"chunks/pt_bosque-{options.split}.conllu"
    columns = {}
    for model in options.chunk_models:
        scores = score_chunk_tagger(model, gold_path, directory)["Chunks:NP"]
        columns[model.name] = {metric: f"{value:.2f}" for metric, value in scores.items()}
    if columns:
        print_table(columns)


def write_large_lexicon(options: Namespace, lang: str, path: Path) -> Path:
    """Write equally many entries and terms. Words are sampled by frequency, so many prefixes match."""
    words = [
        word
        for treebank_path in options.data.glob(f"treebanks/{lang}_*-train.conllu")
        for sentence in treewright.read(treebank_path)
        for word in sentence.words
        if word.form.isalpha() and word.lemma.isalpha()
    ]
    rng, lines = Random(0), set()
    while len(lines) < LARGE_LEXICON_ENTRY_COUNT:
        first, second, third = rng.choices(words, k=3)
        entry = f"{{{first.lemma}}} {second.form}>3 {third.form}>1"
        lines.add(entry if len(lines) % 2 else f"{first.form} {second.form} {third.form}")
    path.write_text("\n".join(sorted(lines)), encoding="utf-8")
    return path


def measure_microseconds_per_word(rule_set: RuleSet, sentences: list[Sentence], lang: str) -> float:
    rule_set.load_language_rules(lang)
    start_time = time.process_time()
    for block in group_into_blocks(sentences, len, max_size=MAX_BLOCK_WORD_COUNT):
        for sentence, hints in zip(block, rule_set.find_hints(block, lang), strict=True):
            select_compatible_hints(hints, (), len(sentence), rule_set.find_terms(sentence))
    return 1e6 * (time.process_time() - start_time) / sum(map(len, sentences))


def measure_rule_speed(options: Namespace, directory: Path) -> None:
    columns = {}
    for treebank in ("en_gum", "bg_btb"):
        lang = get_treebank_language(treebank)
        train_path = get_treebank_path(options, treebank, "train")
        sentences = list(islice(treewright.read(train_path), MAX_TIMED_SENTENCE_COUNT))
        large_lexicon_path = write_large_lexicon(options, lang, directory / "large.txt")
        lexicons = {
            "bundled lexicon": [BUNDLED_RULES_NAME],
            f"{LARGE_LEXICON_ENTRY_COUNT:,} additional entries": [BUNDLED_RULES_NAME, large_lexicon_path],
        }
        columns[lang] = {}
        for name, files in lexicons.items():
            microseconds = measure_microseconds_per_word(RuleSet(BUNDLED_RULES_NAME, files), sentences, lang)
            columns[lang][f"µs per word: grammar and {name}"] = f"{microseconds:.1f}"
    print_table(columns)


def measure_chunk_speed(options: Namespace, _: Path) -> None:
    """Print the CPU time of `parse` and `chunk` on one thread, without loading."""
    gold = list(treewright.read(get_treebank_path(options, "en_gum")))
    pipelines = {task: treewright.load(options.model, task=task, threads=1) for task in ("parse", "chunk")}
    seconds_by_task = dict.fromkeys(pipelines, 0.0)
    for block_index, block in enumerate(group_into_blocks(gold, len, max_size=MAX_BLOCK_WORD_COUNT)):
        text = reconstruct_raw_text(block)
        # The pipelines share a cache of pre-tokens, so each runs first in half of the blocks.
        for task in sorted(pipelines, reverse=bool(block_index % 2)):
            start_time = time.process_time()
            pipelines[task](text)
            seconds_by_task[task] += time.process_time() - start_time
    cells = {f"`{task}`, CPU seconds": f"{seconds:.2f}" for task, seconds in seconds_by_task.items()}
    print_table({f"{sum(map(len, gold)):,} words": cells})


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--treebanks", nargs="+", default=TREEBANKS)
    parser.add_argument(
        "--chunk-models",
        nargs="*",
        type=Path,
        default=[],
        help="model directories trained with recipes/noun-phrases/",
    )
    run_benchmarks(
        parser,
        precision=score_rule_precision,
        effect=score_rule_effect,
        chunks=score_chunks,
        noun_phrases=score_noun_phrases,
        rule_speed=measure_rule_speed,
        chunk_speed=measure_chunk_speed,
    )
