"""Attachment priors by UPOS tag, compatibility of labels with tags, and subtype mapping."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import NamedTuple

from treewright.document.tagsets import make_word_set, strip_subtype
from treewright.rules.ud_guidelines import ALLOWED_UPOS_BY_RELATION

# The subtypes that UD recommends for every language that has the construction.
_RECOMMENDED_SUBTYPES = make_word_set(
    "acl:relcl advcl:relcl aux:pass csubj:outer csubj:pass expl:impers expl:pass expl:pv nsubj:outer "
    "nsubj:pass obl:agent"
)
NON_HEAD_TAGS = make_word_set("ADP AUX CCONJ SCONJ PART PUNCT")
_NOMINAL_TAGS = make_word_set("NOUN PROPN PRON NUM SYM X")
_NOUN_TAGS = make_word_set("NOUN PROPN")
_VERB_TAGS = make_word_set("VERB")
_CONTENT_TAGS = _NOMINAL_TAGS | make_word_set("VERB ADJ ADV")


class AttachmentPrior(NamedTuple):
    """The typical head tags, head direction and label of a word with a given UPOS tag."""

    head_tags: frozenset[str]
    is_head_right: bool
    deprel: str


ATTACHMENT_PRIORS = {
    "ADJ": AttachmentPrior(_NOUN_TAGS, True, "amod"),
    "ADP": AttachmentPrior(_NOMINAL_TAGS, True, "case"),
    "ADV": AttachmentPrior(make_word_set("VERB ADJ"), True, "advmod"),
    "AUX": AttachmentPrior(make_word_set("VERB ADJ NOUN"), True, "aux"),
    "CCONJ": AttachmentPrior(_CONTENT_TAGS, True, "cc"),
    "DET": AttachmentPrior(_NOUN_TAGS, True, "det"),
    "INTJ": AttachmentPrior(_VERB_TAGS, True, "discourse"),
    "NOUN": AttachmentPrior(_NOUN_TAGS | _VERB_TAGS, False, "obl"),
    "NUM": AttachmentPrior(_NOUN_TAGS, True, "nummod"),
    "PART": AttachmentPrior(_CONTENT_TAGS, True, "advmod"),
    "PRON": AttachmentPrior(_VERB_TAGS, True, "obj"),
    "PROPN": AttachmentPrior(_NOUN_TAGS | _VERB_TAGS, False, "obl"),
    "PUNCT": AttachmentPrior(_NOUN_TAGS | _VERB_TAGS, True, "punct"),
    "SCONJ": AttachmentPrior(_VERB_TAGS, True, "mark"),
    "VERB": AttachmentPrior(_VERB_TAGS, False, "xcomp"),
}
DEFAULT_ATTACHMENT_PRIOR = AttachmentPrior(_CONTENT_TAGS, False, "dep")

# The relations that a closed-class word can have, unless it is promoted in place of an elided head.
_ALLOWED_RELATIONS_BY_UPOS = {
    "ADP": make_word_set("case mark fixed compound"),
    "AUX": make_word_set("aux cop conj ccomp advcl acl parataxis xcomp"),
    "CCONJ": make_word_set("cc fixed"),
    "PART": make_word_set("advmod case cc compound conj discourse expl fixed mark parataxis"),
    "SCONJ": make_word_set("mark fixed case"),
}
_GUIDELINE_RELATIONS = ("advmod", "aux", "det", "nummod")
# For these relations, projection allows fewer tags than the UD guidelines do.
_ALLOWED_UPOS_OVERRIDES = {
    "amod": make_word_set("ADJ VERB NUM DET X SYM"),
    "case": make_word_set("ADP ADV PART SCONJ VERB NOUN"),
    "cc": make_word_set("CCONJ SCONJ PART ADV SYM"),
    "cop": make_word_set("AUX PRON DET"),
}
_ALLOWED_UPOS_BY_PROJECTED_RELATION = {
    relation: ALLOWED_UPOS_BY_RELATION[relation] for relation in _GUIDELINE_RELATIONS
} | _ALLOWED_UPOS_OVERRIDES


def infer_label_from_tags(upos: str, head_upos: str) -> str:
    """Return the most likely label of an arc, given only the tags of its dependent and head."""
    if upos in _NOUN_TAGS and head_upos in _NOMINAL_TAGS:
        return "flat" if upos == head_upos == "PROPN" else "nmod"
    if upos in ("VERB", "PRON") and head_upos in _NOMINAL_TAGS:
        return "acl" if upos == "VERB" else "nmod"
    if upos == "ADP" and head_upos == "VERB":
        return "mark"
    if upos == "AUX" and head_upos != "VERB":
        return "cop"
    return ATTACHMENT_PRIORS.get(upos, DEFAULT_ATTACHMENT_PRIOR).deprel


def is_label_compatible(deprel: str, upos: str) -> bool:
    """Return whether a word tagged `upos` can have the projected label `deprel`."""
    relation = strip_subtype(deprel)
    allowed_relations = _ALLOWED_RELATIONS_BY_UPOS.get(upos)
    if allowed_relations is not None and relation not in allowed_relations:
        return False
    allowed_tags = _ALLOWED_UPOS_BY_PROJECTED_RELATION.get(relation)
    return allowed_tags is None or upos in allowed_tags


def create_subtype_mapper(
    deprels_by_language: Mapping[str, Collection[str]],
    lang: str | None,
    requested_subtypes: Collection[str] | None,
) -> Callable[[str], str]:
    """Return a function that strips the subtypes which the target language does not use.

    The allowed subtypes are `requested_subtypes` if given, and otherwise `deprels_by_language[lang]`. Any
    other language keeps the subtypes that UD recommends and those that several supported languages share.
    """
    if requested_subtypes is not None:
        allowed_deprels = frozenset(requested_subtypes)
    elif lang and lang in deprels_by_language:
        allowed_deprels = frozenset(deprels_by_language[lang])
    else:
        language_counts = Counter(deprel for deprels in deprels_by_language.values() for deprel in deprels)
        allowed_deprels = _RECOMMENDED_SUBTYPES.union(
            deprel for deprel, language_count in language_counts.items() if language_count > 1
        )

    @cache
    def map_subtype(deprel: str) -> str:
        while ":" in deprel and deprel not in allowed_deprels:
            deprel = deprel.rpartition(":")[0]
        return deprel

    return map_subtype
