"""The parser's network. Each stage is exported as one ONNX graph, whose inputs are its `forward` parameters.

Those parameter names and all submodule attribute names are stored in model files and must not change.

Row 0 of a sentence's words is the root. Only training pads its batches and passes `padding`, an additive
mask [batch, 1, 1, length] that is 0 at real positions and a large negative number at padded ones.
"""

from abc import ABC, abstractmethod
from itertools import accumulate, pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from treewright.model_format.manifest import EncoderConfig, Labels
from treewright.runtime.features.prompts import HINT_TYPE_COUNT
from treewright.runtime.parsing.lemma_casing import CASING_FUNCTIONS
from treewright.training.networks.layers import (
    DistanceBias,
    EncoderLayer,
    HashedFeatureEmbedding,
    HintedArcs,
    Linear,
    create_zero_embedding,
    init_near_zero,
)

_HASH_BUCKET_COUNT = 32768
_FEATURE_WIDTH = 64
# Dropping hashed features and whole subwords in training makes the network rely on context.
_FEATURE_DROPOUT = 0.15
_SUBWORD_DROPOUT = 0.03
_WORD_HIDDEN_WIDTH = 640  # inexpensive, because each word's vector is computed once and cached
_PROMPT_EMBEDDING_SCALE = 4
_ARC_LOGIT_DIVISOR = 4
_SMALL_ATTENTION_DECAY_EXPONENT = 1.0
_ARC_DECAY_EXPONENT = 1.5


class HeadWidths(NamedTuple):
    """The hidden widths of the output heads."""

    tags: int
    bottleneck: int
    arcs: int
    labels: int


_FULL_HEAD_WIDTHS = HeadWidths(tags=512, bottleneck=128, arcs=256, labels=192)
# Full-width heads would take a third of a small network's inference time.
_SMALL_HEAD_WIDTHS = HeadWidths(tags=192, bottleneck=64, arcs=96, labels=64)


def get_head_widths(config: EncoderConfig) -> HeadWidths:
    """Return the widths of the output heads of a network with `config`."""
    widths = _SMALL_HEAD_WIDTHS if config.is_small else _FULL_HEAD_WIDTHS
    return widths._replace(labels=config.width) if config.scorer == "paper" else widths


def _build_distance_bias(config: EncoderConfig) -> DistanceBias:
    decay_exponent = _SMALL_ATTENTION_DECAY_EXPONENT if config.is_small else 0.0
    return DistanceBias(config.n_heads, decay_exponent=decay_exponent)


def _build_layers(
    config: EncoderConfig,
    layer_count: int,
    dropout: float,
    *,
    is_word_level: bool = True,
    has_prompt: bool = False,
) -> nn.ModuleList:
    return nn.ModuleList(
        EncoderLayer(config, dropout, is_word_level=is_word_level, has_prompt=has_prompt)
        for _ in range(layer_count)
    )


def _add_padding_mask(logits: Tensor, padding: Tensor | None) -> Tensor:
    return logits if padding is None else logits + padding


class SubwordStage(nn.Module):
    """The first layers, which run over subwords, followed by pooling to one vector per word."""

    def __init__(self, config: EncoderConfig, dropout: float) -> None:
        super().__init__()
        self.pieces = nn.Embedding(config.n_pieces, config.width).requires_grad_(False)
        self.positions = nn.Embedding(config.n_positions, config.width)
        self.norm = nn.LayerNorm(config.width, config.norm_epsilon)
        self.spelling = HashedFeatureEmbedding(_HASH_BUCKET_COUNT, _FEATURE_WIDTH, _FEATURE_DROPOUT)
        self.spell = init_near_zero(Linear(_FEATURE_WIDTH, config.width))
        self.layers = _build_layers(config, config.n_piece_layers, dropout, is_word_level=False)
        self.pool = init_near_zero(Linear(config.width + _FEATURE_WIDTH, config.width))
        self.dropout = nn.Dropout(dropout)

    def freeze_layers(self, layer_count: int) -> None:
        """Freeze the embeddings and the first `layer_count` layers.

        Hashed features then enter only at pooling, so no gradient is computed through the frozen layers.
        """
        nn.init.zeros_(self.spell.weight)
        for module in (self.positions, self.norm, self.spell, *self.layers[:layer_count]):
            module.requires_grad_(False)

    def forward(
        self, pieces: Tensor, spelling: Tensor, first: Tensor, last: Tensor, padding: Tensor | None = None
    ) -> Tensor:
        """Return word vectors [words, width].

        `pieces` [batch, length] holds subword ids and `spelling` [words, features] hashed features. `first`
        and `last` [words] are the flat indices of each word's first and last subword.
        """
        states = self.pieces(pieces)
        if self.training:
            states = states * (torch.rand_like(states[..., :1]) >= _SUBWORD_DROPOUT)
        states = self.norm(states + self.positions(torch.arange(pieces.shape[1], device=pieces.device)))
        feature_vectors = self.spelling(spelling)
        # `norm` is frozen together with `spell`, which has no `weight` after quantization for export.
        is_frozen = not self.norm.weight.requires_grad
        input_features = self.spell(feature_vectors.detach() if is_frozen else feature_vectors)
        flat_states = states.flatten(0, 1).index_put(
            (first,), input_features.to(states.dtype), accumulate=True
        )
        states = self.dropout(flat_states.view_as(states))
        for layer in self.layers:
            states = layer(states, padding, padding)
        states = states.flatten(0, 1)
        return states[first] + self.pool(torch.cat([states[last], feature_vectors], dim=1))


class WordStage(nn.Module):
    """A small network's replacement for `SubwordStage`, whose word vectors are independent of context."""

    def __init__(self, config: EncoderConfig, embedding_width: int, dropout: float) -> None:
        super().__init__()
        self.pieces = nn.Embedding(config.n_pieces, embedding_width)
        self.spelling = HashedFeatureEmbedding(_HASH_BUCKET_COUNT, _FEATURE_WIDTH, _FEATURE_DROPOUT)
        self.hidden = Linear(3 * embedding_width + _FEATURE_WIDTH, _WORD_HIDDEN_WIDTH)
        self.output = Linear(_WORD_HIDDEN_WIDTH, config.width)
        self.norm = nn.LayerNorm(config.width)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, pieces: Tensor, spelling: Tensor, first: Tensor, last: Tensor, padding: Tensor | None = None
    ) -> Tensor:
        """Return vectors [words, width] from each word's hashed features and first, second and last subword.

        The parameters are those of `SubwordStage.forward`.
        """
        embeddings = self.pieces(
            pieces.flatten()[torch.stack([first, torch.minimum(first + 1, last), last], dim=1)]
        )
        if self.training:
            embeddings = embeddings * (torch.rand_like(embeddings[:, :1, :1]) >= _SUBWORD_DROPOUT)
        features = torch.cat([embeddings.flatten(1), self.spelling(spelling)], dim=1)
        return self.dropout(self.norm(self.output(functional.gelu(self.hidden(features)))))


class LowerStage(nn.Module):
    """The word-level layers that receive no hints, and the language classifier."""

    def __init__(self, config: EncoderConfig, labels: Labels, dropout: float) -> None:
        super().__init__()
        self.layers = _build_layers(config, config.n_lower_layers - config.n_piece_layers, dropout)
        self.distance = _build_distance_bias(config) if self.layers else None
        self.language = Linear(config.width, len(labels.languages))

    def forward(self, states: Tensor, padding: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Return the updated `states` [batch, length, width] and language logits [batch, languages]."""
        if self.distance:
            bias = _add_padding_mask(self.distance(states), padding)
            for layer in self.layers:
                states = layer(states, bias, padding)
        return states, self.language(states[:, 0])


class TagStage(nn.Module):
    """The output heads for UPOS, XPOS, features and lemmas."""

    def __init__(self, config: EncoderConfig, labels: Labels, dropout: float) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        hidden_width, bottleneck, *_ = get_head_widths(config)
        self.hidden = Linear(config.width, hidden_width)
        # XPOS and lemma rules have thousands of classes, so a bottleneck reduces their cost.
        output_widths = [
            len(labels.upos),
            max(len(labels.features), 1),
            len(CASING_FUNCTIONS),
            bottleneck,
            bottleneck,
        ]
        self.heads = nn.ModuleList(Linear(hidden_width, output_width) for output_width in output_widths)
        self.xpos = Linear(bottleneck, len(labels.xpos))
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, xpos_classes: Tensor | None = None) -> tuple[Tensor, ...]:
        """Return logits of UPOS, XPOS, features and lemma casings, and the input of `LemmaStage`.

        `states` is [words, width]. `xpos_classes` [classes] selects the XPOS classes to score.
        """
        upos_logits, feature_logits, casing_logits, xpos_vectors, lemma_vectors = self.apply_heads(states)
        xpos_logits = self.xpos(xpos_vectors, xpos_classes)
        return upos_logits, xpos_logits, feature_logits, casing_logits, lemma_vectors

    def apply_heads(self, states: Tensor) -> list[Tensor]:
        """Map [words, width] to UPOS, feature and casing logits, and the XPOS and lemma bottlenecks."""
        hidden = self.dropout(functional.gelu(self.hidden(self.dropout(self.norm(states)))))
        return [head(hidden) for head in self.heads]


class LemmaStage(nn.Module):
    """The lemma rule classifier. It is a separate stage because a table lookup covers most words."""

    def __init__(self, config: EncoderConfig, rule_count: int) -> None:
        super().__init__()
        self.rules = Linear(get_head_widths(config).bottleneck, max(rule_count, 1))

    def forward(self, vectors: Tensor) -> Tensor:
        """Map [words, bottleneck] to logits [words, rules]."""
        return self.rules(vectors)


class UpperStage(nn.Module, ABC):
    """The layers with prompt attention, followed by the arc scorer of a subclass."""

    def __init__(self, config: EncoderConfig, labels: Labels, dropout: float) -> None:
        super().__init__()
        self.marks = nn.ModuleList()
        if config.prompt_form == "extended":
            class_counts = (HINT_TYPE_COUNT, len(labels.deprels), len(labels.upos))
            self.marks.extend(
                create_zero_embedding(class_count, config.width) for class_count in class_counts
            )
        self.distance = _build_distance_bias(config)
        self.layers = _build_layers(config, config.n_layers - config.n_lower_layers, dropout, has_prompt=True)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, states: Tensor, marks: Tensor, dependents: Tensor, heads: Tensor, padding: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Return arc logits [batch, dependent, head], and the label vectors of dependents and of heads.

        `states` is [batch, length, width]. `marks` [batch, length, 3] holds the prompt features: hint type,
        relation and UPOS. `dependents` and `heads` [arcs] are the flat word indices of the hinted arcs.
        """
        for feature_index, embedding in enumerate(self.marks):
            # The scale is applied to the table, because ONNX Runtime then applies it once, at load time.
            table = _PROMPT_EMBEDDING_SCALE * embedding.get_parameter("weight")
            states = states + functional.embedding(marks[:, :, feature_index], table)
        arcs = HintedArcs(dependents, heads, marks[:, :, 0].flatten().index_select(0, dependents))
        bias = _add_padding_mask(self.distance(states), padding)
        for layer in self.layers:
            states = layer(states, bias, padding, arcs)
        arc_logits, dependent_vectors, head_vectors = self.score_arcs(states)
        head_padding = None if padding is None else padding[:, 0]
        return _add_padding_mask(arc_logits, head_padding), dependent_vectors, head_vectors

    @abstractmethod
    def score_arcs(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Map [batch, length, width] to arc logits and the label vectors of dependents and of heads."""


class BilinearUpperStage(UpperStage):
    """An upper stage with a biaffine arc scorer and a distance bias."""

    def __init__(self, config: EncoderConfig, labels: Labels, dropout: float) -> None:
        super().__init__(config, labels, dropout)
        self.norm = nn.LayerNorm(config.width)
        widths = get_head_widths(config)
        self._projection_offsets = list(
            accumulate([0, widths.arcs, widths.arcs, widths.labels, widths.labels])
        )
        self.roles = Linear(config.width, self._projection_offsets[-1])
        self.bilinear = Linear(widths.arcs, widths.arcs)
        self.arc_distance = DistanceBias(1, decay_exponent=_ARC_DECAY_EXPONENT)

    def score_arcs(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return arc logits and label vectors, all from slices of one projection of `states`."""
        projections = self.dropout(functional.gelu(self.roles(self.dropout(self.norm(states)))))
        arc_queries, arc_keys, dependent_vectors, head_vectors = (
            projections[..., start:end] for start, end in pairwise(self._projection_offsets)
        )
        arc_logits = self.bilinear(arc_queries) @ arc_keys.transpose(1, 2) / _ARC_LOGIT_DIVISOR
        return arc_logits + self.arc_distance(states)[:, 0], dependent_vectors, head_vectors


class PaperUpperStage(UpperStage):
    """An upper stage with the dot-product arc scorer of Paev, Simov and Osenova."""

    def __init__(self, config: EncoderConfig, labels: Labels, dropout: float) -> None:
        super().__init__(config, labels, dropout)
        self.query = Linear(config.width, get_head_widths(config).arcs)
        self.key = Linear(config.width, get_head_widths(config).arcs)

    def score_arcs(self, states: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Return query-key products as arc logits, and `states` as both label vectors."""
        states = self.dropout(states)
        arc_logits = self.query(states) @ self.key(states).transpose(1, 2) / _ARC_LOGIT_DIVISOR
        return arc_logits, states, states.clone()


class LabelStage(nn.Module):
    """The relation classifier: an MLP over the two ends of an arc and their elementwise product."""

    def __init__(self, config: EncoderConfig, labels: Labels) -> None:
        super().__init__()
        width = get_head_widths(config).labels
        self.hidden = Linear(3 * width, width)
        self.deprels = Linear(width, len(labels.deprels))

    def forward(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """Map the label vectors of both ends, each [arcs, width], to logits [arcs, deprels]."""
        pair_features = torch.cat([dependents, heads, dependents * heads], dim=1)
        return self.deprels(functional.gelu(self.hidden(pair_features)))


class PaperLabelStage(nn.Module):
    """The relation classifier of Paev, Simov and Osenova: one linear layer over the two ends of an arc."""

    def __init__(self, config: EncoderConfig, labels: Labels) -> None:
        super().__init__()
        self.deprels = Linear(2 * config.width, len(labels.deprels))

    def forward(self, dependents: Tensor, heads: Tensor) -> Tensor:
        """Map the label vectors of both ends, each [arcs, width], to logits [arcs, deprels]."""
        return self.deprels(torch.cat([dependents, heads], dim=1))


class ParserNetwork(nn.Module):
    """The parser's stages. Each attribute name is the stem of the stage's ONNX file."""

    def __init__(
        self, config: EncoderConfig, labels: Labels, lemma_rule_count: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        embedding_width = config.embedding_width
        self.pieces = (
            WordStage(config, embedding_width, dropout) if embedding_width else SubwordStage(config, dropout)
        )
        self.lower = LowerStage(config, labels, dropout)
        self.tags = TagStage(config, labels, dropout)
        self.lemmas = LemmaStage(config, lemma_rule_count)
        has_paper_scorer = config.scorer == "paper"
        self.upper = (PaperUpperStage if has_paper_scorer else BilinearUpperStage)(config, labels, dropout)
        self.labels = (PaperLabelStage if has_paper_scorer else LabelStage)(config, labels)
