"""Build the parser's training batches from flat arrays."""

from itertools import pairwise
from random import Random
from zlib import crc32

import numpy as np

from treewright.arrays import Array, StageInputs
from treewright.document.columns import Column
from treewright.model_format.directory import ModelData
from treewright.rules.rule_set import RuleSet
from treewright.training.datasets.augmentation import augment_forms
from treewright.training.datasets.corpus import IGNORE_INDEX, Corpus
from treewright.training.datasets.encoded_words import ROOT_INDEX, EncodedWords, FormFeatures
from treewright.training.datasets.hint_schedules import (
    WordHints,
    build_prompt_inputs,
    encode_rule_hints,
    sample_hints,
)
from treewright.training.recipe import RULE_BASED_SCHEDULES

PADDING_LOGIT = -1e4

_FINAL_PUNCTUATION_DROPOUT = 0.05
# The marker of a treebank with its own conventions replaces this hashed feature, the form's second hash.
_MARKER_FEATURE_INDEX = 1


class ParserBatchBuilder:
    """Builds batches whose examples are windows: sentences, or parts of long sentences."""

    def __init__(
        self, model: ModelData, corpora: list[Corpus], hint_schedule: str, rule_set: RuleSet
    ) -> None:
        labels = model.manifest.labels
        self._words = EncodedWords(model, corpora)
        self.windows = self._words.windows
        self._hint_schedule = hint_schedule
        self._rule_hints = None
        if hint_schedule in RULE_BASED_SCHEDULES:
            self._rule_hints = encode_rule_hints(hint_schedule, corpora, rule_set, labels)
        self._shuffle_probabilities = 1 / (1 + np.bincount(self._words.type_ids))  # by word type
        self._is_punctuation_class = np.array(labels.upos) == "PUNCT"
        self._language_indices = np.array([labels.languages.index(corpus.lang) for corpus in corpora])
        self._markers = np.array(
            [crc32(corpus.name.encode()) if corpus.has_own_conventions else 0 for corpus in corpora]
        )

    def build_batch(self, window_indices: Array, rng: Random) -> StageInputs:
        """Augment the windows, sample their hints, and return padded inputs and targets."""
        words, windows = self._words, self.windows[window_indices]
        numpy_rng = np.random.default_rng(rng.getrandbits(64))
        row_counts = 1 + windows["word_count"] - self._sample_dropped_punctuation(windows, numpy_rng)
        is_row = build_length_mask(row_counts)
        positions = np.arange(is_row.shape[1])
        # Padding positions also refer to the root, which has no targets.
        word_indices = np.where(
            is_row & (positions > 0), windows["start"][:, None] + positions - 1, ROOT_INDEX
        )
        upos, xpos, heads, deprels = (
            words.labels[column][word_indices].astype(np.int64)
            for column in (Column.UPOS, Column.XPOS, Column.HEAD, Column.DEPREL)
        )
        head_positions = find_head_positions(heads, windows, row_counts)
        deprels[(heads >= 0) & (head_positions < 0)] = IGNORE_INDEX
        if self._rule_hints is None:
            gold = WordHints(head_positions, deprels.clip(0), np.ones_like(is_row), upos.clip(0))
            hints = sample_hints(self._hint_schedule, gold, row_counts, numpy_rng)
        else:
            hints = WordHints(*(values[word_indices] for values in self._rule_hints))
            hints = hints._replace(heads=find_head_positions(hints.heads, windows, row_counts))
        languages = self._language_indices[windows["corpus_index"]]
        original_type_ids = words.type_ids[word_indices]
        type_ids = self._shuffle_rare_words(
            original_type_ids, hints.upos > 0, languages, row_counts, numpy_rng
        )
        # A replaced word has only the targets of the tree, and the lemma of its new form.
        is_replaced = type_ids != original_type_ids
        upos[is_replaced] = xpos[is_replaced] = IGNORE_INDEX
        feats_ids = words.feats_ids[np.where(is_replaced, ROOT_INDEX, word_indices)]
        form_features, lemma_targets = self._encode_forms(type_ids[is_row], row_counts, rng)
        markers = self._markers[windows["corpus_index"]].repeat(row_counts)
        form_features.hashed_features[markers > 0, _MARKER_FEATURE_INDEX] = markers[markers > 0]
        return {
            **self._build_subword_inputs(form_features, row_counts),
            **build_prompt_inputs(hints),
            "word_padding": build_padding_mask(is_row),
            "word_rows": np.flatnonzero(is_row),
            "languages": languages,
            "targets": np.stack(
                [upos[is_row], xpos[is_row], *lemma_targets.T, head_positions[is_row], deprels[is_row]]
            ),
            "features": words.feature_values[feats_ids[is_row]],
            "feature_classes": words.target_encoder.feature_classes,
        }

    def _sample_dropped_punctuation(self, windows: Array, numpy_rng: np.random.Generator) -> Array:
        """Return whether each window loses its last word, which is sentence-final punctuation."""
        last_upos = self._words.labels[Column.UPOS][windows["start"] + windows["word_count"] - 1]
        is_punctuation = self._is_punctuation_class[last_upos.clip(0)]
        can_drop = is_punctuation & windows["ends_sentence"] & (windows["word_count"] > 1)
        return can_drop & (numpy_rng.random(len(windows)) < _FINAL_PUNCTUATION_DROPOUT)

    def _shuffle_rare_words(
        self,
        type_ids: Array,
        has_given_upos: Array,
        languages: Array,
        row_counts: Array,
        numpy_rng: np.random.Generator,
    ) -> Array:
        """Return `type_ids` [windows, length], with rare words that have a given UPOS shuffled by language.

        A network memorizes the tags of its training words, so it would learn to ignore a given tag. The
        shuffled words simulate the unknown words of other text, whose form misleads the network.
        """
        words = self._words
        is_selected = has_given_upos & (
            numpy_rng.random(type_ids.shape) < self._shuffle_probabilities[type_ids]
        )
        shuffled_ids = type_ids.copy()
        for language_index in np.unique(languages):
            is_shuffled = is_selected & (languages == language_index)[:, None]
            shuffled_ids[is_shuffled] = numpy_rng.permutation(type_ids[is_shuffled])
        subword_counts = words.form_features.subword_counts[words.type_form_ids[shuffled_ids]]
        # The root counts as the start token, and the end token needs one more position.
        is_too_long = (
            subword_counts.sum(axis=1, where=build_length_mask(row_counts)) >= words.max_subword_count
        )
        shuffled_ids[is_too_long] = type_ids[is_too_long]
        return shuffled_ids

    def _encode_forms(self, type_ids: Array, row_counts: Array, rng: Random) -> tuple[FormFeatures, Array]:
        """Return the features of the augmented forms, and lemma rules and casings [rows, 2].

        Only the few forms that augmentation changes are encoded again.
        """
        words = self._words
        form_ids = words.type_form_ids[type_ids]
        features = FormFeatures(*(values[form_ids] for values in words.form_features))
        lemma_targets = words.type_lemma_targets[type_ids]
        forms = words.forms[form_ids].tolist()
        form_by_row = self._sample_changed_forms(forms, row_counts, rng)
        changed_features = FormFeatures.from_forms(list(form_by_row.values()), words.subword_encoder)
        for values, changed_values in zip(features, changed_features, strict=True):
            values[list(form_by_row)] = changed_values
        for row, form in form_by_row.items():
            if form.lower() == forms[row].lower():
                lemma_targets[row] = words.target_encoder.encode_lemma(form, words.type_lemmas[type_ids[row]])
            else:
                lemma_targets[row] = IGNORE_INDEX
        return features, lemma_targets

    def _sample_changed_forms(self, forms: list[str], row_counts: Array, rng: Random) -> dict[int, str]:
        """Return the forms that augmentation changes, by row. `forms` has one item per row."""
        form_by_row: dict[int, str] = {}
        for root_row, end_row in pairwise([0, *row_counts.cumsum().tolist()]):
            original_forms = forms[root_row + 1 : end_row]
            new_forms = augment_forms(original_forms, rng)
            if (
                new_forms != original_forms
                and len(self._words.subword_encoder.split_into_windows(new_forms)) == 1
            ):
                form_by_row |= {
                    row: form for row, form in enumerate(new_forms, root_row + 1) if form != forms[row]
                }
        return form_by_row

    def _build_subword_inputs(self, features: FormFeatures, row_counts: Array) -> StageInputs:
        """Return the inputs of `SubwordEncoder.build_inputs`, and their padding mask."""
        word_lengths = features.subword_counts.astype(np.int64)
        window_lengths = np.add.reduceat(word_lengths, row_counts.cumsum() - row_counts)
        is_subword = build_length_mask(window_lengths + 1)
        precedes_end_token = np.arange(is_subword.shape[1]) < window_lengths[:, None]
        subword_ids = np.full(is_subword.shape, self._words.end_subword_id)
        is_filled = np.arange(features.subword_ids.shape[1]) < word_lengths[:, None]
        subword_ids[precedes_end_token] = features.subword_ids[is_filled]
        last_indices = np.flatnonzero(precedes_end_token)[word_lengths.cumsum() - 1]
        return {
            "pieces": subword_ids,
            "spelling": features.hashed_features.astype(np.int64),
            "first": last_indices - word_lengths + 1,
            "last": last_indices,
            "subword_padding": build_padding_mask(is_subword),
        }


def build_length_mask(lengths: Array) -> Array:
    """Return a mask [rows, max length] that is true for the first `lengths[row]` positions of each row."""
    return np.arange(lengths.max()) < lengths[:, None]


def build_padding_mask(length_mask: Array) -> Array:
    """Convert a boolean mask [rows, length] to an additive attention mask [rows, 1, 1, length]."""
    return np.where(length_mask, 0, PADDING_LOGIT).astype(np.float32)[:, None, None, :]


def find_head_positions(heads: Array, windows: Array, row_counts: Array) -> Array:
    """Convert word ids [windows, length] to positions in the window, or to `IGNORE_INDEX` outside it."""
    positions = heads - windows["preceding_word_count"][:, None]
    is_inside = (positions > 0) & (positions < row_counts[:, None])
    return np.where(heads == 0, 0, np.where(is_inside, positions, IGNORE_INDEX))
