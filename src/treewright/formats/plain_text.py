"""Convert between sentences and raw or pre-tokenized text."""

import re
from collections.abc import Iterable

from treewright.document.attributes import encode_spacing, get_comment_key, has_space_after, replace_attribute
from treewright.document.sentence import Sentence
from treewright.normalization import normalize_nfc

_TOKEN_PATTERN = re.compile(r"(\S+)")


def parse_pretokenized_line(line: str, offset: int) -> Sentence | None:
    """Return a sentence of the whitespace-separated words in `line`, or None if the line is blank.

    `offset` is the start of the line in the input text.
    """
    fragments = list(map(normalize_nfc, _TOKEN_PATTERN.split(line)))
    if len(fragments) == 1:
        return None
    leading_whitespace, forms, separators = fragments[0], fragments[1::2], fragments[2::2]
    sentence = Sentence.from_forms(forms)
    sentence.misc = [
        encode_spacing(leading_whitespace if index == 0 else "", separator)
        for index, separator in enumerate(separators)
    ]
    sentence.spans = [
        (offset + match.start(), offset + match.end()) for match in _TOKEN_PATTERN.finditer(line)
    ]
    return sentence


def get_token_separators(sentence: Sentence) -> list[str]:
    """Return the space or empty string that follows each token.

    MISC determines this, unless the sentence has no `SpaceAfter=No` and its `# text` matches the tokens.
    """
    tokens = sentence.tokens
    separators = [" " if has_space_after(token.misc) else "" for token in tokens]
    text = sentence.comment("text") or ""
    if "" in separators or "".join(text.split()) != "".join("".join(token.form for token in tokens).split()):
        return separators
    end = 0
    for index, token in enumerate(tokens[:-1]):
        end = text.find(token.form, end) + len(token.form)
        separators[index] = " " if text[end : end + 1].isspace() else ""
    return separators


def reconstruct_raw_text(sentences: Iterable[Sentence]) -> str:
    """Return the text of `sentences`, with a blank line before each paragraph or document."""
    fragments = []
    for sentence in sentences:
        if sentence.starts_paragraph:
            fragments.append("\n\n")
        separators = get_token_separators(sentence)
        fragments += (
            token.form + separator for token, separator in zip(sentence.tokens, separators, strict=True)
        )
    return "".join(fragments)


def strip_annotation(sentence: Sentence) -> Sentence:
    """Return a copy with only the tokens, MISC and comments, and without pins and status."""
    unannotated = Sentence.from_forms(sentence.forms)
    unannotated.misc = [replace_attribute(misc, "Pinned", None) for misc in sentence.misc]
    unannotated.multiword_tokens = sentence.multiword_tokens[:]
    unannotated.comments = [line for line in sentence.comments if get_comment_key(line) != "status"]
    return unannotated
