"""Resumable output in shards, which can be parsed independently and are kept once complete."""
