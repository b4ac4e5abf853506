"""The inputs and arguments of each feature that `interfaces.py` measures."""

import html
import json
from argparse import Namespace
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from common import CORE_COUNT
from markup import escape_markdown, format_paragraph

import treewright
from treewright import Pipeline
from treewright.render.svg import MAX_SVG_SENTENCE_COUNT, format_svg

GIVEN_HEAD_RATE = 0.2
SEARCH_PATTERN = "pattern { V [upos=VERB]; V -[obj]-> O }"
PARSE_NAME = "`parse`"
BOTH_SIDES_NAME = "`parse`, both sides"


class Workload(NamedTuple):
    """One feature. An input is the name of a file from `write_inputs`."""

    input_name: str
    cli_arguments: Sequence[object]
    run_in_python: Callable[[Pipeline, Path], object]
    """Takes a pipeline and the path of the input. If it returns a function, only that function is timed."""
    load_options: Mapping[str, Any] = {}
    request_body: Mapping[str, Any] | None = None
    """None if the feature has no route."""
    route: str = "/parse"
    server_arguments: tuple[object, ...] = ()
    reference_name: str = PARSE_NAME
    sentences_per_request: int | None = None
    """Set if one request cannot hold a large input."""


def write_inputs(options: Namespace, directory: Path, paragraphs: list[str]) -> int:
    """Write `paragraphs` in every input format, and parallel texts of that size. Return their word count."""
    paragraphs = [" ".join(paragraph.split()) for paragraph in paragraphs]
    text = "\n\n".join(paragraphs) + "\n"
    parsed = treewright.load(options.model, enhance="none")(text).sentences
    treewright.write(parsed, directory / "trees.conllu")
    rng = Random(0)
    for sentence in parsed:
        sentence.heads = [head if rng.random() < GIVEN_HEAD_RATE else None for head in sentence.heads]
        sentence.deprels = ["_"] * len(sentence)
    treewright.write(parsed, directory / "partial.conllu")
    texts = {
        "text.txt": text,
        "text.html": "".join(
            f"<p>{format_paragraph(line, html.escape, '<a href=/page>{}</a>')}</p>\n" for line in paragraphs
        ),
        "text.md": "\n\n".join(format_paragraph(line, escape_markdown, "[{}](/page)") for line in paragraphs),
        "sentences.txt": "".join(f"{sentence.text}\n" for sentence in parsed),
        "records.jsonl": format_records(paragraphs),
    }
    word_count = sum(map(len, parsed))
    for name, lang in (("source.txt", "en"), ("target.txt", "pt")):
        sentences = list(treewright.read(options.data / f"parallel/{lang}_pud-first500.conllu"))
        if lang == "en":  # Each side has about half of the words. A large input repeats the 500 sentences.
            line_count = max(1, word_count * len(sentences) // (2 * sum(map(len, sentences))))
        texts[name] = "".join(f"{sentence.text}\n" for sentence in islice(cycle(sentences), line_count))
    texts["both.txt"] = texts["source.txt"] + texts["target.txt"]
    for name, content in texts.items():
        (directory / name).write_text(content, encoding="utf-8")
    return word_count


def write_dictionary(options: Namespace, path: Path) -> None:
    """Write the 5,000 most frequent analyses of EWT dev, which cover most words of an English text."""
    counts = Counter(
        cells
        for sentence in treewright.read(options.data / "treebanks/en_ewt-ud-dev.conllu")
        for cells in zip(sentence.forms, sentence.lemmas, sentence.upos, strict=True)
        if cells[0].isalpha()
    )
    rows = [("form", "lemma", "upos"), *dict(counts.most_common(5000))]
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def create_parse_workload(
    input_name: str = "text.txt", *, output: str = "conllu", input_format: str = "text", **flags: bool
) -> Workload:
    """Return `parse` with boolean `flags` that have the same name in `load` and in the command."""

    def run_in_python(nlp: Pipeline, path: Path) -> None:
        treewright.write(nlp.parse_files(path, input=input_format), path.with_name("output"), output=output)

    cli_arguments = ["parse", "--input", input_format, "--output", output, *(f"--{flag}" for flag in flags)]
    has_route = output not in ("tree", "brackets") and flags.keys() <= {"chunks"}
    body = {"input": input_format, "output": output, **flags} if has_route else None
    return Workload(input_name, cli_arguments, run_in_python, flags, body)


def create_rule_workload(**files: object) -> Workload:
    """Return `parse` with options that name files."""
    workload = create_parse_workload()
    arguments = tuple(argument for name, file in files.items() for argument in (f"--{name}", file))
    return workload._replace(
        cli_arguments=["parse", *arguments, *workload.cli_arguments[1:]],
        load_options=files,
        server_arguments=arguments,
    )


def format_records(texts: list[str]) -> str:
    return "".join(json.dumps({"text": text}) + "\n" for text in texts)


def create_record_workload() -> Workload:
    def run_in_python(nlp: Pipeline, path: Path) -> None:
        treewright.write(nlp.pipe(treewright.read_records(path)), path.with_name("output"))

    return Workload("records.jsonl", ["parse"], run_in_python, request_body={}, route="/parse/batch")


def create_extraction_workload(field_name: str) -> Workload:
    def run_in_python(nlp: Pipeline, path: Path) -> None:
        deque((sentence.to_dict(**{field_name: True}) for sentence in nlp.parse_files(path)), maxlen=0)

    cli_arguments = ["parse", "--output", "json", f"--{field_name}"]
    return Workload("text.txt", cli_arguments, run_in_python, request_body={field_name: True})


def build_workloads(options: Namespace, directory: Path, dictionary_path: Path) -> dict[str, Workload]:
    """Return the workloads for the inputs in `directory`. Each follows its reference."""
    source_path, output_path = directory / "source.txt", directory / "output"
    model_options = {"model": options.model, "threads": CORE_COUNT}
    parse = create_parse_workload()
    return {
        PARSE_NAME: parse,
        "JSON": create_parse_workload(output="json"),
        "JSON with phrases": create_extraction_workload("phrases"),
        "JSON with triples": create_extraction_workload("triples"),
        "CSV": create_parse_workload(output="csv"),
        "Terminal trees": create_parse_workload(output="tree"),
        "TikZ": create_parse_workload(output="tikz"),
        "SVG": Workload(
            "text.txt",
            ["parse", "--output", "svg", "--output-dir", directory / "figures"],
            lambda nlp, path: deque(map(format_svg, nlp.parse_files(path)), maxlen=0),
            request_body={"output": "svg", "input": "lines"},
            sentences_per_request=MAX_SVG_SENTENCE_COUNT,
        ),
        "Chunks": create_parse_workload(chunks=True),
        "Confidences and ranges": create_parse_workload(confidence=True, ranges=True),
        "Grammar and lexicon": create_rule_workload(grammar="bundled", lexicon="bundled"),
        "Dictionary": create_rule_workload(dictionary=dictionary_path),
        "HTML input": create_parse_workload("text.html", input_format="html"),
        "Markdown input": create_parse_workload("text.md", input_format="markdown"),
        "JSONL records": create_record_workload(),
        "20% of the heads given": create_parse_workload("partial.conllu", input_format="conllu"),
        "`chunk`": parse._replace(cli_arguments=["chunk"], load_options={"task": "chunk"}, request_body=None),
        "`hints`": parse._replace(cli_arguments=["hints"], load_options={"task": "hints"}, request_body=None),
        "`enhance`": Workload(
            "trees.conllu",
            ["enhance", "--lang", "en"],
            lambda _, path: treewright.write(
                treewright.enhance(treewright.read(path), lang="en"), output_path
            ),
            request_body={"input": "conllu", "lang": "en", "output": "conllu"},
        ),
        "`search`, CoNLL-U": Workload(
            "trees.conllu",
            ["search", SEARCH_PATTERN, "--output", "json"],
            lambda _, path: deque(treewright.search(SEARCH_PATTERN, path, threads=CORE_COUNT), maxlen=0),
            request_body={"pattern": SEARCH_PATTERN, "input": "conllu", "limit": 100_000},
            route="/search",
        ),
        "`search`, raw text": Workload(
            "text.txt",
            ["search", SEARCH_PATTERN, "--output", "json"],
            lambda nlp, path: deque(treewright.search(SEARCH_PATTERN, path, nlp=nlp), maxlen=0),
            request_body={"pattern": SEARCH_PATTERN, "limit": 100_000},
            route="/search",
        ),
        "`check`": Workload(
            "trees.conllu",
            ["check"],
            lambda nlp, path: treewright.check(path, model=nlp),
            request_body={},
            route="/check",
        ),
        BOTH_SIDES_NAME: create_parse_workload("both.txt", input_format="lines")._replace(request_body=None),
        # These two functions load the model when called, and process the input when iterated.
        "`align`": Workload(
            "target.txt",
            ["align", source_path],
            lambda _, path: partial(deque, treewright.align(source_path, path, **model_options), maxlen=0),
            reference_name=BOTH_SIDES_NAME,
        ),
        "`project`": Workload(
            "target.txt",
            ["project", f"--source={source_path}", "--lang", "pt"],
            lambda _, path: partial(
                treewright.write,
                treewright.project(path, sources=source_path, lang="pt", **model_options),
                output_path,
            ),
            reference_name=BOTH_SIDES_NAME,
        ),
    }
