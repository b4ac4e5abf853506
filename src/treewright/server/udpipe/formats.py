"""Readers and writers for UDPipe's input and output formats."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from treewright.document.attributes import replace_attribute, restore_spacing
from treewright.document.sentence import Sentence
from treewright.filesystem.line_reader import split_lines
from treewright.formats.conllu import format_conllu, parse_conllu
from treewright.formats.conllu_writer import iter_conllu
from treewright.normalization import normalize_whitespace

# The horizontal format encodes a space inside a word as a no-break space.
_NO_BREAK_SPACE = "\xa0"
_HORIZONTAL_WORD_PATTERN = re.compile(r"[\S\xa0]+")
_ESCAPE_PATTERN = re.compile(r"\\(?:u([0-9A-F]{4})|.)")


def remove_spacing_attributes(sentence: Sentence) -> None:
    """Remove all MISC spacing attributes except `SpaceAfter=No`."""
    for name in ("SpacesBefore", "SpacesAfter", "SpacesInToken"):
        _update_misc(sentence, partial(replace_attribute, name=name, value=None))


def expand_unicode_escapes(sentence: Sentence) -> None:
    r"""Replace each MISC escape such as `\u00A0` by its character, because UDPipe has no such escapes."""
    _update_misc(sentence, partial(_ESCAPE_PATTERN.sub, _expand_escape))


def _expand_escape(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else match[0]


def _update_misc(sentence: Sentence, transform: Callable[[str], str]) -> None:
    sentence.misc = list(map(transform, sentence.misc))
    for token in sentence.multiword_tokens:
        token.misc = transform(token.misc)


def _read_horizontal(data: str) -> Iterator[Sentence]:
    return _build_sentences(map(_HORIZONTAL_WORD_PATTERN.findall, split_lines([data])))


def _read_vertical(data: str) -> Iterator[Sentence]:
    return _build_sentences(_iter_vertical_word_lists(data))


def _iter_vertical_word_lists(data: str) -> Iterator[list[str]]:
    """Read one word per line, ignoring any text after a tab."""
    words: list[str] = []
    for line in split_lines([data]):
        if line.isspace():
            yield words
            words = []
        else:
            words.append(line.strip().partition("\t")[0])
    yield words


def _build_sentences(word_lists: Iterable[list[str]]) -> Iterator[Sentence]:
    """Build a sentence from each list of words. An empty list starts a new paragraph."""
    pending_comments = ["# newdoc", "# newpar"]
    for words in word_lists:
        if forms := [normalize_whitespace(word) for word in words if word.strip()]:
            sentence = Sentence.from_forms(forms)
            sentence.comments = pending_comments
            yield sentence
            pending_comments = []
        elif not pending_comments:
            pending_comments = ["# newpar"]


def _format_conllu_v1(sentence: Sentence) -> str:
    """Format a sentence for UD v1, which allows no empty nodes and no spaces in forms or lemmas."""
    sentence = sentence.copy()
    sentence.forms = [form.replace(" ", "_") for form in sentence.forms]
    sentence.lemmas = [lemma.replace(" ", "_") for lemma in sentence.lemmas]
    sentence.empty_nodes = []
    return format_conllu(sentence)


def _format_horizontal(sentence: Sentence) -> str:
    return " ".join(form.replace(" ", _NO_BREAK_SPACE) for form in sentence.forms) + "\n"


def _format_vertical(sentence: Sentence) -> str:
    return "\n".join([*sentence.forms, "\n"])


def _format_plain_text(sentence: Sentence) -> str:
    return "".join(restore_spacing(token.form, token.misc) for token in sentence.tokens)


class OutputFormat(NamedTuple):
    """A value of the `output` parameter."""

    format_sentence: Callable[[Sentence], str]
    separates_paragraphs: bool = False

    def format_sentences(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        """Yield the text of each sentence, and a blank line between paragraphs if the format has one."""
        for index, sentence in enumerate(sentences):
            if self.separates_paragraphs and index and sentence.starts_paragraph:
                yield "\n"
            yield self.format_sentence(sentence)


class ConlluFormat(NamedTuple):
    """A value of the `output` parameter that keeps the columns of CoNLL-U Plus input."""

    format_sentence: Callable[[Sentence], str]

    def format_sentences(self, sentences: Iterable[Sentence]) -> Iterator[str]:
        """Yield the text of one file."""
        return iter_conllu(sentences, self.format_sentence)


INPUT_READERS: dict[str, Callable[[str], Iterator[Sentence]]] = {
    "conllu": lambda data: parse_conllu(split_lines([data]), "data"),
    "horizontal": _read_horizontal,
    "vertical": _read_vertical,
}
OUTPUT_FORMATS: dict[str, OutputFormat | ConlluFormat] = {
    "conllu": ConlluFormat(format_conllu),
    "conllu=v1": ConlluFormat(_format_conllu_v1),
    "conllu=v2": ConlluFormat(format_conllu),
    "horizontal": OutputFormat(_format_horizontal),
    "horizontal=paragraphs": OutputFormat(_format_horizontal, separates_paragraphs=True),
    "vertical": OutputFormat(_format_vertical),
    "vertical=paragraphs": OutputFormat(_format_vertical, separates_paragraphs=True),
    "plaintext": OutputFormat(_format_plain_text),
    "plaintext=normalized_spaces": OutputFormat(
        lambda sentence: sentence.text + "\n", separates_paragraphs=True
    ),
}
