from random import Random

from treewright import Sentence
from treewright.selection.ranking import ErrorProfile, rank_drafts


def build_profile(text, error_probability):
    sentence = Sentence.from_forms(text.split())
    sentence.confidences = [1 - error_probability] * len(sentence)
    return ErrorProfile.from_sentence(sentence)


def build_distinct_profile(prefix, word_count, error_probability):
    return build_profile(" ".join(prefix * length for length in range(1, word_count + 1)), error_probability)


def rank_indices(drafts, done_profiles=()):
    return [index for index, _ in rank_drafts(drafts, [profile.forms for profile in done_profiles])]


def test_rank_drafts_prefers_medium_sentence_to_long_one_with_more_errors():
    drafts = [build_distinct_profile("a", 100, 0.3), build_distinct_profile("b", 20, 0.3)]
    assert rank_indices(drafts) == [1, 0]


def test_rank_drafts_prefers_medium_sentence_to_fragment_with_higher_error_rate():
    drafts = [build_distinct_profile("a", 2, 0.6), build_distinct_profile("b", 20, 0.3)]
    assert rank_indices(drafts) == [1, 0]


def test_rank_drafts_duplicate_ranks_last_despite_case_digits_and_apostrophes():
    drafts = [
        build_profile("Gate 12 is n’t open", 0.9),
        build_profile("gate 7 IS n't open", 0.8),
        build_profile("Owls hunt at night", 0.1),
    ]
    assert rank_indices(drafts) == [0, 2, 1]


def test_rank_drafts_known_words_in_new_order_count_half():
    draft = build_profile("owls hunt mice", 0.4)
    ((_, full_score),) = rank_drafts([draft], [])
    ((_, reduced_score),) = rank_drafts([draft], [build_profile("mice hunt owls", 0).forms])
    assert round(reduced_score / full_score, 6) == 0.5


def test_rank_drafts_covered_drafts_are_ordered_by_error_density():
    drafts = [build_profile("owls hunt", 0.1), build_profile("owls hunt", 0.5)]
    assert rank_indices(drafts, drafts) == [1, 0]


def test_rank_drafts_equals_exhaustive_greedy_search():
    """This also shows that finishing the first draft leaves the order of the others unchanged."""
    random = Random(0)
    drafts = [
        build_profile(" ".join(random.choices("abcdefghijklmnop", k=random.randint(1, 9))), random.random())
        for _ in range(40)
    ]
    done_forms, remaining_indices = [], set(range(len(drafts)))
    for index, score in rank_drafts(drafts, []):
        scores = [next(rank_drafts([drafts[other]], done_forms))[1] for other in remaining_indices]
        assert score == max(scores)
        done_forms.append(drafts[index].forms)
        remaining_indices.remove(index)
    assert remaining_indices == set()
