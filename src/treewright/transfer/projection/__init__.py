"""Annotation projection."""
