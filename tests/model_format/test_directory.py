"""Model directories of format version 1 load unchanged, and are written back as version 2."""

import gzip
import json
import shutil

import pytest

import treewright
from treewright.filesystem.checksums import compute_sha256
from treewright.model_format.directory import find_model_directory, read_model, write_model


@pytest.fixture
def version_1_directory(tmp_path):
    """A copy of `fast` without the keys that version 2 added."""
    directory = shutil.copytree(find_model_directory("fast"), tmp_path / "model")
    tables_path, manifest_path = directory / "tables.json.gz", directory / "manifest.json"
    tables = json.loads(gzip.decompress(tables_path.read_bytes()))
    del tables["lemmas"]["identity_hashes"]
    tables["lemmas"]["known"]["en"]["NOUN"] |= {"dogs": "dogs", "cats": "feline"}
    tables_path.write_bytes(gzip.compress(json.dumps(tables).encode(), compresslevel=1))
    manifest = json.loads(manifest_path.read_bytes())
    del manifest["segmenter"]["extended_features"]
    manifest["format_version"] = 1
    manifest["files"][tables_path.name] = compute_sha256(tables_path)
    manifest_path.write_text(json.dumps(manifest), encoding="utf-8")
    return directory


def test_load_version_1_uses_its_lemma_table(version_1_directory):
    (sentence,) = treewright.load(version_1_directory, lang="en")("The dogs chased the cats.")
    assert sentence.lemmas == ["the", "dogs", "chase", "the", "feline", "."]


def test_write_model_version_1_becomes_current_version(version_1_directory):
    model = read_model(version_1_directory)
    assert model.manifest.format_version == 1
    write_model(model, version_1_directory)
    manifest = read_model(version_1_directory).manifest
    assert manifest.format_version == 3
    assert not manifest.segmenter.extended_features


def test_find_model_directory_bundled_name_of_local_model_warns(version_1_directory, monkeypatch):
    local_directory = version_1_directory.rename(version_1_directory.with_name("commercial"))
    monkeypatch.chdir(local_directory.parent)
    with pytest.warns(treewright.TreewrightWarning, match=r"write \./commercial"):
        assert find_model_directory("commercial").resolve() != local_directory.resolve()
    assert find_model_directory("./commercial") == local_directory.resolve()
