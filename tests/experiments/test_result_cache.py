"""The stored keys and digests. If they change, existing experiment directories do not resume."""

import json
from pathlib import Path

import pytest
from support.helpers import build_tree

from treewright.experiments.plan import SystemPlan
from treewright.experiments.result_cache import (
    ResultCache,
    Trial,
    serialize_evaluation_config,
    serialize_parsing_config,
)
from treewright.experiments.schema import EvaluationConfig, ParsingConfig

# Relative paths are hashed as strings, so these files need not exist.
EVALUATION_CONFIG = EvaluationConfig(
    name="t", gold="gold.conllu", hints="20%", given=["upos"], parse={"lang": "en"}
)
PARSING_CONFIG = ParsingConfig(lang="en")
TRIAL = Trial(SystemPlan("r", Path("model"), [3], {"t": PARSING_CONFIG}), 3, EVALUATION_CONFIG)


def test_trial_digest_is_stable(tmp_path):
    assert ResultCache(tmp_path, "utf-8").compute_trial_digest(TRIAL) == "c288ffc30b79"


@pytest.mark.parametrize(
    ("serialize_config", "config", "expected_keys"),
    [
        (serialize_evaluation_config, EVALUATION_CONFIG, "name gold input given hints grammar lexicon parse"),
        (
            serialize_parsing_config,
            PARSING_CONFIG,
            "lang task hint_mode decoder grammar lexicon enhance profile chunks",
        ),
    ],
)
def test_digest_input_has_stable_keys_for_all_settings(serialize_config, config, expected_keys):
    keys = set(serialize_config(config))
    assert keys == set(expected_keys.split())
    assert keys == set(config.__struct_fields__)


def test_save_parse_writes_metadata_with_stable_keys(tmp_path):
    ResultCache(tmp_path, "utf-8").save_parse(TRIAL, [build_tree("Go/VERB/0/root")], given_head_count=1)
    metadata = json.loads((tmp_path / "parses/r/t/seed-3.json").read_text())
    assert list(metadata) == ["settings", "parse", "n_heads_given"]
