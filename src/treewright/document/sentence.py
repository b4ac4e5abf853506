"""A sentence as CoNLL-U columns, and a document of sentences."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, overload

from treewright.document.attributes import has_space_after
from treewright.document.columns import Column, PredictedCells
from treewright.document.export_mixin import ExportMixin
from treewright.document.extraction.chunk_tags import ChunkSpan, decode_iob_tags, get_chunk_tags
from treewright.document.extraction.phrases import Chunk
from treewright.document.extraction.terms import Term, TermEntry, extract_terms, merge_term_chunks
from treewright.document.extraction.tree_chunks import extract_chunks
from treewright.document.pins import find_pinned_deps, has_pinned_empty_nodes
from treewright.document.source_info import SourceInfo
from treewright.document.tokens import EmptyNode, MultiwordToken, Token
from treewright.document.word import Word

if TYPE_CHECKING:
    from treewright.document.extraction.triples import Triple
    from treewright.document.hints import Hint

__all__ = [
    "BLANK",
    "Document",
    "EmptyNode",
    "MultiwordToken",
    "Sentence",
    "SourceInfo",
    "Span",
    "Token",
    "Word",
    "get_column",
    "has_complete_tree",
    "set_column",
]

BLANK = "_"

_MAX_PREVIEW_WORDS = 5
_MAX_PREVIEW_CHARACTERS = 60

Span = tuple[int, int]


@dataclass(slots=True, repr=False)
class Sentence(ExportMixin):
    """A sentence, stored as one list per CoNLL-U column.

    The word with id `i` is at index `i - 1` of every column. An empty cell is "_", or None in `heads`.
    """

    forms: list[str]
    lemmas: list[str]
    upos: list[str]
    xpos: list[str]
    feats: list[str]
    heads: list[int | None]
    deprels: list[str]
    deps: list[str]
    misc: list[str]
    comments: list[str] = field(default_factory=list)
    multiword_tokens: list[MultiwordToken] = field(default_factory=list)
    empty_nodes: list[EmptyNode] = field(default_factory=list)
    spans: list[Span] | None = field(default=None, compare=False)
    confidences: list[float] | None = field(default=None, compare=False)
    lang: str | None = field(default=None, compare=False)
    hints: list[Hint] = field(default_factory=list, compare=False)
    """The arcs that grammars and lexicons produced."""
    term_entries: dict[Span, TermEntry] = field(default_factory=dict, compare=False)
    """The lexicon line of each matched term, by the ids of its first and last word."""
    source_info: SourceInfo = field(default_factory=SourceInfo, compare=False)
    predictions: PredictedCells = field(default_factory=PredictedCells, compare=False)
    extra_columns: dict[str, list[str]] = field(default_factory=dict)
    """The cells of each non-standard CoNLL-U Plus column, one per word, by column name."""

    @classmethod
    def from_forms(cls, forms: list[str]) -> Sentence:
        """Return a sentence that has `forms` and no annotation."""
        blank_cells = [BLANK] * len(forms)
        heads: list[int | None] = [None] * len(forms)
        return cls(
            list(forms),
            blank_cells[:],
            blank_cells[:],
            blank_cells[:],
            blank_cells[:],
            heads,
            blank_cells[:],
            blank_cells[:],
            blank_cells,
        )

    def __len__(self) -> int:
        return len(self.forms)

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        if isinstance(index, slice):
            return self.words[index]
        try:
            return Word(self, range(len(self))[index])  # This also converts a NumPy integer to `int`.
        except IndexError:
            raise IndexError(f"index is {index}, but {self.location} has {len(self)} words") from None

    def __repr__(self) -> str:
        return f"Sentence({self.text!r})"

    @property
    def words(self) -> list[Word]:
        """A view of each word."""
        return [Word(self, index) for index in range(len(self.forms))]

    def word(self, number: int) -> Word:
        """Return the word whose 1-based id is `number`."""
        if not 1 <= number <= len(self.forms):
            raise IndexError(f"{self.location} has no word {number}; word ids start at 1")
        return Word(self, number - 1)

    @property
    def root(self) -> Word | None:
        """The word whose head is 0, or None if the sentence has no root."""
        return Word(self, self.heads.index(0)) if 0 in self.heads else None

    @property
    def span(self) -> Span | None:
        """The start and end offsets in the input text; None for a sentence read from CoNLL-U."""
        return (self.spans[0][0], self.spans[-1][1]) if self.spans else None

    @property
    def tokens(self) -> list[Token]:
        """The surface tokens, in which each multiword token replaces its words."""
        multiword_token_by_first_id = {token.first: token for token in self.multiword_tokens}
        tokens = []
        word_id = 1
        while word_id <= len(self.forms):
            if token := multiword_token_by_first_id.get(word_id):
                tokens.append(Token(word_id, token.last, token.form, token.misc))
            else:
                tokens.append(Token(word_id, word_id, self.forms[word_id - 1], self.misc[word_id - 1]))
            word_id = tokens[-1].last + 1
        return tokens

    @property
    def chunks(self) -> list[Chunk]:
        """The chunks from given `Chunk=` tags, or else from the tree, or else from predicted tags."""
        tags = get_chunk_tags(self.misc)
        has_given_tags = any(tags) and not self.predictions.has_chunk_tags
        if has_complete_tree(self) and not has_given_tags:
            return [Chunk(self, *span) for span in self.extract_tree_chunks()]
        return [Chunk(self, *span) for span in decode_iob_tags(tags)]

    @property
    def terms(self) -> list[Term]:
        """The terms that the lexicons matched, in sentence order. A term precedes those nested in it."""
        return extract_terms(self)

    def extract_tree_chunks(self) -> list[ChunkSpan]:
        """Return the chunks of the tree, ignoring any `Chunk=` tags."""
        chunks = extract_chunks(self.forms, self.upos, [head or 0 for head in self.heads], self.deprels)
        return merge_term_chunks(chunks, self.term_entries, self.heads) if self.term_entries else chunks

    def triples(self) -> list[Triple]:
        """Return the subject-predicate-object triples of the enhanced graph."""
        # A top-level import would be circular.
        from treewright.document.extraction.triples import extract_triples

        return extract_triples(self)

    @property
    def id(self) -> str | None:
        """The value of `# sent_id`, or None if it is missing or empty."""
        return self.comment("sent_id") or None

    @property
    def text(self) -> str:
        """The `# text` comment, or else the tokens with the spacing that MISC records."""
        if text := self.comment("text"):
            return text
        forms, misc_cells = self.forms[:], self.misc[:]
        for token in reversed(self.multiword_tokens):
            forms[token.first - 1 : token.last] = [token.form]
            misc_cells[token.first - 1 : token.last] = [token.misc]
        fragments = [
            form + " " if misc == BLANK or has_space_after(misc) else form
            for form, misc in zip(forms, misc_cells, strict=True)
        ]
        return "".join(fragments).rstrip(" ")

    @property
    def starts_document(self) -> bool:
        """Whether the sentence has `# newdoc`."""
        return self._has_comment("newdoc")

    @property
    def starts_paragraph(self) -> bool:
        """Whether the sentence has `# newpar` or `# newdoc`."""
        return self._has_comment("newpar") or self.starts_document

    @property
    def location(self) -> str:
        """The origin and id, or first words, that identify this sentence in an error message."""
        name = self.id or repr(self._format_preview())
        origin = self.source_info.origin
        return f"{origin}: sentence {name}" if origin else f"sentence {name}"

    def copy(self) -> Sentence:
        """Return a copy that shares no mutable state with this sentence."""
        return replace(
            self,
            **{column.value: list(get_column(self, column)) for column in Column},  # type: ignore[arg-type]
            comments=list(self.comments),
            multiword_tokens=[token._replace(cells=token.cells[:]) for token in self.multiword_tokens],
            empty_nodes=[node._replace(cells=node.cells[:]) for node in self.empty_nodes],
            spans=None if self.spans is None else list(self.spans),
            confidences=None if self.confidences is None else list(self.confidences),
            hints=list(self.hints),
            term_entries=dict(self.term_entries),
            source_info=replace(self.source_info),
            predictions=self.predictions.copy(),
            extra_columns={name: cells[:] for name, cells in self.extra_columns.items()},
        )

    def comment(self, key: str) -> str | None:
        """Return the value of the comment `# key = value`, or None."""
        for line in self.comments:
            if key in line:
                name, _, value = line[1:].partition("=")
                if name.strip() == key:
                    return value.strip()
        return None

    def clear_graph(self, indices: list[int] | None = None) -> None:
        """Clear DEPS at `indices` (default: all unpinned) for a re-parse, and remove unused empty nodes."""
        if indices is None:
            indices = [index for index, cell in enumerate(self.deps) if cell != BLANK]
            if indices and (pinned_indices := find_pinned_deps(self)):
                indices = [index for index in indices if index not in pinned_indices]
        for index in indices:
            self.deps[index] = BLANK
            self.predictions.record_prediction(Column.DEPS, index, BLANK)
        if not any("." in cell for cell in self.deps) and not has_pinned_empty_nodes(self):
            self.empty_nodes = []

    def _format_preview(self) -> str:
        preview = " ".join(self.forms[:_MAX_PREVIEW_WORDS])[:_MAX_PREVIEW_CHARACTERS]
        return f"{preview} …" if len(self.forms) > _MAX_PREVIEW_WORDS else preview

    def _has_comment(self, first_word: str) -> bool:
        for line in self.comments:
            if first_word in line and line[1:].split(maxsplit=1)[:1] == [first_word]:
                return True
        return False


def get_column(sentence: Sentence, column: Column) -> list[Any]:
    """Return the cells of `column`, without copying them."""
    return getattr(sentence, column)


def set_column(sentence: Sentence, column: Column, cells: list[Any]) -> None:
    """Replace the cells of `column`. This does not update `sentence.predictions`."""
    setattr(sentence, column, cells)


def has_complete_tree(sentence: Sentence) -> bool:
    """Return whether every word has a HEAD and a DEPREL. The arcs are not validated."""
    return None not in sentence.heads and BLANK not in sentence.deprels


@dataclass(slots=True)
class Document(ExportMixin):
    """A text and its sentences, whose spans index `text`. An invalid record has only an `error`."""

    text: str
    sentences: list[Sentence]
    id: str | int | float | None = None
    error: str | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The kept fields of the record."""

    def __iter__(self) -> Iterator[Sentence]:
        return iter(self.sentences)

    def __len__(self) -> int:
        return len(self.sentences)

    @overload
    def __getitem__(self, index: int) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sentence]: ...
    def __getitem__(self, index: int | slice) -> Sentence | list[Sentence]:
        return self.sentences[index]
