"""Matching of terms: word ranges that must each form one subtree, with any internal arcs."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import compress, count

import regex

from treewright.document.extraction.terms import TermEntry
from treewright.document.sentence import Sentence, Span
from treewright.rules.conditions import make_match_key

# Terms are compared as sequences of these fragments, so a match does not depend on the model's tokenization.
_FRAGMENT_REGEX = regex.compile(r"[\w\p{M}]+|\S")
_NO_CAPITALS = frozenset[int]()


class TermMatcher:
    """A prefix table of terms."""

    def __init__(self) -> None:
        self.text_by_source: dict[str, str] = {}
        self._entries_by_prefix: dict[str, tuple[TermEntry, ...]] = {}
        """The keys are all prefixes of all terms. The value is empty unless the prefix is a complete term."""
        self._capitals_by_source: dict[str, frozenset[int]] = {}
        """For each labelled term of one word, the indices of the letters that must be uppercase."""

    def add_term(self, term: str, source: str, label: str | None = None) -> None:
        """Add `term`, unless it is empty or a duplicate. A line with a label precedes one without."""
        fragments = _FRAGMENT_REGEX.findall(make_match_key(term))
        prefix = ""
        for fragment in fragments:
            prefix += fragment + " "
            self._entries_by_prefix.setdefault(prefix, ())
        if not prefix:
            return
        # Case distinguishes many names from common words: US and us, Apple and apple.
        capitals = _find_capitals(term) if label and len(fragments) == 1 else _NO_CAPITALS
        entries = self._entries_by_prefix[prefix]
        if any((entry.label or not label) and self._get_capitals(entry) == capitals for entry in entries):
            return
        if capitals:
            self._capitals_by_source[source] = capitals
        entries += (TermEntry(source, label),)
        self._entries_by_prefix[prefix] = entries if len(entries) == 1 else self._sort_entries(entries)
        self.text_by_source[source] = term

    def find_spans(self, sentence: Sentence) -> dict[Span, TermEntry]:
        """Return the entry of each term in `sentence`, keyed by its first and last word id."""
        prefixes = self._entries_by_prefix
        form_keys = list(map(_make_term_key, sentence.forms))
        lemma_keys = list(map(_make_term_key, sentence.lemmas))
        entry_by_span: dict[Span, TermEntry] = {}

        def add_match(first_id: int, last_id: int, key: str, first_form: str) -> None:
            if entry := self._select_entry(key, first_form):
                add_term_match(entry_by_span, (first_id, last_id), entry)

        for keys in (form_keys, lemma_keys):
            for index in compress(count(), map(prefixes.get, keys)):
                add_match(index + 1, index + 1, keys[index], sentence.forms[index])
        start_indices: Sequence[int]
        if sentence.multiword_tokens:
            tokens = [(token.first, token.last, token.form) for token in sentence.tokens]
            start_indices = range(len(tokens))
        else:
            start_indices = self._find_start_indices(form_keys, lemma_keys)
            if not start_indices:
                return entry_by_span
            tokens = [(word_id, word_id, form) for word_id, form in enumerate(sentence.forms, 1)]
        for token_index in start_indices:
            first_id, last_id, first_form = tokens[token_index]
            prefix = _make_term_key(first_form)
            while prefix in prefixes:
                add_match(first_id, last_id, prefix, first_form)
                token_index += 1
                if token_index == len(tokens):
                    break
                next_id, last_id, form = tokens[token_index]
                # The last word may be inflected, or start a contraction: "neural networks", "Big Ben's".
                for keys in (form_keys, lemma_keys):
                    if prefixes.get(key := prefix + keys[next_id - 1]):
                        add_match(first_id, next_id, key, first_form)
                prefix += _make_term_key(form)
        return entry_by_span

    def _select_entry(self, key: str, first_form: str) -> TermEntry | None:
        """Return the first entry of the prefix `key` whose required capitals `first_form` has."""
        for entry in self._entries_by_prefix[key]:
            if not (capitals := self._get_capitals(entry)) or capitals <= _find_capitals(first_form):
                return entry
        return None

    def _get_capitals(self, entry: TermEntry) -> frozenset[int]:
        return self._capitals_by_source.get(entry.source, _NO_CAPITALS)

    def _sort_entries(self, entries: tuple[TermEntry, ...]) -> tuple[TermEntry, ...]:
        """Order the lines of one term by precedence: labelled first, and then the most specific case."""
        return tuple(sorted(entries, key=lambda entry: (not entry.label, -len(self._get_capitals(entry)))))

    def _find_start_indices(self, form_keys: list[str], lemma_keys: list[str]) -> list[int]:
        """Return the indices at which two words form a prefix. This rejects nearly all candidates."""
        prefixes = self._entries_by_prefix
        bigrams = zip(form_keys, form_keys[1:], lemma_keys[1:], strict=False)
        return [
            index
            for index, (form, next_form, next_lemma) in enumerate(bigrams)
            if form in prefixes
            and (form + next_form in prefixes or (next_lemma != next_form and form + next_lemma in prefixes))
        ]


@lru_cache(maxsize=50_000)
def _make_term_key(text: str) -> str:
    """Return the normalized fragments of `text`, each followed by a space."""
    text = make_match_key(text)
    return (text if text.isalpha() else " ".join(_FRAGMENT_REGEX.findall(text))) + " "


def _find_capitals(text: str) -> frozenset[int]:
    return frozenset(compress(count(), map(str.isupper, filter(str.isalpha, text))))


def add_term_match(entry_by_span: dict[Span, TermEntry], span: Span, entry: TermEntry) -> None:
    """Record a match. An earlier match of `span` takes precedence, unless only `entry` has a label."""
    if span not in entry_by_span or (entry.label and not entry_by_span[span].label):
        entry_by_span[span] = entry


def remove_crossing_terms(entry_by_span: dict[Span, TermEntry]) -> dict[Span, TermEntry]:
    """Remove both terms of each pair that partially overlaps. Nested terms are kept."""
    spans, crossing_spans = sorted(entry_by_span), set()
    for index, (first_id, last_id) in enumerate(spans):
        for later_index in range(index + 1, len(spans)):
            later_first_id, later_last_id = spans[later_index]
            if later_first_id > last_id:
                break
            if first_id < later_first_id and later_last_id > last_id:
                crossing_spans.update([spans[index], spans[later_index]])
    return {span: entry_by_span[span] for span in spans if span not in crossing_spans}
