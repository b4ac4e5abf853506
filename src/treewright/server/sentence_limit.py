"""Reject a pre-segmented sentence of extreme length before it is built, because it could exhaust memory."""

from treewright.errors import InputError
from treewright.filesystem.line_reader import split_lines

MAX_SENTENCE_WORD_COUNT = 20_000

_SENTENCE_PER_LINE_FORMATS = ("tokens", "horizontal")
_WORD_PER_LINE_FORMATS = ("conllu", "vertical")


def validate_sentence_sizes(text: str, input_format: str) -> None:
    """Raise `InputError` if a sentence of `text` is above the limit. The segmenter limits raw text itself."""
    if input_format not in _SENTENCE_PER_LINE_FORMATS + _WORD_PER_LINE_FORMATS:
        return
    word_count = 0
    for line_number, line in enumerate(split_lines([text]), 1):
        if input_format in _SENTENCE_PER_LINE_FORMATS:
            word_count = len(line.split(maxsplit=MAX_SENTENCE_WORD_COUNT))
        else:
            word_count = 0 if line.isspace() else word_count + 1
        if word_count > MAX_SENTENCE_WORD_COUNT:
            raise InputError(
                f"line {line_number}: the sentence has more than {MAX_SENTENCE_WORD_COUNT:,} words, "
                "which is the server's limit; split it"
            )
