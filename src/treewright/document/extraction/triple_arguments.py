"""Tree queries for triple extraction: argument phrases, prepositions and negation."""

from collections.abc import Iterable

from treewright.document.extraction.chunk_tags import QUOTATION_MARKS
from treewright.document.extraction.phrases import Phrase
from treewright.document.sentence import Sentence
from treewright.document.tagsets import make_word_set, strip_subtype
from treewright.document.tree import build_child_lists, list_ancestors, list_descendants
from treewright.normalization import lowercase_nfc

# The relations of the dependents that each type of phrase excludes.
_CLAUSE_EXCLUSIONS = make_word_set("cc parataxis discourse vocative dislocated list")
_NOUN_PHRASE_EXCLUSIONS = _CLAUSE_EXCLUSIONS | make_word_set("case mark conj appos orphan acl:relcl")
_COMPLEMENT_EXCLUSIONS = _NOUN_PHRASE_EXCLUSIONS | make_word_set("nsubj csubj cop aux expl advcl")

_OUTER_SUBJECT_LABELS = make_word_set("nsubj:outer csubj:outer")
_BRACKET_PAIRS = {"(": ")", "[": "]", "{": "}"}
_DELIMITERS = QUOTATION_MARKS.union(_BRACKET_PAIRS, _BRACKET_PAIRS.values())

_NEGATION_RELATIONS = make_word_set("advmod aux cc det")
_NEGATIVE_HEAD_UPOS = ("PRON", "DET", "VERB", "AUX")
# Treebanks do not consistently annotate these lemmas with a negative feature.
_NEGATIVE_LEMMAS = make_word_set("never neither nor nobody none nunca jamais nem ninguém nenhum")
# A negative word before one of these does not negate its head: "not only".
_RESTRICTIVE_ADVERBS = make_word_set("only just merely só apenas somente само только лишь тільки лише толькі")


class ArgumentExtractor:
    """Queries on the basic tree of one sentence. Words are identified by their ids."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._forms = ["", *sentence.forms, ""]
        self._child_lists = build_child_lists(sentence.heads)
        self._relations = ["", *map(strip_subtype, sentence.deprels)]

    def get_dependents(self, word_id: int, *relations: str) -> list[int]:
        """Return the dependents of the word that have one of the universal `relations`."""
        dependents = []
        for child in self._child_lists[word_id]:  # For so few items, a loop is faster than a comprehension.
            if self._relations[child] in relations:
                dependents.append(child)
        return dependents

    def has_subject(self, word_id: int) -> bool:
        """Return whether the word has a nominal or clausal subject."""
        return bool(self.get_dependents(word_id, "nsubj", "csubj"))

    def list_conjuncts(self, word_id: int) -> list[int]:
        """Return the word and its conjuncts, except those that head a separate clause."""
        conjuncts = [word_id]
        for conjunct in conjuncts:
            for child in self.get_dependents(conjunct, "conj"):
                if child != word_id and not self.get_dependents(child, "nsubj", "csubj", "cop", "orphan"):
                    conjuncts.append(child)
        return conjuncts

    def get_first_conjunct(self, word_id: int) -> int | None:
        """Return the head of a word with the relation `conj`, or None for any other word."""
        return self._sentence.heads[word_id - 1] if self._relations[word_id] == "conj" else None

    def is_in_subtree(self, word_id: int, subtree_root: int) -> bool:
        """Return whether the word is `subtree_root` or one of its descendants."""
        return subtree_root in list_ancestors(word_id, self._sentence.heads)

    def extract_noun_phrase(self, head: int, predicate_id: int) -> Phrase:
        """Return the noun phrase of `head`.

        It excludes the preposition, conjuncts, appositions, and relative and parenthetical clauses.
        """
        parenthetical_ids = []
        for child in self.get_dependents(head, "acl"):
            if self._is_parenthetical(clause := list_descendants(self._child_lists, child), head):
                parenthetical_ids += clause
        return self._extract_phrase(head, _NOUN_PHRASE_EXCLUSIONS, parenthetical_ids, predicate_id)

    def extract_clause(self, head: int) -> Phrase:
        """Return the clause of `head`, without the outer subject and its copula."""
        has_outer_subject = any(
            self._sentence.deprels[child - 1] in _OUTER_SUBJECT_LABELS for child in self._child_lists[head]
        )
        outer_copulas = self.get_dependents(head, "cop")[:1] if has_outer_subject else []
        return self._extract_phrase(head, _CLAUSE_EXCLUSIONS, outer_copulas)

    def extract_complement(self, head: int, copulas: list[int]) -> Phrase:
        """Return the complement of a copula. An adjective keeps its own complements: "proud of her"."""
        is_adjective = self._sentence.upos[head - 1] == "ADJ"
        exclusions = _COMPLEMENT_EXCLUSIONS if is_adjective else _COMPLEMENT_EXCLUSIONS | {"obl", "advmod"}
        negators = [child for child in self.get_dependents(head, "advmod") if self._is_negative_word(child)]
        return self._extract_phrase(head, exclusions, [*copulas, *negators])

    def extract_verb(self, word_id: int) -> Phrase:
        """Return the verb, including a particle that immediately follows it."""
        last_id = word_id + 1 if word_id + 1 in self._get_particles(word_id) else word_id
        return Phrase(self._sentence.word(word_id), word_id, last_id)

    def extract_lemma(self, word_id: int) -> str:
        """Return the lemma of the word, followed by the lemmas of its particles."""
        lemmas = self._sentence.lemmas
        return " ".join([lemmas[part_id - 1] for part_id in [word_id, *self._get_particles(word_id)]])

    def extract_preposition(self, word_id: int) -> str | None:
        """Return the lowercase preposition of the word, or else of its first conjunct, or None."""
        case_markers = self.get_dependents(word_id, "case") or self.get_dependents(
            self.get_first_conjunct(word_id) or word_id, "case"
        )
        part_ids = case_markers[:]
        for marker in case_markers:
            part_ids += self.get_dependents(marker, "fixed")
        return " ".join(map(str.lower, map(self._forms.__getitem__, sorted(part_ids)))) or None

    def is_negated(self, word_id: int) -> bool:
        """Return whether the word is negative ("nobody") or has a negator ("not", "never", "no", "nor")."""
        if self._sentence.upos[word_id - 1] in _NEGATIVE_HEAD_UPOS and self._is_negative_word(word_id):
            return True
        return any(map(self._is_negative_word, self.get_dependents(word_id, *_NEGATION_RELATIONS)))

    def _is_parenthetical(self, clause_ids: list[int], head: int) -> bool:
        """Return whether there is a comma at the boundary of the clause on the side of `head`."""
        boundary = min(clause_ids) - 1 if min(clause_ids) > head else max(clause_ids)
        return "," in self._sentence.forms[boundary - 1 : boundary + 1]

    def _is_negative_word(self, word_id: int) -> bool:
        sentence = self._sentence
        return (
            "=Neg" in sentence.feats[word_id - 1]
            or lowercase_nfc(sentence.lemmas[word_id - 1]) in _NEGATIVE_LEMMAS
        ) and lowercase_nfc(self._forms[word_id + 1]) not in _RESTRICTIVE_ADVERBS

    def _get_particles(self, word_id: int) -> list[int]:
        compounds = self.get_dependents(word_id, "compound")
        return compounds and [
            child for child in compounds if self._sentence.deprels[child - 1] == "compound:prt"
        ]

    def _extract_phrase(
        self,
        head: int,
        excluded_labels: frozenset[str],
        excluded_ids: Iterable[int],
        predicate_id: int | None = None,
    ) -> Phrase:
        """Return the contiguous range of descendants around `head`.

        It omits `excluded_ids`, and each child subtree that has an excluded label or contains `predicate_id`.
        """
        members = {head}
        for child in self._child_lists[head]:
            if (
                self._relations[child] in excluded_labels
                or self._sentence.deprels[child - 1] in excluded_labels
            ):
                continue
            descendants = list_descendants(self._child_lists, child)
            if predicate_id not in descendants:
                members.update(descendants)
        members.difference_update(excluded_ids)
        first_id = last_id = head
        while first_id - 1 in members:
            first_id -= 1
        while last_id + 1 in members:
            last_id += 1
        return Phrase(self._sentence.word(head), *self._trim_punctuation(first_id, head, last_id))

    def _trim_punctuation(self, first_id: int, head: int, last_id: int) -> tuple[int, int]:
        """Remove punctuation from both ends, except a bracket or quote whose counterpart is inside."""
        forms = self._forms
        while first_id < head and self._relations[first_id] == "punct":
            first_id += 1
        while last_id > head and self._relations[last_id] == "punct":
            last_id -= 1
        phrase_forms = forms[first_id : last_id + 1]
        if _DELIMITERS.isdisjoint(phrase_forms):
            return first_id, last_id
        for opening, closing in _BRACKET_PAIRS.items():
            unclosed_count = phrase_forms.count(opening) - phrase_forms.count(closing)
            if unclosed_count > 0 and forms[last_id + 1] == closing:
                last_id += 1
            elif unclosed_count < 0 and forms[first_id - 1] == opening:
                first_id -= 1
        if sum(form in QUOTATION_MARKS for form in phrase_forms) % 2:
            if forms[last_id + 1] in QUOTATION_MARKS:
                last_id += 1
            elif forms[first_id - 1] in QUOTATION_MARKS:
                first_id -= 1
        return first_id, last_id
