"""The tokens from which training text is rendered, and edits that several augmentations share."""

from dataclasses import dataclass
from random import Random

from treewright.document.sentence import BLANK, Sentence
from treewright.formats.plain_text import get_token_separators
from treewright.runtime.segmentation.segmenter import MULTIWORD_END, TOKEN_END

_PHRASE_LENGTH_RANGE = (1, 8)
_CONTENT_TAGS = ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM")
_PHRASE_END_TAGS = ("NOUN", "PROPN", "NUM")


@dataclass(slots=True)
class TextToken:
    """A token, the whitespace after it, and its boundary class, which is None if it must not be trained."""

    form: str
    separator: str = " "
    upos: str = BLANK
    boundary: int | None = TOKEN_END


TokenList = list[TextToken]
"""The tokens of one sentence, which is never empty."""


def extract_tokens(sentence: Sentence) -> TokenList:
    """Return new tokens for `sentence`. A multiword token has the UPOS of its first word."""
    return [
        TextToken(
            token.form,
            separator,
            sentence.upos[token.first - 1],
            MULTIWORD_END if token.last > token.first else TOKEN_END,
        )
        for token, separator in zip(sentence.tokens, get_token_separators(sentence), strict=True)
    ]


def create_punctuation(form: str, separator: str = " ") -> TextToken:
    """Return a punctuation token."""
    return TextToken(form, separator, "PUNCT")


def is_delimited(tokens: TokenList, index: int) -> bool:
    """Return whether whitespace precedes a token, and whitespace or final punctuation follows it."""
    has_space_before = index == 0 or bool(tokens[index - 1].separator)
    return has_space_before and (
        bool(tokens[index].separator) or tokens[(index + 1) % len(tokens)].form in ".,"
    )


def replace_final_punctuation(tokens: TokenList, form: str) -> TokenList:
    """Return `tokens` with `form`, or nothing if it is empty, instead of their final punctuation."""
    end = len(tokens)
    while end > 1 and not tokens[end - 1].form.strip(".!?…;:,"):
        end -= 1
    tokens[end - 1].separator = "" if form else " "
    return [*tokens[:end], create_punctuation(form)] if form else tokens[:end]


def capitalize_first_token(tokens: TokenList) -> None:
    """Convert the first character of `tokens` to uppercase."""
    tokens[0].form = tokens[0].form[:1].upper() + tokens[0].form[1:]


def sample_phrase(tokens: TokenList, rng: Random, start_tags: tuple[str, ...] = _CONTENT_TAGS) -> TokenList:
    """Return a few consecutive tokens without punctuation, if possible from a `start_tags` word to a noun."""
    starts = [index for index, token in enumerate(tokens) if token.upos in start_tags]
    start = rng.choice(starts) if starts else 0
    phrase = tokens[start : start + 1]
    for token in tokens[start + 1 : start + rng.randint(*_PHRASE_LENGTH_RANGE)]:
        if token.upos == "PUNCT" and token.form != "-":
            break
        phrase.append(token)
    for tags in (_PHRASE_END_TAGS, _CONTENT_TAGS):
        if ends := [end for end, token in enumerate(phrase, 1) if token.upos in tags]:
            phrase = phrase[: ends[-1]]
            break
    phrase[-1].separator = " "
    return phrase
