"""Identify the language of a text with CLD3, and read the language that a sentence or file name declares."""

import re
from functools import cache
from typing import Any, NamedTuple

from treewright.document.sentence import Sentence
from treewright.document.tagsets import make_word_set
from treewright.filesystem.text_files import PathLike, get_base_name
from treewright.rules.language_data import NEUTRAL_LANGUAGE

LANGUAGE_COMMENT_KEY = "lang"
MAX_IDENTIFIED_CHARACTERS = 1000

# CLD3 gives all languages the same prior, so most of its false positives are outside this set.
_COMMON_LANGUAGES = make_word_set(
    "ar bn cs da de el en es fa fi fr he hi hu hy id it ja ka ko nl no pl pt ro ru sv ta th tr uk vi zh"
)
# CLD3 also has Yoruba, but identifies it as Vietnamese if it is written with tone marks.
IDENTIFIABLE_LANGUAGES = _COMMON_LANGUAGES | make_word_set(
    "af am az be bg bs ca ceb co cy eo et eu fil fy ga gd gl gu ha haw hmn hr ht ig is jv kk km kn ku ky la "
    "lb lo lt lv mg mi mk ml mn mr ms mt my ne ny pa ps sd si sk sl sm sn so sq sr st su sw te tg ur uz xh "
    "yi zu"
)
# Each pair is a minimum `Identification.letter_count` and the minimum probability that it requires.
_COMMON_LANGUAGE_THRESHOLDS = ((60, 0.5), (30, 0.9), (20, 0.99))
_OTHER_LANGUAGE_THRESHOLDS = ((60, 0.9), (40, 0.99))
_MIN_LIKELY_PROBABILITY = 0.9
_MIN_LIKELY_LETTER_COUNT = 12
_MIN_DISTINCT_WORD_RATE = 0.4  # Below this rate, repeated words are dropped, because they add no evidence.

_CODE_BY_ALIAS = {"iw": "he", "nb": "no", "nn": "no", "tl": "fil"}
_COMMENT_KEYS = (LANGUAGE_COMMENT_KEY, "language", "meta::lang", "meta::language")
_LANGUAGE_TAG_PATTERN = re.compile(r"([A-Za-z]{2,3})(?:[-_][\w-]+)?")
_UD_FILE_NAME_PATTERN = re.compile(r"([a-z]{2,3})_[a-z0-9]+-ud-")
# URLs, addresses, hashtags, paths and numbers.
_NON_WORD_PATTERN = re.compile(r"(?<![!-~])[!-~]*?[#$/-9=@\\_][!-~]*")
_REPEATED_LETTER_PATTERN = re.compile(r"(\w)\1{3,}")
_FIRST_THREE_BYTE_CHARACTER = "\u0800"
_THREE_BYTE_LETTER_WEIGHT = 3


class Identification(NamedTuple):
    """The most probable language of a text."""

    lang: str
    probability: float
    letter_count: int
    """The number of letters outside names, in which a letter of an Asian script counts three times."""

    @property
    def is_confident(self) -> bool:
        """Whether the result is reliable without other evidence."""
        if self.lang not in IDENTIFIABLE_LANGUAGES:
            return False
        is_common = self.lang in _COMMON_LANGUAGES
        thresholds = _COMMON_LANGUAGE_THRESHOLDS if is_common else _OTHER_LANGUAGE_THRESHOLDS
        return any(
            self.letter_count >= min_letter_count and self.probability >= min_probability
            for min_letter_count, min_probability in thresholds
        )

    @property
    def is_likely(self) -> bool:
        """Whether the result is reliable if other evidence supports it."""
        return self.is_confident or (
            self.lang in _COMMON_LANGUAGES
            and self.letter_count >= _MIN_LIKELY_LETTER_COUNT
            and self.probability >= _MIN_LIKELY_PROBABILITY
        )


def identify_language(text: str) -> Identification:
    """Identify the language of the start of `text`, ignoring URLs, numbers and other non-words."""
    text = _NON_WORD_PATTERN.sub(" ", text[:MAX_IDENTIFIED_CHARACTERS])
    text = _REPEATED_LETTER_PATTERN.sub(r"\1", text)
    words = text.split()
    if len(distinct_words := dict.fromkeys(words)) < _MIN_DISTINCT_WORD_RATE * len(words):
        text = " ".join(distinct_words)
    # CLD3 deletes repetitive text, and has a fixed result for the case that nothing remains.
    if (prediction := predict_language(text)) == _predict_for_empty_text():
        return Identification(NEUTRAL_LANGUAGE, 0.0, 0)
    return Identification(*prediction, _count_weighted_letters(text))


def has_identifiable_length(text: str) -> bool:
    """Return False if `text` is too short for any likely result. Its bytes bound its weighted letters."""
    return len(text.encode(errors="replace")) >= _MIN_LIKELY_LETTER_COUNT


def predict_language(text: str) -> tuple[str, float]:
    """Return CLD3's language code and probability for `text`, without the checks of `identify_language`."""
    result = _load_identifier().FindLanguage(text.encode(errors="replace"))
    # The classes of romanized text, such as "hi-Latn", are mostly false positives on misspelled text.
    is_romanized = result.language.endswith("-Latn")
    return NEUTRAL_LANGUAGE if is_romanized else normalize_language_code(result.language), result.probability


def normalize_language_code(code: str) -> str:
    """Return the code that the identifier uses for `code`, such as `pt` for `pt-BR` and `no` for `nb`."""
    primary_code = code.replace("_", "-").partition("-")[0].lower()
    return _CODE_BY_ALIAS.get(primary_code, primary_code)


def is_identifiable_language(code: str) -> bool:
    """Return whether CLD3 supports `code`. A code with a script subtag, such as `uz-Cyrl`, is excluded."""
    has_script_subtag = any(len(subtag) == 4 for subtag in re.split("[-_]", code)[1:])
    return normalize_language_code(code) in IDENTIFIABLE_LANGUAGES and not has_script_subtag


def get_comment_language(sentence: Sentence) -> str | None:
    """Return the primary language code in a comment such as `# lang = pt-BR`, or None."""
    if "lang" not in "".join(sentence.comments):  # This test is much faster than parsing the comments.
        return None
    matches = (_LANGUAGE_TAG_PATTERN.fullmatch(sentence.comment(key) or "") for key in _COMMENT_KEYS)
    return next((match[1].lower() for match in matches if match), None)


def get_file_name_language(path: PathLike) -> str | None:
    """Return the language code in a UD file name such as `en_ewt-ud-dev.conllu`, or None."""
    match = _UD_FILE_NAME_PATTERN.match(get_base_name(path).name)
    return match[1] if match else None


@cache
def _predict_for_empty_text() -> tuple[str, float]:
    return predict_language("")


@cache
def _load_identifier() -> Any:
    import gcld3

    return gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=MAX_IDENTIFIED_CHARACTERS)


def _count_weighted_letters(text: str) -> int:
    """Count the letters of `text`, except in capitalized words after the first, which may be names."""
    words = (text.lower() if text.isupper() else text).split()
    words = [word for word in words if len(word) > 1 or not word.isascii()]  # Exclude letter-spaced text.
    lowercase_words = [word for word in words[1:] if word == word.lower() or _has_three_byte_letter(word)]
    if words and (lowercase_words or _has_three_byte_letter(words[0])):
        lowercase_words.append(words[0])
    return sum(
        _THREE_BYTE_LETTER_WEIGHT if letter >= _FIRST_THREE_BYTE_CHARACTER else 1
        for letter in filter(str.isalpha, "".join(lowercase_words))
    )


def _has_three_byte_letter(word: str) -> bool:
    return max(filter(str.isalpha, word), default="") >= _FIRST_THREE_BYTE_CHARACTER
