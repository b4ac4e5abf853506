"""Time every feature through the CLI, Python and HTTP, on a small and a large input. Use an idle machine.

A share is the speed of a feature relative to plain `parse`, or for `align` and `project`, to parsing both
sides. Python and HTTP are timed with a loaded model. The share of a command excludes its
start, which is its time for the small input.
"""

import json
import shutil
import time
import warnings
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from common import (
    CORE_COUNT,
    LANGUAGES,
    SAMPLE_SENTENCE,
    count_words,
    create_argument_parser,
    get_program_path,
    get_treebank_path,
    join_sentence_texts,
    measure_median_seconds,
    print_rows,
    print_table,
    read_short_texts,
    read_text_lines,
    run_benchmarks,
    send_request,
    start_server,
    time_call,
    time_command,
)
from interface_workloads import (
    PARSE_NAME,
    Workload,
    build_workloads,
    create_parse_workload,
    create_record_workload,
    format_records,
    write_dictionary,
    write_inputs,
)
from speed_texts import take_words

import treewright

LATENCY_SAMPLE_COUNT = 50
LATENCY_TOKEN_COUNTS = range(15, 26)
REFERENCE_ROUND_COUNT = 3
SMALL_INPUT_ROUND_COUNT = 9
SMALL_FILE_COUNT = 1000
SHORT_TEXT_COUNT = 3000
INTERFACES = ("Command", "Python", "HTTP")

Connector = Callable[[tuple[object, ...]], HTTPConnection]
"""Returns a connection to a server that has the given arguments."""


@contextmanager
def open_servers(model: str) -> Iterator[Connector]:
    """Provide a `Connector`. Each server is started on first use, and runs until the block ends."""
    with ExitStack() as cleanup:

        @cache
        def get_port(arguments: tuple[object, ...]) -> int:
            return cleanup.enter_context(start_server(model, *arguments))[0]

        yield lambda arguments: HTTPConnection("127.0.0.1", get_port(arguments))


def time_cli(options: Namespace, workload: Workload, path: Path) -> float:
    arguments = [*workload.cli_arguments, path]
    if "--output-dir" in arguments:
        shutil.rmtree(arguments[arguments.index("--output-dir") + 1], ignore_errors=True)
    else:
        arguments += ["-o", path.with_name("output")]
    if arguments[0] != "enhance":
        arguments += ["--model", options.model, "--threads", CORE_COUNT]
    return time_command(get_program_path("treewright"), *arguments).elapsed_seconds


def time_python(nlp: treewright.Pipeline, workload: Workload, path: Path) -> float:
    start_time = time.perf_counter()
    result = workload.run_in_python(nlp, path)
    return time_call(result) if callable(result) else time.perf_counter() - start_time


def time_http(connect: Connector, workload: Workload, path: Path) -> float:
    text = path.read_text(encoding="utf-8")
    if workload.route == "/parse/batch":
        inputs = [{"texts": [json.loads(line)["text"] for line in text.splitlines()]}]
    elif size := workload.sentences_per_request:
        lines = path.with_name("sentences.txt").read_text(encoding="utf-8").splitlines()
        inputs = [{"text": "\n".join(lines[start : start + size])} for start in range(0, len(lines), size)]
    else:
        inputs = [{"text": text}]
    with closing(connect(workload.server_arguments)) as connection:
        return sum(
            time_call(send_request, connection, workload.route, {**workload.request_body, **fields})
            for fields in inputs
        )


def measure_features(options: Namespace, directory: Path) -> None:
    """Print the milliseconds for one sentence, and the speed and share for a large English text."""
    small_directory, large_directory = directory / "small", directory / "large"
    small_directory.mkdir()
    large_directory.mkdir()
    write_inputs(options, small_directory, [SAMPLE_SENTENCE])
    paragraphs = take_words(read_text_lines(options, "en"), options.words).split("\n\n")
    word_count = write_inputs(options, large_directory, paragraphs)
    write_dictionary(options, dictionary_path := directory / "dictionary.tsv")
    small_workloads = build_workloads(options, small_directory, dictionary_path)
    large_workloads = build_workloads(options, large_directory, dictionary_path)
    reference_names = {workload.reference_name for workload in large_workloads.values()}
    load_pipeline = cache(partial(treewright.load, options.model, threads=CORE_COUNT))
    net_seconds: dict[str, dict[str, float]] = defaultdict(dict)
    rows: dict[str, dict[str, tuple[float, ...]]] = defaultdict(dict)
    with open_servers(options.model) as connect:
        for name, workload in large_workloads.items():
            timers = {
                "Command": partial(time_cli, options),
                "Python": partial(time_python, load_pipeline(**workload.load_options)),
            }
            if workload.request_body is not None:
                timers["HTTP"] = partial(time_http, connect)
            round_count = REFERENCE_ROUND_COUNT if name in reference_names else 1
            for interface, run_timer in timers.items():
                small_run = partial(run_timer, small_workloads[name], small_directory / workload.input_name)
                is_slow = interface == "Command" or workload.reference_name != PARSE_NAME
                small_round_count = 1 if is_slow else SMALL_INPUT_ROUND_COUNT
                small_seconds = median(small_run() for _ in range(max(round_count, small_round_count)))
                large_seconds = median(
                    run_timer(workload, large_directory / workload.input_name) for _ in range(round_count)
                )
                net_seconds[name][interface] = large_seconds - small_seconds
                share = net_seconds[workload.reference_name][interface] / net_seconds[name][interface]
                rows[name][interface] = (small_seconds, large_seconds, share)
    print(f"Words per second for {word_count:,} words, and share\n")
    print_cells(rows, lambda _, seconds, share: f"{word_count / seconds:,.0f} ({share:.0%})")
    print("Milliseconds for one sentence\n")
    print_cells(rows, lambda seconds, *_: f"{1000 * seconds:,.1f}")


def print_cells(rows: dict[str, dict[str, tuple[float, ...]]], format_cell: Callable[..., str]) -> None:
    print_rows(
        {
            name: {
                interface: format_cell(*row[interface]) if interface in row else "-"
                for interface in INTERFACES
            }
            for name, row in rows.items()
        }
    )


def measure_languages(options: Namespace, directory: Path) -> None:
    """Print the words per second in each language, on paragraphs and on short texts."""
    nlp = treewright.load(options.model, threads=CORE_COUNT)
    tables: dict[str, dict[str, dict[str, str]]] = defaultdict(dict)
    with open_servers(options.model) as connect:
        for lang in LANGUAGES:
            texts = read_short_texts(options, lang, SHORT_TEXT_COUNT)
            inputs = {
                "Paragraphs": (
                    create_parse_workload(),
                    take_words(read_text_lines(options, lang), options.words),
                ),
                f"{len(texts):,} short texts": (create_record_workload(), format_records(texts)),
            }
            for title, (workload, content) in inputs.items():
                (path := directory / workload.input_name).write_text(content, encoding="utf-8")
                seconds = (
                    time_cli(options, workload, path),
                    time_python(nlp, workload, path),
                    time_http(connect, workload, path),
                )
                word_count = count_words(directory / "output")
                tables[title][lang] = {
                    interface: f"{word_count / elapsed_seconds:,.0f}"
                    for interface, elapsed_seconds in zip(INTERFACES, seconds, strict=True)
                }
    for title, columns in tables.items():
        print(f"{title}\n")
        print_table(columns)


def measure_small_files(options: Namespace, directory: Path) -> None:
    """Print the time that each file of a directory costs, beyond that of its words."""
    texts = read_short_texts(options, "en", SMALL_FILE_COUNT, LATENCY_TOKEN_COUNTS)
    (files_directory := directory / "files").mkdir()
    for number, text in enumerate(texts):
        (files_directory / f"{number}.txt").write_text(text + "\n", encoding="utf-8")
    (joined_path := directory / "joined.txt").write_text("\n\n".join(texts) + "\n", encoding="utf-8")
    nlp = treewright.load(options.model, threads=CORE_COUNT)

    def time_parse(path: Path) -> float:
        return time_call(lambda: treewright.write(nlp.parse_files(path), directory / "output"))

    extra_seconds = median(time_parse(files_directory) - time_parse(joined_path) for _ in range(5))
    print(f"Each of {len(texts):,} small files costs {1000 * extra_seconds / len(texts):.2f} ms\n")


def measure_evaluate(options: Namespace, directory: Path) -> None:
    """Time `evaluate` against `udeval` on a parse of raw text, with and without enhanced graphs in gold."""
    nlp, system_path = treewright.load(options.model), directory / "system.conllu"
    columns = {}
    for treebank in ("en_ewt", "pt_bosque"):
        gold_path = get_treebank_path(options, treebank)
        treewright.write(nlp(join_sentence_texts(list(treewright.read(gold_path)))), system_path)
        evaluate_seconds, udeval_seconds = measure_median_seconds(
            (get_program_path("treewright"), "evaluate", gold_path, system_path),
            (get_program_path("udeval"), "-v", gold_path, system_path),
        )
        columns[treebank] = {
            "`evaluate`, seconds": f"{evaluate_seconds:.2f}",
            "`udeval`, seconds": f"{udeval_seconds:.2f}",
            "Speed ratio": f"{udeval_seconds / evaluate_seconds:.2f}",
        }
    print_table(columns)


def measure_latency(options: Namespace, directory: Path) -> None:
    """Print the median latency in ms for one line of 15 to 25 tokens that has not been parsed before."""
    nlp = treewright.load(options.model)
    columns = {}

    def parse_with_cli(text: str) -> None:
        path = directory / "text.txt"
        path.write_text(text, encoding="utf-8")
        time_command(get_program_path("treewright"), "parse", path, "--model", options.model)

    with start_server(options.model) as (port, _), closing(HTTPConnection("127.0.0.1", port)) as connection:
        interfaces = {
            "Command, from a cold start": (parse_with_cli, 3),
            "Python": (nlp, LATENCY_SAMPLE_COUNT),
            "HTTP": (lambda text: send_request(connection, "/parse", {"text": text}), LATENCY_SAMPLE_COUNT),
        }
        for lang in LANGUAGES:
            lines = read_short_texts(options, lang, LATENCY_SAMPLE_COUNT, LATENCY_TOKEN_COUNTS)
            columns[lang] = {
                name: f"{1000 * median(time_call(parse_text, line) for line in lines[:line_count]):.1f}"
                for name, (parse_text, line_count) in interfaces.items()
            }
    print_table(columns)


if __name__ == "__main__":
    warnings.simplefilter("ignore", treewright.TreewrightWarning)
    parser = create_argument_parser(__doc__)
    parser.add_argument("--words", type=int, default=70_000, help="approximate word count of the large input")
    run_benchmarks(
        parser,
        features=measure_features,
        languages=measure_languages,
        small_files=measure_small_files,
        evaluate=measure_evaluate,
        one_sentence=measure_latency,
    )
