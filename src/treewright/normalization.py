"""Unicode, whitespace and punctuation normalization. Standard library only."""

import re
import unicodedata

APOSTROPHES = "'’ʼ‘´"
STRESS_MARK_PATTERN = r"(?<=\p{Cyrillic})[\u0300\u0301]"
"""A pattern for the `regex` library. Apply it before NFC, which composes ѐ and ѝ into single code points."""

_PUNCTUATION_TABLE = str.maketrans(dict.fromkeys(APOSTROPHES, "'") | dict.fromkeys("\u2010\u2011", "-"))
_BACKTICK_APOSTROPHE_PATTERN = re.compile(r"(?<!`)`(?=\w)")


def normalize_nfc(text: str) -> str:
    """Return `text` in Unicode Normalization Form C."""
    return unicodedata.normalize("NFC", text)


def normalize_whitespace(text: str) -> str:
    """Return `text` in NFC, stripped, with each run of whitespace replaced by one space."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def lowercase_nfc(word: str) -> str:
    """Return a form or lemma in lowercase NFC, which is how word lists store it."""
    return unicodedata.normalize("NFC", word.lower())


def normalize_punctuation(form: str) -> str:
    """Replace the variants of apostrophe and hyphen in `form` with ASCII. The length does not change."""
    return replace_backtick_apostrophes(form).translate(_PUNCTUATION_TABLE)


def replace_backtick_apostrophes(text: str) -> str:
    """Replace each single backtick that precedes a word character with an apostrophe."""
    return _BACKTICK_APOSTROPHE_PATTERN.sub("'", text) if "`" in text else text
