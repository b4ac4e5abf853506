"""Comparison of two systems: significance tests, error analysis and reports."""
