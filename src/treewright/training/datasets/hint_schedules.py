"""Sample the hints that a batch of sentences receives in training."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from treewright.arrays import Array, StageInputs
from treewright.concurrency.batching import group_into_blocks
from treewright.document.hints import Hint
from treewright.errors import InputError
from treewright.model_format.manifest import Labels
from treewright.rules.rule_set import BUNDLED_RULES_NAME, RuleSet, select_compatible_hints
from treewright.runtime.features.prompts import HintType, PromptEncoder
from treewright.training.datasets.corpus import Corpus

_NO_HEAD = -1
_WORDS_PER_BLOCK = 100_000
# Indexed by whether a hint has a head, and by whether it is sure.
_HINT_TYPES = np.array([[HintType.SOFT_LABEL, HintType.SURE_LABEL], [HintType.SOFT_HEAD, HintType.SURE_HEAD]])

# The remaining constants configure the `mixed` schedule.
_GIVEN_UPOS_PROBABILITY = 0.12
_PARTIAL_UPOS_PROBABILITY = 0.3
_PARTIAL_UPOS_KEEP_RATE = 0.3
# Cumulative probabilities of no hints, a sure prefix, and scattered sure hints. The rest get soft hints.
_NO_HINTS_THRESHOLD = 0.43
_PREFIX_THRESHOLD = 0.59
_SURE_HINTS_THRESHOLD = 0.86
_MAX_PREFIX_END_WEIGHT = 8
_SPARSE_HINTS_PROBABILITY = 0.85
_SPARSE_RATE_RANGE = (0.05, 0.4)
_DENSE_RATE_RANGE = (0.4, 1)
_SOFT_HINT_RATES = (1, 1, 0.7)
_MAX_SOFT_ERROR_RATE = 0.25
# Pairs of the probability that a hint has a head and that it has a label, and their sampling weights.
_HEAD_AND_LABEL_RATES = ((1, 0), (1, 1), (0.7, 0.7), (0, 1))
_HEAD_AND_LABEL_WEIGHTS = (0.45, 0.4, 0.1, 0.05)
_NEIGHBOUR_OFFSETS = (-2, -1, 1, 2)
_KEEP_LABEL_PROBABILITY = 0.6  # for an incorrect arc


class WordHints(NamedTuple):
    """The hint of each word, as arrays of one shape. In a batch that is [windows, 1 + max words]."""

    heads: Array
    """Negative for no head."""
    deprels: Array
    """Class indices, with 0 for no label."""
    is_sure: Array
    upos: Array
    """Class indices, with 0 for no tag."""


def parse_hint_rates(schedule_name: str) -> list[float]:
    """Return the rates of `none`, `20%` or `0+40`. Each sentence draws one of them uniformly."""
    percentages = "0" if schedule_name == "none" else schedule_name.replace("%", "")
    return [int(percentage) / 100 for percentage in percentages.split("+")]


def sample_hints(
    schedule_name: str, gold: WordHints, row_counts: Array, numpy_rng: np.random.Generator
) -> WordHints:
    """Sample from the `gold` annotation by the schedule `mixed`, or by one that `parse_hint_rates` accepts.

    `row_counts` [windows] counts the root and the words. The root and padding have no hints in `gold`.
    """
    if schedule_name == "mixed":
        return _sample_mixed_hints(gold, row_counts[:, None], numpy_rng)
    # As in the paper: sure heads without labels.
    rates = numpy_rng.choice(parse_hint_rates(schedule_name), (len(row_counts), 1))
    heads = np.where(numpy_rng.random(gold.heads.shape) < rates, gold.heads, _NO_HEAD)
    return WordHints(heads, np.zeros_like(heads), gold.is_sure, np.zeros_like(heads))


def load_schedule_rules(grammars: list[str], lexicons: list[str], *, is_commercial: bool = False) -> RuleSet:
    """Return the rule set of a rule-based schedule: the named files, or else the bundled ones."""
    if not grammars and not lexicons:
        grammars = lexicons = [BUNDLED_RULES_NAME]
    return RuleSet(grammars, lexicons, is_commercial=is_commercial)


def find_rule_hints(schedule_name: str, corpora: list[Corpus], rule_set: RuleSet) -> Iterator[list[Hint]]:
    """Yield each sentence's hints under `rules` or `correct-rules`, which apply `rule_set` to the gold tags.

    Raises `InputError` after the last sentence if there was no hint.
    """
    has_hints = False
    for corpus in corpora:
        for block in group_into_blocks(corpus.sentences, len, max_size=_WORDS_PER_BLOCK):
            for sentence, candidates in zip(block, rule_set.find_hints(block, corpus.lang), strict=True):
                hints = select_compatible_hints(candidates, (), len(sentence))
                if schedule_name == "correct-rules":  # as in the paper: sure heads without labels
                    hints = [
                        Hint(hint.dependent, hint.head)
                        for hint in hints
                        if hint.head == sentence.heads[hint.dependent - 1]
                    ]
                has_hints = has_hints or bool(hints)
                yield hints
    if not has_hints:
        raise InputError(
            f"hints is {schedule_name}, but no rule matches the treebank; set grammar or lexicon"
        )


def encode_rule_hints(
    schedule_name: str, corpora: list[Corpus], rule_set: RuleSet, labels: Labels
) -> WordHints:
    """Return `find_rule_hints` as arrays over one root and then all words, with word ids as heads."""
    word_counts = np.concatenate([corpus.sentences.word_counts for corpus in corpora])
    row_count = 1 + word_counts.sum()
    word_hints = WordHints(
        np.full(row_count, _NO_HEAD, np.int32),
        np.zeros(row_count, np.int16),
        np.zeros(row_count, bool),
        np.zeros(row_count, np.int8),
    )
    prompt_encoder = PromptEncoder(labels)
    sentence_offsets = (word_counts.cumsum() - word_counts).tolist()
    for hints, offset in zip(
        find_rule_hints(schedule_name, corpora, rule_set), sentence_offsets, strict=True
    ):
        for hint in hints:
            index = offset + hint.dependent
            word_hints.heads[index] = _NO_HEAD if hint.head is None else hint.head
            word_hints.deprels[index] = prompt_encoder.get_deprel_index(hint.deprel)
            word_hints.is_sure[index] = hint.sure
    return word_hints


def build_prompt_inputs(hints: WordHints) -> StageInputs:
    """Return the inputs of `PromptEncoder.build_inputs`, for `hints` whose heads are window positions."""
    has_head = hints.heads >= 0
    hint_types = _HINT_TYPES[has_head.astype(int), hints.is_sure.astype(int)] * (
        has_head | (hints.deprels > 0)
    )
    dependents = np.flatnonzero(has_head)
    return {
        "marks": np.stack([hint_types, hints.deprels, hints.upos], axis=2, dtype=np.int64),
        "dependents": dependents,
        "heads": dependents - dependents % has_head.shape[1] + hints.heads[has_head],
    }


def _sample_mixed_hints(gold: WordHints, row_counts: Array, numpy_rng: np.random.Generator) -> WordHints:
    """Simulate hints at inference: none, an annotator's confirmed prefix, scattered arcs, or rule output."""
    word_shape, window_shape = gold.heads.shape, row_counts.shape
    positions = np.arange(word_shape[1])
    is_word = (positions > 0) & (positions < row_counts)
    scenarios = numpy_rng.random(window_shape)
    is_selected = np.where(
        scenarios < _PREFIX_THRESHOLD,
        _sample_prefixes(gold.heads, is_word, numpy_rng),
        _sample_random_words(word_shape, numpy_rng),
    )
    is_selected &= is_word & (scenarios >= _NO_HINTS_THRESHOLD)
    soft_rates = (scenarios >= _SURE_HINTS_THRESHOLD) * numpy_rng.choice(_SOFT_HINT_RATES, window_shape)
    is_sure = numpy_rng.random(word_shape) >= soft_rates
    error_rates = numpy_rng.uniform(0, _MAX_SOFT_ERROR_RATE, window_shape)
    is_incorrect = ~is_sure & (gold.heads >= 0) & (numpy_rng.random(word_shape) < error_rates)
    incorrect_heads, incorrect_deprels = _sample_incorrect_arcs(gold, row_counts, numpy_rng)
    rates = numpy_rng.choice(_HEAD_AND_LABEL_RATES, len(row_counts), p=_HEAD_AND_LABEL_WEIGHTS)
    has_head, has_label = is_selected & (numpy_rng.random((2, *word_shape)) < rates.T[:, :, None])
    upos_rates = (numpy_rng.random(window_shape) < _GIVEN_UPOS_PROBABILITY) * np.where(
        numpy_rng.random(window_shape) < _PARTIAL_UPOS_PROBABILITY, _PARTIAL_UPOS_KEEP_RATE, 1
    )
    return WordHints(
        np.where(has_head, np.where(is_incorrect, incorrect_heads, gold.heads), _NO_HEAD),
        has_label * np.where(is_incorrect, incorrect_deprels, gold.deprels),
        is_sure,
        gold.upos * (numpy_rng.random(word_shape) < upos_rates),
    )


def _sample_prefixes(heads: Array, is_word: Array, numpy_rng: np.random.Generator) -> Array:
    # An annotator stops at the first parser error, and longer arcs are more likely to be errors.
    arc_lengths = abs(np.arange(heads.shape[1]) - heads.clip(0))
    weights = is_word * np.minimum(arc_lengths, _MAX_PREFIX_END_WEIGHT)
    cumulative_weights = weights.cumsum(axis=1)
    return cumulative_weights - weights <= numpy_rng.random((len(heads), 1)) * cumulative_weights[:, -1:]


def _sample_random_words(shape: tuple[int, ...], numpy_rng: np.random.Generator) -> Array:
    window_shape = shape[0], 1
    rates = np.where(
        numpy_rng.random(window_shape) < _SPARSE_HINTS_PROBABILITY,
        numpy_rng.uniform(*_SPARSE_RATE_RANGE, window_shape),
        numpy_rng.uniform(*_DENSE_RATE_RANGE, window_shape),
    )
    return numpy_rng.random(shape) < rates


def _sample_incorrect_arcs(
    gold: WordHints, row_counts: Array, numpy_rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return heads and labels that simulate a rule's error: the grandparent, a sibling or a nearby word."""
    heads, shape = gold.heads, gold.heads.shape
    positions = np.arange(shape[1])
    is_sibling = heads[:, :, None] == heads[:, None, :]
    candidates = np.stack(
        [
            np.take_along_axis(heads, heads.clip(0), axis=1),
            (is_sibling * numpy_rng.random(shape, np.float32)[:, None, :]).argmax(axis=2),
            positions + numpy_rng.choice(_NEIGHBOUR_OFFSETS, shape),
        ]
    )
    is_valid = (candidates > 0) & (candidates < row_counts) & (candidates != positions)
    choices = (is_valid * (1 + numpy_rng.random(candidates.shape))).argmax(axis=0)
    other_deprels = np.take_along_axis(gold.deprels, numpy_rng.integers(1, row_counts, shape), axis=1)
    return (
        np.where(is_valid.any(axis=0), np.choose(choices, candidates), heads),
        np.where(numpy_rng.random(shape) < _KEEP_LABEL_PROBABILITY, gold.deprels, other_deprels),
    )
