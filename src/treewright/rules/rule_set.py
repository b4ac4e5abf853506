"""Loading of grammars and lexicons, and resolution of conflicts between their hints."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from treewright.document.extraction.terms import TermEntry
from treewright.document.hints import Hint
from treewright.document.sentence import Sentence, Span
from treewright.errors import TreewrightWarning
from treewright.filesystem.text_files import PathLike, get_display_name
from treewright.rules.language_data import find_bundled_file
from treewright.rules.lexicon_matcher import Lexicon
from treewright.rules.term_matcher import add_term_match, remove_crossing_terms

if TYPE_CHECKING:
    from treewright.rules.grammar_matcher import Grammar

BUNDLED_RULES_NAME = "bundled"

_GRAMMAR_FILE_NAME = "grammar.txt"
_LEXICON_FILE_NAME = "lexicon.txt"
_COMMERCIAL_LEXICON_FILE_NAME = "lexicon-commercial.txt"

T = TypeVar("T")
RuleFiles = PathLike | Iterable[PathLike] | None


def normalize_rule_paths(files: RuleFiles) -> tuple[str, ...]:
    """Convert None, one path or an iterable of paths to a tuple of strings."""
    return tuple(map(str, [files] if isinstance(files, str | os.PathLike) else files or ()))


def validate_rule_files(grammars: RuleFiles = None, lexicons: RuleFiles = None) -> None:
    """Raise `InputError` or `OSError` if one of the files cannot be loaded."""
    RuleSet(grammars, lexicons)


class RuleSet:
    """Grammars and lexicons in order of precedence.

    The path `BUNDLED_RULES_NAME` selects the bundled file of each language, which is loaded on first use.
    With `is_commercial`, it prefers a lexicon whose sources allow commercial use.
    """

    def __init__(
        self, grammars: RuleFiles = None, lexicons: RuleFiles = None, *, is_commercial: bool = False
    ) -> None:
        self._is_commercial = is_commercial
        self._grammar_paths = normalize_rule_paths(grammars)
        self._lexicon_paths = normalize_rule_paths(lexicons)
        paths = self._grammar_paths + self._lexicon_paths
        self.depends_on_language = BUNDLED_RULES_NAME in paths
        self._rules_by_language: dict[str | None, tuple[list[Grammar], list[Lexicon]]] = {}
        # A rule's source has only the file name, unless several files have that name.
        name_counts = Counter(Path(path).name for path in paths)
        source_names = {
            path: get_display_name(path if name_counts[Path(path).name] > 1 else Path(path).name)
            for path in paths
        }
        self._user_grammars = {
            path: _load_grammar(path, source_names[path])
            for path in self._grammar_paths
            if path != BUNDLED_RULES_NAME
        }
        self._user_lexicons = {
            path: Lexicon.from_file(path, source_names[path])
            for path in self._lexicon_paths
            if path != BUNDLED_RULES_NAME
        }

    def __bool__(self) -> bool:
        return bool(self._grammar_paths or self._lexicon_paths)

    def load_language_rules(self, lang: str | None) -> "tuple[list[Grammar], list[Lexicon]]":
        """Return the grammars and lexicons that apply to `lang`. The result is cached."""
        if lang not in self._rules_by_language:
            grammars = (
                self._user_grammars.get(path) or _load_bundled_file(_load_grammar, lang, _GRAMMAR_FILE_NAME)
                for path in self._grammar_paths
            )
            lexicons = (
                self._user_lexicons.get(path)
                or _load_bundled_file(Lexicon.from_file, lang, self._select_lexicon_name(lang))
                for path in self._lexicon_paths
            )
            self._rules_by_language[lang] = list(filter(None, grammars)), list(filter(None, lexicons))
        return self._rules_by_language[lang]

    def get_rule_texts(self) -> dict[str, str]:
        """Return the text of each rule, entry and term of the languages loaded so far, keyed by source."""
        text_by_source: dict[str, str] = {}
        for grammars, lexicons in list(self._rules_by_language.values()):
            text_by_source |= {rule.source: rule.text for grammar in grammars for rule in grammar.rules}
            text_by_source |= {entry.source: entry.text for lexicon in lexicons for entry in lexicon.entries}
            for lexicon in lexicons:
                text_by_source |= lexicon.terms.text_by_source
        return text_by_source

    def find_hints(self, sentences: Sequence[Sentence], lang: str | None) -> list[list[Hint]]:
        """Return the hints for each tagged sentence: those of the lexicons, then those of the grammars.

        The hints of a sentence may conflict; see `select_compatible_hints`.
        """
        grammars, lexicons = self.load_language_rules(lang)
        hint_lists = [
            [hint for lexicon in lexicons for hint in lexicon.find_hints(sentence)] for sentence in sentences
        ]
        for grammar in grammars:
            for hints, grammar_hints in zip(hint_lists, grammar.find_hints(sentences), strict=True):
                hints += grammar_hints
        return hint_lists

    def find_terms(self, sentence: Sentence) -> dict[Span, TermEntry]:
        """Return the entry of each term in `sentence`, keyed by its first and last word id.

        Bundled lexicons have no terms, so the result does not depend on the language.
        """
        entry_by_span: dict[Span, TermEntry] = {}
        for lexicon in self._user_lexicons.values():
            if lexicon.terms.text_by_source:
                for span, entry in lexicon.terms.find_spans(sentence).items():
                    add_term_match(entry_by_span, span, entry)
        return remove_crossing_terms(entry_by_span) if len(entry_by_span) > 1 else entry_by_span

    def _select_lexicon_name(self, lang: str | None) -> str:
        if self._is_commercial and find_bundled_file(lang or "", _COMMERCIAL_LEXICON_FILE_NAME):
            return _COMMERCIAL_LEXICON_FILE_NAME
        return _LEXICON_FILE_NAME


def select_compatible_hints(
    candidates: list[Hint], hard_hints: Sequence[Hint], word_count: int, term_spans: Collection[Span] = ()
) -> list[Hint]:
    """Return the `candidates` that can form one tree together with `hard_hints`.

    Candidates are tested in order. Each is dropped if its dependent already has a hint, if it creates a
    cycle or leaves no word for the root, or if it splits a span in `term_spans` into several subtrees.
    """
    heads = {hint.dependent: hint.head for hint in hard_hints}
    ancestors = list(range(word_count + 1))  # Union-find over the fragments of the tree.
    for hint in hard_hints:
        ancestors[hint.dependent] = hint.head or hint.dependent
    feasible_spans = [span for span in term_spans if _can_form_subtree(span, heads)]
    selected_hints = []
    for hint in candidates:
        fragment_root = hint.head or 0
        while ancestors[fragment_root] != fragment_root:
            ancestors[fragment_root] = ancestors[ancestors[fragment_root]]
            fragment_root = ancestors[fragment_root]
        leaves_no_root = len(heads) == word_count - 1 and 0 not in heads.values()
        if hint.dependent in heads or fragment_root == hint.dependent or leaves_no_root:
            continue
        heads[hint.dependent] = hint.head
        if feasible_spans and not all(_can_form_subtree(span, heads) for span in feasible_spans):
            del heads[hint.dependent]
            continue
        ancestors[hint.dependent] = fragment_root
        selected_hints.append(hint)
    return selected_hints


def _can_form_subtree(span: Span, heads: dict[int, int | None]) -> bool:
    """Return whether `span` has at most one external head, and no ancestor of that head is in `span`."""
    word_ids = range(span[0], span[1] + 1)
    external_heads = [
        head for word_id in word_ids if (head := heads.get(word_id)) is not None and head not in word_ids
    ]
    ancestor = external_heads[0] if external_heads else None
    while ancestor and ancestor not in word_ids:
        ancestor = heads.get(ancestor)
    return len(external_heads) < 2 and not ancestor


def _load_grammar(path: PathLike, source_name: str) -> "Grammar":
    # Importing lark takes about 0.1 s, and most runs use no grammar.
    from treewright.rules.grammar_matcher import Grammar
    from treewright.rules.grammar_syntax import read_grammar_rules

    return Grammar(read_grammar_rules(path, source_name))


def _load_bundled_file(load_file: Callable[[PathLike, str], T], lang: str | None, file_name: str) -> T | None:
    path = find_bundled_file(lang or "", file_name)
    if path is None:
        message = f"there is no bundled {file_name} for the language {lang}"
        warnings.warn(message, TreewrightWarning, stacklevel=2)
        return None
    return load_file(path, f"{lang}/{file_name}")
