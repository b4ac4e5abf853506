"""Write UD's foreign-text annotation for sentences in an unsupported language, and count them."""

import unicodedata
from collections import Counter
from typing import Any

from treewright.document.attributes import get_comment_key
from treewright.document.columns import Column
from treewright.document.extraction.chunk_tags import OUTSIDE_TAG, get_chunk_tags
from treewright.document.provenance import write_predicted_chunks, write_predicted_columns
from treewright.document.sentence import BLANK, Sentence
from treewright.model_format.manifest import Manifest
from treewright.rules.language_identifier import LANGUAGE_COMMENT_KEY, get_comment_language
from treewright.runtime.options import Enhance, Options, PipelineTask

_FOREIGN_FEATURES = "Foreign=Yes"


def write_foreign_annotation(sentence: Sentence, options: Options) -> None:
    """Write the tags, a flat tree and the language comment of a sentence whose `lang` is foreign."""
    _merge_multiword_tokens(sentence)
    is_punctuation = list(map(_is_punctuation, sentence.forms))
    columns: dict[Column, list[Any]] = {
        Column.LEMMA: sentence.forms[:],
        Column.UPOS: ["PUNCT" if flag else "X" for flag in is_punctuation],
        Column.XPOS: [BLANK] * len(sentence),
        Column.FEATS: [BLANK if flag else _FOREIGN_FEATURES for flag in is_punctuation],
    }
    if options.task == PipelineTask.parse:
        root_index = 0 if all(is_punctuation) else is_punctuation.index(False)
        heads = columns[Column.HEAD] = [root_index + 1] * len(sentence)
        deprels = columns[Column.DEPREL] = ["punct" if flag else "flat" for flag in is_punctuation]
        heads[root_index], deprels[root_index] = 0, "root"
        if options.enhance != Enhance.none or sentence.predictions.has_column(Column.DEPS):
            columns[Column.DEPS] = [f"{head}:{deprel}" for head, deprel in zip(heads, deprels, strict=True)]
    write_predicted_columns(sentence, columns)
    if (options.chunks or options.task == PipelineTask.chunk) and not any(get_chunk_tags(sentence.misc)):
        write_predicted_chunks(sentence, [OUTSIDE_TAG] * len(sentence))
    sentence.confidences = None
    if sentence.comment(LANGUAGE_COMMENT_KEY) is None:
        sentence.comments.append(f"# {LANGUAGE_COMMENT_KEY} = {sentence.lang}")


def has_foreign_annotation(sentence: Sentence) -> bool:
    """Return whether the sentence has the tags and the comment that `write_foreign_annotation` writes."""
    return (
        _FOREIGN_FEATURES in sentence.feats
        and set(sentence.upos) <= {"X", "PUNCT"}
        and get_comment_language(sentence) is not None
    )


def remove_language_comment(sentence: Sentence) -> None:
    """Remove the comment that `write_foreign_annotation` adds."""
    sentence.comments = [line for line in sentence.comments if get_comment_key(line) != LANGUAGE_COMMENT_KEY]


class ForeignTextSummary:
    """Counts the sentences of a stream that a model has annotated as foreign."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._languages = manifest.languages
        self._language_counts = Counter[str]()
        self._first_sentence: Sentence | None = None

    def add_sentence(self, sentence: Sentence) -> None:
        """Count `sentence` if it was annotated as foreign."""
        if (lang := sentence.lang) and lang not in self._languages:
            self._language_counts[lang] += 1
            self._first_sentence = self._first_sentence or sentence

    def build_warning(self) -> str | None:
        """Return one line with the count, the languages and the first location, or None."""
        if self._first_sentence is None:
            return None
        total_count = self._language_counts.total()
        languages = ", ".join(f"{lang}: {count}" for lang, count in self._language_counts.most_common())
        return (
            f"{total_count} {'sentence is' if total_count == 1 else 'sentences are'} not in a language of "
            f"the model {self._manifest.name} ({languages}), and {'was' if total_count == 1 else 'were'} "
            f"marked as foreign instead of parsed, starting at {self._first_sentence.location}; "
            "set lang (--lang) to one language to force a parse"
        )


def _merge_multiword_tokens(sentence: Sentence) -> None:
    """Undo the segmenter's expansions, which assume a model language. Given multiword tokens are kept."""
    if not sentence.multiword_tokens or not (spans := sentence.spans):
        return
    tokens = sentence.tokens
    sentence.spans = [(spans[token.first - 1][0], spans[token.last - 1][1]) for token in tokens]
    merged = Sentence.from_forms([token.form for token in tokens])
    merged.misc = [token.misc for token in tokens]
    for column in Column:
        setattr(sentence, column, getattr(merged, column))
    sentence.multiword_tokens, sentence.predictions = [], merged.predictions


def _is_punctuation(form: str) -> bool:
    return all(unicodedata.category(character).startswith("P") for character in form)
