"""Build a model's lemma lookup tables and edit rules from its training data."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from treewright.document.columns import Column
from treewright.document.sentence import BLANK
from treewright.model_format.manifest import LemmaRule, LemmaTables, hash_form
from treewright.normalization import APOSTROPHES
from treewright.runtime.features.hashed_features import normalize_form
from treewright.runtime.parsing.lemma_list import LIST_TAGS_BY_UPOS, load_lemma_list
from treewright.runtime.parsing.lemma_rules import find_lemma_rule
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.table_cleaning import has_address_or_number

# A language's table is decoded when its first word is parsed, so its size adds to the startup time.
MAX_TEXT_ENTRIES_PER_LANGUAGE = 60_000

_IDENTITY_RULE = LemmaRule("", "", "", "")
# A form enters the lookup table if this fraction of its occurrences have one lemma.
_MIN_LOOKUP_LEMMA_FRACTION = 0.95
# A lemma rule becomes a class if it covers this many forms, or any form that is not in the lookup table.
_MIN_RULE_SUPPORT = 2
# A form is truncated if its lemma continues it by this many letters.
_MIN_TRUNCATED_LETTER_COUNT = 4

_LemmaCounts = dict[tuple[str, str], Counter[str]]
"""Lemma frequencies by UPOS and normalized form."""


def build_lemma_tables(
    corpora: list[Corpus], inherited: LemmaTables, lemma_lists: Sequence[Corpus]
) -> LemmaTables:
    """Return `inherited` extended with the lemmas of `corpora`. Inherited rules keep their indices.

    `lemma_lists` add the forms that `corpora` lack. They add no rules, because the network never sees them.
    """
    counts_by_lang, apostrophe_by_lang = _count_lemmas(corpora)
    rules, rules_of_upos = _select_rules(list(counts_by_lang.values()), inherited)
    tables = LemmaTables(
        rules=rules,
        rules_of_upos=rules_of_upos,
        known=dict(inherited.known),
        identity_hashes=dict(inherited.identity_hashes),
        apostrophes=inherited.apostrophes | apostrophe_by_lang,
    )
    for corpus in corpora:
        _discount_real_word_typos(corpus, counts_by_lang.get(corpus.lang, {}))
    listed_counts_by_lang, _ = _count_lemmas(lemma_lists)
    for lang in sorted(counts_by_lang | listed_counts_by_lang):
        _extend_lookup_table(tables, lang, listed_counts_by_lang.get(lang, {}) | counts_by_lang.get(lang, {}))
    return tables


@lru_cache(maxsize=1 << 18)
def find_normalized_lemma_rule(form: str, lemma: str) -> LemmaRule:
    """Return the edit rule from `form` to `lemma`, after normalizing and lowercasing both."""
    return find_lemma_rule(normalize_form(form).lower(), normalize_form(lemma).lower())


def has_lemma(form: str, lemma: str) -> bool:
    """Return whether `lemma` is annotated. An underscore counts only as the lemma of an underscore."""
    return lemma != BLANK or form == BLANK


def is_truncated_form(form: str, lemma: str, upos: str) -> bool:
    """Return whether `form` is only the start of `lemma`. The forms of a verb can be that short.

    One such occurrence is not learned, because the form is often an unrelated word elsewhere.
    """
    is_prefix = form.isalpha() and lemma.lower().startswith(form.lower())
    return upos != "VERB" and is_prefix and len(lemma) - len(form) >= _MIN_TRUNCATED_LETTER_COUNT


def _count_lemmas(corpora: Sequence[Corpus]) -> tuple[dict[str, _LemmaCounts], dict[str, str]]:
    """Return the lemma frequencies of each language, and the most frequent apostrophe in its lemmas."""
    counts_by_lang: dict[str, _LemmaCounts] = defaultdict(lambda: defaultdict(Counter))
    apostrophe_counts: dict[str, Counter[str]] = defaultdict(Counter)
    for corpus in corpora:
        words, word_counts, _ = corpus.sentences.find_distinct_rows(Column.FORM, Column.UPOS, Column.LEMMA)
        for (form, upos, lemma), count in zip(words, word_counts, strict=True):
            if has_lemma(form, lemma) and (count > 1 or not is_truncated_form(form, lemma, upos)):
                lemma_counts = counts_by_lang[corpus.lang][upos, normalize_form(form).lower()]
                lemma_counts[normalize_form(lemma).lower()] += count
                for apostrophe in set(APOSTROPHES).intersection(lemma[1:]):
                    apostrophe_counts[corpus.lang][apostrophe] += count
    apostrophe_by_lang = {
        lang: max(sorted(counts), key=counts.__getitem__) for lang, counts in apostrophe_counts.items()
    }
    return dict(sorted(counts_by_lang.items())), apostrophe_by_lang


def _discount_real_word_typos(corpus: Corpus, lemma_counts: _LemmaCounts) -> None:
    """Subtract from `lemma_counts` the typos whose form is a listed word, as "untied" is for "united".

    In the lookup table, the lemma of such a typo would replace that of the listed word.
    """
    if not (lemma_list := load_lemma_list(corpus.lang)):
        return
    rows, row_counts, _ = corpus.sentences.find_distinct_rows(
        Column.FEATS, Column.FORM, Column.UPOS, Column.LEMMA
    )
    for (feats, form, upos, lemma), count in zip(rows, row_counts, strict=True):
        if "Typo=Yes" in feats and upos in LIST_TAGS_BY_UPOS:
            key = normalize_form(form).lower()
            if (upos, key) in lemma_counts and lemma_list.find_lemmas(key, upos):
                lemma_counts[upos, key] -= Counter({normalize_form(lemma).lower(): count})
                if not lemma_counts[upos, key]:
                    del lemma_counts[upos, key]


def _find_unique_lemma(counts: Counter[str]) -> str | None:
    ((lemma, count),) = counts.most_common(1)
    return lemma if count >= _MIN_LOOKUP_LEMMA_FRACTION * counts.total() else None


def _select_rules(
    language_counts: list[_LemmaCounts], inherited: LemmaTables
) -> tuple[list[LemmaRule], dict[str, list[int]]]:
    """Return the rule classes, and the indices of those that occur with each UPOS."""
    rules_by_upos: dict[str, set[LemmaRule]] = defaultdict(set)
    for upos, rule_indices in inherited.rules_of_upos.items():
        rules_by_upos[upos] = {inherited.rules[index] for index in rule_indices}
    rule_support: Counter[LemmaRule] = Counter()
    for lemma_counts in language_counts:
        for (upos, form), counts in lemma_counts.items():
            unique_lemma = _find_unique_lemma(counts)
            for lemma in [unique_lemma] if unique_lemma else counts:
                rule = find_normalized_lemma_rule(form, lemma)
                rule_support[rule] += 1 if unique_lemma else _MIN_RULE_SUPPORT
                rules_by_upos[upos].update([rule, _IDENTITY_RULE])
    supported_rules = {rule for rule, support in rule_support.items() if support >= _MIN_RULE_SUPPORT}
    if rule_support:
        supported_rules.add(_IDENTITY_RULE)
    rules = inherited.rules + sorted(supported_rules.difference(inherited.rules))
    return rules, {
        upos: [index for index, rule in enumerate(rules) if rule in upos_rules]
        for upos, upos_rules in rules_by_upos.items()
    }


def _extend_lookup_table(tables: LemmaTables, lang: str, lemma_counts: _LemmaCounts) -> None:
    known_lemmas = {upos: dict(entries) for upos, entries in tables.get_known_lemmas(lang).items()}
    hashes = defaultdict(set, {upos: set(tables.get_identity_hashes(lang, upos)) for upos in known_lemmas})
    for (upos, form), counts in sorted(lemma_counts.items()):
        lemma_by_form = known_lemmas.setdefault(upos, {})
        hashes[upos].discard(hash_form(form))
        if unique_lemma := _find_unique_lemma(counts):
            lemma_by_form[form] = unique_lemma
        else:
            lemma_by_form.pop(form, None)

    # The network can predict the rule of a rare form. Its lemma stays known, for the bonus to that rule.
    rule_classes = set(tables.rules)
    entry_count = sum(form != lemma for entries in known_lemmas.values() for form, lemma in entries.items())
    for upos, form in sorted(lemma_counts, key=lambda key: (lemma_counts[key].total(), hash_form(key[1]))):
        if entry_count <= MAX_TEXT_ENTRIES_PER_LANGUAGE:
            break
        lemma = known_lemmas[upos].get(form, form)
        if lemma != form and find_normalized_lemma_rule(form, lemma) in rule_classes:
            del known_lemmas[upos][form]
            entry_count -= 1
            if (upos, lemma) not in lemma_counts and not has_address_or_number(lemma):
                hashes[upos].add(hash_form(lemma))
    tables.set_language(lang, known_lemmas, hashes)
