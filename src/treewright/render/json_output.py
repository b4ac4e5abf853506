"""JSON serialization of documents and sentences."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import msgspec

from treewright.document.attributes import parse_attributes
from treewright.document.extraction.chunk_tags import get_chunk_tags
from treewright.document.extraction.phrases import (
    Chunk,
    compute_subtree_ranges,
    get_range_span,
    get_range_text,
)
from treewright.document.extraction.terms import Term
from treewright.document.limits import validate_sentence_length
from treewright.document.preformatted import PreformattedSentence
from treewright.document.sentence import BLANK, Document, EmptyNode, Sentence, Span
from treewright.document.word import get_confidences
from treewright.errors import InputError

_DOCUMENT_SUFFIX = "]}\n"

_parse_cached_features = lru_cache(maxsize=4096)(parse_attributes)


class OptionalFields(NamedTuple):
    """The fields of a sentence record that are included only on request."""

    phrases: bool = False
    triples: bool = False

    def validate(self, output_format: str, task: str = "parse") -> None:
        """Raise `InputError` unless `output_format` supports these fields, and `task` produces them."""
        if any(self) and output_format not in ("json", "csv"):
            raise InputError(
                f"phrases and triples need json or csv, but output (--output) is {output_format}"
            )
        if any(self) and task != "parse":
            raise InputError(f"phrases and triples need a tree, but task (--task) is {task}")
        if all(self) and output_format == "csv":
            raise InputError(
                "phrases and triples are both set, but a CSV row holds one; set phrases or triples"
            )


def iter_json_lines(
    items: Iterable[Sentence | Document], optional_fields: OptionalFields | None = None
) -> Iterator[str]:
    """Yield one JSON line per document, in fragments, so that a long document need not fit in memory."""
    pending_suffix = ""  # Closes the document that is being streamed, if there is one.
    for item in items:
        if isinstance(item, Document):
            yield pending_suffix + format_document_json(item, optional_fields) + "\n"
            pending_suffix = ""
            continue
        if pending_suffix and not (item.source_info.starts_input or item.starts_document):
            yield ","
        else:
            yield pending_suffix + f'{{"id":{encode_json(item.comment("newdoc id"))},"sentences":['
            pending_suffix = _DOCUMENT_SUFFIX
        yield encode_json(build_sentence_record(item, optional_fields))
    yield pending_suffix


def format_document_json(document: Document, optional_fields: OptionalFields | None = None) -> str:
    """Return `document` as one line of JSON, without a newline."""
    return encode_json(build_document_record(document, optional_fields))


def build_item_record(item: Sentence | Document, optional_fields: OptionalFields) -> dict[str, Any]:
    """Return a sentence or a document as JSON-compatible data."""
    if isinstance(item, Document):
        return build_document_record(item, optional_fields)
    return build_sentence_record(item, optional_fields)


def build_document_record(
    document: Document, optional_fields: OptionalFields | None = None
) -> dict[str, Any]:
    """Return `document` as JSON-compatible data. It has `fields` and `error` only if they are set."""
    return {
        "id": document.id,
        **({"fields": dict(document.fields)} if document.fields else {}),
        **({"error": document.error} if document.error else {}),
        "sentences": [build_sentence_record(sentence, optional_fields) for sentence in document],
    }


def build_sentence_record(
    sentence: Sentence, optional_fields: OptionalFields | None = None
) -> dict[str, Any]:
    """Return `sentence` as JSON-compatible data. An empty cell is None, and FEATS is a dictionary."""
    return {
        "id": sentence.id,
        "text": sentence.text,
        "lang": sentence.lang,
        "words": msgspec.Raw(sentence.formatted_words)
        if isinstance(sentence, PreformattedSentence)
        else build_word_records(sentence),
        "multiword_tokens": [
            {"first": token.first, "last": token.last, "form": token.form, "misc": _convert_cell(token.misc)}
            for token in sentence.multiword_tokens
        ],
        "empty_nodes": list(map(_build_empty_node_record, sentence.empty_nodes)),
    } | _build_extraction_fields(sentence, optional_fields)


def build_word_records(sentence: Sentence) -> list[dict[str, Any]]:
    """Return the `words` of `build_sentence_record`."""
    # Reading the columns directly is several times faster than creating a `Word` for each row.
    rows = zip(*build_word_columns(sentence), strict=True)
    return [
        {
            "id": word_id,
            "form": form,
            "lemma": lemma,
            "upos": upos,
            "xpos": xpos,
            "feats": _parse_cached_features(feats or BLANK).copy(),
            "head": head,
            "deprel": deprel,
            "deps": deps,
            "misc": misc,
            "span": span,
            "confidence": confidence,
        }
        for word_id, form, lemma, upos, xpos, feats, head, deprel, deps, misc, span, confidence in rows
    ]


def build_word_columns(sentence: Sentence) -> list[Sequence[Any]]:
    """Return the ten CoNLL-U columns, the spans and the confidences. An empty cell is None."""
    lemmas: Sequence[str | None] = sentence.lemmas
    if BLANK in lemmas:
        cells = zip(sentence.forms, lemmas, strict=True)
        lemmas = [None if lemma == BLANK != form else lemma for form, lemma in cells]
    upos, xpos, feats, deprels, deps, misc = map(
        _convert_cells,
        (sentence.upos, sentence.xpos, sentence.feats, sentence.deprels, sentence.deps, sentence.misc),
    )
    word_ids = range(1, len(sentence) + 1)
    spans: Sequence[Span | None] = sentence.spans or [None for _ in word_ids]
    return [
        *(word_ids, sentence.forms, lemmas, upos, xpos, feats, sentence.heads, deprels, deps, misc),
        *(spans, get_confidences(sentence)),
    ]


def build_phrase_records(sentence: Sentence) -> list[dict[str, Any]]:
    """Return the record of `Word.phrase` for each word."""
    validate_sentence_length(sentence)
    return [
        _build_range_record(
            sentence, get_range_text(sentence, first, last, split_contractions=False), first, last, head
        )
        for head, (first, last) in enumerate(compute_subtree_ranges(sentence.heads), 1)
    ]


def _build_empty_node_record(node: EmptyNode) -> dict[str, str | None]:
    cells = {"id": node.id, "form": node.form, "lemma": node.lemma, "upos": node.upos, "deps": node.deps}
    return {key: _convert_cell(cell) for key, cell in cells.items()}


def _build_extraction_fields(sentence: Sentence, optional_fields: OptionalFields | None) -> dict[str, Any]:
    """Return the extra columns, chunks and terms of `sentence`, and the requested phrases and triples."""
    fields: dict[str, Any] = {"extra_columns": sentence.extra_columns} if sentence.extra_columns else {}
    if any(get_chunk_tags(sentence.misc)):
        fields["chunks"] = [_build_labelled_record(sentence, chunk) for chunk in sentence.chunks]
    if sentence.term_entries:
        fields["terms"] = [_build_labelled_record(sentence, term) for term in sentence.terms]
    if optional_fields and optional_fields.phrases:
        fields["phrases"] = build_phrase_records(sentence)
    if optional_fields and optional_fields.triples:
        fields["triples"] = [triple.row() for triple in sentence.triples()]
    return fields


def _build_labelled_record(sentence: Sentence, word_range: Chunk | Term) -> dict[str, Any]:
    record = _build_range_record(
        sentence, word_range.text, word_range.first, word_range.last, word_range.head.id
    )
    return {"label": word_range.label, **record}


def _build_range_record(sentence: Sentence, text: str, first: int, last: int, head: int) -> dict[str, Any]:
    span = get_range_span(sentence, first, last)
    return {"text": text, "first": first, "last": last, "head": head, "span": span}


def _convert_cells(cells: list[str]) -> Sequence[str | None]:
    return [None if cell == BLANK else cell for cell in cells] if BLANK in cells else cells


def _convert_cell(cell: str) -> str | None:
    return None if cell == BLANK else cell


def encode_json(value: object) -> str:
    """Return `value` as JSON that every reader treats as one line."""
    text = msgspec.json.encode(value).decode()
    # JSON allows these characters in a string, but many readers treat them as line terminators.
    return text.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
