"""Report inputs whose script or language the model does not support.

A block is measured where it is processed, and its report is checked in the calling process, in input order.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from treewright.document.sentence import Sentence
from treewright.errors import InputError
from treewright.progress import WarningDeduplicator
from treewright.runtime.features.subwords import (
    MAX_UNKNOWN_SUBWORD_RATE,
    SubwordEncoder,
    compute_unknown_subword_rate,
)

_SOURCE_LANGUAGE_WARNING_KEY = "source_language"


@dataclass(slots=True)
class BlockReport:
    """The measurements of one block."""

    coverages: list[tuple[str, int, float]] = field(default_factory=list)
    """The name, word count and unknown subword rate of each input."""
    language_warning: str | None = None

    def measure_coverage(
        self, subword_encoder: SubwordEncoder, sentences: Iterable[Sentence], input_name: str
    ) -> None:
        """Record the fraction of out-of-vocabulary subwords in `sentences`."""
        forms = [form for sentence in sentences for form in sentence.forms]
        if words := list(map(subword_encoder.encode_word, forms)):
            self.coverages.append((input_name, len(words), compute_unknown_subword_rate(words)))


class InputChecker:
    """Checks the reports of one run. `encoder_name` describes the model or encoder in error messages."""

    def __init__(self, encoder_name: str) -> None:
        self._encoder_name = encoder_name
        self._word_count_by_input: Counter[str] = Counter()
        self._unknown_count_by_input: defaultdict[str, float] = defaultdict(float)
        self._warnings = WarningDeduplicator()

    def check_report(self, report: BlockReport) -> None:
        """Raise `InputError` if an input has too many out-of-vocabulary subwords, and issue warnings once.

        The rate is cumulative per input, so that one sentence in another script cannot abort a long run.
        """
        for input_name, word_count, block_rate in report.coverages:
            self._word_count_by_input[input_name] += word_count
            self._unknown_count_by_input[input_name] += block_rate * word_count
            unknown_rate = self._unknown_count_by_input[input_name] / self._word_count_by_input[input_name]
            if unknown_rate > MAX_UNKNOWN_SUBWORD_RATE:
                raise InputError(
                    f"{self._encoder_name} cannot tokenize {input_name}: {unknown_rate:.0%} of its subwords "
                    f"are out-of-vocabulary (maximum: {MAX_UNKNOWN_SUBWORD_RATE:.0%}); set encoder "
                    "(--encoder) to one that covers its script, such as FacebookAI/xlm-roberta-base"
                )
        if report.language_warning:
            self._warnings.warn_once(_SOURCE_LANGUAGE_WARNING_KEY, report.language_warning)
