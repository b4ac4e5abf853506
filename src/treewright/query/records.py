"""Matches and frequency tables as JSON-compatible records and as table rows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from treewright.document.sentence import BLANK, Sentence
from treewright.formats.kept_fields import append_user_columns, format_field_cells
from treewright.query.block_search import KeyValues
from treewright.query.concordance import get_sentence_name
from treewright.query.match import Match
from treewright.query.request import Request

COUNT_COLUMN = "count"

_NODE_COLUMNS = ("id", "form", "lemma", "upos")


def group_by_sentence(matches: Iterable[Match]) -> Iterator[tuple[Sentence, list[Match]]]:
    """Yield each sentence once, with its matches."""
    for _, group in groupby(matches, lambda match: id(match.sentence)):
        sentence_matches = list(group)
        yield sentence_matches[0].sentence, sentence_matches


def iter_match_records(matches: Iterable[Match]) -> Iterator[dict[str, Any]]:
    """Yield a record for each match. A node has the fields that it has in the JSON output of `parse`."""
    from treewright.render.json_output import build_sentence_record

    for sentence, sentence_matches in group_by_sentence(matches):
        record = build_sentence_record(sentence)
        node_by_id = {node["id"]: node for node in record["words"] + record["empty_nodes"]}
        for match in sentence_matches:
            yield {
                "sent_id": get_sentence_name(match) or None,
                "text": record["text"],
                "nodes": {name: node and node_by_id[node.id] for name, node in match.nodes.items()},
                "labels": match.labels,
                **({"fields": dict(fields)} if (fields := sentence.source_info.fields) else {}),
            }


def build_match_header(request: Request, field_names: Sequence[str]) -> list[str]:
    """Return the column names of `build_match_row`."""
    node_columns = [f"{node}.{column}" for node in request.pattern.nodes for column in _NODE_COLUMNS]
    label_columns = [f"{name}.label" for name in request.pattern.named_arcs]
    return append_user_columns(["sent_id", *node_columns, *label_columns, "text"], field_names)


def build_match_row(match: Match, field_names: Sequence[str]) -> list[str | int | None]:
    """Return the sentence id, the cells of each node, each arc label, the text and the fields."""
    cells: list[str | int | None] = []
    for node in match.nodes.values():
        if node is None:
            cells += [0, None, None, None]
        else:
            cells += [
                node.id,
                node.form,
                *(None if cell == BLANK else cell for cell in (node.lemma, node.upos)),
            ]
    field_cells = format_field_cells(match.sentence.source_info.fields or {}, field_names)
    return [get_sentence_name(match), *cells, *match.labels.values(), match.sentence.text, *field_cells]


def build_count_rows(counts: Counter[KeyValues]) -> list[KeyValues]:
    """Return the values of the keys and the count, by descending count and then by the values."""
    items = sorted(counts.items(), key=lambda item: (-item[1], [(value is None, value) for value in item[0]]))
    return [(*values, count) for values, count in items]


def build_count_records(keys: Sequence[str], rows: Iterable[KeyValues]) -> list[dict[str, Any]]:
    """Convert each of `rows` to a dictionary with `keys` and `COUNT_COLUMN` as its keys."""
    return [dict(zip([*keys, COUNT_COLUMN], row, strict=True)) for row in rows]
