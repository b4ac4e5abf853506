"""Extract subject-predicate-object triples from the enhanced graph."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from treewright.document.enhanced_deps import (
    REF_LABEL,
    find_copied_words,
    has_complete_graph,
    iter_enhanced_arcs,
)
from treewright.document.extraction.phrases import Phrase
from treewright.document.extraction.triple_arguments import ArgumentExtractor
from treewright.document.limits import validate_sentence_length
from treewright.document.sentence import Sentence, has_complete_tree
from treewright.document.tagsets import make_word_set, strip_subtype
from treewright.errors import InputError

# Every subject of a predicate is combined with every object, so the count can be quadratic.
MAX_SENTENCE_TRIPLES = 100_000

_SUBJECT_RELATIONS = ("nsubj", "csubj")
_NOMINAL_OBJECT_RELATIONS = ("obj", "iobj", "obl")
_CLAUSAL_OBJECT_RELATIONS = ("ccomp", "xcomp")
_PASSIVE_RELATIONS = (*_SUBJECT_RELATIONS, "aux", "expl")
_USED_RELATIONS = frozenset(
    {*_PASSIVE_RELATIONS, *_NOMINAL_OBJECT_RELATIONS, *_CLAUSAL_OBJECT_RELATIONS, "cop", REF_LABEL}
)
_DISJUNCTION_LEMMAS = make_word_set("or ou или або чи ці")


@dataclass(frozen=True, slots=True)
class Triple:
    """A predicate with one of its subjects and one of its objects, if it has any."""

    subject: Phrase
    predicate: Phrase
    object: Phrase | None
    lemma: str
    """The lemma of the predicate, including its particle even if that is not adjacent: `give up`."""
    relation: str | None
    """The role of the object: obj, iobj, obl, agent, ccomp, xcomp, or cop for the complement of a copula."""
    preposition: str | None
    negated: bool
    passive: bool

    def row(self) -> dict[str, str | int | bool | None]:
        """Return a flat dictionary with the text, start and end of each phrase, and the other fields."""
        subject_start, subject_end = self.subject.span or (None, None)
        predicate_start, predicate_end = self.predicate.span or (None, None)
        object_start, object_end = (self.object and self.object.span) or (None, None)
        return {
            "subject": self.subject.text,
            "subject_start": subject_start,
            "subject_end": subject_end,
            "predicate": self.predicate.text,
            "predicate_start": predicate_start,
            "predicate_end": predicate_end,
            "object": self.object.text if self.object else None,
            "object_start": object_start,
            "object_end": object_end,
            "lemma": self.lemma,
            "relation": self.relation,
            "preposition": self.preposition,
            "negated": self.negated,
            "passive": self.passive,
        }


class _EnhancedArc(NamedTuple):
    dependent: int
    relation: str
    label: str


class _ObjectArgument(NamedTuple):
    """The object of a triple. The default instance represents a predicate without an object."""

    phrase: Phrase | None = None
    relation: str | None = None
    preposition: str | None = None
    is_negated: bool = False


def extract_triples(sentence: Sentence) -> list[Triple]:
    """Return the triples of `sentence` in the order of their predicates."""
    if not (has_complete_graph(sentence) and has_complete_tree(sentence)):
        raise InputError(
            f"{sentence.location} has no enhanced graph to extract triples from; "
            "parse it with enhancement enabled, or pass it to `enhance`"
        )
    validate_sentence_length(sentence)
    triples = list(islice(_TripleExtractor(sentence).iter_triples(), MAX_SENTENCE_TRIPLES + 1))
    if len(triples) > MAX_SENTENCE_TRIPLES:
        raise InputError(f"{sentence.location} has over {MAX_SENTENCE_TRIPLES:,} triples; split it")
    return triples


class _TripleExtractor:
    """Extracts the triples of one sentence.

    A `node_id` identifies a node of the enhanced graph. The `word_id` that accompanies it is the same word,
    or for an empty node, the word that it copies.
    """

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._tree = ArgumentExtractor(sentence)
        self._arcs_by_head: dict[str, list[_EnhancedArc]] = defaultdict(list)
        self._relativizer_ids: set[int] = set()
        self._predicate_ids: set[str] = set()
        for dependent_id, head_id, label in iter_enhanced_arcs(sentence):
            if (relation := strip_subtype(label)) in _USED_RELATIONS and dependent_id.isdecimal():
                self._arcs_by_head[head_id].append(_EnhancedArc(int(dependent_id), relation, label))
                if label == REF_LABEL:
                    self._relativizer_ids.add(int(dependent_id))
                elif relation in _SUBJECT_RELATIONS:
                    self._predicate_ids.add(head_id)

    def iter_triples(self) -> Iterator[Triple]:
        word_ids = sorted(map(int, filter(str.isdecimal, self._predicate_ids - {"0"})))
        predicates = [(str(word_id), word_id) for word_id in word_ids]
        if self._sentence.empty_nodes:
            predicates = sorted([*predicates, *find_copied_words(self._sentence).items()], key=itemgetter(1))
        for node_id, word_id in predicates:
            subjects = self._find_arguments(node_id, _SUBJECT_RELATIONS)
            outer_subjects = [arc for arc in subjects if ":outer" in arc.label]
            inner_subjects = [arc for arc in subjects if arc not in outer_subjects]
            copulas = self._find_copulas(node_id, word_id) if subjects else []
            if outer_subjects and copulas:  # "The trouble is that she left"
                clause = _ObjectArgument(self._tree.extract_clause(word_id), "cop")
                yield from self._combine_arguments(outer_subjects, copulas[0], [clause])
                copulas = copulas[1:]
            if inner_subjects:
                yield from self._iter_predicate_triples(node_id, word_id, inner_subjects, copulas)

    def _iter_predicate_triples(
        self, node_id: str, word_id: int, subjects: list[_EnhancedArc], copulas: list[int]
    ) -> Iterator[Triple]:
        tree = self._tree
        is_negated = self._is_predicate_negated(word_id)
        if self._sentence.upos[word_id - 1] in ("VERB", "AUX") and not tree.get_dependents(word_id, "cop"):
            objects = self._find_objects(node_id, word_id) or [_ObjectArgument()]
            is_passive = self._is_passive(node_id, word_id)
            yield from self._combine_arguments(
                subjects, word_id, objects, is_negated=is_negated, is_passive=is_passive
            )
        elif copulas:
            complement = _ObjectArgument(
                tree.extract_complement(word_id, copulas), "cop", tree.extract_preposition(word_id)
            )
            yield from self._combine_arguments(
                subjects, copulas[-1], [complement], is_negated=is_negated, clause_head=word_id
            )
        elif tree.has_subject(tree.get_first_conjunct(word_id) or word_id):
            # Without a copula, as in Russian, the noun or adjective is the predicate.
            predicate = tree.extract_complement(word_id, [])
            yield from self._combine_arguments(
                subjects, word_id, [_ObjectArgument()], is_negated=is_negated, predicate=predicate
            )

    def _combine_arguments(
        self,
        subjects: list[_EnhancedArc],
        verb_id: int,
        objects: list[_ObjectArgument],
        *,
        is_negated: bool = False,
        is_passive: bool = False,
        clause_head: int | None = None,
        predicate: Phrase | None = None,
    ) -> Iterator[Triple]:
        """Yield a triple per subject and object. `clause_head` governs the subjects if the verb does not."""
        tree = self._tree
        predicate = predicate or tree.extract_verb(verb_id)
        lemma = tree.extract_lemma(verb_id)
        for subject_id, relation, _ in subjects:
            if relation == "csubj":
                subject, is_subject_negated = tree.extract_clause(subject_id), False
            else:
                subject = tree.extract_noun_phrase(subject_id, clause_head or verb_id)
                is_subject_negated = tree.is_negated(subject_id)
            for argument in objects:
                yield Triple(
                    subject,
                    predicate,
                    argument.phrase,
                    lemma,
                    argument.relation,
                    argument.preposition,
                    is_negated or is_subject_negated or argument.is_negated,
                    is_passive,
                )

    def _find_arguments(self, node_id: str, relations: tuple[str, ...]) -> list[_EnhancedArc]:
        """Return the arcs with `relations`, except to relativizers and stranded prepositions.

        Conjuncts are added, because the graphs of some treebanks do not propagate arcs to them.
        """
        arc_by_dependent: dict[int, _EnhancedArc] = {}
        for arc in self._arcs_by_head[node_id]:
            if (
                arc.relation in relations
                and arc.dependent not in self._relativizer_ids
                and self._sentence.upos[arc.dependent - 1] != "ADP"
            ):
                arc_by_dependent.setdefault(arc.dependent, arc)
                conjuncts = self._tree.list_conjuncts(arc.dependent)[1:]
                # In "the dog that barked and the cat", "cat" is not an argument of the relative clause.
                if conjuncts and not (
                    node_id.isdecimal() and self._tree.is_in_subtree(int(node_id), arc.dependent)
                ):
                    for conjunct in conjuncts:
                        arc_by_dependent.setdefault(conjunct, arc._replace(dependent=conjunct))
        return sorted(arc_by_dependent.values())

    def _find_objects(self, node_id: str, verb_id: int) -> list[_ObjectArgument]:
        """Return the nominal and clausal objects of a verb in sentence order."""
        objects = [
            self._build_nominal_object(arc, verb_id)
            for arc in self._find_arguments(node_id, _NOMINAL_OBJECT_RELATIONS)
        ]
        clause_arcs = [
            arc for arc in self._arcs_by_head[node_id] if arc.relation in _CLAUSAL_OBJECT_RELATIONS
        ]
        clause_heads = {arc.dependent for arc in clause_arcs}
        objects += [
            _ObjectArgument(self._tree.extract_clause(arc.dependent), arc.relation)
            for arc in clause_arcs
            if self._tree.get_first_conjunct(arc.dependent) not in clause_heads
        ]
        return sorted(objects, key=lambda argument: argument.phrase.first if argument.phrase else 0)

    def _build_nominal_object(self, arc: _EnhancedArc, verb_id: int) -> _ObjectArgument:
        tree = self._tree
        if tree.is_in_subtree(verb_id, arc.dependent):
            # The antecedent takes the relativizer's preposition: "in" for "near the house in which I live".
            prepositions = (
                tree.extract_preposition(ref_arc.dependent)
                for ref_arc in self._arcs_by_head[str(arc.dependent)]
                if ref_arc.label == REF_LABEL and tree.is_in_subtree(ref_arc.dependent, verb_id)
            )
            preposition = next(prepositions, None)
        else:
            preposition = tree.extract_preposition(arc.dependent)
        is_agent = ":agent" in arc.label or self._sentence.deprels[arc.dependent - 1] == "obl:agent"
        relation = "agent" if is_agent else arc.relation
        phrase = tree.extract_noun_phrase(arc.dependent, verb_id)
        return _ObjectArgument(phrase, relation, preposition, tree.is_negated(arc.dependent))

    def _find_copulas(self, node_id: str, word_id: int) -> list[int]:
        """Return the copulas of a predicate. In "is tall and kind", both conjuncts share one copula."""
        copulas = [arc.dependent for arc in self._arcs_by_head[node_id] if arc.relation == "cop"]
        first_conjunct = self._tree.get_first_conjunct(word_id)
        if copulas or first_conjunct is None or self._tree.has_subject(word_id):
            return copulas
        return self._tree.get_dependents(first_conjunct, "cop")[-1:]

    def _find_governing_conjunct(self, word_id: int) -> int | None:
        """Return the first conjunct if this word is not finite and has no subject, auxiliary or copula."""
        is_finite = "VerbForm=Fin" in self._sentence.feats[word_id - 1]
        if is_finite or self._tree.get_dependents(word_id, *_SUBJECT_RELATIONS, "aux", "cop"):
            return None
        return self._tree.get_first_conjunct(word_id)

    def _is_predicate_negated(self, word_id: int) -> bool:
        """Return whether the predicate is in the scope of a negation.

        The scope includes both verbs in "did not eat or drink", but not in "did not eat, but drank".
        """
        tree = self._tree
        if tree.is_negated(word_id) or any(map(tree.is_negated, tree.get_dependents(word_id, "cop"))):
            return True
        first_conjunct = self._find_governing_conjunct(word_id)
        if first_conjunct is None or not tree.is_negated(first_conjunct):
            return False
        return any(
            self._sentence.lemmas[conjunction - 1] in _DISJUNCTION_LEMMAS
            for conjunct in tree.get_dependents(first_conjunct, "conj")
            for conjunction in tree.get_dependents(conjunct, "cc")
        )

    def _is_passive(self, node_id: str, word_id: int) -> bool:
        return "Voice=Pass" in self._sentence.feats[word_id - 1] or any(
            ":pass" in arc.label for arc in self._arcs_by_head[node_id] if arc.relation in _PASSIVE_RELATIONS
        )
