"""Classify the words around a boundary with a model's lemma tables, before their language is detected."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from msgspec import Raw, json

from treewright.model_format.manifest import LemmaTables, hash_form
from treewright.runtime.features.hashed_features import normalize_form
from treewright.runtime.features.known_words import NON_WORD_TAGS, PRONOMINAL_TAGS

_FUNCTION_WORD_TAGS = (*PRONOMINAL_TAGS, "ADP", "CCONJ", "SCONJ", "AUX", "PART", "ADV")
_MIN_ENTRY_COUNT = 10_000  # A smaller table lacks many common words.
_WORD_CACHE_SIZE = 1024


class _EncodedTable:
    """Searches the lemma table of one language in its stored form, which is compact JSON and packed hashes.

    Few words are looked up, and a search takes about 2% of the time that decoding the table takes.
    """

    def __init__(self, tables: LemmaTables, lang: str) -> None:
        self._json_by_tag = json.decode(tables.known.get(lang, b"{}"), type=dict[str, Raw])
        self._hashes_by_tag = {
            tag: np.frombuffer(packed, "<u4") for tag, packed in tables.identity_hashes.get(lang, {}).items()
        }
        self.word_tags = [tag for tag in self._json_by_tag | self._hashes_by_tag if tag not in NON_WORD_TAGS]

    @cached_property
    def is_large(self) -> bool:
        """Whether `word_tags` have at least `_MIN_ENTRY_COUNT` entries."""
        entry_count = sum(
            self._get_json(tag).count(b'":"') + len(self._hashes_by_tag.get(tag, ()))
            for tag in self.word_tags
        )
        return entry_count >= _MIN_ENTRY_COUNT

    def has_form(self, key: str, tag: str) -> bool:
        return self.is_own_lemma(key, tag) or json.encode(key) + b":" in self._get_json(tag)

    def has_common_word(self, key: str) -> bool:
        return any(self.has_form(key, tag) for tag in self.word_tags)

    def is_own_lemma(self, key: str, tag: str) -> bool:
        return hash_form(key) in self._hashes_by_tag.get(tag, ())

    def has_abbreviation(self, key: str) -> bool:
        """Return whether `key` with a final period is a form, or the lemma of `key`."""
        entries = json.encode(f"{key}.") + b":", json.encode({key: f"{key}."})[1:-1]
        return any(entry in self._get_json(tag) for tag in self._json_by_tag for entry in entries)

    def _get_json(self, tag: str) -> bytes:
        return bytes(self._json_by_tag.get(tag, b""))


class LexicalEvidence:
    """Each predicate uses the table of `lang`, or else those of all languages in the script of `word`."""

    def __init__(self, tables: LemmaTables) -> None:
        self._tables = tables
        self._get_script = cache(self._detect_script)
        self._get_encoded_table = cache(partial(_EncodedTable, tables))
        self._get_function_words = cache(self._collect_function_words)
        cache_words = lru_cache(_WORD_CACHE_SIZE)
        self.is_pronominal = cache_words(partial(self._has_function_tag, PRONOMINAL_TAGS))
        self.is_pronoun = cache_words(partial(self._has_function_tag, ("PRON",)))
        self.is_adposition = cache_words(partial(self._has_function_tag, ("ADP",)))
        self.is_function_word = cache_words(partial(self._has_function_tag, _FUNCTION_WORD_TAGS))
        self.is_noun = cache_words(partial(self._has_content_tag, "NOUN"))
        self.is_verb = cache_words(partial(self._has_content_tag, "VERB"))
        self.is_common_word = cache_words(self._is_common_word)
        self.can_be_abbreviation = cache_words(self._can_be_abbreviation)

    def is_proper_name(self, word: str, lang: str | None) -> bool:
        """Return whether `word` is the lemma of a known proper noun."""
        key = normalize_form(word).lower()
        return any(table.is_own_lemma(key, "PROPN") for table in self._select_tables(key, lang))

    def has_large_table(self, lang: str) -> bool:
        """Return whether the table of `lang` has enough entries that a missing word is evidence."""
        return self._get_encoded_table(lang).is_large

    def _is_common_word(self, word: str, lang: str | None) -> bool:
        """Return whether `word` is known with a tag other than those of names and foreign words."""
        key = normalize_form(word).lower()
        return any(table.has_common_word(key) for table in self._select_tables(key, lang))

    def _can_be_abbreviation(self, word: str, lang: str | None) -> bool:
        """Return whether `word` is known with a final period, or is missing from large tables."""
        key = normalize_form(word).lower()
        tables = self._select_tables(key, lang)
        if any(table.has_abbreviation(key) for table in tables):
            return True
        if self.is_common_word(word, lang):
            return False
        return bool(tables) and all(table.is_large for table in tables)

    def _has_content_tag(self, tag: str, word: str, lang: str | None) -> bool:
        key = normalize_form(word).lower()
        return any(table.has_form(key, tag) for table in self._select_tables(key, lang))

    def _has_function_tag(self, tags: Iterable[str], word: str, lang: str | None) -> bool:
        key = normalize_form(word).lower()
        return any(
            key in self._get_function_words(code, tag)
            or hash_form(key) in self._tables.get_identity_hashes(code, tag)
            for code in self.select_languages(key, lang)
            for tag in tags
        )

    def _collect_function_words(self, lang: str, tag: str) -> frozenset[str]:
        """Return the forms and lemmas of `tag`, except those that are stored as hashes."""
        words = self._tables.get_known_words(lang, _FUNCTION_WORD_TAGS)[tag]
        if tag != "PRON":
            return words
        # A form with several lemmas is not in the table. If it is irregular, a rule replaces the whole form.
        rules = map(self._tables.rules.__getitem__, self._tables.rules_of_upos.get(tag, ()))
        return words | {rule.old_suffix for rule in rules if rule.new_suffix in words and not rule.old_prefix}

    def _select_tables(self, word: str, lang: str | None) -> list[_EncodedTable]:
        return list(map(self._get_encoded_table, self.select_languages(word, lang)))

    def select_languages(self, word: str, lang: str | None) -> list[str]:
        """Return `lang`, or else the languages in the script of `word`."""
        if lang is not None:
            return [lang]
        return [code for code in self._tables.known if self._get_script(code) == _get_initial_script(word)]

    def _detect_script(self, lang: str) -> str | None:
        words_by_tag = self._tables.get_known_words(lang, _FUNCTION_WORD_TAGS)
        counts = Counter(_get_initial_script(word) for tag in PRONOMINAL_TAGS for word in words_by_tag[tag])
        return max(sorted(counts), key=counts.__getitem__, default=None)


def _get_initial_script(word: str) -> str:
    """Return the first word of the Unicode name of the first character, such as "LATIN"."""
    return unicodedata.name(word[:1] or " ", "").partition(" ")[0]
