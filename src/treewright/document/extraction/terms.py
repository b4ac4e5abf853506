"""The terms that a lexicon matched in a sentence, their tags in MISC, and their effect on chunks."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from treewright.document.attributes import escape_misc_value, replace_attribute
from treewright.document.extraction.chunk_tags import ChunkSpan
from treewright.document.extraction.phrases import Chunk, Phrase

if TYPE_CHECKING:
    from treewright.document.sentence import Sentence, Span

_ATTRIBUTE_NAME = "TermTag"


class TermEntry(NamedTuple):
    """The lexicon line of a term: its `file:line`, and its label if it has one."""

    source: str
    label: str | None = None


@dataclass(slots=True, repr=False)
class Term(Phrase):
    """A phrase that matches the lexicon line `rule`, with the `label` of that line."""

    label: str | None
    rule: str

    def __repr__(self) -> str:
        return f"Term({self.label}, {self.text!r})"


def sort_term_spans(spans: Iterable[Span]) -> list[Span]:
    """Return `spans` in sentence order, with each term before those that are nested in it."""
    return sorted(spans, key=lambda span: (span[0], -span[1]))


def list_multiword_spans(sentence: Sentence) -> list[Span]:
    """Return the first and last word id of each term that has several words."""
    return [(first, last) for first, last in sentence.term_entries if first < last]


def extract_terms(sentence: Sentence) -> list[Term]:
    """Return the terms of `sentence`, in the order of `sort_term_spans`."""
    terms = []
    for first, last in sort_term_spans(sentence.term_entries):
        source, label = sentence.term_entries[first, last]
        terms.append(Term(Chunk(sentence, "NP", first, last).head, first, last, label, source))
    return terms


def write_term_tags(sentence: Sentence) -> None:
    """Replace `TermTag=` in MISC. A word has one IOB tag for each term that contains it, outermost first."""
    tag_lists: list[list[str]] = [[] for _ in sentence.forms]
    for first, last in sort_term_spans(sentence.term_entries):
        label = sentence.term_entries[first, last].label
        suffix = "-" + escape_misc_value(label).replace(",", r"\u002C") if label else ""
        for word_id in range(first, last + 1):
            tag_lists[word_id - 1].append(("B" if word_id == first else "I") + suffix)
    sentence.misc = [
        replace_attribute(misc, _ATTRIBUTE_NAME, ",".join(tags) or None)
        if tags or _ATTRIBUTE_NAME in misc
        else misc
        for misc, tags in zip(sentence.misc, tag_lists, strict=True)
    ]


def merge_term_chunks(
    chunks: list[ChunkSpan], term_spans: Iterable[Span], heads: Sequence[int | None]
) -> list[ChunkSpan]:
    """Replace the chunks that overlap each term with one chunk that contains them and the term."""
    for first, last in sort_term_spans(term_spans):
        indices = [index for index, chunk in enumerate(chunks) if chunk[1] <= last and first <= chunk[2]]
        if not indices:
            continue
        overlapping = chunks[indices[0] : indices[-1] + 1]
        label = _select_chunk_label(overlapping, range(first, last + 1), heads)
        merged = label, min(first, overlapping[0][1]), max(last, overlapping[-1][2])
        chunks = [*chunks[: indices[0]], merged, *chunks[indices[-1] + 1 :]]
    return chunks


def _select_chunk_label(chunks: list[ChunkSpan], term_ids: range, heads: Sequence[int | None]) -> str:
    """Return the label of the chunk that has the term's head. Without a tree, infer it from the labels."""
    for label, first, last in chunks:
        for word_id in range(max(first, term_ids[0]), min(last, term_ids[-1]) + 1):
            if (head := heads[word_id - 1]) is not None and head not in term_ids:
                return label
    labels = [label for label, _, _ in chunks]
    return "NP" if "NP" in labels and labels[0] != "VP" else labels[0]
