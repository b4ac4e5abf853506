"""Add the letters of a script that a multilingual encoder lacks, such as Coptic, to its vocabulary."""

import json
from collections import Counter

from tokenizers import Tokenizer

from treewright.progress import logger
from treewright.runtime.features.subwords import MAX_WINDOW_SUBWORD_COUNT, SubwordEncoder
from treewright.training.pretrained.vocabulary_pruning import REQUIRED_CHARACTER_PATTERN

# A smaller fraction of the characters comes from foreign names, and does not justify new subwords.
_MIN_MISSING_CHARACTER_FRACTION = 0.002


def add_missing_letters(tokenizer: Tokenizer, form_counts: Counter[str]) -> Tokenizer:
    """Return a tokenizer in which each unknown letter of `form_counts` replaces a letter of an unused script.

    The ids do not change, so each new letter has a distinct pretrained embedding. `tokenizer` is returned
    unchanged unless it is a unigram model that has enough unused letters.
    """
    encode_word = SubwordEncoder(tokenizer, MAX_WINDOW_SUBWORD_COUNT, cache_size=0).encode_word
    characters = "".join(set("".join(form_counts)))
    alphabet = set(characters + characters.swapcase())
    missing_letters = {letter for letter in alphabet if encode_word(letter).unknown_letter_count}
    missing_count = sum(
        count * sum(map(missing_letters.__contains__, form))
        for form, count in form_counts.items()
        if not missing_letters.isdisjoint(form)
    )
    character_count = sum(count * len(form) for form, count in form_counts.items())
    if missing_count <= _MIN_MISSING_CHARACTER_FRACTION * character_count:
        return tokenizer
    definition = json.loads(tokenizer.to_str())
    if definition["model"]["type"] != "Unigram":
        return tokenizer
    # The most frequent subwords are first, and their embeddings are the most distinct.
    unused_entries = [
        entry
        for entry in definition["model"]["vocab"]
        if len(text := entry[0]) == 1
        and text.isalpha()
        and text not in alphabet
        and not REQUIRED_CHARACTER_PATTERN.match(text)
    ]
    if len(unused_entries) < len(missing_letters):
        return tokenizer
    for entry, letter in zip(unused_entries, sorted(missing_letters), strict=False):
        entry[0] = letter
    logger.info(f"adding {len(missing_letters)} letters that the encoder was not pretrained on")
    return Tokenizer.from_str(json.dumps(definition))
