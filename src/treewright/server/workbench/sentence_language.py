"""Recover the language in which a short sentence was parsed, so that an edit re-parses it in the same one.

The parser detects the language of raw text by paragraph, but that of a line or of CoNLL-U by sentence, and a
file does not record which applied. Both are detected again, and the sentence's tags decide between them.
"""

from collections.abc import Callable
from functools import lru_cache

from treewright.document.review_status import TAG_COLUMNS
from treewright.document.sentence import Sentence, get_column
from treewright.pipeline import Pipeline
from treewright.runtime.annotation.foreign_text import has_foreign_annotation

MAX_AMBIGUOUS_WORD_COUNT = 12
"""The language of a longer sentence does not depend on its paragraph in practice."""

_CACHE_SIZE = 256


def recover_language(
    sentence: Sentence, context: tuple[str, str], select_pipeline: Callable[[str | None], Pipeline]
) -> str | None:
    """Return a language of the model, or None for foreign text.

    `context` is the text before and after `sentence` in its paragraph. `select_pipeline` returns the pipeline
    for a language, or for None the pipeline that detects it.
    """
    if has_foreign_annotation(sentence):
        return None
    nlp, forms = select_pipeline(None), tuple(sentence.forms)
    languages = [_parse_forms(nlp, forms).lang]
    if any(context):
        languages.insert(0, _detect_paragraph_language(nlp, sentence.text, *context))
    candidates = [lang for lang in dict.fromkeys(languages) if lang in nlp.languages]
    if len(candidates) < 2:
        return next(iter(candidates), None)
    return max(
        candidates, key=lambda lang: _count_equal_tags(sentence, _parse_forms(select_pipeline(lang), forms))
    )


@lru_cache(_CACHE_SIZE)
def _parse_forms(nlp: Pipeline, forms: tuple[str, ...]) -> Sentence:
    return nlp.complete(Sentence.from_forms(list(forms)))


@lru_cache(_CACHE_SIZE)
def _detect_paragraph_language(nlp: Pipeline, text: str, text_before: str, text_after: str) -> str | None:
    midpoint = len(text_before) + 1 + len(text) // 2
    sentences = nlp(f"{text_before} {text} {text_after}").sentences
    return next((item.lang for item in sentences if item.span and item.span[1] > midpoint), None)


def _count_equal_tags(first: Sentence, second: Sentence) -> int:
    return sum(
        first_cell == second_cell
        for column in TAG_COLUMNS
        for first_cell, second_cell in zip(get_column(first, column), get_column(second, column), strict=True)
    )
