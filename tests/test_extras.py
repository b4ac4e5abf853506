"""Errors for optional dependencies that are not installed."""

import sys
from importlib import import_module

import pytest

import treewright


def test_align_without_transformers_names_train_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(treewright.MissingExtraError, match=r'requires transformers.*install "\.\[train\]"'):
        treewright.align(["a"], ["a"], method="paper")


def test_spacy_integration_without_spacy_names_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    monkeypatch.delitem(sys.modules, "treewright.integrations.spacy", raising=False)
    with pytest.raises(ImportError, match=r'install "\.\[spacy\]"'):
        import_module("treewright.integrations.spacy")
