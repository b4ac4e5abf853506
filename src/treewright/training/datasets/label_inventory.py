"""Build a model's label inventories, lemma tables and multiword token tables from its training data."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from treewright.document.columns import Column
from treewright.document.hints import ROOT_LABEL
from treewright.document.sentence import BLANK, Sentence, has_complete_tree
from treewright.model_format.directory import ModelData, Tables
from treewright.model_format.manifest import Labels, LabelUsage, LemmaTables
from treewright.rules.ud_guidelines import find_violations
from treewright.training.datasets.corpus import UNKNOWN_CELL, Corpus
from treewright.training.datasets.lemma_tables import build_lemma_tables
from treewright.training.datasets.multiword_tables import build_multiword_tables
from treewright.training.datasets.table_cleaning import clean_tables

# If a greater fraction of its sentences violate the UD guidelines, a treebank has its own conventions.
_MAX_VIOLATION_FRACTION = 0.2
_MAX_GUIDELINE_SAMPLE_SIZE = 2000


def build_inventory(
    corpora: list[Corpus], parent: ModelData | None, lemma_lists: Sequence[Corpus] = ()
) -> tuple[Labels, Tables]:
    """Return the labels and tables for `corpora`. The classes of `parent` keep their indices."""
    corpora = [corpus for corpus in corpora if not corpus.has_own_conventions]
    usage = _collect_usage(corpora, parent.tables.usage if parent else {})
    defaults = Labels(
        languages=[], upos=[BLANK], xpos=[BLANK], features=[], deprels=[BLANK, ROOT_LABEL, "dep"]
    )
    inherited = parent.manifest.labels if parent else defaults
    entries = usage.values()
    xpos_tags = (tag for entry in entries for tags in entry.xpos.values() for tag in tags)
    features = (feature for entry in entries for group in entry.features.values() for feature in group)
    labels = Labels(
        languages=_extend_labels(inherited.languages, usage),
        upos=_extend_labels(inherited.upos, (tag for entry in entries for tag in entry.upos)),
        xpos=_extend_labels(inherited.xpos, xpos_tags),
        features=_extend_labels(inherited.features, features),
        deprels=_extend_labels(inherited.deprels, (deprel for entry in entries for deprel in entry.deprels)),
    )
    # Teacher predictions train the network, but a lookup table would reproduce their errors.
    gold_corpora = [corpus for corpus in corpora if corpus.is_gold]
    lemmas = build_lemma_tables(gold_corpora, parent.tables.lemmas if parent else LemmaTables(), lemma_lists)
    languages = sorted({corpus.lang for corpus in corpora})
    # An empty table keeps the lemma rules of other languages from applying to a language without lemmas.
    for lang in sorted(_find_unlemmatized_languages(corpora) - {corpus.lang for corpus in lemma_lists}):
        if not (parent and lang in parent.tables.usage):
            lemmas.set_language(lang, {}, {})
    multiword, multiword_by_language = build_multiword_tables(gold_corpora, languages, parent)
    tables = Tables(
        usage=usage, lemmas=lemmas, multiword=multiword, multiword_by_language=multiword_by_language
    )
    return labels, clean_tables(tables)


def split_features(feats: str) -> list[str]:
    """Return the `Name=Value` items of a FEATS cell, which may be blank or unknown."""
    return [] if feats in (BLANK, UNKNOWN_CELL) else feats.split("|")


def _find_unlemmatized_languages(corpora: list[Corpus]) -> set[str]:
    lemmatized_languages = {
        corpus.lang for corpus in corpora if corpus.sentences.count_values(Column.LEMMA).keys() - {BLANK}
    }
    return {corpus.lang for corpus in corpora} - lemmatized_languages


def _extend_labels(existing_labels: list[str], new_labels: Iterable[str]) -> list[str]:
    return existing_labels + sorted(set(new_labels).difference(existing_labels, [UNKNOWN_CELL]))


def _collect_usage(corpora: list[Corpus], inherited: dict[str, LabelUsage]) -> dict[str, LabelUsage]:
    # A new language may use all of the parent's universal labels, even if its few trees lack some.
    inherited_deprels = (deprel for entry in inherited.values() for deprel in entry.deprels)
    universal_usage = LabelUsage(
        upos=_extend_labels([], (tag for entry in inherited.values() for tag in entry.upos)),
        deprels=_extend_labels([], (deprel for deprel in inherited_deprels if ":" not in deprel)),
    )
    usage = dict(inherited)
    for lang in sorted({corpus.lang for corpus in corpora}):
        language_corpora = [corpus for corpus in corpora if corpus.lang == lang]
        usage[lang] = _extend_usage(inherited.get(lang, universal_usage), language_corpora)
    return usage


def _extend_usage(inherited: LabelUsage, corpora: list[Corpus]) -> LabelUsage:
    """Return `inherited` plus the labels of `corpora`, which are all in one language."""
    tag_triples = {
        triple
        for corpus in corpora
        for triple in corpus.sentences.find_distinct_rows(Column.UPOS, Column.XPOS, Column.FEATS)[0]
    }
    xpos_by_upos, features_by_upos = defaultdict(set), defaultdict(set)
    for upos, xpos, feats in tag_triples:
        xpos_by_upos[upos].add(xpos)
        features_by_upos[upos].update(split_features(feats))
    upos_tags = _extend_labels(inherited.upos, xpos_by_upos.keys() - {BLANK})
    # XPOS tagsets are not merged: if most tags are new, they replace the parent's tagset.
    xpos_tags = set().union(*xpos_by_upos.values()) - {BLANK, UNKNOWN_CELL}
    shared_xpos_tags = xpos_tags.intersection(tag for tags in inherited.xpos.values() for tag in tags)
    inherited_xpos = inherited.xpos if 2 * len(shared_xpos_tags) >= len(xpos_tags) else {}
    deprels = {deprel for corpus in corpora for deprel in corpus.sentences.count_values(Column.DEPREL)} - {
        BLANK
    }
    upos_keys = upos_tags or [BLANK]
    return LabelUsage(
        upos=upos_tags,
        deprels=_extend_labels(inherited.deprels, deprels),
        xpos={upos: _extend_labels(inherited_xpos.get(upos, []), xpos_by_upos[upos]) for upos in upos_keys},
        features={
            upos: _extend_labels(inherited.features.get(upos, []), features_by_upos[upos])
            for upos in upos_keys
        },
        is_strict=_is_guideline_compliant(corpora),
    )


def _is_guideline_compliant(corpora: list[Corpus]) -> bool:
    stride = 1 + sum(len(corpus.sentences) for corpus in corpora) // _MAX_GUIDELINE_SAMPLE_SIZE
    sample = [
        sentence
        for corpus in corpora
        for sentence in corpus.sentences[::stride]
        if has_complete_tree(sentence)
    ]
    return sum(map(_has_violation, sample)) <= _MAX_VIOLATION_FRACTION * len(sample)


def _has_violation(sentence: Sentence) -> bool:
    heads = [0, *(head or 0 for head in sentence.heads)]
    return bool(find_violations([BLANK, *sentence.upos], heads, [BLANK, *sentence.deprels]))
