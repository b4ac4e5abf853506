"""Convert annotation to the class indices that the parser is trained to predict."""

import numpy as np

from treewright.arrays import Array
from treewright.document.columns import Column
from treewright.document.sentence import BLANK
from treewright.model_format.directory import ModelData
from treewright.runtime.features.hashed_features import normalize_form
from treewright.runtime.parsing.lemma_casing import CASING_FUNCTIONS
from treewright.runtime.parsing.tag_decoder import group_feature_classes
from treewright.training.datasets.corpus import IGNORE_INDEX, UNKNOWN_CELL, Corpus
from treewright.training.datasets.label_inventory import split_features
from treewright.training.datasets.lemma_tables import find_normalized_lemma_rule, has_lemma


class TargetEncoder:
    """Converts cells to class indices. An unannotated cell or an unknown label becomes `IGNORE_INDEX`.

    `feature_classes` [features, 1 + max values] has a row of logit columns for each morphological feature:
    the column for "no value", then those of its values, then the padding column.
    """

    def __init__(self, model: ModelData) -> None:
        labels = model.manifest.labels
        self._class_indices = {
            Column.UPOS: {tag: index for index, tag in enumerate(labels.upos) if tag != BLANK},
            Column.XPOS: {tag: index for index, tag in enumerate(labels.xpos)},
            Column.DEPREL: {deprel: index for index, deprel in enumerate(labels.deprels) if deprel != BLANK},
        }
        self._rule_indices = {rule: index for index, rule in enumerate(model.tables.lemmas.rules)}
        groups = group_feature_classes(labels.features) or [[]]
        self._group_and_value_by_feature = {
            labels.features[class_index]: (group_index, value_index)
            for group_index, group in enumerate(groups)
            for value_index, class_index in enumerate(group, 1)
        }
        max_value_count = max(map(len, groups))
        no_value_column = max(len(labels.features), 1)
        padding_column = no_value_column + 1
        self.feature_classes = np.array(
            [
                [no_value_column, *group] + [padding_column] * (max_value_count - len(group))
                for group in groups
            ]
        )

    def encode_labels(self, corpus: Corpus, column: Column) -> Array:
        """Return the class of each word's UPOS, XPOS or DEPREL, or its HEAD as a word id."""
        if column is Column.HEAD:
            return corpus.sentences.encode_column(column, lambda head: IGNORE_INDEX if head is None else head)
        class_indices = self._class_indices[column]
        return corpus.sentences.encode_column(column, lambda label: class_indices.get(label, IGNORE_INDEX))

    def encode_feats(self, feats: str) -> Array:
        """Return the value index of each feature [features], with 0 for no value."""
        values = np.full(len(self.feature_classes), IGNORE_INDEX if feats == UNKNOWN_CELL else 0, np.int16)
        for feature in split_features(feats):
            if feature in self._group_and_value_by_feature:
                group_index, value_index = self._group_and_value_by_feature[feature]
                values[group_index] = value_index
        return values

    def encode_lemma(self, form: str, lemma: str) -> tuple[int, int]:
        """Return the indices of the lemma rule and the casing."""
        if not has_lemma(form, lemma):
            return IGNORE_INDEX, IGNORE_INDEX
        normalized_form, normalized_lemma = normalize_form(form), normalize_form(lemma)
        casing_indices = (
            index
            for index, apply_casing in enumerate(CASING_FUNCTIONS)
            if apply_casing(normalized_form, normalized_lemma.lower()) == normalized_lemma
        )
        rule_index = self._rule_indices.get(find_normalized_lemma_rule(form, lemma), IGNORE_INDEX)
        return rule_index, next(casing_indices, IGNORE_INDEX)

    def find_unannotated_features(self, corpora: list[Corpus]) -> Array:
        """Return a mask [corpora, features] of those absent from a corpus but used in its language."""
        is_used = np.zeros((len(corpora), len(self.feature_classes)), bool)
        for row, corpus in zip(is_used, corpora, strict=True):
            for feats in corpus.sentences.count_values(Column.FEATS):
                row |= self.encode_feats(feats) > 0
        languages = np.array([corpus.lang for corpus in corpora])
        return np.array([is_used[languages == lang].any(axis=0) for lang in languages]) & ~is_used
