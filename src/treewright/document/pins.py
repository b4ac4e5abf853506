"""Read the MISC attribute `Pinned=`, and determine which part of an enhanced graph it protects."""

from __future__ import annotations

from typing import TYPE_CHECKING

from treewright.document.attributes import parse_attributes

if TYPE_CHECKING:
    from treewright.document.sentence import Sentence


def get_pinned_names(misc: str) -> set[str]:
    """Return the lowercase column names that a MISC cell lists, as in `Pinned=Head,Deprel`."""
    if "Pinned=" not in misc:
        return set()
    return {name.strip().lower() for name in parse_attributes(misc).get("Pinned", "").split(",")} - {""}


def has_pinned_empty_nodes(sentence: Sentence) -> bool:
    """Return whether an empty node has `Pinned=Deps` or is a head in a pinned cell, which pins all nodes."""
    return bool(sentence.empty_nodes) and (
        any("deps" in get_pinned_names(node.misc) for node in sentence.empty_nodes)
        or any(
            "." in deps and "deps" in get_pinned_names(misc)
            for deps, misc in zip(sentence.deps, sentence.misc, strict=True)
        )
    )


def find_pinned_deps(sentence: Sentence) -> set[int]:
    """Return the indices of the words that have `Pinned=Deps` or depend on a pinned empty node."""
    indices = {index for index, misc in enumerate(sentence.misc) if "deps" in get_pinned_names(misc)}
    if has_pinned_empty_nodes(sentence):
        indices.update(index for index, deps in enumerate(sentence.deps) if "." in deps)
    return indices
