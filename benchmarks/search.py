"""Compare `treewright search` with equivalent Udapi queries: time, match counts and peak memory.

Each query runs in a separate process in both tools, so the times include Python start-up and file reading.
"""

import json
import os
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from common import (
    CORE_COUNT,
    create_argument_parser,
    get_program_path,
    measure_peak_memory,
    print_rows,
    print_table,
    run_benchmarks,
    time_command,
)

from treewright.document.tagsets import UNIVERSAL_RELATIONS
from treewright.model_format.directory import find_model_directory, read_model


class Query(NamedTuple):
    pattern: str
    key: str
    udapi_generator: str
    """A Python generator that yields the value of `key` for each match in `tree`."""


QUERIES = {
    "Verbs with a dative and no object": Query(
        "pattern { V [upos=VERB]; V -[iobj]-> O; O [Case=Dat] } without { V -[obj]-> X }",
        "V.lemma",
        "o.parent.lemma for o in tree.descendants if o.deprel == 'iobj' and o.feats['Case'] == 'Dat' "
        "and o.parent.upos == 'VERB' and not any(x.deprel == 'obj' for x in o.parent.children)",
    ),
    "Objects of one lemma": Query(
        'pattern { V [lemma="иметь"]; V -[obj]-> O }',
        "O.lemma",
        "o.lemma for o in tree.descendants if o.deprel == 'obj' and o.parent.lemma == 'иметь'",
    ),
    "Adjectives that differ from their noun in case": Query(
        "pattern { N -[amod]-> A; N.Case <> A.Case }",
        "A.Case",
        "a.feats['Case'] for a in tree.descendants if a.deprel == 'amod' "
        "and '' != a.feats['Case'] != a.parent.feats['Case'] != ''",
    ),
    "Subjects after their verb": Query(
        "pattern { V [upos=VERB]; V -[1=nsubj]-> S; V << S }",
        "V.lemma",
        "s.parent.lemma for s in tree.descendants "
        "if s.udeprel == 'nsubj' and s.parent.upos == 'VERB' and s.parent.precedes(s)",
    ),
    "Nouns by a suffix": Query(
        'pattern { N [upos=NOUN, lemma=re".*ость"] }',
        "N.lemma",
        "n.lemma for n in tree.descendants if n.upos == 'NOUN' and n.lemma.endswith('ость')",
    ),
}

# This streams like `treewright search`, and is faster than loading a `Document`.
UDAPI_PROGRAM = """
import collections, gc, json, sys
from udapi.block.read.conllu import Conllu
gc.set_threshold(50_000)
reader, counts = Conllu(files=sys.argv[1]), collections.Counter()
reader.next_filehandle()
for tree in iter(reader.read_tree, None):
    counts.update({generator})
print(json.dumps(counts))
"""


def get_corpus_path(options: Namespace) -> Path:
    return options.file or options.data / "treebanks/ru_syntagrus-ud-train.conllu"


def build_search_command(query: Query, *paths: Path) -> list[object]:
    arguments = ["--count", query.key, "--output", "json", "--threads", CORE_COUNT]
    return [get_program_path("treewright"), "search", query.pattern, *paths, *arguments]


def measure_command(*command: object) -> tuple[float, float, str]:
    """Return the elapsed seconds, the CPU seconds of all processes, and stdout."""
    start_times = os.times()
    seconds, _, stdout = time_command(*command)
    end_times = os.times()
    user_seconds = end_times.children_user - start_times.children_user
    return seconds, user_seconds + end_times.children_system - start_times.children_system, stdout


def measure_speed(options: Namespace, _: Path) -> None:
    path, rows = get_corpus_path(options), {}
    for name, query in QUERIES.items():
        seconds, cpu_seconds, stdout = measure_command(*build_search_command(query, path))
        program = UDAPI_PROGRAM.format(generator=query.udapi_generator)
        udapi_seconds, udapi_cpu_seconds, udapi_stdout = measure_command(sys.executable, "-c", program, path)
        counts = {row[query.key] or "_": row["count"] for row in map(json.loads, stdout.splitlines())}
        if counts != json.loads(udapi_stdout):
            raise SystemExit(f"{name}: the frequency table differs from that of Udapi")
        rows[name] = {
            "Matches": f"{sum(counts.values()):,}",
            "Seconds": f"{seconds:.2f}",
            "Udapi, seconds": f"{udapi_seconds:.2f}",
            "Speedup": f"{udapi_seconds / seconds:.1f}",
            "Speedup in CPU time": f"{udapi_cpu_seconds / cpu_seconds:.1f}",
        }
    print_rows(rows)


def measure_memory(options: Namespace, _: Path) -> None:
    path, query = get_corpus_path(options), next(iter(QUERIES.values()))
    columns = {}
    for copy_count in (1, 8):
        usage = measure_peak_memory(build_search_command(query, *[path] * copy_count), interval_seconds=0.1)
        input_megabytes = copy_count * path.stat().st_size / 1e6
        columns[f"{input_megabytes:,.0f} MB of input"] = {"Peak memory, MB": f"{usage.total_megabytes:.0f}"}
    print_table(columns)


def print_label_tables(options: Namespace, _: Path) -> None:
    """Print the tables of docs/search.md, which list what the model can predict in each language."""
    usage_by_language = read_model(find_model_directory(options.model)).tables.usage
    print("| Language | Subtyped relations | Universal relations that are absent |\n|---|---|---|")
    for lang, usage in sorted(usage_by_language.items()):
        subtypes = [label for label in usage.deprels if ":" in label]
        absent_relations = UNIVERSAL_RELATIONS - set(usage.deprels)
        print(f"| `{lang}` | {format_names(subtypes)} | {format_names(absent_relations)} |")
    print("\n| Language | Features and their values |\n|---|---|")
    for lang, usage in sorted(usage_by_language.items()):
        values_by_feature = defaultdict(set)
        for feature in chain.from_iterable(usage.features.values()):
            name, _, value = feature.partition("=")
            values_by_feature[name].add(value)
        cells = (f"`{name}` {' '.join(sorted(values))}" for name, values in sorted(values_by_feature.items()))
        print(f"| `{lang}` | {'; '.join(cells)} |")


def format_names(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in sorted(names))


if __name__ == "__main__":
    parser = create_argument_parser(__doc__)
    parser.add_argument("--file", type=Path, help="CoNLL-U file to search instead of SynTagRus train")
    run_benchmarks(parser, speed=measure_speed, memory=measure_memory, labels=print_label_tables)
