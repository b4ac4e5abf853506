"""Arcs that do not form a tree, and trees that violate the UD guidelines."""

from collections.abc import Iterator

from treewright.checking.findings import Category, Evidence, Suggestion
from treewright.document.columns import Column
from treewright.document.hints import ROOT_LABEL, is_root_label
from treewright.document.review_status import STATUS_DRAFT
from treewright.document.sentence import BLANK, Sentence
from treewright.document.tagsets import UNIVERSAL_RELATIONS, strip_subtype
from treewright.document.tree import build_child_lists, list_ancestors, list_descendants
from treewright.rules.ud_guidelines import describe_violation, find_violations

_TreeError = tuple[int, str, Suggestion]
"""A word id, a reason and a suggestion."""


def find_tree_errors(sentence: Sentence, sentence_index: int) -> list[Evidence]:
    """Return the missing arcs, the root errors, and the cycles of `sentence`."""
    errors = (*_iter_missing_arcs(sentence), *_iter_root_errors(sentence), *_iter_cycles(sentence))
    return [
        Evidence(sentence_index, word_id, Column.HEAD, Category.tree, reason, suggestion)
        for word_id, reason, suggestion in errors
    ]


def find_guideline_errors(sentence: Sentence, sentence_index: int) -> Iterator[Evidence]:
    """Yield the guideline violations of a valid tree, except those that result from an unknown relation."""
    heads = [0, *(head or 0 for head in sentence.heads)]
    columns = [BLANK, *sentence.upos], heads, [ROOT_LABEL, *sentence.deprels]
    for violation in find_violations(*columns):
        word_id = violation[0]
        relation = strip_subtype(sentence.deprels[word_id - 1])
        if relation in UNIVERSAL_RELATIONS:
            is_crossing = (
                len(violation) == 1 and relation == "punct" and sentence.upos[word_id - 1] == "PUNCT"
            )
            reason = describe_violation(violation, *columns)
            yield Evidence(
                sentence_index,
                word_id,
                Column.HEAD,
                Category.guideline,
                reason,
                related_word_ids=_list_crossing_words(word_id, heads) if is_crossing else violation[1:],
            )


def _list_crossing_words(word_id: int, heads: list[int]) -> tuple[int, ...]:
    """Return the words whose arcs cross the arc of `word_id`. `heads` is indexed by word id."""
    first, last = sorted((word_id, heads[word_id]))
    return tuple(
        other_id
        for other_id, head in enumerate(heads)
        if {first, last}.isdisjoint((other_id, head)) and (first < other_id < last) != (first < head < last)
    )


def _iter_missing_arcs(sentence: Sentence) -> Iterator[_TreeError]:
    """Yield each blank HEAD and DEPREL, unless the sentence is a draft or the entire column is blank."""
    if (sentence.comment("status") or "").lower() == STATUS_DRAFT:
        return
    for name, cells, blank in (("HEAD", sentence.heads, None), ("DEPREL", sentence.deprels, BLANK)):
        word_ids = [word_id for word_id, cell in enumerate(cells, 1) if cell == blank]
        if len(word_ids) < len(sentence):
            yield from ((word_id, f"{name} is missing", {}) for word_id in word_ids)


def _iter_root_errors(sentence: Sentence) -> Iterator[_TreeError]:
    arcs = list(enumerate(zip(sentence.heads, sentence.deprels, strict=True), 1))
    # The main root is the first word that has both HEAD 0 and the root label, if there is one.
    root_ids = [word_id for word_id, (head, _) in arcs if head == 0]
    root_id = min(root_ids, key=lambda word_id: not is_root_label(sentence.deprels[word_id - 1]), default=0)
    for word_id, (head, deprel) in arcs:
        if head == 0 and word_id != root_id:
            yield word_id, f"HEAD is 0, but word {root_id} is already the root", {"head": root_id}
        elif head == 0 and deprel != BLANK and not is_root_label(deprel):
            yield word_id, f"HEAD is 0, but DEPREL is {deprel}", {"deprel": ROOT_LABEL}
        elif head and is_root_label(deprel):
            yield word_id, f"DEPREL is {deprel}, but HEAD is {head}", {} if root_id else {"head": 0}


def _iter_cycles(sentence: Sentence) -> Iterator[_TreeError]:
    """Yield one error for each cycle, at its first word."""
    heads = sentence.heads
    child_lists = build_child_lists([head or 0 for head in heads])
    visited = set(list_descendants(child_lists, 0))
    for word_id in range(1, len(heads) + 1):
        if word_id not in visited:
            path = list_ancestors(word_id, heads)
            cycle = path[path.index(heads[path[-1] - 1] or 0) :]
            visited.update(list_descendants(child_lists, cycle[0]))
            arcs = ", ".join(f"{dependent}→{heads[dependent - 1]}" for dependent in sorted(cycle))
            reason = f"the arcs {arcs} form a cycle" if len(cycle) > 1 else "the word is its own head"
            yield min(cycle), reason, {}
