"""Format the words of a sentence in a worker, so that its parent does not unpickle or format their cells."""

from typing import Any, Literal

import msgspec

from treewright.document.preformatted import PreformattedSentence
from treewright.document.sentence import Sentence, SourceInfo
from treewright.formats.conllu_writer import format_conllu

WordFormat = Literal["conllu", "json", "svg"]
"""`json` is only for output without phrases and triples, which need the columns."""


def encode_preformatted(sentence: Sentence, word_format: WordFormat) -> list[Any] | None:
    """Return the data of a `PreformattedSentence`, or None if the writer needs the columns of `sentence`."""
    if word_format == "conllu":
        if sentence.empty_nodes or any(token.last == len(sentence) for token in sentence.multiword_tokens):
            return None  # The last MISC cell of the text is not that of the last token.
        rows_start = sum(map(len, sentence.comments)) + len(sentence.comments)
        formatted_words = format_conllu(sentence)[rows_start : -len(f"{sentence.misc[-1]}\n\n")]
    elif word_format == "svg":
        from treewright.render.svg import preformat_drawing

        formatted_words = preformat_drawing(sentence)
    elif sentence.term_entries or "Chunk=" in "".join(sentence.misc):
        return None
    else:
        from treewright.render.json_output import build_word_records

        formatted_words = msgspec.json.encode(build_word_records(sentence)).decode()
    cells = sentence.forms, sentence.deps[-1], sentence.misc[-1]
    non_word_rows = sentence.multiword_tokens, sentence.empty_nodes
    return [formatted_words, *cells, sentence.comments, *non_word_rows, sentence.span, sentence.lang]


def decode_preformatted(data: list[Any], origin: str | None) -> PreformattedSentence:
    """Build a sentence from the result of `encode_preformatted`."""
    formatted_words, forms, last_deps, last_misc, comments, multiword_tokens, empty_nodes, span, lang = data
    return PreformattedSentence(
        forms=forms,
        lemmas=[],
        upos=[],
        xpos=[],
        feats=[],
        heads=[],
        deprels=[],
        deps=[last_deps],
        misc=[last_misc],
        comments=comments,
        multiword_tokens=multiword_tokens,
        empty_nodes=empty_nodes,
        spans=[span],
        lang=lang,
        source_info=SourceInfo(origin),
        formatted_words=formatted_words,
    )
