"""Measure the time and memory of every command on inputs of 20,000 and 200,000 words."""

from argparse import Namespace
from bisect import bisect
from http.client import HTTPConnection
from itertools import accumulate
from pathlib import Path

from common import (
    create_argument_parser,
    get_program_path,
    get_treebank_path,
    join_sentence_texts,
    measure_peak_memory,
    print_table,
    read_english_lines,
    run_benchmarks,
    send_request,
    start_server,
    time_call,
)

import treewright
from treewright import Sentence

INPUT_WORD_COUNTS = 20_000, 200_000


def prepare_commands(options: Namespace, gold: list[Sentence], directory: Path) -> dict[str, list[object]]:
    """Write the input files, and return the arguments by command, in dependency order."""
    gold_path, dev_path = directory / "gold.conllu", directory / "dev.conllu"
    text_path, tokens_path = directory / "text.txt", directory / "tokens.txt"
    parsed_path, experiment_path = directory / "parsed.conllu", directory / "experiment.toml"
    treewright.write(gold, gold_path)
    treewright.write(gold[:100], dev_path)
    text_path.write_text(join_sentence_texts(gold), "utf-8")
    tokens_path.write_text("".join(" ".join(sentence.forms) + "\n" for sentence in gold), "utf-8")
    model = Path(options.model).resolve().as_posix() if Path(options.model).is_dir() else options.model
    experiment_path.write_text(f'model = "{model}"\n[[test]]\ngold = "{gold_path.name}"\n', "utf-8")
    model_arguments = ("--model", options.model, "--lang", "en")
    output_arguments = ("-o", directory / "output")
    fine_tuning_arguments = (
        "--from",
        options.model,
        "--lang",
        "en",
        "--epochs",
        1,
        "-o",
        directory / "model",
    )
    return {
        "parse": [text_path, *model_arguments, "-o", parsed_path],
        "hints": [text_path, *model_arguments, *output_arguments],
        "chunk": [text_path, *model_arguments, *output_arguments],
        "enhance": [gold_path, "--lang", "en", "--overwrite", *output_arguments],
        "lexicon": [gold_path, *output_arguments],
        "align": [tokens_path, tokens_path, "--model", options.model, *output_arguments],
        "project": [
            tokens_path,
            "--input",
            "tokens",
            "--source",
            gold_path,
            *model_arguments,
            *output_arguments,
        ],
        "evaluate": [gold_path, parsed_path],
        "compare": [gold_path, parsed_path, gold_path, "--html", directory / "page.html"],
        "experiment": [experiment_path, "-o", directory / "experiment"],
        "train": ["--train", gold_path, "--dev", dev_path, *fine_tuning_arguments],
    }


def measure_request(options: Namespace, text: str) -> tuple[float, float]:
    """Return the request's latency in seconds and the server's peak memory in MB (Linux only)."""
    with start_server(options.model) as (port, process):
        seconds = time_call(send_request, HTTPConnection("127.0.0.1", port), "/parse", {"text": text})
        process_status = Path(f"/proc/{process.pid}/status").read_text()
    return seconds, int(process_status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def measure_growth(options: Namespace, directory: Path) -> None:
    sentences = list(treewright.read(get_treebank_path(options, "en_ewt", "train")))
    time_columns, memory_columns = {}, {}
    for max_word_count in INPUT_WORD_COUNTS:
        gold = sentences[: bisect(list(accumulate(map(len, sentences))), max_word_count)]
        run_directory = directory / str(max_word_count)
        run_directory.mkdir()
        measurements = {}
        for name, arguments in prepare_commands(options, gold, run_directory).items():
            measurement = measure_peak_memory(
                [get_program_path("treewright"), name, *arguments], interval_seconds=0.05
            )
            measurements[f"`{name}`"] = measurement.elapsed_seconds, measurement.max_process_megabytes
        measurements["`serve`, one request"] = measure_request(options, join_sentence_texts(gold))
        word_count = sum(map(len, gold))
        time_columns[f"Seconds, {word_count:,} words"] = {
            name: f"{seconds:.1f}" for name, (seconds, _) in measurements.items()
        }
        memory_columns[f"MB, {word_count:,} words"] = {
            name: f"{megabytes:.0f}" for name, (_, megabytes) in measurements.items()
        }
    print_table(time_columns | memory_columns)


def measure_long_line(options: Namespace, _: Path) -> None:
    text = " ".join(read_english_lines(options, 1_200_000))[:5_000_000]
    seconds, megabytes = measure_request(options, text)
    print_table({"5 MB in one request": {"Seconds": f"{seconds:.0f}", "MB": f"{megabytes:.0f}"}})


if __name__ == "__main__":
    run_benchmarks(create_argument_parser(__doc__), growth=measure_growth, long_line=measure_long_line)
