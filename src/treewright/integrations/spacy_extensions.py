"""The token extensions `enhanced` and `words`.

Token indices change when tokens are merged and when documents are sliced or joined. spaCy preserves only the
character offset in a key of `Doc.user_data`, so arcs are stored as distances in characters, and are resolved
to token indices when they are read.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple
from zlib import crc32

from spacy.tokens import Doc, Token

Arcs = list[tuple[int, str]]
Words = list[dict[str, str]]

_PREFIX = "treewright_"
_STORAGE_NAME = f"{_PREFIX}node"


class _Node(NamedTuple):
    """The data of a token at the time of parsing."""

    id: int
    """The token's character offset plus a checksum of the text, so that documents have different ids."""
    text: str
    arcs: Sequence[tuple[int, str]]
    """The node id and label of each head."""
    words: Sequence[dict[str, str]]


def store_token_data(doc: Doc, token_data: Sequence[tuple[Arcs, Words]]) -> None:
    """Store the enhanced arcs, as head indices and labels, and the contraction words of each token."""
    checksum = crc32(doc.text.encode())
    node_ids = [checksum + token.idx for token in doc]
    for token, (arcs, words) in zip(doc, token_data, strict=True):
        node_arcs = [(node_ids[head_index], label) for head_index, label in arcs]
        node = node_ids[token.i], token.text, node_arcs, words
        doc.user_data[_build_user_data_key(_STORAGE_NAME, token.idx)] = node


def get_enhanced_arcs(token: Token) -> Arcs:
    """Return the index and label of each head. Arcs inside a merged token or out of a slice are omitted."""
    arcs: Arcs = []
    for offset, node in _iter_nodes(token):
        for head_id, label in node.arcs:
            head_index = _find_token_index(token.doc, offset + head_id - node.id, head_id)
            is_internal = head_index == token.i and head_id != node.id
            if head_index is not None and not is_internal and (head_index, label) not in arcs:
                arcs.append((head_index, label))
    return arcs


def get_contraction_words(token: Token) -> Words:
    """Return the words of a contraction, or an empty list for any other token."""
    return next((list(node.words) for _, node in _iter_nodes(token) if node.text == token.text), [])


def _build_user_data_key(name: str, offset: int) -> Any:
    """Return the key under which spaCy stores a token extension."""
    return "._.", name, offset, None


def _iter_nodes(token: Token) -> Iterator[tuple[int, _Node]]:
    """Yield the offset and node of each original token that starts inside `token`."""
    text = token.text
    for index in range(len(text)):
        if values := token.doc.user_data.get(_build_user_data_key(_STORAGE_NAME, token.idx + index)):
            node = _Node(*values)
            # `Span.as_doc` also copies the entries outside the span, which can point to unrelated text.
            if node.text.startswith(text[index : index + len(node.text)]):
                yield token.idx + index, node


def _find_token_index(doc: Doc, offset: int, node_id: int) -> int | None:
    """Return the index of the token that has the node `node_id` at `offset`, if there is one."""
    span = doc.char_span(offset, offset + 1, alignment_mode="expand") if offset >= 0 else None
    if span and any(start == offset and node.id == node_id for start, node in _iter_nodes(span[0])):
        return span.start
    return None


def _get_extension_value(name: str, compute_value: Callable[[Token], Any], token: Token) -> Any:
    """Return the value that was assigned to the extension or loaded from a `DocBin`, or else compute it."""
    key = _build_user_data_key(name, token.idx)
    return token.doc.user_data[key] if key in token.doc.user_data else compute_value(token)


def _register_extensions() -> None:
    """Register each extension under a prefixed name, and under its short name if that is unregistered."""
    for short_name, compute_value in (("enhanced", get_enhanced_arcs), ("words", get_contraction_words)):
        for name in (_PREFIX + short_name, short_name):
            if not Token.has_extension(name):
                Token.set_extension(name, getter=partial(_get_extension_value, name, compute_value))


_register_extensions()
