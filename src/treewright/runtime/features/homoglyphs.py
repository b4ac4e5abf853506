"""Replace Latin homoglyphs in Cyrillic text with the corresponding Cyrillic letters."""

import re

_LATIN_LETTERS = "aceiopxyëïABCEHIKMOPTXËÏ"
_CYRILLIC_LETTERS = "асеіорхуёїАВСЕНІКМОРТХЁЇ"
_HOMOGLYPH_TABLE = str.maketrans(_LATIN_LETTERS, _CYRILLIC_LETTERS)
_LANGUAGES_WITH_DOTTED_I = ("be", "uk", "kk", "rue")

_CYRILLIC = "\u0400-\u04ff"
_CYRILLIC_PATTERN = re.compile(f"[{_CYRILLIC}]")
_HOMOGLYPH_PATTERN = re.compile(f"[{_LATIN_LETTERS}]")
_WORD_PATTERN = re.compile(r"[^\W\d_](?:[^\W\d_]|['’\u0300\u0301])*")
# Two Latin capitals before a Cyrillic suffix are an acronym or a Roman numeral: "PCшник", "XXв".
_CONVERTIBLE_WORD_PATTERN = re.compile(rf"(?![A-Z]{{2}}.*[а-я])[{_CYRILLIC}{_LATIN_LETTERS}'’ʼ\u0300\u0301]+")
_ONE_LETTER_WORDS = frozenset("cio")
# A one-letter word precedes a Cyrillic word, possibly after a number or an opening quote.
_NEXT_WORD_PATTERN = re.compile(rf"(?:[«„“\"] )?(?:\d\S* )?[a-zA-Z]{{0,2}}[{_CYRILLIC}]|\d")


def replace_latin_homoglyphs(forms: list[str], lang: str | None = None) -> list[str]:
    """Return `forms` with Latin homoglyphs replaced by Cyrillic letters, or `forms` itself if it has none.

    This changes words that mix both scripts, and the words "c", "o" and "i" within Cyrillic text. If `lang`
    has no Cyrillic "і", the word "i" is kept.
    """
    text = "".join(forms)
    if text.isascii() or not (_HOMOGLYPH_PATTERN.search(text) and _CYRILLIC_PATTERN.search(text)):
        return forms
    new_forms = forms[:]
    for index, form in enumerate(forms):
        if not _HOMOGLYPH_PATTERN.search(form):
            continue
        if len(form) > 1:
            new_forms[index] = (
                form if form.isascii() or "/" in form else _WORD_PATTERN.sub(_convert_word, form)
            )
        elif _is_cyrillic_function_word(new_forms, index, lang):
            new_forms[index] = form.translate(_HOMOGLYPH_TABLE)
    return new_forms


def _convert_word(match: re.Match[str]) -> str:
    """Convert a run of letters if every Latin letter has a homoglyph and the word is likely Cyrillic."""
    word = match[0]
    cyrillic_letters = _CYRILLIC_PATTERN.findall(word)
    is_cyrillic = 2 * len(cyrillic_letters) >= len(word) or set(cyrillic_letters).difference(
        _CYRILLIC_LETTERS
    )
    return (
        word.translate(_HOMOGLYPH_TABLE)
        if is_cyrillic and _CONVERTIBLE_WORD_PATTERN.fullmatch(word)
        else word
    )


def _is_cyrillic_function_word(forms: list[str], index: int, lang: str | None) -> bool:
    letter = forms[index]
    if letter.lower() not in _ONE_LETTER_WORDS:
        return False
    if letter in "iI" and lang is not None and lang not in _LANGUAGES_WITH_DOTTED_I:
        return False
    # Within a sentence, a capital is a name or a numeral: "витамин C", "Пётр I".
    if letter.isupper() and any(form[0].isalnum() for form in forms[:index]):
        return False
    return bool(_NEXT_WORD_PATTERN.match(" ".join(forms[index + 1 : index + 4])))
