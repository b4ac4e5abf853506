"""Join sentences and documents into one valid CoNLL-U stream."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from treewright.document.attributes import has_space_after, replace_attribute
from treewright.document.sentence import Document, Sentence
from treewright.formats.sentence_ids import assign_unique_ids

SentenceInput = Sentence | Iterable[Sentence | Document]


def flatten_sentences(items: SentenceInput) -> Iterator[Sentence]:
    """Yield each sentence in `items`, and the sentences of each document. `items` may be one sentence."""
    for item in [items] if isinstance(items, Sentence) else items:
        yield from item if isinstance(item, Document) else [item]


def iter_document_sentences(items: Iterable[Sentence | Document]) -> Iterator[tuple[Document, Sentence]]:
    """Yield each sentence with its document, or with an empty one that has the id of the last `# newdoc`."""
    document = Document("", [])
    for item in items:
        if isinstance(item, Document):
            yield from ((item, sentence) for sentence in item)
            continue
        if item.source_info.starts_input or item.starts_document:
            document = Document("", [], item.comment("newdoc id"))
        yield document, item


def concatenate_documents(
    items: Iterable[Sentence | Document], stem: str, *, is_last: bool = True
) -> Iterator[Sentence]:
    """Yield the sentences of `items`, adjusted to form one valid file.

    A parsed sentence without an id gets one from `stem`. A text without trailing whitespace ends in
    `SpaceAfter=No`, which is removed before a new paragraph or document because UD forbids it there.
    Sentences that were read and not parsed are unchanged. Pass `is_last=False` if more of the file follows.
    """
    buffered_sentence: Sentence | None = None
    for sentence in assign_unique_ids(flatten_sentences(map(_terminate_record, items)), stem):
        if buffered_sentence is not None:
            is_boundary = sentence.starts_paragraph or sentence.source_info.starts_input
            yield _add_trailing_space(buffered_sentence) if is_boundary else buffered_sentence
            buffered_sentence = None
        if sentence.spans and not has_space_after(_get_last_token_misc(sentence)):
            buffered_sentence = sentence
        else:
            yield sentence
    if buffered_sentence is not None:
        yield buffered_sentence if is_last else _add_trailing_space(buffered_sentence)


def _terminate_record(item: Sentence | Document) -> Sentence | Document:
    """End every record with a space, so that its output does not depend on what follows it."""
    if isinstance(item, Document) and item.id is not None and item.sentences and item.sentences[-1].spans:
        return replace(item, sentences=[*item.sentences[:-1], _add_trailing_space(item.sentences[-1])])
    return item


def _ends_in_multiword_token(sentence: Sentence) -> bool:
    return bool(sentence.multiword_tokens) and sentence.multiword_tokens[-1].last == len(sentence)


def _get_last_token_misc(sentence: Sentence) -> str:
    return sentence.multiword_tokens[-1].misc if _ends_in_multiword_token(sentence) else sentence.misc[-1]


def _add_trailing_space(sentence: Sentence) -> Sentence:
    """Return a shallow copy without `SpaceAfter=No` on the last token."""
    misc = replace_attribute(_get_last_token_misc(sentence), "SpaceAfter", None)
    if not _ends_in_multiword_token(sentence):
        return replace(sentence, misc=[*sentence.misc[:-1], misc])
    *other_tokens, last_token = sentence.multiword_tokens
    last_token = last_token._replace(cells=[*last_token.cells[:-1], misc])
    return replace(sentence, multiword_tokens=[*other_tokens, last_token])
