"""Remove training text that a shared model must not reveal from its lookup tables."""

import regex
from msgspec.structs import replace

from treewright.model_format.directory import Tables
from treewright.model_format.manifest import KnownLemmas, LemmaRule, LemmaTables, MultiwordTables, hash_form
from treewright.runtime.segmentation.multiword_tokens import split_multiword_token

# Email addresses, handles, URLs, and host and file names.
_ADDRESS_PATTERN = regex.compile(r"@|://|\w\w\.\p{L}{2}|\w\.\w+/")
# Small numbers, years and round thousands are not personal data, and can have irregular lemmas.
_LONG_NUMBER_PATTERN = regex.compile(r"(?!\d{1,3}(?:[,. ]?000)+$)(?:\D*+\d){5}")
# A rule is an output class and must keep its index. No form contains a tab, so this one never applies.
_DISABLED_RULE = LemmaRule("\t", "", "", "")


def clean_tables(tables: Tables) -> Tables:
    """Return `tables` without addresses, numbers, and the text of entries that a general rule also gives.

    A form that is its own lemma is replaced with its hash. The result fits the same network as `tables`.
    """
    return replace(
        tables,
        lemmas=_clean_lemma_tables(tables.lemmas),
        multiword=_clean_multiword_tables(tables.multiword),
        multiword_by_language={
            lang: _clean_multiword_tables(entry) for lang, entry in tables.multiword_by_language.items()
        },
    )


def has_address_or_number(*texts: str) -> bool:
    """Return whether any of `texts` looks like an address, or has five or more digits."""
    return any(
        _ADDRESS_PATTERN.search(text) or _LONG_NUMBER_PATTERN.match(text)
        for text in texts
        if not text.isalpha()
    )


def _clean_lemma_tables(tables: LemmaTables) -> LemmaTables:
    rules = [
        _DISABLED_RULE
        if has_address_or_number(rule.old_prefix, rule.new_prefix, rule.old_suffix, rule.new_suffix)
        else rule
        for rule in tables.rules
    ]
    cleaned_tables = LemmaTables(
        rules=rules, rules_of_upos=tables.rules_of_upos, apostrophes=tables.apostrophes
    )
    for lang in tables.known:
        known_lemmas: KnownLemmas = {}
        identity_hashes = {}
        for upos, lemma_by_form in tables.get_known_lemmas(lang).items():
            entries = [entry for entry in lemma_by_form.items() if not has_address_or_number(*entry)]
            known_lemmas[upos] = {form: lemma for form, lemma in entries if form != lemma}
            new_hashes = (hash_form(form) for form, lemma in entries if form == lemma)
            identity_hashes[upos] = tables.get_identity_hashes(lang, upos).union(new_hashes)
        cleaned_tables.set_language(lang, known_lemmas, identity_hashes)
    return cleaned_tables


def _clean_multiword_tables(tables: MultiwordTables) -> MultiwordTables:
    def remove_addresses_and_numbers(words_by_key: dict[str, list[str]]) -> dict[str, list[str]]:
        return {key: words for key, words in words_by_key.items() if not has_address_or_number(key, *words)}

    affix_tables = MultiwordTables(
        suffixes=remove_addresses_and_numbers(tables.suffixes),
        prefixes=remove_addresses_and_numbers(tables.prefixes),
    )
    tokens = {
        token: words
        for token, words in remove_addresses_and_numbers(tables.tokens).items()
        if split_multiword_token(token, affix_tables) != words
    }
    return replace(affix_tables, tokens=tokens)
