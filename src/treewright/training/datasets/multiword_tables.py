"""Build the tables that expand multiword tokens from a model's training data."""

from collections import Counter, defaultdict

from treewright.document.columns import Column
from treewright.model_format.directory import ModelData
from treewright.model_format.manifest import MultiwordTables
from treewright.runtime.segmentation.multiword_tokens import make_multiword_key
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.multiword_affixes import learn_affix_tables

_NOUN_TAGS = ("NOUN", "PROPN")
_FUNCTION_WORD_TAGS = ("ADP", "ADV", "AUX", "DET", "PRON")


def build_multiword_tables(
    corpora: list[Corpus], languages: list[str], parent: ModelData | None
) -> tuple[MultiwordTables, dict[str, MultiwordTables]]:
    """Return the tables that `languages` share, and those of each language if they cannot be shared.

    Only a language that `parent` parses inherits its entries.
    """
    inherited_by_lang = {
        lang: parent.tables.multiword_by_language.get(lang, parent.tables.multiword)
        for lang in languages
        if parent and lang in parent.manifest.own_languages
    }
    tables_by_lang = {
        lang: _extend_tables(
            [corpus for corpus in corpora if corpus.lang == lang],
            inherited_by_lang.get(lang, MultiwordTables()),
        )
        for lang in languages
    }
    shared_tables = _extend_tables(corpora, next(iter(inherited_by_lang.values()), MultiwordTables()))
    # Languages that shared the parent's tables have each other's entries, so those are not conflicts.
    is_separate = parent is not None and bool(parent.tables.multiword_by_language)
    has_conflict = any(
        other_tables.tokens.get(token, words) != words
        for lang, tables in tables_by_lang.items()
        if lang not in inherited_by_lang
        for other_tables in tables_by_lang.values()
        for token, words in tables.tokens.items()
    )
    needs_separate_tables = has_conflict or (is_separate and len(languages) > 1)
    return shared_tables, tables_by_lang if needs_separate_tables else {}


def _extend_tables(corpora: list[Corpus], inherited: MultiwordTables) -> MultiwordTables:
    words_by_token = _collect_expansions(corpora)
    tagged_forms = {
        (form.lower(), upos)
        for corpus in corpora
        for form, upos in corpus.sentences.find_distinct_rows(Column.FORM, Column.UPOS)[0]
    }
    affix_tables = learn_affix_tables(
        words_by_token,
        {form for form, _ in tagged_forms},
        {form for form, upos in tagged_forms if upos in _FUNCTION_WORD_TAGS},
    )
    return MultiwordTables(
        tokens=inherited.tokens | words_by_token,
        suffixes=inherited.suffixes | affix_tables.suffixes,
        prefixes=inherited.prefixes | affix_tables.prefixes,
    )


def _collect_expansions(corpora: list[Corpus]) -> dict[str, list[str]]:
    """Return the most frequent expansion of each multiword token, with all forms normalized."""
    expansion_counts: dict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    for sentence in (sentence for corpus in corpora for sentence in corpus.sentences):
        for token in sentence.multiword_tokens:
            forms = sentence.forms[token.first - 1 : token.last]
            # English treebanks split a possessive that lacks its apostrophe, but "dogs" is usually a plural.
            is_bare_possessive = (
                token.form.isalpha()
                and forms[-1] in ("s", "S")
                and sentence.upos[token.first - 1] in _NOUN_TAGS
            )
            if not is_bare_possessive:
                expansion_counts[make_multiword_key(token.form)][tuple(map(make_multiword_key, forms))] += 1
    return {key: list(counts.most_common(1)[0][0]) for key, counts in sorted(expansion_counts.items())}
