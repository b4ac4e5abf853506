"""Measure throughput against spaCy, start-up time, and memory by input size. Use an idle machine.

`--only targets` measures every ratio that has a target, and ends with one table of them.
"""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from statistics import median

from common import (
    CORE_COUNT,
    LANGUAGES,
    SAMPLE_SENTENCE,
    create_argument_parser,
    get_program_path,
    measure_median_seconds,
    measure_peak_memory,
    print_rows,
    read_english_lines,
    run_benchmarks,
    time_command,
)
from speed_interfaces import Timing, time_cli, time_large_requests, time_paragraph_requests, time_pipe
from speed_texts import take_words, write_held_out_text, write_parallel_text, write_text

COLD_START_ROUND_COUNT = 5
SHORT_RUN_ROUND_COUNT = 3
LANGUAGE_WORD_COUNT = 30_000  # The shortest dev and test texts, in Ukrainian, have about this many words.
PROJECTED_CORE_COUNTS = (8, 16)
SEPARATOR_BY_LAYOUT = {"paragraphs": "\n\n", "line": " "}

INTERFACES: dict[str, Callable[[str, Path], Timing]] = {
    "`nlp.pipe`": time_pipe,
    "CLI": lambda model, path: time_cli(model, "parse", path, "-o", path.with_suffix(".conllu")),
    "HTTP": time_large_requests,
    "HTTP, 16 clients": time_paragraph_requests,
}
PARSE_FEATURES = (
    "--output json",
    "--output json --phrases --triples",
    "--output csv",
    "--output tikz",
    "--output tree",
    "--output svg --output-dir",
    "--chunks",
    "--confidence --ranges",
    "--grammar bundled --lexicon bundled",
)

Ratios = dict[str, float]


def build_parse_command(model: str, path: Path) -> list[object]:
    arguments = ["--model", model, "--threads", CORE_COUNT, "-o", path.with_suffix(".conllu")]
    return [get_program_path("treewright"), "parse", path, *arguments]


def build_spacy_command(options: Namespace, path: Path, process_count: int, batch_size: int) -> list[object]:
    script_path = Path(__file__).with_name("spacy_peer.py")
    return ["env", "OMP_NUM_THREADS=1", options.spacy_python, script_path, path, process_count, batch_size]


def compare_throughput(options: Namespace, path: Path, timers: dict[str, Callable[[], Timing]]) -> Ratios:
    """Time spaCy and `timers` in interleaved rounds. Keep only the fastest batch size in `options`."""
    spacy_rounds: dict[int, list[float]] = {batch_size: [] for batch_size in options.spacy_batches}
    rounds: dict[str, list[Timing]] = {name: [] for name in timers}
    for _ in range(options.rounds):
        for batch_size, seconds in spacy_rounds.items():
            command = build_spacy_command(options, path, CORE_COUNT, batch_size)
            seconds.append(float(time_command(*command).stdout))
        for name, timer in timers.items():
            rounds[name].append(timer())
    options.spacy_batches = [min(spacy_rounds, key=lambda batch_size: median(spacy_rounds[batch_size]))]
    best_seconds = median(spacy_rounds[options.spacy_batches[0]])
    timings = {name: Timing(*map(median, zip(*values, strict=True))) for name, values in rounds.items()}
    word_count = next(timing.word_count for timing in timings.values() if timing.word_count)
    seconds_by_name = {f"spaCy, batches of {size}": median(seconds) for size, seconds in spacy_rounds.items()}
    seconds_by_name |= {name: timing.elapsed_seconds for name, timing in timings.items()}
    print_rows(
        {
            name: {
                f"Words per second, {word_count:,.0f} words": f"{word_count / seconds:,.0f}",
                "Ratio to spaCy": f"{best_seconds / seconds:.2f}",
                **(describe_scaling(timings[name], word_count) if name in timings else {}),
            }
            for name, seconds in seconds_by_name.items()
        }
    )
    return {name: best_seconds / timing.elapsed_seconds for name, timing in timings.items()}


def describe_scaling(timing: Timing, word_count: int) -> dict[str, str]:
    """Return the serial fraction, and its limit on throughput. The main process overlaps the workers."""
    if not timing.worker_cpu_seconds:
        return {}
    total_seconds = timing.main_cpu_seconds + timing.worker_cpu_seconds
    return {"Serial fraction": f"{timing.main_cpu_seconds / total_seconds:.1%}"} | {
        f"Limit on {count} cores": f"{word_count / max(total_seconds / count, timing.main_cpu_seconds):,.0f}"
        for count in PROJECTED_CORE_COUNTS
    }


def create_timers(models: Iterable[str], path: Path, *interfaces: str) -> dict[str, Callable[[], Timing]]:
    return {
        f"`{model}`, {interface}": partial(INTERFACES[interface], model, path)
        for model in models
        for interface in interfaces
    }


def compare_with_spacy(options: Namespace, directory: Path) -> Ratios:
    path = write_held_out_text(options, directory, "en", options.words)
    return compare_throughput(options, path, create_timers(options.models, path, "`nlp.pipe`", "CLI"))


def measure_million_words(options: Namespace, directory: Path) -> Ratios:
    """Time every interface of `fast` on shuffled lines of `--text`, none of which is repeated."""
    lines = (options.data / options.text).read_text(encoding="utf-8").split("\n")
    Random(0).shuffle(lines)
    path = write_text(directory / "large.txt", take_words(lines, options.words))
    return compare_throughput(options, path, create_timers(["fast"], path, *INTERFACES))


def measure_cold_start(options: Namespace, directory: Path) -> Ratios:
    path = write_text(directory / "sentence.txt", SAMPLE_SENTENCE)
    commands = {"spaCy": build_spacy_command(options, path, 1, 1)}
    commands |= {f"`{model}`": build_parse_command(model, path) for model in options.models}
    seconds = measure_median_seconds(*commands.values(), round_count=COLD_START_ROUND_COUNT)
    return print_shares(dict(zip(commands, seconds, strict=True)), "Cold start, ms", scale=1000)


def measure_other_languages(options: Namespace, directory: Path) -> Ratios:
    """Time texts of one size, so that no language has more time to fill the caches."""
    paths = {lang: write_held_out_text(options, directory, lang, LANGUAGE_WORD_COUNT) for lang in LANGUAGES}
    ratios = {}
    for model in options.models:
        rounds = [[time_pipe(model, path) for path in paths.values()] for _ in range(SHORT_RUN_ROUND_COUNT)]
        speeds = {
            f"`{model}`, {lang}": median(timing.word_count / timing.elapsed_seconds for timing in timings)
            for lang, *timings in zip(paths, *rounds, strict=True)
        }
        ratios |= print_shares(speeds, "Words per second")
    return ratios


def measure_features(options: Namespace, directory: Path) -> Ratios:
    """Time `fast` through the command, less its start, which would make the shares look higher."""

    def time_without_start(*arguments: object, round_count: int = 1) -> float:
        output = [] if "--output-dir" in arguments else ["-o", directory / "output"]
        timings = [time_cli("fast", *arguments, *output) for _ in range(round_count)]
        return median(timing.elapsed_seconds for timing in timings) - start_seconds

    start_seconds = 0.0
    sentence_path = write_text(directory / "sentence.txt", SAMPLE_SENTENCE)
    start_seconds = time_without_start("parse", sentence_path, round_count=SHORT_RUN_ROUND_COUNT)
    path = write_held_out_text(options, directory, "en", options.words)
    speeds = {"`parse`": 1 / time_without_start("parse", path, round_count=SHORT_RUN_ROUND_COUNT)}
    for feature in PARSE_FEATURES:
        figure_directory = [directory / "figures"] if feature.endswith("--output-dir") else []
        speeds[f"`parse {feature}`"] = 1 / time_without_start(
            "parse", path, *feature.split(), *figure_directory
        )
    source_path, target_path = (write_parallel_text(options, directory, lang) for lang in ("en", "pt"))
    commands = {
        "`parse`, both sides": ["parse", source_path, target_path, "--input", "lines"],
        "`align`": ["align", source_path, target_path],
        "`project`": ["project", target_path, "--source", source_path, "--lang", "pt"],
    }
    transfer_speeds = {name: 1 / time_without_start(*command) for name, command in commands.items()}
    return print_shares(speeds, "Runs per hour", scale=3600) | print_shares(
        transfer_speeds, "Runs per hour", scale=3600
    )


def print_shares(values: dict[str, float], unit: str, *, scale: float = 1) -> Ratios:
    """Print `values`, and return the others as shares of the first."""
    reference_name, reference = next(iter(values.items()))
    print_rows(
        {
            name: {unit: f"{scale * value:,.0f}", f"Share of {reference_name}": f"{value / reference:.2f}"}
            for name, value in values.items()
        }
    )
    return {name: value / reference for name, value in values.items() if name != reference_name}


def measure_targets(options: Namespace, directory: Path) -> None:
    options.models = ["fast"]
    path = write_held_out_text(options, directory, "en", options.words)
    timers = create_timers(["fast"], path, "`nlp.pipe`")
    timers["`fast`, `nlp.pipe`, without `fork`"] = partial(time_pipe, "fast", path, start_method="spawn")
    timers["Default model"] = partial(time_pipe, "", path)
    if options.baseline_source:
        timers["Default model, baseline"] = partial(
            time_pipe, "", path, source_directory=options.baseline_source
        )
    held_out = compare_throughput(options, path, timers)
    large = measure_million_words(options, directory)
    languages, features = measure_other_languages(options, directory), measure_features(options, directory)
    targets = [
        *((name, ratio, *((2.3, 3) if "HTTP" in name else (3, 4))) for name, ratio in large.items()),
        ("`fast`, `nlp.pipe`, dev and test text", held_out["`fast`, `nlp.pipe`"], 3, 4),
        ("Default model", held_out["Default model"], 0.45, 1.2),
        *((f"{name}, share of English", share, 0.8, 0.9) for name, share in languages.items()),
        *((name, share, *((0.7, 0.85) if "--" in name else (0.65, 0.8))) for name, share in features.items()),
        (
            "Cold start, share of spaCy's (at most)",
            measure_cold_start(options, directory)["`fast`"],
            0.55,
            0.4,
        ),
    ]
    if baseline := held_out.get("Default model, baseline"):
        targets.append(
            ("Default model, ratio to the baseline", held_out["Default model"] / baseline, 1.15, "-")
        )
    print_rows(
        {
            name: {"Ratio": f"{ratio:.2f}", "Floor": str(floor), "Aim": str(aim)}
            for name, ratio, floor, aim in targets
        }
    )


def measure_memory(options: Namespace, directory: Path) -> None:
    """Measure paragraphs, and one line without paragraph breaks, which is the worst case for streaming."""
    rows = {}
    for model, size, layout in product(options.models, options.sizes, options.layouts):
        text = SEPARATOR_BY_LAYOUT[layout].join(read_english_lines(options, size))
        path = write_text(directory / "memory.txt", text)
        measurement = measure_peak_memory(build_parse_command(model, path))
        with path.with_suffix(".conllu").open("rb") as lines:
            word_count = sum(line.partition(b"\t")[0].isdigit() for line in lines)
        rows[f"`{model}`, {word_count / 1e6:.1f}M words, {layout}"] = {
            "Seconds": f"{measurement.elapsed_seconds:.0f}",
            "Largest process, MB": f"{measurement.max_process_megabytes:.0f}",
            "All processes, MB": f"{measurement.total_megabytes:.0f}",
        }
    print_rows(rows)


if __name__ == "__main__":
    parser = create_argument_parser(__doc__, has_model_option=False)
    parser.add_argument("--models", nargs="+", default=["base", "fast"])
    parser.add_argument("--spacy-python", default=sys.executable, help="an interpreter with en_core_web_sm")
    parser.add_argument("--spacy-batches", nargs="+", type=int, default=[32, 128, 512])
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--words", type=int, default=10**6, help="maximum word count of each timed text")
    parser.add_argument("--text", default="text/en-nc.txt", help="English paragraphs, relative to --data")
    parser.add_argument("--baseline-source", type=Path, help="the src directory of an earlier version")
    parser.add_argument("--sizes", nargs="+", type=int, default=[10**6, 10**7], help="word counts for memory")
    parser.add_argument("--layouts", nargs="+", choices=SEPARATOR_BY_LAYOUT, default=SEPARATOR_BY_LAYOUT)
    run_benchmarks(
        parser,
        targets=measure_targets,
        beside_spacy=compare_with_spacy,
        million_words=measure_million_words,
        cold_start=measure_cold_start,
        other_languages=measure_other_languages,
        features=measure_features,
        memory=measure_memory,
    )
