"""Phrases, chunks and triples of a parsed sentence."""
