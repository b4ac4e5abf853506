"""Map the weights of a pretrained encoder to the parameter names of the parser network."""

from collections import Counter
from itertools import product
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace
from tokenizers import Tokenizer
from torch import Tensor

from treewright.errors import InputError
from treewright.model_format.manifest import EncoderConfig
from treewright.runtime.features.subwords import MAX_WINDOW_SUBWORD_COUNT
from treewright.training.export.quantization import fake_quantize
from treewright.training.pretrained.hub import load_hub_encoder
from treewright.training.pretrained.missing_letters import add_missing_letters
from treewright.training.pretrained.vocabulary_pruning import prune_vocabulary
from treewright.training.recipe import ATTENTION_HEAD_WIDTH, NetworkSettings, SmallNetwork

# Equal to that of a word's summed hashed-feature embeddings, so that neither input dominates.
_SMALL_EMBEDDING_STD = 0.15
_SMALL_NORM_EPSILON = 1e-5
# For each submodule of `EncoderLayer`, the pretrained modules whose weights are concatenated to form it.
_BERT_MODULES = {
    "project": ["attention.self.query", "attention.self.key", "attention.self.value"],
    "merge": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "expand": ["intermediate.dense"],
    "contract": ["output.dense"],
    "output_norm": ["output.LayerNorm"],
}
_DISTILBERT_MODULES = {
    "project": ["attention.q_lin", "attention.k_lin", "attention.v_lin"],
    "merge": ["attention.out_lin"],
    "attention_norm": ["sa_layer_norm"],
    "expand": ["ffn.lin1"],
    "contract": ["ffn.lin2"],
    "output_norm": ["output_layer_norm"],
}


class PretrainedEncoder(NamedTuple):
    """A tokenizer, an architecture, and weights under the parameter names of `ParserNetwork`."""

    tokenizer: Tokenizer
    config: EncoderConfig
    weights: dict[str, Tensor]


def load_pretrained_encoder(
    name: str, form_counts: Counter[str], settings: NetworkSettings
) -> PretrainedEncoder:
    """Load the encoder `name`, and adapt its vocabulary to `form_counts`.

    The feed-forward blocks keep their full width.
    """
    encoder, tokenizer = load_hub_encoder(name)
    source_weights = encoder.state_dict()
    tokenizer = add_missing_letters(tokenizer, form_counts)
    tokenizer, kept_ids = prune_vocabulary(tokenizer, form_counts, settings.vocabulary_size)
    embeddings = source_weights["embeddings.word_embeddings.weight"][kept_ids]
    if settings.small:
        return _build_small_encoder(tokenizer, embeddings, settings, settings.small)
    positions = _extract_position_embeddings(encoder)
    subword_layer_count, lower_layer_count, layer_count = _resolve_layer_counts(
        name, settings, encoder.config.num_hidden_layers
    )
    layer_count_by_stage = {
        "pieces": subword_layer_count,
        "lower": lower_layer_count - subword_layer_count,
        "upper": layer_count - lower_layer_count,
    }
    layer_names = [
        f"{stage}.layers.{index}" for stage, count in layer_count_by_stage.items() for index in range(count)
    ]
    weights = {
        # These embeddings are frozen, so training can use the quantized values that will be exported.
        "pieces.pieces.weight": fake_quantize(embeddings),
        "pieces.positions.weight": positions,
        "pieces.norm.weight": source_weights["embeddings.LayerNorm.weight"],
        "pieces.norm.bias": source_weights["embeddings.LayerNorm.bias"],
        **_map_layer_weights(source_weights, encoder.config.model_type, layer_names),
    }
    config = EncoderConfig(
        n_pieces=len(kept_ids),
        n_positions=len(positions),
        width=encoder.config.hidden_size,
        feedforward_width=len(weights[f"{layer_names[0]}.expand.bias"]),
        n_heads=encoder.config.num_attention_heads,
        n_layers=layer_count,
        n_piece_layers=subword_layer_count,
        n_lower_layers=lower_layer_count,
        norm_epsilon=encoder.embeddings.LayerNorm.eps,
        prompt_form=settings.prompt_form,
        scorer=settings.scorer,
    )
    return PretrainedEncoder(tokenizer, config, weights)


def extract_subword_layers(encoder: PretrainedEncoder, layer_count: int) -> PretrainedEncoder:
    """Return the embeddings and the first `layer_count` layers of `encoder` as one `pieces` stage."""
    layer_names = list(
        dict.fromkeys(name.partition(".project.")[0] for name in encoder.weights if ".project." in name)
    )[:layer_count]
    weights = {name: weight for name, weight in encoder.weights.items() if ".layers." not in name}
    for index, layer_name in enumerate(layer_names):
        weights |= {
            name.replace(layer_name, f"pieces.layers.{index}"): weight
            for name, weight in encoder.weights.items()
            if name.startswith(f"{layer_name}.")
        }
    return PretrainedEncoder(
        encoder.tokenizer, replace(encoder.config, n_piece_layers=len(layer_names)), weights
    )


def _extract_position_embeddings(encoder: Any) -> Tensor:
    """Return [positions, width], including the embedding of the first token type if the encoder has one."""
    source_weights = encoder.state_dict()
    # RoBERTa's position ids start after its padding index.
    first_position = getattr(encoder.embeddings, "padding_idx", -1) + 1
    positions = source_weights["embeddings.position_embeddings.weight"][first_position:][
        :MAX_WINDOW_SUBWORD_COUNT
    ]
    if "embeddings.token_type_embeddings.weight" in source_weights:
        return positions + source_weights["embeddings.token_type_embeddings.weight"][0]
    return positions


def _resolve_layer_counts(
    name: str, settings: NetworkSettings, available_layer_count: int
) -> tuple[int, int, int]:
    """Return the cumulative layer counts at the end of the subword, lower and upper stages."""
    layer_count = min(settings.layers or available_layer_count, available_layer_count)
    lower_layer_count = _resolve_lower_layer_count(settings, layer_count)
    subword_layer_count = lower_layer_count if settings.piece_layers is None else settings.piece_layers
    if not subword_layer_count <= lower_layer_count < layer_count:
        raise InputError(
            f"{name} has {layer_count} layers; lower_layers ({lower_layer_count}) must be fewer, to leave "
            f"one layer for hints, and at least piece_layers ({subword_layer_count})"
        )
    if settings.frozen_layers > subword_layer_count:
        raise InputError(
            f"frozen_layers ({settings.frozen_layers}) must be at most piece_layers ({subword_layer_count})"
        )
    return subword_layer_count, lower_layer_count, layer_count


def _resolve_lower_layer_count(settings: NetworkSettings, layer_count: int) -> int:
    return 2 * layer_count // 3 if settings.lower_layers is None else settings.lower_layers


def _map_layer_weights(
    source_weights: dict[str, Tensor], model_type: str, layer_names: list[str]
) -> dict[str, Tensor]:
    """Return the weights of the encoder's first layers under the prefixes in `layer_names`."""
    is_distilbert = model_type == "distilbert"
    prefix, modules = ("transformer", _DISTILBERT_MODULES) if is_distilbert else ("encoder", _BERT_MODULES)
    weights = {}
    for (index, layer_name), module, parameter in product(
        enumerate(layer_names), modules, ("weight", "bias")
    ):
        weights[f"{layer_name}.{module}.{parameter}"] = torch.cat(
            [source_weights[f"{prefix}.layer.{index}.{source}.{parameter}"] for source in modules[module]]
        )
    return weights


def _build_small_encoder(
    tokenizer: Tokenizer, embeddings: Tensor, settings: NetworkSettings, small_network: SmallNetwork
) -> PretrainedEncoder:
    """Project `embeddings` onto their principal components. All other weights are trained from scratch."""
    lower_layer_count = _resolve_lower_layer_count(settings, small_network.layers)
    if lower_layer_count >= small_network.layers:
        raise InputError(
            f"lower_layers ({lower_layer_count}) must be fewer than small.layers ({small_network.layers}), "
            "to leave one layer for hints"
        )
    centered = embeddings - embeddings.mean(dim=0)
    components = torch.linalg.eigh(centered.T @ centered).eigenvectors[:, -small_network.embedding_width :]
    projected = centered @ components
    config = EncoderConfig(
        n_pieces=len(projected),
        n_positions=MAX_WINDOW_SUBWORD_COUNT,
        width=small_network.width,
        feedforward_width=settings.feedforward_width or 8 * small_network.width // 3,
        n_heads=small_network.width // ATTENTION_HEAD_WIDTH,
        n_layers=small_network.layers,
        n_piece_layers=0,
        n_lower_layers=lower_layer_count,
        norm_epsilon=_SMALL_NORM_EPSILON,
        prompt_form=settings.prompt_form,
        scorer=settings.scorer,
        embedding_width=projected.shape[1],
    )
    weights = {"pieces.pieces.weight": projected * (_SMALL_EMBEDDING_STD / projected.std())}
    return PretrainedEncoder(tokenizer, config, weights)
