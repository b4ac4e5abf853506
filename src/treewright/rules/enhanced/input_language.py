"""Determine the language of annotated sentences without a model, to select their profile."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, groupby

from treewright.document.sentence import Sentence
from treewright.errors import defer_input_error
from treewright.rules.enhanced.profile import PROFILE_FILE_NAME
from treewright.rules.language_data import find_bundled_file
from treewright.rules.language_identifier import (
    MAX_IDENTIFIED_CHARACTERS,
    get_comment_language,
    get_file_name_language,
    identify_language,
)


def assign_languages(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Yield `sentences`, and set each missing `Sentence.lang` for which there is evidence.

    The evidence is, in order of precedence, the sentence's language comment, a UD file name, and the text.
    """
    with defer_input_error(sentences) as valid_sentences:
        for file_name, file_sentences in groupby(valid_sentences, _get_file_name):
            if file_lang := get_file_name_language(file_name):
                for sentence in file_sentences:
                    sentence.lang = sentence.lang or get_comment_language(sentence) or file_lang
                    yield sentence
            else:
                yield from _assign_identified_languages(file_sentences)


def _assign_identified_languages(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    """Assign the language of the first sentences, until another is identified with high confidence."""
    first_sentences, text = [], ""
    for sentence in sentences:
        first_sentences.append(sentence)
        text += f"{sentence.text} "
        if len(text) >= MAX_IDENTIFIED_CHARACTERS or sentence.lang:
            break
    identification = identify_language(text)
    current_lang = identification.lang if identification.is_likely else None
    for sentence in chain(first_sentences, sentences):
        sentence.lang = sentence.lang or get_comment_language(sentence)
        if sentence.lang is None:
            identification = identify_language(sentence.text)
            sentence.lang = identification.lang if identification.is_confident else current_lang
        # Only a language with a profile becomes the default, so a quotation does not affect later sentences.
        if sentence.lang and has_bundled_profile(sentence.lang):
            current_lang = sentence.lang
        yield sentence


@cache
def has_bundled_profile(lang: str) -> bool:
    """Return whether `lang` has a bundled enhancement profile."""
    return find_bundled_file(lang, PROFILE_FILE_NAME) is not None


def _get_file_name(sentence: Sentence) -> str:
    return (sentence.source_info.origin or "").rpartition(":")[0]
