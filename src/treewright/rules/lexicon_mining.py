"""Extraction of lexicon entries from treebanks and from PARSEME .cupt files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from treewright.document.sentence import BLANK, Sentence
from treewright.document.tagsets import strip_subtype
from treewright.errors import InputError
from treewright.filesystem.line_reader import read_lines
from treewright.filesystem.text_files import PathLike, get_display_name, open_text
from treewright.formats.conllu import parse_conllu
from treewright.formats.conllu_plus import CUPT_HEADER, EXPRESSION_COLUMN
from treewright.formats.extra_columns import EXPRESSION_ID_PATTERN
from treewright.rules.conditions import is_valid_label, make_match_key
from treewright.rules.lexicon_matcher import GAP_BLOCKING_TAGS, MAX_GAP_WORDS, Lexicon, build_entry_hints
from treewright.rules.lexicon_syntax import GAP_KEY

_MIN_LABEL_FRACTION = 0.9
_NOMINAL_TAGS = ("NOUN", "PROPN", "PRON")
_LITERAL_WORD_REGEX = re.compile(r"\w[\w'.-]*")

AnnotatedSentence = tuple[Sentence, list[list[int]]]
"""A sentence, and the word indices of each multiword expression that is annotated in it."""


class _Candidate(NamedTuple):
    """One occurrence of an entry: its tokens in lexicon syntax without labels, and the label of each."""

    tokens: tuple[str, ...]
    labels: tuple[str, ...]


def read_annotated_sentences(path: PathLike, encoding: str) -> Iterator[AnnotatedSentence]:
    """Read a CoNLL-U file, with the expressions in `PARSEME:MWE` or in an undeclared eleventh column."""
    source_name = get_display_name(path)
    with open_text(path, encoding) as stream:
        for sentence in parse_conllu(read_lines(stream, source_name), source_name, column_names=CUPT_HEADER):
            word_indices_by_expression: dict[str, list[int]] = defaultdict(list)
            for index, cell in enumerate(sentence.extra_columns.get(EXPRESSION_COLUMN, ())):
                for expression_id in dict.fromkeys(EXPRESSION_ID_PATTERN.findall(cell)):
                    word_indices_by_expression[expression_id].append(index)
            yield sentence, list(word_indices_by_expression.values())


def mine_lexicon(
    annotated_sentences: Iterable[AnnotatedSentence], *, min_count: int, min_precision: float
) -> list[str]:
    """Return the lines of a lexicon, most frequent first.

    The count of an entry is the number of its unambiguous matches in the same sentences. Its precision is
    the fraction of those matches in which all heads are correct.
    """
    sentences = []
    label_counts_by_tokens: dict[tuple[str, ...], Counter[tuple[str, ...]]] = defaultdict(Counter)
    for sentence, expressions in annotated_sentences:
        if None not in sentence.heads:
            sentences.append(sentence)
            for tokens, labels in _iter_candidates(sentence, expressions):
                label_counts_by_tokens[tokens][labels] += 1
    if not sentences:
        raise InputError("cannot mine a lexicon: the input has no sentence with a complete tree")
    lexicon = Lexicon()
    for tokens, label_counts in label_counts_by_tokens.items():
        if label_counts.total() >= min_count:
            line = _format_entry(tokens, label_counts)
            with suppress(InputError):  # Skip invalid entries, such as one whose heads form a cycle.
                lexicon.add_line(line, source=line)
    match_counts, correct_counts = _count_matches(lexicon, sentences)
    return [
        f"{text}  # {match_count} matches, {correct_counts[text] / match_count:.0%} right"
        for text, match_count in sorted(match_counts.items(), key=lambda item: (-item[1], item[0]))
        if match_count >= min_count and correct_counts[text] >= min_precision * match_count
    ]


def _count_matches(lexicon: Lexicon, sentences: list[Sentence]) -> tuple[Counter[str], Counter[str]]:
    """Count the unambiguous matches of each entry text, and those in which all heads are correct."""
    match_counts: Counter[str] = Counter()
    correct_counts: Counter[str] = Counter()
    for sentence in sentences:
        for entry, word_indices in lexicon.find_unambiguous_matches(sentence):
            match_counts[entry.text] += 1
            hints = build_entry_hints(entry, word_indices)
            if all(sentence.heads[hint.dependent - 1] == hint.head for hint in hints):
                correct_counts[entry.text] += 1
    return match_counts, correct_counts


def _format_entry(tokens: tuple[str, ...], label_counts: Counter[tuple[str, ...]]) -> str:
    """Join `tokens`, adding each label that occurs in at least `_MIN_LABEL_FRACTION` of the occurrences."""
    labelled_tokens = []
    for index, token in enumerate(tokens):
        ((label, count),) = Counter(labels[index] for labels in label_counts.elements()).most_common(1)
        is_consistent = count >= _MIN_LABEL_FRACTION * label_counts.total()
        labelled_tokens.append(f"{token}:{label}" if label and is_consistent else token)
    return " ".join(labelled_tokens)


def _iter_candidates(sentence: Sentence, expressions: list[list[int]]) -> Iterator[_Candidate]:
    """Yield the annotated `expressions`, verbs with a clitic, particle or preposition, and fixed phrases."""
    fixed_parts_by_head = defaultdict(list)
    # Each group is a list of word indices, and the index of the word to replace with a wildcard, if any.
    groups: list[tuple[list[int], int | None]] = [(expression, None) for expression in expressions]
    head_indices = [(head or 0) - 1 for head in sentence.heads]
    for word_index, (head_index, deprel) in enumerate(zip(head_indices, sentence.deprels, strict=True)):
        if head_index < 0:
            continue
        relation, head_upos = strip_subtype(deprel), sentence.upos[head_index]
        if relation == "fixed":
            fixed_parts_by_head[head_index].append(word_index)
        elif (relation == "expl" or deprel == "compound:prt") and head_upos == "VERB":
            groups.append(([word_index, head_index], None))
        elif deprel == "case" and head_upos in _NOMINAL_TAGS and word_index < head_index:
            verb_index = head_indices[head_index]
            if 0 <= verb_index == word_index - 1 and sentence.upos[verb_index] == "VERB":
                groups.append(([verb_index, word_index, head_index], head_index))
    groups += [([head_index, *parts], None) for head_index, parts in fixed_parts_by_head.items()]
    for word_indices, wildcard_index in groups:
        if len(word_indices) > 1 and (
            candidate := _build_candidate(sentence, sorted(word_indices), head_indices, wildcard_index)
        ):
            yield candidate


def _build_candidate(
    sentence: Sentence, word_indices: list[int], head_indices: list[int], wildcard_index: int | None
) -> _Candidate | None:
    """Build an entry, or return None if the words are not one subtree, or a gap or form is unsupported."""
    if sum(head_indices[index] not in word_indices for index in word_indices) != 1:
        return None
    tokens, labels = [], []
    for previous_index, index in pairwise([word_indices[0] - 1, *word_indices]):
        gap_tags = sentence.upos[previous_index + 1 : index]
        if len(gap_tags) > MAX_GAP_WORDS or not GAP_BLOCKING_TAGS.isdisjoint(gap_tags):
            return None
        if gap_tags or index == wildcard_index:
            tokens.append(GAP_KEY)
            labels.append("")
        token = f"[{'|'.join(_NOMINAL_TAGS)}]" if index == wildcard_index else _format_word(sentence, index)
        if token is None:
            return None
        head_index, deprel = head_indices[index], sentence.deprels[index]
        has_internal_head = head_index in word_indices
        tokens.append(f"{token}>{word_indices.index(head_index) + 1}" if has_internal_head else token)
        labels.append(deprel if has_internal_head and is_valid_label(deprel) else "")
    return _Candidate(tuple(tokens), tuple(labels))


def _format_word(sentence: Sentence, index: int) -> str | None:
    """Format a verb by its lemma and any other word by its form. Return None if it would need quoting."""
    is_inflected = (
        sentence.upos[index] == "VERB"
        and sentence.lemmas[index] != BLANK
        and sentence.deprels[index] not in ("fixed", "case")
    )
    text = make_match_key((sentence.lemmas if is_inflected else sentence.forms)[index])
    if not _LITERAL_WORD_REGEX.fullmatch(text):
        return None
    return f"{{{text}}}[VERB]" if is_inflected else text
