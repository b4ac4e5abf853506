"""Select the lemma of a form that the lookup table lacks, from the edit rules and the lemma list."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import islice, product
from math import inf

from treewright.model_format.manifest import LemmaRule, LemmaTables, hash_form
from treewright.normalization import normalize_nfc
from treewright.runtime.features.known_words import NON_WORD_TAGS, PRONOMINAL_TAGS
from treewright.runtime.parsing.lemma_list import LIST_TAGS_BY_UPOS, LemmaList, load_lemma_list
from treewright.runtime.parsing.lemma_rules import RuleIndex, apply_lemma_rule

_KNOWN_LEMMA_BONUS = 3.0  # Added to the score of a rule whose result is a lemma in the lookup table.
# Subtracted for a rule of another language. In a closed class, the table is too sparse to exclude it.
_OPEN_CLASS_FOREIGN_RULE_PENALTY = inf
_CLOSED_CLASS_FOREIGN_RULE_PENALTY = 2.0
_CITATION_ENDING_PENALTY = 10.0  # Subtracted for a verb lemma without a citation ending.
_UNKNOWN_ENDING_PENALTY = 4.0  # Subtracted, if there is no list, for an ending that no known lemma has.
# Subtracted for a pronoun or determiner. One with several lemmas is not in the table, so a rule must win.
_UNKNOWN_STEM_PENALTY = 20.0
# With these tags, a listed noun is more likely mistagged than the form of a lemma that no source has.
_NOUN_HOMOGRAPH_TAGS = ("VERB", "ADJ")
_VERBATIM_TAGS = (*NON_WORD_TAGS, "NUM", "SYM")  # A repeated letter is significant, as in "WWW".

# A list that contradicts a sample of the lookup table follows another convention, and is not used.
_AGREEMENT_SAMPLE_SIZE = 60
_MIN_LIST_AGREEMENT = 0.7

# Verbs have a citation ending if a few endings cover almost all of many lemmas.
_ENDING_LENGTH = 2
_MAX_CITATION_ENDING_COUNT = 8
_MIN_LEMMA_COUNT = 500  # Fewer lemmas do not show which endings a language has.
_MIN_CITATION_COVERAGE = 0.98
_MIN_ENDING_COUNT = 5
_ANY_ENDING = ("",)

# A marker is a suffix after a hyphen that only lemmas have, as in the Bulgarian "смея-се".
_MIN_MARKER_COUNT = 5
_ELONGATION_PATTERN = re.compile(r"([^\W\d_])\1{2,}")
_MAX_ELONGATION_COUNT = 4  # in one form; each doubles the number of candidates


class LemmaSelector:
    """Selects lemmas for one language and UPOS. Forms and lemmas are normalized and lowercase."""

    def __init__(self, tables: LemmaTables, lang: str, upos: str) -> None:
        self._tables, self._lang, self._upos = tables, lang, upos
        self.lookup_table = tables.get_known_lemmas(lang).get(upos, {})
        self._identity_hashes = tables.get_identity_hashes(lang, upos)
        self._known_lemmas = frozenset(self.lookup_table.values())
        self._citation_endings = _find_citation_endings(self._known_lemmas) if upos == "VERB" else _ANY_ENDING
        self._is_native_by_rule: dict[LemmaRule, bool] = {}
        lemma_list = load_lemma_list(lang) if upos in LIST_TAGS_BY_UPOS else None
        self._lemma_list = lemma_list if lemma_list and self._has_same_convention(lemma_list) else None

    @cached_property
    def rule_index(self) -> RuleIndex:
        """The rules of this UPOS. A short input often needs none."""
        return RuleIndex(self._tables, self._upos)

    def find_listed_lemmas(self, form: str) -> list[str]:
        """Return the lemmas that the list gives for `form`, or the table for its normalized spelling."""
        if self._lemma_list is None:
            return []
        spelling = self._lemma_list.normalize_spelling(form)
        if spelling != form and (lemma := self.lookup_table.get(spelling)):
            return [lemma]
        return self._lemma_list.find_lemmas(spelling, self._upos)

    def find_unelongated_lemmas(self, form: str) -> list[str]:
        """Return the lemmas of the known word that `form` elongates, such as "so" for "soooo"."""
        if self._upos in _VERBATIM_TAGS or not _ELONGATION_PATTERN.search(form) or _is_roman_numeral(form):
            return []
        words = _list_unelongated_forms(form)
        for word in words:
            lemma = self._look_up_lemma(word)
            if lemmas := [lemma] if lemma else self.find_listed_lemmas(word):
                return lemmas
        # The tagger often mistags an elongated word.
        tags = [tag for tag in self._tables.identity_hashes.get(self._lang, ()) if tag not in _VERBATIM_TAGS]
        hash_sets = [self._tables.get_identity_hashes(self._lang, tag) for tag in tags]
        return [word for word in words if any(hash_form(word) in hashes for hashes in hash_sets)][:1]

    def find_corrected_tags(self, form: str) -> list[str]:
        """Return the tags that the list has for a predicted verb without `find_listed_lemmas`.

        Where verbs have citation endings, such a word is rarely a verb, and a rule's lemma would be wrong.
        """
        if self._lemma_list is None or self._citation_endings == _ANY_ENDING:
            return []
        return [tag for _, tag in self._lemma_list.find_analyses(self._lemma_list.normalize_spelling(form))]

    def select_lemma(self, form: str, listed_lemmas: list[str], rule_scores: Sequence[float]) -> str:
        """Return the best of `listed_lemmas`, or else the result of the best rule, or else `form`."""
        if listed_lemmas:
            # An irregular lemma has no rule, so it would always lose to a homograph that is its own lemma.
            if form in listed_lemmas and self.rule_index.is_inflected(rule_scores):
                listed_lemmas = [lemma for lemma in listed_lemmas if lemma != form] or listed_lemmas
            return max(listed_lemmas, key=lambda lemma: self.rule_index.score_lemma(form, lemma, rule_scores))
        lemma = self._apply_best_rule(form, rule_scores)
        if (lemma_list := self._lemma_list) is None:
            return lemma
        lemma = lemma_list.normalize_spelling(lemma)
        if self._upos in _NOUN_HOMOGRAPH_TAGS and not self._is_known_lemma(lemma):
            noun_lemmas = lemma_list.find_lemmas(lemma_list.normalize_spelling(form), "NOUN")
            if noun_lemmas and not lemma_list.find_analyses(lemma):
                return noun_lemmas[0]
        return lemma

    def _look_up_lemma(self, form: str) -> str | None:
        return self.lookup_table.get(form) or (form if hash_form(form) in self._identity_hashes else None)

    def _is_known_lemma(self, lemma: str) -> bool:
        return lemma in self._known_lemmas or hash_form(lemma) in self._identity_hashes

    def _has_unknown_ending(self, lemma: str) -> bool:
        return bool(self._known_endings) and _get_ending(lemma) not in self._known_endings

    def _is_unknown_stem(self, form: str, lemma: str) -> bool:
        """Return whether `lemma` only truncates `form`, and is the lemma of no pronoun or determiner."""
        if lemma == form or not form.startswith(lemma):
            return False
        return not any(
            lemma in self._tables.get_known_lemmas(self._lang).get(tag, {}).values()
            or hash_form(lemma) in self._tables.get_identity_hashes(self._lang, tag)
            for tag in PRONOMINAL_TAGS
        )

    def _apply_best_rule(self, form: str, rule_scores: Sequence[float]) -> str:
        best_lemma, best_score = form, -inf
        for index in sorted(self.rule_index.find_rules(form), key=rule_scores.__getitem__, reverse=True):
            score, rule = rule_scores[index], self._tables.rules[index]
            if score + _KNOWN_LEMMA_BONUS <= best_score:
                break
            lemma = apply_lemma_rule(rule, form)
            if not lemma:
                continue
            if known_lemma := self._find_known_variant(form, rule, lemma):
                lemma, score = known_lemma, score + _KNOWN_LEMMA_BONUS
            elif score > best_score:
                score -= self._compute_penalty(rule, lemma)
                if lemma != form and form.isalpha() and self._has_unknown_ending(lemma):
                    score -= _UNKNOWN_ENDING_PENALTY
                if self._upos in PRONOMINAL_TAGS and self._is_unknown_stem(form, lemma):
                    score -= _UNKNOWN_STEM_PENALTY
            if score > best_score:
                best_lemma, best_score = lemma, score
        return normalize_nfc(best_lemma)

    def _find_known_variant(self, form: str, rule: LemmaRule, lemma: str) -> str | None:
        """Return the known lemma that matches `lemma`, which is the result of `rule` for `form`."""
        if self._is_known_lemma(lemma):
            return lemma
        # Without a prefix such as the Bulgarian comparative "по-", the form can be in the table.
        if rule.old_prefix.endswith("-") and not rule.new_prefix:
            return self._look_up_lemma(form.removeprefix(rule.old_prefix))
        if "-" in form or not self._marked_lemmas:
            return None
        stem = lemma.partition("-")[0]
        return self._marked_lemmas.get(stem) or (stem if self._is_known_lemma(stem) else None)

    @cached_property
    def _marked_lemmas(self) -> dict[str, str]:
        """The known lemmas that have a marker, by the part before it."""
        lemmas = {lemma for form, lemma in self.lookup_table.items() if "-" in lemma and "-" not in form}
        parts = [lemma.partition("-") for lemma in sorted(lemmas)]
        marker_counts = Counter(marker for *_, marker in parts)
        return {
            stem: f"{stem}-{marker}"
            for stem, _, marker in parts
            if marker_counts[marker] >= _MIN_MARKER_COUNT
        }

    @cached_property
    def _known_endings(self) -> frozenset[str]:
        """The endings of the known lemmas, or none if there is a list or the table is too small."""
        if self._lemma_list or len(self._known_lemmas) < _MIN_LEMMA_COUNT:
            return frozenset()
        return frozenset(map(_get_ending, self._known_lemmas))

    def _compute_penalty(self, rule: LemmaRule, lemma: str) -> float:
        """Return the penalty for a `lemma` that is not shaped like those of the language."""
        if rule not in self._is_native_by_rule:
            # A model has one rule set for all languages. A rule is foreign if no lemma has its new affixes.
            self._is_native_by_rule[rule] = len(self._tables.known) == 1 or (
                f"{rule.new_suffix}\n" in self._lemma_lines and f"\n{rule.new_prefix}" in self._lemma_lines
            )
        if self._is_native_by_rule[rule]:
            return 0.0 if lemma.endswith(self._citation_endings) else _CITATION_ENDING_PENALTY
        is_open_class = self._upos in LIST_TAGS_BY_UPOS
        return _OPEN_CLASS_FOREIGN_RULE_PENALTY if is_open_class else _CLOSED_CLASS_FOREIGN_RULE_PENALTY

    @cached_property
    def _lemma_lines(self) -> str:
        """The newline-separated lemmas of this UPOS, or of all closed classes if it is a closed class."""
        lemmas: Collection[str] = self._known_lemmas
        if self._upos not in LIST_TAGS_BY_UPOS:
            lookup_tables = self._tables.get_known_lemmas(self._lang).items()
            lemmas = [
                lemma
                for tag, table in lookup_tables
                if tag not in LIST_TAGS_BY_UPOS
                for lemma in table.values()
            ]
        return "\n".join(["", *lemmas, ""])

    def _has_same_convention(self, lemma_list: LemmaList) -> bool:
        step = len(self.lookup_table) // _AGREEMENT_SAMPLE_SIZE + 1
        agreements = [
            lemma in listed_lemmas
            for form, lemma in islice(self.lookup_table.items(), 0, None, step)
            if (listed_lemmas := lemma_list.find_lemmas(lemma_list.normalize_spelling(form), self._upos))
        ]
        return sum(agreements) >= _MIN_LIST_AGREEMENT * len(agreements)


def _list_unelongated_forms(form: str) -> list[str]:
    """Return each result of shortening the elongations of `form` to two letters or one, longest first."""
    # The odd items are the repeated letters.
    parts = _ELONGATION_PATTERN.split(form, maxsplit=_MAX_ELONGATION_COUNT)
    choices = [(part * 2, part) if index % 2 else (part,) for index, part in enumerate(parts)]
    return [word for word in map("".join, product(*choices)) if len(word) > 1]


def _is_roman_numeral(form: str) -> bool:
    return not form.strip("ivxlcdm")


def _get_ending(lemma: str) -> str:
    return lemma.partition("-")[0][-_ENDING_LENGTH:]


def _find_citation_endings(lemmas: Collection[str]) -> tuple[str, ...]:
    """Return the endings that verb lemmas must have, such as those of infinitives."""
    counts = Counter([lemma[-_ENDING_LENGTH:] for lemma in lemmas]).most_common(_MAX_CITATION_ENDING_COUNT)
    count_by_ending = {ending: count for ending, count in counts if count >= _MIN_ENDING_COUNT}
    covered_count = sum(count_by_ending.values())
    is_uniform = len(lemmas) >= _MIN_LEMMA_COUNT and covered_count >= _MIN_CITATION_COVERAGE * len(lemmas)
    return tuple(count_by_ending) if is_uniform else _ANY_ENDING
