"""Shared parents of conjuncts: in "eat apples and pears", both nouns are objects of "eat"."""

from treewright.rules.enhanced.graph_builder import EnhancedGraph
from treewright.rules.enhanced.markers import add_case_marker, find_markers
from treewright.rules.enhanced.profile import Enhancement, Profile


def share_parents(graph: EnhancedGraph, profile: Profile) -> None:
    """Attach each later conjunct to the head of the first conjunct."""
    excluded_relations, allowed_relations = profile.parents.never, profile.parents.only
    for conjunct, first_conjunct in graph.find_first_conjuncts().items():
        deprel, label = graph.deprels[first_conjunct], graph.labels[first_conjunct]
        if (
            graph.relations[graph.heads[conjunct]] in excluded_relations
            or graph.relations[first_conjunct] in excluded_relations
            or (allowed_relations and graph.relations[first_conjunct] not in allowed_relations)
        ):
            continue
        # In "in Rome and near Paris", the marker of the conjunct overrides that of the first conjunct.
        if Enhancement.markers in profile.use and find_markers(graph, conjunct, deprel, profile.markers):
            label = add_case_marker(graph, conjunct, deprel, profile.markers)
        graph.add_arc(graph.heads[first_conjunct], conjunct, label)
