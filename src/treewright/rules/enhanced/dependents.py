"""Shared dependents of conjuncts: in "she reads and writes poems", both verbs have "she" and "poems"."""

from treewright.document.tagsets import strip_subtype
from treewright.rules.enhanced.graph_builder import SUBJECT_RELATIONS, EnhancedGraph
from treewright.rules.enhanced.profile import DependentSettings, Profile

_SUBJECT_OR_EXPLETIVE_RELATIONS = SUBJECT_RELATIONS | {"expl"}
_COMPLEMENT_RELATIONS = frozenset({"obj", "ccomp", "xcomp"})
_CLITIC_DEPRELS = frozenset({"expl:pv", "expl:pass", "expl:poss"})
_OBJECT_CASES = frozenset({"Acc", "Dat"})


def share_dependents(graph: EnhancedGraph, profile: Profile) -> None:
    """Propagate the dependents of each first conjunct to the later conjuncts."""
    settings = profile.dependents
    for conjunct in graph.find_first_conjuncts():
        first_conjunct = graph.heads[conjunct]
        if "nsubj" in settings.shared:
            _share_subjects(graph, first_conjunct, conjunct)
        if "obj" in settings.shared:
            _share_complements(graph, first_conjunct, conjunct)
        if settings.modifier_relations:
            _share_modifiers(graph, first_conjunct, conjunct, settings)


def _share_modifiers(
    graph: EnhancedGraph, first_conjunct: int, conjunct: int, settings: DependentSettings
) -> None:
    """Share the dependents with one of `settings.modifier_relations`, except between the two conjuncts."""
    for dependent, label in graph.find_dependents(first_conjunct, settings.modifier_relations):
        relation, position = strip_subtype(label), graph.get_position(dependent)
        is_following = position > graph.get_position(conjunct)
        if (is_following and relation in settings.following) or (
            relation in settings.shared
            and (is_following or position < graph.get_position(first_conjunct))
            and _are_parallel_conjuncts(graph, first_conjunct, conjunct)
            and not graph.find_children(conjunct, (relation,))
        ):
            graph.add_arc(conjunct, dependent, label)


def _are_parallel_conjuncts(graph: EnhancedGraph, first_conjunct: int, conjunct: int) -> bool:
    """Return whether two conjuncts have the same UPOS and VerbForm."""
    if graph.upos[first_conjunct] != graph.upos[conjunct]:
        return False
    return graph.get_feature(first_conjunct, "VerbForm") == graph.get_feature(conjunct, "VerbForm")


def _share_subjects(graph: EnhancedGraph, first_conjunct: int, conjunct: int) -> None:
    subjects = graph.find_dependents(first_conjunct, SUBJECT_RELATIONS)
    if (
        subjects
        and not _has_own_subject(graph, conjunct)
        and graph.can_share_subject(first_conjunct, conjunct)
    ):
        for subject, label in subjects:
            graph.add_arc(conjunct, subject, _adjust_label_to_voice(graph, conjunct, label))


def _has_own_subject(graph: EnhancedGraph, predicate: int) -> bool:
    """Return whether `predicate` has a subject or an expletive in its position, as in "it rains"."""
    for child in graph.find_children(predicate, _SUBJECT_OR_EXPLETIVE_RELATIONS):
        if graph.relations[child] != "expl" or not _is_verbal_clitic(graph, child):
            return True
    return False


def _is_verbal_clitic(graph: EnhancedGraph, expletive: int) -> bool:
    """Return whether `expletive` is a reflexive or object clitic, which does not exclude a subject."""
    if graph.deprels[expletive] != "expl":
        return graph.deprels[expletive] in _CLITIC_DEPRELS
    return graph.get_feature(expletive, "Reflex") == "Yes" or (
        graph.get_feature(expletive, "Case") in _OBJECT_CASES
    )


def _adjust_label_to_voice(graph: EnhancedGraph, verb: int, label: str) -> str:
    """Add or remove the subtype `:pass`. In "she was elected and served", only one verb is passive."""
    relation = label.partition(":")[0]
    if graph.has_passive_auxiliary(verb):
        return f"{relation}:pass"
    if not label.endswith(":pass"):
        return label
    is_participle = graph.get_feature(verb, "VerbForm") == "Part" and not graph.find_children(verb, ("aux",))
    is_passive = graph.get_feature(verb, "Voice") == "Pass" or (
        is_participle and graph.get_feature(verb, "Tense") == "Past"
    )
    return label if is_passive else relation


def _share_complements(graph: EnhancedGraph, first_conjunct: int, conjunct: int) -> None:
    """Share each complement that follows both verbs. The basic tree can attach it to only one of them."""
    if graph.upos[conjunct] == "VERB" and not graph.find_children(conjunct, _COMPLEMENT_RELATIONS):
        for complement, label in graph.find_dependents(first_conjunct, _COMPLEMENT_RELATIONS):
            if graph.get_position(complement) > graph.get_position(conjunct):
                graph.add_arc(conjunct, complement, label)
