"""Extract minimal chunks from a UD tree."""

from operator import itemgetter
from typing import NamedTuple

from treewright.document.extraction.chunk_tags import ChunkSpan, extend_to_closing_quote
from treewright.document.tagsets import make_word_set, strip_subtype
from treewright.document.tree import build_child_lists


class _ChunkType(NamedTuple):
    """A chunk label, and the relations that include a dependent of the head or of another member."""

    label: str
    head_relations: frozenset[str]
    member_relations: frozenset[str]


_MULTIWORD_RELATIONS = make_word_set("fixed flat goeswith compound")
_NP_RELATIONS = _MULTIWORD_RELATIONS | make_word_set("det amod nummod nmod:poss clf")
_MODIFIER_RELATIONS = _MULTIWORD_RELATIONS | {"advmod"}
_NP = _ChunkType("NP", _NP_RELATIONS, _NP_RELATIONS | make_word_set("advmod conj cc case"))
_PP = _ChunkType("PP", make_word_set("fixed goeswith"), frozenset())
_VP = _ChunkType("VP", make_word_set("aux mark advmod goeswith"), make_word_set("fixed"))
_ADJP = _ChunkType("ADJP", _MODIFIER_RELATIONS, _MODIFIER_RELATIONS)
_ADVP = _ChunkType("ADVP", _MODIFIER_RELATIONS, _MODIFIER_RELATIONS)

_CHUNK_TYPE_BY_UPOS = {"ADP": _PP, "VERB": _VP, "AUX": _VP, "ADJ": _ADJP, "ADV": _ADVP}
_CHUNK_TYPE_BY_UPOS |= dict.fromkeys(["NOUN", "PROPN", "PRON", "NUM"], _NP)
_ARGUMENT_RELATIONS = make_word_set("nsubj obj iobj obl nmod appos")
_CONNECTING_PUNCTUATION = make_word_set("- /")


def extract_chunks(
    forms: list[str], upos: list[str], heads: list[int], deprels: list[str]
) -> list[ChunkSpan]:
    """Return the chunks of a tree in sentence order.

    Words are visited top-down. Each unassigned word starts a new chunk, which includes the adjacent
    descendants that its chunk type allows.
    """
    return _ChunkExtractor(forms, upos, heads, deprels).extract_chunks()


class _ChunkExtractor:
    """Extracts the chunks of one sentence. All lists except `_forms` are indexed by word id."""

    def __init__(self, forms: list[str], upos: list[str], heads: list[int], deprels: list[str]) -> None:
        self._forms = forms
        self._upos = ["", *upos]
        self._deprels = ["", *deprels]
        self._relations = list(map(strip_subtype, self._deprels))
        self._child_lists = build_child_lists(heads)
        self._is_unassigned = [False, *[True] * len(heads), False]

    def extract_chunks(self) -> list[ChunkSpan]:
        child_lists, is_unassigned = self._child_lists, self._is_unassigned
        chunks = []
        queue = child_lists[0][:]
        for word_id in queue:
            queue += child_lists[word_id]
            if is_unassigned[word_id] and (chunk_type := self._classify_head(word_id)):
                first_id, last_id = (
                    self._find_chunk_range(word_id, chunk_type)
                    if child_lists[word_id]
                    else (word_id, word_id)
                )
                is_unassigned[first_id : last_id + 1] = [False] * (last_id + 1 - first_id)
                chunks.append((chunk_type.label, first_id, last_id))
        return sorted(chunks, key=itemgetter(1))

    def _classify_head(self, word_id: int) -> _ChunkType | None:
        """Return the type of the chunk that the word heads, or None if it cannot head a chunk."""
        upos, relation = self._upos[word_id], self._relations[word_id]
        if relation in _ARGUMENT_RELATIONS and (
            upos in ("DET", "SYM", "X")
            or (upos == "ADJ" and "det" in map(self._relations.__getitem__, self._child_lists[word_id]))
        ):
            return _NP  # "the poor", "this"
        if relation == "case" and upos != "PART":
            return _PP
        return None if upos == "ADP" and relation == "compound" else _CHUNK_TYPE_BY_UPOS.get(upos)

    def _find_chunk_range(self, head: int, chunk_type: _ChunkType) -> tuple[int, int]:
        """Return the ids of the first and last word of the chunk around `head`."""
        members = self._find_chunk_members(head, chunk_type)
        first_id = last_id = head
        while first_id - 1 in members:
            first_id -= 1
        while last_id + 1 in members:
            last_id += 1
        # These relations are allowed only in the interior of a chunk, as in "has not gone".
        interior_relations = ("punct", "cc", "advmod") if chunk_type is _VP else ("punct", "cc")
        while first_id < head and self._relations[first_id] in interior_relations:
            first_id += 1
        while last_id > head and self._relations[last_id] in interior_relations:
            last_id -= 1
        if self._is_unassigned[last_id + 1]:
            last_id = extend_to_closing_quote(self._forms, first_id, last_id)
        return first_id, last_id

    def _find_chunk_members(self, head: int, chunk_type: _ChunkType) -> set[int]:
        """Return the unassigned descendants of `head` that its chunk may include, adjacent or not."""
        members = set()
        queue, allowed_relations = [head], chunk_type.head_relations
        for parent in queue:
            for child in self._child_lists[parent]:
                if self._can_include(child, head, chunk_type, allowed_relations):
                    queue.append(child)
                    if self._is_unassigned[child]:
                        members.add(child)
            allowed_relations = chunk_type.member_relations
        return members

    def _can_include(
        self, word_id: int, head: int, chunk_type: _ChunkType, allowed_relations: frozenset[str]
    ) -> bool:
        relation = self._relations[word_id]
        if relation == "punct":
            return chunk_type is not _PP and (
                word_id < head
                or (self._forms[word_id - 1] in _CONNECTING_PUNCTUATION and chunk_type is not _VP)
            )
        if chunk_type is _VP and relation == "mark":
            return self._upos[word_id] == "PART"  # "to go", but not "that goes"
        if chunk_type is not _PP and self._upos[word_id] == "ADP":
            return False
        if chunk_type is _NP and self._deprels[word_id] == "acl":
            return not self._child_lists[word_id]  # A participle that is used as an adjective.
        return relation in allowed_relations or self._deprels[word_id] in allowed_relations
