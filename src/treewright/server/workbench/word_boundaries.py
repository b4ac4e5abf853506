"""Split and join words, preserving the text and all pins that still apply.

The results are new sentences, which can have empty cells for the parser.
"""

from treewright.document.attributes import join_attributes, replace_attribute, split_attributes
from treewright.document.columns import Column
from treewright.document.provenance import get_pinned_columns
from treewright.document.review_status import ARC_COLUMNS, TAG_COLUMNS
from treewright.document.sentence import BLANK, MultiwordToken, Sentence, get_column
from treewright.errors import InputError
from treewright.formats.extra_columns import merge_extra_cells
from treewright.formats.plain_text import get_token_separators
from treewright.normalization import normalize_nfc
from treewright.server.workbench.renumbering import replace_references
from treewright.server.workbench.word_selection import clear_cells, find_multiword_token, select_words

# Prefixes of the MISC attributes that describe a surface token, not a syntactic word.
_TRAILING_SPACE_PREFIXES = ("SpaceAfter=", "SpacesAfter=")
_TOKEN_EXTENT_PREFIXES = ("SpacesInToken=", "TokenRange=")
_TOKEN_PREFIXES = (*_TRAILING_SPACE_PREFIXES, *_TOKEN_EXTENT_PREFIXES, "SpacesBefore=", "NewPar=")


def split_word(sentence: Sentence, word_id: int, parts: str, *, is_multiword: bool) -> Sentence:
    """Split a word into the space-separated `parts`, of which the first inherits the word's arcs.

    The parts become separate tokens whose concatenation must equal the form. With `is_multiword`, or inside
    an existing multiword token, they become words of one token and can have any forms.
    """
    forms = normalize_nfc(parts).split()
    word_index = word_id - 1
    original_form = sentence.forms[word_index]
    token = find_multiword_token(sentence, word_id)
    if len(forms) < 2:
        raise InputError(f"insert a space at the position where {original_form!r} should be split")
    if not (is_multiword or token) and "".join(forms) != original_form.replace(" ", ""):
        raise InputError(
            f"{' + '.join(forms)} does not equal {original_form!r}; only a contraction's words may differ"
        )
    if is_multiword and " " in original_form:
        raise InputError(
            f"{original_form!r} contains a space, so it cannot be a contraction; split it into tokens"
        )

    result = _insert_word_parts(sentence, word_id, forms)
    added_count = len(forms) - 1
    if token:
        token_index = sentence.multiword_tokens.index(token)
        result.multiword_tokens[token_index] = token._replace(last=token.last + added_count)
    elif is_multiword:
        _add_multiword_token(result, word_id, word_id + added_count, original_form)
    else:
        _distribute_spacing(result, word_index, word_index + added_count, original_form)
    return result


def move_word_annotation(sentence: Sentence, source_id: int, target_id: int) -> None:
    """Move the arcs and word-level MISC attributes of the first part of a split word to another part."""
    source, target = source_id - 1, target_id - 1
    for column in (*ARC_COLUMNS, Column.DEPS):
        cells = get_column(sentence, column)
        cells[source], cells[target] = cells[target], cells[source]
    attributes = split_attributes(sentence.misc[source])
    word_attributes = _exclude_attributes(attributes, _TOKEN_PREFIXES)
    sentence.misc[source] = join_attributes([item for item in attributes if item not in word_attributes])
    sentence.misc[target] = join_attributes(word_attributes + split_attributes(sentence.misc[target]))
    sentence.heads = [target_id if head == source_id else head for head in sentence.heads]
    replace_references(sentence, {str(source_id): str(target_id)})


def join_words(sentence: Sentence, word_id: int) -> Sentence:
    """Merge a word with the next. The result has the dependents of both, and the head outside the pair."""
    if word_id == len(sentence):
        raise InputError(f"{sentence.forms[-1]!r} is the last word; join the sentences first")
    token = find_multiword_token(sentence, word_id)
    next_token = find_multiword_token(sentence, word_id + 1)
    if token != next_token and (contraction := token or next_token):
        raise InputError(f"{contraction.form!r} is a contraction; join its words first")

    index = word_id - 1
    indices = [*range(index), _select_arc_source(sentence, word_id), *range(index + 2, len(sentence))]

    def map_id(old_id: int) -> int:
        return old_id - 1 if old_id > word_id else old_id

    result = select_words(sentence, indices, map_id)
    clear_cells(result, index, TAG_COLUMNS)
    merge_extra_cells(result, sentence, index)
    attributes = _merge_attributes(
        *select_words(sentence, range(len(sentence)), map_id).misc[index : index + 2]
    )
    attributes += [
        attribute for attribute in split_attributes(result.misc[index]) if attribute.startswith("Pinned=")
    ]

    if token and token.last - token.first == 1:
        # The multiword token would have one word, so it becomes an ordinary token.
        del result.multiword_tokens[sentence.multiword_tokens.index(token)]
        result.forms[index] = token.form
        result.misc[index] = join_attributes(split_attributes(token.misc) + attributes)
    else:
        separator = "" if token else _get_separator_after(sentence, word_id)
        result.forms[index] = separator.join(sentence.forms[index : index + 2])
        result.misc[index] = join_attributes(_exclude_attributes(attributes, _TOKEN_EXTENT_PREFIXES))
    return result


def _insert_word_parts(sentence: Sentence, word_id: int, forms: list[str]) -> Sentence:
    """Replace a word with untagged `forms`. Only the first keeps the word's arc and MISC."""
    word_index = word_id - 1
    added_count = len(forms) - 1
    indices = [*range(word_id), *[word_index] * added_count, *range(word_id, len(sentence))]
    result = select_words(
        sentence, indices, lambda old_id: old_id + added_count if old_id > word_id else old_id
    )
    for index, form in enumerate(forms, word_index):
        result.forms[index] = form
        clear_cells(result, index, TAG_COLUMNS)
        if index > word_index:
            clear_cells(result, index, (*ARC_COLUMNS, Column.DEPS, Column.MISC))
    return result


def _add_multiword_token(sentence: Sentence, first_id: int, last_id: int, form: str) -> None:
    """Add a multiword token, and move the token-level MISC attributes from its first word to it."""
    attributes = split_attributes(sentence.misc[first_id - 1])
    token_misc = join_attributes(
        [attribute for attribute in attributes if attribute.startswith(_TOKEN_PREFIXES)]
    )
    sentence.multiword_tokens.append(MultiwordToken(first_id, last_id, [form, *[BLANK] * 7, token_misc]))
    sentence.multiword_tokens.sort()
    sentence.misc[first_id - 1] = join_attributes(_exclude_attributes(attributes, _TOKEN_PREFIXES))


def _distribute_spacing(sentence: Sentence, first_index: int, last_index: int, original_form: str) -> None:
    """Set the spacing of the tokens `first_index` to `last_index`, so that their text is `original_form`."""
    attributes = split_attributes(sentence.misc[first_index])
    sentence.misc[last_index] = join_attributes(
        [attribute for attribute in attributes if attribute.startswith(_TRAILING_SPACE_PREFIXES)]
    )
    sentence.misc[first_index] = join_attributes(
        _exclude_attributes(attributes, _TRAILING_SPACE_PREFIXES + _TOKEN_EXTENT_PREFIXES)
    )
    remainder = original_form
    for index in range(first_index, last_index):
        form = sentence.forms[index]
        if not remainder.startswith(form):
            raise InputError(f"{form!r} spans a space in {original_form!r}; also split at that space")
        remainder = remainder.removeprefix(form)
        if not remainder.startswith(" "):
            sentence.misc[index] = replace_attribute(sentence.misc[index], "SpaceAfter", "No")
        remainder = remainder.lstrip(" ")
    sentence.forms[last_index] = remainder


def _select_arc_source(sentence: Sentence, word_id: int) -> int:
    """Return the index of the word whose arc is kept when `word_id` and the next word are merged.

    Prefer a head outside the pair, then a pinned head, then the first word.
    """

    def get_priority(index: int) -> tuple[bool, bool]:
        has_external_head = sentence.heads[index] not in (word_id, word_id + 1)
        return has_external_head, Column.HEAD in get_pinned_columns(sentence, index)

    return max((word_id - 1, word_id), key=get_priority)


def _merge_attributes(first_misc: str, second_misc: str) -> list[str]:
    """Merge two words' MISC, without `Pinned=` and the spacing between them. `first_misc` has priority."""
    first_attributes = split_attributes(replace_attribute(first_misc, "Pinned", None))
    second_attributes = split_attributes(replace_attribute(second_misc, "Pinned", None))
    attributes = _exclude_attributes(first_attributes, _TRAILING_SPACE_PREFIXES)
    skipped_names = {attribute.partition("=")[0] for attribute in attributes} | {"SpacesBefore"}
    return attributes + [
        attribute for attribute in second_attributes if attribute.partition("=")[0] not in skipped_names
    ]


def _get_separator_after(sentence: Sentence, word_id: int) -> str:
    token_index = [token.first for token in sentence.tokens].index(word_id)
    return get_token_separators(sentence)[token_index]


def _exclude_attributes(attributes: list[str], prefixes: tuple[str, ...]) -> list[str]:
    return [attribute for attribute in attributes if not attribute.startswith(prefixes)]
