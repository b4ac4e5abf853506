"""Projected arcs are weighed against the direct parse."""

import pytest
from support.helpers import build_tree
from support.parallel_sentences import project_sentences

from treewright.transfer.projection.tree_voting import ArcVote, WeightedVotes, decode_voted_trees
from treewright.transfer.projection.weighting import collect_parser_votes, combine_votes, select_hints


def build_votes(heads, confidence):
    return [ArcVote(word_id, head, "dep", confidence) for word_id, head in enumerate(heads, 1)]


@pytest.mark.parametrize(
    ("literalness", "direct_confidence", "expected_count"),
    [(0.2, 0.7, 0), (0.9, 0.7, 2), (0.2, 0.4, 2), (0.9, 1.0, 0)],
)
def test_select_hints_requires_agreement_or_uncertain_parser(literalness, direct_confidence, expected_count):
    hints = select_hints(
        [WeightedVotes(build_votes([0, 1], 0.9), literalness)], build_votes([2, 0], direct_confidence)
    )
    assert len(hints) == expected_count


def test_select_hints_conflicting_sources_give_one_hint_per_word():
    source_votes = [WeightedVotes(build_votes(heads, 1.0), 1) for heads in ([0, 1], [2, 0], [2, 0])]
    hints = select_hints(source_votes, build_votes([0, 1], 0.2))
    assert [(hint.dependent, hint.head) for hint in hints] == [(1, 2), (2, 0)]


def decode_heads(direct_confidence, prompted_confidence, source_count=1):
    """Return the heads if the direct parse is [2, 0], and the prompted parse and all sources are [0, 1]."""
    votes = combine_votes(
        [WeightedVotes(build_votes([0, 1], 1.0), 1)] * source_count,
        build_votes([2, 0], direct_confidence),
        build_votes([0, 1], prompted_confidence),
    )
    (tree,) = decode_voted_trees([(build_tree("dogs/NOUN bark/VERB"), [WeightedVotes(votes, 1)])])
    return [arc.head for arc in tree]


@pytest.mark.parametrize(("direct_confidence", "expected_heads"), [(0.97, [2, 0]), (0.5, [0, 1])])
def test_combine_votes_lets_only_confident_direct_parse_outvote_source(direct_confidence, expected_heads):
    assert decode_heads(direct_confidence, 0.99) == expected_heads


@pytest.mark.parametrize(("unknown_word_rate", "expected_count"), [(0.15, 0), (0.7, 2)])
def test_select_hints_confidence_about_unknown_words_is_discounted(unknown_word_rate, expected_count):
    parsed = build_tree("dogs/NOUN/2/nsubj bark/VERB/0/root")
    parsed.confidences = [0.97, 0.97]
    direct_tree = collect_parser_votes(parsed, unknown_word_rate)
    assert len(select_hints([WeightedVotes(build_votes([0, 1], 1.0), 0.8)], direct_tree)) == expected_count


def test_combine_votes_many_sources_do_not_outvote_confident_direct_parse():
    assert decode_heads(0.97, 0.99, source_count=20) == [2, 0]


@pytest.mark.parametrize(("prompted_confidence", "expected_heads"), [(0.7, [2, 0]), (0.95, [0, 1])])
def test_combine_votes_prompted_parse_wins_only_if_prompt_raises_confidence(
    prompted_confidence, expected_heads
):
    assert decode_heads(0.8, prompted_confidence) == expected_heads


def test_project_free_translation_does_not_corrupt_confident_parse_in_new_language():
    source = build_tree(
        "My/PRON/2/nmod:poss brother/NOUN/3/nsubj has/VERB/0/root a/DET/6/det big/ADJ/6/amod "
        "dog/NOUN/3/obj ./PUNCT/3/punct"
    )
    (sentence,) = project_sentences(["У моего брата есть большая собака."], [source], lang="qaa")
    assert sentence.heads == [3, 3, 4, 0, 6, 4, 4]
    assert sentence.deprels[2] == "obl"
    assert sentence.deprels[5] == "nsubj"
