"""Detection of violations of the language-independent UD guidelines in a tagged tree."""

from dataclasses import dataclass
from functools import lru_cache

from treewright.document.tagsets import UPOS_TAGS, make_word_set, strip_subtype
from treewright.document.tree import list_ancestors

ALLOWED_UPOS_BY_RELATION = {
    "advmod": make_word_set("ADV ADJ CCONJ DET PART SYM"),
    "aux": make_word_set("AUX"),
    "case": UPOS_TAGS - make_word_set("PROPN ADJ PRON DET NUM AUX PUNCT"),
    "cc": make_word_set("CCONJ SCONJ ADV ADP PART SYM X"),
    "cop": make_word_set("AUX PRON DET SYM"),
    "det": make_word_set("DET PRON"),
    "expl": make_word_set("PRON DET PART"),
    "fixed": UPOS_TAGS - make_word_set("PROPN PUNCT"),
    "mark": make_word_set("SCONJ CCONJ ADV ADP PART SYM X"),
    "nummod": make_word_set("NUM NOUN SYM"),
    "punct": make_word_set("PUNCT"),
}

_NOMINAL_TAGS = make_word_set("NOUN PROPN PRON")
_COMMON_CHILD_RELATIONS = make_word_set("goeswith fixed reparandum conj punct")
# Function words must be leaves, except for children with these relations.
_ALLOWED_CHILDREN_BY_RELATION = {
    "aux": _COMMON_CHILD_RELATIONS | {"cc"},
    "case": _COMMON_CHILD_RELATIONS | make_word_set("cc advmod obl"),
    "cc": _COMMON_CHILD_RELATIONS,
    "cop": _COMMON_CHILD_RELATIONS | {"cc"},
    "det": _COMMON_CHILD_RELATIONS
    | make_word_set("cc advmod obl det case clf flat compound discourse parataxis"),
    "fixed": make_word_set("goeswith reparandum punct"),
    "goeswith": make_word_set(""),
    "mark": _COMMON_CHILD_RELATIONS | make_word_set("cc advmod obl"),
    "punct": make_word_set("punct"),
}
_HEAD_INITIAL_RELATIONS = make_word_set("appos conj fixed flat goeswith")
_NOMINAL_RELATIONS = make_word_set("nsubj obj iobj obl vocative dislocated expl nmod")
# A predicate has at most one dependent in each of these roles.
_UNIQUE_ROLE_BY_RELATION = {"nsubj": "subject", "csubj": "subject", "obj": "object"}

Violation = tuple[int, ...]
"""The ids of the words involved in a violation. Changing any one of them can repair it."""


@dataclass(frozen=True, slots=True)
class _LabelRules:
    """The guidelines for a word with one label."""

    relation: str
    invalid_tags: frozenset[str]
    child_relations: frozenset[str] | None
    """None if the word can have any child."""
    must_follow_head: bool
    unique_role: str | None


def find_violations(upos: list[str], heads: list[int], deprels: list[str]) -> list[Violation]:
    """Return the guideline violations of a tree. The columns are indexed by word id, with the root at 0."""
    violations: list[Violation] = []
    word_by_head_and_role: dict[tuple[int, str], int] = {}
    fixed_expression_heads: set[int] | None = None
    rules = list(map(_get_label_rules, deprels))
    for word_id in range(1, len(heads)):
        head, word_rules = heads[word_id], rules[word_id]
        if upos[word_id] in word_rules.invalid_tags:
            # The first word of a fixed expression has the label of the entire expression: "as well as".
            if fixed_expression_heads is None:
                fixed_expression_heads = {
                    parent for parent, deprel in zip(heads, deprels, strict=True) if deprel == "fixed"
                }
            if word_id not in fixed_expression_heads:
                violations.append((word_id,))
        relation, head_rules = word_rules.relation, rules[head]
        if (
            (
                head_rules.child_relations is not None
                and not _can_modify_function_word(relation, upos[word_id], head_rules)
            )
            or (word_rules.must_follow_head and word_id <= head)
            or (
                relation == "obl"
                and upos[head] in _NOMINAL_TAGS
                and head_rules.relation in _NOMINAL_RELATIONS
            )
        ):
            violations.append((word_id, head))
        if word_rules.unique_role:
            first_word_id = word_by_head_and_role.setdefault((head, word_rules.unique_role), word_id)
            if first_word_id != word_id:
                violations.append((word_id, first_word_id))
        elif relation == "punct" and abs(head - word_id) > 1 and _causes_nonprojectivity(word_id, heads):
            violations.append((word_id,))
    return violations


def describe_violation(violation: Violation, upos: list[str], heads: list[int], deprels: list[str]) -> str:
    """Return the reason for a violation that `find_violations` found in the same columns."""
    word_id, other_id = violation[0], violation[-1]
    head, deprel = heads[word_id], deprels[word_id]
    relation = strip_subtype(deprel)
    if other_id == word_id:
        if relation == "punct" and (upos[word_id] == "PUNCT" or upos[word_id] not in UPOS_TAGS):
            return f"the arc of the punctuation at word {word_id} crosses another arc"
        return f"{upos[word_id]} cannot have the label {deprel}"
    if other_id != head:
        role = _UNIQUE_ROLE_BY_RELATION[relation]
        return f"words {other_id} and {word_id} are both the {role} of word {head}"
    if relation in _HEAD_INITIAL_RELATIONS and word_id < head:
        return f"word {word_id} is {deprel}, so it must follow its head, word {head}"
    if strip_subtype(deprels[head]) in _ALLOWED_CHILDREN_BY_RELATION:
        return f"word {head} is {deprels[head]}, so word {word_id} cannot depend on it as {deprel}"
    return f"word {head} is a nominal, so word {word_id} must depend on it as nmod, not {deprel}"


@lru_cache(maxsize=1024)
def _get_label_rules(deprel: str) -> _LabelRules:
    relation = strip_subtype(deprel)
    default_tags = UPOS_TAGS if relation == "root" else UPOS_TAGS - {"PUNCT"}
    return _LabelRules(
        relation,
        UPOS_TAGS - ALLOWED_UPOS_BY_RELATION.get(relation, default_tags),
        _ALLOWED_CHILDREN_BY_RELATION.get(relation),
        relation in _HEAD_INITIAL_RELATIONS,
        None if ":outer" in deprel else _UNIQUE_ROLE_BY_RELATION.get(relation),
    )


def _can_modify_function_word(relation: str, upos: str, head_rules: _LabelRules) -> bool:
    can_be_negation = (
        relation == "advmod" and upos == "PART" and head_rules.relation not in ("punct", "fixed", "goeswith")
    )
    return can_be_negation or relation in (head_rules.child_relations or ())


def _causes_nonprojectivity(word_id: int, heads: list[int]) -> bool:
    """Return whether the arc of punctuation `word_id` is non-projective or causes a non-projective arc."""
    head = heads[word_id]
    first_id, last_id = (word_id, head) if word_id < head else (head, word_id)
    inner_heads = heads[first_id + 1 : last_id]
    outer_heads = heads[:word_id] if word_id < head else heads[word_id + 1 :]
    for outer_head in outer_heads:
        if first_id < outer_head < last_id:
            return True
    if first_id <= min(inner_heads) and max(inner_heads) <= last_id:
        return False
    crossing_heads = [inner_head for inner_head in inner_heads if not first_id <= inner_head <= last_id]
    return any(
        (crossing_head < word_id) == (word_id < head)
        or head not in list_ancestors(crossing_head, heads, first_id=0)
        for crossing_head in crossing_heads
    )
