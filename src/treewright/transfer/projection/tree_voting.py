"""Decode the target tree from the weighted arc votes of its sources."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array
from treewright.document.hints import ROOT_LABEL, is_root_label
from treewright.document.sentence import BLANK, Sentence
from treewright.document.tagsets import UPOS_TAGS
from treewright.runtime.parsing.mst import MASKED_SCORE, decode_trees
from treewright.transfer.alignment.linking import HIGH_CONFIDENCE_THRESHOLD
from treewright.transfer.projection.label_rules import (
    ATTACHMENT_PRIORS,
    DEFAULT_ATTACHMENT_PRIOR,
    NON_HEAD_TAGS,
    infer_label_from_tags,
    is_label_compatible,
)

# The attachment priors have so little weight that they decide only where there are no votes.
_PRIOR_WEIGHT = 0.02
_FUNCTION_WORD_HEAD_FACTOR = 0.3
_GIVEN_ARC_BONUS = 1e4
# Prior scores of a head by its tag, and their decay per word of distance.
_TYPICAL_HEAD_PRIOR = 1.0
_CONTENT_HEAD_PRIOR = 0.1
_TYPICAL_DIRECTION_DECAY = 0.3
_OPPOSITE_DIRECTION_DECAY = 1.5
# Prior scores of a word as the root of the sentence.
_VERB_ROOT_PRIOR = 0.6
_CONTENT_ROOT_PRIOR = 0.1

_TAGS = [*sorted(UPOS_TAGS), BLANK]  # BLANK stands for every other tag.
_INDEX_BY_TAG = {tag: index for index, tag in enumerate(_TAGS)}


class ArcVote(NamedTuple):
    """A candidate arc of the target, with word ids from 1. `deprel` is None if the source has no label."""

    dependent: int
    head: int
    deprel: str | None
    confidence: float


class WeightedVotes(NamedTuple):
    """The arc votes of one source or of the parser, with the weight of that voter."""

    votes: list[ArcVote]
    weight: float


class _VoteTally:
    """The votes for the arcs of one target, each with its share of the total weight."""

    def __init__(
        self, target: Sentence, vote_sets: Sequence[WeightedVotes], *, use_tag_constraints: bool
    ) -> None:
        self.target = target
        node_tags = self.node_tags = ["", *target.upos]  # indexed by word id
        node_count = len(node_tags)
        total_weight = sum(vote_set.weight for vote_set in vote_sets)
        self._weighted_votes = []
        arc_confidences: dict[int, float] = {}  # by index in the flattened scores
        for votes, weight in vote_sets:
            for vote in votes:
                word_id, head, deprel, confidence = vote
                if use_tag_constraints and (confidence <= HIGH_CONFIDENCE_THRESHOLD or deprel == "nsubj"):
                    deprel, confidence = _apply_tag_constraints(vote, node_tags, target.feats[word_id - 1])
                arc_index, share = word_id * node_count + head, confidence * weight / total_weight
                arc_confidences[arc_index] = arc_confidences.get(arc_index, 0.0) + share
                self._weighted_votes.append((word_id, head, deprel, share))
        self.arc_confidences = arc_confidences

    def build_tree(self, heads: list[int]) -> list[ArcVote]:
        """Return the arcs of `heads`, which is indexed by word id, with their best labels."""
        node_tags, node_count = self.node_tags, len(heads)
        label_scores: list[dict[str, float]] = [{} for _ in heads]
        for word_id, head, deprel, share in self._weighted_votes:
            if head == heads[word_id] and deprel and _is_word_label(deprel):
                label_scores[word_id][deprel] = label_scores[word_id].get(deprel, 0.0) + share
        return [
            ArcVote(
                word_id,
                head,
                _select_label(label_scores[word_id], node_tags[word_id], node_tags[head]),
                self.arc_confidences.get(word_id * node_count + head, 0.0),
            )
            for word_id, head in enumerate(heads[1:], 1)
        ]


def decode_voted_trees(
    voted_targets: Sequence[tuple[Sentence, Sequence[WeightedVotes]]], *, use_tag_constraints: bool = True
) -> list[list[ArcVote]]:
    """Return each target's highest-scoring tree that contains its given arcs, as one arc per word in order.

    The confidence of an arc is the weighted mean of its votes. With `use_tag_constraints`, low-confidence
    votes must be compatible with the target's tags.
    """
    indices_by_length = defaultdict(list)
    for index, (target, _) in enumerate(voted_targets):
        indices_by_length[len(target)].append(index)
    tree_by_index: dict[int, list[ArcVote]] = {}
    for indices in indices_by_length.values():
        tallies = [
            _VoteTally(*voted_targets[index], use_tag_constraints=use_tag_constraints) for index in indices
        ]
        scores = _PRIOR_WEIGHT * _score_attachment_priors([tally.node_tags for tally in tallies])
        for tally, matrix in zip(tallies, scores, strict=True):
            matrix.ravel()[list(tally.arc_confidences)] += list(tally.arc_confidences.values())
            _apply_given_arcs(matrix, tally.target)
        node_ids = np.arange(scores.shape[1])
        scores[:, node_ids, node_ids] = MASKED_SCORE
        trees = map(_VoteTally.build_tree, tallies, decode_trees(scores).tolist())
        tree_by_index.update(zip(indices, trees, strict=True))
    return [tree_by_index[index] for index in range(len(voted_targets))]


def _apply_tag_constraints(vote: ArcVote, node_tags: list[str], feats: str) -> tuple[str | None, float]:
    """Return the label and confidence of `vote`, adjusted to the tags and the dependent's `feats`."""
    word_id, head, deprel, confidence = vote
    if confidence <= HIGH_CONFIDENCE_THRESHOLD:
        if node_tags[head] in NON_HEAD_TAGS and deprel != "fixed":
            confidence = 0.0 if node_tags[head] == "PUNCT" else confidence * _FUNCTION_WORD_HEAD_FACTOR
        if deprel and not is_label_compatible(deprel, node_tags[word_id]):
            deprel = None
    if deprel == "nsubj" and "Case=Acc" in feats:
        deprel = "obj"
    return deprel, confidence


def _apply_given_arcs(scores: Array, target: Sentence) -> None:
    """Constrain `scores` [dependents, heads] in place to the given heads and labels of `target`."""
    if target.heads.count(None) == target.deprels.count(BLANK) == len(target):
        return
    for word_id, (given_head, given_label) in enumerate(zip(target.heads, target.deprels, strict=True), 1):
        if given_head is not None or is_root_label(given_label):
            scores[word_id, given_head or 0] += _GIVEN_ARC_BONUS
        elif given_label != BLANK:
            scores[word_id, 0] = MASKED_SCORE


@lru_cache(maxsize=1024)
def _is_word_label(deprel: str) -> bool:
    """Return whether `deprel` can be voted for. As in the paper, `root` and `punct` follow from the arc."""
    return deprel != "punct" and not is_root_label(deprel)


def _select_label(score_by_label: dict[str, float], upos: str, head_upos: str) -> str:
    if not head_upos:
        return ROOT_LABEL
    if upos == "PUNCT" or not score_by_label:
        return infer_label_from_tags(upos, head_upos)
    return max(score_by_label, key=score_by_label.__getitem__)


def _score_attachment_priors(node_tags: list[list[str]]) -> Array:
    """Return [sentences, dependents, heads] scores of at most 1. The nearest typical head scores highest."""
    head_scores, root_scores, is_head_right = _build_prior_tables()
    tag_indices = np.array([[_INDEX_BY_TAG.get(tag, -1) for tag in tags] for tags in node_tags])
    node_ids = np.arange(tag_indices.shape[1])
    offsets = node_ids - node_ids[:, None]
    is_typical = (offsets > 0) == is_head_right[tag_indices, None]
    decays = np.where(is_typical, _TYPICAL_DIRECTION_DECAY, _OPPOSITE_DIRECTION_DECAY)
    scores = head_scores[tag_indices[:, :, None], tag_indices[:, None]] / (1 + abs(offsets) * decays)
    scores[:, :, 0] = root_scores[tag_indices]
    return np.ascontiguousarray(scores)  # The caller modifies it through `ravel`.


@cache
def _build_prior_tables() -> tuple[Array, Array, Array]:
    """Return the priors of heads [dependent tags, head tags] and roots [tags], and each tag's direction."""
    priors = [ATTACHMENT_PRIORS.get(tag, DEFAULT_ATTACHMENT_PRIOR) for tag in _TAGS]
    return (
        np.array([[_score_head_tag(tag, prior.head_tags) for tag in _TAGS] for prior in priors]),
        np.array(list(map(_score_root_tag, _TAGS))),
        np.array([prior.is_head_right for prior in priors]),
    )


def _score_head_tag(tag: str, typical_head_tags: frozenset[str]) -> float:
    if tag in typical_head_tags:
        return _TYPICAL_HEAD_PRIOR
    return 0.0 if tag in NON_HEAD_TAGS else _CONTENT_HEAD_PRIOR


def _score_root_tag(tag: str) -> float:
    if tag == "VERB":
        return _VERB_ROOT_PRIOR
    return 0.0 if tag in NON_HEAD_TAGS else _CONTENT_ROOT_PRIOR
