"""Dev LAS per annotated word in a simulated annotation loop, with `select` and with random sentences.

A quarter of the train file is held out as dev data. In each round, the strategy chooses sentences from the
rest, they get their gold trees, and the initial model is fine-tuned on all sentences that were chosen so far.
"""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator
from pathlib import Path
from random import Random
from statistics import fmean, median
from typing import NamedTuple

import torch
from common import create_argument_parser, get_treebank_language, get_treebank_path, print_rows

import treewright
from treewright import Pipeline, Sentence
from treewright.document.review_status import STATUS_DONE, set_status
from treewright.formats.plain_text import strip_annotation
from treewright.model_format.directory import find_model_directory
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.options import Enhance, Options
from treewright.scoring.metrics import evaluate
from treewright.training.adaptation import plan_adaptation
from treewright.training.initialization import initialize_from_parent
from treewright.training.main_model import TrainingRun, _create_parser_task
from treewright.training.networks.devices import create_torch_stage_functions
from treewright.training.optimization.checkpoints import CheckpointStore
from treewright.training.optimization.loop import run_training_loop
from treewright.training.optimization.time_budget import TimeBudget
from treewright.training.recipe_loader import build_recipe
from treewright.training.train_model import _read_gold_corpora

DEV_FRACTION = 0.25
VALIDATION_SENTENCE_COUNT = 10

Strategy = Callable[[list[Sentence], Pipeline, Random], list[int]]
"""Returns sentence indices in order of priority."""


class RoundResult(NamedTuple):
    word_count: int
    median_length: float
    correction_count: int
    """The number of arcs in the annotated sentences that were incorrect when they were chosen."""
    las: float


def rank_randomly(treebank: list[Sentence], _: Pipeline, random: Random) -> list[int]:
    return random.sample(range(len(treebank)), len(treebank))


def rank_with_select(treebank: list[Sentence], nlp: Pipeline, _: Random) -> list[int]:
    return [selection.index for selection in treewright.select(treebank, len(treebank), model=nlp)]


STRATEGIES: dict[str, Strategy] = {"Random": rank_randomly, "`select`": rank_with_select}


def compute_las(nlp: Pipeline, gold: list[Sentence]) -> float:
    return evaluate(gold, nlp.complete_all(map(strip_annotation, gold)))["LAS"].f1


def fine_tune(options: Namespace, sentences: list[Sentence], seed: int) -> Pipeline:
    """Fine-tune the parser as `train --from` does, but skip the segmenter and the much slower ONNX export.

    The run validates on a few training sentences, so it never sees the dev data.
    """
    lang, device = get_treebank_language(options.treebank), torch.device("cpu")
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        path = str(directory / "train.conllu")
        treewright.write(sentences, path)
        settings = {
            "from": options.model,
            "seed": seed,
            "parser": {"epochs": options.epochs, "batch_size": options.batch_size, "evaluations": 1},
            "treebank": [{"train": [path], "dev": [path]}],
        }
        recipe = build_recipe(None, settings, lang=lang)
        parent_directory = find_model_directory(options.model)
        corpora, dev_corpora, _ = _read_gold_corpora(recipe, parent_directory, "utf-8")
        dev_corpora[0].limit_sentences(VALIDATION_SENTENCE_COUNT)
        adaptation = plan_adaptation(parent_directory, corpora, keep_languages=False)
        run = TrainingRun(
            recipe, corpora, dev_corpora, directory, device, "utf-8", adaptation, TimeBudget(None)
        )
        initial = initialize_from_parent(recipe, adaptation.source_directory, corpora, device, "utf-8")
        run_training_loop(_create_parser_task(run, initial), CheckpointStore(directory, "parser"), seed)
    stage_functions = create_torch_stage_functions(initial.networks, use_float32=True)
    pipeline_options = Options(lang=lang, enhance=Enhance.none, threads=1)
    return Pipeline(LoadedModel(initial.model, stage_functions), pipeline_options)


def simulate_loop(
    options: Namespace, nlp: Pipeline, gold: list[Sentence], rank_sentences: Strategy, seed: int
) -> Iterator[RoundResult]:
    """Yield the result of each round. `seed` also determines the dev split, which all strategies share."""
    random = Random(seed)
    shuffled = random.sample(gold, len(gold))
    dev_count = round(DEV_FRACTION * len(gold))
    dev, pool = shuffled[:dev_count], shuffled[dev_count:]
    treebank = list(map(strip_annotation, pool))
    annotated: dict[int, Sentence] = {}
    word_count = correction_count = 0
    yield RoundResult(0, 0, 0, compute_las(nlp, dev))
    for word_budget in options.words:
        batch = []
        for index in rank_sentences(treebank, nlp, random):
            if index not in annotated and word_count + len(pool[index]) / 2 <= word_budget:
                annotated[index] = pool[index]
                batch.append(pool[index])
                word_count += len(pool[index])
                set_status(treebank[index], STATUS_DONE)
            elif index not in annotated:
                break
        correction_count += round(sum(map(len, batch)) * (1 - compute_las(nlp, batch) / 100))
        nlp = fine_tune(options, list(annotated.values()), seed)
        median_length = median(map(len, annotated.values()))
        result = RoundResult(word_count, median_length, correction_count, compute_las(nlp, dev))
        print(f"seed {seed}, {rank_sentences.__name__}: {result}", file=sys.stderr)
        yield result


def format_round(results: tuple[RoundResult, ...]) -> dict[str, str]:
    """Format the means over the seeds, and each seed's LAS."""
    word_count, median_length, correction_count, las = map(fmean, zip(*results, strict=True))
    return {
        "Words": f"{word_count:,.0f}",
        "Median sentence length": f"{median_length:.0f}",
        "Corrected arcs": f"{correction_count:,.0f}",
        "Dev LAS": f"{las:.1f}",
        "LAS of each seed": ", ".join(f"{result.las:.1f}" for result in results),
    }


def main() -> None:
    parser = create_argument_parser(__doc__)
    parser.add_argument("--treebank", default="gl_treegal")
    parser.add_argument("--initial-lang", default="pt", help="language code for the initial model")
    parser.add_argument("--words", type=int, nargs="+", default=[500, 1500], help="total of each round")
    parser.add_argument("--seeds", type=int, default=3, help="number of runs of each strategy")
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--batch-size", type=int, default=250)
    parser.set_defaults(model="fast")
    options = parser.parse_args()
    gold = list(treewright.read(get_treebank_path(options, options.treebank, "train")))
    nlp = treewright.load(options.model, lang=options.initial_lang, threads=1, enhance="none")
    runs_by_strategy: dict[str, list[list[RoundResult]]] = {name: [] for name in STRATEGIES}
    for seed in range(options.seeds):
        for name, strategy in STRATEGIES.items():
            runs_by_strategy[name].append(list(simulate_loop(options, nlp, gold, strategy, seed)))
    rounds_by_strategy = {name: list(zip(*runs, strict=True)) for name, runs in runs_by_strategy.items()}
    rows = {f"`{options.model}`": format_round(rounds_by_strategy["Random"][0])}
    for round_number in range(1, len(options.words) + 1):
        for name, rounds in rounds_by_strategy.items():
            rows[f"Round {round_number}, {name}"] = format_round(rounds[round_number])
    print_rows(rows)


if __name__ == "__main__":
    main()
