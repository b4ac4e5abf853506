"""A spaCy component that tags and parses a `Doc` and keeps its tokens."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import NamedTuple

from spacy.tokens import Doc, Span, Token
from spacy.util import minibatch

from treewright.document.hints import ROOT_LABEL
from treewright.document.sentence import BLANK, Sentence
from treewright.formats.detection import InputFormat
from treewright.formats.sources import InputSource
from treewright.integrations.spacy_conversion import TERMS_KEY, TokenData, annotate_tokens, build_doc
from treewright.integrations.spacy_extensions import store_token_data
from treewright.normalization import normalize_whitespace
from treewright.pipeline import Pipeline

_PREDICTED_ATTRIBUTES: list[int | str] = ["LEMMA", "POS", "TAG", "MORPH", "HEAD", "DEP"]


class _AlignedSentence(NamedTuple):
    sentence: Sentence
    token_indices: list[int]
    """The index in the `Doc` of each word's token. The words of a contraction share one token."""
    paragraph_index: int


class ParserComponent:
    """Predicts the missing annotation of a `Doc`. With `overwrite`, it also replaces the given annotation."""

    def __init__(self, pipeline: Pipeline, *, overwrite: bool) -> None:
        self._pipeline = pipeline
        self._overwrite = overwrite

    def __call__(self, doc: Doc) -> Doc:
        """Annotate `doc` in place."""
        (doc,) = self.pipe([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Annotate `docs` in place, in batches of `batch_size` documents."""
        for needs_parse, group in groupby(docs, self._needs_parse):
            if not needs_parse:
                yield from group
                continue
            for batch in minibatch(group, batch_size):  # type: ignore[no-untyped-call]
                doc_sentences = [self._build_sentences(doc) for doc in batch]
                paragraphs = (
                    [aligned.sentence for aligned in paragraph]
                    for items in doc_sentences
                    for _, paragraph in groupby(items, lambda aligned: aligned.paragraph_index)
                )
                list(self._pipeline._complete_paragraphs(paragraphs, overwrite=False))
                for doc, aligned_sentences in zip(batch, doc_sentences, strict=True):
                    if self._pipeline._options.lexicons:
                        doc.spans[TERMS_KEY] = list(_iter_term_spans(doc, aligned_sentences))
                    yield _write_annotation(doc, aligned_sentences)

    def _needs_parse(self, doc: Doc) -> bool:
        is_complete = all(doc.has_annotation(name, require_complete=True) for name in ("DEP", "LEMMA"))
        return self._overwrite or not is_complete

    def _build_sentences(self, doc: Doc) -> list[_AlignedSentence]:
        """Split `doc` into paragraphs and sentences, and expand its contractions, using the segmenter."""
        predicted_starts, paragraph_starts, forms_by_span = set(), [], {}
        source = InputSource([doc.text], InputFormat.text, "text")
        for _, paragraph in self._pipeline._reader.read_paragraphs([source]):
            for sentence in paragraph:
                assert sentence.spans
                predicted_starts.add(sentence.spans[0][0])
                if sentence is paragraph[0]:
                    paragraph_starts.append(sentence.spans[0][0])
                for token in sentence.multiword_tokens:
                    span = sentence.spans[token.first - 1][0], sentence.spans[token.last - 1][1]
                    forms_by_span[span] = sentence.forms[token.first - 1 : token.last]
        aligned_sentences = []
        for tokens in _split_sentences(doc, predicted_starts, keep_arcs=not self._overwrite):
            forms, token_indices = [], []
            for spacy_token in tokens:
                token_forms = forms_by_span.get((spacy_token.idx, spacy_token.idx + len(spacy_token)))
                if not token_forms or (_is_annotated(spacy_token) and not self._overwrite):
                    token_forms = [normalize_whitespace(spacy_token.text)]
                forms += token_forms
                token_indices += [spacy_token.i] * len(token_forms)
            paragraph_index = bisect_right(paragraph_starts, tokens[0].idx)
            aligned = _AlignedSentence(Sentence.from_forms(forms), token_indices, paragraph_index)
            if not self._overwrite:
                _copy_given_annotation(doc, aligned)
            aligned_sentences.append(aligned)
        return aligned_sentences


def _is_annotated(token: Token) -> bool:
    return bool(token.lemma or token.pos or token.tag or token.dep or len(token.morph))


def _split_sentences(doc: Doc, predicted_starts: set[int], *, keep_arcs: bool) -> list[list[Token]]:
    """Group the non-whitespace tokens into sentences. `predicted_starts` applies where no start is given."""
    # spaCy derives `is_sent_start` from the arcs, which is unreliable if some of them are missing.
    has_partial_arcs = doc.has_annotation("DEP") and not doc.has_annotation("DEP", require_complete=True)
    spanned_indices = {
        index
        for token in doc
        if has_partial_arcs and keep_arcs and token.dep
        for index in range(min(token.i, token.head.i) + 1, max(token.i, token.head.i) + 1)
    }
    sentences: list[list[Token]] = [[]]
    for token in doc:
        is_start = None if has_partial_arcs else token.is_sent_start
        if is_start is None:
            is_start = token.idx in predicted_starts and token.i not in spanned_indices
        if is_start:
            sentences.append([])
        if not token.is_space:
            sentences[-1].append(token)
    return list(filter(None, sentences))


def _copy_given_annotation(doc: Doc, aligned: _AlignedSentence) -> None:
    sentence = aligned.sentence
    word_id_by_token_index = {index: word_id for word_id, index in enumerate(aligned.token_indices, 1)}
    for index, token in enumerate(map(doc.__getitem__, aligned.token_indices)):
        sentence.lemmas[index] = token.lemma_ or BLANK
        sentence.upos[index] = token.pos_ or BLANK
        sentence.xpos[index] = token.tag_ or BLANK
        sentence.feats[index] = str(token.morph) or BLANK
        if token.dep and token.head.i == token.i:
            sentence.heads[index], sentence.deprels[index] = 0, ROOT_LABEL
        elif token.dep:
            sentence.heads[index] = word_id_by_token_index.get(token.head.i)
            sentence.deprels[index] = token.dep_


def _iter_term_spans(doc: Doc, aligned_sentences: list[_AlignedSentence]) -> Iterator[Span]:
    for sentence, token_indices, _ in aligned_sentences:
        for term in sentence.terms:
            yield Span(doc, token_indices[term.first - 1], token_indices[term.last - 1] + 1, term.label or "")


def _write_annotation(doc: Doc, aligned_sentences: list[_AlignedSentence]) -> Doc:
    """Copy the annotation of the sentences to `doc`. Its tokens, entities and user data are preserved."""
    tokens = [TokenData(token.text, _find_whitespace_head(token), bool(token.whitespace_)) for token in doc]
    for sentence, token_indices, _ in aligned_sentences:
        words = iter(sentence.words)
        words_by_token_index = {
            index: list(islice(words, len(list(group)))) for index, group in groupby(token_indices)
        }
        annotate_tokens(tokens, sentence, words_by_token_index)
    attribute_values = build_doc(tokens, doc.vocab).to_array(_PREDICTED_ATTRIBUTES)
    doc.from_array(_PREDICTED_ATTRIBUTES, attribute_values)  # type: ignore[arg-type]
    store_token_data(doc, [(token.enhanced, token.words) for token in tokens])
    return doc


def _find_whitespace_head(token: Token) -> int:
    """Return the head for a whitespace token: the previous token, or the next word at a sentence start."""
    if token.is_space and token.is_sent_start:
        for next_token in token.doc[token.i + 1 :]:
            if not next_token.is_space:
                return next_token.i
    return max(token.i - 1, 0)
