"""Masking of gold annotation, which produces the model input for a test."""

from collections.abc import Iterable, Sequence
from random import Random

from treewright.document.hints import Hint
from treewright.document.provenance import COLUMN_BY_NAME, clear_chunks
from treewright.document.sentence import Sentence, get_column, set_column
from treewright.errors import InputError
from treewright.experiments.schema import EvaluationConfig
from treewright.formats.plain_text import strip_annotation
from treewright.training.datasets.corpus import Corpus
from treewright.training.datasets.hint_schedules import find_rule_hints, load_schedule_rules, parse_hint_rates
from treewright.training.recipe import HINT_RATES_PATTERN

CORRECT_RULES_SCHEDULE = "correct-rules"


def validate_evaluation_config(test: EvaluationConfig, lang: str | None) -> None:
    """Raise `InputError` if the settings of `test` conflict, or if its schedule can produce soft hints."""
    if test.hints not in ("none", CORRECT_RULES_SCHEDULE) and not HINT_RATES_PATTERN.fullmatch(test.hints):
        raise InputError(
            f"hints is {test.hints!r}; it must be none, a rate such as 20%, or correct-rules "
            '(for rules over predicted tags, set parse.grammar = ["bundled"])'
        )
    if test.input == "text" and (test.given or test.hints != "none"):
        raise InputError('given and hints require the gold tokenization; remove input = "text"')
    if test.hints != CORRECT_RULES_SCHEDULE and (test.grammar or test.lexicon):
        raise InputError(
            f'grammar and lexicon require hints = "correct-rules", but hints is {test.hints!r}; '
            "to parse with rules, set parse.grammar or parse.lexicon"
        )
    if (
        test.hints == CORRECT_RULES_SCHEDULE
        and not lang
        and load_schedule_rules(test.grammar, test.lexicon).depends_on_language
    ):
        raise InputError("the bundled rules require a language; set parse.lang")


def mask_gold_sentences(
    gold: Sequence[Sentence],
    test: EvaluationConfig,
    lang: str | None,
    seed: int,
    *,
    is_commercial: bool = False,
) -> list[Sentence]:
    """Return copies of `gold` with only the words, the columns in `test.given` and the sampled heads.

    The sampled heads depend only on `seed`, so every model receives the same ones. `is_commercial` selects
    the bundled lexicon, as in `RuleSet`.
    """
    hints_by_sentence: Iterable[list[Hint]]
    if test.hints == CORRECT_RULES_SCHEDULE:
        corpus = Corpus(test.name, lang or "", gold)
        rule_set = load_schedule_rules(test.grammar, test.lexicon, is_commercial=is_commercial)
        hints_by_sentence = find_rule_hints(test.hints, [corpus], rule_set)
    else:
        rates, random = parse_hint_rates(test.hints), Random(seed)
        hints_by_sentence = (_sample_gold_heads(sentence, rates, random) for sentence in gold)
    masked_sentences = []
    for sentence, hints in zip(gold, hints_by_sentence, strict=True):
        masked_sentence = strip_annotation(sentence)
        clear_chunks(masked_sentence)  # `strip_annotation` keeps MISC, which may contain gold chunk tags.
        for column_name in test.given:
            column = COLUMN_BY_NAME[column_name]
            set_column(masked_sentence, column, get_column(sentence, column)[:])
        for hint in hints:
            masked_sentence.heads[hint.dependent - 1] = hint.head
        masked_sentences.append(masked_sentence)
    return masked_sentences


def _sample_gold_heads(sentence: Sentence, rates: list[float], random: Random) -> list[Hint]:
    """Sample heads at one of `rates`. Changing the order of the draws invalidates all stored parses."""
    rate = random.choice(rates)
    arcs = enumerate(sentence.heads, 1)
    return [Hint(word_id, head) for word_id, head in arcs if head is not None and random.random() < rate]
