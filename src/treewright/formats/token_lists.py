"""Input that is a list of tokens, or a list of such lists with one for each sentence."""

from collections.abc import Iterator
from typing import Any, Self

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.normalization import normalize_nfc

TokenLists = list[str] | list[list[str]]


class PretokenizedText(str):
    """A text with one line per sentence that also stores its tokens, because a token may contain a space."""

    token_lists: list[list[str]]

    @classmethod
    def from_tokens(cls, items: list[Any], *, allow_phrases: bool) -> Self:
        """Validate and join `items`. The caller prefixes an error message with the name of the text.

        Unless `allow_phrases` is set, raise `InputError` if at least half of the tokens contain a space.
        """
        is_nested = all(isinstance(item, list | tuple) for item in items)
        token_lists = [_normalize_tokens(tokens) for tokens in (items if is_nested else [items]) if tokens]
        all_tokens = [token for tokens in token_lists for token in tokens]
        phrases = [token for token in all_tokens if " " in token]
        if phrases and 2 * len(phrases) >= len(all_tokens) and not allow_phrases:
            raise InputError(
                f"is a list of tokens, but {phrases[0]!r:.60} contains a space; pass several texts as "
                'separate items of pipe or of texts, or set input to "tokens" to keep it as one word'
            )
        text = cls("\n".join(map(" ".join, token_lists)))
        text.token_lists = token_lists
        return text

    def iter_sentences(self, origin: str) -> Iterator[Sentence]:
        """Yield an unannotated sentence for each list of tokens, with spans that index this text."""
        start = 0
        for tokens in self.token_lists:
            sentence = Sentence.from_forms(list(map(normalize_nfc, tokens)))
            sentence.source_info.origin = origin
            sentence.spans = []
            for token in tokens:
                sentence.spans.append((start, start + len(token)))
                start += len(token) + 1
            yield sentence


def _normalize_tokens(tokens: list[Any]) -> list[str]:
    for token_number, token in enumerate(tokens, 1):
        if not isinstance(token, str) or not token.strip():
            raise InputError(f"has {token!r:.60} as token {token_number}; a token must be a non-blank string")
    return [" ".join(token.split()) for token in tokens]
