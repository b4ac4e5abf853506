import tracemalloc

import numpy as np
import pytest
from support.helpers import build_tagged_sentence
from support.parallel_sentences import build_untagged_sentence, get_index_pairs

from treewright.transfer.alignment.link_scores import PaddedSentences, score_context
from treewright.transfer.alignment.linking import AlignmentInput, link_words


def build_input(sentence, vector_letters):
    """Give each word the one-hot vector of its letter in `vector_letters`."""
    return AlignmentInput(sentence, np.eye(26)[None, [ord(letter) - ord("a") for letter in vector_letters]])


def link_pair(source, target, method):
    (links,) = link_words([(source, target)], method)
    return links


@pytest.mark.parametrize(
    ("method", "expected_pairs"),
    [
        ("assignment", [(0, 3), (1, 4), (2, 2), (3, 0), (4, 1)]),
        ("paper", [(0, 0), (0, 3), (1, 4), (2, 2), (4, 1)]),
    ],
)
def test_link_words_repeated_words_are_disambiguated_only_by_assignment(method, expected_pairs):
    source = build_input(build_untagged_sentence("in rain , in snow"), "abcad")
    target = build_input(build_untagged_sentence("у снезе , у дажджы"), "adcab")
    assert get_index_pairs(link_pair(source, target, method)) == expected_pairs


@pytest.mark.parametrize(("tagged_words", "expected_index"), [("q/NOUN r/VERB", 1), ("q/VERB r/NOUN", 2)])
def test_link_words_equal_vectors_are_resolved_by_tags(tagged_words, expected_index):
    source = build_input(build_tagged_sentence("u/X w/NOUN z/X"), "bac")
    target = build_input(build_tagged_sentence(f"p/X {tagged_words} s/X"), "baac")
    assert (1, expected_index) in get_index_pairs(link_pair(source, target, "mutual"))


def test_link_words_equal_vectors_are_resolved_by_transliterated_spelling():
    source = build_input(build_untagged_sentence("see Minsk Hrodna now"), "baac")
    target = build_input(build_untagged_sentence("бач Гродна Мінск ужо"), "baac")
    assert get_index_pairs(link_pair(source, target, "mutual")) == [(0, 0), (1, 2), (2, 1), (3, 3)]


def test_link_words_extra_word_stays_unaligned_or_shares_link_with_lower_confidence():
    source = build_input(build_untagged_sentence("well she set out ."), "zabbc")
    target = build_input(build_untagged_sentence("ela partiu ."), "abc")
    confidence_by_pair = {link[:2]: link.confidence for link in link_pair(source, target, "assignment")}
    assert list(confidence_by_pair) == [(1, 0), (2, 1), (3, 1), (4, 2)]
    shared_confidence, primary_confidence = sorted([confidence_by_pair[2, 1], confidence_by_pair[3, 1]])
    assert 0 < shared_confidence < primary_confidence <= 1


def build_random_input(rng, word_count):
    sentence = build_untagged_sentence(" ".join(f"w{rng.integers(99)}" for _ in range(word_count)))
    sentence.heads = [int(rng.integers(word_id)) for word_id in range(1, word_count + 1)]
    return AlignmentInput(sentence, rng.standard_normal((2, word_count, 8), np.float32))


@pytest.mark.parametrize("method", ["assignment", "mutual"])
def test_link_words_result_is_independent_of_batch(method):
    rng = np.random.default_rng(0)
    pairs = [
        tuple(build_random_input(rng, count) for count in counts) for counts in rng.integers(1, 20, (40, 2))
    ]
    assert link_words(pairs, method) == [link_pair(*pair, method) for pair in pairs]


def test_score_context_long_pair_equals_dense_products():
    rng = np.random.default_rng(0)
    sentences = [build_random_input(rng, word_count).sentence for word_count in (150, 139)]
    probabilities = rng.random((150, 139), np.float32) ** 20
    weights, heads = [], []
    for sentence in sentences:
        distances = abs(np.arange(len(sentence))[:, None] - np.arange(len(sentence)))
        decays = np.exp(-distances / 2) * (distances > 0)
        weights.append(decays / decays.sum(axis=1, keepdims=True))
        heads.append(np.eye(len(sentence) + 1)[sentence.heads, 1:])
    expected = 0.5 * weights[0] @ probabilities @ weights[1].T
    expected[1:, 1:] += 0.1 * probabilities[:-1, :-1]
    expected[:-1, :-1] += 0.1 * probabilities[1:, 1:]
    expected += 0.1 * heads[0] @ probabilities @ heads[1].T
    expected += 0.1 * np.minimum(heads[0].T @ probabilities @ heads[1], 1)
    padded_probabilities = np.pad(probabilities, ((0, 2), (0, 5)))[None]
    actual = score_context(padded_probabilities, *(PaddedSentences([sentence]) for sentence in sentences))
    np.testing.assert_allclose(actual[0, :150, :139], expected, atol=1e-5)


def test_link_words_long_pair_memory_is_bounded_per_word_pair():
    rng = np.random.default_rng(0)
    pair = build_random_input(rng, 600), build_random_input(rng, 600)
    tracemalloc.start()
    link_pair(*pair, "assignment")
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 40 * 600**2
