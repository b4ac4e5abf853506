"""Insert abbreviations and initials into sentences: mined from text, or truncated from its words."""

import re
from collections.abc import Iterable
from itertools import accumulate
from random import Random

from treewright.training.datasets.segmentation.abbreviation_mining import Context, mine_abbreviations
from treewright.training.datasets.segmentation.conventions import Conventions
from treewright.training.datasets.segmentation.tokens import (
    TextToken,
    TokenList,
    create_punctuation,
    is_delimited,
)

# Probabilities per sentence that has a suitable position.
_TRUNCATION_PROBABILITY = 0.09
_INSERTION_PROBABILITIES = {Context.proper_name: 0.08, Context.number: 0.04, Context.lowercase: 0.01}
_INITIALS_PROBABILITY = 0.04
_FINAL_ABBREVIATION_PROBABILITY = 0.06
_FINAL_NUMBER_PROBABILITY = 0.25  # of an abbreviation and a number instead, as in "Jan. 3."
_REPEAT_PROBABILITY = 0.4  # of another edit of the same type, as in "Mfg. Co."
_FREQUENCY_EXPONENT = 0.4  # flattens the distribution, so that rare abbreviations are learned
_VOWELS = "aeiouyáéíóúâêôãõаеёиоуыэюяіїєъь"
_TRUNCATION_POINT_PATTERN = re.compile(rf"[^{_VOWELS}](?=[{_VOWELS}])")
_MAX_TRUNCATED_LENGTH = 4
_CONTRACTION_PROBABILITY = 0.3
_LOWERCASE_CONTEXT_PROBABILITY = 0.15  # of also truncating nouns that precede a lowercase word
_NOUN_TAGS = ("NOUN", "PROPN")


class AbbreviationInserter:
    """Edits the sentences of one language."""

    def __init__(self, conventions: Conventions, text_lines: Iterable[str]) -> None:
        self._conventions = conventions
        self._distributions = {
            context: (list(counts), list(accumulate(count**_FREQUENCY_EXPONENT for count in counts.values())))
            for context, counts in mine_abbreviations(text_lines).items()
            if counts
        }

    def insert_abbreviations(self, tokens: TokenList, rng: Random) -> None:
        """Edit `tokens` in place, at random."""
        if rng.random() < _FINAL_ABBREVIATION_PROBABILITY:
            self._insert_final_abbreviation(tokens, rng)
        probability = _TRUNCATION_PROBABILITY
        while rng.random() < probability and self._truncate_noun(tokens, rng):
            probability = _REPEAT_PROBABILITY
        for context, probability in _INSERTION_PROBABILITIES.items():
            if context in self._distributions and rng.random() < probability:
                self._insert_mined_abbreviation(tokens, context, rng)
        if rng.random() < _INITIALS_PROBABILITY:
            self._insert_initials(tokens, rng)

    def _sample_mined_abbreviation(self, context: Context, rng: Random) -> str:
        forms, cumulative_weights = self._distributions[context]
        return rng.choices(forms, cum_weights=cumulative_weights)[0]

    def _build_tokens(self, abbreviation: str, upos: str) -> TokenList:
        if self._conventions.has_whole_abbreviations:
            return [TextToken(f"{abbreviation}.", " ", upos)]
        return [TextToken(abbreviation, "", upos), create_punctuation(".")]

    def _insert_mined_abbreviation(self, tokens: TokenList, context: Context, rng: Random) -> None:
        if indices := _find_insertion_indices(tokens, context):
            index, abbreviation = rng.choice(indices), self._sample_mined_abbreviation(context, rng)
            if index == 0:
                abbreviation = abbreviation[0].upper() + abbreviation[1:]
            # The abbreviation replaces a preceding noun, as "ул." does for "улице".
            replaces_noun = index > 1 and tokens[index - 1].upos == "NOUN" and is_delimited(tokens, index - 1)
            tokens[index - replaces_noun : index] = self._build_tokens(abbreviation, "NOUN")

    def _insert_initials(self, tokens: TokenList, rng: Random) -> None:
        names = [token.form for token in tokens if token.form.istitle() and token.form.isalpha()]
        if names and (indices := _find_insertion_indices(tokens, Context.proper_name)):
            index = rng.choice(indices)
            for name in rng.choices(names, k=rng.randint(1, 2)):
                initial = self._abbreviate_word(name, rng) if rng.random() < _REPEAT_PROBABILITY else None
                tokens[index:index] = self._build_tokens(
                    initial if initial and len(initial) <= 3 else name[0], "PROPN"
                )

    def _truncate_noun(self, tokens: TokenList, rng: Random) -> bool:
        """Abbreviate a noun that mostly precedes a name or a number, and return whether there was one."""
        allows_lowercase = rng.random() < _LOWERCASE_CONTEXT_PROBABILITY
        indices = [
            index
            for index, token in enumerate(tokens[:-1])
            if token.upos in _NOUN_TAGS
            and token.separator
            and tokens[index + 1].form[0].isalnum()
            and (allows_lowercase or not tokens[index + 1].form[0].islower())
            and token.form.isalpha()
            and is_delimited(tokens, index)
        ]
        if not indices:
            return False
        index = rng.choice(indices)
        if abbreviation := self._abbreviate_word(tokens[index].form, rng):
            tokens[index : index + 1] = self._build_tokens(abbreviation, tokens[index].upos)
        return True

    def _abbreviate_word(self, word: str, rng: Random) -> str | None:
        """Return a prefix of `word` that ends before a vowel, or for ASCII possibly its consonants."""
        lowercase = word.lower()
        matches = _TRUNCATION_POINT_PATTERN.finditer(lowercase[:-1], 0, _MAX_TRUNCATED_LENGTH + 1)
        candidates = [word[: match.end()] for match in matches]
        if word.isascii() and word.istitle() and rng.random() < _CONTRACTION_PROBABILITY:
            consonants = [letter for letter in lowercase[1:] if letter not in _VOWELS]
            candidates = [
                word[0] + "".join(consonants[:length] + consonants[length:][-1:]) for length in (0, 1)
            ]
        # A word that can end a sentence would train the network to miss that sentence end.
        final_words = self._conventions.final_words
        candidates = [form for form in candidates if len(form) == 1 or form.lower() not in final_words]
        return rng.choice(candidates) if candidates else None

    def _insert_final_abbreviation(self, tokens: TokenList, rng: Random) -> None:
        """Replace the noun before the final period by an abbreviation, with or without a number."""
        if len(tokens) < 4 or tokens[-1].form != "." or Context.sentence_end not in self._distributions:
            return
        noun = tokens[-2]
        if noun.upos not in _NOUN_TAGS or not tokens[-3].separator or noun.separator:
            return
        if Context.number in self._distributions and rng.random() < _FINAL_NUMBER_PROBABILITY:
            number = TextToken(str(rng.randint(1, 31)), "", "NUM")
            tokens[-2:-1] = [
                *self._build_tokens(self._sample_mined_abbreviation(Context.number, rng), "NOUN"),
                number,
            ]
        else:
            abbreviation = self._sample_mined_abbreviation(Context.sentence_end, rng)
            if abbreviation[0].isupper() == noun.form[0].isupper() or "." in abbreviation:
                # Treebanks disagree on whether this period is a token.
                tokens[-2] = TextToken(abbreviation, "", noun.upos, None)


def _find_insertion_indices(tokens: TokenList, context: Context) -> list[int]:
    """Return the indices of the tokens before which an abbreviation of `context` can be inserted."""

    def is_suitable(token: TextToken, previous_upos: str) -> bool:
        if context is Context.proper_name:
            return token.upos == "PROPN" and token.form[0].isupper() and previous_upos != "PROPN"
        if context is Context.number:
            return token.form[0].isdigit()
        return token.form[0].islower() and previous_upos in ("NUM", "NOUN", "PROPN")

    return [
        index
        for index, token in enumerate(tokens)
        if (index == 0 or tokens[index - 1].separator)
        and is_suitable(token, tokens[index - 1].upos if index else "")
    ]
