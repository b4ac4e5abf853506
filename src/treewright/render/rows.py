"""Flat rows of words and triples, for CSV and data frames."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from typing import Any

from treewright.document.sentence import BLANK, Document, Sentence, Span
from treewright.errors import InputError
from treewright.formats.concatenation import iter_document_sentences
from treewright.formats.kept_fields import append_user_columns, format_field_cells
from treewright.formats.sentence_ids import get_effective_id
from treewright.render.csv_output import iter_csv_lines
from treewright.render.json_output import OptionalFields, build_phrase_records, build_word_columns

Row = dict[str, Any]

_SENTENCE_COLUMNS = ("doc_id", "sent_id", "lang")
_WORD_COLUMNS = (
    *("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"),
    *("start", "end", "confidence"),
)
_PHRASE_COLUMNS = ("phrase", "phrase_start", "phrase_end")
_TRIPLE_COLUMNS = (
    *(f"{role}{suffix}" for role in ("subject", "predicate", "object") for suffix in ("", "_start", "_end")),
    *("lemma", "relation", "preposition", "negated", "passive", "sentence"),
)


def build_rows(item: Sentence | Document, optional_fields: OptionalFields) -> list[Row]:
    """Return a dictionary for each word of `item`, or with `optional_fields.triples`, for each triple."""
    optional_fields.validate("csv")
    rows: list[Row] = []
    for number, (document, sentence) in enumerate(iter_document_sentences([item]), 1):
        extra_names = () if optional_fields.triples else tuple(sentence.extra_columns)
        header = _build_header(optional_fields, [*extra_names, *document.fields])
        field_values = list(document.fields.values())
        for cells in _iter_cells(document, sentence, optional_fields, extra_names, field_values):
            row = dict(zip(header, cells, strict=True))
            if row["sent_id"] is None and isinstance(item, Document):
                row["sent_id"] = f"text-{number}"  # The id that `to_conllu` gives a parsed sentence.
            rows.append(row)
    return rows


def iter_csv_table(
    items: Iterable[Sentence | Document], optional_fields: OptionalFields, field_names: Sequence[str] = ()
) -> Iterator[str]:
    """Yield the header and the rows of `build_rows` as CSV, with a column for each of `field_names`.

    The first sentence determines the CoNLL-U Plus columns.
    """
    pairs = iter_document_sentences(items)
    first_pair = next(pairs, None)
    extra_names = tuple(first_pair[1].extra_columns) if first_pair and not optional_fields.triples else ()
    yield from iter_csv_lines([_build_header(optional_fields, [*extra_names, *field_names])])
    for document, sentence in chain([first_pair] if first_pair else [], pairs):
        field_cells = format_field_cells(document.fields, field_names)
        rows = _iter_cells(document, sentence, optional_fields, extra_names, field_cells)
        yield "".join(iter_csv_lines(rows))


def _build_header(optional_fields: OptionalFields, user_names: Iterable[str]) -> list[str]:
    """Return the standard column names, and then `user_names`."""
    if optional_fields.triples:
        header = [*_SENTENCE_COLUMNS, *_TRIPLE_COLUMNS]
    else:
        header = [*_SENTENCE_COLUMNS, *_WORD_COLUMNS, *(_PHRASE_COLUMNS if optional_fields.phrases else ())]
    return append_user_columns(header, user_names)


def _iter_cells(
    document: Document,
    sentence: Sentence,
    optional_fields: OptionalFields,
    extra_names: Sequence[str],
    field_cells: Sequence[Any],
) -> Iterator[Sequence[Any]]:
    """Return the cells of each row of `sentence`, which end with `field_cells`."""
    sentence_cells = [document.id, get_effective_id(sentence), sentence.lang]
    if optional_fields.triples:
        last_cells = [sentence.text, *field_cells]
        return ([*sentence_cells, *triple.row().values(), *last_cells] for triple in sentence.triples())
    if unknown_names := sentence.extra_columns.keys() - set(extra_names):
        raise InputError(
            f"{sentence.location} has the column {min(unknown_names)}, but the table's first sentence does "
            "not; put this input first, or write it to a separate file"
        )
    *cell_columns, spans, confidences = build_word_columns(sentence)
    columns = [*map(repeat, sentence_cells), *cell_columns, *_split_spans(spans), confidences]
    if optional_fields.phrases:
        phrases = build_phrase_records(sentence)
        columns += [
            [phrase["text"] for phrase in phrases],
            *_split_spans([phrase["span"] for phrase in phrases]),
        ]
    for name in extra_names:
        cells = sentence.extra_columns.get(name, [BLANK] * len(sentence))
        columns.append([None if cell == BLANK else cell for cell in cells])
    return zip(*columns, *map(repeat, field_cells), strict=False)


def _split_spans(spans: Sequence[Span | None]) -> list[list[int | None]]:
    """Return the start column and the end column."""
    return [[span and span[0] for span in spans], [span and span[1] for span in spans]]
