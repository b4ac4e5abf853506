"""Batching, threads and processes, independent of NLP."""
