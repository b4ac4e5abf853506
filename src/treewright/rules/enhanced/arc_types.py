"""Classification of enhanced arcs by the enhancement that produces them."""

from treewright.document.enhanced_deps import REF_LABEL
from treewright.document.sentence import Sentence
from treewright.document.tagsets import strip_subtype
from treewright.document.tree import list_ancestors

BASIC_ARC_TYPE = "basic"


def classify_arc(sentence: Sentence, dependent: int, head: int, label: str) -> str:
    """Return the type of an enhanced arc, based on the basic tree of `sentence`, which may have cycles.

    The result is `BASIC_ARC_TYPE`, "Markers", "Parents", "Dependents", "Control", "Relatives" or "OtherArcs".
    """
    deprel = sentence.deprels[dependent - 1]
    if head == sentence.heads[dependent - 1] and strip_subtype(label) == strip_subtype(deprel):
        return BASIC_ARC_TYPE if label == deprel else "Markers"
    if label == REF_LABEL or dependent in list_ancestors(head, sentence.heads):
        return "Relatives"
    if (
        strip_subtype(label) in ("nsubj", "csubj")
        and _find_first_conjunct_relation(sentence, head) == "xcomp"
    ):
        return "Control"
    if strip_subtype(deprel) == "conj" and head in [0, *list_ancestors(dependent, sentence.heads)]:
        return "Parents"
    return "Dependents" if head and strip_subtype(sentence.deprels[head - 1]) == "conj" else "OtherArcs"


def _find_first_conjunct_relation(sentence: Sentence, word_id: int) -> str | None:
    ancestors = list_ancestors(word_id, sentence.heads)
    relations = (strip_subtype(sentence.deprels[ancestor - 1]) for ancestor in ancestors)
    return next((relation for relation in relations if relation != "conj"), None)
