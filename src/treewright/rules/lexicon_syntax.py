"""Parser for lexicon lines. docs/grammars.md describes the syntax."""

import re
from functools import lru_cache
from typing import NamedTuple

from treewright.errors import InputError
from treewright.rules.conditions import (
    AGREEMENT_FIELD,
    BRACKETED_PATTERN,
    QUOTED_PATTERN,
    Condition,
    build_condition,
    parse_conditions,
    validate_label,
)

GAP_KEY = "..."
ANY_WORD_KEY = ""

_MAX_GAP_COUNT = 4  # Each gap multiplies the number of partial matches.

_ARC_OPERATOR_REGEX = re.compile(r"\s*(?:->|→|>)\s*(?=\d+(?::\S*)?(?:\s|$))")
_SURE_PREFIX_REGEX = re.compile(r"sure(?::\s*|\s+(?=[{\[]))")
_TOKEN_REGEX = re.compile(rf"(?:{QUOTED_PATTERN}|{BRACKETED_PATTERN}|\S)+")
_ENTRY_WORD_REGEX = re.compile(
    rf"(?:\{{(?P<lemma>[^{{}}]+)\}}|(?P<form>{QUOTED_PATTERN}|[^\[\]{{}}>]*))"
    rf"(?P<conditions>{BRACKETED_PATTERN})?(?:>(?P<head>\d{{1,3}})(?::(?P<label>\S*))?)?"
)
_BULLET_PATTERN = r"(?:(?:[-*•]|\d{1,6}[.)])\s+)?"
_QUOTED_TERM_REGEX = re.compile(rf'{_BULLET_PATTERN}["“]([^"]*)["”][,;]*')
_LABEL_COLUMN_PATTERN = r' *\t\s*(?P<quote>"?)(?P<label>[^\t">#\s][^\t">→#]*+)(?P=quote)'
# A spreadsheet doubles the quotes inside a quoted cell.
_QUOTED_LABELLED_TERM_REGEX = re.compile(
    rf'{_BULLET_PATTERN}["“](?P<text>(?:[^"\t]|"")+)["”]{_LABEL_COLUMN_PATTERN}(?:\s*(?<=\s)#(?:\s.*)?)?'
)
_LABELLED_TERM_REGEX = re.compile(rf"(?P<text>[^\t]++){_LABEL_COLUMN_PATTERN}")
_CONTROL_CHARACTER_REGEX = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TERM_COLUMN_NAMES = ("term", "text", "name", "phrase", "pattern", "entity", "word", "form")
_LABEL_COLUMN_NAMES = ("label", "type", "tag", "category", "class")
# Matches a delimiter between words, but not the commas in 1,000 and N,N-dimethyl.
_COLUMN_DELIMITER_REGEX = re.compile(r'\t|(?:[^\W\d]{2}|")[,;](?:[^\W\d]{2}|")')
_ENTRY_SYNTAX_REGEX = re.compile(r"\{\w|\[[A-Z]{3,}[\]|,]|\[\w+!?=|\s(\.\.\.|…)\s|^sure:")


class EntryWord(NamedTuple):
    """One word of an entry.

    `key` is its form, its lemma in braces, `GAP_KEY` or `ANY_WORD_KEY`. `head` is the 1-based index of
    its head among the words of the entry.
    """

    key: str
    conditions: tuple[Condition, ...] = ()
    head: int | None = None
    label: str | None = None


class LexiconEntry(NamedTuple):
    """A multiword expression with arcs. Gaps are included in `trie_keys`, but not in `words`."""

    source: str
    text: str
    sure: bool
    words: tuple[EntryWord, ...]
    trie_keys: tuple[str, ...]


class LabelledTerm(NamedTuple):
    """A term, and the label in the second column of its line."""

    text: str
    label: str


_GAP_WORD = EntryWord(GAP_KEY)


def parse_lexicon_line(line: str, source: str) -> LexiconEntry | LabelledTerm | str:
    """Return an entry if `line` has arcs, and otherwise a term. A comment is the term ""."""
    line = line.strip()
    if quoted_term := _QUOTED_TERM_REGEX.fullmatch(line):
        return quoted_term[1]
    if labelled_term := _match_labelled_term(_QUOTED_LABELLED_TERM_REGEX, line):
        return labelled_term._replace(text=labelled_term.text.replace('""', '"'))
    if "#" in line:  # In a term, # can be part of a word, as in C# or #MeToo.
        line = re.sub(r"(^|\s+)#.*" if _ARC_OPERATOR_REGEX.search(line) else r"(^|\s+)#(\s.*|$)", "", line)
    if _ARC_OPERATOR_REGEX.search(line):
        return _parse_entry(line, source)
    if "@" in line and ("->" in line or "→" in line):
        raise InputError("this line is a grammar rule; pass its file as grammar (--grammar)")
    if _ENTRY_SYNTAX_REGEX.search(line):
        raise InputError("this entry has no arc; add a head, as in the>2:det, or quote it if it is a term")
    line = re.sub(rf"^{_BULLET_PATTERN}", "", line)  # Word processors insert a tab after a bullet.
    if labelled_term := _match_labelled_term(_LABELLED_TERM_REGEX, line):
        return labelled_term
    if _COLUMN_DELIMITER_REGEX.search(line):
        raise InputError(
            "this line has several columns; write a term and an optional label, which must contain a letter, "
            "with a tab between them, or quote the entire line"
        )
    return line.rstrip(",;")


def is_header_row(row: LabelledTerm) -> bool:
    """Return whether `row` has the usual column names. Raise `InputError` if they are in reverse order."""
    first_name, second_name = row.text.lower(), row.label.lower()
    if first_name in _LABEL_COLUMN_NAMES and second_name in _TERM_COLUMN_NAMES:
        raise InputError(f"the first column is {row.text!r}, but it must be the term; swap the columns")
    return first_name in _TERM_COLUMN_NAMES and second_name in _LABEL_COLUMN_NAMES


def _match_labelled_term(regex: re.Pattern[str], line: str) -> LabelledTerm | None:
    """Return the term that `regex` matches. A second column without a letter is a count, not a label."""
    match = regex.fullmatch(line) if "\t" in line else None
    if match and any(map(str.isalpha, match["label"])):
        if _CONTROL_CHARACTER_REGEX.search(match["label"]):
            raise InputError(f"the label {match['label']!r:.60} has a control character; remove it")
        return LabelledTerm(match["text"].strip(), match["label"].strip())
    return None


def _parse_entry(text: str, source: str) -> LexiconEntry:
    sure_prefix = _SURE_PREFIX_REGEX.match(text)
    body = text[sure_prefix.end() :] if sure_prefix else text
    elements: list[EntryWord] = []
    for token in _TOKEN_REGEX.findall(_ARC_OPERATOR_REGEX.sub(">", body)):
        element = _GAP_WORD if token in (GAP_KEY, "…") else _parse_entry_word(token)
        is_repeated_gap = element == _GAP_WORD and elements[-1:] == [_GAP_WORD]
        if not is_repeated_gap:
            elements.append(element)
    if GAP_KEY in (elements[0].key, elements[-1].key):
        raise InputError(f"a gap ({GAP_KEY}) must be between two words")
    words = [element for element in elements if element.key != GAP_KEY]
    if (gap_count := len(elements) - len(words)) > _MAX_GAP_COUNT:
        raise InputError(
            f"the entry has {gap_count} gaps, but the limit is {_MAX_GAP_COUNT}; split the entry"
        )
    _validate_heads(words)
    trie_keys = tuple(element.key for element in elements)
    return LexiconEntry(source, text, bool(sure_prefix), tuple(words), trie_keys)


@lru_cache(maxsize=100_000)
def _parse_entry_word(token: str) -> EntryWord:
    match = _ENTRY_WORD_REGEX.fullmatch(token)
    if match is None or not (match["lemma"] or match["form"] or match["conditions"]):
        raise InputError(
            f"cannot read {token!r:.200}; expected a word like bucket, {{kick}}, [NOUN] or the>2:det"
        )
    conditions = parse_conditions(match["conditions"] or "")
    if any(condition.field == AGREEMENT_FIELD for condition in conditions):
        raise InputError(f"the condition {AGREEMENT_FIELD} is supported only in grammars")
    key = ANY_WORD_KEY
    if text := match["lemma"] or match["form"]:
        field = "lemma" if match["lemma"] else "form"
        if _is_literal(text):
            (value,) = build_condition(field, f'"{text}"').values
            key = f"{{{value}}}" if match["lemma"] else value
        else:
            conditions.append(build_condition(field, text))
    if match["label"] is not None:
        validate_label(match["label"])
    return EntryWord(key, tuple(conditions), int(match["head"]) if match["head"] else None, match["label"])


def _is_literal(text: str) -> bool:
    """Return whether `text` has no alternatives, wildcards or quotes. One non-initial ' is an apostrophe."""
    if not text.startswith("'"):
        text = text.replace("'", "", 1)
    return not re.search(r"""[|*"'“„«]""", text)


def _validate_heads(words: list[EntryWord]) -> None:
    for word_id, word in enumerate(words, 1):
        if word.head is not None and not 1 <= word.head <= len(words):
            raise InputError(
                f"word {word_id} has the head {word.head}, but the entry has words 1 to {len(words)}; "
                "if it is a term, put it in quotes"
            )
    for word_id, word in enumerate(words, 1):
        ancestor = word.head
        for _ in words:
            ancestor = ancestor and words[ancestor - 1].head
        if ancestor:
            raise InputError(f"the ancestors of word {word_id} form a cycle; leave one word without a head")
