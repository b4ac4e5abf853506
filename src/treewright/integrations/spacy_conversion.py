"""Convert a parsed document to a spaCy `Doc`.

The tokens of a `Doc` must concatenate to its text, so whitespace and contractions need special handling.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from treewright.document.enhanced_deps import find_copied_words, iter_enhanced_arcs
from treewright.document.extraction.terms import merge_term_chunks
from treewright.document.extraction.tree_chunks import extract_chunks
from treewright.document.sentence import BLANK, Document, Sentence, Word
from treewright.document.tagsets import UPOS_TAGS
from treewright.document.tree import list_ancestors
from treewright.integrations.spacy_extensions import store_token_data

TERMS_KEY = "terms"

_CONTRACTION_WORD_FIELDS = ("form", "lemma", "upos", "feats", "deprel")


@dataclass(slots=True)
class TokenData:
    """The attributes of one spaCy token. The defaults describe a whitespace token."""

    text: str
    head_index: int
    has_space: bool = False
    lemma: str = ""
    pos: str = "SPACE"
    tag: str = "_SP"
    morph: str = ""
    dep: str = "dep"
    enhanced: list[tuple[int, str]] = field(default_factory=list)
    words: list[dict[str, str]] = field(default_factory=list)


def convert_to_spacy_doc(document: Document, vocab: Vocab, *, has_lexicon: bool = False) -> Doc:
    """Return a `Doc` with the text and annotation of `document`, and its terms if `has_lexicon` is set."""
    tokens = _build_tokens(document)
    doc = build_doc(tokens, vocab)
    store_token_data(doc, [(token.enhanced, token.words) for token in tokens])
    if has_lexicon:
        terms = [term for sentence in document for term in sentence.terms]
        spans = (doc.char_span(*term.span, label=term.label or "") for term in terms if term.span)
        doc.spans[TERMS_KEY] = [span for span in spans if span is not None]
    return doc


def build_doc(tokens: list[TokenData], vocab: Vocab) -> Doc:
    """Return a `Doc` with the built-in attributes of `tokens`, without the extensions."""
    return Doc(
        vocab,
        words=[token.text for token in tokens],
        spaces=[token.has_space for token in tokens],
        lemmas=[token.lemma or token.text for token in tokens],
        pos=[token.pos for token in tokens],
        tags=[token.tag for token in tokens],
        morphs=[token.morph for token in tokens],
        heads=[token.head_index for token in tokens],
        deps=[token.dep for token in tokens],
    )


def iter_noun_chunks(doclike: Doc | Span) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and label of each noun chunk.

    Chunks are extracted from the tree of the `Doc` itself, so they remain valid after tokens are merged.
    """
    if not len(doclike):
        return
    doc = doclike.doc
    start, end = (doclike.start, doclike.end) if isinstance(doclike, Span) else (0, len(doc))
    label_hash = doc.vocab.strings.add("NP")
    terms_by_start = defaultdict(list)
    for term in doc.spans.get(TERMS_KEY, ()):
        terms_by_start[term.start].append(term)
    for sentence in doclike.sents:  # type: ignore[union-attr]
        tokens = [token for token in sentence if not token.is_space]
        word_id_by_index = {token.i: word_id for word_id, token in enumerate(tokens, 1)}
        forms = [token.text for token in tokens]
        upos = [token.pos_ for token in tokens]
        heads = [0 if token.head.i == token.i else word_id_by_index.get(token.head.i, 0) for token in tokens]
        deprels = [token.dep_ for token in tokens]
        term_spans = [
            (word_id, word_id_by_index[term.end - 1])
            for index, word_id in word_id_by_index.items()
            for term in terms_by_start.get(index, ())
            if term.end - 1 in word_id_by_index
        ]
        chunks = merge_term_chunks(extract_chunks(forms, upos, heads, deprels), term_spans, heads)
        for label, first_id, last_id in chunks:
            chunk_start, chunk_end = tokens[first_id - 1].i, tokens[last_id - 1].i + 1
            if label == "NP" and start <= chunk_start and chunk_end <= end:
                yield chunk_start, chunk_end, label_hash


def _build_tokens(document: Document) -> list[TokenData]:
    text = document.text
    tokens: list[TokenData] = []
    offset = 0
    for sentence in document:
        # If a contraction is not the concatenation of its words, they share one span and become one token.
        words_by_token_index = {}
        for span, words in groupby(sentence.words, lambda word: word.span):
            assert span
            start, end = span
            _append_separator(tokens, text[offset:start], is_final=False)
            words_by_token_index[len(tokens)] = list(words)
            tokens.append(TokenData(text[start:end], head_index=len(tokens)))
            offset = end
        annotate_tokens(tokens, sentence, words_by_token_index)
    _append_separator(tokens, text[offset:], is_final=True)
    return tokens


def _append_separator(tokens: list[TokenData], separator: str, *, is_final: bool) -> None:
    """Append the text between two words. As in spaCy, anything but one trailing space becomes a token."""
    if tokens and separator.startswith(" "):
        tokens[-1].has_space = True
        separator = separator[1:]
    if separator.strip():  # the hyphen before a clitic
        tokens.append(TokenData(separator, head_index=len(tokens) - 1, pos="PUNCT", tag="PUNCT", dep="punct"))
    elif separator and tokens:
        tokens.append(TokenData(separator, head_index=len(tokens) - 1))
    elif separator:
        # Leading whitespace depends on the first word, or on itself if the text has no words.
        tokens.append(TokenData(separator, head_index=0 if is_final else 1))


def annotate_tokens(
    tokens: list[TokenData], sentence: Sentence, words_by_token_index: dict[int, list[Word]]
) -> None:
    """Copy annotation to `tokens`. A token with several words uses the word closest to the root."""
    token_index_by_word_id = {
        word.id: index for index, words in words_by_token_index.items() for word in words
    }
    arcs_by_word_id = _collect_enhanced_arcs(sentence)
    for index, words in words_by_token_index.items():
        token, main_word = tokens[index], words[0]
        if len(words) > 1:
            main_word = min(words, key=lambda word: len(list_ancestors(word.id, sentence.heads)))
            token.words = [{name: getattr(word, name) for name in _CONTRACTION_WORD_FIELDS} for word in words]
        token.lemma = main_word.lemma
        token.pos = main_word.upos if main_word.upos in UPOS_TAGS else ""  # spaCy rejects other tags
        token.tag = _convert_cell(main_word.xpos) or _convert_cell(main_word.upos)
        token.morph = _convert_cell(main_word.feats)
        if main_word.head:
            token.head_index, token.dep = token_index_by_word_id[main_word.head], main_word.deprel
        else:
            token.head_index, token.dep = index, "ROOT"
        token.enhanced = [
            (token_index_by_word_id[head] if head else index, label)
            for word in words
            for head, label in arcs_by_word_id[word.id]
            if token_index_by_word_id.get(head) != index
        ]


def _collect_enhanced_arcs(sentence: Sentence) -> dict[int, list[tuple[int, str]]]:
    """Return each word's enhanced heads and labels. An empty node is replaced by the word that it copies."""
    word_id_by_node_id = {str(word_id): word_id for word_id in range(len(sentence) + 1)}
    word_id_by_node_id |= find_copied_words(sentence)
    arcs_by_word_id = defaultdict(list)
    for dependent, head, label in iter_enhanced_arcs(sentence):
        if dependent.isdecimal() and head in word_id_by_node_id:
            arcs_by_word_id[int(dependent)].append((word_id_by_node_id[head], label))
    return arcs_by_word_id


def _convert_cell(cell: str) -> str:
    """Convert CoNLL-U's empty value, "_", to spaCy's, the empty string."""
    return "" if cell == BLANK else cell
