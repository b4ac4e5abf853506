"""Validate language codes, and warn about a language or script that a model does not support."""

from collections.abc import Collection, Iterable, Sequence

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.model_format.manifest import Manifest
from treewright.rules.language_identifier import (
    identify_language,
    is_identifiable_language,
)
from treewright.runtime.annotation.foreign_detection import ForeignTextDetector
from treewright.runtime.features.subwords import MAX_UNKNOWN_SUBWORD_RATE

_MAX_SAMPLE_SENTENCE_COUNT = 50


def parse_language_codes(lang: str | None) -> list[str]:
    """Split a `lang` option such as "en,pt" at commas and whitespace, in order and without duplicates."""
    return list(dict.fromkeys((lang or "").replace(",", " ").split()))


def get_single_language(lang: str | None) -> str | None:
    """Return the only code of a `lang` option, or None. It selects rule files even if unsupported."""
    codes = parse_language_codes(lang)
    return codes[0] if len(codes) == 1 else None


def validate_languages(
    codes: Iterable[str], supported_codes: Collection[str], model_name: str | None = None
) -> None:
    """Raise `InputError` for the first of `codes` that is not in `supported_codes`."""
    for code in codes:
        if code not in supported_codes:
            model_description = "the model" if model_name is None else f"the model {model_name}"
            raise InputError(
                f"{model_description} has no language {code!r}, only {', '.join(supported_codes)}; "
                "to add it, run `treewright train UD_DIRECTORY -o DIR` and set model (--model) to DIR, or "
                "see `treewright project` if it has no treebank; to parse it as a related language, set lang "
                "(--lang) to that language's code"
            )


def build_script_warning(model_name: str, unknown_subword_rate: float) -> str | None:
    """Return a warning if the fraction of out-of-vocabulary subwords in a parsed text is too high."""
    if unknown_subword_rate <= MAX_UNKNOWN_SUBWORD_RATE:
        return None
    return (
        f"the model {model_name} cannot tokenize part of this text ({unknown_subword_rate:.0%} unknown "
        "subwords), and will parse that part inaccurately; train a model for its language with --encoder"
    )


def build_language_warning(
    manifest: Manifest, tagged_sentences: Sequence[Sentence], *, text_name: str = "this text"
) -> str | None:
    """Return a warning if `tagged_sentences` are in a language that the model does not support."""
    text = " ".join(
        sentence.text
        for sentence in tagged_sentences[:_MAX_SAMPLE_SENTENCE_COUNT]
        if is_identifiable_language(sentence.lang or "")
    )
    identification, languages = identify_language(text), manifest.languages
    if not (
        identification.is_confident
        and identification.lang not in languages  # This avoids building a detector.
        and ForeignTextDetector(languages).is_foreign_language(identification.lang)
    ):
        return None
    return (
        f"{text_name} does not look like a language of the model {manifest.name} ({', '.join(languages)}) "
        f"but like {identification.lang}, and will be parsed inaccurately; "
        "see `treewright project` and `train`"
    )
