"""The keys of `manifest.json` and `tables.json.gz`. Renaming or reordering one breaks existing models."""

import pytest

from treewright.model_format import directory, manifest

STORED_KEYS = {
    manifest.Labels: ["languages", "upos", "xpos", "features", "deprels"],
    manifest.LabelUsage: ["upos", "deprels", "xpos", "features", "is_strict"],
    manifest.LemmaRule: ["old_prefix", "new_prefix", "old_suffix", "new_suffix"],
    manifest.LemmaTables: ["rules", "rules_of_upos", "known", "identity_hashes", "apostrophes"],
    manifest.MultiwordTables: ["tokens", "suffixes", "prefixes"],
    manifest.EncoderConfig: [
        "n_pieces",
        "n_positions",
        "width",
        "feedforward_width",
        "n_heads",
        "n_layers",
        "n_piece_layers",
        "n_lower_layers",
        "norm_epsilon",
        "prompt_form",
        "scorer",
        "embedding_width",
    ],
    manifest.SegmenterConfig: ["n_buckets", "width", "dilations", "spaces_in_tokens", "extended_features"],
    manifest.ChunkerConfig: ["network", "tags"],
    manifest.GraphParserConfig: ["second_order", "labels", "usage"],
    manifest.Temperatures: ["head", "label"],
    manifest.Credit: ["name", "licence", "url"],
    manifest.Manifest: [
        "format_version",
        "name",
        "licence",
        "credits",
        "encoder",
        "segmenter",
        "temperatures",
        "files",
        "labels",
        "chunker",
        "graph",
        "fine_tuned_languages",
        "parent_languages",
        "profiles",
    ],
    directory.Tables: ["usage", "lemmas", "multiword", "router", "multiword_by_language"],
    manifest.RouterTable: ["hashes", "weights", "unlisted_word_weight"],
}


@pytest.mark.parametrize("schema", STORED_KEYS)
def test_schema_keys_are_frozen(schema):
    assert list(schema.__struct_encode_fields__) == STORED_KEYS[schema]


def test_stage_file_names_are_frozen():
    assert directory.ALL_STAGE_NAMES == (
        "segmenter",
        "pieces",
        "lower",
        "tags",
        "lemmas",
        "upper",
        "labels",
        "chunks",
        "graph",
        "graph_labels",
    )
