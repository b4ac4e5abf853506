"""Compare the CPU time of HTML and Markdown input with plain text that has the same words."""

import html
import re
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

from common import create_argument_parser, print_rows, read_english_lines, run_benchmarks

import treewright
from treewright.formats.detection import MARKUP_FORMATS, InputFormat
from treewright.formats.markup.extraction import extract_text

WORD_COUNT = 20_000
ROUND_COUNT = 5
WORDS_PER_LINK = 10


def format_paragraph(line: str, escape: Callable[[str], str], link_template: str) -> str:
    words = enumerate(map(escape, line.split()), 1)
    return " ".join(
        word if word_number % WORDS_PER_LINK else link_template.format(word) for word_number, word in words
    )


def escape_markdown(word: str) -> str:
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", word)


def measure_cpu_seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    start_time = time.process_time()
    function(*arguments, **options)
    return time.process_time() - start_time


def measure_formats(options: Namespace, _directory: Path) -> None:
    lines = [" ".join(line.split()) for line in read_english_lines(options, WORD_COUNT) if line.strip()]
    html_link, markdown_link = '<a href="/wiki/page">{}</a>', "[{}](/wiki/page)"
    sources = {
        InputFormat.text: "\n\n".join(lines) + "\n",
        InputFormat.html: "".join(
            f"<p>{format_paragraph(line, html.escape, html_link)}</p>\n" for line in lines
        ),
        InputFormat.markdown: "\n\n".join(
            format_paragraph(line, escape_markdown, markdown_link) for line in lines
        ),
    }
    for markup_format in MARKUP_FORMATS:
        assert extract_text(sources[markup_format], markup_format).text == sources[InputFormat.text]
    nlp = treewright.load(options.model, lang="en", threads=1)
    print(f"{sum(map(len, nlp(sources[InputFormat.text]))):,} words")
    rounds = [
        {name: measure_cpu_seconds(nlp, source, input=name) for name, source in sources.items()}
        for _ in range(ROUND_COUNT)
    ]
    rows = {}
    for name, source in sources.items():
        extraction_cell = (
            f"{measure_cpu_seconds(extract_text, source, name):.3f}" if name in MARKUP_FORMATS else "-"
        )
        rows[name] = {
            "CPU seconds": f"{min(times[name] for times in rounds):.2f}",
            "Extraction, CPU seconds": extraction_cell,
        }
    print_rows(rows)


if __name__ == "__main__":
    run_benchmarks(create_argument_parser(__doc__), formats=measure_formats)
