"""The description of an edit, and its result."""

from collections.abc import Container
from enum import StrEnum
from typing import NamedTuple

from treewright.document.sentence import Sentence


class EditAction(StrEnum):
    """The type of an edit. The values up to `form` set the cell in the column of that name."""

    head = "head"
    deprel = "deprel"
    lemma = "lemma"
    upos = "upos"
    xpos = "xpos"
    feats = "feats"
    deps = "deps"
    misc = "misc"
    form = "form"
    add_node_before = "add_node_before"
    add_node_after = "add_node_after"
    remove_node = "remove_node"
    confirm = "confirm"
    confirm_up_to = "confirm_up_to"
    release = "release"
    release_tags = "release_tags"
    release_deps = "release_deps"
    release_all = "release_all"
    done = "done"
    reopen = "reopen"
    split_word = "split_word"
    split_contraction = "split_contraction"
    join_words = "join_words"
    split_sentence = "split_sentence"
    join_sentences = "join_sentences"


class Edit(NamedTuple):
    """One edit of a sentence."""

    action: EditAction
    word_id: int = 1
    value: str = ""
    """The new cell value, or the space-separated parts of a split word."""
    used_ids: Container[str] = ()
    """Sentence ids that the second part of a split sentence must not get."""
    node_id: str = ""
    """The id of an empty node, such as `4.1`, if the edit applies to it instead of a word."""


class EditResult(NamedTuple):
    """The sentences that replace the edited ones."""

    sentences: list[Sentence]
    notes: list[str]
    """Messages about side effects of the edit, so that the user can decide to undo it."""
