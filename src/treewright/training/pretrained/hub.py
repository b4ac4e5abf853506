"""Load a supported pretrained encoder from the Hugging Face Hub or a local directory."""

import os
import re
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from tokenizers import Tokenizer

from treewright.errors import ModelError

_SUPPORTED_MODEL_TYPES = ("bert", "roberta", "xlm-roberta", "camembert", "distilbert", "electra")
_HUB_NAME_PATTERN = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*")


def load_hub_encoder(name: str) -> tuple[Any, Tokenizer]:
    """Return the `transformers` model and the tokenizer for `name`, a Hub name or a directory."""
    import transformers

    if not Path(name).is_dir() and not _HUB_NAME_PATTERN.fullmatch(name):
        raise ModelError(f"{name}: no such encoder directory")
    # Otherwise transformers asks the Hub to convert a checkpoint to safetensors, which opens a pull request.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        _validate_architecture(name, config)
        encoder, loading_info = transformers.AutoModel.from_pretrained(
            name,
            dtype=torch.float32,
            trust_remote_code=False,
            use_kernels=False,  # kernels are remote code from the Hub
            ignore_mismatched_sizes=True,
            output_loading_info=True,
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            name, trust_remote_code=False
        ).backend_tokenizer
    except (OSError, ValueError, AttributeError, SafetensorError) as error:
        raise ModelError(f"cannot load the encoder {name}: {str(error).strip().splitlines()[0]}") from None
    # transformers initializes these randomly and only logs it. Many checkpoints omit the unused pooler.
    unloaded_keys = {*loading_info["missing_keys"], *(key for key, *_ in loading_info["mismatched_keys"])}
    if missing_keys := sorted(key for key in unloaded_keys if not key.startswith("pooler.")):
        raise ModelError(f"the encoder {name} has no weights that match its config for {missing_keys[0]}")
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return encoder, tokenizer


def _validate_architecture(name: str, config: Any) -> None:
    if config.model_type not in _SUPPORTED_MODEL_TYPES:
        reason = f"is of type {config.model_type}"
    elif not getattr(config, "hidden_act", getattr(config, "activation", "")).startswith("gelu"):
        reason = "does not use GELU"
    elif getattr(config, "embedding_size", config.hidden_size) != config.hidden_size:
        reason = f"has embedding_size {config.embedding_size}, but hidden_size {config.hidden_size}"
    elif getattr(config, "position_embedding_type", "absolute") != "absolute":
        reason = f"has position_embedding_type {config.position_embedding_type!r} instead of 'absolute'"
    else:
        return
    raise ModelError(
        f"the encoder {name} {reason}; use a standard encoder of type {', '.join(_SUPPORTED_MODEL_TYPES)}"
    )
