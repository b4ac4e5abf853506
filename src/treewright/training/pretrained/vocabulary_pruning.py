"""Prune an encoder's vocabulary to the subwords that a model's languages need."""

import json
from collections import Counter
from typing import Any

import regex
from tokenizers import Tokenizer
from tokenizers.processors import BertProcessing

from treewright.runtime.features.subwords import MAX_WINDOW_SUBWORD_COUNT, SubwordEncoder

# Kept regardless of the training data, so that names and symbols from other languages can be tokenized.
REQUIRED_CHARACTER_PATTERN = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{P}\p{Sc}\p{Sm}\p{Mn}\x20-\xff]")


def prune_vocabulary(
    tokenizer: Tokenizer, form_counts: Counter[str], vocabulary_size: int
) -> tuple[Tokenizer, list[int]]:
    """Return a tokenizer with about `vocabulary_size` subwords, and the original id of each.

    Single characters have priority, then the most frequent subwords of `form_counts`, then the encoder's most
    frequent other subwords in the same alphabet. A BPE vocabulary is not pruned, because its merges depend on
    one another.
    """
    definition = json.loads(tokenizer.to_str())
    id_by_subword = tokenizer.get_vocab(with_added_tokens=True)
    if definition["model"]["type"] not in ("Unigram", "WordPiece") or len(id_by_subword) <= vocabulary_size:
        return tokenizer, list(range(max(id_by_subword.values()) + 1))
    model = definition["model"]
    unknown_id = model["unk_id"] if "unk_id" in model else id_by_subword[model["unk_token"]]
    special_ids = {
        unknown_id,
        *tokenizer.encode("").ids,
        *(token["id"] for token in definition["added_tokens"]),
    }
    kept_ids = _select_subword_ids(tokenizer, form_counts, special_ids, vocabulary_size)
    return _rebuild_tokenizer(tokenizer, definition, kept_ids), kept_ids


def _select_subword_ids(
    tokenizer: Tokenizer, form_counts: Counter[str], special_ids: set[int], vocabulary_size: int
) -> list[int]:
    subword_encoder = SubwordEncoder(tokenizer, MAX_WINDOW_SUBWORD_COUNT, cache_size=0)
    subword_counts: Counter[int] = Counter()
    for form, count in form_counts.items():
        for subword_id in subword_encoder.encode_word(form).subword_ids:
            subword_counts[subword_id] += count
    alphabet = set("".join(form_counts))
    alphabet.update("".join(alphabet).swapcase())
    required_ids = set(special_ids)
    optional_ids = []
    for subword, subword_id in tokenizer.get_vocab(with_added_tokens=False).items():
        text = subword.removeprefix("▁").removeprefix("##")
        if not text or (len(text) == 1 and (text in alphabet or REQUIRED_CHARACTER_PATTERN.match(text))):
            required_ids.add(subword_id)
        elif subword_id in subword_counts or alphabet.issuperset(text):
            optional_ids.append(subword_id)
    optional_ids.sort(key=lambda subword_id: (-subword_counts[subword_id], subword_id))
    return sorted(required_ids.union(optional_ids[: max(vocabulary_size - len(required_ids), 0)]))


def _rebuild_tokenizer(tokenizer: Tokenizer, definition: dict[str, Any], kept_ids: list[int]) -> Tokenizer:
    """Return `tokenizer` restricted to `kept_ids`. Modifies `definition`, its parsed JSON."""
    model = definition["model"]
    new_id_by_old_id = {old_id: new_id for new_id, old_id in enumerate(kept_ids)}
    if model["type"] == "Unigram":
        model["vocab"] = [model["vocab"][old_id] for old_id in kept_ids if old_id < len(model["vocab"])]
        model["unk_id"] = new_id_by_old_id[model["unk_id"]]
    else:
        model["vocab"] = {
            subword: new_id_by_old_id[old_id]
            for subword, old_id in model["vocab"].items()
            if old_id in new_id_by_old_id
        }
    for token in definition["added_tokens"]:
        token["id"] = new_id_by_old_id[token["id"]]
    definition["post_processor"] = None
    pruned_tokenizer = Tokenizer.from_str(json.dumps(definition))
    start_token, end_token = (
        (str(tokenizer.id_to_token(old_id)), new_id_by_old_id[old_id]) for old_id in tokenizer.encode("").ids
    )
    pruned_tokenizer.post_processor = BertProcessing(end_token, start_token)
    return pruned_tokenizer
