"""The search of the page's Find box, which accepts a pattern of `search` or plain text."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

from treewright.document.sentence import Sentence, Span
from treewright.normalization import normalize_nfc, normalize_punctuation
from treewright.query.block_search import search_blocks
from treewright.query.blocks import iter_sentence_blocks
from treewright.query.records import group_by_sentence
from treewright.query.syntax import parse_request

_PATTERN_START = re.compile(r"\s*(%.*\n\s*)*(pattern|without|with|global)\s*\{")

SentenceMatches = dict[str, Any]
"""The matches in one sentence. `page/types.d.ts` declares the keys."""


def find_matches(
    query: str, sentences: Sequence[Sentence], warn: Callable[[str], None]
) -> list[SentenceMatches | None]:
    """Return the matches of `query` in each sentence, or None for a sentence without any."""
    if _PATTERN_START.match(query):
        return _find_pattern_matches(query, sentences, warn)
    words = normalize_punctuation(normalize_nfc(query)).split()
    expression = re.compile(r"\s+".join(map(re.escape, words)), re.IGNORECASE)
    return [_find_text_matches(expression, sentence) for sentence in sentences]


def _find_pattern_matches(
    pattern: str, sentences: Sequence[Sentence], warn: Callable[[str], None]
) -> list[SentenceMatches | None]:
    results = search_blocks(
        parse_request(pattern), iter_sentence_blocks(sentences), lambda result: result, warn=warn
    )
    matches_by_identity = {}
    for sentence, matches in group_by_sentence(
        match for result in results for match in result.iter_matches()
    ):
        node_ids = dict.fromkeys(str(node.id) for match in matches for node in match.nodes.values() if node)
        text = normalize_nfc(sentence.text)
        spans = {span for word_id, span in _align_words(sentence, text).items() if word_id in node_ids}
        matches_by_identity[id(sentence)] = _serialize_matches(len(matches), node_ids, text, sorted(spans))
    return [matches_by_identity.get(id(sentence)) for sentence in sentences]


def _find_text_matches(expression: re.Pattern[str], sentence: Sentence) -> SentenceMatches | None:
    text = normalize_nfc(sentence.text)
    spans = [match.span() for match in expression.finditer(normalize_punctuation(text))]
    if not spans:
        return None
    word_ids = [
        word_id
        for word_id, (word_start, word_end) in _align_words(sentence, text).items()
        if any(start < word_end and word_start < end for start, end in spans)
    ]
    return _serialize_matches(len(spans), word_ids, text, spans)


def _align_words(sentence: Sentence, text: str) -> dict[str, Span]:
    """Return the span in `text` of each word's token, by word id. A token that `text` lacks is omitted."""
    span_by_word_id: dict[str, Span] = {}
    offset = 0
    for token in sentence.tokens:
        form = normalize_nfc(token.form)
        if (start := text.find(form, offset)) >= 0:
            offset = start + len(form)
            span_by_word_id |= dict.fromkeys(map(str, range(token.first, token.last + 1)), (start, offset))
    return span_by_word_id


def _serialize_matches(count: int, node_ids: Iterable[str], text: str, spans: list[Span]) -> SentenceMatches:
    # Fragments instead of offsets, because JavaScript indexes strings in UTF-16 code units.
    fragments = [text[start:end] for start, end in pairwise([0, *chain.from_iterable(spans), len(text)])]
    return {"count": count, "nodeIds": list(node_ids), "fragments": fragments}
