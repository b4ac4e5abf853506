"""Reattach punctuation and markup by the UD guidelines.

Their alignment links are uninformative, because all commas have similar vectors.
"""

import re
from bisect import bisect

from treewright.document.sentence import Sentence
from treewright.document.tree import list_ancestors
from treewright.transfer.alignment.linking import HIGH_CONFIDENCE_THRESHOLD
from treewright.transfer.projection.tree_voting import ArcVote

_CLOSING_BY_OPENING_DELIMITER = {"(": ")", "[": "]", "«": "»", "“": "”", "„": "“", '"': '"'}
_MARKUP_TAG = re.compile(r"<(?P<slash>/?)(?P<name>[A-Za-z]+)[^<>]*>")


def reattach_punctuation(target: Sentence, tree: list[ArcVote]) -> list[ArcVote]:
    """Return a copy of `tree` with its low-confidence punctuation and markup reattached.

    Markup is labelled `dep`, to distinguish it from punctuation.
    """
    heads = [arc.head for arc in tree]
    punctuation_ids = {
        word_id
        for word_id, (form, tag) in enumerate(zip(target.forms, target.upos, strict=True), 1)
        if (tag == "PUNCT" or _MARKUP_TAG.fullmatch(form)) and heads[word_id - 1]
    }.difference(heads)
    word_ids = [word_id for word_id in range(1, len(heads) + 1) if word_id not in punctuation_ids]
    head_by_delimiter = {}
    for opening_id, closing_id in _find_delimiter_pairs(target.forms, sorted(punctuation_ids)):
        subtree_roots = [
            word_id
            for word_id in word_ids
            if opening_id < word_id < closing_id and not opening_id < heads[word_id - 1] < closing_id
        ]
        if subtree_roots:
            enclosed_head = min(subtree_roots, key=lambda word_id: len(list_ancestors(word_id, heads)))
            head_by_delimiter[opening_id] = head_by_delimiter[closing_id] = enclosed_head
    new_tree = tree[:]
    for punctuation_id in punctuation_ids:
        index = punctuation_id - 1
        _, head, deprel, confidence = tree[index]
        if target.heads[index] is None and confidence <= HIGH_CONFIDENCE_THRESHOLD:
            head = head_by_delimiter.get(punctuation_id) or _find_unpaired_head(
                punctuation_id, word_ids, heads
            )
        label = deprel if target.upos[index] == "PUNCT" else "dep"
        new_tree[index] = ArcVote(punctuation_id, head, label, confidence)
    return new_tree


def _find_unpaired_head(punctuation_id: int, word_ids: list[int], heads: list[int]) -> int:
    """Return the head of unpaired punctuation.

    At either end of the sentence, it is the root. Elsewhere the current head is kept, unless its arc would
    cross another arc.
    """
    next_index = bisect(word_ids, punctuation_id)
    if next_index in (0, len(word_ids)):
        return heads.index(0) + 1
    left_ancestors = list_ancestors(word_ids[next_index - 1], heads)
    right_ancestors = list_ancestors(word_ids[next_index], heads)
    # The heads of the phrases that end or start at the punctuation, from the innermost phrase.
    left_heads = [word_id for word_id in left_ancestors if word_id not in right_ancestors]
    right_heads = [word_id for word_id in right_ancestors if word_id not in left_ancestors]
    common_ancestor = left_ancestors[len(left_heads)]
    current_head = heads[punctuation_id - 1]
    if current_head in (*left_heads, *right_heads, common_ancestor):
        return current_head
    if common_ancestor < punctuation_id and right_heads:
        return right_heads[-1]
    return (left_heads or right_heads)[-1]


def _find_delimiter_pairs(forms: list[str], punctuation_ids: list[int]) -> list[tuple[int, int]]:
    """Return the word ids of matching brackets, quotation marks and markup tags."""
    pairs = []
    opening_ids_by_closing_form: dict[str, list[int]] = {}
    for punctuation_id in punctuation_ids:
        form = forms[punctuation_id - 1]
        closing_form = _CLOSING_BY_OPENING_DELIMITER.get(form)
        if (markup := _MARKUP_TAG.fullmatch(form)) and not markup["slash"]:
            closing_form = f"</{markup['name']}>"
        if opening_ids := opening_ids_by_closing_form.get(form):
            pairs.append((opening_ids.pop(), punctuation_id))
        elif closing_form:
            opening_ids_by_closing_form.setdefault(closing_form, []).append(punctuation_id)
    return pairs
