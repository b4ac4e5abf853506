"""Measure the throughput of records against raw text, memory by record count, and the F1 of triples."""

import json
from argparse import Namespace
from collections import Counter
from pathlib import Path

from common import (
    CORE_COUNT,
    CommandMeasurement,
    count_words,
    create_argument_parser,
    get_program_path,
    get_treebank_path,
    print_table,
    read_short_texts,
    run_benchmarks,
    time_command,
)

import treewright
from treewright import Sentence, Triple
from treewright.formats.plain_text import reconstruct_raw_text
from treewright.runtime.segmentation.multiword_tokens import compute_word_spans

SENTENCES_PER_PARAGRAPH = 8


def write_records(texts: list[str], path: Path) -> Path:
    lines = (json.dumps({"id": index, "text": text}) + "\n" for index, text in enumerate(texts))
    path.write_text("".join(lines), encoding="utf-8")
    return path


def time_parse(options: Namespace, path: Path, *arguments: object) -> CommandMeasurement:
    model_arguments = ["--model", options.model, "--threads", CORE_COUNT]
    return time_command(get_program_path("treewright"), "parse", path, *model_arguments, *arguments)


def measure_speed(options: Namespace, directory: Path) -> None:
    """Time the same sentences as records and as paragraphs, with start-up and output. Use an idle machine."""
    texts = read_short_texts(options, "en", options.records)
    start_indices = range(0, len(texts), SENTENCES_PER_PARAGRAPH)
    paragraphs = (" ".join(texts[start : start + SENTENCES_PER_PARAGRAPH]) for start in start_indices)
    text_path, output_path = directory / "text.txt", directory / "output.conllu"
    text_path.write_text("\n\n".join(paragraphs), encoding="utf-8")
    input_paths = {"Running text": text_path, "Records": write_records(texts, directory / "records.jsonl")}
    columns, throughputs = {}, []
    for name, input_path in input_paths.items():
        measurement = time_parse(options, input_path, "-o", output_path)
        throughputs.append(count_words(output_path) / measurement.elapsed_seconds)
        columns[name] = {
            "Words per second": f"{throughputs[-1]:,.0f}",
            "Throughput relative to running text": f"{throughputs[-1] / throughputs[0]:.0%}",
            "Peak memory, MB": f"{measurement.peak_megabytes:.0f}",
        }
    print(f"{len(texts):,} sentences\n")
    print_table(columns)


def measure_memory(options: Namespace, directory: Path) -> None:
    """Measure the most demanding configuration: sharded JSON output with triples."""
    columns = {}
    for record_count in (options.records // 10, options.records // 2, options.records):
        path = write_records(read_short_texts(options, "en", record_count), directory / "records.jsonl")
        shard_arguments = ["--output-dir", directory / f"shards-{record_count}"]
        measurement = time_parse(options, path, "--output", "json", "--triples", *shard_arguments)
        columns[f"{record_count:,} records"] = {
            "Peak memory, MB": f"{measurement.peak_megabytes:.0f}",
            "Seconds": f"{measurement.elapsed_seconds:.1f}",
        }
    print_table(columns)


def assign_word_spans(gold: list[Sentence], text: str) -> None:
    """Set the character spans of the `gold` words in their raw `text`."""
    end_offset = 0
    for sentence in gold:
        sentence.spans = []
        for first_id, last_id, form, _ in sentence.tokens:
            start_offset = text.index(form, end_offset)
            sentence.spans += compute_word_spans(form, start_offset, sentence.forms[first_id - 1 : last_id])
            end_offset = start_offset + len(form)


def get_head_key(triple: Triple) -> tuple[object, ...]:
    return tuple(phrase and phrase.head.span for phrase in (triple.subject, triple.predicate, triple.object))


def get_exact_key(triple: Triple) -> tuple[object, ...]:
    spans = (phrase and phrase.span for phrase in (triple.subject, triple.predicate, triple.object))
    return *spans, triple.relation, triple.preposition, triple.negated, triple.passive


def score_triples(options: Namespace, _: Path) -> None:
    """Score the triples from raw text against those that the same rules extract from the gold graphs."""
    nlp = treewright.load(options.model, lang="en")
    columns = {}
    for treebank in ("en_ewt", "en_gum"):
        gold = list(treewright.read(get_treebank_path(options, treebank)))
        text = reconstruct_raw_text(gold)
        assign_word_spans(gold, text)
        gold_triples = [triple for sentence in gold for triple in sentence.triples()]
        predicted_triples = [triple for sentence in nlp(text) for triple in sentence.triples()]
        gold_count, predicted_count = len(gold_triples), len(predicted_triples)
        cells = columns[treebank] = {"Gold triples": f"{gold_count:,}"}
        for name, get_key in (("Head words", get_head_key), ("Exact", get_exact_key)):
            matches = Counter(map(get_key, gold_triples)) & Counter(map(get_key, predicted_triples))
            correct_count = matches.total()
            cells[f"{name}, precision"] = f"{100 * correct_count / predicted_count:.1f}"
            cells[f"{name}, recall"] = f"{100 * correct_count / gold_count:.1f}"
            cells[f"{name}, F1"] = f"{200 * correct_count / (gold_count + predicted_count):.1f}"
    print_table(columns)


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    run_benchmarks(parser, speed=measure_speed, memory=measure_memory, triples=score_triples)
