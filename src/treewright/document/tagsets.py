"""The tags, relations and features that Universal Dependencies defines for all languages."""

import re
from collections.abc import Collection
from functools import lru_cache

from treewright.errors import InputError


def make_word_set(text: str) -> frozenset[str]:
    """Return the set of the whitespace-separated words in `text`."""
    return frozenset(text.split())


UPOS_TAGS = make_word_set("ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X")
CONTENT_RELATIONS = make_word_set(
    "acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed flat goeswith "
    "iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative xcomp"
)
FUNCTION_RELATIONS = make_word_set("aux case cc clf cop det mark")
UNIVERSAL_RELATIONS = CONTENT_RELATIONS | FUNCTION_RELATIONS | {"punct"}
# The features that the CoNLL 2018 metrics score. UD has added others since, such as Typo and ExtPos.
UNIVERSAL_FEATURES = make_word_set(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person Polarity "
    "Polite Poss PronType Reflex Tense VerbForm Voice"
)

_FEATURE_PATTERN = re.compile(
    r"([A-Z][A-Za-z0-9]*(?:\[[a-z0-9]+\])?)=([A-Z0-9][A-Za-z0-9]*(?:,[A-Z0-9][A-Za-z0-9]*)*)"
)
_RELATION_PATTERN = re.compile(r"[a-z]+(:[a-z]+)?")


def is_ud_relation(label: str) -> bool:
    """Return whether `label` is a universal relation, with or without a well-formed subtype."""
    return bool(_RELATION_PATTERN.fullmatch(label)) and strip_subtype(label) in UNIVERSAL_RELATIONS


@lru_cache(maxsize=4096)
def strip_subtype(label: str) -> str:
    """Return the universal relation of a dependency label: `nsubj` for `nsubj:pass`."""
    return label.partition(":")[0]


def normalize_upos(value: str, model_tags: Collection[str]) -> str:
    """Return a typed tag in uppercase. Raise `InputError` if it is not in UD or in `model_tags`."""
    if value in model_tags:
        return value
    if value.upper() not in UPOS_TAGS:
        raise InputError(f"{value!r} is not a UPOS tag; use one of {', '.join(sorted(UPOS_TAGS))}")
    return value.upper()


def normalize_feats(value: str) -> str:
    """Sort features and their values as UD requires. Features can be separated by `|` or by spaces."""
    if value == "_":
        return "_"
    values_by_name: dict[str, str] = {}
    for feature in re.findall(r"[^| ]+", value):
        if not (match := _FEATURE_PATTERN.fullmatch(feature)):
            raise InputError(f"{feature!r} is not a feature; use the format Case=Nom|Number=Sing")
        name, values = match.groups()
        if name in values_by_name:
            raise InputError(f"{name} occurs twice; separate multiple values with commas, as in Case=Acc,Nom")
        values_by_name[name] = ",".join(sorted(set(values.split(",")), key=str.lower))
    return "|".join(sorted(map("=".join, values_by_name.items()), key=str.lower)) or "_"
