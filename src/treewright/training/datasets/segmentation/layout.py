"""Arrange sentences as headings, lists, dialogue and hard-wrapped lines."""

from collections.abc import Callable
from random import Random

from treewright.runtime.segmentation.segmenter import TOKEN_END
from treewright.training.datasets.augmentation import QUOTE_PAIRS
from treewright.training.datasets.segmentation.conventions import Conventions
from treewright.training.datasets.segmentation.tokens import (
    TextToken,
    TokenList,
    capitalize_first_token,
    create_punctuation,
    replace_final_punctuation,
    sample_phrase,
)

_BULLETS = ("-", "-", "-", "•", "•", "*", "*", "–", "—", "·", "▪", "●", "◦", "+", "‣", "→", "✓")
_DASHES = ("—", "—", "–", "-")
_DIALOGUE_STYLES = ("dashes", "dashes", "quotes", "introduced")
_ENUMERATORS = ("abcdef", "ABCDEF", ("i", "ii", "iii", "iv", "v", "vi"), ("I", "II", "III", "IV", "V", "VI"))
_CYRILLIC_ENUMERATORS = "абвгде"
_MAX_HEADLINE_TOKEN_COUNT = 14
_MAX_LIST_ITEM_COUNT = 5
_MIN_WIDTH, _MAX_WIDTH, _TYPICAL_WIDTH = 24, 110, 72
# The probability of each minimum fraction of the width that a line may have: in a monospaced font, in a
# proportional font, and in manually wrapped text.
_MIN_LINE_FRACTIONS = {1.0: 0.8, 0.88: 0.13, 0.3: 0.07}

_BlockBuilder = Callable[[list[TokenList], Conventions, Random], list[TokenList]]
"""A function that removes sentences from the start of its first argument, and returns those of a block."""


def build_blocks(sentences: list[TokenList], conventions: Conventions, rng: Random) -> list[TokenList]:
    """Return the sentences of a random sequence of blocks, each of which ends with a line break."""
    builders: dict[_BlockBuilder, float] = {
        _build_heading: 4,
        _build_list: 3,
        _build_prose: 3,
        _build_single_lines: 1,
        _build_dialogue: 2,
    }
    remaining_sentences, result = sentences[:], []
    while remaining_sentences:
        (build_block,) = rng.choices(list(builders), list(builders.values()))
        result += build_block(remaining_sentences, conventions, rng)
        result[-1][-1].separator = "\n"
    return result


def wrap_lines(sentences: list[TokenList], rng: Random) -> None:
    """Replace spaces by line breaks in place, so that no line exceeds a random width."""
    tokens = [token for sentence in sentences for token in sentence]
    max_width = rng.triangular(_MIN_WIDTH, _MAX_WIDTH, _TYPICAL_WIDTH)
    (min_fraction,) = rng.choices(list(_MIN_LINE_FRACTIONS), list(_MIN_LINE_FRACTIONS.values()))
    width, column, word_length = max_width, 0, 0
    last_space: TextToken | None = None
    for token in tokens:
        word_length += len(token.form)
        if not token.separator:
            continue
        # An author rarely breaks a line early before a capital letter, unless a sentence ends there.
        limit = width if token.form.islower() else max(width, 0.9 * max_width)
        if last_space and column + word_length > limit:
            last_space.separator, column, width = "\n", 0, max_width * rng.uniform(min_fraction, 1)
        column, last_space = (0, None) if token.separator == "\n" else (column + word_length + 1, token)
        word_length = 0


def _pop_sentences(sentences: list[TokenList], max_count: int) -> list[TokenList]:
    removed_sentences = sentences[:max_count]
    del sentences[:max_count]
    return removed_sentences


def _build_prose(sentences: list[TokenList], conventions: Conventions, rng: Random) -> list[TokenList]:
    block = _pop_sentences(sentences, rng.randint(1, 3))
    if rng.random() < 0.35:
        block = [replace_final_punctuation(_truncate_sentence(tokens, rng), ".") for tokens in block]
        for tokens in block:
            capitalize_first_token(tokens)
    if conventions.answers and rng.random() < 0.3:
        answer = [TextToken(rng.choice(conventions.answers), "", "INTJ"), create_punctuation(".")]
        block.insert(rng.randrange(len(block)), answer)
    return block


def _build_single_lines(sentences: list[TokenList], _: Conventions, rng: Random) -> list[TokenList]:
    block = _pop_sentences(sentences, rng.randint(2, _MAX_LIST_ITEM_COUNT))
    if rng.random() < 0.4:
        block = [replace_final_punctuation(tokens, "") for tokens in block]
    for tokens in block:
        tokens[-1].separator = "\n"
    return block


def _build_heading(sentences: list[TokenList], conventions: Conventions, rng: Random) -> list[TokenList]:
    """Return a heading, followed mostly by prose."""
    tokens = _truncate_sentence(sentences.pop(0), rng)
    capitalize_first_token(tokens)
    random_value = rng.random()
    for token in tokens:
        if random_value < 0.1:
            token.form = token.form.upper()
        elif random_value < 0.35 and len(token.form) > 3:
            token.form = token.form.capitalize()
    if rng.random() < 0.15:
        marker = _build_clause_marker(rng.randint(1, 9), rng.choice(("", ".")), conventions, rng)
        tokens[:0] = rng.choice((marker, [TextToken("#" * rng.randint(1, 3), " ", "SYM")]))
    tokens[-1].separator = "\n"
    has_body = sentences and rng.random() < 0.7
    return [tokens, *(_build_prose(sentences, conventions, rng) if has_body else [])]


def _truncate_sentence(tokens: TokenList, rng: Random) -> TokenList:
    """Return a short sentence without its final punctuation, or a phrase of it."""
    if len(tokens) <= _MAX_HEADLINE_TOKEN_COUNT and rng.random() < 0.7:
        return replace_final_punctuation(tokens, "")
    return sample_phrase(tokens, rng)


def _build_list(sentences: list[TokenList], conventions: Conventions, rng: Random) -> list[TokenList]:
    block = []
    if len(sentences) > 2 and rng.random() < 0.3:
        block.append(replace_final_punctuation(_truncate_sentence(sentences.pop(0), rng), ":"))
        capitalize_first_token(block[0])
    items = _pop_sentences(sentences, rng.randint(2, _MAX_LIST_ITEM_COUNT))
    build_marker = _choose_marker_style(items[0][0].form, conventions, rng)
    ending = rng.choice((None, None, None, "", "", "", "", ".", ".", ";"))
    is_capitalized = rng.random() < (0.2 if ending == ";" else 0.75)
    for index, tokens in enumerate(items):
        marker = build_marker(index)
        if ending is not None:
            tokens = replace_final_punctuation(_truncate_sentence(tokens, rng), ending)
            if is_capitalized or not marker:
                capitalize_first_token(tokens)
            elif tokens[0].upos != "PROPN":
                tokens[0].form = tokens[0].form.lower()
        block.append(marker + tokens)
    for tokens in block:
        tokens[-1].separator = "\n"
    return block


def _choose_marker_style(word: str, conventions: Conventions, rng: Random) -> Callable[[int], TokenList]:
    """Return a function from the index of a list item to its marker. `word` determines the script."""
    bullet, enumerator_suffix = rng.choice(_BULLETS), rng.choice("..)")
    first_number = rng.choice((1, 1, 1, rng.randint(2, 30)))
    letters = _CYRILLIC_ENUMERATORS if "а" <= word.lower()[0] <= "я" else rng.choice(_ENUMERATORS)
    clause_ending, section_seed = rng.choice(("", ".", ".")), rng.random()

    def build_enumerator(label: str) -> TokenList:
        # Treebanks disagree on whether "1." is one token.
        return [TextToken(label, "", "NUM", None), create_punctuation(enumerator_suffix)]

    styles: dict[Callable[[int], TokenList], float] = {
        lambda _: [create_punctuation(bullet)]: 4,
        lambda index: build_enumerator(str(first_number + index)): 3,
        lambda index: build_enumerator(letters[index]): 1,
        lambda index: _build_clause_marker(
            first_number + index, clause_ending, conventions, Random(section_seed)
        ): 2,
        lambda _: []: 1,
    }
    return rng.choices(list(styles), list(styles.values()))[0]


def _build_clause_marker(item_number: int, ending: str, conventions: Conventions, rng: Random) -> TokenList:
    """Return the tokens of a clause number such as "3.1.", whose last part is `item_number`."""
    parts = [*(str(rng.randint(1, 12)) for _ in range(rng.choice((1, 1, 1, 2)))), str(item_number)]
    if conventions.has_whole_decimals:
        return [TextToken(".".join(parts) + ending, " ", "NUM")]
    forms = [form for part in parts for form in (part, ".")][: None if ending else -1]
    return [
        *(TextToken(form, "", "NUM", None) for form in forms[:-1]),
        TextToken(forms[-1], " ", "NUM", TOKEN_END),
    ]


def _build_dialogue(sentences: list[TokenList], conventions: Conventions, rng: Random) -> list[TokenList]:
    """Return one sentence of direct speech with its attribution, followed in some cases by prose."""
    if len(sentences) < 2 or not sentences[0][0].form.isalpha():
        return _build_prose(sentences, conventions, rng)
    speech, source = _pop_sentences(sentences, 2)
    if rng.random() < 0.6:
        speech = _truncate_sentence(speech, rng)
        capitalize_first_token(speech)
    attribution = sample_phrase(source, rng, rng.choice((("VERB",), ("VERB",), ("VERB", "PRON"))))
    attribution[0].form = attribution[0].form.lower()
    style = rng.choice(_DIALOGUE_STYLES)
    speech = replace_final_punctuation(speech, rng.choice("...?!" if style == "introduced" else "???!!…,"))
    dash = rng.choice(_DASHES)
    if style == "dashes":
        speech = [create_punctuation(dash), *speech, create_punctuation(dash)]
    else:
        opening_quote, closing_quote = rng.choice(QUOTE_PAIRS)
        speech[-1].separator = ""
        speech = [create_punctuation(opening_quote, ""), *speech, create_punctuation(closing_quote)]
    if style == "introduced":
        capitalize_first_token(attribution)
        tokens = replace_final_punctuation(attribution, ":") + speech
    else:
        separator = [create_punctuation(dash)] if style == "quotes" and rng.random() < 0.4 else []
        tokens = speech + separator + replace_final_punctuation(attribution, ".")
    has_continuation = sentences and rng.random() < 0.6
    return [tokens, *(_build_prose(sentences, conventions, rng) if has_continuation else [])]
