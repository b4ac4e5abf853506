"""Score a model on dev data, using the same code as inference."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean

from treewright.document.sentence import BLANK, Sentence
from treewright.errors import TreewrightWarning
from treewright.formats.plain_text import reconstruct_raw_text, strip_annotation
from treewright.model_format.directory import ModelData
from treewright.normalization import normalize_whitespace
from treewright.pipeline import Pipeline
from treewright.runtime.loaded_model import LoadedModel
from treewright.runtime.onnx_sessions import StageFunctions
from treewright.runtime.options import Options
from treewright.scoring.metrics import evaluate
from treewright.scoring.score import Score
from treewright.training.datasets.corpus import Corpus

ScoresByMetric = dict[str, Score]

# The weight of each metric in the score that selects the best checkpoint.
_PARSER_METRIC_WEIGHTS = {"LAS": 0.6, "Labels": 0.1, "UPOS": 0.1, "UFeats": 0.1, "Lemmas": 0.1}
_SEGMENTER_METRIC_WEIGHTS = {"Words": 0.8, "Sentences": 0.2}


class DevEvaluator:
    """Evaluates a model's stage functions, in PyTorch or ONNX Runtime, on fixed dev corpora."""

    def __init__(
        self,
        corpora: list[Corpus],
        model: ModelData,
        stage_functions: StageFunctions,
        options: Options,
        model_class: type[LoadedModel] = LoadedModel,
    ) -> None:
        self._gold_corpora = [list(map(_normalize_gold_sentence, corpus.sentences)) for corpus in corpora]
        loaded_model = model_class(model, stage_functions)
        self._reader = loaded_model.create_reader()
        self._loaded_model, self._options = loaded_model, options

    def score_parser(self) -> tuple[float, str]:
        """Return the parser's weighted score, and formatted metrics."""
        return _summarize_scores(list(self.evaluate_gold_words()), _PARSER_METRIC_WEIGHTS)

    def score_segmenter(self) -> tuple[float, str]:
        """Return the segmenter's weighted score, and formatted metrics."""
        return _summarize_scores(list(self.evaluate_raw_text()), _SEGMENTER_METRIC_WEIGHTS)

    def evaluate_gold_words(self) -> Iterator[ScoresByMetric]:
        """Yield each corpus's scores for parsing its gold words, with the language detected by the model."""
        # A pipeline caches word vectors, and the weights change between evaluations.
        pipeline = Pipeline(self._loaded_model, self._options)
        for gold in self._gold_corpora:
            # A partly trained model detects languages poorly, and would warn of an unsupported language.
            with warnings.catch_warnings(action="ignore", category=TreewrightWarning):
                predicted = list(pipeline.complete_all(map(strip_annotation, gold)))
            yield evaluate(gold, predicted) | {"Labels": _score_full_labels(gold, predicted)}

    def evaluate_raw_text(self) -> Iterator[ScoresByMetric]:
        """Yield each corpus's scores for segmenting its raw text, without parsing."""
        for gold in self._gold_corpora:
            yield evaluate(gold, self._reader.segment_text(reconstruct_raw_text(gold)))

    def evaluate_parsed_raw_text(self) -> Iterator[ScoresByMetric]:
        """Yield each corpus's scores for segmenting and parsing its raw text."""
        pipeline = Pipeline(self._loaded_model, self._options)
        for gold in self._gold_corpora:
            yield evaluate(gold, pipeline(reconstruct_raw_text(gold)))


def compute_mean_f1(corpus_scores: list[ScoresByMetric], metric: str) -> float | None:
    """Return the macro-average over the corpora that have gold data for `metric`, or None if none has."""
    f1_scores = [scores[metric].f1 for scores in corpus_scores if scores[metric].gold_count]
    return fmean(f1_scores) if f1_scores else None


def _summarize_scores(corpus_scores: list[ScoresByMetric], weights: dict[str, float]) -> tuple[float, str]:
    means = {
        metric: mean for metric in weights if (mean := compute_mean_f1(corpus_scores, metric)) is not None
    }
    formatted_metrics = ", ".join(f"{metric} {mean:.2f}" for metric, mean in means.items())
    return sum(weights[metric] * mean for metric, mean in means.items()), formatted_metrics


def _score_full_labels(gold: list[Sentence], predicted: list[Sentence]) -> Score:
    """Return the accuracy of relations including their subtypes, which LAS ignores."""
    is_correct = [
        gold_deprel == predicted_deprel
        for gold_sentence, predicted_sentence in zip(gold, predicted, strict=True)
        for gold_deprel, predicted_deprel in zip(
            gold_sentence.deprels, predicted_sentence.deprels, strict=True
        )
        if gold_deprel != BLANK
    ]
    return Score(sum(is_correct), len(is_correct), len(is_correct), len(is_correct))


def _normalize_gold_sentence(sentence: Sentence) -> Sentence:
    """Return a copy with forms normalized like the segmenter's output, and "_" for unknown cells."""
    return replace(
        sentence,
        forms=[normalize_whitespace(form) or BLANK for form in sentence.forms],
        xpos=[cell or BLANK for cell in sentence.xpos],
        feats=[cell or BLANK for cell in sentence.feats],
        multiword_tokens=[
            token._replace(cells=[normalize_whitespace(token.form) or BLANK, *token.cells[1:]])
            for token in sentence.multiword_tokens
        ],
    )
