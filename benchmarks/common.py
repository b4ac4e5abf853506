"""Shared benchmark helpers: data paths, command-line options, timing, scoring and Markdown tables."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from random import Random
from statistics import median
from typing import NamedTuple

import psutil

import treewright

TREEBANKS = ("en_ewt", "en_gum", "pt_bosque", "bg_btb", "be_hse", "uk_iu", "ru_syntagrus", "ru_taiga")
LANGUAGES = ("en", "pt", "bg", "be", "uk", "ru")
CORE_COUNT = 2
SAMPLE_SENTENCE = "The committee met on Tuesday to discuss the new bridge, which had been closed since March."
# Punctuation accounts for about a sixth of the words, and is not separated by whitespace.
_WHITESPACE_TOKENS_PER_WORD = 5 / 6
SHORT_TEXT_TOKEN_COUNTS = range(4, 15)

Benchmark = Callable[[Namespace, Path], None]
"""A function that takes the options and a temporary directory, and prints its tables."""


class CommandMeasurement(NamedTuple):
    elapsed_seconds: float
    peak_megabytes: float
    stdout: str


class MemoryMeasurement(NamedTuple):
    elapsed_seconds: float
    max_process_megabytes: float
    total_megabytes: float
    """The peak memory summed over all processes, with shared pages counted once."""


def create_argument_parser(description: str | None, *, has_model_option: bool = True) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument(
        "--data", type=Path, default=Path("data"), help="data directory that contains treebanks/ and text/"
    )
    if has_model_option:
        parser.add_argument("--model", default="base")
    parser.add_argument("--split", choices=["dev", "test"], default="test")
    return parser


def run_benchmarks(parser: ArgumentParser, **benchmarks: Benchmark) -> None:
    """Run the `benchmarks` that `--only` selects by keyword name, or all benchmarks by default."""
    parser.add_argument("--only", nargs="+", choices=list(benchmarks))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        for name, run_benchmark in benchmarks.items():
            if options.only is None or name in options.only:
                run_benchmark(options, Path(directory))


def get_treebank_path(options: Namespace, treebank: str, split: str | None = None) -> Path:
    """Return the path of an official UD split (default: `--split`)."""
    return options.data / f"treebanks/{treebank}-ud-{split or options.split}.conllu"


def get_treebank_language(treebank: str) -> str:
    return treebank[:2]


def read_text_lines(options: Namespace, lang: str) -> list[str]:
    """Return the openly licensed paragraphs of `lang`, shuffled with a fixed seed to mix their sources."""
    text = (options.data / f"text/{lang}-open.txt").read_text(encoding="utf-8")
    lines = list(filter(None, text.split("\n")))
    Random(0).shuffle(lines)
    return lines


def read_short_texts(
    options: Namespace, lang: str, text_count: int, token_counts: range = SHORT_TEXT_TOKEN_COUNTS
) -> list[str]:
    """Return `text_count` lines whose token count is in `token_counts`, with repetition if necessary."""
    lines = (line for line in read_text_lines(options, lang) if len(line.split()) in token_counts)
    return list(islice(cycle(lines), text_count))


def read_english_lines(options: Namespace, word_count: int) -> list[str]:
    """Return lines with about `word_count` words, repeating the text if it is too short."""
    lines = []
    remaining_token_count = word_count * _WHITESPACE_TOKENS_PER_WORD
    for line in cycle(read_text_lines(options, "en")):
        lines.append(line)
        remaining_token_count -= len(line.split())
        if remaining_token_count <= 0:
            break
    return lines


def join_sentence_texts(gold: list[treewright.Sentence]) -> str:
    """Join the `# text` lines with spaces, and with a blank line only at `# newpar` or `# newdoc`."""
    return "".join(
        ("\n\n" if sentence.starts_paragraph else " ") + sentence.text for sentence in gold
    ).strip()


def count_words(conllu_path: Path) -> int:
    return sum(map(len, treewright.read(conllu_path)))


def get_program_path(name: str) -> Path:
    return Path(sys.executable).with_name(name)


def run_program(name: str, *arguments: object) -> str:
    """Run a program of the current Python environment, and return its stdout."""
    command = [get_program_path(name), *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def time_call(function: Callable[..., object], *arguments: object) -> float:
    """Return the elapsed time of `function(*arguments)` in seconds."""
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


def time_command(*command: object) -> CommandMeasurement:
    start_time = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        stdout = process.stdout.read()
        _, wait_status, usage = os.wait4(process.pid, 0)
    if wait_status:
        raise SystemExit(f"{command} failed with status {os.waitstatus_to_exitcode(wait_status)}")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return CommandMeasurement(
        time.perf_counter() - start_time, usage.ru_maxrss * bytes_per_unit / 1e6, stdout
    )


def measure_median_seconds(*commands: Sequence[object], round_count: int = 3) -> list[float]:
    """Run `commands` in interleaved rounds, and return each command's median time in seconds."""
    rounds = [[time_command(*command).elapsed_seconds for command in commands] for _ in range(round_count)]
    return list(map(median, zip(*rounds, strict=True)))


def measure_peak_memory(command: list[object], interval_seconds: float = 0.5) -> MemoryMeasurement:
    """Run `command`, and sample the memory of its processes every `interval_seconds`."""
    start_time = time.perf_counter()
    max_process_bytes = max_total_bytes = 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as parent:
        while parent.poll() is None:
            with suppress(psutil.Error):
                usages = [process.memory_full_info() for process in (parent, *parent.children())]
                max_process_bytes = max(max_process_bytes, *(usage.rss for usage in usages))
                total_bytes = sum(getattr(usage, "pss", usage.rss) for usage in usages)
                max_total_bytes = max(max_total_bytes, total_bytes)
            with suppress(psutil.TimeoutExpired):
                parent.wait(interval_seconds)
    if parent.returncode:
        raise subprocess.CalledProcessError(parent.returncode, command)
    return MemoryMeasurement(time.perf_counter() - start_time, max_process_bytes / 1e6, max_total_bytes / 1e6)


@contextmanager
def start_server(model: str, *arguments: object) -> Iterator[tuple[int, psutil.Process]]:
    """Start a server on the loopback interface, and yield its port and process."""
    server_arguments = ["--port", 0, "--model", model, "--threads", CORE_COUNT, *arguments]
    command = [get_program_path("treewright"), "serve", *map(str, server_arguments)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            startup_line = process.stderr.readline()
            if not (port_match := re.search(r":(\d+)/", startup_line)):
                raise SystemExit(startup_line)
            yield int(port_match[1]), psutil.Process(process.pid)
        finally:
            process.kill()


def send_request(connection: HTTPConnection, path: str, body: object = None, method: str = "POST") -> bytes:
    """Return the response body. The standard library's client leaves the most CPU time to the server."""
    connection.request(method, path, body and json.dumps(body).encode(), {"Content-Type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    if response.status != 200:
        raise SystemExit(f"{path}: {response.status} {content.decode()}")
    return content


def run_evaluate(gold_path: Path, system_path: Path) -> dict[str, dict[str, float]]:
    return json.loads(run_program("treewright", "evaluate", gold_path, system_path, "--json"))


def score_with_udeval(gold_path: Path, system_path: Path) -> dict[str, str]:
    """Return F1 by metric from `udeval`. Exit if `udvalidate` rejects the file or `evaluate` disagrees."""
    lang = get_treebank_language(gold_path.name)
    run_program("udvalidate", "--lang", lang, "--level", 2, "--quiet", system_path)
    report = run_program("udeval", "-v", gold_path, system_path)
    rows = [[cell.strip() for cell in line.split("|")] for line in report.splitlines()]
    f1_by_metric = {row[0]: row[3] for row in rows[1:] if len(row) > 3}
    evaluate_scores = run_evaluate(gold_path, system_path)
    for metric, expected_f1 in f1_by_metric.items():
        actual_f1 = evaluate_scores[metric]["f1"]
        if f"{actual_f1:.2f}" != expected_f1:
            raise SystemExit(
                f"{gold_path.name}: {metric} is {actual_f1} by evaluate, {expected_f1} by udeval"
            )
    return f1_by_metric


def print_table(columns: dict[str, dict[str, str]]) -> None:
    """Print a Markdown table from `columns[column_name][row_name]`."""
    print("| |", " | ".join(columns), "|")
    print("|---|" + "--:|" * len(columns))
    for row_name in next(iter(columns.values())):
        print(f"| {row_name} |", " | ".join(cells[row_name] for cells in columns.values()), "|")
    print(flush=True)


def print_rows(rows: dict[str, dict[str, str]]) -> None:
    """Print a Markdown table from `rows[row_name][column_name]`, with missing cells left empty."""
    column_names = dict.fromkeys(column_name for cells in rows.values() for column_name in cells)
    print_table(
        {
            column_name: {row_name: cells.get(column_name, "") for row_name, cells in rows.items()}
            for column_name in column_names
        }
    )
