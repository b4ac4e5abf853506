"""Split and join sentences, preserving the text and all pins that still apply.

Each function returns new sentences, which can have empty cells for the parser.
"""

from collections.abc import Container

from treewright.document.attributes import has_space_after, replace_attribute, split_attributes
from treewright.document.columns import Column
from treewright.document.provenance import get_pinned_columns
from treewright.document.review_status import ARC_COLUMNS, set_comment
from treewright.document.sentence import Sentence, get_column
from treewright.errors import InputError
from treewright.formats.extra_columns import append_extra_cells
from treewright.formats.plain_text import get_token_separators
from treewright.server.workbench.joined_comments import merge_comments, split_comments
from treewright.server.workbench.word_selection import (
    ALL_COLUMNS,
    clear_cells,
    find_multiword_token,
    select_words,
)


def split_sentence(sentence: Sentence, word_id: int, used_ids: Container[str] = ()) -> list[Sentence]:
    """Start a new sentence at `word_id`. The first part keeps the comments and the sentence id."""
    token = find_multiword_token(sentence, word_id)
    if word_id == 1:
        raise InputError(
            f"{sentence.forms[0]!r} already starts the sentence; select the first word of the new sentence"
        )
    if token and token.first < word_id:
        raise InputError(f"{sentence.forms[word_id - 1]!r} is inside the token {token.form!r}")
    split_index = word_id - 1
    first = select_words(sentence, range(split_index), lambda old_id: old_id if old_id < word_id else None)
    second = select_words(
        sentence,
        range(split_index, len(sentence)),
        lambda old_id: old_id - split_index if old_id >= word_id else None,
    )
    separators = get_token_separators(sentence)
    fragments = [token.form + separator for token, separator in zip(sentence.tokens, separators, strict=True)]
    first_text, second_text = "".join(fragments[: len(first.tokens)]), "".join(fragments[len(first.tokens) :])
    starts_paragraph = "NewPar=Yes" in split_attributes(second.tokens[0].misc)
    first.comments, second.comments = split_comments(
        sentence, len(first_text), used_ids, starts_paragraph=starts_paragraph
    )
    _mark_paragraph_start(second, 1, None)
    set_comment(first, "text", first_text.rstrip(" "))
    set_comment(second, "text", second_text.rstrip(" "))
    return [first, second]


def join_sentences(first: Sentence, second: Sentence) -> Sentence:
    """Concatenate two sentences. The result has the id of `first`."""
    if second.starts_document:
        raise InputError("the next sentence starts another document, so the sentences cannot be joined")
    result = select_words(first, range(len(first)), lambda old_id: old_id)
    shifted_second = select_words(second, range(len(second)), lambda old_id: old_id + len(first), result)
    if _has_pinned_root(first):
        for index in [index for index, head in enumerate(shifted_second.heads) if head == 0]:
            clear_cells(shifted_second, index, ARC_COLUMNS)
    if second.starts_paragraph:
        _mark_paragraph_start(shifted_second, len(first) + 1, "Yes")
    append_extra_cells(result, shifted_second)
    result.multiword_tokens += shifted_second.multiword_tokens
    result.empty_nodes += shifted_second.empty_nodes
    for column in ALL_COLUMNS:
        get_column(result, column).extend(get_column(shifted_second, column))
    separator = " " if has_space_after(first.tokens[-1].misc) else ""
    merge_comments(result, first, second, len(first.text + separator))
    set_comment(result, "text", first.text + separator + second.text)
    return result


def _mark_paragraph_start(sentence: Sentence, first_id: int, value: str | None) -> None:
    """Set `NewPar=` on the first token, which is how UD marks a paragraph that starts inside a sentence."""
    tokens = sentence.multiword_tokens
    if tokens and tokens[0].first == first_id:
        tokens[0].misc = replace_attribute(tokens[0].misc, "NewPar", value)
    else:
        sentence.misc[0] = replace_attribute(sentence.misc[0], "NewPar", value)


def _has_pinned_root(sentence: Sentence) -> bool:
    return any(
        head == 0 and Column.HEAD in get_pinned_columns(sentence, index)
        for index, head in enumerate(sentence.heads)
    )
