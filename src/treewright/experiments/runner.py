"""Training and parsing for the pending trials of an experiment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, zip_longest
from pathlib import Path

from msgspec.structs import asdict, replace

from treewright.document.sentence import Sentence
from treewright.errors import InputError, TreewrightError
from treewright.experiments.evaluation_inputs import CORRECT_RULES_SCHEDULE, mask_gold_sentences
from treewright.experiments.plan import ExperimentPlan, SystemPlan, prefix_errors
from treewright.experiments.result_cache import ResultCache, Trial
from treewright.experiments.schema import ParsingConfig
from treewright.formats.conllu import read
from treewright.formats.plain_text import reconstruct_raw_text
from treewright.model_format.directory import is_model_directory
from treewright.pipeline import Pipeline, load
from treewright.progress import logger
from treewright.scoring.metrics import evaluate
from treewright.training.recipe import Recipe

RunTrials = list[Trial]
"""The pending trials of one run, which is one row with one seed. The list is not empty."""


class ExperimentRunner:
    """Runs a plan. Gold files are read on construction, so that their errors are reported before training."""

    def __init__(self, plan: ExperimentPlan, cache: ResultCache) -> None:
        self.plan = plan
        self.cache = cache
        self.gold_by_path: dict[str, list[Sentence]] = {}
        for path in dict.fromkeys(test.gold for test in plan.tests):
            self.gold_by_path[path] = list(read(path, encoding=cache.encoding))
            if not self.gold_by_path[path]:
                raise InputError(f"{path}: the gold file has no sentences")
        self._validate_metrics()
        self._validate_rule_hints()

    def list_pending_runs(self, rows: Sequence[SystemPlan]) -> list[RunTrials]:
        """Return the runs with pending trials. They are ordered by seed index, and then by row."""
        seed_rounds = zip_longest(*([(row, seed) for seed in row.seeds] for row in rows))
        pending_runs = []
        for row, seed in filter(None, chain.from_iterable(seed_rounds)):
            trials = (Trial(row, seed, test) for test in self.plan.tests)
            if pending_trials := [trial for trial in trials if self.cache.read_valid_metadata(trial) is None]:
                pending_runs.append(pending_trials)
        return pending_runs

    def list_training_trials(self, runs: list[RunTrials]) -> list[Trial]:
        """Return the first trial of each distinct model that `runs` need and that is not trained yet."""
        trial_by_digest: dict[str, Trial] = {}
        for trial, *_ in runs:
            if not is_model_directory(self.cache.get_model_directory(trial.row, trial.seed)):
                trial_by_digest.setdefault(self.cache.compute_model_digest(trial.row, trial.seed), trial)
        return list(trial_by_digest.values())

    def execute_runs(
        self, runs: list[RunTrials], *, device: str | None = None, threads: int | None = None
    ) -> list[str]:
        """Train and parse, continuing after errors. Return the first error message of each failed run."""
        self.cache.create_directory()
        error_messages = []
        for run_number, trials in enumerate(runs, 1):
            row, seed, _ = trials[0]
            logger.info("run %d of %d: %s, seed %d", run_number, len(runs), row.name, seed)
            errors: list[TreewrightError] = []
            with _collect_errors(errors):
                model_directory = self._train_if_missing(row, seed, device)
                for trial in trials:
                    with _collect_errors(errors), prefix_errors(f"test {trial.test.name!r}"):
                        parsing = row.parsing_by_test[trial.test.name]
                        self._execute_trial(trial, _load_pipeline(model_directory, parsing, threads))
            if errors:
                error_messages.append(f"{row.name}, seed {seed}: {errors[0]}")
        return error_messages

    def _validate_metrics(self) -> None:
        available_metrics = dict.fromkeys(
            metric
            for gold in self.gold_by_path.values()
            for metric, score in evaluate(gold, gold).items()
            if score.gold_count
        )
        for metric in self.plan.metrics:
            if metric not in available_metrics:
                raise InputError(
                    f"metrics contains {metric!r}, which no gold file annotates; "
                    f"available metrics: {', '.join(available_metrics)}"
                )

    def _validate_rule_hints(self) -> None:
        """Raise `InputError` if the rules of a correct-rules test match nothing in its gold file."""
        for test in self.plan.tests:
            if test.hints != CORRECT_RULES_SCHEDULE:
                continue
            for lang in dict.fromkeys(row.parsing_by_test[test.name].lang for row in self.plan.rows):
                with prefix_errors(f"test {test.name!r}"):
                    mask_gold_sentences(self.gold_by_path[test.gold], test, lang, seed=0)

    def _train_if_missing(self, row: SystemPlan, seed: int, device: str | None) -> Path:
        """Return the model directory of a run, after training the model if it does not exist."""
        model_directory = self.cache.get_model_directory(row, seed)
        if isinstance(row.source, Recipe) and not is_model_directory(model_directory):
            # Imported here, so that trained models can be evaluated without PyTorch.
            from treewright.training.train_model import train_model

            recipe = replace(row.source, seed=seed)
            train_model(recipe, model_directory, device=device, encoding=self.cache.encoding)
        return model_directory

    def _execute_trial(self, trial: Trial, nlp: Pipeline) -> None:
        row, seed, test = trial
        gold = self.gold_by_path[test.gold]
        if test.input == "text":
            self.cache.save_parse(trial, nlp(reconstruct_raw_text(gold)).sentences, given_head_count=0)
            return
        lang = row.parsing_by_test[test.name].lang
        masked_sentences = mask_gold_sentences(
            gold, test, lang, seed, is_commercial=nlp.manifest.allows_commercial_use
        )
        given_head_count = sum(len(sentence) - sentence.heads.count(None) for sentence in masked_sentences)
        self.cache.save_parse(trial, list(nlp.complete_all(masked_sentences)), given_head_count)


@contextmanager
def _collect_errors(errors: list[TreewrightError]) -> Iterator[None]:
    """Suppress a `TreewrightError`, log it and append it to `errors`."""
    try:
        yield
    except TreewrightError as error:
        errors.append(error)
        logger.error("failed: %s", error)


def _load_pipeline(model_directory: Path, parsing: ParsingConfig, threads: int | None) -> Pipeline:
    load_options = asdict(parsing)
    is_argmax = load_options.pop("decoder") == "argmax"  # `load` has no such option: it guarantees trees.
    return load(model_directory, threads=threads, **load_options).with_options(
        argmax=is_argmax, mark_foreign=False
    )
