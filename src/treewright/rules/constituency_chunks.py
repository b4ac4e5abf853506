"""Projection of minimal noun phrases from constituency trees onto the UD words of the same sentences."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import groupby, takewhile

from treewright.document.extraction.chunk_tags import (
    QUOTATION_MARKS,
    ChunkSpan,
    encode_iob_tags,
    extend_to_closing_quote,
    get_chunk_tags,
    replace_chunk_tags,
)
from treewright.document.limits import validate_sentence_length
from treewright.document.provenance import has_done_status
from treewright.document.sentence import Sentence
from treewright.document.tagsets import make_word_set
from treewright.formats.constituency import ConstituencyNode, ConstituencyTree
from treewright.rules.conditions import make_match_key

_NOUN_PHRASE_CATEGORIES = make_word_set("np nx whnp")
_MODIFIER_PHRASE_CATEGORIES = make_word_set("adjp ap qp nml nac")
_NOUN_CATEGORIES = make_word_set("n prop pron-pers pron-indp nn nns nnp nnps pronoun")
# A noun without modifiers often has no phrase node, so such a word is a chunk by itself.
_SINGLE_WORD_CHUNK_CATEGORIES = _NOUN_CATEGORIES | make_word_set("num pron-det cd")
_NON_CHUNK_CATEGORIES = make_word_set("prp in to v-fin v-inf v-ger conj-s")
_MAX_MISMATCH_FRACTION = 0.1  # The fraction of a sentence's letters that may be unaligned.

ChunkedLeaf = tuple[str, int | None]
"""The normalized letters of a leaf, and the id of its chunk, or None."""


class ChunkProjector:
    """Adds `Chunk=` tags to UD sentences. A tree is looked up by sentence id, or otherwise by its text."""

    def __init__(self, trees: Iterable[ConstituencyTree]) -> None:
        self._leaves_by_id: dict[str, list[ChunkedLeaf]] = {}
        self._leaves_by_letters: dict[str, list[ChunkedLeaf]] = {}
        for sentence_id, tree in trees:
            leaves = extract_minimal_noun_phrases(tree)
            self._leaves_by_letters.setdefault("".join(letters for letters, _ in leaves), leaves)
            if sentence_id:
                self._leaves_by_id.setdefault(sentence_id, leaves)
        self.projected_count = 0
        self.kept_count = 0
        self.missing_tree_ids: list[str] = []
        self.text_mismatch_ids: list[str] = []

    def project_chunks(self, sentences: Iterable[Sentence], *, overwrite: bool = False) -> Iterator[Sentence]:
        """Yield the sentences that receive projected chunks or keep their given `Chunk=` tags.

        Other sentences are omitted, and recorded in `missing_tree_ids` or `text_mismatch_ids`.
        """
        for sentence in sentences:
            if any(get_chunk_tags(sentence.misc)) and (has_done_status(sentence) or not overwrite):
                self.kept_count += 1
                yield sentence
                continue
            word_letters = list(map(_extract_letters, sentence.forms))
            if not (leaves := self._find_leaves(sentence, word_letters)):
                self.missing_tree_ids.append(sentence.id or sentence.location)
            elif (chunks := _project_leaves(leaves, word_letters, sentence)) is None:
                self.text_mismatch_ids.append(sentence.id or sentence.location)
            else:
                sentence.misc = replace_chunk_tags(sentence.misc, encode_iob_tags(chunks, len(sentence)))
                self.projected_count += 1
                yield sentence

    def _find_leaves(self, sentence: Sentence, word_letters: list[str]) -> list[ChunkedLeaf] | None:
        return (
            self._leaves_by_id.get(sentence.id or "")
            or self._leaves_by_letters.get("".join(word_letters))
            or self._leaves_by_letters.get("".join(_extract_letters(token.form) for token in sentence.tokens))
        )


def extract_minimal_noun_phrases(tree: ConstituencyNode) -> list[ChunkedLeaf]:
    """Return the leaves of `tree` that have letters, each with the id of its minimal noun phrase.

    In a noun phrase, each run of words and modifier phrases that contains a noun is a chunk. If no run
    contains a noun, the initial run is the chunk.
    """
    leaves: list[ChunkedLeaf] = []
    _collect_leaves(tree, leaves)
    return [(letters, chunk_id) for letters, chunk_id in leaves if letters]


def _collect_leaves(node: ConstituencyNode, leaves: list[ChunkedLeaf]) -> None:
    if node.text:
        chunk_id = len(leaves) if node.category in _SINGLE_WORD_CHUNK_CATEGORIES else None
        leaves.append((_extract_letters(node.text), chunk_id))
    elif node.category in _NOUN_PHRASE_CATEGORIES:
        _collect_noun_phrase_leaves(node, leaves)
    else:
        for child in node.children:
            _collect_leaves(child, leaves)


def _collect_noun_phrase_leaves(phrase: ConstituencyNode, leaves: list[ChunkedLeaf]) -> None:
    children = list(_separate_proper_nouns(_flatten_modifiers(phrase)))
    # A comma ends a chunk, except between the modifiers that precede its noun.
    premodifiers = takewhile(lambda child: child.text == "," or _is_modifier_word(child), children)
    premodifier_ids = set(map(id, premodifiers))
    runs = [
        (is_word_run, list(run))
        for is_word_run, run in groupby(
            children, lambda child: id(child) in premodifier_ids or _is_chunk_word(child)
        )
    ]
    has_noun = any(is_word_run and any(map(_is_noun, run)) for is_word_run, run in runs)
    for run_index, (is_word_run, run) in enumerate(runs):
        if is_word_run and (any(map(_is_noun, run)) or (run_index == 0 and not has_noun)):
            chunk_id = len(leaves)
            leaves.extend((_extract_letters(word.text), chunk_id) for word in run)
        else:
            for child in run:
                _collect_leaves(child, leaves)


def _flatten_modifiers(phrase: ConstituencyNode) -> Iterator[ConstituencyNode]:
    """Yield the children of `phrase`, recursively replacing each modifier phrase with its children."""
    determiner_count = len(list(takewhile(_is_modifier_word, phrase.children)))
    for index, child in enumerate(phrase.children):
        # In [the [old man]], the inner phrase is the head of the outer one, and not a separate chunk.
        is_head = (
            child.category in _NOUN_PHRASE_CATEGORIES
            and phrase.category in _NOUN_PHRASE_CATEGORIES
            and index == determiner_count > 0
        )
        is_coordinated_modifier = child.category == "cu" and all(
            conjunct.category in _MODIFIER_PHRASE_CATEGORIES or (conjunct.text and not _is_noun(conjunct))
            for conjunct in child.children
        )
        is_modifier = child.category in _MODIFIER_PHRASE_CATEGORIES or is_coordinated_modifier
        is_adverb = child.category == "advp" and phrase.category in _MODIFIER_PHRASE_CATEGORIES
        if is_modifier or is_adverb or is_head:
            yield from _flatten_modifiers(child)
        else:
            yield child


def _separate_proper_nouns(nodes: Iterable[ConstituencyNode]) -> Iterator[ConstituencyNode]:
    """Wrap a proper noun that follows a common noun in its own phrase, as in "o senador [Silva]".

    Only some releases of Floresta annotate that phrase.
    """
    follows_noun = False
    for node in nodes:
        yield ConstituencyNode("np", children=[node]) if follows_noun and node.category == "prop" else node
        follows_noun = (follows_noun and _is_chunk_word(node)) or node.category == "n"


def _is_noun(node: ConstituencyNode) -> bool:
    return bool(node.text) and node.category in _NOUN_CATEGORIES


def _is_chunk_word(node: ConstituencyNode) -> bool:
    """Return whether `node` is a leaf that can belong to the chunk of its parent phrase."""
    is_punctuation = not _extract_letters(node.text) and node.text not in QUOTATION_MARKS | {"-"}
    return bool(node.text) and not is_punctuation and node.category not in _NON_CHUNK_CATEGORIES


def _is_modifier_word(node: ConstituencyNode) -> bool:
    return _is_chunk_word(node) and not _is_noun(node)


def _extract_letters(text: str) -> str:
    """Return the normalized alphanumeric characters of `text`, and any % and $.

    Treebanks differ in punctuation, in hyphens around clitics, and in the _ that joins a multiword.
    """
    return "".join(
        character for character in make_match_key(text) if character.isalnum() or character in "%$"
    )


def _project_leaves(
    leaves: list[ChunkedLeaf], word_letters: list[str], sentence: Sentence
) -> list[ChunkSpan] | None:
    """Return the chunks of `sentence`, or None if its text differs too much from that of `leaves`."""
    validate_sentence_length(sentence)
    chunk_id_by_word = _align_words_to_chunks(leaves, word_letters)
    if chunk_id_by_word is None:
        return None
    # A multiword leaf can contain prepositions (Presidente_da_República), which a minimal phrase excludes.
    chunk_id_by_word |= {word_id: None for word_id in chunk_id_by_word if sentence.upos[word_id - 1] == "ADP"}
    chunks = []
    for chunk_id, run in groupby(chunk_id_by_word, chunk_id_by_word.get):
        if chunk_id is not None:
            word_ids = list(run)
            last_id = extend_to_closing_quote(sentence.forms, word_ids[0], word_ids[-1])
            chunks.append(("NP", word_ids[0], last_id))
    return chunks


def _align_words_to_chunks(
    leaves: list[ChunkedLeaf], word_letters: list[str]
) -> dict[int, int | None] | None:
    """Map each word id to the chunk id of its last aligned letter, or return None if too few letters align.

    Using the last letter makes the article of a contraction the first word of the chunk.
    """
    tree_text, sentence_text = "".join(letters for letters, _ in leaves), "".join(word_letters)
    blocks = (
        [(0, 0, len(sentence_text))]
        if sentence_text == tree_text
        else SequenceMatcher(None, sentence_text, tree_text, autojunk=False).get_matching_blocks()
    )
    aligned_count = sum(size for *_, size in blocks)
    if aligned_count < (1 - _MAX_MISMATCH_FRACTION) * max(len(sentence_text), len(tree_text)):
        return None
    chunk_id_by_offset = [chunk_id for letters, chunk_id in leaves for _ in letters]
    word_id_by_offset = [word_id for word_id, letters in enumerate(word_letters, 1) for _ in letters]
    return {
        word_id_by_offset[sentence_start + offset]: chunk_id_by_offset[tree_start + offset]
        for sentence_start, tree_start, size in blocks
        for offset in range(size)
    }
