"""Revisions and compression of the file of `serve --file`."""

import gzip

import pytest
from support.sample_data import GAPPING_CONLLU, IMPLAUSIBLE_TREE

from treewright import InputError
from treewright.server.workbench.treebank_file import ConflictError, TreebankFile


def test_splice_sentences_revision_is_valid_after_reopening_new_gzip_file(tmp_path):
    path = tmp_path / "new.conllu.gz"
    treebank = TreebankFile(path)
    revision, _ = treebank.read_sentences()
    revision = treebank.splice_sentences(revision, 0, 0, IMPLAUSIBLE_TREE)
    TreebankFile(path).splice_sentences(revision, 0, 0, GAPPING_CONLLU)
    assert gzip.decompress(path.read_bytes()).decode() == GAPPING_CONLLU + IMPLAUSIBLE_TREE


def test_splice_sentences_deleted_file_raises_conflict(tmp_path):
    path = tmp_path / "a.conllu.gz"
    path.write_bytes(gzip.compress(IMPLAUSIBLE_TREE.encode()))
    treebank = TreebankFile(path)
    revision, _ = treebank.read_sentences()
    path.unlink()
    with pytest.raises(ConflictError):
        treebank.splice_sentences(revision, 0, 1, "")


def test_splice_sentences_uppercase_gz_suffix_stays_compressed(tmp_path):
    path = tmp_path / "a.conllu.GZ"
    path.write_bytes(gzip.compress(IMPLAUSIBLE_TREE.encode()))
    treebank = TreebankFile(path)
    revision, _ = treebank.read_sentences()
    revision = treebank.splice_sentences(revision, 0, 0, GAPPING_CONLLU)
    treebank.splice_sentences(revision, 0, 0, IMPLAUSIBLE_TREE)
    assert gzip.decompress(path.read_bytes()).decode() == IMPLAUSIBLE_TREE + GAPPING_CONLLU + IMPLAUSIBLE_TREE


def test_treebank_file_encoding_error_names_line(tmp_path):
    (path := tmp_path / "a.conllu").write_bytes(IMPLAUSIBLE_TREE.encode("cp1252"))
    with pytest.raises(InputError, match=r"a\.conllu:3: not valid utf-8"):
        TreebankFile(path)
