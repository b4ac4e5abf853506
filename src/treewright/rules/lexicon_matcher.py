"""Matching of lexicon entries: multiword expressions with internal arcs."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from treewright.document.columns import Column
from treewright.document.hints import Hint
from treewright.document.sentence import Sentence, get_column
from treewright.errors import InputError
from treewright.filesystem.text_files import PathLike
from treewright.rules.conditions import COLUMN_BY_FIELD, TEXT_FIELDS, make_match_key, read_numbered_lines
from treewright.rules.lexicon_syntax import (
    ANY_WORD_KEY,
    GAP_KEY,
    LabelledTerm,
    LexiconEntry,
    is_header_row,
    parse_lexicon_line,
)
from treewright.rules.term_matcher import TermMatcher

MAX_GAP_WORDS = 3
# A gap matches modifiers, so it cannot contain a word that starts another phrase.
GAP_BLOCKING_TAGS = frozenset({"ADP", "AUX", "CCONJ", "PUNCT", "SCONJ", "VERB"})

_MAX_ENTRY_CHARACTERS = 5000
_UNMATCHABLE_KEY = " "

EntryMatch = tuple[LexiconEntry, tuple[int, ...]]
"""An entry, and the 0-based index of each word that it matched."""


class _TrieNode(dict[str, "_TrieNode"]):
    """A map from keys to child nodes, with the entries that end at this node."""

    __slots__ = ("entries", "has_wildcard_child")

    def __init__(self) -> None:
        self.entries: tuple[LexiconEntry, ...] = ()
        self.has_wildcard_child = False


class Lexicon:
    """The entries of a lexicon, indexed in a trie over forms and lemmas, and its terms."""

    def __init__(self) -> None:
        self.entries: list[LexiconEntry] = []
        self.terms = TermMatcher()
        self._root = _TrieNode()
        self._has_labelled_line = False

    @classmethod
    def from_file(cls, path: PathLike, source_name: str) -> "Lexicon":
        """Load a lexicon file. `source_name` is the file name to use in `LexiconEntry.source`."""
        lexicon = cls()
        for line_number, line in read_numbered_lines(path, _MAX_ENTRY_CHARACTERS):
            try:
                lexicon.add_line(line, f"{source_name}:{line_number}")
            except InputError as error:
                raise InputError(f"{path}:{line_number}: {error}") from None
        return lexicon

    def add_line(self, line: str, source: str) -> None:
        """Parse `line`, and add it as an entry or as a term."""
        entry = parse_lexicon_line(line, source)
        if isinstance(entry, str):
            self.terms.add_term(entry, source)
            return
        if isinstance(entry, LabelledTerm):
            if self._has_labelled_line or not is_header_row(entry):
                self.terms.add_term(entry.text, source, entry.label)
            self._has_labelled_line = True
            return
        node = self._root
        for key in entry.trie_keys:
            node.has_wildcard_child |= key in (GAP_KEY, ANY_WORD_KEY)
            node = node[key] if key in node else node.setdefault(key, _TrieNode())
        self.entries.append(entry)
        node.entries += (entry,)

    def find_matches(self, sentence: Sentence) -> list[EntryMatch]:
        """Return all matches in `sentence`, including ambiguous ones."""
        form_keys = list(map(_make_form_key, sentence.forms))
        lemma_keys = list(map(_make_lemma_key, sentence.lemmas))
        root, last_index = self._root, len(form_keys) - 1
        wildcard_keys = [ANY_WORD_KEY] * last_index if ANY_WORD_KEY in root else []
        # An entry has at least two words, and most candidates fail at the second word, so test it first.
        partial_matches: list[tuple[_TrieNode, int, tuple[int, ...]]] = [
            (node, index + 1, (index,))
            for keys in (form_keys, lemma_keys, wildcard_keys)
            for index, node in enumerate(map(root.get, keys[:last_index]))
            if node
            and (form_keys[index + 1] in node or lemma_keys[index + 1] in node or node.has_wildcard_child)
        ]
        matches = []
        for node, next_index, matched_indices in partial_matches:  # The list grows during iteration.
            continuations = [(node, next_index)]
            if GAP_KEY in node:
                continuations += [(node[GAP_KEY], index) for index in _iter_gap_ends(sentence, next_index)]
            for parent, index in continuations:
                for key in (form_keys[index], lemma_keys[index], ANY_WORD_KEY):
                    if (child := parent.get(key)) is not None:
                        word_indices = (*matched_indices, index)
                        matches += [
                            (entry, word_indices)
                            for entry in child.entries
                            if _satisfies_conditions(entry, word_indices, sentence)
                        ]
                        if child and index < last_index:
                            partial_matches.append((child, index + 1, word_indices))
        return matches

    def find_unambiguous_matches(self, sentence: Sentence) -> list[EntryMatch]:
        """Return the matches in `sentence` that no other match contains or contradicts."""
        matches = self.find_matches(sentence) if self.entries else []
        return _remove_conflicting_matches(_remove_nested_matches(matches)) if len(matches) > 1 else matches

    def find_hints(self, sentence: Sentence) -> list[Hint]:
        """Return the arcs of the unambiguous matches in `sentence`."""
        return [
            hint
            for entry, word_indices in self.find_unambiguous_matches(sentence)
            for hint in build_entry_hints(entry, word_indices)
        ]


def build_entry_hints(entry: LexiconEntry, word_indices: tuple[int, ...]) -> list[Hint]:
    """Return the arcs of `entry`, mapped to the words at `word_indices`."""
    return [
        Hint(word_index + 1, word_indices[word.head - 1] + 1, word.label, entry.sure, entry.source)
        for word_index, word in zip(word_indices, entry.words, strict=True)
        if word.head
    ]


@lru_cache(maxsize=50_000)
def _make_form_key(form: str) -> str:
    """Return the trie key of `form`. It never equals the key of a gap, a lemma or the wildcard."""
    if form == GAP_KEY or form.startswith("{"):
        return _UNMATCHABLE_KEY
    return make_match_key(form) or _UNMATCHABLE_KEY


@lru_cache(maxsize=50_000)
def _make_lemma_key(lemma: str) -> str:
    return f"{{{make_match_key(lemma)}}}"


def _satisfies_conditions(entry: LexiconEntry, word_indices: tuple[int, ...], sentence: Sentence) -> bool:
    for word, word_index in zip(entry.words, word_indices, strict=True):
        for condition in word.conditions:
            field = condition.field
            if field in TEXT_FIELDS:
                cell = make_match_key((sentence.forms if field == "form" else sentence.lemmas)[word_index])
            else:
                cell = get_column(sentence, COLUMN_BY_FIELD.get(field, Column.FEATS))[word_index]
            if not condition.matches_cell(cell):
                return False
    return True


def _iter_gap_ends(sentence: Sentence, start_index: int) -> Iterator[int]:
    """Yield the index of each word that can follow a gap that starts at `start_index`."""
    for index in range(start_index, min(start_index + MAX_GAP_WORDS + 1, len(sentence))):
        yield index
        if sentence.upos[index] in GAP_BLOCKING_TAGS:
            return


def _remove_nested_matches(matches: list[EntryMatch]) -> list[EntryMatch]:
    """Remove each match whose words are a proper subset of the words of another."""
    index_sets_by_word = defaultdict(list)
    for _, word_indices in matches:
        for word_index in word_indices:
            index_sets_by_word[word_index].append(set(word_indices))
    return [
        (entry, word_indices)
        for entry, word_indices in matches
        if not any(set(word_indices) < index_set for index_set in index_sets_by_word[word_indices[0]])
    ]


def _remove_conflicting_matches(matches: list[EntryMatch]) -> list[EntryMatch]:
    """Remove matches that assign different heads to a word, and overlapping matches of the same entry."""
    heads_by_word, matches_by_source_and_word = defaultdict(set), defaultdict(set)
    for entry, word_indices in matches:
        for word_index, word in zip(word_indices, entry.words, strict=True):
            matches_by_source_and_word[entry.source, word_index].add(word_indices)
            if word.head:
                heads_by_word[word_index].add(word_indices[word.head - 1])
    return [
        (entry, word_indices)
        for entry, word_indices in matches
        if all(
            len(heads_by_word[index]) < 2 and len(matches_by_source_and_word[entry.source, index]) == 1
            for index in word_indices
        )
    ]
