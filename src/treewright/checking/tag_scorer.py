"""Score given UPOS tags and feature values with the tagger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from treewright.arrays import Array
from treewright.checking.findings import Category, Evidence
from treewright.document.columns import Column
from treewright.document.sentence import Sentence
from treewright.document.tagsets import strip_subtype
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.parsing.sentence_state import EncodedSentence
from treewright.runtime.parsing.tag_decoder import build_label_mask

# Tag scores have no calibrated temperature, and are overconfident.
_TAG_TEMPERATURE = 1.5
_PRIOR_LOG_ODDS = -6.3  # Lower than for arcs, because tags have a lower error rate.
_RELATION_SMOOTHING_COUNT = 1.0


class TagScorer:
    """Compares given tags with the tagger's best alternatives.

    The tagger does not receive hints, so a tag is also weighted by how often it has the word's relation in
    `treebank`.
    """

    def __init__(self, model: LoadedModel, treebank: Sequence[Sentence]) -> None:
        self._model = model
        self._labels = model.data.manifest.labels
        self._upos_indices = {tag: index for index, tag in enumerate(self._labels.upos)}
        self._feature_indices = {feature: index for index, feature in enumerate(self._labels.features)}
        self._pair_counts = Counter(
            chain.from_iterable(
                zip(sentence.upos, map(strip_subtype, sentence.deprels), strict=True) for sentence in treebank
            )
        )
        self._tag_counts = Counter(chain.from_iterable(sentence.upos for sentence in treebank))
        self._get_relation_scores = lru_cache(maxsize=None)(self._compute_relation_scores)
        self._get_feature_classes = lru_cache(maxsize=None)(self._list_feature_classes)
        self._tag_masks = [
            build_label_mask(self._labels.upos, model.data.tables.usage[lang].upos)
            for lang in self._labels.languages
        ]

    def find_improbable_tags(
        self, encoded: EncodedSentence, sentence_index: int, min_log_odds: float
    ) -> Iterator[Evidence]:
        """Yield the evidence for UPOS and FEATS that is above `min_log_odds`."""
        sentence, tag_mask = encoded.sentence, self._tag_masks[encoded.language_index]
        states = np.concatenate(list(encoded.iter_word_states()))
        outputs = self._model.stage_functions["tags"](
            {"states": states, "xpos_classes": np.zeros(1, np.int64)}
        )
        tag_scores, feature_scores = outputs[0] + tag_mask, outputs[2]
        for index, best_index in enumerate(tag_scores.argmax(axis=1).tolist()):
            tag = sentence.upos[index]
            tag_index = self._upos_indices.get(tag, 0)
            if not tag_index or tag_mask[tag_index]:  # The tag is blank, or unknown to the model.
                continue
            if best_index != tag_index:
                relation_scores = self._get_relation_scores(tag, strip_subtype(sentence.deprels[index]))
                scores = tag_scores[index] / _TAG_TEMPERATURE + relation_scores
                best_tag = self._labels.upos[scores.argmax()]
                log_odds = float(scores.max() - scores[tag_index]) + _PRIOR_LOG_ODDS
                if log_odds > min_log_odds:
                    yield _build_evidence(
                        sentence_index, index, Column.UPOS, tag, best_tag, best_tag, log_odds
                    )
            feats = sentence.feats[index]
            for feature_index, classes in self._get_feature_classes(feats, tag, sentence.lang):
                class_scores = feature_scores[index, classes]
                margin = float(class_scores.max() - feature_scores[index, feature_index])
                if (log_odds := margin / _TAG_TEMPERATURE + _PRIOR_LOG_ODDS) > min_log_odds:
                    given_feature, best_feature = (
                        self._labels.features[class_index]
                        for class_index in (feature_index, classes[class_scores.argmax()])
                    )
                    cell = "|".join(
                        best_feature if item == given_feature else item for item in feats.split("|")
                    )
                    yield _build_evidence(
                        sentence_index, index, Column.FEATS, given_feature, best_feature, cell, log_odds
                    )

    def _compute_relation_scores(self, given_tag: str, relation: str) -> Array:
        """Return log P(relation | tag) [UPOS tags], excluding one word that has `given_tag`."""
        tags = self._labels.upos
        is_given = np.array(tags) == given_tag
        pair_counts = np.array([self._pair_counts[tag, relation] for tag in tags]) - is_given
        tag_counts = np.array([self._tag_counts[tag] for tag in tags]) - is_given
        # Smoothing toward P(relation) makes the scores equal if the treebank has too few words.
        relation_rate = (pair_counts.sum() + 1) / (tag_counts.sum() + 1)
        smoothing_total = _RELATION_SMOOTHING_COUNT / relation_rate
        return np.log((pair_counts + _RELATION_SMOOTHING_COUNT) / (tag_counts + smoothing_total))

    def _list_feature_classes(self, feats: str, tag: str, lang: str) -> list[tuple[int, Array]]:
        """Return the class of each known item of `feats`, with the classes of all values of that feature."""
        known_features = self._model.data.tables.usage[lang].features.get(tag, [])
        return [
            (
                self._feature_indices[item],
                np.array(
                    [
                        self._feature_indices[feature]
                        for feature in known_features
                        if feature.partition("=")[0] == item.partition("=")[0]
                    ]
                ),
            )
            for item in feats.split("|")
            if item in known_features
        ]


def _build_evidence(
    sentence_index: int,
    word_index: int,
    column: Column,
    given_value: str,
    best_value: str,
    cell: str,
    log_odds: float,
) -> Evidence:
    reason = f"{given_value} is improbable; the model suggests {best_value}"
    return Evidence(
        sentence_index,
        word_index + 1,
        column,
        Category.improbable,
        reason,
        {column.name.lower(): cell},
        log_odds,
    )
