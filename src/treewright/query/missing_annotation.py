"""Decide whether CoNLL-U lacks the annotation that a search reads, and must be parsed first."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import islice, tee

from treewright.document.sentence import BLANK
from treewright.filesystem.line_reader import split_lines
from treewright.formats.conllu import parse_conllu
from treewright.formats.sources import InputSource
from treewright.query.request import (
    SENTENCE_VARIABLE,
    Attribute,
    Comparison,
    Condition,
    Disjunction,
    GroupingKey,
    Request,
)

_SAMPLE_SENTENCE_COUNT = 1000


class AnnotationLevel(Enum):
    """The last stage of the pipeline whose output a search reads."""

    TOKENS = auto()
    TAGS = auto()
    TREE = auto()


def compute_annotation_level(request: Request, keys: Iterable[GroupingKey] = ()) -> AnnotationLevel:
    """Return the level that the clauses of `request` and the count `keys` require."""
    patterns = [request.pattern, *request.filters]
    operands = [*keys, *(item for pattern in patterns for item in pattern.constraints)]
    names = {item.name for item in _iter_attributes(operands) if item.variable != SENTENCE_VARIABLE}
    if "deprel" in names or any(pattern.list_label_tests() for pattern in patterns):
        return AnnotationLevel.TREE
    return AnnotationLevel.TAGS if names - {"form"} else AnnotationLevel.TOKENS


def detect_missing_annotation(source: InputSource, level: AnnotationLevel) -> tuple[InputSource, bool]:
    """Return an unread copy of the CoNLL-U `source`, and whether all of its first sentences lack `level`.

    One annotated word is enough, so that the counts of a partly annotated treebank include no predictions.
    """
    if level == AnnotationLevel.TOKENS:
        return source, False
    sample_blocks, text_blocks = tee(source.text_blocks)
    source = source._replace(text_blocks=text_blocks)
    has_words = False
    sentences = parse_conllu(split_lines(sample_blocks, source.name), source.name)
    for sentence in islice(sentences, _SAMPLE_SENTENCE_COUNT):
        tag_cells = {*sentence.lemmas, *sentence.upos, *sentence.xpos, *sentence.feats}
        if set(sentence.heads) - {None} or (level == AnnotationLevel.TAGS and tag_cells - {BLANK}):
            return source, False
        has_words = has_words or len(sentence) > 0
    return source, has_words


def _iter_attributes(operands: Iterable[object]) -> Iterator[Attribute]:
    for operand in operands:
        if isinstance(operand, Attribute):
            yield operand
        elif isinstance(operand, Condition | Comparison):
            yield from _iter_attributes(operand)
        elif isinstance(operand, Disjunction):
            for conditions in operand.alternatives:
                yield from _iter_attributes(conditions)
