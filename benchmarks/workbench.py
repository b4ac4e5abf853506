"""Measure the corrections that re-parsing saves, and workbench and server latency. Use an idle machine."""

import json
import shutil
import time
from argparse import Namespace
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path
from statistics import median, quantiles

from annotator import order_by_confidence, order_left_to_right, simulate_corrections
from common import (
    CORE_COUNT,
    SAMPLE_SENTENCE,
    create_argument_parser,
    get_program_path,
    get_treebank_language,
    get_treebank_path,
    print_rows,
    print_table,
    run_benchmarks,
    send_request,
    start_server,
    time_call,
    time_command,
)

import treewright
from treewright import Sentence
from treewright.document.review_status import STATUS_DRAFT, set_comment
from treewright.formats.conllu import format_conllu
from treewright.formats.plain_text import reconstruct_raw_text

CLIENT_COUNT = 16
DRAFT_COUNT = 2000
TIMED_SENTENCE_WORD_COUNT = 30
OBSERVE_LONG_TASKS_SCRIPT = """window.maxTaskDuration = 0;
    const recordTask = (task) => (maxTaskDuration = Math.max(maxTaskDuration, task.duration));
    new PerformanceObserver((tasks) => tasks.getEntries().forEach(recordTask))
        .observe({ type: "longtask" });"""
TIME_SET_ROOT_SCRIPT = """(treeView) => new Promise((resolve) => {
    const startTime = performance.now();
    new MutationObserver(() => resolve(performance.now() - startTime)).observe(treeView, { childList: true });
    treeView.dispatchEvent(new KeyboardEvent("keydown", { key: "r", bubbles: true }));
})"""


def read_gold_sentences(options: Namespace, *treebanks: str) -> list[Sentence]:
    readers = (treewright.read(get_treebank_path(options, treebank)) for treebank in treebanks)
    return [sentence for reader in readers for sentence in islice(reader, options.sentences)]


def simulate_annotator(options: Namespace, _: Path) -> None:
    """Count the head corrections and the inspected arcs until all trees are correct, for each strategy."""
    # The hint mode, the arc order, whether labels are pinned, and whether each arc triggers a re-parse.
    strategies = {
        "Leftmost first, heads only forced": ("corrected", order_left_to_right, False, False),
        "Leftmost first, heads prompted": ("prompted", order_left_to_right, False, False),
        "Leftmost first, heads and labels prompted": ("prompted", order_left_to_right, True, False),
        "Least confident first, heads and labels prompted": ("prompted", order_by_confidence, True, False),
        "Leftmost first, re-parsing after each arc": ("prompted", order_left_to_right, True, True),
        "Least confident first, re-parsing after each arc": ("prompted", order_by_confidence, True, True),
    }
    rows: dict[str, dict[str, str]] = defaultdict(dict)
    for treebank in ("en_gum", "bg_btb"):
        gold, lang = read_gold_sentences(options, treebank), get_treebank_language(treebank)
        for name, (hint_mode, order_arcs, include_labels, is_stepwise) in strategies.items():
            nlp = treewright.load(options.model, lang=lang, hint_mode=hint_mode, enhance="none")
            error_count, correction_count, inspected_count = simulate_corrections(
                nlp, gold, order_arcs, include_labels=include_labels, is_stepwise=is_stepwise
            )
            corrections_column, inspected_column = f"{treebank}, corrections", f"{treebank}, arcs inspected"
            rows["Editing the first parse"] |= {corrections_column: f"{error_count:,}"}
            rows[name] |= {
                corrections_column: f"{correction_count:,} ({1 - correction_count / error_count:.1%} fewer)",
                inspected_column: f"{inspected_count:,} ({inspected_count / sum(map(len, gold)):.0%})",
            }
    print_rows(rows)


def format_latencies(seconds: list[float]) -> str:
    """Format the median and the 95th percentile in milliseconds."""
    return f"{1000 * median(seconds):.1f} ({1000 * quantiles(seconds, n=20)[-1]:.1f})"


def time_edit_requests(port: int, drafts: list[Sentence]) -> list[float]:
    latencies = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for word_id in range(1, 6):
            for draft in drafts:
                edit = {"conllu": format_conllu(draft), "action": "head", "word": word_id, "value": "10"}
                latencies.append(time_call(send_request, connection, "/workbench/edit", edit))
    return latencies


def measure_corrections(options: Namespace, directory: Path) -> None:
    """Time a correction in Chromium, from the key press to the redrawn tree, on `DRAFT_COUNT` drafts."""
    from playwright.sync_api import sync_playwright

    gold = read_gold_sentences(options, "en_gum", "en_ewt")
    timed_sentences = [sentence for sentence in gold if len(sentence) == TIMED_SENTENCE_WORD_COUNT]
    padding_sentences = islice(cycle(gold), DRAFT_COUNT - len(timed_sentences))
    drafts = [sentence.copy() for sentence in [*timed_sentences, *padding_sentences]]
    for draft in drafts:
        set_comment(draft, "status", STATUS_DRAFT)
    path = directory / "drafts.conllu"
    path.write_text("".join(map(format_conllu, drafts)), encoding="utf-8")
    with start_server(options.model, "--file", path) as (port, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(300_000)
        page.add_init_script(OBSERVE_LONG_TASKS_SCRIPT)
        start_time = time.perf_counter()
        page.goto(f"http://127.0.0.1:{port}/")
        page.locator("#tree-view svg").wait_for()
        first_render_seconds = time.perf_counter() - start_time
        page.locator("#activity:empty").wait_for(state="attached")
        scoring_seconds = time.perf_counter() - start_time
        max_task_milliseconds = page.evaluate("maxTaskDuration")
        browser_latencies = []
        for _ in timed_sentences:
            for key in ("ArrowRight", "Control+z", "ArrowRight", "Control+z", "ArrowDown"):
                page.keyboard.press(key)
                if key == "ArrowRight":
                    browser_latencies.append(page.locator("#tree-view").evaluate(TIME_SET_ROOT_SCRIPT) / 1000)
                page.locator("body[aria-busy=false] #save-status", has_text="Saved").wait_for()
        http_latencies = time_edit_requests(port, drafts[: len(timed_sentences)])
    cells = {
        "Correction in 30 words, request to response: median (95th percentile)": format_latencies(
            http_latencies
        ),
        "Correction in 30 words, key press to render: median (95th percentile)": format_latencies(
            browser_latencies
        ),
        "2,000 sentences, time to first render": f"{1000 * first_render_seconds:,.0f}",
        "2,000 sentences, background scoring time": f"{1000 * scoring_seconds:,.0f}",
        "Longest main-thread task during scoring": f"{max_task_milliseconds:.0f}"
        if max_task_milliseconds
        else "under 50",
    }
    print_table({"ms": cells})


def send_concurrent_requests(port: int, texts: list[str]) -> tuple[float, list[bytes]]:
    """Send one request per text from `CLIENT_COUNT` clients. Return the elapsed seconds and responses."""
    pending_texts = iter(list(enumerate(texts)))
    responses = [b""] * len(texts)

    def run_client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for index, text in pending_texts:
                responses[index] = send_request(connection, "/parse", {"text": text})

    start_time = time.perf_counter()
    with ThreadPoolExecutor(CLIENT_COUNT) as executor:
        list(executor.map(run_client, range(CLIENT_COUNT)))
    return time.perf_counter() - start_time, responses


def measure_concurrent_clients(options: Namespace, directory: Path) -> None:
    """Compare the server with the CLI, excluding CLI start-up. The clients share the server's cores."""
    raw_text = reconstruct_raw_text(read_gold_sentences(options, "en_gum"))
    texts = [paragraph.strip() for paragraph in raw_text.split("\n\n") if paragraph] * 2
    input_path, output_path = directory / "text.txt", directory / "parsed.conllu"

    def time_cli(text: str) -> float:
        input_path.write_text(text, encoding="utf-8")
        arguments = ["--model", options.model, "--threads", CORE_COUNT, "-o", output_path]
        return time_command(get_program_path("treewright"), "parse", input_path, *arguments).elapsed_seconds

    startup_seconds = min(time_cli(SAMPLE_SENTENCE) for _ in range(3))
    columns = {}
    with start_server(options.model) as (port, process):
        for round_number in range(1, options.rounds + 1):
            cli_seconds = time_cli("\n\n".join(texts)) - startup_seconds
            server_seconds, responses = send_concurrent_requests(port, texts)
            expected_words = [
                (word.form, word.head, word.deprel)
                for sentence in treewright.read(output_path)
                for word in sentence.words
            ]
            actual_words = [
                (word["form"], word["head"], word["deprel"])
                for response in responses
                for sentence in json.loads(response)["sentences"]
                for word in sentence["words"]
            ]
            if actual_words != expected_words:
                raise SystemExit("the server's responses differ from the output of the CLI")
            word_count = len(expected_words)
            client_label = f"{CLIENT_COUNT} clients, {word_count // len(texts)} words per request"
            columns[f"Round {round_number}"] = {
                "`treewright parse`, words per second": f"{word_count / cli_seconds:,.0f}",
                client_label: f"{word_count / server_seconds:,.0f}",
                "Ratio": f"{cli_seconds / server_seconds:.2f}",
                "Server memory, MB": f"{process.memory_info().rss / 1e6:.0f}",
            }
    print_table(columns)


def measure_short_texts(options: Namespace, _: Path) -> None:
    gold = read_gold_sentences(options, "en_ewt")
    texts, word_count = [sentence.text for sentence in gold], sum(map(len, gold))
    with start_server(options.model) as (port, _), closing(HTTPConnection("127.0.0.1", port)) as connection:
        latencies = [
            time_call(send_request, connection, "/parse", {"text": SAMPLE_SENTENCE}) for _ in range(200)
        ]
        seconds_by_mode = {
            "In one request": time_call(send_request, connection, "/parse/batch", {"texts": texts}),
            f"One request per text, from {CLIENT_COUNT} clients": send_concurrent_requests(port, texts)[0],
        }
    print_table({"ms": {"One sentence over HTTP: median (95th percentile)": format_latencies(latencies)}})
    print_table(
        {
            f"Texts per second, {len(texts):,} texts": {
                mode: f"{len(texts) / seconds:,.0f}" for mode, seconds in seconds_by_mode.items()
            },
            "Words per second": {
                mode: f"{word_count / seconds:,.0f}" for mode, seconds in seconds_by_mode.items()
            },
        }
    )


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--sentences", type=int, help="maximum number of sentences from each treebank")
    parser.add_argument("--rounds", type=int, default=3)
    run_benchmarks(
        parser,
        annotator=simulate_annotator,
        corrections=measure_corrections,
        clients=measure_concurrent_clients,
        short_texts=measure_short_texts,
    )
