"""Edit MISC and comments, and delete a sentence.

The attributes and comments that record the text or the review status are *managed*: the page does not show
them for editing, and an edit keeps them.
"""

from collections.abc import Callable, Container

from treewright.document.attributes import (
    get_comment_key,
    has_space_after,
    join_attributes,
    replace_attribute,
    split_attributes,
)
from treewright.document.sentence import BLANK, Sentence
from treewright.errors import InputError
from treewright.formats.conllu_plus import DECLARATION_KEY
from treewright.normalization import normalize_whitespace
from treewright.server.workbench.status_edits import FORMER_PINS_NAME, REOPENED_KEY

_MANAGED_NAMES = (
    *("SpaceAfter", "SpacesAfter", "SpacesBefore", "SpacesInToken", "NoSpaceAfter", "TokenRange", "NewPar"),
    *("Pinned", FORMER_PINS_NAME),
)
# UD defines these attributes, and its validator rejects them in any other letter case.
_STANDARD_NAMES = ("Gloss", "Lang", "Translit", "LTranslit", "LId", "LDeriv", "Ref")
_NAME_BY_LOWERCASE_NAME = {name.lower(): name for name in _MANAGED_NAMES + _STANDARD_NAMES}
_MANAGED_KEYS = ("text", "status", REOPENED_KEY, DECLARATION_KEY)
_UNIQUE_KEYS = ("sent_id", "parallel_id", "newdoc", "newpar")
_DOCUMENT_KEY_PREFIXES = ("newdoc", "global.", "meta::")


def get_editable_misc(misc: str) -> str:
    """Return a MISC cell without its managed attributes."""
    return join_attributes([item for item in split_attributes(misc) if _get_name(item) not in _MANAGED_NAMES])


def replace_editable_misc(misc: str, raw_value: str) -> str:
    """Return `misc` with the attributes of `raw_value` instead of its editable ones."""
    old_items, items = split_attributes(misc), []
    for raw_item in raw_value.split("|"):
        item = raw_item if raw_item in old_items else _normalize_attribute(raw_item)
        if _get_name(item) not in _MANAGED_NAMES:
            items += [item] if item not in ("", BLANK) else []
        elif item not in old_items:
            raise InputError(f"{_get_name(item)} cannot be edited, because it records the text or the pins")
    names, old_names = list(map(_get_name, items)), list(map(_get_name, old_items))
    for name in names:
        if names.count(name) > max(old_names.count(name), 1):
            raise InputError(f"{name} occurs twice in MISC; give it one value")
    return join_attributes(_restore_managed_items(items, old_items, _get_name, _MANAGED_NAMES))


def get_editable_comments(sentence: Sentence) -> list[str]:
    """Return the comments that are not managed, without their `#`."""
    return [line[1:].strip() for line in sentence.comments if get_comment_key(line) not in _MANAGED_KEYS]


def set_comments(sentences: list[Sentence], index: int, text: str, used_ids: Container[str]) -> None:
    """Replace the editable comments of `sentences[index]` with the lines of `text`, whose `#` is optional."""
    sentence = sentences[index]
    old_line_by_content = {normalize_whitespace(line[1:]): line for line in sentence.comments}
    lines = []
    for raw_line in text.split("\n"):
        content = normalize_whitespace(raw_line)
        if content not in old_line_by_content:
            content = content.removeprefix("#").strip()
        line = old_line_by_content.get(content, f"# {content}")
        if (key := get_comment_key(line)) not in _MANAGED_KEYS:
            lines += [line] if content else []
        elif line not in sentence.comments:
            raise InputError(f"the comment {key} cannot be edited; use another key, such as {key}_note")
    _validate_comments(lines, sentence, used_ids)
    sentence.comments = _restore_managed_items(lines, sentence.comments, get_comment_key, _MANAGED_KEYS)
    _separate_paragraphs(sentences, index)


def delete_sentence(sentences: list[Sentence], index: int) -> None:
    """Remove `sentences[index]`. The next sentence takes over the start of its document and paragraph."""
    deleted = sentences.pop(index)
    if index == len(sentences):
        return
    successor = sentences[index]
    if successor.starts_document:
        prefixes: tuple[str, ...] = ("global.",)
    else:
        prefixes = _DOCUMENT_KEY_PREFIXES + (() if successor.starts_paragraph else ("newpar",))
    keys = set(map(get_comment_key, successor.comments))
    successor.comments[:0] = [
        line
        for line in deleted.comments
        if (key := get_comment_key(line)).startswith(prefixes) and key not in keys
    ]
    _separate_paragraphs(sentences, index)


def _get_name(attribute: str) -> str:
    return attribute.partition("=")[0]


def _normalize_attribute(raw_item: str) -> str:
    name, separator, value = map(normalize_whitespace, raw_item.partition("="))
    if separator and not name:
        raise InputError(f"{raw_item!r} has no name; MISC has the form Gloss=dog|Translit=sobaka")
    return _NAME_BY_LOWERCASE_NAME.get(name.lower(), name) + separator + value


def _restore_managed_items(
    items: list[str], old_items: list[str], get_key: Callable[[str], str], managed_keys: Container[str]
) -> list[str]:
    """Return `items` with each managed item of `old_items` after the item that preceded it."""
    result, position = items[:], 0
    for old_item in old_items:
        keys = list(map(get_key, result))
        if get_key(old_item) in managed_keys:
            result.insert(position, old_item)
            position += 1
        elif get_key(old_item) in keys[position:]:
            position = keys.index(get_key(old_item), position) + 1
    return result


def _validate_comments(lines: list[str], sentence: Sentence, used_ids: Container[str]) -> None:
    keys = list(map(get_comment_key, lines))
    for unique_key in _UNIQUE_KEYS:
        if sum(key.removesuffix(" id") == unique_key for key in keys) > 1:
            raise InputError(f"the comment {unique_key} occurs twice; a sentence can have only one")
    if sentence.id and "sent_id" not in keys:
        raise InputError(f"the comment sent_id is missing; keep the line sent_id = {sentence.id}")
    for key, line in zip(keys, lines, strict=True):
        value = line.partition("=")[2].strip()
        if not key.startswith("sent_id") or line in sentence.comments:
            continue
        if key != "sent_id" or value.split() != [value] or "/" in value:
            raise InputError(
                f"{line[2:]!r} must have the form sent_id = news-12, without spaces or / in the id"
            )
        if value != sentence.id and value in used_ids:
            raise InputError(f"sent_id is {value!r}, but another sentence has that id")


def _separate_paragraphs(sentences: list[Sentence], index: int) -> None:
    """Remove `SpaceAfter=No` before `sentences[index]` if it starts a paragraph, because UD forbids it."""
    if index == 0 or not sentences[index].starts_paragraph:
        return
    previous = sentences[index - 1]
    if has_space_after((token := previous.tokens[-1]).misc):
        return
    misc = replace_attribute(token.misc, "SpaceAfter", None)
    if previous.multiword_tokens and previous.multiword_tokens[-1].last == len(previous):
        previous.multiword_tokens[-1].misc = misc
    else:
        previous.misc[-1] = misc
