"""Learn the prefix and suffix rules that expand the multiword tokens that a training text lacks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from treewright.model_format.manifest import MultiwordTables
from treewright.runtime.features.hashed_features import count_common_prefix
from treewright.runtime.segmentation.multiword_tokens import split_multiword_token

_MIN_STEM_LENGTH = 3
# An alphabetic affix must occur with many stems, or unrelated words with the same ending would be split.
_MIN_STEMS_PER_AFFIX = 10
# A single letter is a clitic, as in Hebrew or Arabic, if it is one in this fraction of the distinct tokens
# that have it in that position. Otherwise it is an inflection.
_MIN_CLITIC_LETTER_FRACTION = 0.02


class _Affix(NamedTuple):
    """The key of a rule. Of two rules that match a token, the greater one applies."""

    length: int
    is_suffix: bool
    text: str

    def has_match(self, token: str) -> bool:
        """Return whether `token` consists of this affix and a stem."""
        has_affix = token.endswith(self.text) if self.is_suffix else token.startswith(self.text)
        return has_affix and len(token) > self.length


def learn_affix_tables(
    words_by_token: Mapping[str, list[str]], word_forms: Collection[str], function_words: Collection[str]
) -> MultiwordTables:
    """Return the affix rules for `words_by_token`. `word_forms` are the distinct forms of all words.

    An alphabetic rule is kept only if it expands more tokens correctly than the rules that it overrides.
    """
    tables = MultiwordTables()
    correct_tokens: set[str] = set()
    for affix, stem_counts in sorted(_count_stems(words_by_token).items()):
        ((words, stem_count),) = stem_counts.most_common(1)
        is_alphabetic = affix.text.isalpha()
        if is_alphabetic and stem_count < _MIN_STEMS_PER_AFFIX:
            continue
        tokens = set(filter(affix.has_match, words_by_token))
        if is_alphabetic and affix.length == 1:
            # Contractions of function words, such as Portuguese "naquele", are a closed class.
            stem_index = 0 if affix.is_suffix else -1
            open_class_count = sum(
                len(expansion := words_by_token[token]) == len(words)
                and expansion[-1 - stem_index] == words[-1 - stem_index]
                and expansion[stem_index] not in function_words
                for token in tokens
            )
            token_count = len(tokens.union(filter(affix.has_match, word_forms)))
            is_inflection = stem_count < _MIN_CLITIC_LETTER_FRACTION * token_count
            if is_inflection or open_class_count < _MIN_STEMS_PER_AFFIX:
                continue
        rules = tables.suffixes if affix.is_suffix else tables.prefixes
        rules[affix.text] = list(words)
        expanded_tokens = {
            token for token in tokens if split_multiword_token(token, tables) == words_by_token[token]
        }
        if is_alphabetic and len(expanded_tokens) <= len(tokens & correct_tokens):
            del rules[affix.text]
        else:
            correct_tokens = (correct_tokens - tokens) | expanded_tokens
    return tables


def _count_stems(words_by_token: Mapping[str, list[str]]) -> dict[_Affix, Counter[tuple[str, ...]]]:
    """Return, for each affix, the number of stems with which it has each expansion."""
    stem_counts: dict[_Affix, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for token, words in words_by_token.items():
        leading_length = count_common_prefix(token, words[0])
        trailing_length = count_common_prefix(token[::-1], words[-1][::-1])
        if _MIN_STEM_LENGTH <= leading_length < len(token) and leading_length >= trailing_length:
            suffix = token[leading_length:]
            stem_counts[_Affix(len(suffix), True, suffix)][words[0][leading_length:], *words[1:]] += 1
        elif _MIN_STEM_LENGTH < trailing_length < len(token):
            prefix = token[:-trailing_length]
            stem_counts[_Affix(len(prefix), False, prefix)][*words[:-1], words[-1][:-trailing_length]] += 1
    return stem_counts
