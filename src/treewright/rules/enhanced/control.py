"""Subjects of controlled and raised verbs: in "she wants to go", "she" is also the subject of "go"."""

from treewright.document.tagsets import strip_subtype
from treewright.rules.enhanced.graph_builder import SUBJECT_RELATIONS, EnhancedGraph, LabelledArc
from treewright.rules.enhanced.profile import ControlSettings, Profile


def add_controlled_subjects(graph: EnhancedGraph, profile: Profile) -> None:
    """Add a subject arc from each controlled predicate to its controller."""
    settings = profile.control
    if settings.labels.keys().isdisjoint(graph.deprels):
        return
    relations = set(map(strip_subtype, settings.labels))
    matrix_verbs = {graph.heads[node] for node in graph.find_nodes(relations)}
    first_conjuncts = graph.find_first_conjuncts()
    # The order is top-down, because a controlled verb can control another.
    for verb in graph.sort_by_depth(matrix_verbs):
        objects, subjects = _find_controllers(graph, verb, settings)
        if not (objects or subjects):
            continue
        for predicate, _ in graph.find_dependents(verb, relations):
            deprel = graph.deprels[first_conjuncts.get(predicate, predicate)]
            subtype = settings.labels.get(deprel)
            if subtype in (None, False) or not _can_have_controller(graph, predicate, settings):
                continue
            is_xcomp = strip_subtype(deprel) == "xcomp"
            # Other clauses have no obligatory control, so their subject is inferred from verb agreement.
            if not is_xcomp and not (
                graph.upos[verb] == graph.upos[predicate] == "VERB"
                and graph.can_share_subject(verb, predicate)
            ):
                continue
            # Either argument can be its subject: "she asked him to leave", "she told him that she left".
            if strip_subtype(deprel) == "ccomp" and objects:
                continue
            suffix = ":pass" if settings.passive and graph.has_passive_auxiliary(predicate) else ""
            if subtype not in ("", True):
                suffix += f":{subtype}"
            is_object_control = settings.by_object and is_xcomp and objects
            for controller, controller_label in objects if is_object_control else subjects:
                relation = "csubj" if strip_subtype(controller_label) == "csubj" else "nsubj"
                graph.add_arc(predicate, controller, relation + suffix)


def _can_have_controller(graph: EnhancedGraph, predicate: int, settings: ControlSettings) -> bool:
    if graph.find_children(predicate, SUBJECT_RELATIONS):
        return False
    return (
        not settings.predicates
        or graph.upos[predicate] in settings.predicates
        or bool(graph.find_children(predicate, ("cop",)))
    )


def _find_controllers(
    graph: EnhancedGraph, verb: int, settings: ControlSettings
) -> tuple[list[LabelledArc], list[LabelledArc]]:
    """Return the objects of `verb` that can be controllers, as in "she told him to go", and its subjects."""
    objects = []
    if graph.get_lemma(verb) not in settings.subject_verbs:
        objects = graph.find_dependents(verb, ("obj",)) or graph.find_dependents(verb, ("iobj",))
    subjects = [
        (subject, label)
        for subject, label in graph.find_dependents(verb, SUBJECT_RELATIONS)
        if not label.endswith(":outer")
    ]
    return objects, subjects
