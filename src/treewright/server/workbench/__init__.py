"""Treebank editor."""
