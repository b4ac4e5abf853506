"""Prepositions, conjunctions and morphological case in labels: `obl:in`, `conj:and`, `nmod:у:loc`."""

from collections.abc import Iterator
from functools import lru_cache

import regex

from treewright.document.tagsets import strip_subtype
from treewright.normalization import lowercase_nfc, normalize_nfc
from treewright.rules.enhanced.graph_builder import EnhancedGraph
from treewright.rules.enhanced.profile import MarkerSettings, Profile

_NON_LABEL_CHARACTER_REGEX = regex.compile(r"[^\p{Ll}\p{Lm}\p{Lo}\p{M}]")  # UD allows only these in markers.
_CASE_FEATURE_REGEX = regex.compile(r"(?<![^|])Case=([A-Za-z]+)(?![^|])")

_MarkerWords = tuple[tuple[str, str], ...]
"""The form and lemma of a marker, followed by those of its `fixed` children."""


def add_markers(graph: EnhancedGraph, profile: Profile) -> None:
    """Add the case marker to the label of each basic arc whose relation takes one."""
    settings = profile.markers
    marker_deprels = settings.by
    for node, deprel in enumerate(graph.deprels):
        if marker_deprels.get(deprel):
            graph.labels[node] = add_case_marker(graph, node, deprel, settings)


def add_case_marker(graph: EnhancedGraph, node: int, deprel: str, settings: MarkerSettings) -> str:
    """Return `deprel` extended with the most specific marker of `node` that `settings` allows."""
    case = find_phrase_case(graph, node) if deprel in settings.case else ""
    markers = []
    for marker in find_markers(graph, node, deprel, settings):
        words: _MarkerWords = ((graph.forms[marker], graph.lemmas[marker]),)
        if graph.children[marker] and settings.fixed:
            for child in graph.find_children(marker, ("fixed",)):
                words += ((graph.forms[child], graph.lemmas[child]),)
        markers.append(words)
    if not (markers or case):
        return deprel
    return _select_label(deprel, case, settings, *markers)


@lru_cache(maxsize=20_000)
def _select_label(deprel: str, case: str, settings: MarkerSettings, *markers: _MarkerWords) -> str:
    """Return the first allowed candidate label. `case` is the only suffix if `markers` is empty."""
    case_suffixes = [f":{case}", ""] if case else [""]
    prefix = strip_subtype(deprel) if deprel in settings.without_subtype else deprel
    if markers:
        candidates = [
            f"{prefix}:{marker_text}{suffix}"
            for marker_text in _iter_marker_texts(markers, settings)
            for suffix in case_suffixes
        ]
    else:
        candidates = [f"{prefix}:{case}"] if case else []
    allowed_labels = (
        label for label in candidates if not settings.only_known or label in settings.known_labels
    )
    return next(allowed_labels, deprel)


def find_markers(graph: EnhancedGraph, node: int, deprel: str, settings: MarkerSettings) -> list[int]:
    """Return the words that can supply the marker for an arc to `node` with the label `deprel`."""
    marker_deprels, deprels = settings.by.get(deprel, ()), graph.deprels
    markers = []
    for child in graph.children[node]:  # For so few items, a loop is faster than a comprehension.
        if deprels[child] in marker_deprels:
            markers.append(child)
    if markers or not marker_deprels:
        return markers
    if deprel == "conj":  # In "A, B and C", the conjunction also applies to B.
        conjunction = graph.find_later_conjunct_marker(node, settings.by[deprel])
        return [] if conjunction is None else [conjunction]
    if deprel == "advcl" and settings.adverbs:
        adverbs = graph.find_children(node, ("advmod",))
        return [adverb for adverb in adverbs if graph.get_lemma(adverb) in settings.adverbs][:1]
    return []


def _iter_marker_texts(markers: tuple[_MarkerWords, ...], settings: MarkerSettings) -> Iterator[str]:
    """Yield label suffixes in order of preference. The last marker is first, as it is closest to the word."""
    for marker in reversed(markers):
        forms, lemmas = zip(*marker, strict=True)
        for words in (lemmas, forms) if settings.spelling == "lemma" else (forms, lemmas):
            parts = [_sanitize_marker(settings.aliases.get(word, word)) for word in map(lowercase_nfc, words)]
            if all(parts):
                yield "_".join(parts)


def _sanitize_marker(text: str) -> str:
    """Remove the characters that a label cannot contain, and join the words of `text` with underscores."""
    words = (_NON_LABEL_CHARACTER_REGEX.sub("", word) for word in text.split())
    return normalize_nfc("_".join(filter(None, words)))


def find_phrase_case(graph: EnhancedGraph, node: int) -> str:
    """Return the case of the phrase of `node`. If a numeral governs the noun, it carries that case."""
    for child in graph.children[node]:
        if graph.deprels[child] in ("nummod:gov", "det:numgov"):
            return _parse_case(graph.feats[child])
    return _parse_case(graph.feats[node])


@lru_cache(maxsize=4096)
def _parse_case(feats: str) -> str:
    match = _CASE_FEATURE_REGEX.search(feats)
    return match[1].lower() if match else ""
