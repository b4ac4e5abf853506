"""Translate a sentence in fragments, for a translator that fails on certain words or on long input."""

from collections.abc import Callable

_CLAUSE_DELIMITERS = tuple(",;:.!?…)—–،؛，；。")
_MAX_COPIED_WORD_FRACTION = 0.5
# A clause boundary is used only if each fragment gets this fraction of the words, which bounds the depth.
_MIN_FRAGMENT_FRACTION = 0.2


def translate_in_fragments(line: str, translate_fragment: Callable[[str], str | None]) -> str | None:
    """Bisect `line` recursively until `translate_fragment` succeeds, and join the translations in order.

    `line` itself is not retried. A single word for which `translate_fragment` returns None is copied. The
    result is None if more than half of the words would be copied.
    """
    words = line.split()
    if len(words) < 2:
        return None
    translations = []
    copied_word_count = 0
    fragment_stack = _split_fragment(words)[::-1]
    while fragment_stack:
        fragment = fragment_stack.pop()
        if translation := translate_fragment(" ".join(fragment)):
            translations.append(translation)
        elif len(fragment) > 1:
            fragment_stack += _split_fragment(fragment)[::-1]
        else:
            translations += fragment
            copied_word_count += 1
            if copied_word_count > _MAX_COPIED_WORD_FRACTION * len(words):
                return None
    return " ".join(translations)


def _split_fragment(words: list[str]) -> list[list[str]]:
    """Split at least two `words` at the clause boundary nearest to the middle, or else in the middle."""
    clause_indices = [
        index
        for index in range(1, len(words))
        if words[index - 1].endswith(_CLAUSE_DELIMITERS)
        and min(index, len(words) - index) >= _MIN_FRAGMENT_FRACTION * len(words)
    ]
    split_index = min(clause_indices, key=lambda index: abs(2 * index - len(words)), default=len(words) // 2)
    return [words[:split_index], words[split_index:]]
