"""Find well-formed relations and features that are probably typos, so that the page asks about them first."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches

from treewright.document.enhanced_deps import get_deps_by_node_id, split_deps
from treewright.document.sentence import Sentence
from treewright.document.tagsets import strip_subtype
from treewright.document.ud_inventory import COMMON_SUBTYPED_LABELS, DOCUMENTED_FEATURES, VALUES_BY_FEATURE
from treewright.model_format.manifest import Labels
from treewright.server.workbench.edit_types import Edit, EditAction

_LAYER_PATTERN = re.compile(r"\[\w+\]")
_ENHANCED_SUBTYPES = frozenset({"xsubj", "relsubj", "relobj", *VALUES_BY_FEATURE["Case"].lower().split()})
_MIN_SUGGESTION_SIMILARITY = 0.8


def find_unknown_labels(edit: Edit, edited: Sentence, labels: Labels) -> dict[str, str | None]:
    """Map each value of the edited cell that neither UD nor the model has to a similar one, or to None."""
    index = edit.word_id - 1
    known_labels = COMMON_SUBTYPED_LABELS.union(labels.deprels)
    if edit.action == EditAction.feats:
        feats = {node.id: node.feats for node in edited.empty_nodes}.get(edit.node_id, edited.feats[index])
        known_labels = DOCUMENTED_FEATURES.union(labels.features)
        unknown_labels = [item for item in feats.split("|") if not _is_known_feature(item, known_labels)]
    elif edit.action == EditAction.deprel:
        deprel = edited.deprels[index]
        unknown_labels = [deprel] if ":" in deprel and deprel not in known_labels else []
    elif edit.action == EditAction.deps:
        unknown_labels = list(_iter_unknown_enhanced_labels(edit, edited, known_labels))
    else:
        return {}
    return {
        label: next(iter(get_close_matches(label, sorted(known_labels), 1, _MIN_SUGGESTION_SIMILARITY)), None)
        for label in unknown_labels
    }


def _is_known_feature(item: str, known_features: Collection[str]) -> bool:
    name, separator, values = _LAYER_PATTERN.sub("", item).partition("=")
    return (
        not separator
        or item in known_features
        or all(f"{name}={value}" in known_features for value in values.split(","))
    )


def _iter_unknown_enhanced_labels(
    edit: Edit, edited: Sentence, known_labels: Collection[str]
) -> Iterator[str]:
    """Yield the labels with a part that is neither a subtype, nor a case, nor a word of the sentence."""
    words = {word for cell in edited.forms + edited.lemmas for word in cell.lower().split()}
    for _, label in split_deps(get_deps_by_node_id(edited)[edit.node_id or str(edit.word_id)]):
        if not all(
            f"{strip_subtype(label)}:{part}" in known_labels
            or part in _ENHANCED_SUBTYPES
            or words.issuperset(part.split("_"))
            for part in label.split(":")[1:]
        ):
            yield label
