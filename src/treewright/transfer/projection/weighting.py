"""Weigh the projected arcs of a sentence against its direct parse.

Every decision compares evidence with the parser's calibrated confidence, so the influence of a translation
falls as the model becomes more accurate. The weights are those of a conditional logit model of the correct
arc, and are the same for every model and language pair.
"""

from collections.abc import Sequence
from math import exp, log
from statistics import fmean

from treewright.document.hints import Hint
from treewright.document.sentence import Sentence
from treewright.document.tagsets import strip_subtype
from treewright.transfer.projection.tree_voting import ArcVote, WeightedVotes

# The estimated accuracy of a confidently projected arc if no word is aligned, and if all words are.
_MIN_PROJECTION_ACCURACY = 0.4
_MAX_PROJECTION_ACCURACY = 0.9

# A parser's vote is its bias plus a multiple of the log-odds of the arc's confidence. The bias of the direct
# parse is 0.3 above its fitted value, which trades a little of the gain for smaller losses.
_DIRECT_BIAS, _DIRECT_LOG_ODDS_WEIGHT = 1.55, 0.32
_PROMPTED_BIAS, _PROMPTED_LOG_ODDS_WEIGHT = 0.5, 0.11
# The prompted vote grows with the amount by which the prompt raises the log-odds of the mean confidence.
_CONFIDENCE_GAIN_WEIGHT = 0.5
# The sources share this weight, multiplied by the expected error rate of the direct parse.
_SOURCE_WEIGHT = 5.0
_MIN_CONFIDENCE_FACTOR = 0.1
_MIN_PROBABILITY = 0.001


def collect_parser_votes(parsed: Sentence, unknown_word_rate: float) -> list[ArcVote]:
    """Return the arcs of `parsed`. `unknown_word_rate` is 0 in a supported language.

    Confidences are calibrated only for the model's languages, so they are discounted in other ones. The
    discount is negligible at the rate of unknown words that the model's own languages have.
    """
    factor = max(1 - unknown_word_rate**2, _MIN_CONFIDENCE_FACTOR)
    arcs = zip(parsed.heads, parsed.deprels, parsed.confidences or (), strict=True)
    return [
        ArcVote(word_id, head or 0, deprel, factor * confidence)
        for word_id, (head, deprel, confidence) in enumerate(arcs, 1)
    ]


def select_hints(source_votes: Sequence[WeightedVotes], direct_tree: list[ArcVote]) -> list[Hint]:
    """Return as soft hints the projected arcs that are more likely to be correct than the direct ones.

    The weight of each of `source_votes` is its literalness. If they disagree, the weighted majority is used.
    """
    total_weight = sum(weight for _, weight in source_votes)
    literalness = max(weight for _, weight in source_votes)
    accuracy = _MIN_PROJECTION_ACCURACY + (_MAX_PROJECTION_ACCURACY - _MIN_PROJECTION_ACCURACY) * literalness
    probabilities: dict[tuple[int, int], float] = {}
    labels: dict[tuple[int, int], str | None] = {}
    for votes, weight in sorted(source_votes, key=lambda vote_set: vote_set.weight):
        for word_id, head, deprel, confidence in votes:
            if direct_tree[word_id - 1].confidence < accuracy:
                arc = word_id, head
                probabilities[arc] = (
                    probabilities.get(arc, 0.0) + accuracy * confidence * weight / total_weight
                )
                labels[arc] = deprel or labels.get(arc)
    hint_by_word_id = {
        word_id: Hint(word_id, head, labels[word_id, head], sure=False)
        for (word_id, head), probability in sorted(probabilities.items(), key=lambda item: item[1])
        if probability > direct_tree[word_id - 1].confidence
    }
    return [hint_by_word_id[word_id] for word_id in sorted(hint_by_word_id)]


def combine_votes(
    source_votes: Sequence[WeightedVotes], direct_tree: list[ArcVote], prompted_tree: list[ArcVote]
) -> list[ArcVote]:
    """Return the candidate arcs of each word. They share the parser's confidence by their probabilities."""
    direct_confidence = fmean(arc.confidence for arc in direct_tree)
    prompted_confidence = fmean(arc.confidence for arc in prompted_tree)
    confidence_gain = _compute_log_odds(prompted_confidence) - _compute_log_odds(direct_confidence)
    prompted_bias = _PROMPTED_BIAS + _CONFIDENCE_GAIN_WEIGHT * confidence_gain
    scored_votes = [
        [
            (direct, _DIRECT_BIAS + _DIRECT_LOG_ODDS_WEIGHT * _compute_log_odds(direct.confidence)),
            (prompted, prompted_bias + _PROMPTED_LOG_ODDS_WEIGHT * _compute_log_odds(prompted.confidence)),
        ]
        for direct, prompted in zip(direct_tree, prompted_tree, strict=True)
    ]
    source_scale = _SOURCE_WEIGHT * (1 - direct_confidence) / sum(weight for _, weight in source_votes)
    for votes, weight in source_votes:
        for vote in votes:
            if vote.deprel:
                scored_votes[vote.dependent - 1].append((vote, source_scale * weight * vote.confidence))
    return [arc for word_votes in scored_votes for arc in _normalize_votes(word_votes)]


def _normalize_votes(scored_votes: list[tuple[ArcVote, float]]) -> list[ArcVote]:
    """Sum the scores of equal arcs, and apply softmax. The first two votes are those of the parser."""
    odds_by_arc: dict[tuple[int, str], float] = {}
    label_by_arc: dict[tuple[int, str], str | None] = {}
    for (_, head, deprel, _), score in scored_votes:
        arc = head, strip_subtype(deprel or "")
        odds_by_arc[arc] = odds_by_arc.get(arc, 1.0) * exp(score)
        label_by_arc.setdefault(arc, deprel)
    (direct, _), (prompted, _) = scored_votes[:2]
    scale = max(direct.confidence, prompted.confidence) / sum(odds_by_arc.values())
    return [
        ArcVote(direct.dependent, arc[0], label_by_arc[arc], scale * odds)
        for arc, odds in odds_by_arc.items()
    ]


def _compute_log_odds(probability: float) -> float:
    return log((probability + _MIN_PROBABILITY) / (1 - probability + _MIN_PROBABILITY))
