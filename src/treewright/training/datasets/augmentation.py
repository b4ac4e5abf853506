"""Data augmentation of case, punctuation and spacing, so that a model does not depend on one typing style."""

from collections import Counter, defaultdict
from random import Random

from treewright.document.sentence import Sentence

QUOTE_PAIRS = (('"', '"'), ("“", "”"), ("«", "»"), ("„", "“"))
_OPENING_QUOTES = ("«", "„")
_CLOSING_QUOTES = ("»", "”")
_AMBIGUOUS_QUOTES = ('"', "“")
_ALL_QUOTES = (*_AMBIGUOUS_QUOTES, *_OPENING_QUOTES, *_CLOSING_QUOTES)
_DASHES = ("–", "—", "--")
ELLIPSES = ("...", "…")
# Cumulative probabilities of the form augmentations.
_UPPERCASE_THRESHOLD = 0.02
_LOWERCASE_THRESHOLD = 0.05
_TITLE_CASE_THRESHOLD = 0.06
_PUNCTUATION_STYLE_THRESHOLD = 0.2
_MIN_TITLE_CASE_LENGTH = 4
# Cumulative probabilities of the spacing augmentations.
_SPACE_EVERYWHERE_THRESHOLD = 0.015
_NO_SPACE_AFTER_COMMA_THRESHOLD = 0.03
_MIN_SINGLE_WORD_OCCURRENCE_COUNT = 10


def augment_forms(forms: list[str], rng: Random) -> list[str]:
    """Return `forms`, at random in another case or with another style of quotes, dashes and ellipses."""
    random_value = rng.random()
    if random_value < _UPPERCASE_THRESHOLD:
        return [form.upper() for form in forms]
    if random_value < _LOWERCASE_THRESHOLD:
        return [form.lower() for form in forms]
    if random_value < _TITLE_CASE_THRESHOLD:
        return [form.capitalize() if len(form) >= _MIN_TITLE_CASE_LENGTH else form for form in forms]
    if random_value < _PUNCTUATION_STYLE_THRESHOLD:
        return _restyle_punctuation(forms, rng)
    return forms


def augment_spacing(forms: list[str], separators: list[str], rng: Random) -> list[str]:
    """Return `separators`, the whitespace after each form, at random all spaces or with none after commas."""
    random_value = rng.random()
    if random_value < _SPACE_EVERYWHERE_THRESHOLD:
        return [" "] * len(separators)
    if random_value < _NO_SPACE_AFTER_COMMA_THRESHOLD:
        return [
            "" if form in ",;" and next_form.isalpha() else separator
            for form, separator, next_form in zip(forms, separators, [*forms[1:], ""], strict=True)
        ]
    return separators


def find_ambiguous_contractions(sentences: list[Sentence]) -> dict[tuple[str, str], list[str]]:
    """Return single words whose form is more often a contraction, such as Portuguese "nos".

    The key is the UPOS of the word and the UPOS of the next word.
    """
    contraction_counts = Counter(token.form for sentence in sentences for token in sentence.multiword_tokens)
    word_counts: Counter[tuple[str, str, str]] = Counter()
    for sentence in sentences:
        multiword_indices = {
            index for token in sentence.multiword_tokens for index in range(token.first - 1, token.last)
        }
        for index, form in enumerate(sentence.forms[:-1]):
            if form in contraction_counts and index not in multiword_indices:
                word_counts[form, sentence.upos[index], sentence.upos[index + 1]] += 1
    forms_by_context = defaultdict(list)
    for (form, upos, next_upos), count in sorted(word_counts.items()):
        if _MIN_SINGLE_WORD_OCCURRENCE_COUNT <= count < contraction_counts[form]:
            forms_by_context[upos, next_upos].append(form)
    return dict(forms_by_context)


def _restyle_punctuation(forms: list[str], rng: Random) -> list[str]:
    opening_quote, closing_quote = rng.choice(QUOTE_PAIRS)
    dash, ellipsis = rng.choice(_DASHES), rng.choice(ELLIPSES)
    is_quote_open = False
    restyled_forms = []
    for form in forms:
        if form in _ALL_QUOTES:
            is_quote_open = form in _OPENING_QUOTES or (form in _AMBIGUOUS_QUOTES and not is_quote_open)
            form = opening_quote if is_quote_open else closing_quote
        elif form in _DASHES:
            form = dash
        elif form in ELLIPSES:
            form = ellipsis
        restyled_forms.append(form)
    return restyled_forms
