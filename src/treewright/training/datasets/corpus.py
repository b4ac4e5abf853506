"""Read treebanks as training data: select the cells to train on, and hold out dev sentences."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from random import Random
from typing import TypeVar

import numpy as np

from treewright.document.columns import Column
from treewright.document.hints import extract_hard_hints
from treewright.document.provenance import (
    COLUMN_BY_NAME,
    OPTIONAL_COLUMNS,
    clear_predictions,
    find_unknown_cells,
    get_blank_value,
    get_pinned_columns,
    has_done_status,
)
from treewright.document.sentence import BLANK, Sentence, get_column, set_column
from treewright.errors import HintError, InputError, TreewrightWarning
from treewright.filesystem.text_files import get_base_name
from treewright.formats.conllu import read
from treewright.model_format.manifest import UNKNOWN_LANGUAGE
from treewright.progress import logger
from treewright.rules.language_identifier import get_file_name_language
from treewright.training.datasets.packed_sentences import PackedSentences
from treewright.training.recipe import Treebank

# Marks an unannotated XPOS or FEATS cell. In training data, "_" there always means that the word has none.
UNKNOWN_CELL = ""
IGNORE_INDEX = -100  # a target that contributes no loss

T = TypeVar("T")
LanguageDetector = Callable[[Sequence[Sentence]], str]

_HELD_OUT_FRACTION = 0.1
_MAX_HELD_OUT_SENTENCE_COUNT = 1000
# Up to this fraction of the forms, "_" is a real underscore.
_MAX_BLANK_FORM_FRACTION = 0.002
_MAX_WITHHELD_SENTENCE_FRACTION = 0.9


class Corpus:
    """The sentences of one file. `weight` is the expected number of passes over them per epoch."""

    def __init__(
        self,
        name: str,
        lang: str,
        sentences: Iterable[Sentence],
        weight: float = 1.0,
        *,
        is_gold: bool = True,
        has_gold_tokenization: bool = True,
        has_own_conventions: bool = False,
    ) -> None:
        self.name = name
        self.lang = lang
        self.sentences = (
            sentences if isinstance(sentences, PackedSentences) else PackedSentences.from_sentences(sentences)
        )
        self.weight = weight
        self.is_gold = is_gold
        self.has_gold_tokenization = has_gold_tokenization
        self.has_own_conventions = has_own_conventions

    @property
    def word_count(self) -> int:
        """The total number of words."""
        return int(self.sentences.word_counts.sum())

    @property
    def is_reference(self) -> bool:
        """Whether the corpus is gold data in the conventions that the model's output follows."""
        return self.is_gold and not self.has_own_conventions

    def limit_sentences(self, max_count: int | None) -> None:
        """Keep a deterministic sample of at most `max_count` sentences, in their original order."""
        if max_count and max_count < len(self.sentences):
            self.sentences = self.sentences[np.sort(sample_items(range(len(self.sentences)), max_count))]


def sample_items(items: Sequence[T], max_count: int | None) -> list[T]:
    """Return a deterministic, shuffled sample of at most `max_count` items, or of all items for None."""
    return Random(0).sample(items, min(max_count or len(items), len(items)))


def read_treebanks(
    treebanks: list[Treebank], encoding: str, detect_language: LanguageDetector | None
) -> tuple[list[Corpus], list[Corpus]]:
    """Return the train and dev corpora, one per file. Without dev files, training sentences are held out.

    `detect_language` is called if neither the settings nor the file names determine a file's language.
    """
    train_corpora: list[Corpus] = []
    dev_corpora: list[Corpus] = []
    for treebank in treebanks:
        train_corpora += [_read_corpus(path, treebank, encoding, detect_language) for path in treebank.train]
        dev_corpora += [_read_corpus(path, treebank, encoding, detect_language) for path in treebank.dev]
    if not any(_has_annotation(sentence) for corpus in train_corpora for sentence in corpus.sentences):
        raise InputError("the training files have no annotated UPOS tags, lemmas or heads")
    primary_languages = {corpus.lang for corpus in train_corpora if not corpus.has_own_conventions}
    for corpus in train_corpora:
        if corpus.lang not in primary_languages:
            raise InputError(
                f"{corpus.name} has own_conventions, but no other treebank has the language {corpus.lang}; "
                "remove own_conventions from the treebank that the output should follow"
            )
    return train_corpora, dev_corpora or _hold_out_dev_corpora(train_corpora)


def read_test_corpora(
    treebanks: list[Treebank], encoding: str, detect_language: LanguageDetector | None
) -> list[Corpus]:
    """Return one corpus for each test file of `treebanks`."""
    return [
        _read_corpus(path, treebank, encoding, detect_language)
        for treebank in treebanks
        for path in treebank.test or []
    ]


def get_declared_languages(treebank: Treebank) -> set[str]:
    """Return `treebank.lang` if it is set, and otherwise the language codes in its UD file names."""
    if treebank.lang:
        return {treebank.lang}
    return set(filter(None, map(get_file_name_language, treebank.train + treebank.dev)))


def _has_annotation(sentence: Sentence) -> bool:
    return any(cell not in (None, BLANK) for cell in (*sentence.heads, *sentence.upos, *sentence.lemmas))


def _read_corpus(
    path: str, treebank: Treebank, encoding: str, detect_language: LanguageDetector | None
) -> Corpus:
    sentences = _read_training_sentences(path, treebank, encoding)
    declared_languages = get_declared_languages(treebank)
    if len(declared_languages) == 1:
        (lang,) = declared_languages
    elif file_language := get_file_name_language(path):
        lang = file_language
    else:
        lang = detect_language(sentences) if detect_language else UNKNOWN_LANGUAGE
    name = get_base_name(path).stem
    return Corpus(
        name,
        lang,
        sentences,
        treebank.weight,
        is_gold=not treebank.model_labelled,
        has_gold_tokenization="tokens" not in treebank.ignore and not treebank.own_conventions,
        has_own_conventions=bool(treebank.own_conventions),
    )


def _read_training_sentences(path: str, treebank: Treebank, encoding: str) -> PackedSentences:
    """Read `path` in several passes over its packed sentences, so that few are in memory as objects."""
    sentences = PackedSentences.from_sentences(read(path, encoding=encoding))
    if not sentences:
        raise InputError(f"{path}: has no sentences")
    sentences = _exclude_withheld_sentences(sentences, path)
    if not treebank.model_labelled and any(sentence.comment("status") is not None for sentence in sentences):
        sentences = PackedSentences.from_sentences(_select_reviewed_sentences(sentences, path))
    if treebank.rename:
        sentences = PackedSentences.from_sentences(
            _rename_labels(sentence, treebank) for sentence in sentences
        )
    used_columns = {column for column in OPTIONAL_COLUMNS if sentences.count_values(column).keys() - {BLANK}}
    ignored_columns = list(filter(None, map(COLUMN_BY_NAME.get, treebank.ignore)))
    marked_sentences = (
        _mark_unknown_cells(sentence, used_columns, ignored_columns) for sentence in sentences
    )
    return PackedSentences.from_sentences(_clear_invalid_trees(marked_sentences))


def _exclude_withheld_sentences(sentences: PackedSentences, path: str) -> PackedSentences:
    """Return `sentences` without those in which "_" replaces text that the treebank may not distribute."""
    if (
        sentences.count_values(Column.FORM).get(BLANK, 0)
        <= _MAX_BLANK_FORM_FRACTION * sentences.word_counts.sum()
    ):
        return sentences
    is_withheld = np.array([2 * sentence.forms.count(BLANK) > len(sentence) for sentence in sentences])
    description = f'{path}: {is_withheld.sum()} of {len(sentences)} sentences have "_" instead of their text'
    if is_withheld.mean() > _MAX_WITHHELD_SENTENCE_FRACTION:
        raise InputError(f"{description}; restore the text as the treebank's README describes")
    if is_withheld.any():
        warnings.warn(f"{description}, and are ignored", TreewrightWarning, stacklevel=2)
    return sentences[~is_withheld]


def _select_reviewed_sentences(sentences: Sequence[Sentence], path: str) -> Iterator[Sentence]:
    """Yield the done sentences, and the drafts that have pinned cells, with their other cells cleared."""
    done_count = pinned_count = 0
    for sentence in sentences:
        if has_done_status(sentence):
            done_count += 1
            yield sentence
        elif any("Pinned=" in misc for misc in sentence.misc):
            clear_predictions(sentence, overwrite=True)
            if sentence.comment("status") is None:
                sentence.comments.append("# status = draft")
            pinned_count += sum(len(get_pinned_columns(sentence, index)) for index in range(len(sentence)))
            yield sentence
    logger.info(
        f"{path}: learning {done_count} done sentences, "
        f"and {pinned_count} pinned cells of the {len(sentences) - done_count} others"
    )
    if not done_count + pinned_count:
        raise InputError(f"{path}: has `# status` comments, but no done sentence and no pinned cell")


def _rename_labels(sentence: Sentence, treebank: Treebank) -> Sentence:
    for column_name, replacements in treebank.rename.items():
        cells = get_column(sentence, COLUMN_BY_NAME[column_name])
        for index, cell in enumerate(cells):
            if column_name == "feats":
                features = (replacements.get(feature, feature) for feature in cell.split("|"))
                renamed_cell = "|".join(feature for feature in features if feature not in ("", BLANK))
            else:
                renamed_cell = replacements.get(cell, cell)
            cells[index] = renamed_cell or BLANK
    return sentence


def _mark_unknown_cells(
    sentence: Sentence, used_columns: set[Column], ignored_columns: list[Column]
) -> Sentence:
    """Clear `ignored_columns`, and write `UNKNOWN_CELL` wherever "_" in XPOS or FEATS means unannotated."""
    # The blank cells of a draft were never reviewed, even if the rest of the file uses the column.
    is_draft = sentence.comment("status") is not None and not has_done_status(sentence)
    for column in OPTIONAL_COLUMNS:
        for index in find_unknown_cells(
            sentence, column, is_column_used=column in used_columns and not is_draft
        ):
            get_column(sentence, column)[index] = UNKNOWN_CELL
    for column in ignored_columns:
        unknown_value = UNKNOWN_CELL if column in OPTIONAL_COLUMNS else get_blank_value(column)
        set_column(sentence, column, [unknown_value] * len(sentence))
    return sentence


def _clear_invalid_trees(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Yield `sentences`, without the arcs of those whose arcs cannot form one tree, and warn about them."""
    errors = []
    for sentence in sentences:
        try:
            for hint in extract_hard_hints(sentence):
                sentence.heads[hint.dependent - 1] = hint.head  # the relation `root` implies head 0
        except HintError as error:
            errors.append(str(error))
            sentence.heads, sentence.deprels = [None] * len(sentence), [BLANK] * len(sentence)
        yield sentence
    if errors:
        message = f"ignoring the arcs of {len(errors)} sentences with invalid trees; first error: {errors[0]}"
        warnings.warn(message, TreewrightWarning, stacklevel=2)


def _hold_out_dev_corpora(train_corpora: list[Corpus]) -> list[Corpus]:
    """Move a deterministic sample of each reference corpus to a new dev corpus, and return those."""
    dev_corpora = []
    for corpus in train_corpora:
        sentences = corpus.sentences
        if corpus.is_reference and len(sentences) > 1:
            dev_count = min(max(round(_HELD_OUT_FRACTION * len(sentences)), 1), _MAX_HELD_OUT_SENTENCE_COUNT)
            is_dev = np.zeros(len(sentences), bool)
            is_dev[sample_items(range(len(sentences)), dev_count)] = True
            dev_corpora.append(Corpus(f"{corpus.name} (held out)", corpus.lang, sentences[is_dev]))
            corpus.sentences = sentences[~is_dev]
    if not dev_corpora:
        raise InputError(
            "cannot hold out dev data from a single sentence or from model-labelled files; "
            "add sentences, or set dev (--dev)"
        )
    held_out_count = sum(len(corpus.sentences) for corpus in dev_corpora)
    logger.info(f"no dev data given: holding out {held_out_count} sentences")
    return dev_corpora
