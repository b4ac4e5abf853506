"""The result of a search."""

from dataclasses import dataclass

from treewright.document.sentence import EmptyNode, Sentence, Word

MatchedNode = Word | EmptyNode | None


@dataclass(slots=True, frozen=True, repr=False)
class Match:
    """One assignment of the variables of a pattern to nodes of `sentence`."""

    sentence: Sentence
    nodes: dict[str, MatchedNode]
    """The word or empty node of each node variable. None is the head of the root."""
    labels: dict[str, str | None]
    """The label of each named arc."""

    def __getitem__(self, variable: str) -> MatchedNode:
        return self.nodes[variable]

    def __repr__(self) -> str:
        forms = (f", {variable}={node and node.form!r}" for variable, node in self.nodes.items())
        return f"Match({self.sentence.id or self.sentence.text!r}{''.join(forms)})"
