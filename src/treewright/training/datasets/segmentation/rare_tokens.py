"""Insert tokens that are common in everyday text but rare in treebanks, such as versions and "C++"."""

from collections.abc import Callable
from random import Random
from string import ascii_uppercase

from treewright.runtime.segmentation.multiword_tokens import (
    ACCUSATIVE_CLITICS,
    FUTURE_ENDINGS,
    OTHER_CLITICS,
)
from treewright.runtime.segmentation.segmenter import MULTIWORD_END, TOKEN_END
from treewright.training.datasets.augmentation import ELLIPSES
from treewright.training.datasets.segmentation.conventions import Conventions
from treewright.training.datasets.segmentation.tokens import (
    TextToken,
    TokenList,
    create_punctuation,
    is_delimited,
    replace_final_punctuation,
)

# Probabilities per sentence that has a suitable position.
_NUMBER_PROBABILITY = 0.12
_NAME_PROBABILITY = 0.02
_INTERNAL_ELLIPSIS_PROBABILITY = 0.015
_FINAL_ELLIPSIS_PROBABILITY = 0.015
_MESOCLISIS_PROBABILITY = 0.08
_FILE_EXTENSIONS = (
    "py",
    "js",
    "json",
    "toml",
    "yaml",
    "yml",
    "xml",
    "log",
    "md",
    "sh",
    "cpp",
    "ini",
    "tar.gz",
)
# The last vowel of an infinitive, which loses its "r" before an accusative clitic.
_STRESSED_VOWELS = {"ar": "á", "er": "ê", "ir": "i", "or": "ô"}


def insert_rare_tokens(tokens: TokenList, conventions: Conventions, rng: Random) -> TokenList:
    """Return `tokens`, at random with a generated number, technical name or ellipsis."""
    has_number = rng.random() < _NUMBER_PROBABILITY
    if has_number and (token := _choose_token(tokens, rng, lambda token: token.form.isdigit())):
        if conventions.has_whole_decimals:
            token.form = _generate_number(conventions, rng)
        else:
            index = next(index for index, other in enumerate(tokens) if other is token)
            tokens[index:index] = [
                TextToken(str(rng.randrange(100)), "", "NUM"),
                create_punctuation(",", ""),
            ]
    has_name = rng.random() < _NAME_PROBABILITY
    if has_name and (token := _choose_token(tokens, rng, lambda token: token.upos in ("NOUN", "PROPN"))):
        token.form, token.boundary = _generate_technical_name(token.form, rng), TOKEN_END
    if len(tokens) > 3 and rng.random() < _INTERNAL_ELLIPSIS_PROBABILITY:
        index = rng.randrange(1, len(tokens) - 1)
        if tokens[index].form.islower() and tokens[index - 1].separator:
            replaces_comma = tokens[index - 1].form == "," and index > 1
            tokens[index - 1].separator = ""
            tokens[index - replaces_comma : index] = [create_punctuation(rng.choice(ELLIPSES))]
    if tokens[-1].form == "." and rng.random() < _FINAL_ELLIPSIS_PROBABILITY:
        return replace_final_punctuation(tokens, rng.choice(ELLIPSES))
    return tokens


def insert_mesoclisis(tokens: TokenList, infinitives: list[str], rng: Random) -> None:
    """At random, replace a verb by a Portuguese future or conditional with infixed clitics, in place."""
    if rng.random() >= _MESOCLISIS_PROBABILITY:
        return
    infinitives = [verb for verb in infinitives if verb[-2:] in _STRESSED_VOWELS]
    token = _choose_token(tokens, rng, lambda token: token.upos == "VERB")
    if token and infinitives:
        stem = rng.choice(infinitives)
        stem = stem.removesuffix("zer") + "r" if stem.endswith(("azer", "izer")) else stem
        clitics = rng.choices(OTHER_CLITICS + ACCUSATIVE_CLITICS)
        if clitics[0] in ACCUSATIVE_CLITICS:
            stem = stem[:-2] + _STRESSED_VOWELS[stem[-2:]]
        elif clitics[0] in ("se", "no", "vo"):
            clitics += rng.choices(("me", "lhe", "lhes", "") if clitics[0] == "se" else ACCUSATIVE_CLITICS)
        form = "-".join(filter(None, [stem, *clitics, rng.choice(FUTURE_ENDINGS)]))
        token.form, token.boundary = form.capitalize() if token is tokens[0] else form, MULTIWORD_END


def _choose_token(
    tokens: TokenList, rng: Random, is_candidate: Callable[[TextToken], bool]
) -> TextToken | None:
    indices = [
        index for index, token in enumerate(tokens) if is_candidate(token) and is_delimited(tokens, index)
    ]
    return tokens[rng.choice(indices)] if indices else None


def _generate_number(conventions: Conventions, rng: Random) -> str:
    """Return a date, a decimal, a version or an IP address."""
    year, month, day = rng.randint(1950, 2049), rng.randint(1, 12), rng.randint(1, 31)
    version = ".".join(str(int(rng.expovariate(0.15))) for _ in range(rng.choice((2, 3, 3, 4))))
    fraction = str(rng.randrange(1000))[: rng.randint(1, 3)]
    forms = [
        *[f"{year}-{month:02}-{day:02}", version] * 2,
        *[f"{int(rng.expovariate(0.03))}{separator}{fraction}" for separator in ".,"],
        f"{day:02}/{month:02}/{year}",
        f"v{version}",
        ".".join(str(rng.randrange(256)) for _ in range(4)),
    ]
    if conventions.has_whole_dotted_dates:
        forms.append(f"{day:02}.{month:02}.{year}")
    return rng.choice(forms)


def _generate_technical_name(word: str, rng: Random) -> str:
    """Return a name with a plus or number sign, or a file name."""
    letter = rng.choice(("C", rng.choice(ascii_uppercase)))
    stem = word if word.isascii() and word.isalpha() else "".join(rng.choices(ascii_uppercase, k=4)).lower()
    file_name = f"{stem}.{rng.choice(_FILE_EXTENSIONS)}"
    return rng.choice((f"{letter}++", f"{letter}#", f"{rng.choice((letter, stem))}++", file_name))
