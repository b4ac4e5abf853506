"""The model card: a model's architecture, training data, dev scores and credits."""

import re
from pathlib import Path

from treewright.document.columns import Column
from treewright.model_format.directory import PARENT_DIRECTORY_NAME
from treewright.model_format.manifest import EncoderConfig, Manifest
from treewright.render.tables import Table
from treewright.scoring.score import Score
from treewright.training.datasets.corpus import Corpus
from treewright.training.optimization.validation import ScoresByMetric, compute_mean_f1

MODEL_CARD_FILE_NAME = "README.md"

_RAW_TEXT_METRICS = ("Words", "Sentences")
_GOLD_WORD_METRICS = ("UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "LAS")
_TEST_METRICS = _RAW_TEXT_METRICS + _GOLD_WORD_METRICS
_OPTIONAL_COLUMN_BY_METRIC = {"XPOS": Column.XPOS, "UFeats": Column.FEATS, "Lemmas": Column.LEMMA}


def format_model_card(
    manifest: Manifest,
    *,
    train_corpora: list[Corpus],
    dev_corpora: list[Corpus],
    gold_word_scores: list[ScoresByMetric],
    float_las: float | None,
) -> str:
    """Return the card's introduction, dev scores and training data as Markdown.

    `gold_word_scores` has one item per dev corpus. `float_las` is the mean LAS before quantization.
    """
    score_rows = [
        _format_score_row(corpus, scores)
        for corpus, scores in zip(dev_corpora, gold_word_scores, strict=True)
    ]
    data_rows = [
        [
            corpus.name,
            corpus.lang,
            f"{corpus.word_count:,}",
            f"{corpus.weight:g}",
            _format_annotation_source(corpus),
        ]
        for corpus in train_corpora
    ]
    las = compute_mean_f1(gold_word_scores, "LAS")
    paragraphs = [
        f"# {manifest.name}",
        f"A treewright model. {_format_languages(manifest)} "
        f"Licence: {manifest.licence or 'not stated; see the credits'}.",
        _format_architecture(manifest.encoder),
        "## Dev scores",
        "F1 of the exported int8 model, with gold tokenization. The checkpoint was selected on the same "
        "data, so scores on unseen text are slightly lower.",
        _format_table(["Data", "Words", *_GOLD_WORD_METRICS], score_rows),
    ]
    if las is not None:
        paragraphs.append(f"The macro-averaged LAS is {las:.2f}, and {float_las:.2f} before quantization.")
    paragraphs += [
        "## Training data",
        _format_table(["Data", "Language", "Words", "Sampling weight", "Annotation"], data_rows),
    ]
    return "\n\n".join(paragraphs) + "\n"


def format_segmenter_section(dev_corpora: list[Corpus], raw_text_scores: list[ScoresByMetric]) -> str:
    """Return the section with the segmenter's scores on each dev corpus."""
    rows = [
        [corpus.name, *(_format_f1(scores[metric]) for metric in _RAW_TEXT_METRICS)]
        for corpus, scores in zip(dev_corpora, raw_text_scores, strict=True)
    ]
    table = _format_table(["Data", *_RAW_TEXT_METRICS], rows)
    return f"## Segmenter\n\nF1 on the raw text of the dev data.\n\n{table}\n"


def format_auxiliary_section(title: str, metric: str, score_by_corpus: dict[str, Score]) -> str:
    """Return the section with the dev scores of the chunk tagger or the graph parser."""
    rows = [
        [corpus_name, f"{score.precision:.2f}", f"{score.recall:.2f}", f"{score.f1:.2f}"]
        for corpus_name, score in score_by_corpus.items()
    ]
    header = ["Data", "Precision", "Recall", "F1"]
    table = _format_table(header, rows) if rows else "The dev data has no annotation for this task."
    return f"## {title}\n\n{metric}: the exported model on a sample of the dev sentences.\n\n{table}\n"


def format_parent_section(
    dev_corpora: list[Corpus],
    parent_scores: list[ScoresByMetric],
    child_scores: list[ScoresByMetric],
) -> str:
    """Return the section that compares a fine-tuned model with its parent."""
    rows = [
        [corpus.name, model_name, *_format_score_row(corpus, scores)[2:]]
        for corpus, *model_scores in zip(dev_corpora, parent_scores, child_scores, strict=True)
        for model_name, scores in zip(("parent", "this model"), model_scores, strict=True)
    ]
    table = _format_table(["Data", "Model", *_GOLD_WORD_METRICS], rows)
    return f"## Comparison with the parent model\n\n{table}\n"


def format_test_section(test_corpora: list[Corpus], raw_text_scores: list[ScoresByMetric]) -> str:
    """Return the section with the scores on each test corpus."""
    rows = [
        [corpus.name, *_format_cells(corpus, scores, _TEST_METRICS)]
        for corpus, scores in zip(test_corpora, raw_text_scores, strict=True)
    ]
    table = _format_table(["Data", *_TEST_METRICS], rows)
    return f"## Test scores\n\nF1 from raw text, with the language given.\n\n{table}\n"


def format_test_summary(corpus: Corpus, scores: ScoresByMetric) -> str:
    """Return the scores on one test corpus as a line for the log."""
    return ", ".join(
        map(" ".join, zip(_TEST_METRICS, _format_cells(corpus, scores, _TEST_METRICS), strict=True))
    )


def format_credits_section(manifest: Manifest) -> str:
    """Return the section that lists the model's sources and their licences."""
    rows = [
        [f"[{credit.name}]({credit.url})" if credit.url else credit.name, credit.licence or "not stated"]
        for credit in manifest.credits
    ]
    return f"## Credits\n\n{_format_table(['Source', 'Licence'], rows)}\n"


def write_card_section(model_directory: Path, section: str) -> None:
    """Append `section` to the card in `model_directory`, removing any section with the same heading."""
    path = model_directory / MODEL_CARD_FILE_NAME
    card_text = path.read_text(encoding="utf-8") if path.exists() else ""
    heading = section.partition("\n")[0]
    other_sections = [
        text.strip() for text in re.split(r"(?m)^(?=## )", card_text) if not text.startswith(f"{heading}\n")
    ]
    path.write_text("\n\n".join([*filter(None, other_sections), section]), encoding="utf-8")


def _format_languages(manifest: Manifest) -> str:
    text = f"Languages: {', '.join(manifest.languages)}."
    if manifest.parent_languages:
        text += (
            f" This card describes the network for {', '.join(manifest.own_languages)}. The unchanged "
            f"model in the subdirectory `{PARENT_DIRECTORY_NAME}` parses the others."
        )
    return text


def _format_architecture(config: EncoderConfig) -> str:
    layer_inputs = (
        f"The first {config.n_piece_layers} layers run over subwords, and the rest over words"
        if config.n_piece_layers
        else "All layers run over words"
    )
    return (
        f"The encoder has {config.n_layers} layers with hidden size {config.width} and feed-forward size "
        f"{config.feedforward_width}, and a vocabulary of {config.n_pieces:,} subwords. {layer_inputs}. "
        f"Tags are predicted from layer {config.n_lower_layers}, and the later layers receive hints through "
        f"{config.prompt_form} prompt attention."
    )


def _format_annotation_source(corpus: Corpus) -> str:
    if not corpus.is_gold:
        return "model-labelled"
    return "treebank with its own conventions" if corpus.has_own_conventions else "treebank"


def _format_score_row(corpus: Corpus, scores: ScoresByMetric) -> list[str]:
    return [corpus.name, f"{corpus.word_count:,}", *_format_cells(corpus, scores, _GOLD_WORD_METRICS)]


def _format_cells(corpus: Corpus, scores: ScoresByMetric, metrics: tuple[str, ...]) -> list[str]:
    return [_format_f1(scores[metric]) if _has_gold_annotation(corpus, metric) else "-" for metric in metrics]


def _has_gold_annotation(corpus: Corpus, metric: str) -> bool:
    column = _OPTIONAL_COLUMN_BY_METRIC.get(metric)
    return column is None or bool(corpus.sentences.count_values(column).keys() - {"", "_"})


def _format_f1(score: Score) -> str:
    return f"{score.f1:.2f}" if score.gold_count else "-"


def _format_table(header: list[str], rows: list[list[str]]) -> str:
    return Table(header, rows).format_compact_markdown()
