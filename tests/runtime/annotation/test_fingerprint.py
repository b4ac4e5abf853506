"""The fingerprint of a pipeline, whose keys are stored in the `_settings.json` of shard directories."""

import json
import pickle
from dataclasses import fields

from treewright.runtime.options import Options


def test_pickled_pipeline_finds_rule_files_from_another_directory(nlp, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "terms.txt").write_text("pizza with olives\n")
    original = nlp.with_options(lexicons=("terms.txt",))
    monkeypatch.chdir(tmp_path.parent)
    unpickled = pickle.loads(pickle.dumps(original))
    assert unpickled("We ate pizza with olives.").sentences[0].term_entries == {(3, 5): ("terms.txt:1", None)}
    assert unpickled.fingerprint() == original.fingerprint()


def test_fingerprint_keys_and_default_values_are_frozen(nlp):
    fingerprint = json.loads(json.dumps(nlp.fingerprint()))
    assert list(fingerprint)[:2] == ["release", "model"]
    assert list(fingerprint.items())[2:] == [
        ("lang", None),
        ("task", "parse"),
        ("hint_mode", "prompted"),
        ("grammars", []),
        ("lexicons", []),
        ("enhance", "rules"),
        ("profile", None),
        ("chunks", False),
        ("confidence", False),
        ("ranges", False),
        ("split_lines", False),
        ("argmax", False),
    ]


def test_fingerprint_includes_every_option_that_affects_results(nlp, tmp_path):
    (path := tmp_path / "dictionary.csv").write_text("form\nC++\n")
    option_names = {field.name for field in fields(Options)}
    assert option_names - nlp.with_options(
        mark_foreign=False, terms=True, lexicons=("bundled",), dictionaries=(str(path),)
    ).fingerprint().keys() == {
        "threads",
        "batch_rows",
        "cache_encodings",
    }
