"""Hints: heads and labels that are known before parsing."""

import operator
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from treewright.document.attributes import escape_misc_value, replace_attribute
from treewright.document.columns import Column
from treewright.document.extraction.terms import list_multiword_spans
from treewright.document.provenance import clear_derived_annotation
from treewright.document.sentence import BLANK, Sentence, has_complete_tree
from treewright.document.tagsets import is_ud_relation, strip_subtype
from treewright.errors import HintError

ROOT_LABEL = "root"


class HintMode(StrEnum):
    """Whether hints are also inputs of the network, or only constrain decoding."""

    prompted = "prompted"
    corrected = "corrected"


@dataclass(frozen=True, slots=True)
class Hint:
    """The head (0 for the root), the label, or both, of the word with the id `dependent`.

    A sure hint is a hard constraint. A soft hint is only an input of the network, which may overrule it.
    """

    dependent: int
    head: int | None = None
    deprel: str | None = None
    sure: bool = True
    rule: str | None = field(default=None, compare=False)
    """The rule or lexicon entry that produced the hint, as `file:line`."""

    def __post_init__(self) -> None:
        if self.head is None and self.deprel is None:
            raise HintError(f"the hint for word {self.dependent} has neither a head nor a label")
        if self.deprel is not None and (self.deprel.split() != [self.deprel] or self.deprel == BLANK):
            raise HintError(f"the hint for word {self.dependent} has the invalid label {self.deprel!r}")
        if self.deprel and not self.deprel.islower():
            object.__setattr__(self, "deprel", normalize_root_label(self.deprel))


def is_root_label(deprel: str) -> bool:
    """Return whether `deprel` is `root` or one of its subtypes."""
    return strip_subtype(deprel) == ROOT_LABEL


def normalize_root_label(deprel: str) -> str:
    """Return `deprel`, with `root` in lowercase: spaCy and CoreNLP write `ROOT`."""
    return ROOT_LABEL + deprel[len(ROOT_LABEL) :] if is_root_label(deprel.lower()) else deprel


def extract_hard_hints(sentence: Sentence) -> list[Hint]:
    """Return the heads and labels of `sentence` as sure hints, or raise `HintError` if they conflict."""
    hints: list[Hint] = []
    if sentence.heads.count(None) == sentence.deprels.count(BLANK) == len(sentence):
        return hints
    for word_id, (head, deprel) in enumerate(zip(sentence.heads, sentence.deprels, strict=True), 1):
        if deprel == BLANK:
            if head is not None:
                hints.append(Hint(word_id, head))
        elif " " in deprel:
            raise HintError(
                f"the label {deprel!r} of word {word_id} contains a space", location=sentence.location
            )
        else:
            hints.append(Hint(word_id, 0 if head is None and is_root_label(deprel) else head, deprel))
    if hints:
        _validate_word_ids(sentence, hints)
        _validate_root(sentence, hints)
        _validate_acyclic(sentence, hints)
    return hints


def validate_partial_tree(sentence: Sentence) -> None:
    """Raise `HintError` unless the heads and labels of `sentence` can be completed to a tree."""
    extract_hard_hints(sentence)


def validate_heads(sentence: Sentence) -> Sentence:
    """Return `sentence`, or raise `HintError` if its heads have a cycle or two roots. Labels are ignored."""
    heads = sentence.heads
    if heads.count(0) > 1 or not _is_acyclic([head or 0 for head in heads]):
        hints = [Hint(word_id, head) for word_id, head in enumerate(heads, 1) if head is not None]
        _validate_root(sentence, hints)
        _validate_acyclic(sentence, hints)
    return sentence


def validate_complete_tree(sentence: Sentence) -> None:
    """Raise `HintError` unless every word has a head and a label, and the arcs form a tree."""
    heads, deprels = sentence.heads, sentence.deprels
    if not has_complete_tree(sentence):
        word = next(word for word in sentence.words if word.head is None or word.deprel == BLANK)
        raise HintError(
            f"word {_format_word(sentence, word.id)} lacks its HEAD or DEPREL",
            location=sentence.location,
            suggestion="`treewright parse` completes partial trees",
        )
    has_single_root = (
        heads.count(0) == deprels.count(ROOT_LABEL) == 1 and deprels[heads.index(0)] == ROOT_LABEL
    )
    if not (has_single_root and _is_acyclic(heads)) or " " in "".join(deprels):  # type: ignore[arg-type]
        validate_partial_tree(sentence)


def validate_hint_labels(sentence: Sentence, hints: Iterable[Hint], model_labels: Collection[str]) -> None:
    """Raise `HintError` for a label that is neither a UD relation with any subtype nor in `model_labels`."""
    for hint in hints:
        if hint.deprel is not None and hint.deprel not in model_labels and not is_ud_relation(hint.deprel):
            raise HintError(
                f"the hint for word {hint.dependent} has the unknown deprel {hint.deprel!r}",
                location=sentence.location,
                suggestion="use a relation of UD, such as obj or nsubj:pass, or a label of the model",
            )


def apply_hints(sentence: Sentence, hints: Iterable[Hint]) -> list[Hint]:
    """Write the sure hints into `sentence`, overwriting its cells, and return the soft hints."""
    hints = list(hints)
    _validate_word_ids(sentence, hints)
    head_by_index, deprel_by_index = _merge_hard_hints(sentence, [hint for hint in hints if hint.sure])
    previous_arcs = sentence.heads[:], sentence.deprels[:]
    for index, head in head_by_index.items():
        if sentence.heads[index] not in (None, head) or (head == 0) != is_root_label(sentence.deprels[index]):
            sentence.deprels[index] = BLANK  # The label belonged to a different arc.
        sentence.heads[index] = head
        sentence.predictions.discard_prediction(Column.HEAD, index)
    for index, deprel in deprel_by_index.items():
        if index not in head_by_index and (sentence.heads[index] == 0) != is_root_label(deprel):
            sentence.heads[index] = None
        sentence.deprels[index] = deprel
        sentence.predictions.discard_prediction(Column.DEPREL, index)
    if (sentence.heads, sentence.deprels) != previous_arcs:
        clear_derived_annotation(sentence)
    return [hint for hint in hints if not hint.sure]


def write_rule_hints(sentence: Sentence) -> None:
    """Write `sentence.hints` into the cells, with `Rule=` for each arc and `Term=` for each term in MISC."""
    for hint in sentence.hints:
        index = hint.dependent - 1
        sentence.heads[index] = hint.head
        sentence.deprels[index] = hint.deprel or BLANK
        sentence.misc[index] = replace_attribute(
            sentence.misc[index], "Rule", escape_misc_value(hint.rule or "")
        )
    for first, last in sorted(list_multiword_spans(sentence), key=lambda span: span[1] - span[0]):
        for index in range(first - 1, last):
            sentence.misc[index] = replace_attribute(sentence.misc[index], "Term", f"{first}-{last}")


def _is_acyclic(heads: list[int]) -> bool:
    """Return whether every word descends from 0, by pointer jumping: each round doubles the distance."""
    ancestors = [0, *heads]
    if 0 <= min(ancestors) <= max(ancestors) <= len(heads):
        for _ in range(len(heads).bit_length()):
            ancestors = operator.itemgetter(*ancestors)(ancestors)
    return not any(ancestors)


def _merge_hard_hints(sentence: Sentence, hints: list[Hint]) -> tuple[dict[int, int], dict[int, str]]:
    """Return the hinted heads and labels by word index, or raise `HintError` if two hints conflict."""
    head_by_index: dict[int, int] = {}
    deprel_by_index: dict[int, str] = {}
    for hint in hints:
        index = hint.dependent - 1
        if hint.head is not None and head_by_index.setdefault(index, operator.index(hint.head)) != hint.head:
            conflict = f"two heads, {head_by_index[index]} and {hint.head}"
        elif hint.deprel is not None and deprel_by_index.setdefault(index, hint.deprel) != hint.deprel:
            conflict = f"two labels, {deprel_by_index[index]} and {hint.deprel}"
        else:
            continue
        raise HintError(
            f"word {_format_word(sentence, hint.dependent)} is given {conflict}", location=sentence.location
        )
    return head_by_index, deprel_by_index


def _format_word(sentence: Sentence, word_id: int) -> str:
    return f"{word_id} ({sentence.forms[word_id - 1]!r})"


def _validate_word_ids(sentence: Sentence, hints: list[Hint]) -> None:
    word_count = len(sentence)
    for hint in hints:
        if not 1 <= hint.dependent <= word_count:
            reason = f"a hint is for word {hint.dependent}, but the words are numbered 1 to {word_count}"
        elif hint.head is not None and not 0 <= hint.head <= word_count:
            word = _format_word(sentence, hint.dependent)
            reason = f"word {word} is given the head {hint.head}, but the sentence has {word_count} words"
        elif hint.head == hint.dependent:
            reason = f"word {_format_word(sentence, hint.dependent)} is given itself as its head"
        else:
            continue
        raise HintError(reason, location=sentence.location)


def _validate_root(sentence: Sentence, hints: list[Hint]) -> None:
    for hint in hints:
        if hint.head is not None and hint.deprel and (hint.head == 0) != is_root_label(hint.deprel):
            raise HintError(
                f"word {_format_word(sentence, hint.dependent)} is given the head {hint.head} "
                f"and the label {hint.deprel}; the label must be root if and only if the head is 0",
                location=sentence.location,
            )
    root_ids = [hint.dependent for hint in hints if hint.head == 0]
    if len(root_ids) > 1:
        raise HintError(
            f"words {_format_word(sentence, root_ids[0])} and {_format_word(sentence, root_ids[1])} "
            "are both given as the root",
            location=sentence.location,
            suggestion="keep one of them",
        )
    if not root_ids and len(hints) == len(sentence):
        _validate_acyclic(sentence, hints)
        raise HintError(
            f"each of the words 1 to {len(sentence)} is given a nonzero head or a label other than root, "
            "so none can be the root",
            location=sentence.location,
            suggestion="remove the head and label of one word",
        )


def _validate_acyclic(sentence: Sentence, hints: list[Hint]) -> None:
    unvisited_heads = {hint.dependent: hint.head for hint in hints if hint.head}
    while unvisited_heads:
        word_id = next(iter(unvisited_heads))
        path_heads = {}
        while word_id in unvisited_heads:
            path_heads[word_id] = unvisited_heads.pop(word_id)
            word_id = path_heads[word_id]
        if word_id in path_heads:
            path = list(path_heads)
            cycle = path[path.index(word_id) :]
            arcs = " and ".join(f"{dependent}→{path_heads[dependent]}" for dependent in cycle)
            forms = ", ".join(repr(sentence.forms[dependent - 1]) for dependent in cycle)
            raise HintError(
                f"the given arcs {arcs} form a cycle ({forms})",
                location=sentence.location,
                suggestion="remove one of them",
            )
