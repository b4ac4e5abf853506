"""The maximum sentence length for operations whose cost is quadratic in the word count."""

from treewright.document.sentence import Sentence
from treewright.errors import InputError

MAX_SENTENCE_WORDS = 4000


def validate_sentence_length(sentence: Sentence) -> None:
    """Raise `InputError` if `sentence` has more than `MAX_SENTENCE_WORDS` words."""
    if len(sentence) > MAX_SENTENCE_WORDS:
        raise InputError(
            f"{sentence.location} has {len(sentence)} words, and the limit is {MAX_SENTENCE_WORDS}; "
            "split it, or pass it as raw text"
        )
