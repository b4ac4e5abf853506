"""A mutable enhanced graph, initialized from a basic tree."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import lru_cache
from itertools import count

from treewright.document.attributes import parse_attributes
from treewright.document.sentence import BLANK, EmptyNode, Sentence
from treewright.document.tagsets import strip_subtype
from treewright.document.tree import build_child_lists
from treewright.errors import InputError
from treewright.normalization import lowercase_nfc

SUBJECT_RELATIONS = frozenset({"nsubj", "csubj"})

# Every conjoined subject is attached to every conjoined verb, so the arc count can be quadratic.
_MAX_ADDED_ARCS = 250_000
_MAX_UNINDEXED_CHILDREN = 32  # For more children, an index by relation is faster than a linear scan.
_AGREEMENT_FEATURES = ("Person", "Number", "Gender")

LabelledArc = tuple[int, str]
"""An arc relative to one of its nodes: the other node, and the label."""

_parse_cached_features = lru_cache(maxsize=4096)(parse_attributes)


@lru_cache(maxsize=256)
def _format_head_prefixes(node_count: int) -> tuple[str, ...]:
    return tuple(f"{node}:" for node in range(node_count))


@lru_cache(maxsize=4096)
def _can_share_subject(source_feats: str, target_feats: str, are_verbs: bool) -> bool:
    source, target = parse_attributes(source_feats), parse_attributes(target_feats)
    if are_verbs and any(
        name in source and name in target and source[name] != target[name] for name in _AGREEMENT_FEATURES
    ):
        return False
    return target.get("Mood") != "Imp" or source.get("Mood") == "Imp"


class EnhancedGraph:
    """The columns of a sentence, indexed by node: 0 is the root, then the word ids, then the empty nodes.

    Each node has one basic arc, in `heads` and `labels`, and any number of `added_arcs`. The rules never
    leave a node without an arc from one of its ancestors, so the graph is always connected.
    """

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self.word_count = len(sentence.forms)
        self.forms = ["", *sentence.forms]
        self.lemmas = ["", *sentence.lemmas]
        self.upos = ["", *sentence.upos]
        self.xpos = ["", *sentence.xpos]
        self.feats = [BLANK, *sentence.feats]
        self.heads: list[int] = [0, *sentence.heads]  # type: ignore[list-item]
        self.children = build_child_lists(sentence.heads)
        self.deprels = ["", *sentence.deprels]
        self.labels = self.deprels[:]
        """`deprels` with case markers."""
        self.relations = list(map(strip_subtype, self.deprels))
        """`deprels` without subtypes."""
        self.added_arcs: dict[int, dict[LabelledArc, LabelledArc]] = {}
        """For each dependent, its additional arcs, keyed by head and universal relation."""
        self.replaced_nodes: set[int] = set()
        """The nodes whose basic arc is not part of the graph."""
        self.empty_nodes: dict[int, tuple[int, int]] = {}
        """For each empty node, the word that it follows, and the word that it copies or 0."""
        self._added_arcs_by_head: dict[int, list[LabelledArc]] = {}
        self._added_arc_count = 0
        self._children_by_relation: dict[int, dict[str, list[int]]] = {}
        self._conjunct_marker_cache: dict[tuple[int, frozenset[str]], list[tuple[int, int]]] = {}
        self._first_conjuncts: dict[int, int] | None = None

    def find_nodes(self, relations: Collection[str]) -> list[int]:
        """Return the nodes that have one of the universal `relations`, in ascending order."""
        return [node for node, relation in enumerate(self.relations) if relation in relations]

    def find_first_conjuncts(self) -> dict[int, int]:
        """Map each non-initial conjunct to the first conjunct of its coordination, in top-down order."""
        if self._first_conjuncts is None:
            first_conjuncts = self._first_conjuncts = {}
            if "conj" in self.relations:
                heads, conjuncts = self.heads, self.find_nodes(("conj",))
                queue = [node for node in conjuncts if self.relations[heads[node]] != "conj"]
                for node in queue:
                    first_conjuncts[node] = first_conjuncts.get(heads[node], heads[node])
                    if len(queue) < len(conjuncts):
                        queue += self.find_children(node, ("conj",))
        return self._first_conjuncts

    def find_children(self, head: int, relations: Collection[str]) -> list[int]:
        """Return the children of `head` in the basic tree that have one of the universal `relations`."""
        children = self.children[head]
        if len(children) <= _MAX_UNINDEXED_CHILDREN:
            matches = []
            for child in children:  # For so few items, a loop is faster than a comprehension.
                if self.relations[child] in relations:
                    matches.append(child)
            return matches
        if head not in self._children_by_relation:
            self._children_by_relation[head] = defaultdict(list)
            for child in children:
                self._children_by_relation[head][self.relations[child]].append(child)
        return sorted(child for relation in relations for child in self._children_by_relation[head][relation])

    def find_later_conjunct_marker(self, node: int, deprels: frozenset[str]) -> int | None:
        """Return the first child with one of `deprels` of a conjunct that follows `node`, or None."""
        key = self.heads[node], deprels
        if key not in self._conjunct_marker_cache:
            self._conjunct_marker_cache[key] = sorted(
                (conjunct, child)
                for conjunct in self.find_children(self.heads[node], ("conj",))
                for child in self.children[conjunct]
                if self.deprels[child] in deprels
            )
        pairs = self._conjunct_marker_cache[key]
        index = bisect_right(pairs, node, key=lambda pair: pair[0])
        return pairs[index][1] if index < len(pairs) else None

    def find_dependents(self, head: int, relations: Collection[str]) -> list[LabelledArc]:
        """Return (dependent, label) for the basic and added arcs of `head` that have one of `relations`."""
        children = self.find_children(head, relations)
        arcs = [(child, self.labels[child]) for child in children] if children else []
        if head in self._added_arcs_by_head:
            arcs += [arc for arc in self._added_arcs_by_head[head] if strip_subtype(arc[1]) in relations]
        return arcs

    def list_incoming_arcs(self, node: int) -> list[LabelledArc]:
        """Return (head, label) for each arc of the graph whose dependent is `node`."""
        arcs = [] if node in self.replaced_nodes else [(self.heads[node], self.labels[node])]
        if node in self.added_arcs:
            arcs += self.added_arcs[node].values()
        return arcs

    def get_lemma(self, node: int) -> str:
        """Return the lowercased lemma of `node`, or its lowercased form if it has no lemma."""
        return lowercase_nfc((self.forms if self.lemmas[node] == BLANK else self.lemmas)[node])

    def get_feature(self, node: int, name: str) -> str:
        """Return the value of the feature `name` of `node`, or "" if it is absent."""
        return _parse_cached_features(self.feats[node]).get(name, "")

    def has_passive_auxiliary(self, node: int) -> bool:
        """Return whether `node` has an `aux:pass` child in the basic tree."""
        return any(self.deprels[child] == "aux:pass" for child in self.find_children(node, ("aux",)))

    def can_share_subject(self, source: int, target: int) -> bool:
        """Return whether the subject of the predicate `source` can also be the subject of `target`.

        Two verbs must agree in person, number and gender. An imperative has its own implicit subject.
        """
        are_verbs = self.upos[source] == self.upos[target] == "VERB"
        return _can_share_subject(self.feats[source], self.feats[target], are_verbs)

    def sort_by_depth(self, nodes: set[int]) -> list[int]:
        """Return `nodes` in order of increasing depth in the basic tree."""
        if len(nodes) == 1:
            return list(nodes)
        depths = {0: 0}
        for node in nodes:
            path = []
            while node not in depths:
                path.append(node)
                node = self.heads[node]
            depths.update(zip(reversed(path), count(depths[node] + 1)))
        return sorted(nodes, key=depths.__getitem__)

    def get_position(self, node: int) -> float:
        """Return the linear position of `node`. An empty node is halfway between two words."""
        return self.empty_nodes[node][0] + 0.5 if node > self.word_count else node

    def add_arc(self, head: int, dependent: int, label: str) -> None:
        """Add an arc, unless it is a self-loop or the two nodes already have that universal relation."""
        key = head, strip_subtype(label)
        basic_key = self.heads[dependent], self.relations[dependent]
        is_basic_arc = key == basic_key and dependent not in self.replaced_nodes
        if head == dependent or is_basic_arc or key in self.added_arcs.get(dependent, ()):
            return
        self.added_arcs.setdefault(dependent, {})[key] = head, label
        self._added_arcs_by_head.setdefault(head, []).append((dependent, label))
        self._added_arc_count += 1
        if self._added_arc_count > _MAX_ADDED_ARCS:
            raise InputError(
                f"{self._sentence.location}: the enhancements would add over {_MAX_ADDED_ARCS:,} arcs; "
                "split the sentence, or disable the enhancement `dependents`"
            )

    def restore_basic_arc(self, node: int) -> None:
        """Add the basic arc of `node` back to the graph, replacing any other arc from the same head."""
        self.replaced_nodes.discard(node)
        self.filter_added_arcs(node, lambda arc: arc[0] != self.heads[node])

    def filter_added_arcs(self, node: int, predicate: Callable[[LabelledArc], bool]) -> None:
        """Keep only the added incoming arcs of `node` that satisfy `predicate`."""
        arcs = self.added_arcs.get(node, {})
        self.added_arcs[node] = {key: arc for key, arc in arcs.items() if predicate(arc)}

    def reattach_node(self, node: int, head: int, deprel: str) -> None:
        """Change the basic arc of `node`."""
        if old_siblings := self._children_by_relation.get(self.heads[node]):
            old_siblings[self.relations[node]].remove(node)
        if new_siblings := self._children_by_relation.get(head):
            new_siblings[strip_subtype(deprel)].append(node)
        self._conjunct_marker_cache.clear()
        self._first_conjuncts = None
        self.children[self.heads[node]].remove(node)
        self.children[head].append(node)
        self.heads[node], self.relations[node] = head, strip_subtype(deprel)
        self.deprels[node] = self.labels[node] = deprel

    def add_empty_node(self, head: int, deprel: str, *, preceding_word_id: int, source_word_id: int) -> int:
        """Add an empty node after `preceding_word_id`, and return it. `source_word_id` is 0 for no copy."""
        node = len(self.heads)
        self.empty_nodes[node] = preceding_word_id, source_word_id
        for column in self._get_lexical_columns():
            column.append(column[source_word_id] if source_word_id else BLANK)
        for column in (self.deprels, self.labels, self.relations):
            column.append(deprel)
        self.heads.append(0)
        self.children.append([])
        self.children[0].append(node)
        self.reattach_node(node, head, deprel)
        return node

    def to_conllu_cells(self) -> tuple[list[str], list[EmptyNode]]:
        """Return the DEPS cells of the words, and the rows of the empty nodes."""
        prefixes = _format_head_prefixes(len(self.heads))
        sort_key = None  # Without empty nodes, the node order is already the CoNLL-U order.
        if self.empty_nodes:
            id_pairs = self._compute_id_pairs()
            prefixes = prefixes[: self.word_count + 1] + tuple(
                "{}.{}:".format(*id_pairs[node]) for node in self.empty_nodes
            )

            def sort_key(arc: LabelledArc) -> tuple[tuple[int, int], str]:
                return id_pairs[arc[0]], arc[1]

        deps = [prefixes[head] + label for head, label in zip(self.heads, self.labels, strict=True)]
        for node in self.added_arcs:
            arcs = self.list_incoming_arcs(node)
            arcs.sort(key=sort_key)
            deps[node] = "|".join([prefixes[head] + label for head, label in arcs])
        rows = self._build_empty_node_rows(prefixes, deps) if self.empty_nodes else []
        return deps[1 : self.word_count + 1], rows

    def _build_empty_node_rows(self, prefixes: tuple[str, ...], deps: list[str]) -> list[EmptyNode]:
        rows = []
        for node, (preceding_word_id, source_word_id) in sorted(
            self.empty_nodes.items(), key=lambda item: item[1][0]
        ):
            cells = [prefixes[node][:-1], *(column[node] for column in self._get_lexical_columns())]
            misc = f"CopyOf={source_word_id}" if source_word_id else BLANK
            rows.append(EmptyNode(preceding_word_id, [*cells, BLANK, BLANK, deps[node], misc]))
        return rows

    def _compute_id_pairs(self) -> list[tuple[int, int]]:
        """Return the CoNLL-U id of each node as a sortable pair: (4, 0) for word 4, and (4, 1) for 4.1."""
        id_pairs = [(node, 0) for node in range(len(self.heads))]
        empty_node_counts: dict[int, int] = defaultdict(int)
        for node, (preceding_word_id, _) in self.empty_nodes.items():
            empty_node_counts[preceding_word_id] += 1
            id_pairs[node] = preceding_word_id, empty_node_counts[preceding_word_id]
        return id_pairs

    def _get_lexical_columns(self) -> tuple[list[str], ...]:
        return self.forms, self.lemmas, self.upos, self.xpos, self.feats
