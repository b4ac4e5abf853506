"""Relative clauses: in "the boy who lived", "boy" receives the arcs of "who", which becomes its `ref`."""

from treewright.document.enhanced_deps import REF_LABEL
from treewright.document.tagsets import strip_subtype
from treewright.rules.enhanced.graph_builder import SUBJECT_RELATIONS, EnhancedGraph
from treewright.rules.enhanced.profile import Profile, RelativeSettings

# A relative word below an arc with one of these relations belongs to another clause.
_CLAUSE_BOUNDARY_RELATIONS = frozenset({"acl", "parataxis", "appos", "punct", "conj"})
_FUNCTION_WORD_RELATIONS = frozenset({"mark", "cc", "case", "fixed"})
# For a clausal antecedent, as in "she left, which surprised us".
_CLAUSAL_LABEL_BY_NOMINAL_LABEL = {"nsubj": "csubj", "nsubj:pass": "csubj:pass"}


def resolve_relatives(graph: EnhancedGraph, profile: Profile) -> None:
    """Attach the antecedent of each relative clause inside that clause."""
    settings = profile.relatives
    if settings.clauses.isdisjoint(graph.deprels):
        return
    for clause, deprel in enumerate(graph.deprels):
        if deprel not in settings.clauses:
            continue
        antecedent = graph.heads[clause]
        conjuncts = [clause, *graph.find_children(clause, ("conj",))]
        relative_words = [
            word_id for conjunct in conjuncts if (word_id := _find_relative_word(graph, conjunct, settings))
        ]
        for relative_word in relative_words:
            _link_antecedent(graph, antecedent, relative_word, settings)
        # In a free relative such as "what I read", the head is itself a wh-word and has no antecedent.
        if (
            settings.without_word
            and deprel == "acl:relcl"
            and not relative_words
            and graph.upos[antecedent] != "ADV"
            and graph.get_feature(antecedent, "PronType") not in ("Int", "Rel")
        ):
            _link_zero_relative(graph, antecedent, clause, settings)


def _find_relative_word(graph: EnhancedGraph, clause: int, settings: RelativeSettings) -> int | None:
    """Return the leftmost relative word in the clause that is headed by `clause`, or None."""
    relations, deprels, feats = graph.relations, graph.deprels, graph.feats
    clause_position = graph.get_position(clause)
    nodes, candidates = [clause], []
    for node in nodes:
        for child in graph.children[node]:
            if relations[child] not in _CLAUSE_BOUNDARY_RELATIONS and deprels[child] not in settings.clauses:
                nodes.append(child)
        if relations[node] not in _FUNCTION_WORD_RELATIONS and (
            ("Rel" in feats[node] and "Rel" in graph.get_feature(node, "PronType").split(","))
            or (graph.get_position(node) <= clause_position and graph.get_lemma(node) in settings.words)
        ):
            candidates.append(node)
    return min(candidates, default=None)


def _link_antecedent(
    graph: EnhancedGraph, antecedent: int, relative_word: int, settings: RelativeSettings
) -> None:
    """Copy the incoming arcs of `relative_word` to `antecedent`, and add the `ref` arc."""
    is_clausal_subject = graph.upos[antecedent] == "VERB" and graph.relations[relative_word] == "nsubj"
    for head, label in graph.list_incoming_arcs(relative_word):
        if label == "advmod":
            label = settings.adverb_label
        elif is_clausal_subject and strip_subtype(label) == "nsubj":
            label = _CLAUSAL_LABEL_BY_NOMINAL_LABEL.get(label, label)
        if label != REF_LABEL:
            graph.add_arc(head, antecedent, label)
    # In "the chairman, which he is", the relative word is the predicate of its clause.
    if graph.heads[relative_word] == antecedent:
        for subject, label in graph.find_dependents(relative_word, ("nsubj",)):
            graph.add_arc(antecedent, subject, label)
        return
    if not settings.keeps_tree:
        graph.replaced_nodes.add(relative_word)
        graph.filter_added_arcs(relative_word, lambda arc: arc[1] == REF_LABEL)
    graph.add_arc(antecedent, relative_word, REF_LABEL)


def _link_zero_relative(
    graph: EnhancedGraph, antecedent: int, clause: int, settings: RelativeSettings
) -> None:
    """Attach `antecedent` as the missing argument of a clause without a relative word: "the book I read"."""
    verb = clause
    while not graph.find_children(verb, ("obj",)):
        complements = graph.find_children(verb, ("xcomp", "ccomp"))
        if not complements or graph.upos[complements[0]] != "VERB":
            break
        verb = complements[0]
    obliques = graph.find_children(verb, ("obl",))
    has_stranded_preposition = any(graph.upos[node] == "ADP" for node in [verb, *obliques])
    if not graph.find_children(clause, SUBJECT_RELATIONS | {"expl"}):
        graph.add_arc(clause, antecedent, "nsubj:pass" if graph.has_passive_auxiliary(clause) else "nsubj")
    elif has_stranded_preposition:
        graph.add_arc(verb, antecedent, "obl")
    elif graph.get_lemma(antecedent) in settings.adverbial_nouns:
        graph.add_arc(clause, antecedent, "obl")
    elif graph.upos[verb] == "VERB" and not graph.find_children(verb, ("obj", "ccomp")):
        graph.add_arc(verb, antecedent, "obj")
